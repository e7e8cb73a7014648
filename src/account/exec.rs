//! One call of a `codex exec --json` stream, while it is being read.

use std::collections::VecDeque;

use super::items::{Describer, OpenItem};
use super::requests::Requests;
use super::tally::TallyBuilder;
use crate::model::event::{Item, TokenCount};
use crate::model::{Call, ItemType, MAX_PENDING, Pending, Status, Usage};
use crate::prices::Prices;

/// Running tools whose commands wait to be described. Further ones are described at once.
const MAX_UNDESCRIBED: usize = 32;

pub struct ExecCall {
    pub call: Box<Call>,
    pub tally: TallyBuilder<OpenItem>,
    pub turn_started: bool,
    /// Releases up to 0.42 may print no end marker, and print each request's usage.
    pub is_unmarked: bool,
    pub has_failed: bool,
    requests: Requests,
    ends_on_reply: bool,
    running: VecDeque<OpenItem>,
}

impl ExecCall {
    pub fn new(call: Box<Call>, top: usize) -> ExecCall {
        ExecCall {
            call,
            tally: TallyBuilder::new(top),
            turn_started: false,
            is_unmarked: false,
            has_failed: false,
            requests: Requests::default(),
            ends_on_reply: false,
            running: VecDeque::new(),
        }
    }

    pub fn start(&mut self, item: Item, describer: &Describer) {
        if !is_tool(&item) {
            return;
        }
        self.ends_on_reply = false;
        // With no id, nothing could ever show that it has ended.
        if item.id.is_some() && self.position_of(&item).is_none() {
            if self.running.len() == MAX_PENDING {
                self.running.pop_front();
            }
            let mut item = OpenItem::new(item, None, None);
            if self.running.len() >= MAX_UNDESCRIBED {
                item.shrink(describer);
            }
            self.running.push_back(item);
        }
    }

    /// Gives the item, with what only its start told.
    pub fn complete(&mut self, item: Item) -> OpenItem {
        self.ends_on_reply =
            item.kind == ItemType::AgentMessage || (self.ends_on_reply && !is_tool(&item));
        let started = self.position_of(&item).and_then(|position| self.running.remove(position));
        let mut item = OpenItem::new(item, None, None);
        if let Some(mut started) = started.filter(|_| !item.has_actions()) {
            item.name_after(&mut started);
        }
        item
    }

    pub fn request(&mut self, usage: &Usage, prices: &Prices) {
        let cost = prices.tariff(&self.call.scope).and_then(|tariff| tariff.request_cost(usage));
        self.call.add_request(usage, cost);
    }

    pub fn token_count(&mut self, count: Option<TokenCount>, prices: &Prices) {
        if let Some(usage) = self.requests.token_count(count.as_ref(), true).request {
            self.request(&usage, prices);
        }
    }

    /// `status` is what the stream says, or else how it stopped.
    pub fn end(mut self, status: Status, describer: &Describer) -> Box<Call> {
        let pending = |mut it: OpenItem| Pending { item: it.summary(None, describer), since: None };
        self.call.pending = self.running.into_iter().map(pending).collect();
        self.call.tally = self.tally.take(|mut item| item.summary(None, describer));
        self.call.status = match status {
            _ if self.has_failed => Status::Failed,
            Status::Open | Status::Incomplete if self.is_unmarked && self.ends_on_reply => {
                Status::Completed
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
