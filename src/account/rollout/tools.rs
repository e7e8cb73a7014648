//! Joining tool calls to their outputs: a call and all its outputs are one item.

use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasher;
use std::rc::Rc;

use crate::account::call::MAX_PENDING;
use crate::account::{Pending, Tracked};
use crate::codex::rollout::ToolOutput;
use crate::codex::{Item, ItemType, Name};
use crate::json::Word;

/// Answered calls that can still take a further output, as a script's `notify` gives.
const MAX_ANSWERED: usize = 256;
/// Unanswered calls that are remembered once they are no longer pending. Past it, the output of
/// one is an item of its own.
const MAX_COUNTED: usize = 100_000;
/// The latest commands that a poll can show as its preview.
const MAX_RUNNING: usize = 64;

/// Outlives a call, since a command may.
#[derive(Default)]
pub struct Tools {
    pending: VecDeque<Pending>,
    answered: VecDeque<Answered>,
    /// Calls that were counted unanswered, because their call ended or the table was full. By a
    /// hash of its id, whether each was a command.
    counted: HashMap<u64, bool>,
    /// By the session id that a poll names, the latest first.
    running: VecDeque<(u64, Rc<Tracked>)>,
}

pub struct Answered {
    pub item: Rc<Tracked>,
    /// It is the output of a call that was counted on its own.
    pub is_counted: bool,
}

impl Tools {
    /// Adds a call, and gives the one that had to make room for it.
    pub fn call(
        &mut self,
        item: Rc<Tracked>,
        polls: Option<u64>,
        since: Option<Word>,
    ) -> Option<Rc<Tracked>> {
        if let Some((_, command)) =
            polls.and_then(|id| self.running.iter().find(|(session, _)| *session == id))
        {
            item.inherit_preview(command);
        }
        self.pending.push_back(Pending { item, since });
        if self.pending.len() > MAX_PENDING { self.give_up().map(|tool| tool.item) } else { None }
    }

    /// Stops waiting for the oldest pending call.
    pub fn give_up(&mut self) -> Option<Pending> {
        let tool = self.pending.pop_front()?;
        if tool.item.id.is_some() && self.counted.len() < MAX_COUNTED {
            let hash = self.counted.hasher().hash_one(&tool.item.id);
            self.counted.insert(hash, tool.item.kind == ItemType::CommandExecution);
        }
        Some(tool)
    }

    /// Adds an output to its call's item, and takes that out of the table.
    pub fn answer(&mut self, output: &ToolOutput) -> Option<Answered> {
        let answers = |call: &Tracked| match &output.call_id {
            Some(_) => call.id == output.call_id,
            None => call.name == output.tool,
        };
        let tool = match self.pending.iter().position(|tool| answers(&tool.item)) {
            Some(at) => Answered { item: self.pending.remove(at)?.item, is_counted: false },
            None if output.call_id.is_none() => return None,
            None => {
                self.answered.remove(self.answered.iter().rposition(|tool| answers(&tool.item))?)?
            }
        };
        tool.item.add_output(output.size);
        if let Some(session) = output.session {
            self.note_session(session, tool.item.clone());
        }
        Some(tool)
    }

    pub fn session_shown(&mut self, call_id: Name, session: u64) {
        let pending = self.pending.iter().map(|tool| &tool.item);
        let mut calls = pending.chain(self.answered.iter().rev().map(|tool| &tool.item));
        if let Some(command) = calls.find(|call| call.id.as_ref() == Some(&call_id)) {
            self.note_session(session, command.clone());
        }
    }

    fn note_session(&mut self, session: u64, command: Rc<Tracked>) {
        self.running.truncate(MAX_RUNNING - 1);
        self.running.push_front((session, command));
    }

    /// An item for an output whose call is not in the table, and whether that call was counted.
    pub fn orphan(&mut self, output: &ToolOutput) -> (Item, bool) {
        let counted = self.counted.remove(&self.counted.hasher().hash_one(&output.call_id));
        let is_command =
            counted.unwrap_or(output.size.exit_code.is_some() || output.session.is_some());
        let kind = if is_command { ItemType::CommandExecution } else { ItemType::ToolCall };
        let item = Item {
            name: output.tool.clone(),
            ..Item::new(kind, output.call_id.clone(), output.size)
        };
        (item, counted.is_some())
    }

    /// Keeps an answered call open for more output, and gives the one that had to make room.
    pub fn keep(&mut self, tool: Answered) -> Option<Answered> {
        self.answered.push_back(tool);
        if self.answered.len() > MAX_ANSWERED { self.close_oldest() } else { None }
    }

    pub fn close_oldest(&mut self) -> Option<Answered> {
        self.answered.pop_front()
    }
}
