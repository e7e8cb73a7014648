//! A word without its quoting, which remembers where each of its bytes came from.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::bytes::{LETTER, NAME, Span, byte_at, flips, is_listed};
use super::pieces::{Piece, Pieces, SPECIAL, inside};

/// What a substitution reads as in a word: a variable, since its output is not in the command.
const SUBSTITUTED: &[u8; 2] = b"$?";
/// The same for one that spells its output out, as `$(echo x)` does, or that never closes.
const SPELLED_OUT: &[u8; 2] = b"??";

#[derive(Default)]
pub struct ShellWord<'a> {
    /// The word as the program would receive it, without its quoting.
    pub text: Cow<'a, [u8]>,
    /// Whether `text` differs from what was written.
    pub is_quoted: bool,
    /// Whether quoting keeps a `$` from expanding.
    pub has_literal_dollar: bool,
    /// Where `text` starts in the source.
    origin: usize,
    /// The same for each later stretch: its offset in `text`, then in the source.
    later_origins: Vec<(usize, usize)>,
    /// Where in `text` its program is, once the word is whole. Most rules ask.
    program: OnceCell<Span>,
}

impl<'a> ShellWord<'a> {
    /// The word that starts at `start`, and where it ends.
    pub fn at(source: &'a [u8], start: usize) -> (Self, usize) {
        let mut word = Self::default();
        for (piece, span) in Pieces::new(source, start) {
            if matches!(piece, Piece::Break(_)) {
                return (word, span.start);
            }
            word.push(source, piece, span);
        }
        (word, source.len())
    }

    /// The part of the source that a non-empty span of `text` came from.
    pub fn source_of(&self, span: Span) -> Span {
        let locate = |at: usize| {
            let passed = self.later_origins.partition_point(|&(offset, _)| offset <= at);
            let (offset, origin) =
                *self.later_origins[..passed].last().unwrap_or(&(0, self.origin));
            origin + at - offset
        };
        locate(span.start)..locate(span.end - 1) + 1
    }

    /// The name of the program that this word would run.
    pub fn program(&self) -> &[u8] {
        let find = || {
            let slash = self.text.iter().rposition(|&byte| byte == b'/' || byte == b'\\');
            let stem = self.text.strip_suffix(b".exe").or(self.text.strip_suffix(b".EXE"));
            slash.map_or(0, |slash| slash + 1)..stem.unwrap_or(&self.text).len()
        };
        &self.text[self.program.get_or_init(find).clone()]
    }

    /// Whether this reads as an option. A token that happens to start with a dash does not.
    pub fn is_option(&self) -> bool {
        let name = NAME.prefix(&self.text);
        let is_wordy = || flips(name) <= 2 && name.len() < 32;
        name.starts_with(b"-") && matches!(byte_at(&self.text, name.len()), 0 | b'=') && is_wordy()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, source: &'a [u8], piece: Piece, span: Span) {
        self.is_quoted |= piece != Piece::Bare;
        match piece {
            Piece::Mark => {}
            Piece::Substitution => {
                let script = inside(source, &span);
                let spells_out = script.end == span.end
                    || is_listed(b"echo printf", LETTER.prefix(source[script].trim_ascii_start()));
                let (first, last) = if spells_out { SPELLED_OUT } else { SUBSTITUTED }.split_at(1);
                self.append(first, span.start);
                self.append(last, span.end - 1);
            }
            _ => {
                let is_literal = matches!(piece, Piece::Quoted(b'\'') | Piece::Escaped);
                self.has_literal_dollar |= is_literal && source[span.start] == b'$';
                let follows_on = self.origin + self.text.len() == span.start;
                if follows_on && matches!(self.text, Cow::Borrowed(_)) {
                    self.text = Cow::Borrowed(&source[self.origin..span.end]);
                } else {
                    self.append(&source[span.clone()], span.start);
                }
            }
        }
    }

    fn append(&mut self, bytes: &'a [u8], origin: usize) {
        if self.text.is_empty() {
            (self.text, self.origin) = (Cow::Borrowed(bytes), origin);
        } else {
            self.later_origins.push((self.text.len(), origin));
            self.text.to_mut().extend_from_slice(bytes);
        }
    }
}

/// The command line that splits into `argv`.
pub fn join(argv: &[Vec<u8>]) -> Vec<u8> {
    let mut line = Vec::with_capacity(argv.iter().map(|word| word.len() + 3).sum());
    for word in argv {
        if !word.is_empty() && SPECIAL.seek(word, 0) == word.len() {
            line.extend_from_slice(word);
        } else if word.contains(&b'\'') && !word.iter().any(|byte| b"\"`$\\".contains(byte)) {
            line.extend_from_slice(&[b"\"", word.as_slice(), b"\""].concat());
        } else {
            line.push(b'\'');
            for part in word.split_inclusive(|&byte| byte == b'\'') {
                line.extend_from_slice(part);
                line.extend_from_slice(if part.ends_with(b"'") { br"\''" } else { b"" });
            }
            line.push(b'\'');
        }
        line.push(b' ');
    }
    line.pop();
    line
}

/// For the head of a longer text, whose last word may be a stump.
pub fn without_last_word(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0)]
}
