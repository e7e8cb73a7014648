//! A plan's quota: one reading in words, and the report's table of windows.

use std::cmp::Reverse;

use super::document::{Row, Table};
use super::figures::{minute, short};
use super::{Detail, PageOptions, Report, names};
use crate::bounded::Top;
use crate::model::{Key, Reading, TaskShare, Window};
use crate::redact::Printable;

/// The number of tasks that are named under a window.
const MAX_TASKS: usize = 2;

/// The name of the quota limit that every model uses. Some models also have a limit of their own.
const GENERAL_LIMIT: &str = "codex";

/// Names a meter as Codex does: `5-hour`, `weekly`.
pub fn meter(limit: &Printable, window_minutes: u64) -> String {
    const HOUR: u64 = 60;
    const DAY: u64 = 24 * HOUR;
    // Some releases record a window as one minute shorter than it is.
    let length = match window_minutes.saturating_add(1) / HOUR * HOUR {
        0 => format!("{window_minutes}-minute"),
        minutes if minutes == 7 * DAY => "weekly".into(),
        minutes if minutes % DAY == 0 => format!("{}-day", minutes / DAY),
        minutes => format!("{}-hour", minutes / HOUR),
    };
    if limit.as_str() == GENERAL_LIMIT { length } else { format!("{length} {limit}") }
}

/// Says how full a meter is: `5-hour 42% used, resets 2026-01-31 23:59`.
pub fn reading(reading: &Reading, page: &PageOptions) -> String {
    let meter = meter(&reading.limit, reading.window_minutes);
    let resets = minute(reading.resets_at, &page.zone);
    if reading.resets_at <= page.now {
        format!("{meter} was {:.0}% used, and has reset since {resets}", reading.used_percent)
    } else {
        format!("{meter} {:.0}% used, resets {resets}", reading.used_percent)
    }
}

impl Report<'_> {
    /// Returns the table of quota windows. Those that have not reset yet come first, then those
    /// that filled up, then those whose usage rose most.
    pub(super) fn quota(&self) -> Table {
        let rows =
            if self.detail == Detail::Explorable { self.rows * 2 } else { self.rows.div_ceil(2) };
        let is_open = |window: &Window| window.resets_at > self.page.now && window.requests > 1;
        // Leave out a window whose percentage never rose, unless it is full or still in use.
        let used = self.survey.windows.iter().filter(|window| {
            window.used_percent > window.first_percent
                || window.full_at.is_some()
                || is_open(window)
        });
        let windows = Top::of(rows, used, |window| {
            let rise = (window.used_percent - window.first_percent) as i64;
            Reverse((is_open(window), window.full_at.is_some(), rise, window.resets_at))
        });
        let first = windows.first().filter(|_| self.survey.windows.len() > 1);
        let command =
            first.and_then(|it| self.command.selecting(&Key::Window, &it.resets_at.to_string()));
        let headings =
            ["Quota windows", "reset", "full at", "used", "elsewhere", "cost", "requests"];
        let rows = windows.iter().map(|window| self.window(window));
        Table { name_columns: 3, command, ..Table::new(headings, rows) }.note_if(
            windows.iter().any(|window| window.unseen_percent.is_some()),
            "A task's percent is an estimate, and so is what was used elsewhere than in these inputs.",
        )
    }

    fn window(&self, window: &Window) -> Row {
        let time = |at| minute(at, &self.page.zone);
        let cells = [
            Some(time(window.resets_at)),
            Some(window.full_at.map(time).unwrap_or_default()),
            Some(format!("{}% to {}%", window.first_percent.round(), window.used_percent.round())),
            window.unseen_percent.map(|points| format!("{points:.0}%")),
            self.dollars(window.cost),
            Some(short(window.requests)),
        ];
        let task = |task: &TaskShare| {
            let id = task.task_id.as_ref()?;
            let project = self.task_details(id).project.unwrap_or_default();
            let points = task.percent.map(|points| format!("{points:.0}%"));
            let used =
                points.or(self.dollars(task.cost).map(|cost| cost + " here")).unwrap_or_default();
            let words = [self.short_id(id), &names::brief(project, 16), &used];
            Some(words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
        };
        let tasks: Vec<_> = window.tasks.iter().filter_map(task).take(MAX_TASKS).collect();
        let note = (!tasks.is_empty()).then(|| format!("Most went to {}", tasks.join(", then ")));
        Row { note, ..Row::new(meter(&window.limit, window.window_minutes), cells) }
    }
}
