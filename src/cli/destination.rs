//! What the wrapper does with a call that has ended.

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::console::{Console, Severity};
use crate::account::Settings;
use crate::input::TRACE_FILE;
use crate::lines::Line;
use crate::model::Call;
use crate::sessions::Sessions;
use crate::wrapper;

/// Where calls are completed from, and where their lines and the warnings go.
pub struct Destination<'a, 'b> {
    pub out: Option<PathBuf>,
    pub sessions: Option<PathBuf>,
    pub settings: &'a Settings,
    pub console: &'a mut Console<'b>,
}

impl Destination<'_, '_> {
    pub fn sessions(&self) -> Option<Sessions> {
        Some(Sessions::new(self.sessions.as_ref()?, self.settings))
    }

    pub fn append(&mut self, call: &Call, workspace: &Path) {
        let out = self.out.clone().unwrap_or_else(|| workspace.join("trace").join(TRACE_FILE));
        let mut line = Vec::new();
        call.write_line(&mut line);
        if let Err(error) = wrapper::append(&out, &line) {
            warn(self.console, "cannot write", &out, &error);
        }
    }

    pub fn note_read<T>(&mut self, outcome: io::Result<T>) {
        if let Err(error) = outcome {
            warn(self.console, "cannot read", "the command's output".as_ref(), &error);
        }
    }
}

/// As finely as a rollout tells time.
pub fn now() -> Timestamp {
    Timestamp::from_millisecond(Timestamp::now().as_millisecond()).unwrap_or_default()
}

pub fn warn(console: &mut Console, problem: &str, path: &Path, error: &io::Error) {
    console.complain(Severity::Warning, format_args!("{problem} {}: {error}", path.display()));
}
