//! The tokens that belong to no item: a pool for each category, and more for the baseline.

use std::mem;
use std::sync::Arc;

use super::rates::TokenRates;
use crate::model::event::Header;
use crate::model::{ByCategory, Category, Charge, Money, Named, RequestRun, Tokens};
use crate::redact::Printable;

/// These follow the categories' pools, of which the baseline's own stays empty.
const BASELINE: [&str; 4] =
    ["base instructions", "tool definitions", "inherited history", "built-in tools"];
const CATEGORIES: usize = Category::ALL.len();

#[derive(Clone, Copy, Default)]
struct Pool {
    /// In the latest request, and how many of them it sent first.
    tokens: Tokens,
    new_tokens: Tokens,
    /// In this period.
    input: Tokens,
    output: Tokens,
    cost: Money,
}

#[derive(Default)]
pub struct Pools {
    pools: [Pool; CATEGORIES + BASELINE.len()],
    /// The weights of what the header holds.
    pub instruction_tokens: Tokens,
    tool_tokens: Tokens,
    /// If so, nothing tells that history from the built-in tools.
    pub has_unseen_history: bool,
}

impl Pools {
    pub fn new(header: Option<&Header>) -> Pools {
        let weight = |bytes: fn(&Header) -> u64| Tokens::from(header.map_or(0, bytes) / 4);
        Pools {
            instruction_tokens: weight(|header| header.base_instruction_bytes),
            tool_tokens: weight(|header| header.tool_definition_bytes),
            has_unseen_history: header.is_none_or(|header| header.history_is_elsewhere),
            ..Pools::default()
        }
    }

    pub fn compact(&mut self) {
        self.pools[..CATEGORIES].iter_mut().for_each(|pool| pool.tokens = 0);
        self.has_unseen_history = false;
    }

    /// Takes over tokens that have been sent before.
    pub fn adopt(&mut self, category: Category, tokens: Tokens) {
        self.pools[category as usize].tokens += tokens;
    }

    pub fn add_output(&mut self, category: Category, tokens: Tokens, rate: Money) {
        let pool = &mut self.pools[category as usize];
        (pool.output, pool.cost) = (pool.output + tokens, pool.cost + rate.times(tokens));
    }

    /// Takes what `held` has beyond the `named` tokens, and gives how much of that is new.
    pub fn refill(&mut self, held: &ByCategory, named: &ByCategory) -> Tokens {
        self.pools[Category::WebSearch as usize].tokens = 0;
        let baseline = held[Category::Baseline];
        let instructions = baseline.min(self.instruction_tokens);
        let tools = (baseline - instructions).min(self.tool_tokens);
        let rest = baseline - instructions - tools;
        let history = if self.has_unseen_history { rest } else { 0 };
        let unnamed =
            |&it: &Category| if it == Category::Baseline { 0 } else { held[it] - named[it] };
        let sizes =
            Category::ALL.iter().map(unnamed).chain([instructions, tools, history, rest - history]);
        let refill = |(pool, tokens): (&mut Pool, Tokens)| {
            pool.new_tokens = (tokens - mem::replace(&mut pool.tokens, tokens).max(0)).max(0);
            pool.new_tokens
        };
        self.pools.iter_mut().zip(sizes).map(refill).sum()
    }

    pub fn bill(&mut self, rates: &TokenRates) {
        for pool in self.pools.iter_mut().filter(|pool| pool.tokens != 0) {
            pool.input += pool.tokens;
            pool.cost +=
                rates.new.times(pool.new_tokens) + rates.old.times(pool.tokens - pool.new_tokens);
        }
    }

    /// Gives what has been used in `period`, which ends.
    pub fn charge(&mut self, run: &Arc<RequestRun>) -> Vec<Charge> {
        let names = Category::ALL.iter().map(|&category| (category, category.origin()));
        let names = names.chain(BASELINE.map(|origin| (Category::Baseline, Some(origin))));
        let is_used = |pool: &Pool| pool.input != 0 || pool.output != 0 || pool.cost != Money::ZERO;
        let charge = |(pool, (category, origin)): (&mut Pool, (Category, Option<&str>))| Charge {
            run: run.clone(),
            category,
            origin: origin.map(Printable::trusted),
            path: None,
            input: mem::take(&mut pool.input),
            output: mem::take(&mut pool.output),
            cost: run.tariff.and(Some(mem::take(&mut pool.cost))),
            counts_item: false,
            trimmable: None,
            is_reread: false,
        };
        self.pools.iter_mut().zip(names).filter(|(pool, _)| is_used(pool)).map(charge).collect()
    }
}
