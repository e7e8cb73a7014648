//! The table of a thread's open items: those whose figures can still change.
//!
//! The table works like a garbage collector. Any list may hold an [`ItemId`], and none has to
//! release it. From time to time [`Items::sweep`] is given the ids that the lists still hold. Every
//! other item is then final, so its line is produced and its slot is reused.

mod describe;
mod open;
mod paths;

use std::borrow::Cow;
use std::mem;
use std::num::NonZero;
use std::ops::{Index, IndexMut};

pub use describe::{Describer, Description, Rereads, redact_again};
pub use open::OpenItem;
pub use paths::project;

use crate::model::event::Item;
use crate::model::{Carried, Category, ItemLine, ItemSummary, Tokens};
use crate::redact::Printable;
use open::Owner;

/// The fewest items that must be added between two sweeps. A large table waits for more, so that
/// the average cost of sweeping for each item stays constant.
const MIN_SWEEP_INTERVAL: usize = 128;
/// The most bytes of raw text, such as commands, that open items may hold. Beyond this limit, a
/// sweep reduces items to their previews and descriptions, and frees their text.
const MAX_WAITING_BYTES: usize = 3 << 19;

/// A handle to an item in [`Items`]. Ids sort in the order in which the items appear in the trace.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed(4))]
pub struct ItemId {
    pub order: u64,
    slot: u32,
}

/// The unit to which tokens are attributed: a whole item, or one step (such as one command) of an
/// item that is a script.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub item: ItemId,
    pub step: Option<u8>,
}

impl Part {
    /// Returns a number that no other part of the rollout has.
    pub fn number(self) -> Option<NonZero<u64>> {
        NonZero::new((self.item.order + 1) << 8 | u64::from(self.step.unwrap_or(u8::MAX)))
    }
}

#[derive(Default)]
pub struct Items {
    pub describer: Describer,
    /// The call that the items added from now on belong to.
    pub owner: Option<Owner>,
    slots: Vec<OpenItem>,
    /// The id of the item in each slot, or `None` if the slot is free.
    ids: Vec<Option<ItemId>>,
    free: Vec<u32>,
    /// The number of items added so far, which is also the `order` of the next item's id.
    pub seen: u64,
    /// The items, and the bytes of text, that have been added since the last sweep.
    new_items: usize,
    new_bytes: usize,
}

impl Items {
    pub fn new(describer: Describer) -> Items {
        Items {
            describer,
            // Room is reserved at the start, because slots are large and growing would copy them
            // all.
            slots: Vec::with_capacity(2 * MIN_SWEEP_INTERVAL),
            ..Items::default()
        }
    }

    #[inline(always)]
    pub fn add(&mut self, item: Item, category: Option<Category>) -> ItemId {
        let slot = self.free.pop().unwrap_or_else(|| self.grow());
        let id = ItemId { order: self.seen, slot };
        self.seen += 1;
        self.new_items += 1;
        self.new_bytes += item.actions.weight();
        self.ids[slot as usize] = Some(id);
        self.slots[slot as usize].open(item, category, self.owner.clone());
        id
    }

    fn grow(&mut self) -> u32 {
        self.slots.push(OpenItem::default());
        self.ids.push(None);
        self.slots.len() as u32 - 1
    }

    /// Sets the working folder for later items. The earlier ones are described first, because their
    /// paths are relative to the old folder.
    pub fn move_to(&mut self, folder: Vec<u8>) {
        if self.describer.folder != folder && !self.describer.project.is_empty() {
            for item in &mut self.slots {
                item.shrink(&self.describer);
            }
            self.describer.folder = folder;
        }
    }

    /// Gives the item `poll` the name and preview of the `command` that it polls, so that its
    /// output is attributed to that command.
    pub fn name_after(&mut self, poll: ItemId, command: ItemId) {
        let slots = self.slots.get_disjoint_mut([poll.slot as usize, command.slot as usize]);
        if let Ok([poll, command]) = slots {
            poll.name_after(command);
            self.new_bytes += poll.weight();
        }
    }

    /// Notes that an item now holds more raw text, so that a sweep comes in time to bound memory.
    pub fn note_growth(&mut self, id: ItemId) {
        self.new_bytes += self[id].weight();
    }

    pub fn summary(&mut self, id: ItemId) -> ItemSummary {
        self.slots[id.slot as usize].summary(None, &self.describer)
    }

    pub fn description(&mut self, part: Part) -> Cow<'_, Description> {
        self.slots[part.item.slot as usize].description(part.step, &self.describer)
    }

    pub fn origin_and_path(&mut self, part: Part) -> (Option<Printable>, Option<Printable>) {
        self.slots[part.item.slot as usize].origin_and_path(part.step, &self.describer)
    }

    pub fn written_steps(&mut self, id: ItemId) -> Vec<u8> {
        self.slots[id.slot as usize].written_steps(&self.describer)
    }

    pub fn carried(
        &mut self,
        part: Part,
        category: Category,
        tokens: Tokens,
        times_sent: u64,
    ) -> Carried {
        let (origin, path) = self.origin_and_path(part);
        let item = self.slots[part.item.slot as usize].summary(part.step, &self.describer);
        Carried { item, file: None, category, origin, path, tokens, times_sent }
    }

    #[inline]
    pub fn is_due_for_sweep(&self) -> bool {
        self.new_items >= MIN_SWEEP_INTERVAL.max(self.slots.len() / 8)
            || self.new_bytes > MAX_WAITING_BYTES / 4
    }

    /// Finishes every item whose id is not in `held`, and frees its slot. The output lines of those
    /// items are passed to `take`, in the order of the trace.
    pub fn sweep(
        &mut self,
        held: impl Iterator<Item = ItemId>,
        mut take: impl FnMut(Box<ItemLine>),
    ) {
        let mut ended = mem::replace(&mut self.ids, vec![None; self.slots.len()]);
        for id in held {
            debug_assert!([&ended, &self.ids].iter().any(|ids| ids[id.slot as usize] == Some(id)));
            ended[id.slot as usize] = None;
            self.ids[id.slot as usize] = Some(id);
        }
        let mut ended: Vec<_> = ended.into_iter().flatten().collect();
        if ended.iter().any(|id| self.slots[id.slot as usize].owner.is_some()) {
            ended.sort_unstable();
        }
        for id in ended {
            let item = &mut self.slots[id.slot as usize];
            if let Some(line) = item.line(&self.describer) {
                take(line);
            }
            item.clear();
            self.free.push(id.slot);
        }
        let mut waiting_bytes = 0;
        for id in self.ids.iter().flatten() {
            let item = &mut self.slots[id.slot as usize];
            waiting_bytes += item.weight();
            if waiting_bytes > MAX_WAITING_BYTES {
                item.shrink(&self.describer);
            }
        }
        self.new_items = 0;
        self.new_bytes = 0;
    }
}

impl Index<ItemId> for Items {
    type Output = OpenItem;

    fn index(&self, id: ItemId) -> &OpenItem {
        debug_assert!(self.ids[id.slot as usize] == Some(id));
        &self.slots[id.slot as usize]
    }
}

impl IndexMut<ItemId> for Items {
    fn index_mut(&mut self, id: ItemId) -> &mut OpenItem {
        debug_assert!(self.ids[id.slot as usize] == Some(id));
        &mut self.slots[id.slot as usize]
    }
}
