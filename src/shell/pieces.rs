//! Cuts a command line into pieces by the shell's rules of quoting. Each piece is bare text, quoted
//! text, a substitution or an operator. Any bytes are accepted.

use super::bytes::{ByteSet, LETTER, NAME, Span, byte_at, byte_before, is_listed, tail};

static SPECIAL: ByteSet = ByteSet::of(b" \t\r\n;&|()<>'\"`$\\");
static SPECIAL_IN_QUOTES: ByteSet = ByteSet::of(b"'\"`$\\");

#[derive(Clone, Copy, PartialEq)]
pub enum Piece {
    Bare,
    /// Text inside the given quote mark.
    Quoted(u8),
    /// The byte after a backslash, or after PowerShell's backtick.
    Escaped,
    /// A quote mark or a backslash, which is not part of the word's text.
    Mark,
    /// `$(…)`, `<(…)` or backticks.
    Substitution,
    /// White space or one byte of an operator.
    Break(u8),
}

/// Cuts text into pieces, each at least one byte long.
pub struct Pieces<'a> {
    pub(super) text: &'a [u8],
    /// Where the next piece starts.
    pub at: usize,
    word_start: usize,
    /// The quote mark that is currently open: `'`, `"`, `$` for `$'…'`, or 0 outside quotes.
    quote: u8,
    after_escape: bool,
}

impl<'a> Pieces<'a> {
    pub fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, at, word_start: at, quote: 0, after_escape: false }
    }

    /// Reports whether a quote has been opened and not yet closed.
    pub fn is_in_quotes(&self) -> bool {
        self.quote != 0
    }

    /// Returns the next piece and its end.
    #[inline(always)]
    fn next_piece(&mut self) -> (Piece, usize) {
        let Self { text, at, .. } = *self;
        let byte = text[at];
        let next = byte_at(text, at + 1);
        if std::mem::take(&mut self.after_escape) {
            return (Piece::Escaped, at + 1);
        }
        match (self.quote, byte) {
            (b'\'' | b'$', b'\'') | (b'"', b'"') => self.quote = 0,
            (0, b'\'') if is_apostrophe(text, at) => return (Piece::Bare, at + 1),
            (0, b'\'' | b'"') => self.quote = byte,
            (0, b'$') if next == b'\'' => {
                self.quote = b'$';
                return (Piece::Mark, at + 2);
            }
            (0, b'\\' | b'`') | (b'"', b'\\') if next == b'\n' => return (Piece::Mark, at + 2),
            (0, b'\\' | b'`') if tail(text, at + 1).starts_with(b"\r\n") => {
                return (Piece::Mark, at + 3);
            }
            (_, b'\\') if self.escapes(next) => self.after_escape = true,
            // PowerShell uses a backtick as its escape character. Before a quote, or before a lone
            // `n`, `r` or `t`, a backtick is read as an escape and not as a substitution.
            (b'"', b'`') if next == b'"' => self.after_escape = true,
            (b'"', b'`')
                if b"nrt".contains(&next) && !byte_at(text, at + 2).is_ascii_lowercase() =>
            {
                return (Piece::Quoted(b'"'), at + 1);
            }
            (0 | b'"', b'`' | b'$') | (0, b'<') if byte == b'`' || next == b'(' => {
                return (Piece::Substitution, substitution_end(text, at));
            }
            (0, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>') => {
                self.word_start = at + 1;
                return (Piece::Break(byte), at + 1);
            }
            (0, _) => return (Piece::Bare, SPECIAL.seek(text, at + 1)),
            (b'"', _) => return (Piece::Quoted(b'"'), SPECIAL_IN_QUOTES.seek(text, at + 1)),
            _ => return (Piece::Quoted(b'\''), SPECIAL_IN_QUOTES.seek(text, at + 1)),
        }
        (Piece::Mark, at + 1)
    }

    /// Reports whether the backslash at the cursor escapes the byte `next`.
    fn escapes(&self, next: u8) -> bool {
        match self.quote {
            b'\'' => false,
            b'$' => matches!(next, b'\'' | b'\\'),
            _ if is_windows_path(&self.text[self.word_start..]) => false,
            b'"' if next == b'"' && self.ends_directory() => false,
            b'"' => matches!(next, b'"' | b'\\' | b'$' | b'`'),
            // Before a byte that needs no escaping, a backslash is more likely part of a path.
            _ => next.is_ascii() && !NAME.has(next),
        }
    }

    /// Reports whether the cursor is at the final backslash of a quoted Windows folder, such as
    /// `"out\dir\" `. That backslash does not escape the closing quote.
    fn ends_directory(&self) -> bool {
        let path = self.text.get(self.word_start + 1..self.at).unwrap_or_default();
        byte_at(self.text, self.at + 2) == b' '
            && path.iter().rev().all(|&byte| NAME.has(byte) || byte == b'\\')
            && path.contains(&b'\\')
    }
}

impl Iterator for Pieces<'_> {
    type Item = (Piece, Span);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let start = self.at;
        (start < self.text.len()).then(|| {
            let (piece, end) = self.next_piece();
            self.at = end;
            (piece, start..end)
        })
    }
}

/// Reports whether the `'` at `at` is an apostrophe in a word such as "don't". If it were read as
/// an opening quote, all later quoted and unquoted text would be swapped.
fn is_apostrophe(text: &[u8], at: usize) -> bool {
    let ending = LETTER.prefix(&text[at + 1..]);
    LETTER.has(byte_before(text, at))
        && LETTER.has(byte_at(text, at.wrapping_sub(2)))
        && byte_at(text, at + 1 + ending.len()).is_ascii_whitespace()
        && is_listed(b"t s d re ll ve", ending)
}

fn is_windows_path(word: &[u8]) -> bool {
    match word.strip_prefix(b"\"").unwrap_or(word) {
        [b'A'..=b'Z' | b'c' | b'.', b':' | b'.', b'\\', next, ..] | [b'.', b'\\', next, ..] => {
            !matches!(next, b'\\' | b'"')
        }
        path => path.starts_with(b"$env:"),
    }
}

/// Returns the end of the substitution that opens at `start`, or else the end of the text.
fn substitution_end(text: &[u8], start: usize) -> usize {
    let in_backticks = text[start] == b'`';
    let mut depth = 0;
    let mut quote = 0;
    let mut at = start + 1;
    while at < text.len() {
        match (quote, text[at]) {
            (0 | b'"', b'\\') => at += 1,
            (_, b'`') if in_backticks => return at + 1,
            _ if in_backticks => {}
            (0, mark @ (b'\'' | b'"')) => quote = mark,
            (0, b'(') => depth += 1,
            (0, b')') if depth == 1 => return at + 1,
            (0, b')') => depth -= 1,
            (_, byte) if byte == quote => quote = 0,
            _ => {}
        }
        at += 1;
    }
    text.len()
}

/// Returns the span of the script inside a substitution, without the `$(…)` or the backticks.
pub fn inside(text: &[u8], substitution: &Span) -> Span {
    let (opener, closer) = if text[substitution.start] == b'`' { (1, b'`') } else { (2, b')') };
    let start = substitution.start + opener;
    start..substitution.end - usize::from(text[start..substitution.end].ends_with(&[closer]))
}
