//! Builds the words of a command from pieces, and quotes words to make a command line again.

use std::borrow::Cow;

use super::bytes::{ByteSet, Span};
use super::pieces::{Piece, Pieces};

static NEEDS_QUOTES: ByteSet = ByteSet::of(b" \t\r\n;&|()<>'\"`$\\,[]");

#[derive(Default)]
pub struct ShellWord<'a> {
    /// The word as the program would receive it, without its quoting. A substitution is replaced by
    /// the placeholder `$?`, because its output is unknown.
    pub text: Cow<'a, [u8]>,
    /// Where the word is in the script, with its quoting.
    pub span: Span,
    /// Whether the word has any quoting, escape or substitution, so that `text` differs from the
    /// word as it was written.
    pub is_quoted: bool,
    /// Whether the word has a `$` that is quoted or escaped, and so does not start a variable.
    pub has_literal_dollar: bool,
}

impl<'a> ShellWord<'a> {
    /// Reads the word that starts at `start`. The word is empty if a space or an operator is there.
    pub fn at(script: &'a [u8], start: usize) -> Self {
        let mut word = Self { span: start..start, ..Self::default() };
        for (piece, span) in Pieces::new(script, start) {
            if matches!(piece, Piece::Break(_)) {
                break;
            }
            word.push(script, piece, span);
        }
        word
    }

    /// Returns the name of the program that this word would run, without its folder or `.exe`.
    pub fn program(&self) -> &[u8] {
        let name = file_name(&self.text);
        name.strip_suffix(b".exe").or(name.strip_suffix(b".EXE")).unwrap_or(name)
    }

    /// Adds the piece at `span` of `script` to the end of this word.
    #[inline(always)]
    pub(super) fn push(&mut self, script: &'a [u8], piece: Piece, span: Span) {
        if self.span.is_empty() {
            self.span.start = span.start;
        }
        self.span.end = span.end;
        self.is_quoted |= piece != Piece::Bare;
        let bytes = match piece {
            Piece::Mark => return,
            Piece::Substitution => b"$?",
            _ => &script[span],
        };
        self.has_literal_dollar |=
            matches!(piece, Piece::Quoted(b'\'') | Piece::Escaped) && bytes[0] == b'$';
        if self.text.is_empty() {
            self.text = Cow::Borrowed(bytes);
        } else {
            self.text.to_mut().extend_from_slice(bytes);
        }
    }
}

/// Returns the last part of a path.
pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/' || byte == b'\\').next().unwrap_or(path)
}

/// Returns a command line that splits into `argv`.
pub fn join(argv: &[Vec<u8>]) -> Vec<u8> {
    let mut line = Vec::with_capacity(argv.iter().map(|word| word.len() + 3).sum());
    for word in argv {
        if word.is_empty() || NEEDS_QUOTES.is_in(word) {
            quote(word, &mut line);
        } else {
            line.extend_from_slice(word);
        }
        line.push(b' ');
    }
    line.pop();
    line
}

/// Appends `word` to `line` in quotes.
pub fn quote(word: &[u8], line: &mut Vec<u8>) {
    if word.contains(&b'\'') && !word.iter().any(|byte| b"\"`$\\".contains(byte)) {
        line.extend_from_slice(&[b"\"", word, b"\""].concat());
        return;
    }
    line.push(b'\'');
    for part in word.split_inclusive(|&byte| byte == b'\'') {
        line.extend_from_slice(part);
        if part.ends_with(b"'") {
            line.extend_from_slice(br"\''");
        }
    }
    line.push(b'\'');
}

/// Drops the last word of a text that was cut short, since that word may be incomplete.
pub fn without_last_word(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0)]
}
