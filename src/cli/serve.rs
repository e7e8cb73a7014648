//! The wrapper in front of `codex app-server`: a line for each turn of a main thread.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use super::destination::{Destination, now};
use crate::account::{ServedCall, ServedCalls, Settings};
use crate::codex;
use crate::input::measure;
use crate::model::message::{Message, ServerEvent};
use crate::model::{Snapshot, Status, time};
use crate::wrapper::{Child, Stdin};

pub struct Server {
    /// The client's messages are read on a thread of their own.
    calls: Arc<Mutex<ServedCalls>>,
    /// That of every turn, if the command line names one.
    workspace: Option<PathBuf>,
    started: Timestamp,
}

impl Server {
    pub fn new(settings: &Settings, workspace: Option<PathBuf>) -> Server {
        let (given, top, fixed) = (settings.snapshot.clone(), settings.top, workspace.clone());
        let measure = move |folder: Option<&[u8]>| Snapshot {
            recorded_at: Some(time::written(Timestamp::now())),
            workspace: Some(
                measure::workspace(&workspace_of(fixed.as_deref(), folder), top).into(),
            ),
            ..given.clone()
        };
        let calls = Arc::new(Mutex::new(ServedCalls::new(settings, Box::new(measure))));
        Server { calls, workspace, started: now() }
    }

    /// Codex does not wait once a turn has started. So the workspace is measured while the request
    /// for that turn is held back.
    pub fn stdin(&self) -> Stdin {
        let calls = self.calls.clone();
        Stdin::Watched(Box::new(move |requests| {
            // An error here is one of the client or the server, and they will notice it.
            let _ = codex::each_message(requests, |message| {
                if let Some(request) = message.filter(is_request) {
                    lock(&calls).add(request);
                }
            });
        }))
    }

    /// Records the turns in the server's `output`, and gives its exit status.
    pub fn follow(&self, output: impl Read, child: &Child, to: &mut Destination) -> u8 {
        let read = codex::each_message(output, |message| match message {
            Some(message) if is_request(&message) => {}
            Some(message) => {
                let ended = lock(&self.calls).add(message);
                ended.into_iter().for_each(|served| self.record(served, to));
            }
            None => lock(&self.calls).skip_line(),
        });
        let exit_status = child.wait();
        // A server exits with 0 when its client hangs up.
        let is_aborted = exit_status == 0 || child.is_interrupted();
        let unended = if is_aborted { Status::Aborted } else { Status::Failed };
        let open = lock(&self.calls).finish(unended);
        open.into_iter().for_each(|served| self.record(served, to));
        to.note_read(read);
        exit_status
    }

    fn record(&self, served: ServedCall, to: &mut Destination) {
        let ServedCall { mut call, folder, is_ephemeral } = served;
        let streamed = call.delegated.take();
        // Nothing of the rollouts is kept between turns, since a server may run for weeks.
        if !is_ephemeral && let Some(mut sessions) = to.sessions() {
            let since = time::instant(&call.started_at).unwrap_or(self.started);
            sessions.complete_latest(&mut call, since);
        }
        call.delegated = call.delegated.take().or(streamed);
        to.append(&call, &workspace_of(self.workspace.as_deref(), folder.as_deref()));
    }
}

fn is_request(message: &Message) -> bool {
    matches!(message.event, ServerEvent::TurnRequested { .. })
}

/// A server in a container may name a folder that is not here. Then the current one serves.
fn workspace_of(fixed: Option<&Path>, folder: Option<&[u8]>) -> PathBuf {
    let named = folder.and_then(|folder| str::from_utf8(folder).ok()).map(Path::new);
    fixed.or(named.filter(|folder| folder.is_dir())).map(Path::to_owned).unwrap_or_default()
}

fn lock(calls: &Mutex<ServedCalls>) -> MutexGuard<'_, ServedCalls> {
    calls.lock().unwrap_or_else(PoisonError::into_inner)
}
