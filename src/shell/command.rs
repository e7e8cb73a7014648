//! Splits a script into simple commands.

use std::mem;

use super::bytes::{Span, byte_at, search};
use super::pieces::{Piece, Pieces};
use super::word::ShellWord;

/// The meaning of the word that follows a redirection operator such as `<` or `>`.
#[derive(Clone, Copy, PartialEq)]
pub enum Redirection {
    /// The word is a file that is read, after `<`.
    Input,
    /// The word is a file that is written, after `>` or `>>`.
    Output,
    /// The word is the input itself, after `<<<`.
    HereString,
    /// The word is the delimiter of a here-document, or the descriptor of `2>&1`.
    Label,
}

/// One simple command: all that stands between two operators such as `;`, `|` and `&&`.
#[derive(Default)]
pub struct Command<'a> {
    pub words: Vec<ShellWord<'a>>,
    pub redirections: Vec<(Redirection, ShellWord<'a>)>,
    /// The spans in the script of this command's substitutions, such as `$(…)`.
    pub substitutions: Vec<Span>,
    /// The byte that ends the command, such as `|` or `;`. It is 0 at the end of the script, and
    /// also for `||`, so that `||` is not mistaken for a pipe.
    pub terminator: u8,
}

impl<'a> Command<'a> {
    /// Reads the next command from `pieces`, and skips any comment.
    pub fn read(pieces: &mut Pieces<'a>) -> Option<Self> {
        let script = pieces.text;
        if pieces.at >= script.len() {
            return None;
        }
        let mut command = Self { words: Vec::with_capacity(8), ..Self::default() };
        let mut word = ShellWord::default();
        // After an operator such as `>`, this holds the redirection until its word has been read.
        let mut redirection = None;
        loop {
            let end_of_script = (Piece::Break(0), script.len()..script.len());
            let (piece, span) = pieces.next().unwrap_or(end_of_script);
            let has_word = !word.span.is_empty();
            let byte = match piece {
                Piece::Break(byte) => byte,
                Piece::Bare if !has_word && script[span.start] == b'#' => {
                    pieces.at = search(script, span.start, b"\n").unwrap_or(script.len());
                    continue;
                }
                // A backslash at the end of a line joins it to the next.
                Piece::Mark if script[span.end - 1] == b'\n' => continue,
                _ => {
                    if piece == Piece::Substitution {
                        command.substitutions.push(span.clone());
                    }
                    word.push(script, piece, span);
                    continue;
                }
            };
            if has_word {
                let word = mem::take(&mut word);
                if matches!((&*word.text, byte), ([b'0'..=b'2'], b'<' | b'>')) {
                    command.redirections.push((Redirection::Label, word));
                } else if let Some(redirection) = redirection.take() {
                    command.redirections.push((redirection, word));
                } else {
                    command.words.push(word);
                }
            }
            match (byte, byte_at(script, span.end)) {
                (b' ' | b'\t' | b'\r', _) | (b'&', b'>' | b'&') => {}
                (b'>', _) => redirection = Some(Redirection::Output),
                (b'<', _) => {
                    redirection = Some(match redirection {
                        None => Redirection::Input,
                        Some(Redirection::Input) => Redirection::Label,
                        Some(_) => Redirection::HereString,
                    });
                }
                (b'&', b'0'..=b'9' | b'-') if redirection.is_some() => {
                    redirection = Some(Redirection::Label);
                }
                (b'&' | b'|', _) if redirection.is_some() => {}
                (b'|', b'|') => {
                    pieces.next();
                    return Some(command);
                }
                _ => return Some(Self { terminator: byte, ..command }),
            }
        }
    }
}
