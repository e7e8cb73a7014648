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

/// Returns a meter's name, such as `5-hour` or `7-day`. Old releases state a minute too few.
pub fn meter(limit: &Printable, minutes: u64) -> String {
    let length = match minutes.saturating_add(1) / 60 {
        0 => format!("{minutes}-minute"),
        hours if hours % 24 == 0 => format!("{}-day", hours / 24),
        hours => format!("{hours}-hour"),
    };
    if limit.as_str() == "codex" { length } else { format!("{limit} {length}") }
}

pub fn reading(reading: &Reading, page: &PageOptions) -> String {
    format!(
        "{}% of the {} window, which {} at {}",
        reading.used_percent.round(),
        meter(&reading.limit, reading.window_minutes),
        if reading.resets_at > page.now { "resets" } else { "reset" },
        minute(reading.resets_at, &page.zone)
    )
}

impl Report<'_> {
    /// Returns the windows that matter: those that are still open, then those that filled up, then
    /// those that rose most.
    pub(super) fn quota(&self) -> Table {
        let rows =
            if self.detail == Detail::Explorable { self.rows * 2 } else { self.rows.div_ceil(2) };
        let used = self.survey.windows.iter().filter(|window| window.requests > 0);
        let windows = Top::of(rows, used, |window| {
            let is_open = window.resets_at > self.page.now && window.requests > 1;
            let rise = (window.used_percent - window.first_percent) as i64;
            Reverse((is_open, window.full_at.is_some(), rise, window.resets_at))
        });
        let first = windows.first().filter(|_| self.survey.windows.len() > 1);
        let command =
            first.and_then(|it| self.command.selecting(&Key::Window, &it.resets_at.to_string()));
        let headings =
            ["Quota windows", "reset", "used", "full at", "elsewhere", "cost", "requests"];
        Table { command, ..Table::new(headings, windows.iter().map(|window| self.window(window))) }.note_if(
            windows.iter().any(|window| window.unseen_percent.is_some()),
            "A task's percent is an estimate, and so is what was used elsewhere than in these inputs.",
        )
    }

    fn window(&self, window: &Window) -> Row {
        let time = |at| minute(at, &self.page.zone);
        let cells = [
            Some(time(window.resets_at)),
            Some(format!("{}% to {}%", window.first_percent.round(), window.used_percent.round())),
            Some(window.full_at.map(time).unwrap_or_default()),
            window.unseen_percent.map(|points| format!("{points:.0}%")),
            self.dollars(window.cost),
            Some(short(window.requests)),
        ];
        let task = |task: &TaskShare| {
            let id = task.task_id.as_ref()?;
            let [_, project, _] = self.whereabouts(id);
            let points = task.percent.map(|points| format!("{points:.0}%"));
            let used =
                points.or(self.dollars(task.cost).map(|cost| cost + " here")).unwrap_or_default();
            let words = [self.short_id(id), &names::brief(&project, 16), &used];
            Some(words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
        };
        let tasks: Vec<_> = window.tasks.iter().filter_map(task).take(MAX_TASKS).collect();
        let note = (!tasks.is_empty()).then(|| format!("Most went to {}", tasks.join(", then ")));
        Row { note, ..Row::new(meter(&window.limit, window.window_minutes), cells) }
    }
}
