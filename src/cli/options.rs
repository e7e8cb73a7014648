//! What the command line asks for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io, thread};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Environment;
use super::budget::Budget;
use crate::account::{Settings, StoredOptions};
use crate::join::Index;
use crate::model::time::{self, Calendar};
use crate::model::{Key, Snapshot, WhatIf, named};
use crate::prices::Prices;
use crate::read::{self, measure};
use crate::redact::Printable;
use crate::sum::{Condition, Selection};

const DEFAULT_TOP: usize = 5;
const DEFAULT_PREVIEW: usize = 120;
const MAX_JOBS: usize = 256;
const MAX_PRICE_FILE_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Command {
    #[default]
    Filter,
    Report,
    Diff,
    Now,
    Snapshot,
    Run,
    Hook,
}

named! {
    /// What one output line stands for.
    LineKind {
        Call = "call",
        Request = "request",
        Item = "item",
        Thread = "thread",
        Saving = "saving",
        Window = "window",
    }
}

named! {
    Generated {
        Man = "man",
        Bash = "bash",
        Zsh = "zsh",
        Fish = "fish",
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
    Html,
    Markdown,
}

#[derive(Default)]
pub struct Options {
    pub command: Command,
    /// The inputs, or for `run` the command and its arguments.
    pub operands: Vec<OsString>,
    /// Each flag's name and value, as they were typed.
    pub given: Vec<(&'static str, Option<OsString>)>,
    pub by: Option<LineKind>,
    pub keys: Vec<Key>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub conditions: Vec<Condition>,
    /// The conditions of `--old` and of `--new`.
    pub sides: [Vec<Condition>; 2],
    pub what_if: Vec<WhatIf>,
    pub top: Option<usize>,
    pub preview_chars: Option<usize>,
    pub labels: BTreeMap<Printable, Printable>,
    pub workspace: Option<PathBuf>,
    pub prompt: Option<PathBuf>,
    pub schema: Option<PathBuf>,
    pub sessions: Option<PathBuf>,
    pub no_sessions: bool,
    pub prices: Option<PathBuf>,
    pub out: Option<PathBuf>,
    pub budgets: Vec<Budget>,
    pub strict: bool,
    pub formats: Vec<Format>,
    pub generate: Option<Generated>,
    pub jobs: Option<NonZero<usize>>,
}

impl Options {
    /// Builds the settings, which involves reading or measuring the files that the options name. A
    /// file that cannot be read is reported to `failed`, and is then ignored.
    pub fn settings(&self, failed: &mut dyn FnMut(&Path, &io::Error)) -> Settings {
        let prices = self
            .prices
            .as_deref()
            .and_then(|path| read_prices(path).inspect_err(|it| failed(path, it)).ok());
        let mut size = |path: &Option<PathBuf>, size_of: fn(&Path) -> io::Result<u64>| {
            let path = path.as_deref()?;
            size_of(path).inspect_err(|error| failed(path, error)).ok()
        };
        let top = self.top.unwrap_or(DEFAULT_TOP);
        let is_timed = matches!(self.command, Command::Snapshot | Command::Run);
        let snapshot = Snapshot {
            labels: Arc::new(self.labels.clone()),
            recorded_at: is_timed.then(|| time::written(Timestamp::now())),
            input_text_bytes: size(&self.prompt, measure::prompt_bytes),
            output_schema_bytes: size(&self.schema, measure::schema_bytes),
            // The wrapper measures the workspace itself, since it may learn only later where that
            // is.
            workspace: self
                .workspace
                .as_deref()
                .filter(|_| self.command != Command::Run)
                .map(|root| measure::workspace(root, top).into()),
        };
        Settings {
            top,
            preview_chars: self.preview_chars.unwrap_or(DEFAULT_PREVIEW),
            shows_paths: self.preview_chars != Some(0),
            snapshot,
            stored: StoredOptions {
                top: self.top.filter(|_| !self.sums()),
                preview_chars: self.preview_chars,
            },
            prices: Arc::new(prices.unwrap_or_default()),
            ..Settings::default()
        }
    }

    pub fn format(&self) -> Format {
        self.formats.first().copied().unwrap_or(Format::Text)
    }

    /// Returns whether the command sums all its inputs together.
    pub fn sums(&self) -> bool {
        matches!(self.command, Command::Report | Command::Diff)
            || matches!(self.by, Some(LineKind::Saving | LineKind::Window))
            || !self.keys.is_empty()
    }

    pub fn is_selective(&self) -> bool {
        self.since.or(self.until).is_some()
            || !self.conditions.is_empty()
            || self.compares_selections()
    }

    pub fn compares_selections(&self) -> bool {
        self.sides.iter().any(|side| !side.is_empty())
    }

    pub fn calendar(&self) -> Calendar {
        Calendar { zone: TimeZone::system(), since: self.since, until: self.until }
    }

    pub fn selection(&self) -> Selection {
        Selection::new(self.calendar(), self.conditions.clone())
    }

    /// Returns whether a flag asks for a change to the stored lines that the filter passes on.
    pub fn changes_stored_lines(&self) -> bool {
        self.top.or(self.preview_chars).is_some()
            || self.sessions.as_ref().or(self.prices.as_ref()).is_some()
            || !self.labels.is_empty()
    }

    /// Returns the index of the folder in which rollouts are looked for.
    pub fn index(&self, environment: &Environment) -> Index {
        match (&self.sessions, &environment.codex_home) {
            (Some(folder), _) => Index::of_folder(folder),
            (None, Some(home)) if !self.no_sessions => Index::of_home(home),
            (None, _) => Index::default(),
        }
    }

    pub fn jobs(&self) -> usize {
        self.jobs
            .or_else(|| thread::available_parallelism().ok())
            .map_or(1, NonZero::get)
            .min(MAX_JOBS)
    }
}

fn read_prices(path: &Path) -> io::Result<Prices> {
    let text = io::read_to_string(io::Read::take(
        read::decode(fs::File::open(path)?)?,
        MAX_PRICE_FILE_BYTES,
    ))?;
    if text.len() as u64 == MAX_PRICE_FILE_BYTES {
        return Err(io::Error::other("too large for a file of prices"));
    }
    Prices::with_file(&text).map_err(io::Error::other)
}
