//! Joining tool calls to their outputs: a call and all its outputs are one item.

use std::mem;

use crate::account::items::{ItemId, Items};
use crate::bounded::{Recent, RecentMap};
use crate::json::ShortText;
use crate::model::event::{Action, Item, MAX_STEPS, ToolOutput};
use crate::model::{ItemType, MAX_PENDING, Name, digest};

/// The number of answered calls that can still take a further output, which a script's `notify`
/// gives.
const MAX_ANSWERED: usize = 256;
/// The number of unanswered calls that are remembered once they are no longer pending. The output
/// of an older one is an item of its own.
const MAX_COUNTED: usize = 32_768;
/// The number of running commands that a poll can be named after.
const MAX_RUNNING: usize = 64;

/// The tool calls of a thread. This table outlives a call, since a command may.
#[derive(Default)]
pub struct Tools {
    pending: Recent<Unanswered, MAX_PENDING>,
    answered: Recent<Answered, MAX_ANSWERED>,
    /// Calls that were counted unanswered, because their call ended or the table was full. The key
    /// is a digest of the call's id, and the value says whether it was a command.
    counted: RecentMap<u64, bool, MAX_COUNTED>,
    /// The commands that go on running, each with the session id that a poll names.
    running: Recent<(u64, ItemId), MAX_RUNNING>,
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
    /// The item is the output of a call that was counted on its own.
    pub is_counted: bool,
}

impl Tools {
    /// Adds a call, and returns the oldest if that had to make room.
    pub fn call(
        &mut self,
        call: Unanswered,
        polls: Option<u64>,
        items: &mut Items,
    ) -> Option<ItemId> {
        if let Some(&(_, command)) = polls.and_then(|id| self.running.iter().rfind(|it| it.0 == id))
        {
            items.name_after(call.item, command);
        }
        self.script_steps.clear();
        let oldest = self.pending.push(call)?;
        self.note_counted(oldest.item, items);
        Some(oldest.item)
    }

    /// Stops waiting for the oldest pending call.
    pub fn give_up(&mut self, items: &Items) -> Option<Unanswered> {
        let tool = self.pending.pop_front()?;
        self.note_counted(tool.item, items);
        Some(tool)
    }

    fn note_counted(&mut self, tool: ItemId, items: &Items) {
        if let Item { id: Some(id), kind, .. } = &items[tool].item {
            self.counted.put(digest(id), *kind == ItemType::CommandExecution);
        }
    }

    /// Notes a command that a script ran. If several calls are pending, nothing says which ran it.
    pub fn script_step(&mut self, action: Action, printed_bytes: u64) {
        if self.pending.len() == 1 && self.script_steps.len() < MAX_STEPS {
            self.script_steps.push((action, printed_bytes));
        }
    }

    pub fn take_script_steps(&mut self) -> Vec<(Action, u64)> {
        mem::take(&mut self.script_steps)
    }

    /// Finds the call that an output answers, and takes it out of the table.
    pub fn answer(&mut self, output: &ToolOutput, items: &mut Items) -> Option<Answered> {
        let answers = |item: ItemId| items[item].item.id.as_ref() == Some(&output.call_id);
        let tool = match self.pending.iter().position(|tool| answers(tool.item)) {
            Some(at) => Answered { item: self.pending.remove(at)?.item, is_counted: false },
            None => {
                let at = self.answered.iter().rposition(|it| answers(it.item))?;
                self.answered.remove(at)?
            }
        };
        if let Some(session) = output.session {
            self.running.push((session, tool.item));
        }
        Some(tool)
    }

    pub fn note_running(&mut self, call_id: Name, session: u64, items: &Items) {
        let pending = self.pending.iter().map(|tool| tool.item);
        let mut calls = pending.chain(self.answered.iter().rev().map(|tool| tool.item));
        if let Some(command) = calls.find(|&call| items[call].item.id.as_ref() == Some(&call_id)) {
            self.running.push((session, command));
        }
    }

    /// Returns an item for an output whose call is not in the table, and whether that call was
    /// counted.
    pub fn orphan(&mut self, output: &ToolOutput) -> (Item, bool) {
        let counted = self.counted.remove(&digest(&output.call_id));
        let is_command = counted.unwrap_or(output.exit_code.is_some() || output.session.is_some());
        let kind = if is_command { ItemType::CommandExecution } else { ItemType::ToolCall };
        let (id, name) = (Some(output.call_id.clone()), output.tool.clone());
        (Item { kind, id, name, ..Item::default() }, counted.is_some())
    }

    /// Keeps an answered call open for more output, and returns the oldest if that had to make
    /// room.
    pub fn keep(&mut self, tool: Answered) -> Option<Answered> {
        self.answered.push(tool)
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
