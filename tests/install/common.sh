# shellcheck shell=bash
# What the install tests share. Source it from the project's root.
source tests/recipes/expect.sh

project=$PWD
recording=$project/tests/fixtures/recordings/0.177.3/basic
version=$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')
python=$(python3 -c 'import sys; print(sys.executable)')
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

mkdir "$scratch/bin"
for program in node npm npx sh unshare ip; do
  ln -s "$(command -v $program)" "$scratch/bin"
done

# Runs a command with no Rust and no C compiler on PATH.
bare() { PATH=$scratch/bin "$@"; }

# expect_working WHAT COMMAND...: checks that the command is a ctxtrace that does its main job.
expect_working() {
  local what=$1 && shift
  expect "$what has the crate's version" "ctxtrace $version" "$(bare "$@" --version)"
  expect "$what summarises a trace" \
    "$(jq '.threads[0].turns[0].usage.input_tokens' "$recording/truth.json")" \
    "$(cat "$recording"/rollout-* | bare "$@" | jq .usage.input_tokens)"
  expect "$what passes an exit status on" 7 \
    "$(bare "$@" run --out "$scratch/trace" -- sh -c 'exit 7' </dev/null || echo $?)"
}

# binary_below FOLDER: prints what binary_path() returns after `pip install --target FOLDER`.
binary_below() {
  PYTHONPATH=$1 bare "$python" -c 'import ctxtrace; print(ctxtrace.binary_path())'
}

# code_block LANGUAGE PAGE...: prints the first block of code in that language.
# shellcheck disable=SC2016 # The backticks are Markdown.
code_block() { sed -n '/^```'"$1"'$/,/^```$/{/^```$/q;/^```/!p}' "${@:2}"; }
