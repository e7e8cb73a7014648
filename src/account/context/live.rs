//! The items that are in the context now, by size.
//!
//! An item's cost follows from the request that first sent it and the latest one, so a request does
//! no work for the items that it merely sends again.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::ledger::Category;
use super::span::Span;
use crate::account::Tracked;
use crate::codex::Tokens;

/// Named items in one context. Past it the smallest lose their names; the category sums stay exact.
const MAX_LIVE_ITEMS: usize = 4096;

pub struct LiveItem {
    pub item: Rc<Tracked>,
    pub category: Category,
    pub tokens: Tokens,
    /// The thread's requests before the one that first sent it.
    pub requests_before: u64,
}

impl LiveItem {
    /// Ranks it in `span`, the thread having made `requests` so far.
    pub fn rank_in(&self, span: &mut Span, requests: u64) {
        span.rank(&self.item, self.category, self.tokens, requests - self.requests_before);
    }
}

/// Largest first, then oldest first.
#[derive(Default)]
pub struct LiveItems(BTreeMap<(Reverse<Tokens>, u64, u64), LiveItem>);

impl LiveItems {
    /// Adds an item, and gives the one that had to make room.
    pub fn insert(&mut self, live: LiveItem) -> Option<LiveItem> {
        self.0.insert((Reverse(live.tokens), live.item.order, live.requests_before), live);
        if self.0.len() > MAX_LIVE_ITEMS { self.0.pop_last().map(|(_, live)| live) } else { None }
    }

    /// Ranks them in a span that ends now. Items older than the span were all sent equally often in
    /// it, so the walk stops after the few largest of those.
    pub fn rank_in(&self, span: &mut Span, requests: u64) {
        for live in self.0.values() {
            if !span.could_rank(live.tokens, live.item.order) {
                break;
            }
            live.rank_in(span, requests);
        }
    }

    /// Removes those that came after the thread's first `requests`, in order of appearance.
    pub fn remove_after(&mut self, requests: u64) -> Vec<LiveItem> {
        let all = std::mem::take(&mut self.0).into_iter();
        let (removed, kept): (Vec<_>, Vec<_>) =
            all.partition(|(_, live)| live.requests_before >= requests);
        self.0 = kept.into_iter().collect();
        let mut removed: Vec<_> = removed.into_iter().map(|(_, live)| live).collect();
        removed.sort_by_key(|live| live.item.order);
        removed
    }
}
