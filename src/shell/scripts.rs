//! Finds the script that a shell is given to run, as in `bash -lc 'ls'`.

use std::borrow::Cow;

use super::bytes::{BLANK, LETTER, Lexicon, is_listed};
use super::pieces::{Piece, Pieces};
use super::programs::{Kind, kind_of};
use super::word::ShellWord;

static OPTIONS_WITH_VALUE: Lexicon = Lexicon::of("-o -eo -euo -ExecutionPolicy -WindowStyle");

/// Unwraps a command such as `bash -lc 'ls'`, and returns the script inside. Any other command is
/// returned unchanged.
pub fn without_wrapper(mut line: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    while let Some(script) = wrapped_script(&line) {
        line = Cow::Owned(script);
    }
    line
}

fn wrapped_script(line: &[u8]) -> Option<Vec<u8>> {
    let mut word = ShellWord::at(line, BLANK.skip(line, 0));
    let kind = kind_of(word.program());
    if !matches!(kind, Kind::PosixShell | Kind::WindowsShell) {
        return None;
    }
    loop {
        let value_is_due = OPTIONS_WITH_VALUE.has(&word.text);
        word = ShellWord::at(line, BLANK.skip(line, word.span.end));
        if introduces_script(&word.text) {
            break;
        }
        if !value_is_due && !matches!(*word.text, [b'-', ..] | [b'/', _]) {
            return None;
        }
    }
    let rest = line[word.span.end..].trim_ascii_start();
    if rest.is_empty() {
        return None;
    }
    // A Windows shell runs all the words that follow, and a POSIX shell only the first.
    sole_word(rest).or_else(|| (kind == Kind::WindowsShell).then(|| rest.to_vec()))
}

/// Returns the script among a shell's arguments, if it was given one.
pub fn script_argument<'a>(arguments: &'a [ShellWord]) -> Option<&'a [u8]> {
    let pair = arguments.windows(2).find(|pair| introduces_script(&pair[0].text))?;
    Some(&pair[1].text)
}

fn introduces_script(option: &[u8]) -> bool {
    match option {
        [b'-', letters @ .., b'c'] => letters.len() < 5 && LETTER.spans(letters),
        _ => is_listed(b"-Command --command /c /k", option),
    }
}

/// Returns `text` without its quoting, if it is one word. Substitutions stay as they are written.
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
