//! The report: traces in, one page of text out.

use std::io::Read;
use std::sync::{Mutex, PoisonError};

use super::console::Console;
use super::inputs::{Input, Listener, Reading};
use super::parallel;
use crate::account::Finding;
use crate::report::{Intake, Summary};
use crate::sessions::Sessions;

pub fn run(reading: Reading, stdin: &mut dyn Read, console: &mut dyn Console) {
    let Reading { options, settings } = reading;
    let summary = Mutex::new(Summary::new(options.top));
    let has_records = parallel::read_all(options, stdin, console, |input, stdin, console| {
        let mut reader = Reader {
            intake: Intake::new(&input.name(), &summary),
            sessions: options.sessions.as_deref().map(|folder| Sessions::new(folder, settings)),
        };
        let has_records = reading.read(input, stdin, &mut reader, console);
        reader.intake.finish();
        has_records
    });
    if has_records {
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
