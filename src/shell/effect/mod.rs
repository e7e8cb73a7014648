//! What a command line does, as far as its words tell: its programs and its one file.

mod files;
mod lines;
mod options;
mod programs;
mod set_up;
mod statements;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::bodies::bodies;
use super::pieces::{Piece, Pieces, inside};
use super::scripts::{inner_script, is_shell, without_wrapper};
use super::word::{ShellWord, without_last_word};
use files::{Files, WorkingFolder};
use lines::Lines;
use programs::Loudness;
use set_up::after_set_up;
use statements::Statement;

/// A shell inside this many others is named as a program, and its script is not read.
const MAX_SHELLS: usize = 4;
/// Later programs go unnamed, which bounds the search for repeats.
const MAX_PROGRAMS: usize = 32;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Effect {
    /// Programs with subcommands, without repeats, in order of first appearance:
    /// `["git diff", "rg"]`. Empty if none can be told, and never longer than `MAX_PROGRAMS`.
    pub programs: Vec<Vec<u8>>,
    /// True if it runs only what prints next to nothing (`pwd`, `echo ---`, `cd`); `programs` then
    /// names that.
    pub is_quiet: bool,
    /// The one file that it reads or writes, as written but joined to a leading `cd DIR &&`. None
    /// for none or several, for folders, globs and variables.
    pub path: Option<Vec<u8>>,
    /// If all that it does is print `path` or a part of it: which lines, `1..=u64::MAX` for the
    /// whole file or an unknown part. None for searches such as `rg`, and for anything else.
    pub lines_read: Option<RangeInclusive<u64>>,
    /// It changes `path` (a redirection, `sed -i`, `tee`, `Set-Content`).
    pub writes: bool,
}

/// `cut` says that `script` is only the head of something longer. The result is not redacted.
pub fn effect(script: &[u8], cut: bool) -> Effect {
    let script = without_wrapper(Cow::Borrowed(script));
    let mut builder = EffectBuilder::default();
    let script = if cut { without_last_word(&script) } else { &script };
    builder.read_script(script, 0);
    // What `OUT=$(make); echo "$OUT"` prints is its substitution's.
    if builder.loudest != Loudness::Any {
        let substitutions =
            Pieces::new(script, 0).filter(|(piece, _)| *piece == Piece::Substitution);
        substitutions.for_each(|(_, span)| builder.read_script(&script[inside(script, &span)], 1));
    }
    builder.end_pipeline();

    // What other programs print is not the file's. What is written to it stays its own.
    let is_alone = !cut && !builder.has_other_output;
    let path = builder.files.only().filter(|_| builder.writes || is_alone);
    Effect {
        is_quiet: !builder.programs.is_empty() && builder.loudest != Loudness::Any,
        programs: builder.programs,
        lines_read: builder
            .lines
            .filter(|_| path.is_some() && !builder.writes)
            .and_then(Lines::range),
        writes: builder.writes && path.is_some(),
        path,
    }
}

/// What the statements so far have done.
#[derive(Default)]
struct EffectBuilder {
    /// Only those that print as much as `loudest`.
    programs: Vec<Vec<u8>>,
    loudest: Loudness,
    folder: WorkingFolder,
    files: Files,
    writes: bool,
    /// Whether a pipeline started with something that prints and reads no file.
    has_other_output: bool,
    /// What the finished pipelines printed of their files.
    lines: Option<Lines>,
    /// The same for the current one. None until it has its first program.
    piped_lines: Option<Lines>,
}

impl EffectBuilder {
    fn read_script(&mut self, script: &[u8], depth: usize) {
        statements::each(&without_bodies(script), |statement| self.add(statement, depth));
    }

    fn add(&mut self, statement: &Statement, depth: usize) {
        if !statement.is_piped {
            self.end_pipeline();
        }
        self.folder.leave_subshells(statement.subshells);
        for file in statement.outputs.iter().filter(|file| !files::is_device(&file.text)) {
            self.files.add(self.folder.resolve(file));
            self.writes = true;
        }
        let Some((program, arguments)) = after_set_up(statement.words).split_first() else {
            return;
        };
        if depth < MAX_SHELLS
            && let Some(script) = shell_script(statement.words, program)
        {
            return self.read_script(script, depth + 1);
        }
        let output = programs::loudness_of(program);
        if output != Loudness::Any {
            self.folder.follow(program, arguments, statement.subshells);
            return self.name(program, arguments, output);
        }

        let access = files::access(program, arguments);
        let mut reads_file = false;
        for file in access.files.iter().copied().chain(statement.inputs.iter().map(Some)) {
            let path = file.and_then(|file| self.folder.resolve(file));
            self.files.add(path.filter(|path| !access.is_doubtful || files::is_file(path)));
            reads_file = true;
        }
        self.writes |= access.writes;
        if let Some(lines) = self.piped_lines {
            self.piped_lines = Some(lines.then(access.lines));
        } else if reads_file || !(statement.feeds_pipe && access.lines == Lines::ALL) {
            // Else it only hands a heredoc on, as in `cat <<EOF | python`.
            self.piped_lines = Some(access.lines);
            self.has_other_output |= !reads_file;
            self.name(program, arguments, output);
        }
    }

    fn end_pipeline(&mut self) {
        if let Some(piped) = self.piped_lines.take() {
            self.lines = Some(self.lines.map_or(piped, |lines| lines.and(piped)));
        }
    }

    fn name(&mut self, program: &ShellWord, arguments: &[ShellWord], output: Loudness) {
        if output > self.loudest {
            self.programs.clear();
            self.loudest = output;
        }
        if output == self.loudest
            && self.programs.len() < MAX_PROGRAMS
            && let Some(name) = programs::name(program, arguments)
            && !self.programs.contains(&name)
        {
            self.programs.push(name);
        }
    }
}

/// The script that `program` runs, if it is a shell that was given one.
fn shell_script<'a>(words: &'a [ShellWord], program: &ShellWord) -> Option<&'a [u8]> {
    let script = words.get(is_shell(program).then(|| inner_script(words))??)?;
    Some(&script.text)
}

fn without_bodies(script: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\n', script).is_none() {
        return Cow::Borrowed(script);
    }
    let (mut rest, mut done) = (Vec::new(), 0);
    for body in bodies(script) {
        rest.extend_from_slice(script.get(done..body.content.start).unwrap_or_default());
        done = body.end;
    }
    rest.extend_from_slice(&script[done..]);
    Cow::Owned(rest)
}
