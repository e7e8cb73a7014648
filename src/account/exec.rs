//! One call of a `codex exec --json` stream, while it is being read.

use std::collections::VecDeque;

use super::books::Books;
use super::call::MAX_PENDING;
use super::requests::{Requests, Verdict};
use super::{Call, Pending, Status};
use crate::codex::{Item, ItemType, Outcome, TokenCount};

pub struct ExecCall {
    pub call: Box<Call>,
    pub turn_started: bool,
    /// Releases up to 0.42 may print no end marker, and print each request's usage.
    pub is_unmarked: bool,
    pub has_failed: bool,
    requests: Requests,
    ends_on_reply: bool,
    running: VecDeque<Pending>,
}

impl ExecCall {
    pub fn new(call: Box<Call>) -> ExecCall {
        ExecCall {
            call,
            turn_started: false,
            is_unmarked: false,
            has_failed: false,
            requests: Requests::new(false),
            ends_on_reply: false,
            running: VecDeque::new(),
        }
    }

    pub fn start(&mut self, item: Item, books: &mut Books) {
        if is_tool(&item) && self.position_of(&item).is_none() {
            if self.running.len() == MAX_PENDING {
                self.running.pop_front();
            }
            self.ends_on_reply = false;
            self.running.push_back(Pending { item: books.track(item, None), since: None });
        }
    }

    pub fn complete(&mut self, item: Item, books: &mut Books) {
        self.ends_on_reply =
            item.kind == ItemType::AgentMessage || (self.ends_on_reply && !is_tool(&item));
        let started = self.position_of(&item).and_then(|position| self.running.remove(position));
        let item = books.track(item, Some(self.call.number));
        if let Some(started) = started {
            item.inherit_preview(&started.item);
        }
        self.call.tally.add(&item);
        books.release(item);
    }

    pub fn token_count(&mut self, count: Option<TokenCount>) {
        let verdict = self.requests.token_count(count.as_ref(), true);
        if let Some(count) = count.filter(|_| verdict != Verdict::NoRequest) {
            self.call.add_request(&count.last);
        }
    }

    /// `status` is what the stream says, or else how it stopped.
    pub fn end(mut self, status: Status) -> Box<Call> {
        self.call.pending = self.running.into();
        self.call.status = match status {
            _ if self.has_failed => Status::Ended(Outcome::Failed),
            Status::Open | Status::Incomplete if self.is_unmarked && self.ends_on_reply => {
                Status::Ended(Outcome::Completed)
            }
            status => status,
        };
        self.call
    }

    fn position_of(&self, item: &Item) -> Option<usize> {
        self.running.iter().position(|running| running.item.id == item.id)
    }
}

fn is_tool(item: &Item) -> bool {
    use ItemType::*;
    matches!(item.kind, CommandExecution | FileChange | McpToolCall | WebSearch | CollabToolCall)
}
