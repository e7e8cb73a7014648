//! Joining tool calls to their outputs: a call and all its outputs are one item.

use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasher;
use std::mem;

use crate::account::items::{ItemId, Items};
use crate::json::ShortText;
use crate::model::event::{Action, Item, ToolOutput};
use crate::model::{ItemType, MAX_PENDING, Name};

/// Answered calls that can still take a further output, as a script's `notify` gives.
const MAX_ANSWERED: usize = 256;
/// Unanswered calls that are remembered once they are no longer pending. Past it, the output of
/// one is an item of its own.
const MAX_COUNTED: usize = 100_000;
/// The latest commands that a poll can be named after.
const MAX_RUNNING: usize = 64;
/// Commands of one script whose sizes are noted.
const MAX_SCRIPT_STEPS: usize = 32;

/// Outlives a call, since a command may.
#[derive(Default)]
pub struct Tools {
    pending: VecDeque<Unanswered>,
    answered: VecDeque<Answered>,
    /// Calls that were counted unanswered, because their call ended or the table was full. By a
    /// hash of its id, whether each was a command.
    counted: HashMap<u64, bool>,
    /// By the session id that a poll names, the latest first.
    running: VecDeque<(u64, ItemId)>,
    /// What the one pending script has run so far.
    script_steps: Vec<(Action, u64)>,
}

#[derive(Clone, Copy)]
pub struct Unanswered {
    pub item: ItemId,
    pub since: Option<ShortText>,
}

#[derive(Clone, Copy)]
pub struct Answered {
    pub item: ItemId,
    /// It is the output of a call that was counted on its own.
    pub is_counted: bool,
}

impl Tools {
    /// Adds a call, and gives the one that had to make room for it.
    pub fn call(
        &mut self,
        call: Unanswered,
        polls: Option<u64>,
        items: &mut Items,
    ) -> Option<ItemId> {
        if let Some(&(_, command)) = polls.and_then(|id| self.running.iter().find(|it| it.0 == id))
        {
            items.name_after(call.item, command);
        }
        self.script_steps.clear();
        self.pending.push_back(call);
        if self.pending.len() > MAX_PENDING { self.give_up(items).map(|it| it.item) } else { None }
    }

    /// Stops waiting for the oldest pending call.
    pub fn give_up(&mut self, items: &Items) -> Option<Unanswered> {
        let tool = self.pending.pop_front()?;
        let Item { id, kind, .. } = &items[tool.item].item;
        if let Some(id) = id.as_ref().filter(|_| self.counted.len() < MAX_COUNTED) {
            self.counted
                .insert(self.counted.hasher().hash_one(id), *kind == ItemType::CommandExecution);
        }
        Some(tool)
    }

    /// Where several calls are pending, nothing says which of them ran it.
    pub fn script_step(&mut self, action: Action, printed_bytes: u64) {
        if self.pending.len() == 1 && self.script_steps.len() < MAX_SCRIPT_STEPS {
            self.script_steps.push((action, printed_bytes));
        }
    }

    pub fn take_script_steps(&mut self) -> Vec<(Action, u64)> {
        mem::take(&mut self.script_steps)
    }

    /// Adds an output to its call's item, and takes that out of the table.
    pub fn answer(&mut self, output: &ToolOutput, items: &mut Items) -> Option<Answered> {
        let answers = |item: ItemId| items[item].item.id.as_ref() == Some(&output.call_id);
        let tool = match self.pending.iter().position(|tool| answers(tool.item)) {
            Some(at) => Answered { item: self.pending.remove(at)?.item, is_counted: false },
            None => self.answered.remove(self.answered.iter().rposition(|it| answers(it.item))?)?,
        };
        if let Some(session) = output.session {
            self.note_session(session, tool.item);
        }
        Some(tool)
    }

    pub fn session_shown(&mut self, call_id: Name, session: u64, items: &Items) {
        let pending = self.pending.iter().map(|tool| tool.item);
        let mut calls = pending.chain(self.answered.iter().rev().map(|tool| tool.item));
        if let Some(command) = calls.find(|&call| items[call].item.id.as_ref() == Some(&call_id)) {
            drop(calls);
            self.note_session(session, command);
        }
    }

    fn note_session(&mut self, session: u64, command: ItemId) {
        self.running.truncate(MAX_RUNNING - 1);
        self.running.push_front((session, command));
    }

    /// An item for an output whose call is not in the table, and whether that call was counted.
    pub fn orphan(&mut self, output: &ToolOutput) -> (Item, bool) {
        let counted = self.counted.remove(&self.counted.hasher().hash_one(&output.call_id));
        let is_command = counted.unwrap_or(output.exit_code.is_some() || output.session.is_some());
        let kind = if is_command { ItemType::CommandExecution } else { ItemType::ToolCall };
        let (id, name) = (Some(output.call_id.clone()), output.tool.clone());
        (Item { kind, id, name, ..Item::default() }, counted.is_some())
    }

    /// Keeps an answered call open for more output, and gives the one that had to make room.
    pub fn keep(&mut self, tool: Answered) -> Option<Answered> {
        self.answered.push_back(tool);
        if self.answered.len() > MAX_ANSWERED { self.close_oldest() } else { None }
    }

    pub fn close_oldest(&mut self) -> Option<Answered> {
        self.answered.pop_front()
    }

    pub fn ids(&self) -> impl Iterator<Item = ItemId> {
        let open =
            self.pending.iter().map(|it| it.item).chain(self.answered.iter().map(|it| it.item));
        open.chain(self.running.iter().map(|&(_, command)| command))
    }
}
