//! Keeps only those items in the context that could be among the costliest of a call or a thread.
//!
//! An item costs its size times the number of requests that send it. A later item is never sent
//! more often than an earlier item that is still in the context. So an item that is not among the
//! largest when it enters can never be among the costliest, and need not be kept. Likewise, a call
//! sends all the items of earlier calls equally often, so only the largest of those matter to it.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::builder::{ContextBuilder, Sent};
use crate::account::items::{ItemId, Part};
use crate::bounded::{Recent, Top};
use crate::model::Tokens;

/// The most candidates that are kept. The limit is reached only if items keep growing, so the
/// oldest candidate, which is dropped, is then one of the smallest.
const MAX_CANDIDATES: usize = 4096;

type Largest = Top<(Reverse<Tokens>, Part), Sent>;

#[derive(Default)]
pub struct TopCandidates {
    /// The candidates, in the order in which they were first sent.
    all: Recent<Sent, MAX_CANDIDATES>,
    largest: Largest,
    /// How many requests the thread made before the current call.
    earlier_requests: u64,
    /// The largest items that were first sent before the current call.
    largest_earlier: Largest,
}

impl TopCandidates {
    pub fn new(top: usize) -> TopCandidates {
        TopCandidates { largest: Top::new(top), largest_earlier: Top::new(top), ..Self::default() }
    }

    pub fn offer(&mut self, sent: Sent) {
        if offer(&mut self.largest, sent) {
            self.all.push(sent);
        }
    }

    /// Offers the candidates to the list of costliest items of the `call` that is ending.
    /// `requests` is the number of requests that the thread has made so far.
    pub fn end_call(&mut self, call: &mut ContextBuilder, requests: u64) {
        for sent in self.largest_earlier.iter() {
            call.rank(sent, requests);
        }
        for sent in self.all.range(self.count_within(self.earlier_requests)..) {
            call.rank(sent, requests);
            offer(&mut self.largest_earlier, *sent);
        }
        self.earlier_requests = requests;
    }

    /// Removes and returns the candidates that came after the thread's first `requests`.
    pub fn remove_after(&mut self, requests: u64) -> VecDeque<Sent> {
        let kept = self.count_within(requests);
        let removed = self.all.split_off(kept);
        self.largest.clear();
        self.largest_earlier.clear();
        for &sent in self.all.iter() {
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

    /// Returns how many candidates were already in the context by the thread's request number
    /// `requests`, counting from 1.
    fn count_within(&self, requests: u64) -> usize {
        self.all.partition_point(|sent| sent.requests_before < requests)
    }
}

fn offer(largest: &mut Largest, sent: Sent) -> bool {
    largest.offer((Reverse(sent.tokens), sent.part), || sent)
}
