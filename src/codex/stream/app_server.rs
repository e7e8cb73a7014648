//! Translates the messages of `codex app-server`, in which the turns of all its threads interleave.
//!
//! Each turn of a main thread is a call. A subagent's requests are part of the call that caused
//! them. If that call ends first, the rest of the subagent's turn becomes a call of its own.

use std::mem;

use super::messages::{Message, MessageKind};
use crate::bounded::RecentMap;
use crate::codex::counters::TokenCount;
use crate::codex::requests::Requests;
use crate::model::event::{AgentSettings, CallEnd, CallId, CallStart, Record, StreamEvent};
use crate::model::{Name, Snapshot, Source, Status};
use crate::redact::Printable;

/// How many threads are remembered. Beyond that, the thread that has been silent longest is
/// forgotten, along with its folder and settings, and its open turn ends as `incomplete`.
const MAX_THREADS: usize = 1024;

/// A function that takes a snapshot of the workspace in the given folder, at the start of a turn.
pub type Measure<'a> = &'a dyn Fn(Option<&[u8]>) -> Snapshot;

#[derive(Default)]
pub struct AppServer {
    threads: RecentMap<Name, Box<Thread>, MAX_THREADS>,
    /// Maps the id of each recent turn that began as a call to its thread's id, so that a
    /// subagent's requests can be traced to the call that caused them.
    turns: RecentMap<Name, Name, MAX_THREADS>,
    calls: CallId,
    records: Vec<Record>,
}

#[derive(Default)]
struct Thread {
    settings: AgentSettings,
    /// Whether the client opened this thread itself, as opposed to Codex starting it for a
    /// subagent.
    is_main: bool,
    requests: Requests,
    /// The settings and snapshot from the client's request for a turn, kept until that turn starts.
    next: Option<Requested>,
    turn: Option<Turn>,
}

struct Requested {
    snapshot: Snapshot,
    settings: AgentSettings,
}

struct Turn {
    id: Option<Name>,
    root_id: Option<Name>,
    started_at: Option<Printable>,
    /// The call under which this turn is reported. `None` for a subagent's turn whose requests are
    /// still being added to the call that caused them.
    call: Option<CallId>,
    end: CallEnd,
}

impl AppServer {
    /// Takes the records that [`Self::add`] and [`Self::finish`] have produced so far.
    pub fn take_records(&mut self) -> Vec<Record> {
        mem::take(&mut self.records)
    }

    pub fn add(&mut self, message: Message, measure: Measure) {
        let Message { thread_id, turn_id, kind } = message;
        let mut thread = self.threads.remove(&thread_id).unwrap_or_default();
        match kind {
            MessageKind::TurnRequested { settings, schema_bytes } => {
                let folder = settings.folder.as_deref().or(thread.settings.folder.as_deref());
                let mut snapshot = measure(folder);
                snapshot.output_schema_bytes = snapshot.output_schema_bytes.or(schema_bytes);
                thread.next = Some(Requested { snapshot, settings });
            }
            MessageKind::Opened { settings, is_child } => {
                thread.settings = settings.or(mem::take(&mut thread.settings));
                thread.is_main = !is_child;
            }
            MessageKind::SettingsChanged(settings) => thread.settings = settings,
            MessageKind::TurnStarted { root_id, at } => {
                self.end_turn(&mut thread, Status::Incomplete);
                let is_own_root = turn_id.is_some() && turn_id == root_id;
                let is_call = thread.is_main || is_own_root || thread.next.is_some();
                let call = is_call.then(|| self.begin_call(&mut thread, &thread_id, None, measure));
                if let Some(id) = turn_id.clone().filter(|_| is_call) {
                    self.turns.put(id, thread_id.clone());
                }
                let end = CallEnd::default();
                thread.turn = Some(Turn { id: turn_id, root_id, started_at: at, call, end });
            }
            MessageKind::ItemStarted(item) => self.send(&thread, StreamEvent::ItemStarted(item)),
            MessageKind::ItemCompleted(item) => {
                self.send(&thread, StreamEvent::ItemCompleted(item))
            }
            MessageKind::TokenCount(count) => {
                self.token_count(&mut thread, &thread_id, turn_id, &count, measure);
            }
            MessageKind::ApprovalReview => {
                if let Some(call) = thread.call().or_else(|| self.cause_of(&thread)?.call()) {
                    self.records.push(Record::Stream(call, StreamEvent::DelegatedUnseen));
                }
            }
            MessageKind::TurnEnded { status, error, at } => {
                // A turn that ends under a different id than it started with is a review. The
                // reviewer ran in another thread, whose usage the stream does not report.
                if turn_id.is_some() && thread.turn.as_ref().is_some_and(|turn| turn.id != turn_id)
                {
                    self.send(&thread, StreamEvent::DelegatedUnseen);
                }
                if let Some(turn) = &mut thread.turn {
                    turn.id = turn_id.or(turn.id.take());
                    turn.end.error = error;
                    turn.end.ended_at = at;
                }
                self.end_turn(&mut thread, status);
            }
        }
        if let Some(mut forgotten) = self.threads.put(thread_id, thread) {
            self.end_turn(&mut forgotten, Status::Incomplete);
        }
    }

    /// Ends every turn once the server has exited. Calls that are still open get the status passed
    /// in `unended`.
    pub fn finish(&mut self, unended: Status) {
        let mut threads: Vec<_> = self.threads.drain().map(|(_, thread)| thread).collect();
        threads.sort_by_key(|thread| thread.call());
        for mut thread in threads {
            self.end_turn(&mut thread, unended);
        }
    }

    /// Adds `event` to the thread's current call. Drops the event if the thread has no call of its
    /// own.
    fn send(&mut self, thread: &Thread, event: StreamEvent) {
        self.records.extend(thread.call().map(|call| Record::Stream(call, event)));
    }

    fn begin_call(
        &mut self,
        thread: &mut Thread,
        thread_id: &Name,
        task_id: Option<Name>,
        measure: Measure,
    ) -> CallId {
        // Codex starts some turns without a request from the client. Take their snapshot now.
        let Requested { snapshot, settings } = thread.next.take().unwrap_or_else(|| Requested {
            snapshot: measure(thread.settings.folder.as_deref()),
            settings: AgentSettings::default(),
        });
        self.calls += 1;
        let start = CallStart {
            source: Some(Source::Sdk),
            thread_id: Some(thread_id.clone()),
            task_id,
            settings: settings.or(thread.settings.clone()),
            labels: None,
            snapshot: Some(snapshot),
            reports_subagents: true,
        };
        self.records.push(Record::Stream(self.calls, StreamEvent::Started(Box::new(start))));
        self.calls
    }

    fn token_count(
        &mut self,
        thread: &mut Thread,
        thread_id: &Name,
        turn_id: Option<Name>,
        count: &TokenCount,
        measure: Measure,
    ) {
        let request = thread.requests.token_count(Some(count), true).request;
        // Ignore a count that carries another turn's id. It is not a new request, but the total
        // with which a resumed or forked thread starts.
        let is_of_this_turn = thread.turn.as_ref().is_some_and(|turn| turn.id == turn_id);
        let Some(usage) = request.filter(|_| is_of_this_turn).map(Box::new) else { return };
        let mut call = thread.call();
        if call.is_none() {
            if let Some(cause) = self.cause_of(thread).and_then(Thread::call) {
                let settings = Box::new(thread.settings.clone());
                let thread_id = thread_id.clone();
                let event = StreamEvent::DelegatedRequest { thread_id, settings, usage };
                return self.records.push(Record::Stream(cause, event));
            }
            let root = thread.turn.as_ref().and_then(|turn| turn.root_id.as_ref());
            let Some(task) = root.and_then(|root| self.turns.get(root)).cloned() else { return };
            let folder = self.threads.get(&task).and_then(|main| main.settings.folder.clone());
            thread.settings.folder = folder;
            call = Some(self.begin_call(thread, thread_id, Some(task), measure));
        }
        if let Some(turn) = &mut thread.turn {
            turn.call = call;
            turn.end.links.running_total = Some(count.total);
        }
        self.send(thread, StreamEvent::Request(usage));
    }

    /// Returns the main thread that `subagent` works for, if the turn that caused the work is still
    /// open.
    fn cause_of(&self, subagent: &Thread) -> Option<&Thread> {
        let root = subagent.turn.as_ref()?.root_id.as_ref()?;
        let main = self.threads.get(self.turns.get(root)?)?;
        (main.turn.as_ref()?.id.as_ref() == Some(root)).then_some(main)
    }

    fn end_turn(&mut self, thread: &mut Thread, status: Status) {
        if let Some(Turn { id, started_at, call: Some(call), end, .. }) = thread.turn.take() {
            let end = Box::new(CallEnd { status, turn_id: id, started_at, ..end });
            self.records.push(Record::Stream(call, StreamEvent::Ended(end)));
        }
    }
}

impl Thread {
    fn call(&self) -> Option<CallId> {
        self.turn.as_ref()?.call
    }
}
