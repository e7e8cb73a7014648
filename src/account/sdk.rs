//! Calls from SDK Turns and from `codex exec --json` events.

use std::rc::Rc;

use super::books::Books;
use super::exec::ExecCall;
use super::running_totals::RunningTotals;
use super::{Call, Finding, Source, Status, Tally, Tracked};
use crate::codex::sdk::{Event, Turn};
use crate::codex::{Item, Name, Outcome, Usage};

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

/// The items of a record that is still being read, and may yet prove damaged.
struct TurnItems {
    tally: Tally,
    waiting: Vec<Rc<Tracked>>,
}

impl SdkCalls {
    pub fn event(&mut self, event: Event, books: &mut Books) {
        match event {
            Event::ThreadStarted(thread_id) => _ = self.begin_stream(thread_id, books),
            Event::RunStarted { thread_id, model } => {
                let exec = self.begin_stream(thread_id, books);
                (exec.is_unmarked, exec.call.model) = (true, model);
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
            Event::Prompt { text_bytes } => {
                self.exec_call(books).call.input_text_bytes = Some(text_bytes)
            }
            Event::Request(usage) => self.exec_call(books).call.add_request(&usage),
            Event::TokenCount(count) => self.exec_call(books).token_count(count),
            Event::FatalError => self.exec_call(books).has_failed = true,
            Event::Other => {}
        }
    }

    fn begin_stream(&mut self, thread_id: Option<Name>, books: &mut Books) -> &mut ExecCall {
        self.end_stream(Status::Incomplete, books);
        self.stream_thread = thread_id;
        self.exec_call(books)
    }

    /// Like [`Self::end_stream`]. And a snapshot that no call has followed is a call that failed.
    pub fn end_run(&mut self, unended: Status, books: &mut Books) {
        self.end_stream(unended, books);
        if books.has_unclaimed_snapshot() {
            self.calls += 1;
            let mut call = books.new_call(self.calls);
            (call.source, call.thread_id, call.status) =
                (None, None, Status::Ended(Outcome::Failed));
            books.end_call(call);
        }
    }

    /// The events have stopped: `unended` is the status of a call that is still open.
    pub fn end_stream(&mut self, unended: Status, books: &mut Books) {
        self.end_exec(unended, None, books);
        self.stream_thread = None;
    }

    pub fn begin_turn(&mut self, books: &Books) {
        self.turn = Some(TurnItems { tally: books.new_tally(), waiting: Vec::new() });
    }

    pub fn turn_item(&mut self, item: Item, books: &mut Books) {
        let Some(turn) = &mut self.turn else { return };
        let item = books.track(item, Some(self.calls + 1));
        turn.tally.add(&item);
        if turn.waiting.len() == MAX_WAITING_ITEMS {
            let early = |item| Finding::Item { source: Source::Sdk, thread_id: None, item };
            books.findings.extend(turn.waiting.drain(..).map(early));
        }
        if books.settings.wants_items {
            turn.waiting.push(item);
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
        (call.turn_id, call.started_at, call.ended_at) =
            (turn.turn_id, turn.started_at, turn.ended_at);
        (call.status, call.input_text_bytes) =
            (turn.outcome.map_or(Status::Incomplete, Status::Ended), call.tally.user_text_bytes);
        self.end(call, turn.usage, books);
    }

    /// The open call. Any event but an error opens one, since a stream may start in the middle.
    fn exec_call(&mut self, books: &mut Books) -> &mut ExecCall {
        self.exec.get_or_insert_with(|| {
            books.enter_thread(Source::Exec, self.stream_thread.clone());
            self.calls += 1;
            ExecCall::new(books.new_call(self.calls))
        })
    }

    fn end_exec(&mut self, status: Status, total: Option<Usage>, books: &mut Books) {
        if let Some(exec) = self.exec.take() {
            self.end(exec.end(status), total, books);
        }
    }

    fn end(&mut self, mut call: Box<Call>, total: Option<Usage>, books: &mut Books) {
        call.sdk_usage = total;
        if let Some((usage, basis)) = self.totals.step(call.thread_id.as_ref(), total) {
            (call.usage, call.usage_basis) = (Some(usage), Some(basis));
        }
        books.end_call(call);
    }
}
