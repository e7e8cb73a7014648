//! Which request sends each item first.
//!
//! A tool's output belongs to the request after the one that made the call. Releases write a
//! request's usage before its items, between them and their outputs, or after the outputs, so the
//! order of lines alone does not say which request that is.

use std::cmp::Reverse;
use std::mem;

use super::ledger::Addition;
use crate::account::items::{ItemId, Part};
use crate::model::Tokens;

/// Items that await their first request. Past it the smaller half lose their names.
const MAX_UNSENT: usize = 1024;

/// Nameless once it has been pooled with the rest of its category.
pub type Unsent = Addition<Option<UnsentPart>>;

#[derive(Clone, Copy)]
pub struct UnsentPart {
    pub part: Part,
    /// Of the whole item, if a setting of Codex can cut it.
    pub trimmable_bytes: Option<u64>,
    pub has_slack: bool,
    /// An earlier output of the same tool call has been sent, or is about to be.
    pub is_further: bool,
}

#[derive(Default)]
pub struct UnsentItems {
    /// For the request whose usage comes next.
    next: Vec<Unsent>,
    /// For the request after that.
    later: Vec<Unsent>,
    response: ResponseState,
}

#[derive(Default, PartialEq)]
enum ResponseState {
    #[default]
    NotBegun,
    /// Its items have begun, and its usage is still to come.
    Unbilled { hosted_search: bool },
    /// Its usage came first, so the model's items that follow are its own.
    Billed,
}

impl UnsentItems {
    pub fn push(&mut self, new: Unsent) {
        let is_unbilled = matches!(self.response, ResponseState::Unbilled { .. });
        let queue = if is_unbilled { &mut self.later } else { &mut self.next };
        if let Some(UnsentPart { part, is_further: true, .. }) = new.item
            && let Some(earlier) =
                queue.iter_mut().rfind(|it| it.item.is_some_and(|it| it.part == part))
        {
            return earlier.tokens += new.tokens;
        }
        queue.push(new);
        if self.next.len() + self.later.len() > MAX_UNSENT {
            let is_next_longer = self.next.len() > self.later.len();
            pool_smallest(if is_next_longer { &mut self.next } else { &mut self.later });
        }
    }

    /// The model has written an item. True if the usage of its response has come already.
    pub fn model_output(&mut self, is_hosted_search: bool) -> bool {
        match &mut self.response {
            ResponseState::NotBegun => {
                self.response = ResponseState::Unbilled { hosted_search: is_hosted_search }
            }
            ResponseState::Unbilled { hosted_search } => *hosted_search |= is_hosted_search,
            ResponseState::Billed => return true,
        }
        false
    }

    /// A request is about to be made. If the one before never reported usage, it never will.
    pub fn begin_request(&mut self) {
        self.next.append(&mut self.later);
        self.response = ResponseState::NotBegun;
    }

    /// Lends `enter` what is new in the request whose usage has come, and whether it searched.
    pub fn bill<T>(&mut self, enter: impl FnOnce(&mut [Unsent], bool) -> T) -> T {
        let result =
            enter(&mut self.next, self.response == ResponseState::Unbilled { hosted_search: true });
        self.next.clear();
        mem::swap(&mut self.next, &mut self.later);
        let had_items = matches!(self.response, ResponseState::Unbilled { .. });
        self.response = if had_items { ResponseState::NotBegun } else { ResponseState::Billed };
        result
    }

    /// Removes the items from `first_order` on, which will never be sent, and the nameless ones.
    pub fn withdraw(&mut self, first_order: u64) -> impl Iterator<Item = ItemId> {
        self.begin_request();
        let is_withdrawn =
            move |new: &mut Unsent| new.item.is_none_or(|text| text.part.item.order >= first_order);
        self.next.extract_if(.., is_withdrawn).filter_map(|new| Some(new.item?.part.item))
    }

    pub fn next_tokens(&self) -> Tokens {
        self.next.iter().map(|new| new.tokens).sum()
    }

    pub fn tokens(&self) -> Tokens {
        self.next.iter().chain(&self.later).map(|new| new.tokens).sum()
    }

    pub fn ids(&self) -> impl Iterator<Item = ItemId> {
        self.next.iter().chain(&self.later).filter_map(|new| Some(new.item?.part.item))
    }
}

/// Pools the smaller half of `queue` by category.
#[cold]
fn pool_smallest(queue: &mut Vec<Unsent>) {
    queue.sort_by_key(|new| (new.item.is_none(), Reverse(new.tokens)));
    let named = queue.len() / 2;
    for Addition { category, tokens, .. } in queue.split_off(named) {
        match queue[named..].iter_mut().find(|pool| pool.category == category) {
            Some(pool) => pool.tokens += tokens,
            None => queue.push(Addition { category, tokens, item: None }),
        }
    }
}
