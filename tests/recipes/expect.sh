# shellcheck shell=bash
# What the test scripts share: a scratch folder, an empty Codex home, and one assertion.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CODEX_HOME=$scratch/codex-home

# expect WHAT EXPECTED ACTUAL
expect() {
  if [[ $2 != "$3" ]]; then
    printf 'FAILED: %s\n--- expected\n%s\n--- actual\n%s\n' "$@" >&2
    exit 1
  fi
  echo "ok: $1"
}
