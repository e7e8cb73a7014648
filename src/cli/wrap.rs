//! The wrapper: a snapshot, the command, and a line in the trace for each call that it makes.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use super::console::{Console, Severity};
use super::destination::{Destination, now, warn};
use super::options::Options;
use super::serve::Server;
use crate::account::Accounts;
use crate::codex::Records;
use crate::model::event::Record;
use crate::model::{Call, Status, Summary, time};
use crate::sessions::Sessions;
use crate::wrapper::{Child, CodexFlags, Prompt, Relay, Stdin};

const MILLISECOND: SignedDuration = SignedDuration::from_millis(1);
const CANNOT_START: u8 = 127;

/// Gives the command's exit status. Whatever goes wrong in tracing it is only a warning.
pub fn run(mut options: Options, environment: &super::Environment, console: &mut Console) -> u8 {
    let command = std::mem::take(&mut options.operands);
    let Some((program, arguments)) = command.split_first() else { return CANNOT_START };
    let flags = CodexFlags::among(arguments);
    let named_workspace = options.workspace.take().or(flags.workspace);
    let workspace = named_workspace.clone().unwrap_or_default();
    // A server's workspace is measured for each turn.
    options.workspace = (!flags.is_app_server).then(|| workspace.clone());
    // A schema in a pipe can be read only once, and it is the command's.
    options.schema = options.schema.or(flags.schema.filter(|path| path.is_file()));
    let settings = options.settings(&mut |path, error| {
        let is_prices = options.prices.as_deref() == Some(path);
        warn(
            console,
            if is_prices { "ignoring the prices in" } else { "cannot measure" },
            path,
            error,
        );
    });
    let sessions =
        options.sessions.or_else(|| Some(environment.codex_home.as_ref()?.join("sessions")));
    let mut to = Destination { out: options.out, sessions, settings: &settings, console };

    if flags.is_app_server {
        let server = Server::new(&settings, named_workspace);
        let follow = |output: &mut Relay, child: &Child, to: &mut Destination| {
            server.follow(output, child, to)
        };
        return relay(program, arguments, server.stdin(), &mut to, follow).unwrap_or(CANNOT_START);
    }
    let is_measured = settings.snapshot.input_text_bytes.is_some();
    let prompt = if is_measured { Prompt::Elsewhere } else { flags.prompt };
    let stdin = if prompt.may_be_on_stdin() { Stdin::Counted } else { Stdin::Inherited };
    let mut recorder = Recorder {
        prompt,
        prints_json: flags.has_json,
        workspace,
        sessions: to.sessions(),
        since: now(),
    };
    relay(program, arguments, stdin, &mut to, |output, child, to| {
        recorder.follow(output, Some(child), to)
    })
    .unwrap_or_else(|| recorder.follow(io::empty(), None, &mut to))
}

/// Gives the exit status that `follow` finds, or `None` if the command cannot start.
fn relay(
    program: &OsStr,
    arguments: &[OsString],
    stdin: Stdin,
    to: &mut Destination,
    follow: impl FnOnce(&mut Relay, &Child, &mut Destination) -> u8,
) -> Option<u8> {
    let (child, output) = Child::start(program, arguments, stdin)
        .inspect_err(|error| warn(to.console, "cannot start", program.as_ref(), error))
        .ok()?;
    let mut relay = Relay::new(&child, output);
    let exit_status = follow(&mut relay, &child, to);
    let Err(error) = relay.finish() else { return Some(exit_status) };
    to.console.complain(Severity::Error, format_args!("cannot write the output: {error}"));
    Some(Severity::Error as u8)
}

/// Records the calls of a command that prints the events of `codex exec --json`.
struct Recorder {
    prompt: Prompt,
    prints_json: bool,
    workspace: PathBuf,
    sessions: Option<Sessions>,
    /// The next call cannot have begun before this.
    since: Timestamp,
}

impl Recorder {
    /// Records the calls among `events`, and gives the exit status of their writer.
    fn follow(&mut self, events: impl Read, child: Option<&Child>, to: &mut Destination) -> u8 {
        let (settings, mut records) = (to.settings, Records::new(events));
        let mut take = |summary| {
            // Lines that are no events are the command's business. `skipped_lines` counts them.
            if let Summary::Call(call) = summary {
                self.record(call, child, to);
            }
        };
        let mut accounts = Accounts::new(settings, None, &mut take);
        // A snapshot announces a call, so that there is a line even if no event follows.
        accounts.add(Record::Snapshot(Box::default()));
        while records.next(&mut |record| accounts.add(record)) {}
        // A call that is still open is recorded after the exit, when its rollout is whole.
        let exit_status = child.map_or(CANNOT_START, Child::wait);
        accounts.finish();
        to.note_read(records.close());
        exit_status
    }

    fn record(&mut self, mut call: Box<Call>, child: Option<&Child>, to: &mut Destination) {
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
                to.console.complain(Severity::Warning, hint);
            }
            return;
        }
        if let Some(child) = child.filter(|_| call.number == 1) {
            call.input_text_bytes = self.prompt.bytes(child.stdin_bytes(), call.input_text_bytes);
        }
        to.append(&call, &self.workspace);
    }
}
