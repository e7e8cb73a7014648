//! The wrapper in front of `codex app-server`, which runs many threads at once.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use super::child::{Child, Stdin};
use super::{CANNOT_START, Recorder, trace_file};
use crate::account::{Accounts, Settings};
use crate::bounded::RecentMap;
use crate::codex::{self, AppServer, Message};
use crate::json::Fault;
use crate::model::event::{Record, StreamEvent};
use crate::model::{Call, Role, Snapshot, Status, Summary, Warning, time};
use crate::read::measure;
use crate::redact::Printable;

/// The number of threads whose workspace is remembered.
const MAX_THREADS: usize = 2048;

/// The state shared by the two OS threads that read the client's and the server's messages.
struct Shared {
    server: Mutex<AppServer>,
    /// The workspace of every turn, if the command line names one.
    workspace: Option<PathBuf>,
    settings: Settings,
}

/// What is known of a thread apart from its calls.
struct Place {
    workspace: PathBuf,
    /// Whether the thread's last line took its subagents' usage from the server's messages, because
    /// their rollouts were not found.
    has_streamed_subagents: bool,
}

pub fn run(
    command: &[OsString],
    workspace: Option<PathBuf>,
    settings: &Settings,
    recorder: &mut Recorder,
) -> io::Result<u8> {
    let shared =
        Arc::new(Shared { server: Mutex::default(), workspace, settings: settings.clone() });
    let for_client = shared.clone();
    // Watch the client's messages, so that the workspace is measured before the request for a turn
    // reaches Codex. Once Codex has the request, it may start changing files.
    let stdin = Stdin::Watched(Box::new(move |requests| {
        // Ignore an error here. It comes from the client's or the server's pipe, and they will see
        // it themselves.
        let _ = codex::each_message(requests, |message| {
            if let Some(request) = message.filter(Message::is_from_client) {
                for_client.add(request);
            }
        });
    }));
    let started = time::now();
    let exit_status = super::relay(command, stdin, recorder, |output, child, recorder| {
        follow(&shared, output, child, started, recorder)
    })?;
    Ok(exit_status.unwrap_or(CANNOT_START))
}

/// Records the turns in the server's `output`, and returns its exit status.
fn follow(
    shared: &Shared,
    output: impl Read,
    child: &Child,
    started: Timestamp,
    recorder: &mut Recorder,
) -> u8 {
    let places = RefCell::new(Places::default());
    let mut take = |summary| {
        if let Summary::Call(call) = summary {
            record(call, &mut places.borrow_mut(), started, !child.has_exited(), recorder);
        }
    };
    let mut accounts = Accounts::new(&shared.settings, None, None, &mut take);
    let mut account_for = |damage: Option<Record>| {
        let records = shared.lock().take_records();
        for record in records.into_iter().chain(damage) {
            if let Record::Stream(_, StreamEvent::Started(start)) = &record
                && let Some(thread) = &start.thread_id
            {
                let workspace = shared.workspace_of(start.settings.folder.as_deref());
                places
                    .borrow_mut()
                    .put(thread.redacted(), Place { workspace, has_streamed_subagents: false });
            }
            accounts.add(record);
        }
    };
    let mut damaged_lines = 0;
    let read = codex::each_message(output, |message| match message {
        Some(message) if message.is_from_client() => {}
        Some(message) => {
            shared.add(message);
            account_for(None);
        }
        None => {
            damaged_lines += 1;
            account_for(Some(Record::Skipped {
                line: damaged_lines,
                cause: Warning::Damaged(Fault::Malformed),
            }));
        }
    });
    let exit_status = child.wait();
    // A server exits with 0 when its client hangs up, so in that case unfinished turns count as
    // aborted and not as failed.
    let is_aborted = exit_status == 0 || child.is_interrupted();
    shared.lock().finish(if is_aborted { Status::Aborted } else { Status::Failed });
    account_for(None);
    recorder.finish(read);
    exit_status
}

type Places = RecentMap<Printable, Place, MAX_THREADS>;

/// Appends a turn's line. Its subagents' usage comes from their rollouts if those are found, and
/// otherwise from the counts that the server streamed.
fn record(
    mut call: Box<Call>,
    places: &mut Places,
    started: Timestamp,
    is_running: bool,
    recorder: &mut Recorder,
) {
    let since = time::instant(&call.started_at).unwrap_or(started);
    let task = call.scope.task_id.as_ref().and_then(|task| places.get_mut(task));
    let workspace = task.as_ref().map(|task| task.workspace.clone()).unwrap_or_default();
    if call.scope.role == Some(Role::Subagent) {
        // If the parent's line already holds the first part of this turn, do not complete the turn
        // from its rollout, which would count that part again.
        let is_split = task.is_some_and(|task| task.has_streamed_subagents);
        let recorded =
            if is_split { None } else { recorder.complete(&mut call, since, is_running) };
        if recorded.is_none_or(|recorded| recorder.matcher.note_written(recorded.own.key)) {
            recorder.append(&call, None, &workspace);
        }
        return;
    }
    let streamed = call.delegated.take();
    let mut recorded = recorder.complete(&mut call, since, is_running);
    if call.delegated.is_none() && streamed.is_some() {
        call.delegated = streamed;
        recorded = None;
        if let Some(task) = task {
            task.has_streamed_subagents = true;
        }
    }
    recorder.append(&call, recorded, &workspace);
}

impl Shared {
    fn add(&self, message: Message) {
        let measure = |folder: Option<&[u8]>| Snapshot {
            recorded_at: Some(time::written(Timestamp::now())),
            workspace: Some(
                measure::workspace(&self.workspace_of(folder), self.settings.top).into(),
            ),
            ..self.settings.snapshot.clone()
        };
        self.lock().add(message, &measure);
    }

    /// Returns the folder to measure for a thread that works in `folder`, unless the command line
    /// names one. A server in a container may name a folder that does not exist here, and then the
    /// current folder is used.
    fn workspace_of(&self, folder: Option<&[u8]>) -> PathBuf {
        let named = folder.and_then(|folder| str::from_utf8(folder).ok()).map(Path::new);
        let folder = named.filter(|folder| folder.is_dir()).unwrap_or(Path::new(""));
        self.workspace.clone().unwrap_or_else(|| trace_file::run_folder(folder))
    }

    fn lock(&self) -> MutexGuard<'_, AppServer> {
        self.server.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
