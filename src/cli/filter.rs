//! The filter: traces in, JSON lines out.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::args::{Options, View};
use super::console::{Console, Severity};
use crate::account::{Finding, Settings, Warning};
use crate::codex::Refusal;
use crate::json::Fault;
use crate::output::Heading;
use crate::snapshot::Given;
use crate::trace::{self, Failure, Listener};

/// Lines are written when this many bytes of them wait, and before each read.
const BATCH_BYTES: usize = 64 * 1024;

const EXPECTED: &str = "expected a Codex SDK Turn, `codex exec --json` events or a rollout file";

pub fn run(options: &Options, stdin: &mut dyn Read, console: &mut dyn Console) {
    let settings = match options.settings() {
        Ok(settings) => settings,
        Err(error) => return console.complain(Severity::Error, format_args!("{error}")),
    };
    let mut lines = 0;
    let operands =
        options.paths.iter().map(|path| Some(path.as_path()).filter(|&path| path != "-"));
    for path in operands.chain(options.paths.is_empty().then_some(None)) {
        lines += filter(path, stdin, options, &settings, console);
        if console.is_closed() {
            return;
        }
    }
    for budget in options.budgets.iter().filter(|_| lines == 0) {
        let field = &budget.field;
        console.complain(
            Severity::Failure,
            format_args!("there is no line to check the budget on {field} against"),
        );
    }
}

/// Reads one input, and gives the number of lines that it printed.
fn filter(
    path: Option<&Path>,
    stdin: &mut dyn Read,
    options: &Options,
    settings: &Settings,
    console: &mut dyn Console,
) -> u64 {
    let file = path.map(|path| Given(path.to_string_lossy().into()));
    let name = file.as_ref().map_or("<stdin>".into(), |file| file.0.clone());
    let heading = Heading { file, snapshot: &settings.snapshot };
    let mut printer =
        Printer { name: &name, heading, options, console, batch: Vec::new(), lines: 0 };
    let result = match path.map(File::open).transpose() {
        Ok(Some(mut file)) => trace::read(&mut file, settings, &mut printer),
        Ok(None) => trace::read(stdin, settings, &mut printer),
        Err(error) => Err(Failure::Read(error)),
    };
    printer.flush();
    let Printer { lines, .. } = printer;
    match result {
        _ if console.is_closed() => {}
        Err(Failure::Read(error)) => {
            console.complain(Severity::Error, format_args!("{name}: {error}"))
        }
        Err(Failure::NothingRecognised) => {
            console
                .complain(Severity::Error, format_args!("{name}: nothing recognised; {EXPECTED}"));
        }
        Ok(contents) if contents.has_records && options.view == View::Request && lines == 0 => {
            let message = format_args!(
                "{name}: no request is recorded here; only rollouts from 0.34 on record them"
            );
            console.complain(Severity::Warning, message);
        }
        Ok(_) => {}
    }
    lines
}

struct Printer<'a> {
    name: &'a str,
    heading: Heading<'a>,
    options: &'a Options,
    console: &'a mut dyn Console,
    batch: Vec<u8>,
    lines: u64,
}

impl Printer<'_> {
    fn flush(&mut self) {
        if !self.batch.is_empty() {
            self.console.print(&self.batch);
            self.batch.clear();
        }
    }

    /// Checks the line that starts at `start` in the batch, as a user's program would read it.
    fn check_budgets(&mut self, start: usize) {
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
            self.console
                .complain(Severity::Failure, format_args!("{}: {which}: {breach}", self.name));
        }
    }
}

impl Listener for Printer<'_> {
    fn finding(&mut self, finding: Finding) {
        match finding {
            _ if self.console.is_closed() => {}
            Finding::Warning { line, warning } => {
                self.console.complain(
                    Severity::Warning,
                    format_args!("{}:{line}: {}", self.name, describe(warning)),
                );
            }
            Finding::Call(_) if self.options.view != View::Call => {}
            _ => {
                let start = self.batch.len();
                self.heading.write_line(&finding, &mut self.batch);
                self.lines += 1;
                if !self.options.budgets.is_empty() {
                    self.check_budgets(start);
                }
                if self.batch.len() >= BATCH_BYTES {
                    self.flush();
                }
            }
        }
    }

    fn before_read(&mut self) -> io::Result<()> {
        self.flush();
        if self.console.is_closed() { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }
}

/// Never quotes the input, which has not been redacted.
fn describe(warning: Warning) -> &'static str {
    match warning {
        Warning::Damaged(Fault::Torn | Fault::Unfinished) => "skipped: the record breaks off",
        Warning::Damaged(Fault::Malformed) => "skipped: not valid JSON",
        Warning::Damaged(Fault::TooDeep) => "skipped: nested too deeply",
        Warning::Damaged(Fault::NotARecord) => "skipped: not a JSON object",
        Warning::Refused(Refusal::Foreign) => "skipped: not a Codex record",
        Warning::Refused(Refusal::BadCounter) => {
            "skipped: a token counter is not a whole number from 0 to 2^64 - 1"
        }
        Warning::UnmarkedFork => {
            "nothing marks where this fork's inherited history ends, so its parent's calls are counted too"
        }
        Warning::MissingRequests => {
            "the thread's total shows requests that are not in this input; their tokens are not counted"
        }
    }
}
