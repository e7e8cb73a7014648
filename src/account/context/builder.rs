//! Builds the `context` of one call, or of one thread, while its requests are being read.

use std::cmp::Reverse;
use std::mem;

use crate::account::items::{ItemId, Items, Part};
use crate::bounded::Top;
use crate::model::{ByCategory, Category, Context, Miss, Misses, Tokens};

/// An item that is in the context. The number of times that it has been sent can be calculated from
/// `requests_before`, so nothing has to be updated when a request sends it again.
#[derive(Clone, Copy)]
pub struct Sent {
    pub part: Part,
    pub category: Category,
    pub tokens: Tokens,
    /// How many requests the thread had made before this item was first sent.
    pub requests_before: u64,
}

#[derive(Default)]
pub struct ContextBuilder {
    /// Whether the context will be reported. If not, the builder only counts the requests.
    is_wanted: bool,
    pub requests: u64,
    pub misses: Misses,
    pub context: Context,
    /// The items that cost the most input tokens (size times sends), each with its number of sends.
    costliest: Top<(Reverse<Tokens>, Part), (Sent, u64)>,
}

impl ContextBuilder {
    pub fn new(top: usize) -> ContextBuilder {
        ContextBuilder { is_wanted: true, costliest: Top::new(top), ..ContextBuilder::default() }
    }

    pub fn add_request(&mut self, input: Tokens, held: &ByCategory, miss: Option<Miss>) {
        self.requests += 1;
        if !self.is_wanted {
            return;
        }
        let context = &mut self.context;
        if self.requests == 1 {
            context.first_tokens = input;
        }
        context.peak_tokens = context.peak_tokens.max(input);
        context.held = *held;
        context.carried.add(held);
        if let Some(miss) = miss {
            self.misses = self.misses + Misses { count: 1, tokens: miss.tokens };
        }
    }

    /// Offers an item for the list of the costliest. The thread has made `requests` so far.
    pub fn rank(&mut self, sent: &Sent, requests: u64) {
        let times = (requests - sent.requests_before).min(self.requests);
        if times > 0 {
            let carried = sent.tokens.saturating_mul(times.into());
            self.costliest.offer((Reverse(carried), sent.part), || (*sent, times));
        }
    }

    /// Returns the context if there was a request, and resets the builder.
    pub fn take(
        &mut self,
        window_tokens: Option<u64>,
        items: &mut Items,
    ) -> Option<(Box<Context>, Misses)> {
        let context = mem::take(&mut self.context);
        let misses = mem::take(&mut self.misses);
        let describe =
            |(it, times): (Sent, u64)| items.carried(it.part, it.category, it.tokens, times);
        let top = self.costliest.drain().map(describe).collect();
        (mem::take(&mut self.requests) > 0)
            .then(|| (Box::new(Context { window_tokens, top, ..context }), misses))
    }

    pub fn ids(&self) -> impl Iterator<Item = ItemId> {
        self.costliest.iter().map(|(sent, _)| sent.part.item)
    }
}
