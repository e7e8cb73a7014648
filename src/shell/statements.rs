//! Finds the statements of a script that run programs, skipping the shell's keywords, brackets,
//! `case` patterns and lists of values.

use super::bytes::{Lexicon, byte_at, byte_before};
use super::command::{Command, Redirection};
use super::pieces::Pieces;
use super::word::ShellWord;

/// A command may follow these keywords.
static KEYWORDS: Lexicon =
    Lexicon::of("do done if then else elif elseif fi while until ! esac try finally");
/// These keywords are followed by something other than a command, as in `for x in a b`.
static HEADERS: Lexicon =
    Lexicon::of("for foreach select case switch function param catch throw return");

/// One use of a program: any assignments and launchers before it, the program and its arguments.
pub struct Statement<'a> {
    /// The statement's words. The list is empty if the statement runs no program.
    pub words: &'a [ShellWord<'a>],
    pub redirections: &'a [(Redirection, ShellWord<'a>)],
    /// Whether the statement continues a pipeline.
    pub is_piped: bool,
    pub feeds_pipe: bool,
    /// How many subshells, written `(…)`, enclose the statement.
    pub subshells: usize,
}

impl Statement<'_> {
    /// Returns the files that are redirected in one direction.
    pub fn redirected(&self, wanted: Redirection) -> impl Iterator<Item = &ShellWord<'_>> {
        self.redirections.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, file)| file)
    }
}

/// Calls `visit` with each statement of `script`, in order.
pub fn each(script: &[u8], mut visit: impl FnMut(&Statement)) {
    let mut pieces = Pieces::new(script, 0);
    let mut subshells = 0usize;
    let mut open_cases = 0usize;
    // Counts the open braces within a pipeline. In PowerShell's `a | ForEach-Object { b; c }`, both
    // `b` and `c` are part of the pipeline.
    let mut piped_blocks = 0usize;
    let mut is_piped = false;
    let mut in_case_pattern = false;
    let mut previous_terminator = 0;
    while let Some(command) = Command::read(&mut pieces) {
        let terminator = command.terminator;
        let ends_case = command.words.first().is_some_and(|word| *word.text == *b"esac");
        if in_case_pattern && !ends_case {
            in_case_pattern = terminator != b')';
            continue;
        }
        open_cases = open_cases.saturating_sub(usize::from(ends_case));
        let next_byte = byte_at(script, pieces.at);
        in_case_pattern = open_cases > 0 && terminator == b';' && next_byte == b';';

        // Braces divide a command into several statements, as in `if (a) { b } else { c }`.
        let mut has_arguments = false;
        let mut start = 0;
        for part in command.words.split_inclusive(is_brace) {
            let brace = part.last().filter(|word| is_brace(word));
            let words = after_keywords(&part[..part.len() - usize::from(brace.is_some())]);
            // In a pipeline, `select` and `foreach` are PowerShell's programs and not keywords.
            let header = words.first().filter(|word| !is_piped && HEADERS.has(&word.text));
            if header.is_some_and(|word| *word.text == *b"case") {
                open_cases += 1;
                in_case_pattern = terminator != b')';
            }
            // A word just after a closing parenthesis, like `b` in `(a) b`, continues an expression
            // and is not a program.
            let is_run = header.is_none() && (start > 0 || previous_terminator != b')');
            start += part.len();
            let is_last = start == command.words.len();
            visit(&Statement {
                words: if is_run { words } else { &[] },
                redirections: if is_last { &command.redirections } else { &[] },
                is_piped: is_piped || piped_blocks > 0 || !is_run || words.is_empty(),
                feeds_pipe: terminator == b'|',
                subshells,
            });
            has_arguments = brace.is_none() && words.last().is_some_and(|last| *last.text != *b"=");
            piped_blocks = match brace.map(|brace| brace.text.ends_with(b"{")) {
                Some(true) if is_piped || piped_blocks > 0 => piped_blocks + 1,
                Some(false) => piped_blocks.saturating_sub(1),
                _ => piped_blocks,
            };
        }
        is_piped = terminator == b'|' || is_piped && command.words.is_empty();
        previous_terminator = terminator;
        if terminator == b'(' && (has_arguments || next_byte == b'(') {
            skip_parentheses(&mut pieces);
            previous_terminator = b')';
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

/// Returns `words` without the keywords, such as `then`, and the braces that they start with.
pub fn after_keywords<'a>(words: &'a [ShellWord<'a>]) -> &'a [ShellWord<'a>] {
    &words[words.iter().take_while(|word| KEYWORDS.has(&word.text) || is_brace(word)).count()..]
}

/// Skips past the `)` that closes an array, a function's arguments or some arithmetic. The words
/// inside such parentheses are not commands.
fn skip_parentheses(pieces: &mut Pieces) {
    let mut depth = 1usize;
    while depth > 0
        && let Some(command) = Command::read(pieces)
    {
        depth += usize::from(command.terminator == b'(');
        depth -= usize::from(command.terminator == b')');
    }
}
