//! Finds the words that are run, among keywords, brackets, patterns and lists.

use crate::shell::bytes::{Lexicon, byte_at, byte_before};
use crate::shell::command::{Command, Syntax};
use crate::shell::pieces::Pieces;
use crate::shell::word::ShellWord;

/// A command may follow these.
static KEYWORDS: Lexicon =
    Lexicon::of("do done if then else elif elseif fi while until ! esac try finally");
/// What follows these is no command.
static HEADERS: Lexicon =
    Lexicon::of("for foreach select case switch function param catch throw return");

pub struct Statement<'a> {
    pub words: &'a [ShellWord<'a>],
    pub inputs: &'a [ShellWord<'a>],
    pub outputs: &'a [ShellWord<'a>],
    /// Whether it carries on a pipeline.
    pub is_piped: bool,
    pub feeds_pipe: bool,
    /// How many parentheses it stands in.
    pub subshells: usize,
}

pub fn each(script: &[u8], mut visit: impl FnMut(&Statement)) {
    let mut pieces = Pieces::new(script, 0);
    let (mut subshells, mut cases, mut piped_blocks) = (0usize, 0usize, 0usize);
    let (mut is_piped, mut in_pattern) = (false, false);
    let mut previous = 0;
    while let Some(command) = Command::read(&mut pieces, Syntax::Script) {
        let terminator = command.terminator;
        let first = command.words.first().map_or(&[][..], |word| &word.text);
        if in_pattern && first != b"esac" {
            in_pattern = terminator != b')';
            continue;
        }
        cases = cases.saturating_sub(usize::from(first == b"esac"));
        in_pattern = cases > 0 && terminator == b';' && byte_at(script, pieces.at) == b';';

        let mut has_arguments = false;
        let mut start = 0;
        for part in command.words.split_inclusive(is_brace) {
            let brace = part.last().filter(|word| is_brace(word));
            let words = after_keywords(&part[..part.len() - usize::from(brace.is_some())]);
            let header = words.first().filter(|word| is_header(word, is_piped));
            if header.is_some_and(|word| *word.text == *b"case") {
                (cases, in_pattern) = (cases + 1, terminator != b')');
            }
            // In `(a) b`, and in `{ a } b`, `b` carries on an expression.
            let is_run = header.is_none() && (start > 0 || previous != b')');
            start += part.len();
            let is_last = start == command.words.len();
            visit(&Statement {
                words: if is_run { words } else { &[] },
                inputs: if is_last { &command.inputs } else { &[] },
                outputs: if is_last { &command.outputs } else { &[] },
                is_piped: is_piped || piped_blocks > 0 || !is_run || words.is_empty(),
                feeds_pipe: terminator == b'|',
                subshells,
            });
            has_arguments = brace.is_none() && words.last().is_some_and(|last| *last.text != *b"=");
            // The block of `a | ForEach-Object { b; c }` belongs to the pipeline.
            piped_blocks = match brace.map(|brace| brace.text.ends_with(b"{")) {
                Some(true) if is_piped || piped_blocks > 0 => piped_blocks + 1,
                Some(false) => piped_blocks.saturating_sub(1),
                _ => piped_blocks,
            };
        }
        is_piped = terminator == b'|' || is_piped && command.words.is_empty();
        previous = terminator;
        if terminator == b'(' && (has_arguments || byte_at(script, pieces.at) == b'(') {
            skip_parentheses(&mut pieces);
            previous = b')';
        } else if terminator == b'(' {
            subshells += 1;
        } else if terminator == b')' {
            subshells = subshells.saturating_sub(1);
        }
    }
}

fn is_brace(word: &ShellWord) -> bool {
    !word.is_quoted && (byte_before(&word.text, word.text.len()) == b'{' || *word.text == *b"}")
}

fn after_keywords<'a>(words: &'a [ShellWord<'a>]) -> &'a [ShellWord<'a>] {
    &words[words.iter().take_while(|word| KEYWORDS.has(&word.text)).count()..]
}

/// In a pipeline, `select` and `foreach` are PowerShell's programs.
fn is_header(word: &ShellWord, is_piped: bool) -> bool {
    !is_piped && HEADERS.has(&word.text)
}

/// Passes over an array, the arguments of a call or some arithmetic.
fn skip_parentheses(pieces: &mut Pieces) {
    let mut depth = 1usize;
    while depth > 0
        && let Some(command) = Command::read(pieces, Syntax::Script)
    {
        depth += usize::from(command.terminator == b'(');
        depth -= usize::from(command.terminator == b')');
    }
}
