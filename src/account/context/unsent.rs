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

/// At most this many items await their first request. Past it, the smaller half are pooled.
const MAX_UNSENT: usize = 1024;

/// Its `item` is `None` once it has been pooled with others of its category.
pub type Unsent = Addition<Option<UnsentPart>>;

#[derive(Clone, Copy)]
pub struct UnsentPart {
    pub part: Part,
    /// The length of the whole item's text, and how much of that a setting of Codex can cut.
    pub bytes: u64,
    pub trimmable_bytes: u64,
    /// See [`crate::model::Trimmable::has_slack`].
    pub has_slack: bool,
    /// An earlier output of the same tool call has been sent, or is about to be.
    pub is_further: bool,
}

#[derive(Default)]
pub struct UnsentItems {
    /// What is new in the request whose usage comes next.
    next: Vec<Unsent>,
    /// What is new in the request after that.
    later: Vec<Unsent>,
    response: ResponseState,
}

#[derive(Default, PartialEq)]
enum ResponseState {
    #[default]
    NotBegun,
    /// The response's items have begun, and its usage is still to come.
    Unbilled { hosted_search: bool },
    /// The response's usage came first, so the model's items that follow are its own.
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
            earlier.tokens += new.tokens;
            return;
        }
        queue.push(new);
        if self.next.len() + self.later.len() > MAX_UNSENT {
            let is_next_longer = self.next.len() > self.later.len();
            pool_smallest(if is_next_longer { &mut self.next } else { &mut self.later });
        }
    }

    /// Notes that the model has written an item. Returns whether its usage has come already.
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

    /// Notes that a request is about to be made. If the one before has reported no usage, this one
    /// takes over its new items.
    pub fn begin_request(&mut self) {
        self.next.append(&mut self.later);
        self.response = ResponseState::NotBegun;
    }

    /// Calls `enter` with the new items of the request whose usage has come, and with whether that
    /// request searched the web. Then moves on to the next request.
    pub fn bill<T>(&mut self, enter: impl FnOnce(&mut [Unsent], bool) -> T) -> T {
        let result =
            enter(&mut self.next, self.response == ResponseState::Unbilled { hosted_search: true });
        self.next.clear();
        mem::swap(&mut self.next, &mut self.later);
        let had_items = matches!(self.response, ResponseState::Unbilled { .. });
        self.response = if had_items { ResponseState::NotBegun } else { ResponseState::Billed };
        result
    }

    /// Removes the pools, and the items from `first_order` on, because they will never be sent.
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
