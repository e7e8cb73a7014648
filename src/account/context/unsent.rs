//! Works out which request is the first to send each item to the model.
//!
//! A tool's output is first sent by the request after the one whose response made the tool call.
//! Depending on the release, Codex records a request's usage before the response's items, between
//! those items and the tool outputs, or after the outputs. So the order of lines alone does not say
//! which request sends an output.

use std::cmp::Reverse;
use std::mem;

use super::ledger::Addition;
use crate::account::items::{ItemId, Part};
use crate::model::Tokens;

/// The most items that can wait for their first request. Beyond this limit, the smaller half of the
/// longer queue is merged into one nameless entry for each category.
const MAX_UNSENT: usize = 1024;

/// Content that no request has sent yet. Its `item` is `None` if the entry stands for several small
/// items of one category that were merged to save memory.
pub type Unsent = Addition<Option<UnsentPart>>;

/// An item, or one step of a script, that is waiting to be sent.
#[derive(Clone, Copy)]
pub struct UnsentPart {
    pub part: Part,
    /// The length of the whole item's text.
    pub bytes: u64,
    /// How many of those bytes a setting of Codex could cut, such as its limit on tool output.
    pub trimmable_bytes: u64,
    /// Whether Codex lets this text exceed the limit on tool output by a fifth.
    pub has_slack: bool,
    /// Whether this is a second or later output of the same tool call.
    pub is_further: bool,
}

#[derive(Default)]
pub struct UnsentItems {
    /// The items that are first sent by the request whose usage will be recorded next.
    next: Vec<Unsent>,
    /// The items that are first sent by the request after the one in `next`.
    later: Vec<Unsent>,
    response: ResponseState,
}

/// Says which has been read first for the current response: its items or its usage.
#[derive(Default, PartialEq)]
enum ResponseState {
    #[default]
    NotBegun,
    /// The response's items have begun, and its usage is still to come.
    Unbilled { hosted_search: bool },
    /// The response's usage has been read first, so the model's next items belong to this response.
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

    /// Notes that the model has written an item. Returns whether the usage of the response that
    /// contains the item has been read already.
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

    /// Notes that a request is about to be made. If the previous request reported no usage, its new
    /// items are counted as new in this request instead.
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

    /// Removes the items that will never be sent, and returns their ids. They are the items from
    /// `first_order` on. Entries of merged small items are removed too.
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

/// Shortens `queue` by merging its smaller half into one nameless entry for each category.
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
