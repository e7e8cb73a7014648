//! The filter: traces in, JSON lines out.

use std::io::Read;

use super::args::{Options, View};
use super::console::{Console, Severity};
use super::inputs::{Input, Listener, Reading};
use super::parallel;
use crate::account::Finding;
use crate::output::Heading;

/// Lines are written when this many bytes of them wait, and before each read.
const BATCH_BYTES: usize = 64 * 1024;

pub fn run(reading: Reading, stdin: &mut dyn Read, console: &mut dyn Console) {
    let has_printed =
        parallel::read_all(reading.options, stdin, console, |input, stdin, console| {
            filter(reading, input, stdin, console)
        });
    if !has_printed {
        for field in reading.options.budgets.iter().map(|budget| &budget.field) {
            console.complain(
                Severity::Failure,
                format_args!("{field} has a budget, but there is no line to check"),
            );
        }
    }
}

/// True if the input gave any line.
fn filter(reading: Reading, input: Input, stdin: &mut dyn Read, console: &mut dyn Console) -> bool {
    let heading = Heading { file: input.file(), defaults: &reading.settings.snapshot };
    let options = reading.options;
    let mut printer =
        Printer { name: input.name(), heading, options, batch: Vec::new(), has_printed: false };
    let has_records = reading.read(input, stdin, &mut printer, console);
    if has_records && !printer.has_printed && options.view == View::Request {
        let name = &printer.name;
        console.complain(
            Severity::Warning,
            format_args!("{name}: no request is recorded here; rollouts record them, from 0.34 on"),
        );
    }
    printer.has_printed
}

struct Printer<'a> {
    name: String,
    heading: Heading<'a>,
    options: &'a Options,
    batch: Vec<u8>,
    has_printed: bool,
}

impl Printer<'_> {
    /// Checks the line that starts at `start` in the batch, as a user's program would read it.
    fn check_budgets(&self, start: usize, console: &mut dyn Console) {
        let line = serde_json::from_slice(&self.batch[start..]).unwrap_or_default();
        for breach in self.options.budgets.iter().filter_map(|budget| budget.breach(&line)) {
            let which = match self.options.view {
                View::Call => format!("call {}", line["call"]),
                View::Request => format!("request {}", line["request"]),
                View::Item => format!("the item on line {}", line["line"]),
                View::Thread => {
                    format!("thread {}", line["thread_id"].as_str().unwrap_or("with no id"))
                }
            };
            console.complain(Severity::Failure, format_args!("{}: {which}: {breach}", self.name));
        }
    }
}

impl Listener for Printer<'_> {
    fn finding(&mut self, finding: Finding, console: &mut dyn Console) {
        if matches!(finding, Finding::Call(_)) && self.options.view != View::Call {
            return;
        }
        let start = self.batch.len();
        self.heading.write_line(&finding, &mut self.batch);
        self.has_printed = true;
        if !self.options.budgets.is_empty() {
            self.check_budgets(start, console);
        }
        if self.batch.len() >= BATCH_BYTES {
            self.before_read(console);
        }
    }

    fn before_read(&mut self, console: &mut dyn Console) {
        if !self.batch.is_empty() {
            console.print(&self.batch);
            self.batch.clear();
        }
    }
}
