//! From arguments to options.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::{env, iter};

use jiff::tz::TimeZone;
use lexopt::prelude::*;

use super::flags::{self, COMMANDS, CommandInfo};
use super::help;
use super::options::{Command, LineKind, Options};
use crate::model::{Key, Remedy};
use crate::wrapper;

const VERSION: &str = concat!("ctxtrace ", env!("CARGO_PKG_VERSION"), "\n");

pub enum Invocation {
    Print(String),
    Work(Box<Options>),
}

/// Parses the arguments. The command is returned even if its options are wrong, so that the error
/// can point to its help. Only the first argument can name a command, so a file called `report`
/// must be given as `./report`.
pub fn invocation(
    args: Vec<OsString>,
) -> (&'static CommandInfo, Result<Invocation, lexopt::Error>) {
    let mut args = match wrapper::leading_arguments() {
        Ok(leading) => [leading, args].concat(),
        Err(message) => return (flags::filter(), Err(message.into())),
    };
    if args.first().is_some_and(|first| first == "help") {
        args.remove(0);
        args.push("--help".into());
    }
    let first = args.first().and_then(|first| first.to_str()).unwrap_or_default();
    if let Some(info) = COMMANDS[1..].iter().find(|info| info.name == first) {
        return (info, options(info, lexopt::Parser::from_args(&args[1..])));
    }
    let meant = COMMANDS[1..]
        .iter()
        .find(|info| is_misspelling(first, info.name) && !Path::new(first).exists());
    let parsed = match meant {
        Some(meant) => {
            Err(format!("there is no command '{first}'; did you mean '{}'?", meant.name).into())
        }
        None => options(flags::filter(), lexopt::Parser::from_args(args)),
    };
    (flags::filter(), parsed)
}

/// Returns whether `word` is `name` with a letter or two changed, dropped, added or swapped.
fn is_misspelling(word: &str, name: &str) -> bool {
    let lowercase = word.to_ascii_lowercase();
    let (word, name) = (lowercase.as_bytes(), name.as_bytes());
    let start = iter::zip(word, name).take_while(|(a, b)| a == b).count();
    let end = iter::zip(word[start..].iter().rev(), name[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    word.iter().all(u8::is_ascii_alphabetic)
        && start + end > 0
        && word.len().max(name.len()) - start - end <= 2
}

fn options(info: &CommandInfo, mut parser: lexopt::Parser) -> Result<Invocation, lexopt::Error> {
    let command = info.command;
    let mut options = Box::new(Options { command, ..Options::default() });
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(Invocation::Print(help::of_command(info))),
            Short('V') | Long("version") => return Ok(Invocation::Print(VERSION.into())),
            Long(name) => {
                let flag = info
                    .flags()
                    .find(|flag| flag.name == name)
                    .ok_or_else(|| argument.unexpected())?;
                let value = (!flag.value.is_empty()).then(|| parser.value()).transpose()?;
                (flag.apply)(&mut options, value.as_deref().unwrap_or(OsStr::new("")))
                    .map_err(|takes| format!("--{} takes {takes}", flag.name))?;
                options.given.push((flag.name, value));
            }
            Value(program) if command == Command::Run => {
                options.operands = iter::once(program).chain(parser.raw_args()?).collect();
            }
            Value(path) if !info.operands.is_empty() => options.operands.push(path),
            _ => return Err(argument.unexpected()),
        }
    }
    if let Some(what) = options.generate {
        return Ok(Invocation::Print(help::generate(what)));
    }
    if (options.sums() || command == Command::Now)
        && let Some(zone) = env::var_os("TZ").filter(|zone| !zone.is_empty())
        && TimeZone::try_system().is_err()
    {
        return Err(format!(
            "TZ={} is not a known time zone, such as Europe/Paris",
            zone.display()
        )
        .into());
    }
    conflict(&options).map_or(Ok(Invocation::Work(options)), |message| Err(message.into()))
}

/// Returns an error message for the first combination of options that is not allowed.
fn conflict(options: &Options) -> Option<&'static str> {
    let Options { command, by, keys, operands, sides, .. } = options;
    let saves = *by == Some(LineKind::Saving) || (*command == Command::Report && keys.is_empty());
    let is_hidden =
        |key: &Key| matches!(key, Key::Project | Key::Repository | Key::Branch | Key::Path);
    let selects_hidden =
        options.conditions.iter().chain(sides.iter().flatten()).any(|(key, _)| is_hidden(key));
    let conflicts = [
        (
            *command == Command::Run && operands.is_empty(),
            "run needs a command, as in 'ctxtrace run -- codex exec --json'",
        ),
        (
            *command == Command::Diff && !options.compares_selections() && operands.len() != 2,
            "diff needs two inputs, OLD and NEW, or else --old and --new",
        ),
        (sides[0].is_empty() != sides[1].is_empty(), "--old and --new go together"),
        (*command == Command::Now && operands.len() > 1, "now takes one rollout or thread id"),
        (by.is_some() && !keys.is_empty(), "--by and --group cannot be used together"),
        (
            options.formats.iter().any(|it| *it != options.format()),
            "only one of --json, --html and --markdown can be used",
        ),
        (
            options.no_sessions && options.sessions.is_some(),
            "--sessions and --no-sessions cannot be used together",
        ),
        (
            options.is_selective() && !options.sums(),
            "--since, --until and --where need --group, --by saving or --by window; select other lines with jq",
        ),
        (
            !options.what_if.is_empty() && !saves,
            "--what-if needs --by saving, or a report without --group",
        ),
        (
            options.conditions.iter().any(|(key, _)| key.is_of_items())
                && options
                    .what_if
                    .iter()
                    .any(|it| !matches!(it.0, Remedy::OutputLimit | Remedy::DocLimit)),
            "this --what-if replays whole requests, so --where cannot select a category, origin or path",
        ),
        (
            options.preview_chars == Some(0) && selects_hidden,
            "--preview 0 hides the project and the paths, so they cannot be selected by",
        ),
    ];
    conflicts.into_iter().find(|&(applies, _)| applies).map(|(_, message)| message)
}
