//! JSON lines on their way out, each checked against the budgets.

use serde_json::Value;

use super::budget::Budget;
use super::console::{Console, Severity};
use crate::lines::Line;

/// Lines are written when this many bytes of them wait, and before each read.
const BATCH_BYTES: usize = 64 * 1024;

pub struct Printer<'a> {
    budgets: &'a [Budget],
    batch: Vec<u8>,
    pub lines: u64,
    /// The lines are only checked.
    pub is_silent: bool,
}

impl<'a> Printer<'a> {
    pub fn new(budgets: &'a [Budget]) -> Self {
        Printer { budgets, batch: Vec::new(), lines: 0, is_silent: false }
    }

    /// `input` is the name of the one input that the line is from, if there is one.
    pub fn print(
        &mut self,
        line: &(impl Line + ?Sized),
        input: Option<&str>,
        console: &mut Console,
    ) {
        let start = self.batch.len();
        line.write_line(&mut self.batch);
        self.lines += 1;
        if !self.budgets.is_empty() {
            // As a user's program would read it.
            let line = serde_json::from_slice(&self.batch[start..]).unwrap_or_default();
            let input = input.map(|name| format!("{name}: ")).unwrap_or_default();
            for breach in self.budgets.iter().filter_map(|budget| budget.breach(&line)) {
                console.complain(
                    Severity::Failure,
                    format_args!("{input}{}: {breach}", subject(&line)),
                );
            }
        }
        if self.batch.len() >= BATCH_BYTES {
            self.flush(console);
        }
    }

    pub fn flush(&mut self, console: &mut Console) {
        if !self.batch.is_empty() && !self.is_silent {
            console.print(&self.batch);
        }
        self.batch.clear();
    }

    pub fn finish(mut self, console: &mut Console) {
        self.flush(console);
        for Budget { field, .. } in self.budgets.iter().filter(|_| self.lines == 0) {
            console.complain(
                Severity::Failure,
                format_args!("{field} has a budget, but there is no line to check"),
            );
        }
    }
}

fn subject(line: &Value) -> String {
    match line["kind"].as_str().unwrap_or_default() {
        kind @ ("call" | "request") => format!("{kind} {}", line[kind]),
        "item" => format!("the item on line {}", line["line"]),
        "thread" => format!("thread {}", line["thread_id"].as_str().unwrap_or("with no id")),
        "saving" => line["change"].as_str().unwrap_or_default().into(),
        _ if line["group"].as_object().is_some_and(|group| group.is_empty()) => "the total".into(),
        _ => format!("group {}", line["group"]),
    }
}
