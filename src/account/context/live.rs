//! The items that are in the context now.
//!
//! An item's cost follows from the request that first sent it and the latest one, so a request does
//! no work for the items that it merely sends again. Nor does a call: it sends all the items of
//! earlier calls equally often, so only the largest of those can be among its costliest.

use std::cmp::Reverse;
use std::rc::Rc;

use super::ledger::Category;
use super::span::Span;
use crate::account::Tracked;
use crate::account::ranking::{Rank, Ranking};
use crate::codex::Tokens;

/// Named items in one context. Past it the smallest lose their names; the category sums stay exact.
const MAX_LIVE_ITEMS: usize = 4096;
/// How many go at once, so that finding them costs little for each.
const EVICTED_AT_ONCE: usize = MAX_LIVE_ITEMS / 8;

#[derive(Clone)]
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

    fn size_rank(&self) -> Rank {
        (Reverse(self.tokens), self.item.order)
    }
}

pub struct LiveItems {
    /// In the order first sent.
    all: Vec<LiveItem>,
    /// The thread's requests before the current call.
    earlier_requests: u64,
    /// The largest of the items that those requests sent.
    largest_earlier: Ranking<LiveItem>,
}

impl LiveItems {
    pub fn new(top: usize) -> LiveItems {
        LiveItems { all: Vec::new(), earlier_requests: 0, largest_earlier: Ranking::new(top) }
    }

    /// Adds an item, and gives those that had to make room.
    pub fn insert(&mut self, live: LiveItem) -> Vec<LiveItem> {
        let evicted = if self.all.len() == MAX_LIVE_ITEMS { self.evict() } else { Vec::new() };
        self.all.push(live);
        evicted
    }

    #[cold]
    fn evict(&mut self) -> Vec<LiveItem> {
        let mut ranks: Vec<Rank> = self.all.iter().map(LiveItem::size_rank).collect();
        let largest_evicted = *ranks.select_nth_unstable(MAX_LIVE_ITEMS - EVICTED_AT_ONCE).1;
        self.all.extract_if(.., |live| live.size_rank() >= largest_evicted).collect()
    }

    /// Ranks them in the span of a call that ends now, after the thread's first `requests`.
    pub fn end_call(&mut self, span: &mut Span, requests: u64) {
        self.largest_earlier.iter().for_each(|live| live.rank_in(span, requests));
        for live in &self.all[self.count_within(self.earlier_requests)..] {
            live.rank_in(span, requests);
            self.largest_earlier.offer(live.size_rank(), || live.clone());
        }
        self.earlier_requests = requests;
    }

    /// Removes those that came after the thread's first `requests`.
    pub fn remove_after(&mut self, requests: u64) -> Vec<LiveItem> {
        let removed = self.all.split_off(self.count_within(requests));
        self.largest_earlier.clear();
        for live in &self.all[..self.count_within(self.earlier_requests)] {
            self.largest_earlier.offer(live.size_rank(), || live.clone());
        }
        removed
    }

    /// How many the thread's first `requests` sent.
    fn count_within(&self, requests: u64) -> usize {
        self.all.partition_point(|live| live.requests_before < requests)
    }
}
