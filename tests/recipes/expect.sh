# shellcheck shell=bash
# What the test scripts share: a scratch folder, and one assertion.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# expect WHAT EXPECTED ACTUAL
expect() {
  if [[ $2 != "$3" ]]; then
    printf 'FAILED: %s\n--- expected\n%s\n--- actual\n%s\n' "$@" >&2
    exit 1
  fi
  echo "ok: $1"
}
