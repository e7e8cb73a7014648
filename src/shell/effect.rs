//! Works out from a command line's words which programs it runs, and which file it reads or writes.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::bodies::bodies;
use super::command::Redirection;
use super::files::{self, Files, WorkingFolder};
use super::invocation::{after_set_up, full_name};
use super::lines::Lines;
use super::pieces::{Piece, Pieces, inside};
use super::programs::{Kind, look_up};
use super::scripts::{script_argument, without_wrapper};
use super::statements::{self, Statement};
use super::word::{ShellWord, without_last_word};

/// The deepest nesting of shells, as in `bash -c "sh -c …"`, whose scripts are read. A deeper shell
/// counts as an ordinary program.
const MAX_SHELLS: usize = 4;
/// The most programs that are listed for one command. The limit bounds the search for duplicates.
const MAX_PROGRAMS: usize = 32;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Effect {
    /// The programs with their subcommands, in order and without repeats: `["git diff", "rg"]`.
    /// The list is empty if no word reads as a program.
    pub programs: Vec<Vec<u8>>,
    /// Whether all the programs print next to nothing, as `pwd`, `echo ---` and `cd` do.
    pub is_quiet: bool,
    /// The one file that the command reads or writes, joined to the folder of an earlier `cd`. It
    /// is `None` if there are several files, and for a folder, a glob or a variable.
    pub path: Option<Vec<u8>>,
    /// The lines of `path` that the command prints, if it does nothing else. The range is
    /// `1..=u64::MAX` for the whole file, and also for a part whose place is unknown. A search such
    /// as `rg` prints no range of lines, so it has `None`.
    pub lines_read: Option<RangeInclusive<u64>>,
    /// Whether the command changes `path`, by a redirection, `sed -i`, `tee` or `Set-Content`.
    pub writes: bool,
}

/// How much a program can print. A command is named after the programs that can print the most, so
/// `cd src && cargo test` is named `cargo test`.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Loudness {
    #[default]
    None,
    Little,
    Any,
}

/// Returns the effect of `script`. The names and the path in the result are not redacted yet. `cut`
/// says that `script` is only the start of a longer command.
pub fn effect(script: &[u8], cut: bool) -> Effect {
    let script = without_wrapper(Cow::Borrowed(script));
    let mut builder = EffectBuilder::default();
    let script = if cut { without_last_word(&script) } else { &script };
    builder.read_script(script, 0);
    // If no program so far prints much, the output may come from a substitution, as in
    // `OUT=$(make); echo "$OUT"`. So the programs in the substitutions are read too.
    if builder.loudest != Loudness::Any {
        for (piece, span) in Pieces::new(script, 0) {
            if piece == Piece::Substitution {
                builder.read_script(&script[inside(script, &span)], 1);
            }
        }
    }
    builder.end_pipeline();

    // A file that is read is reported only if all the command's output came from it. A file that is
    // written is reported whatever else the command printed.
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

/// Builds an [`Effect`] from the statements of a script, one at a time.
#[derive(Default)]
struct EffectBuilder {
    /// The names of the programs that print as much as `loudest`.
    programs: Vec<Vec<u8>>,
    loudest: Loudness,
    folder: WorkingFolder,
    files: Files,
    writes: bool,
    /// Whether some output does not come from a file, because a pipeline started with a program
    /// that reads no file.
    has_other_output: bool,
    /// The lines of their files that the finished pipelines printed.
    lines: Option<Lines>,
    /// The lines of its file that the current pipeline prints, or `None` before its first program.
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
        for file in statement.redirected(Redirection::Output) {
            if !files::is_device(&file.text) {
                self.files.add(self.folder.resolve(file));
                self.writes = true;
            }
        }
        let Some((program, arguments)) = after_set_up(statement.words).split_first() else {
            return;
        };
        let known = look_up(program.program());
        if matches!(known.kind, Kind::PosixShell | Kind::WindowsShell)
            && depth < MAX_SHELLS
            && let Some(script) = script_argument(arguments)
        {
            return self.read_script(script, depth + 1);
        }
        // A path such as `./test` is not the shell's own `test`.
        let is_bare_name = program.program().len() == program.text.len();
        let loudness = match known.kind {
            _ if !is_bare_name => Loudness::Any,
            Kind::EntersFolder => {
                self.folder.enter(arguments, statement.subshells);
                Loudness::None
            }
            Kind::LeavesFolder => {
                self.folder.leave();
                Loudness::None
            }
            Kind::Prepares => Loudness::None,
            Kind::Quiet | Kind::Echoes | Kind::Creates => Loudness::Little,
            _ => Loudness::Any,
        };
        if loudness != Loudness::Any {
            return self.name(program, arguments, loudness);
        }

        let access = files::access(known, arguments);
        let mut reads_file = false;
        for file in
            access.files.into_iter().chain(statement.redirected(Redirection::Input).map(Some))
        {
            let path = file.and_then(|file| self.folder.resolve(file));
            self.files.add(path.filter(|path| !access.is_doubtful || files::is_file(path)));
            reads_file = true;
        }
        self.writes |= access.writes;
        // In `cat <<EOF | python`, `cat` only passes text on, and `python` starts the pipeline.
        let only_passes_on = !reads_file && statement.feeds_pipe && access.lines == Lines::ALL;
        if let Some(lines) = self.piped_lines {
            self.piped_lines = Some(lines.then(access.lines));
        } else if !only_passes_on {
            self.piped_lines = Some(access.lines);
            self.has_other_output |= !reads_file;
            self.name(program, arguments, loudness);
        }
    }

    fn end_pipeline(&mut self) {
        if let Some(piped) = self.piped_lines.take() {
            self.lines = Some(self.lines.map_or(piped, |lines| lines.and(piped)));
        }
    }

    /// Adds a program to `programs`, which holds only those that can print the most. The program is
    /// ignored if it is quieter than those listed, and replaces them if it is louder.
    fn name(&mut self, program: &ShellWord, arguments: &[ShellWord], loudness: Loudness) {
        if loudness > self.loudest {
            self.programs.clear();
            self.loudest = loudness;
        }
        if loudness == self.loudest
            && self.programs.len() < MAX_PROGRAMS
            && let Some(name) = full_name(program, arguments)
            && !self.programs.contains(&name)
        {
            self.programs.push(name);
        }
    }
}

/// Removes here-documents and patches from `script`, so that their text is not read as commands.
fn without_bodies(script: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\n', script).is_none() {
        return Cow::Borrowed(script);
    }
    let mut rest = Vec::new();
    let mut done = 0;
    for body in bodies(script) {
        rest.extend_from_slice(script.get(done..body.start).unwrap_or_default());
        done = body.end;
    }
    rest.extend_from_slice(&script[done..]);
    Cow::Owned(rest)
}
