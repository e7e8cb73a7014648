//! Secrets on standard input: here-strings, and what `echo` hands to a program or a file.

use super::arguments::SEARCHERS;
use super::layer::{Kind, Layer};
use crate::shell::bytes::{Lexicon, Span};
use crate::shell::{Command, ShellWord};

static WRITERS: Lexicon = Lexicon::of("echo printf print yes Write-Output");
/// Formats, options and answers to a question.
static NOT_CONTENT: Lexicon = Lexicon::of(r"%s %s\n -n -e -ne y n yes no");

/// Follows the commands of one text in order.
#[derive(Default)]
pub struct Pipeline {
    /// What has been written and not yet read.
    written: Vec<Span>,
    /// How many groups are open. One such as `(echo a; echo b)` writes as one command.
    groups: usize,
    is_piped: bool,
}

impl Pipeline {
    pub fn advance(&mut self, layer: &Layer, command: &Command, hidden: &mut Vec<Span>) {
        hidden.extend(command.here_strings.iter().filter_map(|word| layer.value_in(word, 0)));
        let first = command.words.first().map(ShellWord::program);
        let is_read = |reader| !SEARCHERS.has(reader) || command.terminator == b'|';
        if self.is_piped && first.is_some_and(is_read) {
            hidden.append(&mut self.written);
        } else if self.groups == 0 && first.is_some() {
            self.written.clear();
        }
        let written = written_by(layer, &command.words).iter();
        let content = written.filter(|word| !NOT_CONTENT.has(&word.text));
        self.written.extend(content.filter_map(|word| layer.value_in(word, 0)));
        if command.outputs.iter().any(|file| !file.text.starts_with(b"/dev/")) {
            hidden.append(&mut self.written);
        }
        self.groups += usize::from(command.terminator == b'(' || first == Some(b"{"));
        let closes = command.terminator == b')' || first == Some(b"}");
        self.groups = self.groups.saturating_sub(usize::from(closes));
        self.is_piped = command.terminator == b'|' || self.is_piped && first.is_none();
    }

    pub fn finish(mut self, layer: &Layer, hidden: &mut Vec<Span>) {
        if layer.is_open_ended {
            hidden.append(&mut self.written);
        }
    }
}

/// The words that a command copies to its output. In PowerShell a lone string does so too.
fn written_by<'a>(layer: &Layer, words: &'a [ShellWord<'a>]) -> &'a [ShellWord<'a>] {
    match words.iter().take(3).position(|word| WRITERS.has(word.program())) {
        Some(writer) if layer.kind != Kind::Pattern => &words[writer + 1..],
        None if layer.is_script() && matches!(words, [word] if word.is_quoted) => words,
        _ => &[],
    }
}
