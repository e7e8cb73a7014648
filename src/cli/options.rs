//! What the command line asks for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io, thread};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::budget::Budget;
use crate::account::{Settings, Wants};
use crate::input::{self, measure};
use crate::model::time::{self, Calendar};
use crate::model::{Key, Snapshot, WhatIf};
use crate::prices::Prices;
use crate::redact::{self, Printable};
use crate::report::PageOptions;
use crate::sum::Selection;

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
}

/// What one output line stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum LineKind {
    Call,
    Request,
    Item,
    Thread,
    Saving,
}

#[derive(Default)]
pub struct Options {
    pub command: Command,
    /// The inputs, or for `run` the command and its arguments.
    pub operands: Vec<OsString>,
    pub by: Option<LineKind>,
    pub keys: Vec<Key>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub conditions: Vec<(Key, Option<Printable>)>,
    pub what_if: Vec<WhatIf>,
    pub top: Option<usize>,
    pub preview_chars: Option<usize>,
    pub labels: BTreeMap<Printable, Printable>,
    pub workspace: Option<PathBuf>,
    pub prompt: Option<PathBuf>,
    pub schema: Option<PathBuf>,
    pub sessions: Option<PathBuf>,
    pub prices: Option<PathBuf>,
    pub out: Option<PathBuf>,
    pub budgets: Vec<Budget>,
    pub strict: bool,
    pub json: bool,
    pub html: bool,
    pub jobs: Option<NonZero<usize>>,
}

impl Options {
    /// Reads the files that the options name. One that cannot be read goes to `failed`.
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
            workspace: self.workspace.as_deref().map(|root| measure::workspace(root, top).into()),
        };
        Settings {
            top,
            preview_chars: self.preview_chars.unwrap_or(DEFAULT_PREVIEW),
            shows_paths: self.preview_chars != Some(0),
            stored_top: self.top,
            stored_preview_chars: self.preview_chars,
            snapshot,
            prices: Arc::new(prices.unwrap_or_default()),
            ..Settings::default()
        }
    }

    pub fn selection(&self) -> Selection {
        let calendar = Calendar { zone: TimeZone::system(), since: self.since, until: self.until };
        Selection { calendar, conditions: self.conditions.clone() }
    }

    pub fn jobs(&self) -> usize {
        self.jobs
            .or_else(|| thread::available_parallelism().ok())
            .map_or(1, NonZero::get)
            .min(MAX_JOBS)
    }

    pub fn page(&self, title: &str) -> PageOptions {
        let list_prices = || format!("the list prices of {}", Prices::built_in_date());
        PageOptions {
            title: redact::tilde(title).into(),
            top: self.top.unwrap_or(DEFAULT_TOP),
            has_sessions: self.sessions.is_some(),
            is_selective: self.since.or(self.until).is_some() || !self.conditions.is_empty(),
            prices: if self.prices.is_some() { "your prices".into() } else { list_prices() },
            codex_home: None,
            zone: TimeZone::system(),
            now: Timestamp::now(),
        }
    }
}

/// The settings of a command that sums. It needs no ranked lists unless it `lists_items`.
pub fn for_sums(
    settings: Settings,
    selection: &Selection,
    charges: bool,
    lists_items: bool,
) -> Settings {
    let wants = Wants {
        requests: true,
        threads: true,
        charges,
        only_thread_lists: true,
        ..Wants::default()
    };
    let (top, preview_chars) =
        if lists_items { (settings.top, settings.preview_chars) } else { (0, 0) };
    Settings {
        wants,
        top,
        preview_chars,
        stored_top: None,
        redacts_stored: true,
        calendar: Some(selection.calendar.clone()),
        ..settings
    }
}

fn read_prices(path: &Path) -> io::Result<Prices> {
    let text = io::read_to_string(io::Read::take(
        input::decode(fs::File::open(path)?)?,
        MAX_PRICE_FILE_BYTES,
    ))?;
    if text.len() as u64 == MAX_PRICE_FILE_BYTES {
        return Err(io::Error::other("too large for a file of prices"));
    }
    Prices::with_file(&text).map_err(io::Error::other)
}
