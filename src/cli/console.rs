//! Standard output, standard error and the exit status.

use std::fmt::Display;
use std::io::{self, Write};

use super::progress::{ERASE, Meter};
use crate::model::{Refusal, Warning};
use crate::redact;

/// The number of diagnostics of each severity that one run shows. The rest are only counted.
const MAX_DIAGNOSTICS: u64 = 20;

/// How serious a diagnostic is. Each variant's value is the exit status that it leads to.
#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Warning = 0,
    /// A check that the caller asked for has failed.
    Failure = 1,
    Error = 2,
}

pub struct Console<'a> {
    stdout: Option<&'a mut dyn Write>,
    stderr: &'a mut dyn Write,
    /// The number of diagnostics of each severity so far.
    complaints: [u64; 3],
    not_shown: u64,
    pub meter: Option<Meter>,
    shows_progress: bool,
    /// Whether Codex is running this process as a hook. A hook must not exit with 2, which Codex
    /// takes as an order to go on working.
    pub is_hook: bool,
    /// While this is set, diagnostics are dropped and do not change the exit status.
    pub is_muted: bool,
}

impl<'a> Console<'a> {
    pub fn new(stdout: &'a mut dyn Write, stderr: &'a mut dyn Write) -> Self {
        Console {
            stdout: Some(stdout),
            stderr,
            complaints: [0; 3],
            not_shown: 0,
            meter: None,
            is_hook: false,
            is_muted: false,
            shows_progress: false,
        }
    }

    pub fn errors(&self) -> u64 {
        self.complaints[Severity::Error as usize]
    }

    /// Returns the exit status.
    pub fn finish(mut self) -> u8 {
        self.erase_progress();
        if let count @ 1.. = self.not_shown {
            self.say(format_args!("{count} more not shown"));
        }
        let status = self.complaints.iter().rposition(|&count| count > 0).unwrap_or(0) as u8;
        if self.is_hook { status.min(Severity::Failure as u8) } else { status }
    }

    fn say(&mut self, message: impl Display) {
        // Replace control characters, since a file name in the message could otherwise move the
        // cursor.
        let text = message.to_string().replace(redact::is_harmful, "\u{fffd}");
        self.erase_progress();
        self.write_stderr(&format!("ctxtrace: {text}\n"));
    }

    fn erase_progress(&mut self) {
        if std::mem::take(&mut self.shows_progress) {
            self.write_stderr(ERASE);
        }
    }

    fn write_stderr(&mut self, text: &str) {
        // There is nowhere to report that stderr is closed.
        let _ = self.stderr.write_all(text.as_bytes());
    }

    /// Writes complete lines to stdout and flushes them. After an error, nothing more is printed; a
    /// closed pipe is not reported.
    pub fn print(&mut self, lines: &[u8]) {
        self.erase_progress();
        let Some(stdout) = &mut self.stdout else { return };
        if let Err(error) = stdout.write_all(lines).and_then(|()| stdout.flush()) {
            self.stdout = None;
            if error.kind() != io::ErrorKind::BrokenPipe {
                self.complaints[Severity::Error as usize] += 1;
                self.say(format_args!("cannot write the output: {error}"));
            }
        }
    }

    pub fn warn(&mut self, message: impl Display) {
        self.complain(Severity::Warning, message);
    }

    pub fn error(&mut self, message: impl Display) {
        self.complain(Severity::Error, message);
    }

    /// Reports, once, that a command other than `hook` has been given a hook's input.
    pub fn note_hook_input(&mut self) {
        if !std::mem::replace(&mut self.is_hook, true) {
            self.complain(Severity::Failure, Warning::Refused(Refusal::HookInput));
        }
    }

    pub fn complain(&mut self, severity: Severity, message: impl Display) {
        if self.is_muted {
            return;
        }
        self.complaints[severity as usize] += 1;
        if self.complaints[severity as usize] <= MAX_DIAGNOSTICS {
            self.say(message);
        } else {
            self.not_shown += 1;
        }
    }

    /// Adds `bytes` to the input read so far, and redraws the progress line if it is due.
    pub fn note_read(&mut self, bytes: u64) {
        if let Some(line) = self.meter.as_mut().and_then(|meter| meter.advance(bytes)) {
            self.write_stderr(&format!("{ERASE}{line}\r"));
            self.shows_progress = true;
        }
    }

    /// Returns whether nothing more can be printed.
    pub fn is_closed(&self) -> bool {
        self.stdout.is_none()
    }
}
