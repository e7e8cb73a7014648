//! Splits a script into simple commands.

use super::bytes::{Span, byte_at, byte_before, search};
use super::pieces::{Piece, Pieces};
use super::word::ShellWord;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Script,
    /// The same, with the words of comments read like any others.
    ScriptAndComments,
    /// Text that no shell reads, in which `["a", "b"]` and `a:"b"` are two words each.
    Data,
}

/// One simple command.
#[derive(Default)]
pub struct Command<'a> {
    pub words: Vec<ShellWord<'a>>,
    /// The words after `<`.
    pub inputs: Vec<ShellWord<'a>>,
    /// The words after `>` and `>>`.
    pub outputs: Vec<ShellWord<'a>>,
    pub here_strings: Vec<ShellWord<'a>>,
    pub substitutions: Vec<Span>,
    /// The byte that ends it, such as `|` or `;`. It is 0 for `||` and at the end of the text.
    pub terminator: u8,
}

impl<'a> Command<'a> {
    /// The next command in `pieces`.
    pub fn read(pieces: &mut Pieces<'a>, syntax: Syntax) -> Option<Self> {
        let (text, is_data) = (pieces.text, syntax == Syntax::Data);
        if pieces.at >= text.len() {
            return None;
        }
        let mut command = Self { words: Vec::with_capacity(8), ..Self::default() };
        let mut word = ShellWord::default();
        // The operator of a redirection that still lacks its word: its first byte, and its length.
        let mut redirection = (0, 0);
        loop {
            let (piece, span) = pieces.next().unwrap_or((Piece::Break(0), text.len()..text.len()));
            let has_word = word.is_quoted || !word.text.is_empty();
            let byte = match piece {
                Piece::Break(byte) => byte,
                Piece::Bare
                    if syntax == Syntax::Script && !has_word && text[span.start] == b'#' =>
                {
                    pieces.at = search(text, span.start, b"\n").unwrap_or(text.len());
                    continue;
                }
                Piece::Bare if is_data && is_list_mark(text, span.start) => {
                    pieces.at = span.start + 1;
                    b' '
                }
                Piece::Mark if is_data && pieces.quote != 0 && opens_value(text, span.start) => {
                    b' '
                }
                Piece::Mark if span.len() > 1 && text[span.end - 1] == b'\n' => continue,
                _ => {
                    if piece == Piece::Substitution {
                        command.substitutions.push(span.clone());
                    }
                    word.push(text, piece, span);
                    continue;
                }
            };
            if matches!((&*word.text, byte), ([b'0'..=b'2'], b'<' | b'>')) {
                word = ShellWord::default();
            } else if has_word {
                let word = std::mem::take(&mut word);
                match std::mem::take(&mut redirection) {
                    (0, _) => command.words.push(word),
                    (b'>', _) => command.outputs.push(word),
                    (b'<', 1) => command.inputs.push(word),
                    (b'<', 3..) => command.here_strings.push(word),
                    // A heredoc's delimiter, or the descriptor of `2>&1`.
                    _ => {}
                }
            }
            match (byte, byte_at(text, span.end)) {
                (b' ' | b'\t' | b'\r', _) | (b'&', b'>' | b'&') => {}
                (b'<' | b'>', _) => redirection = (byte, redirection.1 + 1),
                (b'&', b'0'..=b'9' | b'-') if redirection.1 > 0 => redirection.0 = byte,
                (b'&' | b'|', _) if redirection.1 > 0 => {}
                (b'\n', _) if is_data && byte_before(text, span.start) == b',' => {}
                (b'|', b'|') => {
                    pieces.next();
                    return Some(command);
                }
                _ => return Some(Self { terminator: byte, ..command }),
            }
        }
    }
}

/// The whole commands that fill the first `len` bytes of `script`, if as much again follows.
pub fn first_commands(script: &[u8], len: usize) -> Option<&[u8]> {
    let half = script.get(..script.len() / 2).filter(|half| half.len() > len)?;
    let (_, end) = Pieces::new(half, 0).find(|(piece, span)| {
        let ends_command = matches!(half[span.start..], [b'\n', ..] | [b';' | b'&', b' ', ..]);
        span.start >= len && matches!(piece, Piece::Break(_)) && ends_command
    })?;
    Some(&script[..end.end])
}

fn opens_value(text: &[u8], at: usize) -> bool {
    matches!(text[..=at], [.., b':' | b'=', b'"' | b'\''])
}

fn is_list_mark(text: &[u8], at: usize) -> bool {
    match text[at] {
        b'[' => matches!(byte_at(text, at + 1), b'"' | b'\''),
        b',' | b']' | b'}' => matches!(byte_before(text, at), b'"' | b'\''),
        _ => false,
    }
}
