//! Calls from SDK Turns and from `codex exec --json` events.

use std::cmp::Reverse;
use std::mem;
use std::sync::Arc;

use super::Settings;
use super::exec::ExecCall;
use super::items::{Describer, OpenItem};
use super::outbox::Outbox;
use super::running_totals::RunningTotals;
use super::tally::TallyBuilder;
use crate::model::event::{Item, SdkEvent, Turn};
use crate::model::{Call, ItemLine, Name, Role, Scope, Source, Status, Summary, Usage};
use crate::redact::Printable;

/// Item lines that wait for their Turn's end. Past it they go on unconfirmed, with no thread id.
const MAX_WAITING_ITEMS: usize = 4096;

pub struct SdkCalls<'a> {
    settings: &'a Settings,
    file: Option<Printable>,
    describer: Describer,
    calls: u64,
    items: u64,
    totals: RunningTotals,
    /// The thread that the event stream named last.
    stream_thread: Option<Printable>,
    exec: Option<ExecCall>,
    turn: TurnItems,
}

/// The items of a record that is still being read, and may yet prove damaged.
struct TurnItems {
    tally: TallyBuilder<OpenItem>,
    waiting: Vec<ItemLine>,
    has_unconfirmed: bool,
}

impl TurnItems {
    fn new(top: usize) -> TurnItems {
        TurnItems { tally: TallyBuilder::new(top), waiting: Vec::new(), has_unconfirmed: false }
    }
}

impl<'a> SdkCalls<'a> {
    pub fn new(settings: &'a Settings, file: &Option<Printable>) -> Self {
        SdkCalls {
            settings,
            file: file.clone(),
            describer: Describer::new(settings, None),
            calls: 0,
            items: 0,
            totals: RunningTotals::default(),
            stream_thread: None,
            exec: None,
            turn: TurnItems::new(settings.top),
        }
    }

    pub fn add(&mut self, event: SdkEvent, out: &mut Outbox) {
        let prices = &*self.settings.prices;
        match event {
            SdkEvent::ThreadStarted(thread_id) => _ = self.begin_stream(thread_id, out),
            SdkEvent::UnmarkedRun { thread_id, model } => {
                let exec = self.begin_stream(thread_id, out);
                (exec.is_unmarked, exec.call.scope.model) = (true, model.map(|it| it.redacted()));
            }
            SdkEvent::TurnStarted => {
                if self.exec.as_ref().is_some_and(|exec| exec.turn_started) {
                    self.end_exec(Status::Incomplete, None, out);
                }
                self.exec_call(out).turn_started = true;
            }
            SdkEvent::ItemStarted(item) => {
                self.exec_call(out);
                if let Some(exec) = &mut self.exec {
                    exec.start(item, &self.describer);
                }
            }
            SdkEvent::ItemCompleted(item) => self.exec_item(item, out),
            SdkEvent::TurnEnded(status, total) => {
                self.exec_call(out);
                self.end_exec(status, total, out);
            }
            SdkEvent::Prompt { text_bytes } => {
                self.exec_call(out).call.input_text_bytes = Some(text_bytes)
            }
            SdkEvent::Request(usage) => self.exec_call(out).request(&usage, prices),
            SdkEvent::TokenCount(count) => self.exec_call(out).token_count(count, prices),
            SdkEvent::FatalError => self.exec_call(out).has_failed = true,
            SdkEvent::TurnItemsBegin => {
                if mem::replace(&mut self.turn, TurnItems::new(self.settings.top)).has_unconfirmed {
                    out.send(Summary::Confirmed(false));
                }
            }
            SdkEvent::TurnItem(item) => self.turn_item(item, out),
            SdkEvent::Turn(turn) => self.turn(*turn, out),
            SdkEvent::Other => {}
        }
    }

    /// Like [`Self::end_stream`]. And a snapshot that no call has followed is a call that failed.
    pub fn end_run(&mut self, unended: Status, out: &mut Outbox) {
        self.end_stream(unended, out);
        if out.expects_call() {
            self.calls += 1;
            let scope = Scope { file: self.file.clone(), ..Scope::default() };
            let (number, status) = (self.calls, Status::Failed);
            out.send_call(Box::new(Call { number, scope, status, ..Call::default() }));
        }
    }

    /// The events have stopped: `unended` is the status of a call that is still open.
    pub fn end_stream(&mut self, unended: Status, out: &mut Outbox) {
        self.end_exec(unended, None, out);
        self.stream_thread = None;
    }

    fn begin_stream(&mut self, thread_id: Option<Name>, out: &mut Outbox) -> &mut ExecCall {
        self.end_stream(Status::Incomplete, out);
        self.stream_thread = thread_id.map(|id| id.redacted());
        self.exec_call(out)
    }

    /// The open call. Any event but an error opens one, since a stream may start in the middle.
    fn exec_call(&mut self, out: &mut Outbox) -> &mut ExecCall {
        match self.exec {
            Some(ref mut exec) => exec,
            None => {
                let call = self.begin_call(Source::Exec, self.stream_thread.clone(), out);
                self.exec.insert(ExecCall::new(call, self.settings.top))
            }
        }
    }

    fn exec_item(&mut self, item: Item, out: &mut Outbox) {
        let mut item = self.exec_call(out).complete(item);
        let Some(exec) = &mut self.exec else { return };
        if self.settings.wants.items {
            item.owner = Some((exec.call.number, Arc::new(exec.call.scope.clone())));
            item.line(&self.describer).into_iter().for_each(|line| out.send(Summary::Item(line)));
        }
        self.items += 1;
        tally(&mut exec.tally, item, self.items);
    }

    fn turn_item(&mut self, item: Item, out: &mut Outbox) {
        let mut item = OpenItem::new(item, None, None);
        if self.settings.wants.items {
            let scope = match self.turn.waiting.last() {
                Some(line) => line.scope.clone(),
                None => Arc::new(self.scope(Source::Sdk, None, out)),
            };
            if self.turn.waiting.len() == MAX_WAITING_ITEMS {
                self.turn.has_unconfirmed = true;
                self.turn
                    .waiting
                    .drain(..)
                    .for_each(|it| out.send(Summary::UnconfirmedItem(it.into())));
            }
            item.owner = Some((self.calls + 1, scope));
            self.turn.waiting.extend(item.line(&self.describer).map(|line| *line));
        }
        self.items += 1;
        tally(&mut self.turn.tally, item, self.items);
    }

    fn turn(&mut self, turn: Turn, out: &mut Outbox) {
        self.end_stream(Status::Incomplete, out);
        let mut call = self.begin_call(Source::Sdk, turn.thread_id.map(|id| id.redacted()), out);
        if mem::take(&mut self.turn.has_unconfirmed) {
            out.send(Summary::Confirmed(true));
        }
        if !self.turn.waiting.is_empty() {
            let scope = Arc::new(call.scope.clone());
            for line in self.turn.waiting.drain(..) {
                out.send(Summary::Item(Box::new(ItemLine { scope: scope.clone(), ..line })));
            }
        }
        call.input_text_bytes = self.turn.tally.user_text_bytes;
        call.tally = self.turn.tally.take(|mut item| item.summary(None, &self.describer));
        call.turn_id = turn.turn_id.map(|id| id.redacted());
        (call.started_at, call.ended_at, call.status) =
            (turn.started_at, turn.ended_at, turn.status);
        self.end(call, turn.usage, out);
    }

    fn scope(&self, source: Source, thread_id: Option<Printable>, out: &Outbox) -> Scope {
        let (file, labels, task_id) = (self.file.clone(), out.labels().clone(), thread_id.clone());
        let (source, role) = (Some(source), Some(Role::Main));
        let (project, model, effort, service_tier) = Default::default();
        Scope {
            source,
            file,
            labels,
            thread_id,
            role,
            task_id,
            project,
            model,
            effort,
            service_tier,
        }
    }

    fn begin_call(
        &mut self,
        source: Source,
        thread_id: Option<Printable>,
        out: &mut Outbox,
    ) -> Box<Call> {
        let scope = self.scope(source, thread_id, out);
        if self.settings.wants.threads {
            out.send(Summary::Entered { scope: Box::new(scope.clone()), continues: false });
        }
        self.calls += 1;
        Box::new(Call { number: self.calls, scope, ..Call::default() })
    }

    fn end_exec(&mut self, status: Status, total: Option<Usage>, out: &mut Outbox) {
        if let Some(exec) = self.exec.take() {
            self.end(exec.end(status, &self.describer), total, out);
        }
    }

    fn end(&mut self, mut call: Box<Call>, total: Option<Usage>, out: &mut Outbox) {
        call.sdk_usage = total;
        if let Some((usage, basis)) = self.totals.step(call.scope.thread_id.as_ref(), total) {
            (call.usage, call.usage_basis) = (Some(usage), Some(basis));
            call.cost = self.settings.prices.cost_from_sums(&call);
        }
        out.send_call(call);
    }
}

pub(super) fn tally(tally: &mut TallyBuilder<OpenItem>, item: OpenItem, order: u64) {
    tally.count(&item.item);
    tally.measure(&item.item);
    tally.largest.offer((Reverse(item.item.bytes), order), || item);
}
