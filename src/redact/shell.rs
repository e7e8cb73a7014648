//! Lenient shell syntax: any bytes split into words, which remember where they came from.

use std::borrow::Cow;

use super::Span;
use super::bytes::{ByteSet, LETTER, NAME, byte_at, byte_before, is_listed, tail};

static SPECIAL: ByteSet = ByteSet::of(b" \t\r\n;&|()<>'\"`$\\,[]");
static SPECIAL_IN_QUOTES: ByteSet = ByteSet::of(b"'\"`$\\");

/// What a substitution reads as in a word: a variable, since its output is not in the command.
const SUBSTITUTED: &[u8; 2] = b"$?";
/// The same for one that spells its output out, as `$(echo x)` does, or that never closes.
const SPELLED_OUT: &[u8; 2] = b"??";

#[derive(Clone, Copy, PartialEq)]
pub enum Piece {
    Bare,
    /// Text inside the given quote mark.
    Quoted(u8),
    /// The byte after a backslash.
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
    text: &'a [u8],
    at: usize,
    word_start: usize,
    /// The open quote mark, `$` for `$'…'`, or 0.
    quote: u8,
    after_backslash: bool,
}

impl<'a> Pieces<'a> {
    pub fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, at, word_start: at, quote: 0, after_backslash: false }
    }

    #[inline(always)]
    fn next_piece(&mut self) -> (Piece, usize) {
        let (text, at) = (self.text, self.at);
        let (byte, next) = (text[at], byte_at(text, at + 1));
        if std::mem::take(&mut self.after_backslash) {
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
            (_, b'\\') if self.escapes(next) => self.after_backslash = true,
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

    fn escapes(&self, next: u8) -> bool {
        match self.quote {
            b'\'' => false,
            b'$' => matches!(next, b'\'' | b'\\'),
            _ if is_windows_path(&self.text[self.word_start..]) => false,
            b'"' if next == b'"' && self.ends_directory() => false,
            b'"' => matches!(next, b'"' | b'\\' | b'$' | b'`'),
            _ => !next.is_ascii_alphanumeric(),
        }
    }

    /// Whether this is the last backslash of `"out\dir\" `.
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

/// A "don't" in a comment would otherwise turn all later quoting inside out.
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

fn substitution_end(text: &[u8], start: usize) -> usize {
    let in_backticks = text[start] == b'`';
    let (mut depth, mut quote, mut at) = (0, 0, start + 1);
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

/// The script inside a substitution.
pub fn inside(text: &[u8], substitution: &Span) -> Span {
    let (opener, closer) = if text[substitution.start] == b'`' { (1, b'`') } else { (2, b')') };
    let start = substitution.start + opener;
    start..substitution.end - usize::from(text[start..substitution.end].ends_with(&[closer]))
}

#[derive(Default)]
pub struct Word<'a> {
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
}

impl<'a> Word<'a> {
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
        let file = self.text.rsplit(|&byte| byte == b'/' || byte == b'\\').next().unwrap_or(b"");
        file.strip_suffix(b".exe").or(file.strip_suffix(b".EXE")).unwrap_or(file)
    }

    /// Whether this reads as an option. A token that happens to start with a dash does not.
    pub fn is_option(&self) -> bool {
        let name = NAME.prefix(&self.text);
        let is_wordy = || super::shapes::flips(name) <= 2 && name.len() < 32;
        name.starts_with(b"-") && matches!(byte_at(&self.text, name.len()), 0 | b'=') && is_wordy()
    }

    #[inline(always)]
    fn push(&mut self, source: &'a [u8], piece: Piece, span: Span) {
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

/// One simple command.
#[derive(Default)]
pub struct Command<'a> {
    pub words: Vec<Word<'a>>,
    /// The words after `<` and `>`.
    pub files: Vec<Word<'a>>,
    pub here_strings: Vec<Word<'a>>,
    pub substitutions: Vec<Span>,
    /// The byte that ends it, such as `|` or `;`. It is 0 for `||` and at the end of the text.
    pub terminator: u8,
}

/// The next command in `pieces`. With `lists`, `["a", "b"]` and `a:"b"` are two words each.
pub fn command<'a>(pieces: &mut Pieces<'a>, lists: bool) -> Option<Command<'a>> {
    let text = pieces.text;
    if pieces.at >= text.len() {
        return None;
    }
    let mut command = Command { words: Vec::with_capacity(8), ..Command::default() };
    let mut word = Word::default();
    let mut redirections = 0;
    loop {
        let (piece, span) = pieces.next().unwrap_or((Piece::Break(0), text.len()..text.len()));
        let byte = match piece {
            Piece::Break(byte) => byte,
            Piece::Bare if lists && is_list_mark(text, span.start) => {
                pieces.at = span.start + 1;
                b' '
            }
            Piece::Mark if lists && pieces.quote != 0 && opens_value(text, span.start) => b' ',
            Piece::Mark if span.len() > 1 && text[span.end - 1] == b'\n' => continue,
            _ => {
                command.substitutions.extend((piece == Piece::Substitution).then(|| span.clone()));
                word.push(text, piece, span);
                continue;
            }
        };
        if matches!((&*word.text, byte), ([b'0'..=b'2'], b'<' | b'>')) {
            word = Word::default();
        } else if word.is_quoted || !word.text.is_empty() {
            let place = match std::mem::take(&mut redirections) {
                0 => &mut command.words,
                3 => &mut command.here_strings,
                _ => &mut command.files,
            };
            place.push(std::mem::take(&mut word));
        }
        match byte {
            b' ' | b'\t' | b'\r' => {}
            b'<' | b'>' => redirections += 1,
            b'&' | b'|' if redirections > 0 => {}
            b'\n' if lists && byte_before(text, span.start) == b',' => {}
            b'|' if byte_at(text, span.start + 1) == b'|' => {
                pieces.next();
                return Some(command);
            }
            _ => return Some(Command { terminator: byte, ..command }),
        }
    }
}

fn opens_value(text: &[u8], at: usize) -> bool {
    matches!(text[..=at], [.., b':' | b'=', b'"' | b'\''])
}

fn is_list_mark(text: &[u8], at: usize) -> bool {
    match text[at] {
        b'[' => matches!(byte_at(text, at + 1), b'"' | b'\''),
        b',' | b']' => matches!(byte_before(text, at), b'"' | b'\''),
        _ => false,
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
