//! Calls from SDK Turns and from `codex exec --json` events.

use std::collections::VecDeque;
use std::rc::Rc;

use super::books::Books;
use super::call::MAX_PENDING;
use super::running_totals::RunningTotals;
use super::{Call, Finding, Pending, Source, Status, Tally, Tracked};
use crate::codex::sdk::{Event, Turn};
use crate::codex::{Item, ItemType, Name, TurnItem, Usage};

/// Item lines that wait for their Turn's end. Past it they are printed with no thread id.
const MAX_WAITING_ITEMS: usize = 4096;

#[derive(Default)]
pub struct SdkCalls {
    calls: u64,
    totals: RunningTotals,
    /// The thread that the event stream named last.
    stream_thread: Option<Name>,
    exec: Option<ExecCall>,
    turn: Option<TurnItems>,
}

struct ExecCall {
    call: Box<Call>,
    running: VecDeque<Pending>,
    turn_started: bool,
}

/// The items of a record that is still being read, and may yet prove damaged.
struct TurnItems {
    tally: Tally,
    waiting: Vec<Rc<Tracked>>,
}

impl SdkCalls {
    pub fn event(&mut self, event: Event, books: &mut Books) {
        match event {
            Event::ThreadStarted(id) => {
                self.end_stream(Status::Incomplete, books);
                self.stream_thread = id;
                self.exec_call(books);
            }
            Event::TurnStarted => {
                if self.exec.as_ref().is_some_and(|exec| exec.turn_started) {
                    self.end_exec(Status::Incomplete, None, books);
                }
                self.exec_call(books).turn_started = true;
            }
            Event::ItemStarted(item) => self.exec_call(books).start(item, books),
            Event::ItemCompleted(item) => self.exec_call(books).complete(item, books),
            Event::TurnEnded(outcome, total) => {
                self.exec_call(books);
                self.end_exec(Status::Ended(outcome), total, books);
            }
            Event::Other => {}
        }
    }

    /// The events have stopped: `unended` is the status of a call that is still open.
    pub fn end_stream(&mut self, unended: Status, books: &mut Books) {
        self.end_exec(unended, None, books);
        self.stream_thread = None;
    }

    pub fn turn_item(&mut self, item: TurnItem, books: &mut Books) {
        match (item, &mut self.turn) {
            (TurnItem::Next(item), Some(turn)) => {
                let call = self.calls + 1;
                let item = books.track(item, Some(call));
                turn.tally.add(&item);
                if turn.waiting.len() == MAX_WAITING_ITEMS {
                    let early =
                        |item| Finding::Item { source: Source::Sdk, thread_id: None, call, item };
                    books.findings.extend(turn.waiting.drain(..).map(early));
                }
                if books.settings.wants_items {
                    turn.waiting.push(item);
                }
            }
            _ => self.turn = Some(TurnItems { tally: books.new_tally(), waiting: Vec::new() }),
        }
    }

    pub fn turn(&mut self, turn: Turn, books: &mut Books) {
        self.end_stream(Status::Incomplete, books);
        books.enter_thread(Source::Sdk, turn.thread_id);
        self.calls += 1;
        let mut call = books.new_call(self.calls);
        if let Some(items) = self.turn.take() {
            call.tally = items.tally;
            items.waiting.into_iter().for_each(|item| books.release(item));
        }
        self.end(call, Status::Ended(turn.outcome), turn.usage, books);
    }

    /// The open call. Any event but an error opens one, since a stream may start in the middle.
    fn exec_call(&mut self, books: &mut Books) -> &mut ExecCall {
        self.exec.get_or_insert_with(|| {
            books.enter_thread(Source::Exec, self.stream_thread.clone());
            self.calls += 1;
            ExecCall {
                call: books.new_call(self.calls),
                running: VecDeque::new(),
                turn_started: false,
            }
        })
    }

    fn end_exec(&mut self, status: Status, total: Option<Usage>, books: &mut Books) {
        if let Some(ExecCall { mut call, running, .. }) = self.exec.take() {
            call.pending = running.into();
            self.end(call, status, total, books);
        }
    }

    fn end(
        &mut self,
        mut call: Box<Call>,
        status: Status,
        total: Option<Usage>,
        books: &mut Books,
    ) {
        (call.status, call.sdk_usage) = (status, total);
        (call.usage, call.usage_basis) = self.totals.step(call.thread_id.as_ref(), total).unzip();
        books.end_call(call);
    }
}

impl ExecCall {
    fn start(&mut self, item: Item, books: &mut Books) {
        use ItemType::*;
        let is_tool = matches!(
            item.kind,
            CommandExecution | FileChange | McpToolCall | WebSearch | CollabToolCall
        );
        if is_tool && self.position_of(&item).is_none() {
            if self.running.len() == MAX_PENDING {
                self.running.pop_front();
            }
            self.running.push_back(Pending { item: books.track(item, None), since: None });
        }
    }

    fn complete(&mut self, item: Item, books: &mut Books) {
        if let Some(position) = self.position_of(&item) {
            self.running.remove(position);
        }
        let item = books.track(item, Some(self.call.number));
        self.call.tally.add(&item);
        books.release(item);
    }

    fn position_of(&self, item: &Item) -> Option<usize> {
        self.running.iter().position(|running| running.item.id == item.id)
    }
}
