//! From arguments to options, and the help that explains them.

use std::ffi::OsStr;
use std::fmt::Write;
use std::iter;

use lexopt::prelude::*;

use super::flags::{self, COMMANDS, CommandInfo};
use super::options::{Command, LineKind, Options};
use crate::model::Key;

const EXIT_STATUS: &str =
    "Exit status: 0 done; 1 a --max or --strict failure; 2 a usage or I/O error, or an
input with nothing recognised in it. run exits as its command did.";

pub enum Invocation {
    Help,
    Version,
    Work(Box<Options>),
}

/// Only the first argument can name a command. A file of that name is `./report`.
pub fn command(parser: &mut lexopt::Parser) -> &'static CommandInfo {
    let [filter, named @ ..] = &COMMANDS;
    let is_named = |info: &&CommandInfo| {
        parser.try_raw_args().and_then(|mut all| all.next_if(|first| first == info.name)).is_some()
    };
    named.iter().find(is_named).unwrap_or(filter)
}

pub fn options(command: Command, mut parser: lexopt::Parser) -> Result<Invocation, lexopt::Error> {
    let mut options = Box::new(Options { command, ..Options::default() });
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(Invocation::Help),
            Short('V') | Long("version") => return Ok(Invocation::Version),
            Long(name) => {
                let flag = flags::of(command).find(|flag| flag.name == name);
                let flag = flag.ok_or_else(|| argument.unexpected())?;
                let value = (!flag.value.is_empty()).then(|| parser.value()).transpose()?;
                (flag.apply)(&mut options, value.as_deref().unwrap_or(OsStr::new("")))
                    .map_err(|takes| format!("--{} takes {takes}", flag.name))?;
            }
            Value(program) if command == Command::Run => {
                options.operands = iter::once(program).chain(parser.raw_args()?).collect()
            }
            Value(path) if command != Command::Snapshot => options.operands.push(path),
            _ => return Err(argument.unexpected()),
        }
    }
    conflict(&options).map_or(Ok(Invocation::Work(options)), |message| Err(message.into()))
}

fn conflict(options: &Options) -> Option<&'static str> {
    let Options { command, by, keys, operands, .. } = options;
    let selects = options.since.or(options.until).is_some() || !options.conditions.is_empty();
    let is_filter = *command == Command::Filter;
    let saves = *by == Some(LineKind::Saving) || (!is_filter && keys.is_empty());
    let conflicts = [
        (
            *command == Command::Run && operands.is_empty(),
            "run needs a command, as in 'ctxtrace run -- codex exec --json'",
        ),
        (*command == Command::Diff && operands.len() != 2, "diff needs two inputs, OLD and NEW"),
        (*command == Command::Now && operands.len() > 1, "now takes one rollout or thread id"),
        (by.is_some() && !keys.is_empty(), "--by and --group cannot be used together"),
        (
            selects && is_filter && keys.is_empty() && !saves,
            "--since, --until and --where need --group or --by saving; select other lines with jq",
        ),
        (
            !options.what_if.is_empty() && !saves,
            "--what-if needs --by saving, or a report without --group",
        ),
        (
            options.preview_chars == Some(0)
                && options.conditions.iter().any(|(key, _)| *key == Key::Project),
            "--preview 0 hides the project, so --where cannot select by it",
        ),
    ];
    conflicts.into_iter().find(|&(applies, _)| applies).map(|(_, message)| message)
}

/// The filter's help lists the other commands too.
pub fn help(info: &CommandInfo) -> String {
    let is_filter = info.command == Command::Filter;
    let summary =
        if is_filter { "what filled a Codex context, and what it cost" } else { info.summary };
    let mut text = format!("{}: {summary}\n\n", info.invocation());
    let listed = COMMANDS.iter().filter(|other| is_filter || other.command == info.command);
    for (lead, other) in iter::once("Usage:").chain(iter::repeat("")).zip(listed) {
        let line =
            format!("{lead:6} {:43} {}", other.usage(), if is_filter { other.summary } else { "" });
        _ = writeln!(text, "{}", line.trim_end());
    }
    _ = writeln!(text, "\n{}\n\nOptions:", info.about);
    for flag in flags::of(info.command) {
        _ = writeln!(text, "      {:19} {}", format!("--{} {}", flag.name, flag.value), flag.help);
    }
    let others =
        if is_filter { "Print this help. Each command has its own" } else { "Print this help" };
    _ = writeln!(
        text,
        "  {:23} {others}\n  {:23} Print the version",
        "-h, --help", "-V, --version"
    );
    format!("{text}\n{EXIT_STATUS}\n")
}
