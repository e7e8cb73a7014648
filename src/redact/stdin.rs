//! Secrets on standard input: here-strings, and what `echo` hands to a program that wants one.

use super::Span;
use super::bytes::{Lexicon, NAME, ends_with_any_case};
use super::layer::Layer;
use super::names::{self, Secret};
use super::programs::SEARCHERS;
use super::shell::{Command, Word};

static WRITERS: Lexicon = Lexicon::of("echo printf print yes Write-Output");
/// Programs and subcommands that read a secret, beyond those with a secret name such as `chpasswd`.
static READERS: Lexicon = Lexicon::of(
    "login su kinit ssh-add cryptsetup gpg openssl vault keyring secret-tool secrets base64 \
     ConvertTo-SecureString --stdin",
);

/// Follows the commands of one text in order.
#[derive(Default)]
pub struct Pipeline {
    /// What has been written and not yet read. A group such as `(echo a; echo b)` adds up.
    written: Vec<Span>,
    /// Where the current pipeline starts in `written`.
    start: usize,
    is_piped: bool,
}

impl Pipeline {
    pub fn advance(&mut self, layer: &Layer, command: &Command, hidden: &mut Vec<Span>) {
        hidden.extend(command.here_strings.iter().filter_map(|word| layer.value_in(word, 0)));
        let words = command.words.as_slice();
        if words.iter().all(|word| *word.text == *b"}") {
            let closes_group = command.is_piped;
            self.start = if closes_group { 0 } else { self.start };
            self.is_piped |= closes_group;
            return;
        }
        if !self.is_piped {
            self.start = self.written.len();
        }
        let is_read = self.is_piped && self.start < self.written.len() && reads_secret(words);
        let is_pgpass = command.files.iter().any(|file| file.text.ends_with(b"pgpass"));
        for word in written_by(layer, command) {
            let mut colons =
                word.text.iter().enumerate().filter(|(_, byte)| is_pgpass && **byte == b':');
            self.written.extend(layer.value_in(word, colons.nth(3).map_or(0, |(at, _)| at + 1)));
        }
        if is_read || self.start < self.written.len() && command.files.iter().any(is_secret_name) {
            hidden.extend(self.written.drain(self.start..));
        }
        self.is_piped = command.is_piped;
    }

    pub fn finish(&self, layer: &Layer, hidden: &mut Vec<Span>) {
        if layer.is_open_ended {
            hidden.extend_from_slice(&self.written[self.start..]);
        }
    }
}

/// The words that `command` copies to its output. In PowerShell a lone string does so too.
fn written_by<'a>(layer: &Layer, command: &'a Command) -> impl Iterator<Item = &'a Word<'a>> {
    let words = command.words.as_slice();
    let written = match words.iter().take(3).position(|word| WRITERS.has(word.program())) {
        Some(writer) => &words[writer + 1..],
        None if layer.is_script && matches!(words, [word] if word.is_quoted) => words,
        None => &[],
    };
    let is_format = |word: &Word| matches!(&*word.text, b"%s" | br"%s\n" | b"-n" | b"-e" | b"-ne");
    written.iter().filter(move |word| !is_format(word))
}

fn reads_secret(words: &[Word]) -> bool {
    let is_sudo = words.iter().any(|word| word.program() == b"sudo");
    let tells = |word: &Word| match &*word.text {
        [b'-', b'-', ..] if ends_with_any_case(&word.text, b"-stdin") => true,
        [b'-', b'-', ..] if word.text.windows(4).any(|part| part == b"pass") => true,
        [b'-', letters @ ..] if is_sudo && letters.contains(&b'S') => true,
        _ => READERS.has(word.program()) || is_secret_name(word),
    };
    !SEARCHERS.has(words[0].program()) && words.iter().any(tells)
}

/// A program, flag or file such as `chpasswd`, `--with-token` or `.pgpass`.
fn is_secret_name(word: &Word) -> bool {
    let name = word.program();
    let name = name.strip_suffix(b".txt").unwrap_or(name);
    NAME.prefix(name) == name
        && names::ends_in(name).is_some_and(|secret| secret != Secret::Doubtful)
}
