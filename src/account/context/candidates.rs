//! The items in the context that could be among the costliest of a call or a thread.
//!
//! An item leaves the context no later than those before it, and is sent no more often. So if it is
//! not among the largest when it enters, it can never rank, and need not be kept. And a call sends
//! all the items of earlier calls equally often, so only the largest of those can rank in it.

use std::cmp::Reverse;

use super::builder::{ContextBuilder, Sent};
use crate::account::items::{ItemId, Part};
use crate::bounded::Top;
use crate::model::Tokens;

/// Only items that keep growing get so far. Past it the older half go, which are the smaller.
const MAX_CANDIDATES: usize = 4096;

type Largest = Top<(Reverse<Tokens>, Part), Sent>;

pub struct TopCandidates {
    /// In the order first sent.
    all: Vec<Sent>,
    largest: Largest,
    /// The thread's requests before the current call, and the largest items that they sent.
    earlier_requests: u64,
    largest_earlier: Largest,
}

impl TopCandidates {
    pub fn new(top: usize) -> TopCandidates {
        let (largest, largest_earlier) = (Top::new(top), Top::new(top));
        TopCandidates { all: Vec::new(), largest, earlier_requests: 0, largest_earlier }
    }

    pub fn offer(&mut self, sent: Sent) {
        if offer(&mut self.largest, sent) {
            if self.all.len() == MAX_CANDIDATES {
                self.all.drain(..MAX_CANDIDATES / 2);
            }
            self.all.push(sent);
        }
    }

    /// Ranks them in the context of a call that ends now, after the thread's first `requests`.
    pub fn end_call(&mut self, call: &mut ContextBuilder, requests: u64) {
        self.largest_earlier.iter().for_each(|sent| call.rank(sent, requests));
        for sent in &self.all[self.count_within(self.earlier_requests)..] {
            call.rank(sent, requests);
            offer(&mut self.largest_earlier, *sent);
        }
        self.earlier_requests = requests;
    }

    /// Removes those that came after the thread's first `requests`.
    pub fn remove_after(&mut self, requests: u64) -> Vec<Sent> {
        let removed = self.all.split_off(self.count_within(requests));
        self.largest.drain().chain(self.largest_earlier.drain()).for_each(drop);
        for &sent in &self.all {
            offer(&mut self.largest, sent);
            if sent.requests_before < self.earlier_requests {
                offer(&mut self.largest_earlier, sent);
            }
        }
        removed
    }

    pub fn ids(&self) -> impl Iterator<Item = ItemId> {
        let ranked = self.largest.iter().chain(self.largest_earlier.iter());
        self.all.iter().chain(ranked).map(|sent| sent.part.item)
    }

    /// How many the thread's first `requests` sent.
    fn count_within(&self, requests: u64) -> usize {
        self.all.partition_point(|sent| sent.requests_before < requests)
    }
}

fn offer(largest: &mut Largest, sent: Sent) -> bool {
    largest.offer((Reverse(sent.tokens), sent.part), || sent)
}
