//! The context over a run of requests: one call's, or a whole thread's.

use std::cmp::Reverse;
use std::rc::Rc;

use super::cache::{Miss, Misses};
use super::ledger::{ByCategory, Category};
use crate::account::Tracked;
use crate::account::ranking::Ranking;
use crate::codex::Tokens;
use crate::snapshot::Given;

#[derive(Clone)]
pub struct Context {
    /// The rollout that its line numbers refer to, if that is not the input itself.
    pub file: Option<Given>,
    pub window_tokens: Option<u64>,
    pub first_tokens: Tokens,
    pub peak_tokens: Tokens,
    pub compactions: u64,
    /// The last request's input.
    pub held: ByCategory,
    /// All the requests' input.
    pub carried: ByCategory,
    pub costliest: Ranking<Carried>,
    pub misses: Misses,
}

impl Context {
    pub fn new(top: usize) -> Box<Context> {
        Box::new(Context {
            file: None,
            window_tokens: None,
            first_tokens: 0,
            peak_tokens: 0,
            compactions: 0,
            held: ByCategory::default(),
            carried: ByCategory::default(),
            costliest: Ranking::new(top),
            misses: Misses::default(),
        })
    }
}

/// What one item cost within a span.
#[derive(Clone)]
pub struct Carried {
    pub item: Rc<Tracked>,
    pub category: Category,
    pub tokens: Tokens,
    pub times_sent: u64,
}

impl Carried {
    pub fn carried_tokens(&self) -> Tokens {
        self.tokens * Tokens::from(self.times_sent)
    }
}

pub struct Span {
    pub requests: u64,
    pub context: Box<Context>,
}

impl Span {
    pub fn new(top: usize) -> Span {
        Span { requests: 0, context: Context::new(top) }
    }

    pub fn add_request(&mut self, input: Tokens, held: &ByCategory, miss: Option<Miss>) {
        let context = &mut self.context;
        if self.requests == 0 {
            context.first_tokens = input;
        }
        self.requests += 1;
        context.peak_tokens = context.peak_tokens.max(input);
        context.held = *held;
        context.carried.add(held);
        if let Some(miss) = miss {
            context.misses.add(Misses { count: 1, tokens: miss.tokens });
        }
    }

    /// Ranks an item that the latest `times_sent` requests of the thread sent.
    pub fn rank(
        &mut self,
        item: &Rc<Tracked>,
        category: Category,
        tokens: Tokens,
        times_sent: u64,
    ) {
        let times_sent = times_sent.min(self.requests);
        if times_sent > 0 {
            let rank = (Reverse(tokens * Tokens::from(times_sent)), item.order);
            self.context.costliest.offer(rank, || Carried {
                item: item.clone(),
                category,
                tokens,
                times_sent,
            });
        }
    }
}
