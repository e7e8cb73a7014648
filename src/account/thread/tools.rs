//! Matches tool calls to their outputs. A tool call and all its outputs are reported as one item.

use std::mem;

use crate::account::items::{ItemId, Items};
use crate::bounded::{Recent, RecentMap};
use crate::json::ShortText;
use crate::model::event::{Action, Item, MAX_STEPS, ToolOutput};
use crate::model::{ItemType, MAX_PENDING, Name, digest};

/// The most answered tool calls that are kept open for further output. A script can produce several
/// outputs by using `notify`.
const MAX_ANSWERED: usize = 256;
/// The most unanswered tool calls whose ids are remembered after they have been tallied. If the
/// output of a forgotten tool call arrives, it is counted as a new item.
const MAX_COUNTED: usize = 32_768;
/// The most running commands that are remembered. When the model polls one of them for more output,
/// the poll is reported under that command's name.
const MAX_RUNNING: usize = 64;

/// The tool calls of a thread. The table is kept from one call (turn) to the next, because a
/// command may still be running when a turn ends.
#[derive(Default)]
pub struct Tools {
    pending: Recent<Unanswered, MAX_PENDING>,
    answered: Recent<Answered, MAX_ANSWERED>,
    /// The tool calls that were tallied without an output, because the turn ended or `pending` was
    /// full. They are remembered so that a late output is not counted as a second item. The key is
    /// a digest of the tool call's id, and the value says whether it ran a command.
    counted: RecentMap<u64, bool, MAX_COUNTED>,
    /// The commands that were still running when they returned output, each with the session id
    /// that the model uses to poll it.
    running: Recent<(u64, ItemId), MAX_RUNNING>,
    /// The commands that the pending script has run so far, each with the bytes that it printed.
    script_steps: Vec<(Action, u64)>,
}

/// A tool call that is waiting for its output, and the time at which it was made.
#[derive(Clone, Copy)]
pub struct Unanswered {
    pub item: ItemId,
    pub since: Option<ShortText>,
}

/// A tool call that has received an output, and may receive more.
#[derive(Clone, Copy)]
pub struct Answered {
    pub item: ItemId,
    /// Whether the tool call was counted before its output arrived, and must not be counted again.
    pub is_counted: bool,
}

impl Tools {
    /// Adds a pending tool call. `polls` is the session id of the command that it polls, if any. If
    /// the table was full, returns the oldest tool call, which the caller must tally.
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

    /// Stops waiting for the output of the oldest pending tool call, and returns that tool call.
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

    /// Records a command run by the pending script. It is dropped unless exactly one tool call is
    /// pending, since its owner would be unknown.
    pub fn script_step(&mut self, action: Action, printed_bytes: u64) {
        if self.pending.len() == 1 && self.script_steps.len() < MAX_STEPS {
            self.script_steps.push((action, printed_bytes));
        }
    }

    pub fn take_script_steps(&mut self) -> Vec<(Action, u64)> {
        mem::take(&mut self.script_steps)
    }

    /// Finds the tool call that `output` answers, and removes it from the table.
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

    /// Records that the tool call `call_id` is still running as `session`, so that later polls of
    /// that session can be named after it.
    pub fn note_running(&mut self, call_id: Name, session: u64, items: &Items) {
        let pending = self.pending.iter().map(|tool| tool.item);
        let mut calls = pending.chain(self.answered.iter().rev().map(|tool| tool.item));
        if let Some(command) = calls.find(|&call| items[call].item.id.as_ref() == Some(&call_id)) {
            self.running.push((session, command));
        }
    }

    /// Makes an item for an output whose tool call is not in the table. Also returns whether that
    /// tool call has been counted already.
    pub fn orphan(&mut self, output: &ToolOutput) -> (Item, bool) {
        let counted = self.counted.remove(&digest(&output.call_id));
        let is_command = counted.unwrap_or(output.exit_code.is_some() || output.session.is_some());
        let kind = if is_command { ItemType::CommandExecution } else { ItemType::ToolCall };
        let (id, name) = (Some(output.call_id.clone()), output.tool.clone());
        (Item { kind, id, name, ..Item::default() }, counted.is_some())
    }

    /// Keeps an answered tool call open for more output. If the table was full, returns the oldest
    /// tool call, which the caller must tally.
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
