//! The wrapper: a snapshot, the command, and a line in the trace for each call that it makes.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::args::Options;
use super::console::{Console, Severity};
use crate::account::{Call, Finding, Settings, Status};
use crate::codex::Outcome;
use crate::output::{self, Heading};
use crate::sessions::Sessions;
use crate::snapshot::Snapshot;
use crate::time;
use crate::trace::Trace;
use crate::wrapper::{self, Child, CodexFlags, Relay};

const DEFAULT_OUT: &str = "trace/context-trace.json";
const CANNOT_START: u8 = 127;

/// Gives the command's exit status. Whatever goes wrong in tracing it is only a warning.
pub fn run(mut options: Options, console: &mut dyn Console) -> u8 {
    let command = std::mem::take(&mut options.operands);
    let Some((program, arguments)) = command.split_first() else { return CANNOT_START };
    let flags = CodexFlags::among(arguments);
    let workspace = options.workspace.get_or_insert(flags.workspace.unwrap_or_default()).clone();
    // A schema in a pipe can be read only once, and it is the command's.
    options.schema = options.schema.or(flags.schema.filter(|path| path.is_file()));
    let settings =
        options.settings(&mut |path, error| warn(console, "cannot measure", path, error));
    let sessions = options.sessions.or_else(wrapper::default_sessions);
    let mut recorder = Recorder {
        out: options.out.unwrap_or_else(|| workspace.join(DEFAULT_OUT)),
        sessions: sessions.map(|folder| Sessions::new(&folder, &settings)),
        since_millis: time::now_millis(),
        settings: &settings,
        console,
    };
    match Child::start(program, arguments, settings.snapshot.input_text_bytes.is_none()) {
        Ok((child, output)) => recorder.follow(Relay::new(&child, output), Some(&child)),
        Err(error) => {
            warn(recorder.console, "cannot start", program.as_ref(), &error);
            recorder.follow(io::empty(), None)
        }
    }
}

struct Recorder<'a> {
    out: PathBuf,
    sessions: Option<Sessions>,
    /// The next call cannot have begun before this.
    since_millis: i64,
    settings: &'a Settings,
    console: &'a mut dyn Console,
}

impl Recorder<'_> {
    /// Records the calls among `events`, and gives the exit status of their writer.
    fn follow(&mut self, events: impl Read, child: Option<&Child>) -> u8 {
        // A snapshot announces a call, so that there is a line even if no event follows. It shares
        // the first line of the events, to leave their line numbers as they are.
        let mut announcement = Vec::new();
        output::write_snapshot(&Snapshot::default(), &mut announcement);
        let text = announcement.trim_ascii_end().chain(events);
        let mut trace = Trace::new(text, self.settings, None);
        let mut deliver = |finding| {
            // Lines that are no events are the command's business. `skipped_lines` counts them.
            if let Finding::Call(call) = finding {
                self.record(call, child);
            }
        };
        while trace.step(&mut deliver) {}
        // A call that is still open is recorded after the exit, when its rollout is whole.
        let exit_status = child.map_or(CANNOT_START, Child::wait);
        if let Err(error) = trace.finish(&mut deliver) {
            warn(self.console, "cannot read", "the command's output".as_ref(), &error);
        }
        exit_status
    }

    fn record(&mut self, mut call: Box<Call>, child: Option<&Child>) {
        if call.status == Status::Open || call.source.is_none() {
            let is_interrupted = child.is_some_and(Child::is_interrupted);
            call.status =
                Status::Ended(if is_interrupted { Outcome::Aborted } else { Outcome::Failed });
        }
        if call.number == 1 {
            call.input_text_bytes = child.and_then(Child::prompt_bytes).or(call.input_text_bytes);
        }
        if let Some(sessions) = &self.sessions {
            sessions.complete_begun_since(&mut call, self.since_millis);
            let began = call.started_at.and_then(|at| time::parse_millis(&at));
            self.since_millis = began.map_or_else(time::now_millis, |began| began + 1);
        }
        let mut line = Vec::new();
        let heading = Heading { file: None, defaults: &self.settings.snapshot };
        heading.write_line(&Finding::Call(call), &mut line);
        if let Err(error) = wrapper::append(&self.out, &line) {
            warn(self.console, "cannot write", &self.out, &error);
        }
    }
}

fn warn(console: &mut dyn Console, problem: &str, path: &Path, error: &io::Error) {
    console.complain(Severity::Warning, format_args!("{problem} {}: {error}", path.display()));
}
