//! The flags.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lexopt::prelude::*;

use super::budget::Budget;
use crate::account::Settings;
use crate::snapshot::{self, Given, Snapshot, Workspace};

const MAX_TOP: usize = 1000;
const MAX_PREVIEW: usize = 1000;

pub enum Command {
    Help,
    Version,
    Filter(Box<Options>),
}

/// What one output line stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Call,
    Request,
    Item,
    Thread,
}

pub struct Options {
    pub paths: Vec<PathBuf>,
    pub view: View,
    pub top: usize,
    pub preview_chars: usize,
    pub labels: BTreeMap<Given, Given>,
    pub workspace: Option<PathBuf>,
    pub prompt: Option<PathBuf>,
    pub schema: Option<PathBuf>,
    pub budgets: Vec<Budget>,
}

pub fn parse(mut parser: lexopt::Parser) -> Result<Command, lexopt::Error> {
    let mut options = Box::new(Options {
        paths: Vec::new(),
        view: View::Call,
        top: 5,
        preview_chars: 120,
        labels: BTreeMap::new(),
        workspace: None,
        prompt: None,
        schema: None,
        budgets: Vec::new(),
    });
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(Command::Help),
            Short('V') | Long("version") => return Ok(Command::Version),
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
            Long("max") => {
                options.budgets.push(value(&mut parser, "--max", "FIELD=N", Budget::parse)?)
            }
            Value(path) => options.paths.push(path.into()),
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(Command::Filter(options))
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
    /// Measures the files that the flags name. An error says which one could not be read.
    pub fn settings(&self) -> Result<Settings, String> {
        let measure = |path: &Option<PathBuf>, size_of: fn(&Path) -> std::io::Result<u64>| {
            let size = path
                .as_deref()
                .map(|path| size_of(path).map_err(|error| format!("{}: {error}", path.display())));
            size.transpose()
        };
        let snapshot = Snapshot {
            labels: self.labels.clone(),
            input_text_bytes: measure(&self.prompt, snapshot::prompt_bytes)?,
            output_schema_bytes: measure(&self.schema, snapshot::schema_bytes)?,
            workspace: self.workspace.as_deref().map(|root| Workspace::measure(root, self.top)),
        };
        Ok(Settings {
            top: self.top,
            preview_chars: self.preview_chars,
            wants_requests: self.view == View::Request,
            wants_items: self.view == View::Item,
            wants_threads: self.view == View::Thread,
            snapshot,
        })
    }
}
