//! The flags.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::{io, iter};

use lexopt::prelude::*;

use super::budget::Budget;
use crate::account::Settings;
use crate::snapshot::{self, Given, Workspace};
use crate::time;

const MAX_TOP: usize = 1000;
const MAX_PREVIEW: usize = 1000;

pub enum Invocation {
    Help,
    Version,
    Work(Box<Options>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Filter,
    Report,
    Snapshot,
    Run,
}

use Command::*;

/// Each flag, and the commands that take it.
const FLAGS: [(&str, &[Command]); 12] = [
    ("by", &[Filter]),
    ("top", &[Filter, Report, Snapshot, Run]),
    ("preview", &[Filter, Report, Run]),
    ("label", &[Filter, Report, Snapshot, Run]),
    ("workspace", &[Filter, Snapshot, Run]),
    ("prompt", &[Filter, Snapshot, Run]),
    ("schema", &[Filter, Snapshot, Run]),
    ("sessions", &[Filter, Report, Run]),
    ("max", &[Filter]),
    ("strict", &[Filter, Report]),
    ("jobs", &[Filter, Report]),
    ("out", &[Run]),
];

/// What one output line stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Call,
    Request,
    Item,
    Thread,
}

pub struct Options {
    pub command: Command,
    /// The inputs, or for `run` the command and its arguments.
    pub operands: Vec<OsString>,
    pub view: View,
    pub top: usize,
    pub preview_chars: usize,
    pub labels: BTreeMap<Given, Given>,
    pub workspace: Option<PathBuf>,
    pub prompt: Option<PathBuf>,
    pub schema: Option<PathBuf>,
    pub sessions: Option<PathBuf>,
    pub out: Option<PathBuf>,
    pub budgets: Vec<Budget>,
    pub strict: bool,
    pub jobs: Option<NonZero<usize>>,
}

pub fn parse(mut parser: lexopt::Parser) -> Result<Invocation, lexopt::Error> {
    let mut options = Box::new(Options {
        command: command(&mut parser)?,
        operands: Vec::new(),
        view: View::Call,
        top: 5,
        preview_chars: 120,
        labels: BTreeMap::new(),
        workspace: None,
        prompt: None,
        schema: None,
        sessions: None,
        out: None,
        budgets: Vec::new(),
        strict: false,
        jobs: None,
    });
    while let Some(argument) = parser.next()? {
        let command = options.command;
        let applies = |flag| {
            FLAGS.iter().any(|(name, commands)| *name == flag && commands.contains(&command))
        };
        match argument {
            Short('h') | Long("help") => return Ok(Invocation::Help),
            Short('V') | Long("version") => return Ok(Invocation::Version),
            Long(flag) if !applies(flag) => return Err(argument.unexpected()),
            Long("by") => {
                options.view = value(&mut parser, "--by", "call, request, item or thread", view)?
            }
            Long("top") => options.top = count(&mut parser, "--top", MAX_TOP)?,
            Long("preview") => {
                options.preview_chars = count(&mut parser, "--preview", MAX_PREVIEW)?
            }
            Long("label") => {
                options.labels.extend([value(&mut parser, "--label", "KEY=VALUE", label)?])
            }
            Long("workspace") => options.workspace = Some(parser.value()?.into()),
            Long("prompt") => options.prompt = Some(parser.value()?.into()),
            Long("schema") => options.schema = Some(parser.value()?.into()),
            Long("sessions") => options.sessions = Some(parser.value()?.into()),
            Long("out") => options.out = Some(parser.value()?.into()),
            Long("max") => {
                options.budgets.push(value(&mut parser, "--max", "FIELD=N", Budget::parse)?)
            }
            Long("strict") => options.strict = true,
            Long("jobs") => {
                options.jobs =
                    Some(value(&mut parser, "--jobs", "a number from 1 up", |n| n.parse().ok())?)
            }
            Value(program) if command == Run => {
                options.operands = iter::once(program).chain(parser.raw_args()?).collect()
            }
            Value(path) if command != Snapshot => options.operands.push(path),
            _ => return Err(argument.unexpected()),
        }
    }
    if options.command == Run && options.operands.is_empty() {
        return Err("run needs a command, as in 'ctxtrace run -- codex exec --json'".into());
    }
    Ok(Invocation::Work(options))
}

/// Only the first argument can name a command. A file of that name is `./report`.
fn command(parser: &mut lexopt::Parser) -> Result<Command, lexopt::Error> {
    let mut arguments = parser.raw_args()?;
    let command = match arguments.peek().and_then(OsStr::to_str) {
        Some("report") => Report,
        Some("snapshot") => Snapshot,
        Some("run") => Run,
        _ => return Ok(Filter),
    };
    arguments.next();
    Ok(command)
}

/// Parses the value of `flag`, or says what it takes.
fn value<T>(
    parser: &mut lexopt::Parser,
    flag: &str,
    takes: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<T, lexopt::Error> {
    parser.value()?.to_str().and_then(parse).ok_or_else(|| format!("{flag} takes {takes}").into())
}

fn count(parser: &mut lexopt::Parser, flag: &str, max: usize) -> Result<usize, lexopt::Error> {
    let takes = format!("a number from 0 to {max}");
    value(parser, flag, &takes, |text| text.parse().ok().filter(|&count| count <= max))
}

fn view(name: &str) -> Option<View> {
    match name {
        "call" => Some(View::Call),
        "request" => Some(View::Request),
        "item" => Some(View::Item),
        "thread" => Some(View::Thread),
        _ => None,
    }
}

fn label(text: &str) -> Option<(Given, Given)> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty())?;
    Some((Given(key.into()), Given(value.into())))
}

impl Options {
    /// Measures the call's files. One that cannot be read goes to `failed`, and its size is unknown.
    pub fn settings(&self, failed: &mut dyn FnMut(&Path, &io::Error)) -> Settings {
        let mut size = |path: &Option<PathBuf>, size_of: fn(&Path) -> io::Result<u64>| {
            let path = path.as_deref()?;
            size_of(path).inspect_err(|error| failed(path, error)).ok()
        };
        let is_timed = matches!(self.command, Snapshot | Run);
        let snapshot = snapshot::Snapshot {
            labels: self.labels.clone(),
            recorded_at: is_timed.then(time::now_millis).and_then(time::format_millis),
            input_text_bytes: size(&self.prompt, snapshot::prompt_bytes),
            output_schema_bytes: size(&self.schema, snapshot::schema_bytes),
            workspace: self.workspace.as_deref().map(|root| Workspace::measure(root, self.top)),
        };
        Settings {
            top: self.top,
            preview_chars: self.preview_chars,
            wants_requests: self.view == View::Request || self.command == Report,
            wants_items: self.view == View::Item,
            wants_threads: self.view == View::Thread || self.command == Report,
            reads_call_lines: self.command == Report,
            snapshot,
        }
    }
}
