//! The report: traces in, one page of text out.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::console::Console;
use super::inputs::{self, Input, Listener, Reading};
use super::parallel;
use crate::account::Finding;
use crate::report::{Intake, Summary};
use crate::sessions::Sessions;

pub fn run(reading: Reading, stdin: &mut dyn Read, console: &mut dyn Console) {
    let Reading { options, settings } = reading;
    let summary = Mutex::new(Summary::new(options.top));
    let has_records = AtomicBool::new(false);
    let read = |input: Input, stdin: &mut dyn Read, console: &mut dyn Console| {
        let mut reader = Reader {
            intake: Intake::new(&input.name(), &summary),
            sessions: options.sessions.as_deref().map(|folder| Sessions::new(folder, settings)),
        };
        has_records.fetch_or(reading.read(input, stdin, &mut reader, console), Ordering::Relaxed);
        reader.intake.finish();
    };
    let inputs = inputs::named_by(options);
    match parallel::workers_for(options) {
        1 => inputs.for_each(|input| read(input, stdin, console)),
        workers => parallel::in_order(inputs, workers, console, |input, console| {
            read(input, &mut io::empty(), console)
        }),
    }
    if has_records.into_inner() {
        let title = match &options.operands[..] {
            [] => Input::Stdin.name(),
            [only] if only == "-" => Input::Stdin.name(),
            [only] => only.to_string_lossy().into(),
            several => format!("{} inputs", several.len()),
        };
        let summary = summary.into_inner().unwrap_or_else(PoisonError::into_inner);
        console.print(summary.page(&title, options.sessions.is_some()).as_bytes());
    }
}

struct Reader<'a> {
    intake: Intake<'a>,
    /// For call lines that were written without `--sessions`. Other calls arrive completed.
    sessions: Option<Sessions>,
}

impl Listener for Reader<'_> {
    fn finding(&mut self, mut finding: Finding, _: &mut dyn Console) {
        if let (Finding::CallLine { call, .. }, Some(sessions)) = (&mut finding, &mut self.sessions)
            && call.context.is_none()
        {
            sessions.complete(call);
        }
        self.intake.take(finding);
    }
}
