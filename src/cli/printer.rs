//! Buffers and prints JSON lines, and checks each against the `--max` budgets.

use serde_json::Value;

use super::budget::{Budget, Gate};
use super::console::{Console, Severity};
use crate::lines::{self, Line};
use crate::model::Call;
use crate::read::Input;
use crate::redact;

/// Lines are written when this many bytes of them are waiting, and before each read.
const BATCH_BYTES: usize = 64 * 1024;

pub struct Printer<'a> {
    gates: Vec<Gate<'a>>,
    batch: Vec<u8>,
    pub lines: u64,
    /// The most lines to print. Later lines are still checked against the budgets.
    pub max_printed: u64,
}

impl<'a> Printer<'a> {
    pub fn new(budgets: &'a [Budget]) -> Self {
        Printer {
            gates: budgets.iter().map(Gate::new).collect(),
            batch: Vec::new(),
            lines: 0,
            max_printed: u64::MAX,
        }
    }

    /// Prints a line, and checks it against the budgets. `input` is named in any message about a
    /// budget, and is `None` for a line that sums several inputs.
    pub fn print(&mut self, line: &impl Line, input: Option<&Input>, console: &mut Console) {
        let start = self.batch.len();
        lines::write_line(line, &mut self.batch);
        self.check(start, input, console);
        self.flush_if_full(console);
    }

    /// Prints a call. A stored line is passed on byte for byte, unless an option has changed the
    /// call or the line holds text that must not be printed.
    pub fn print_call(
        &mut self,
        call: &Call,
        is_changed: bool,
        input: &Input,
        console: &mut Console,
    ) {
        let Some(stored) = &call.stored_line else { return self.print(call, Some(input), console) };
        let start = self.batch.len();
        let is_rewritten = is_changed || !redact::is_fit_to_pass_on(stored);
        // Write the line in the current format for the budgets too, so that they can check fields
        // that an older release did not store.
        if is_rewritten || !self.gates.is_empty() {
            lines::write_over_stored(call, stored, &mut self.batch);
        }
        self.check(start, Some(input), console);
        if !is_rewritten {
            self.batch.truncate(start);
            self.batch.extend_from_slice(stored);
            self.batch.push(b'\n');
        }
        self.flush_if_full(console);
    }

    pub fn flush(&mut self, console: &mut Console) {
        if !self.batch.is_empty() {
            console.print(&self.batch);
            self.batch.clear();
        }
    }

    pub fn finish(&mut self, console: &mut Console) {
        self.flush(console);
        for doubt in self.gates.iter().filter_map(|gate| gate.doubt(self.lines)) {
            console.complain(Severity::Failure, doubt);
        }
    }

    /// Checks the line that starts at `start` in the batch, as a user's program would read it.
    fn check(&mut self, start: usize, input: Option<&Input>, console: &mut Console) {
        if !self.gates.is_empty() {
            let line = serde_json::from_slice(&self.batch[start..]).unwrap_or_default();
            for breach in self.gates.iter_mut().filter_map(|gate| gate.check(&line).err()) {
                let input = input.map(|input| input.name() + ": ").unwrap_or_default();
                console.complain(
                    Severity::Failure,
                    format_args!("{input}{}: {breach}", subject(&line)),
                );
            }
        }
        self.lines += 1;
        if self.lines > self.max_printed {
            self.batch.truncate(start);
        }
    }

    fn flush_if_full(&mut self, console: &mut Console) {
        if self.batch.len() >= BATCH_BYTES {
            self.flush(console);
        }
    }
}

/// Returns what a line is about, for a message.
fn subject(line: &Value) -> String {
    let text = |key: &str| line[key].as_str();
    match text("kind").unwrap_or_default() {
        kind @ ("call" | "request") => format!("{kind} {}", line[kind]),
        "item" => format!("the item on line {}", line["line"]),
        "thread" => format!("thread {}", text("thread_id").unwrap_or("with no id")),
        "saving" => text("change").unwrap_or_default().into(),
        "window" => format!("the window that resets at {}", text("resets_at").unwrap_or_default()),
        _ if line["group"].as_object().is_some_and(|group| group.is_empty()) => "the total".into(),
        _ => format!("group {}", line["group"]),
    }
}
