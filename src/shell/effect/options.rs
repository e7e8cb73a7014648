//! Options that no table lists.

use crate::shell::bytes::Lexicon;

/// Options of launchers and of programs that read files, which take no value.
static SWITCHES: Lexicon = Lexicon::of(
    "--foreground --preserve-status --no-run-if-empty --null --preserve-env --non-interactive \
     --ignore-environment --auto-servernum --number --bytes --words --lines --append \
     -Raw -Append -Force -NoNewline -Wait",
);

/// Whether the next word may be the value of this option, as it is of `--password`. Such a word
/// names no program and no file.
pub fn may_take_value(option: &[u8]) -> bool {
    let is_spelled_out =
        option.iter().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(byte));
    option.len() > "-oL".len() && is_spelled_out && !SWITCHES.has(option)
}
