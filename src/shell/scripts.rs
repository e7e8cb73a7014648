//! Shells that are only there to run a script, as in `bash -lc 'ls'`.

use std::borrow::Cow;

use super::bytes::{BLANK, LETTER, Lexicon, is_listed};
use super::pieces::{Piece, Pieces};
use super::word::ShellWord;

/// Wrappers inside this many others stay.
const MAX_WRAPPERS: usize = 4;

static POSIX_SHELLS: Lexicon = Lexicon::of("sh bash zsh dash ash ksh fish csh tcsh");
static WINDOWS_SHELLS: Lexicon = Lexicon::of("powershell pwsh cmd");
static OPTIONS_WITH_VALUE: Lexicon = Lexicon::of("-o -eo -euo -ExecutionPolicy -WindowStyle");
static REMOTE_SHELLS: Lexicon = Lexicon::of("ssh eval watch");

pub fn without_wrapper(mut line: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    for _ in 0..MAX_WRAPPERS {
        let Some(script) = wrapped_script(&line) else { break };
        line = Cow::Owned(script);
    }
    line
}

fn wrapped_script(line: &[u8]) -> Option<Vec<u8>> {
    let (shell, mut end) = ShellWord::at(line, BLANK.skip(line, 0));
    let is_windows = WINDOWS_SHELLS.has(shell.program());
    if !is_windows && !POSIX_SHELLS.has(shell.program()) {
        return None;
    }
    let mut value_is_due = false;
    loop {
        let option;
        (option, end) = ShellWord::at(line, BLANK.skip(line, end));
        if introduces_script(&option.text) {
            break;
        }
        if !value_is_due && !matches!(*option.text, [b'-', ..] | [b'/', _]) {
            return None;
        }
        value_is_due = OPTIONS_WITH_VALUE.has(&option.text);
    }
    let rest = line[end..].trim_ascii_start();
    // A Windows shell runs all the words that follow, a POSIX shell only the first.
    sole_word(rest).or_else(|| is_windows.then(|| rest.to_vec())).filter(|_| !rest.is_empty())
}

fn introduces_script(option: &[u8]) -> bool {
    match option {
        [b'-', letters @ .., b'c'] => letters.len() < 5 && LETTER.prefix(letters) == letters,
        _ => is_listed(b"-Command --command /c /k", option),
    }
}

/// `text` without its quoting, if it is one word.
fn sole_word(text: &[u8]) -> Option<Vec<u8>> {
    let mut word = Vec::with_capacity(text.len());
    for (piece, span) in Pieces::new(text, 0) {
        match piece {
            Piece::Break(_) => return text[span.start..].trim_ascii().is_empty().then_some(word),
            Piece::Mark => {}
            _ => word.extend_from_slice(&text[span]),
        }
    }
    Some(word)
}

/// Which of a command's words is a script for a shell further in, as in `sudo sh -c 'ls'`.
pub fn inner_script(words: &[ShellWord]) -> Option<usize> {
    if let Some(shell) = words.iter().position(is_shell) {
        let option = words[shell..].iter().position(|word| introduces_script(&word.text))?;
        return Some(shell + option + 1);
    }
    let [before @ .., previous, last] = words else { return None };
    let is_remote = before.iter().chain([previous]).any(|word| REMOTE_SHELLS.has(word.program()));
    (is_remote && !previous.is_option() && !last.is_option()).then_some(words.len() - 1)
}

pub(super) fn is_shell(word: &ShellWord) -> bool {
    let program = word.program();
    POSIX_SHELLS.has(program) || WINDOWS_SHELLS.has(program)
}
