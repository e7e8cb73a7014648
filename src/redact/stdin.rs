//! Secrets on standard input: here-strings, and what `echo` hands to a program that wants one.

use super::Span;
use super::layer::Layer;
use super::names::{self, Secret};
use super::programs::SEARCHERS;
use crate::shell::bytes::{Lexicon, NAME, ends_with_any_case, search};
use crate::shell::{Command, ShellWord};

static WRITERS: Lexicon = Lexicon::of("echo printf print yes Write-Output");
/// Programs and subcommands that read a secret, beyond those with a secret name such as `chpasswd`.
static READERS: Lexicon = Lexicon::of(
    "login su kinit ssh-add cryptsetup gpg openssl vault keyring secret-tool secrets base64 \
     ConvertTo-SecureString --stdin",
);

/// Follows the commands of one text in order.
#[derive(Default)]
pub struct Pipeline {
    /// What has been written and not yet read.
    written: Vec<Span>,
    /// Where in `written` the current pipeline starts.
    start: usize,
    /// The same for the latest group, such as `(echo a; echo b)`, which writes as one command.
    group_start: Option<usize>,
    is_piped: bool,
}

impl Pipeline {
    pub fn advance(&mut self, layer: &Layer, command: &Command, hidden: &mut Vec<Span>) {
        hidden.extend(command.here_strings.iter().filter_map(|word| layer.value_in(word, 0)));
        let words = command.words.as_slice();
        if command.terminator == b'(' || words.first().is_some_and(|word| *word.text == *b"{") {
            self.group_start = Some(self.written.len());
        }
        if words.iter().all(|word| *word.text == *b"}") {
            if command.terminator == b'|' {
                (self.start, self.is_piped) = (self.earliest_start(), true);
            }
            return;
        }
        if !self.is_piped {
            self.start = self.written.len();
        }
        let is_read = self.is_piped && self.start < self.written.len() && reads_secret(words);
        let file = command.outputs.last().map_or(&[][..], ShellWord::program);
        let is_secret_file =
            || file.ends_with(b"netrc") || command.outputs.iter().any(is_secret_name);
        let secrets =
            written_by(layer, command).map(|word| layer.value_in(word, secret_start(word, file)));
        self.written.extend(secrets.flatten());
        if is_read || self.start < self.written.len() && is_secret_file() {
            hidden.extend(self.written.drain(self.start..));
        }
        self.is_piped = command.terminator == b'|';
    }

    pub fn finish(&self, layer: &Layer, hidden: &mut Vec<Span>) {
        if layer.is_open_ended {
            hidden.extend_from_slice(&self.written[self.earliest_start()..]);
        }
    }

    fn earliest_start(&self) -> usize {
        self.group_start.map_or(self.start, |group| group.min(self.start))
    }
}

/// The words that `command` copies to its output. In PowerShell a lone string does so too.
fn written_by<'a>(layer: &Layer, command: &'a Command) -> impl Iterator<Item = &'a ShellWord<'a>> {
    let words = command.words.as_slice();
    let written = match words.iter().take(3).position(|word| WRITERS.has(word.program())) {
        Some(writer) => &words[writer + 1..],
        None if layer.is_script && matches!(words, [word] if word.is_quoted) => words,
        None => &[],
    };
    let is_format =
        |word: &ShellWord| matches!(&*word.text, b"%s" | br"%s\n" | b"-n" | b"-e" | b"-ne");
    written.iter().filter(move |word| !is_format(word))
}

/// Where the secret starts in a line for `file`, if the file's format is known.
fn secret_start(line: &ShellWord, file: &[u8]) -> usize {
    if file.ends_with(b"pgpass") {
        memchr::memchr_iter(b':', &line.text).nth(3).map_or(0, |colon| colon + 1)
    } else if file.ends_with(b"netrc") {
        search(&line.text, 0, b"password ").map_or(0, |keyword| keyword + b"password ".len())
    } else {
        0
    }
}

fn reads_secret(words: &[ShellWord]) -> bool {
    let is_sudo = words.iter().any(|word| word.program() == b"sudo");
    let tells = |word: &ShellWord| match &*word.text {
        [b'-', b'-', ..] if ends_with_any_case(&word.text, b"-stdin") => true,
        [b'-', b'-', ..] if word.text.windows(4).any(|part| part == b"pass") => true,
        [b'-', letters @ ..] if is_sudo && letters.contains(&b'S') => true,
        _ => READERS.has(word.program()) || is_secret_name(word),
    };
    !SEARCHERS.has(words[0].program()) && words.iter().any(tells)
}

/// A program, flag or file such as `chpasswd`, `--with-token` or `.pgpass`.
fn is_secret_name(word: &ShellWord) -> bool {
    let name = word.program();
    let name = name.strip_suffix(b".txt").unwrap_or(name);
    NAME.prefix(name) == name
        && names::ends_in(name).is_some_and(|secret| secret != Secret::Doubtful)
}
