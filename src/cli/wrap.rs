//! The wrapper: a snapshot, the command, and a line in the trace for each call that it makes.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::console::{Console, Severity};
use super::options::Options;
use crate::account::{Accounts, Settings};
use crate::lines::Line;
use crate::model::event::Record;
use crate::model::{Call, Status, Summary, time};
use crate::platform;
use crate::sessions::Sessions;
use crate::source::Records;
use crate::wrapper::{self, Child, CodexFlags, Prompt, Relay};

const DEFAULT_OUT: &str = "trace/context-trace.json";
const MILLISECOND: SignedDuration = SignedDuration::from_millis(1);
const CANNOT_START: u8 = 127;

/// Gives the command's exit status. Whatever goes wrong in tracing it is only a warning.
pub fn run(mut options: Options, console: &mut Console) -> u8 {
    let command = std::mem::take(&mut options.operands);
    let Some((program, arguments)) = command.split_first() else { return CANNOT_START };
    let flags = CodexFlags::among(arguments);
    let workspace = options.workspace.get_or_insert(flags.workspace.unwrap_or_default()).clone();
    // A schema in a pipe can be read only once, and it is the command's.
    options.schema = options.schema.or(flags.schema.filter(|path| path.is_file()));
    let settings =
        options.settings(&mut |path, error| warn(console, "cannot measure", path, error));
    let sessions = options.sessions.or_else(|| Some(platform::codex_home()?.join("sessions")));
    let is_measured = settings.snapshot.input_text_bytes.is_some();
    let prompt = if is_measured { Prompt::Elsewhere } else { flags.prompt };
    let mut recorder = Recorder {
        prompt,
        prints_json: flags.has_json || flags.is_app_server,
        out: options.out.unwrap_or_else(|| workspace.join(DEFAULT_OUT)),
        sessions: sessions.map(|folder| Sessions::new(&folder, &settings)),
        since: now(),
        settings: &settings,
        console,
    };
    match Child::start(program, arguments, prompt.may_be_on_stdin()) {
        Ok((child, output)) => {
            let mut relay = Relay::new(&child, output);
            let exit_status = recorder.follow(&mut relay, Some(&child));
            let Err(error) = relay.finish() else { return exit_status };
            console.complain(Severity::Error, format_args!("cannot write the output: {error}"));
            Severity::Error as u8
        }
        Err(error) => {
            warn(recorder.console, "cannot start", program.as_ref(), &error);
            recorder.follow(io::empty(), None)
        }
    }
}

struct Recorder<'a, 'b> {
    prompt: Prompt,
    prints_json: bool,
    out: PathBuf,
    sessions: Option<Sessions>,
    /// The next call cannot have begun before this.
    since: Timestamp,
    settings: &'a Settings,
    console: &'a mut Console<'b>,
}

impl Recorder<'_, '_> {
    /// Records the calls among `events`, and gives the exit status of their writer.
    fn follow(&mut self, events: impl Read, child: Option<&Child>) -> u8 {
        let (settings, mut records) = (self.settings, Records::new(events));
        let mut take = |summary| {
            // Lines that are no events are the command's business. `skipped_lines` counts them.
            if let Summary::Call(call) = summary {
                self.record(call, child);
            }
        };
        let mut accounts = Accounts::new(settings, None, &mut take);
        // A snapshot announces a call, so that there is a line even if no event follows.
        accounts.add(Record::Snapshot(Box::default()));
        while records.next(&mut |record| accounts.add(record)) {}
        // A call that is still open is recorded after the exit, when its rollout is whole.
        let exit_status = child.map_or(CANNOT_START, Child::wait);
        accounts.finish();
        if let Err(error) = records.close() {
            warn(self.console, "cannot read", "the command's output".as_ref(), &error);
        }
        exit_status
    }

    fn record(&mut self, mut call: Box<Call>, child: Option<&Child>) {
        let has_no_end = call.status == Status::Open || call.scope.source.is_none();
        if has_no_end {
            let is_interrupted = child.is_some_and(Child::is_interrupted);
            call.status = if is_interrupted { Status::Aborted } else { Status::Failed };
        }
        if let Some(sessions) = &mut self.sessions {
            sessions.complete_latest(&mut call, self.since);
            let began = time::instant(&call.started_at);
            self.since = began.and_then(|at| at.checked_add(MILLISECOND).ok()).unwrap_or_else(now);
        }
        // `codex --version` makes no call, and `codex exec fork` names a thread and makes none.
        let shows_no_work =
            call.started_at.is_none() && call.tally.counts.is_empty() && call.pending.is_empty();
        if has_no_end && shows_no_work && child.is_some_and(Child::has_succeeded) {
            if call.scope.source.is_none() && !self.prints_json {
                let hint = format_args!("the command printed no Codex events: is --json missing?");
                self.console.complain(Severity::Warning, hint);
            }
            return;
        }
        if let Some(child) = child.filter(|_| call.number == 1) {
            call.input_text_bytes = self.prompt.bytes(child.stdin_bytes(), call.input_text_bytes);
        }
        let mut line = Vec::new();
        call.write_line(&mut line);
        if let Err(error) = wrapper::append(&self.out, &line) {
            warn(self.console, "cannot write", &self.out, &error);
        }
    }
}

/// As finely as a rollout tells time.
fn now() -> Timestamp {
    Timestamp::from_millisecond(Timestamp::now().as_millisecond()).unwrap_or_default()
}

fn warn(console: &mut Console, problem: &str, path: &Path, error: &io::Error) {
    console.complain(Severity::Warning, format_args!("{problem} {}: {error}", path.display()));
}
