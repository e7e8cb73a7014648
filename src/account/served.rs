//! Calls from the messages of `codex app-server`, in which the turns of all its threads interleave.

use std::collections::HashMap;
use std::mem;

use super::exec::ExecCall;
use super::items::{Describer, project};
use super::requests::Requests;
use super::{Settings, sdk};
use crate::model::event::TokenCount;
use crate::model::message::{Message, ServerEvent, ThreadSettings};
use crate::model::{Call, Delegate, Delegated, Name, Role, Scope, Snapshot, Source, Status, time};

/// Past it the thread that has been idle longest is forgotten, with its folder and settings. If
/// none is idle, a turn ends as `incomplete`.
const MAX_THREADS: usize = 1024;
/// Subagents whose streamed usage one turn keeps. Past it, only their rollouts can tell.
const MAX_SUBAGENTS: usize = 256;

/// Gives a snapshot of the workspace of a turn that works in this folder.
pub type Measure = Box<dyn Fn(Option<&[u8]>) -> Snapshot + Send>;

pub struct ServedCalls {
    settings: Settings,
    describer: Describer,
    measure: Measure,
    threads: HashMap<Name, Box<Thread>>,
    messages: u64,
    calls: u64,
    skipped_lines: u64,
}

/// A turn of a main thread, as far as the messages tell.
pub struct ServedCall {
    pub call: Box<Call>,
    pub folder: Option<Vec<u8>>,
    pub is_ephemeral: bool,
}

#[derive(Default)]
struct Thread {
    settings: ThreadSettings,
    /// No message opens a subagent's thread.
    is_main: bool,
    is_ephemeral: bool,
    requests: Requests,
    /// What was there when the client asked for the next turn.
    next: Option<Beginning>,
    /// The turn under way, and its root.
    turn_ids: Option<(Option<Name>, Option<Name>)>,
    /// That turn, if it is a call.
    open: Option<OpenCall>,
    last_message: u64,
}

struct Beginning {
    snapshot: Snapshot,
    folder: Option<Vec<u8>>,
}

struct OpenCall {
    exec: ExecCall,
    beginning: Beginning,
    /// `None` once it has caused work that the messages do not account for.
    subagents: Option<Vec<Delegate>>,
}

impl ServedCalls {
    pub fn new(settings: &Settings, measure: Measure) -> ServedCalls {
        let (settings, describer) = (settings.clone(), Describer::new(settings, None));
        let (threads, messages, calls, skipped_lines) = Default::default();
        ServedCalls { settings, describer, measure, threads, messages, calls, skipped_lines }
    }

    pub fn skip_line(&mut self) {
        self.skipped_lines += 1;
    }

    /// Gives the call that the message ends, if any.
    pub fn add(&mut self, Message { thread_id, turn_id, event }: Message) -> Option<ServedCall> {
        self.messages += 1;
        let known = self.threads.remove(&thread_id);
        let displaced = if known.is_none() { self.make_room() } else { None };
        let mut thread = known.unwrap_or_default();
        thread.last_message = self.messages;
        let ended = self.apply(&mut thread, &thread_id, turn_id, event);
        self.threads.insert(thread_id, thread);
        // A thread that is new has no call to end.
        ended.or(displaced)
    }

    /// The server has gone: `unended` is the status of the calls that are still open.
    pub fn finish(&mut self, unended: Status) -> Vec<ServedCall> {
        let threads = mem::take(&mut self.threads).into_values();
        let mut calls: Vec<_> = threads.filter_map(|mut it| self.end(&mut it, unended)).collect();
        calls.sort_by_key(|served| served.call.number);
        calls
    }

    fn apply(
        &mut self,
        thread: &mut Thread,
        thread_id: &Name,
        turn_id: Option<Name>,
        event: ServerEvent,
    ) -> Option<ServedCall> {
        match event {
            ServerEvent::TurnRequested { folder, schema_bytes } => {
                thread.next = Some(self.beginning(thread, folder, schema_bytes));
            }
            ServerEvent::Opened { settings, is_child, is_ephemeral } => {
                thread.settings = settings.or(mem::take(&mut thread.settings));
                (thread.is_main, thread.is_ephemeral) = (!is_child, is_ephemeral);
            }
            ServerEvent::SettingsChanged(settings) => thread.settings = settings,
            ServerEvent::TurnStarted { root_turn_id, at } => {
                let unended = self.end(thread, Status::Incomplete);
                let is_own_root = turn_id.is_some() && turn_id == root_turn_id;
                if thread.is_main || is_own_root || thread.next.is_some() {
                    let mut open = self.begin(thread, thread_id);
                    open.exec.call.turn_id = turn_id.as_ref().map(Name::redacted);
                    open.exec.call.started_at = at.map(time::written);
                    thread.open = Some(open);
                }
                thread.turn_ids = Some((turn_id, root_turn_id));
                return unended;
            }
            ServerEvent::ItemStarted(item) => {
                thread.open.as_mut()?.exec.start(item, &self.describer)
            }
            ServerEvent::ItemCompleted(item) => {
                let exec = &mut thread.open.as_mut()?.exec;
                let item = exec.complete(item);
                sdk::tally(&mut exec.tally, item, self.messages);
            }
            ServerEvent::TokenCount(count) => _ = self.bill(thread, thread_id, turn_id, &count),
            ServerEvent::ApprovalReview => match &mut thread.open {
                Some(open) => open.subagents = None,
                None => self.cause_of(thread)?.subagents = None,
            },
            ServerEvent::TurnEnded { status, at } => {
                let mut served = self.end(thread, status)?;
                // A review starts under its reviewer's turn id, and ends under its own.
                let call = &mut served.call;
                let own = turn_id.map(|id| id.redacted());
                if own.is_some() && own != call.turn_id {
                    (call.turn_id, call.delegated) = (own, None);
                }
                call.ended_at = at.map(time::written);
                return Some(served);
            }
        }
        None
    }

    fn beginning(
        &self,
        thread: &Thread,
        folder: Option<Vec<u8>>,
        schema: Option<u64>,
    ) -> Beginning {
        let folder = folder.or_else(|| thread.settings.folder.clone());
        let mut snapshot = (self.measure)(folder.as_deref());
        snapshot.output_schema_bytes = snapshot.output_schema_bytes.or(schema);
        Beginning { snapshot, folder }
    }

    fn begin(&mut self, thread: &mut Thread, id: &Name) -> OpenCall {
        // Codex starts some turns unasked.
        let beginning = thread.next.take().unwrap_or_else(|| self.beginning(thread, None, None));
        let labels = beginning.snapshot.labels.clone();
        let scope = Scope { labels, ..thread.scope(id, Role::Main, &self.settings) };
        self.calls += 1;
        let call = Box::new(Call { number: self.calls, scope, ..Call::default() });
        let exec = ExecCall::new(call, self.settings.top);
        OpenCall { exec, beginning, subagents: Some(Vec::new()) }
    }

    /// A count under another turn's id is where a resumed or forked thread starts from.
    fn bill(
        &mut self,
        thread: &mut Thread,
        thread_id: &Name,
        turn_id: Option<Name>,
        count: &TokenCount,
    ) -> Option<()> {
        let usage = thread.requests.token_count(Some(count), true).request?;
        thread.turn_ids.as_ref().filter(|(current, _)| *current == turn_id)?;
        if let Some(OpenCall { exec, .. }) = &mut thread.open {
            exec.request(&usage, &self.settings.prices);
            exec.call.sdk_usage = Some(count.total);
            return Some(());
        }
        let scope = thread.scope(thread_id, Role::Subagent, &self.settings);
        let cost = self.settings.prices.tariff(&scope).and_then(|it| it.request_cost(&usage));
        let Scope { thread_id, role, model, .. } = scope;
        let spent = Delegate::of_request(usage, cost);
        let new = Delegate { thread_id, role, model, ..spent };
        let subagents = &mut self.cause_of(thread)?.subagents;
        let parts = subagents.as_mut()?;
        match parts.iter_mut().find(|part| part.thread_id == new.thread_id) {
            Some(part) => part.add(&new),
            None => parts.push(new),
        }
        subagents.take_if(|parts| parts.len() > MAX_SUBAGENTS).map(drop)
    }

    /// The open call that a subagent's turn works for.
    fn cause_of(&mut self, subagent: &Thread) -> Option<&mut OpenCall> {
        let root = subagent.turn_ids.as_ref()?.1.as_ref()?.redacted();
        let mut calls = self.threads.values_mut().filter_map(|thread| thread.open.as_mut());
        calls.find(|open| open.exec.call.turn_id.as_ref() == Some(&root))
    }

    fn end(&mut self, thread: &mut Thread, status: Status) -> Option<ServedCall> {
        thread.turn_ids = None;
        let OpenCall { exec, beginning: Beginning { snapshot, folder }, subagents } =
            thread.open.take()?;
        let input_text_bytes = snapshot.input_text_bytes.or(exec.tally.user_text_bytes);
        let mut call = exec.end(status, &self.describer);
        (call.recorded_at, call.workspace) = (snapshot.recorded_at, snapshot.workspace);
        call.input_text_bytes = input_text_bytes;
        call.output_schema_bytes = snapshot.output_schema_bytes;
        call.skipped_lines = mem::take(&mut self.skipped_lines);
        // A release that names no root turns shows subagents at work, and not for whom.
        let has_subagents = call.tally.has_subagents();
        let parts = subagents.filter(|parts| !(has_subagents && parts.is_empty()));
        call.delegated = parts.map(|parts| Box::new(Delegated::of(parts)));
        Some(ServedCall { call, folder, is_ephemeral: thread.is_ephemeral })
    }

    fn make_room(&mut self) -> Option<ServedCall> {
        (self.threads.len() >= MAX_THREADS).then_some(())?;
        let worth = |thread: &Thread| (thread.turn_ids.is_some(), thread.last_message);
        let least = self.threads.iter().min_by_key(|(_, thread)| worth(thread))?.0.clone();
        let mut thread = self.threads.remove(&least)?;
        self.end(&mut thread, Status::Incomplete)
    }
}

impl Thread {
    fn scope(&self, id: &Name, role: Role, settings: &Settings) -> Scope {
        let shown = |name: &Option<Name>| name.as_ref().map(Name::redacted);
        Scope {
            source: Some(Source::Sdk),
            thread_id: Some(id.redacted()),
            task_id: Some(id.redacted()),
            role: Some(role),
            project: self.settings.folder.as_deref().filter(|_| settings.shows_paths).map(project),
            model: shown(&self.settings.model),
            effort: shown(&self.settings.effort),
            service_tier: shown(&self.settings.service_tier),
            ..Scope::default()
        }
    }
}
