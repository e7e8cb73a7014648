//! Joining tool calls to their outputs: a call and all its outputs are one item.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::account::call::MAX_PENDING;
use crate::account::{Pending, Tracked};
use crate::codex::rollout::ToolOutput;
use crate::codex::{Item, ItemType};
use crate::json::Word;

/// Answered calls that can still take a further output, as a script's `notify` gives.
const MAX_ANSWERED: usize = 256;

#[derive(Default)]
pub struct Tools {
    pending: VecDeque<Pending>,
    answered: VecDeque<Answered>,
    /// What the previous call left unanswered. An interrupted tool may report after its call ends.
    abandoned: Vec<Rc<Tracked>>,
    /// How many pending calls were pushed out unanswered, and the type of the latest.
    evicted: Option<(u64, ItemType)>,
}

pub struct Answered {
    pub item: Rc<Tracked>,
    /// It is the output of a call that was counted on its own.
    pub is_counted: bool,
}

/// An output whose call is not in the table.
pub struct Orphan {
    pub item: Item,
    pub is_counted: bool,
}

impl Tools {
    pub fn following(unanswered: &[Pending]) -> Tools {
        Tools {
            abandoned: unanswered.iter().map(|tool| tool.item.clone()).collect(),
            ..Tools::default()
        }
    }

    /// Adds a call, and gives the one that had to make room for it.
    pub fn call(&mut self, item: Rc<Tracked>, since: Option<Word>) -> Option<Rc<Tracked>> {
        self.pending.push_back(Pending { item, since });
        if self.pending.len() <= MAX_PENDING {
            return None;
        }
        let oldest = self.pending.pop_front()?.item;
        let count = self.evicted.take().map_or(0, |(count, _)| count);
        self.evicted = Some((count + 1, oldest.kind.clone()));
        Some(oldest)
    }

    /// Adds an output to its call's item, and takes that out of the table.
    pub fn answer(&mut self, output: &ToolOutput) -> Result<Answered, Orphan> {
        let answers = |call: &Tracked| match &output.call_id {
            Some(_) => call.id == output.call_id,
            None => call.name == output.tool,
        };
        let pending = self.pending.iter().position(|tool| answers(&tool.item));
        let found = match pending.and_then(|at| self.pending.remove(at)) {
            Some(Pending { item, .. }) => Some(Answered { item, is_counted: false }),
            None if output.call_id.is_none() => None,
            None => {
                let answered = self.answered.iter().rposition(|tool| answers(&tool.item));
                answered.and_then(|at| self.answered.remove(at))
            }
        };
        match found {
            Some(tool) => {
                tool.item.add_output(output.size);
                Ok(tool)
            }
            None => {
                let known =
                    self.abandoned.iter().find(|call| answers(call)).map(|call| call.kind.clone());
                Err(self.orphan(output, known))
            }
        }
    }

    fn orphan(&mut self, output: &ToolOutput, known: Option<ItemType>) -> Orphan {
        let evicted = self.evicted.as_mut().filter(|(count, _)| known.is_none() && *count > 0);
        let counted = known.or(evicted.map(|(count, kind)| {
            *count -= 1;
            kind.clone()
        }));
        let likely = if output.size.exit_code.is_some() {
            ItemType::CommandExecution
        } else {
            ItemType::ToolCall
        };
        let is_counted = counted.is_some();
        let item = Item::new(counted.unwrap_or(likely), output.call_id.clone(), output.size);
        Orphan { item: Item { name: output.tool.clone(), ..item }, is_counted }
    }

    /// Keeps an answered call open for more output, and gives the one that had to make room.
    pub fn keep(&mut self, tool: Answered) -> Option<Answered> {
        self.answered.push_back(tool);
        if self.answered.len() > MAX_ANSWERED { self.answered.pop_front() } else { None }
    }

    pub fn close(self) -> (Vec<Pending>, VecDeque<Answered>) {
        (self.pending.into(), self.answered)
    }
}
