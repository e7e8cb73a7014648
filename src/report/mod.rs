//! Sums laid out for a person. Nothing here does I/O or any accounting.
//!
//! A page is first a [`Document`] of facts, tables and charts. `text` then sets it in 100 columns,
//! `markdown` for a job summary, and `html` for a browser.
//!
//! The report's tables all work alike: a row has the value of some key, and the table ends with the
//! command that selects its first row (see `command`). That command prints the same report for just
//! that row.

mod advice;
mod columns;
mod command;
mod diff;
mod document;
mod figures;
mod hook;
mod html;
mod lists;
mod markdown;
mod names;
mod now;
mod overview;
mod pictures;
mod quota;
mod spending;
mod text;

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub use command::Command;
pub use diff::diff;
pub use document::Document;
pub use hook::after_call;
pub use now::{MAY_BE_LATE, now};
pub use spending::groups;

use crate::model::{Figures, Gap, Key, Money, time};
use crate::redact::Printable;
use crate::sum::{GroupTable, Survey, Totals};
use document::Block;

const MAX_LINES: usize = 80;
/// The length of a shortened thread id. The part before an id's second hyphen is the millisecond in
/// which it was made, which is nearly always enough to tell threads apart.
const SHORT_ID_BYTES: usize = 13;

/// How and when a page was asked for.
pub struct PageOptions {
    /// The page's title, which names the inputs.
    pub title: String,
    pub top: usize,
    /// Whether `--since`, `--until` or a condition limits the page to some of the requests.
    pub is_selective: bool,
    /// A phrase that says which prices were used, such as `your prices`.
    pub prices: String,
    /// The folder of the `config.toml` that the advice names.
    pub codex_home: Option<PathBuf>,
    pub zone: TimeZone,
    pub now: Timestamp,
}

/// How much a report shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// The lists lose rows until the text has at most [`MAX_LINES`].
    Brief,
    /// Each list has all its rows.
    Full,
    /// The user has picked out a task or the value of a key, and is shown its calls and items.
    Narrowed,
    /// The page is for a browser, which has room for charts and for rows that open.
    Explorable,
}

/// What every section of the report is made from.
struct Report<'a> {
    survey: &'a Survey,
    page: &'a PageOptions,
    command: &'a Command,
    detail: Detail,
    /// The length of each ranked list.
    rows: usize,
}

pub fn report(survey: &Survey, page: &PageOptions, command: &Command, detail: Detail) -> Document {
    let Survey { totals, highlights, .. } = survey;
    if totals.is_empty() && (highlights.by_status.is_empty() || page.is_selective) {
        return nothing(totals, page);
    }
    let mut report = Report { survey, page, command, detail, rows: page.top };
    loop {
        let document = report.document();
        if detail != Detail::Brief
            || report.rows <= 1
            || document.text().lines().count() <= MAX_LINES
        {
            return document;
        }
        report.rows -= 1;
    }
}

fn nothing(totals: &Totals, page: &PageOptions) -> Document {
    let text = if totals.gaps.has(Gap::NoTime) {
        "No request is selected: --since and --until leave out the calls that have no time."
    } else if page.is_selective {
        "No request is selected by --since, --until and --where."
    } else {
        "No calls so far."
    };
    Document::new(page.title.clone(), [Block::Facts(vec![(String::new(), text.into())])])
}

impl Report<'_> {
    /// Assembles all the sections. Those for which the input has no data are empty, and are
    /// dropped.
    fn document(&self) -> Document {
        // List single calls and items only when the report is on one task, is narrowed, or is HTML.
        // Over many tasks they tell less than the sums do.
        let looks_closely = matches!(self.detail, Detail::Narrowed | Detail::Explorable)
            || self.groups(&Key::Task).count() <= 1;
        let rows_if = |is_shown| if is_shown { self.rows } else { 0 };
        let calls =
            self.survey.calls.iter().take(rows_if(looks_closely || self.has_described_calls()));
        let items = self.survey.items.iter().take(rows_if(looks_closely));
        let mut blocks = vec![
            self.totals(),
            self.days(),
            self.advice().into(),
            self.origins().into(),
            self.ranking(&Key::Path, "By file", self.rows).into(),
            self.tasks().into(),
            self.calls(calls).into(),
            self.items(items).into(),
            self.largest_items().into(),
            self.quota().into(),
        ];
        blocks.extend(self.splits());
        blocks.extend(self.growth());
        blocks.push(self.troubles());
        Document::new(self.title(), blocks)
    }

    fn total(&self) -> &Figures {
        &self.survey.totals.figures
    }

    fn table(&self, key: &Key) -> Option<&GroupTable> {
        self.survey.totals.table(std::slice::from_ref(key))
    }

    /// Returns each value of `key` that has some usage, the costliest first.
    fn groups(&self, key: &Key) -> impl Iterator<Item = (&Printable, &Figures)> + use<'_> {
        let groups = self.table(key).into_iter().flat_map(|it| &it.groups);
        let used = groups.filter(|group| group.figures.input.is_some());
        used.filter_map(|group| Some((group.values[0].as_ref()?, &*group.figures)))
    }

    /// Writes dollars with the same decimals all over the page.
    fn dollars(&self, cost: Option<Money>) -> Option<String> {
        Some(figures::dollars(cost?, self.total().cost?))
    }

    /// Returns `$1.20`, or the tokens of a part that has no price.
    fn amount(&self, part: &Figures) -> String {
        let tokens = part.input.map(|input| format!("{} tokens", figures::short(input)));
        self.dollars(part.cost).or(tokens).unwrap_or("unknown".into())
    }

    /// Returns the start of a thread's id, or the whole id if another task's id starts the same
    /// way.
    fn short_id<'a>(&self, id: &'a Printable) -> &'a str {
        let start = time::of_uuid(id.as_bytes()).and(id.as_str().get(..SHORT_ID_BYTES));
        let is_shared = |start: &str| {
            self.groups(&Key::Task).any(|(task, _)| task != id && task.as_str().starts_with(start))
        };
        start.filter(|start| !is_shared(start)).unwrap_or(id.as_str())
    }
}
