//! Keeps the meter's accounts for tokens that belong to no single item, which are called pools.
//! Also works out the price of a token in a request.
//!
//! Each category has a pool, which holds the tokens that the ledger counts in that category and the
//! meter has not assigned to an item. The baseline has no items, and is split into four pools.

use std::mem;
use std::sync::Arc;

use super::ledger::TextKind;
use crate::model::event::Header;
use crate::model::{
    ByCategory, Category, Charge, Counter, Money, Named, RequestRun, Tariff, Tokens, Usage,
};
use crate::redact::Printable;

/// The names under which the baseline's four pools are reported. In `Pools::pools` they come after
/// the pools of the categories, of which the `baseline` category's own pool stays empty.
const BASELINE: [&str; 4] =
    ["base instructions", "tool definitions", "inherited history", "built-in tools"];
const CATEGORIES: usize = Category::ALL.len();

/// What one token cost in one request.
#[derive(Default)]
pub struct TokenRates {
    /// The price of a token that was sent for the first time.
    pub new: Money,
    /// The price of a token that was sent again.
    pub old: Money,
    pub output: Money,
}

impl TokenRates {
    /// Works out the rates for a request that sent `new_tokens` for the first time. The new tokens
    /// are assumed to be the uncached ones. The old tokens share the rest of the input's cost
    /// evenly, so the cost of a cache miss falls on the tokens that were sent again.
    pub fn of(usage: &Usage, new_tokens: Tokens, tariff: &Tariff) -> TokenRates {
        let input = usage[Counter::Input];
        let rates = tariff.rates_at(input);
        let input_cost = rates.input_cost(usage);
        if new_tokens >= input {
            let rate = input_cost.divided_by(input);
            return TokenRates { new: rate, old: rate, output: rates.output };
        }
        let uncached = usage.uncached().unwrap_or(0);
        let new_but_cached = (new_tokens - uncached).max(0);
        let new = (rates.uncached_cost(usage) + rates.cached.times(new_but_cached))
            .divided_by(uncached + new_but_cached);
        let old = (input_cost - new.times(new_tokens)).divided_by(input - new_tokens);
        TokenRates { new, old, output: rates.output }
    }
}

#[derive(Clone, Copy, Default)]
struct Pool {
    /// The pool's size in the latest request.
    tokens: Tokens,
    /// How many of `tokens` the latest request sent for the first time.
    new_tokens: Tokens,
    /// `input`, `output` and `cost` are sums over the current run of requests.
    input: Tokens,
    output: Tokens,
    cost: Money,
}

#[derive(Default)]
pub struct Pools {
    pools: [Pool; CATEGORIES + BASELINE.len()],
    /// Estimates of the base instructions and the tool definitions in the rollout's header.
    pub instruction_tokens: Tokens,
    tool_tokens: Tokens,
    /// Whether the thread has history that is not in this file. The tokens of that history cannot
    /// be told from those of the built-in tools, so both are reported as inherited history.
    pub has_unseen_history: bool,
}

impl Pools {
    pub fn new(header: Option<&Header>) -> Pools {
        let Some(header) = header else {
            return Pools { has_unseen_history: true, ..Pools::default() };
        };
        Pools {
            instruction_tokens: TextKind::BaseInstructions
                .text_tokens(header.base_instruction_bytes),
            tool_tokens: TextKind::Injected.text_tokens(header.tool_definition_bytes),
            has_unseen_history: header.history_is_elsewhere,
            ..Pools::default()
        }
    }

    pub fn compact(&mut self) {
        for &category in Category::ALL {
            self.empty(category);
        }
        self.has_unseen_history = false;
    }

    /// Empties a pool, so that whatever it holds at the next request counts as new.
    pub fn empty(&mut self, category: Category) {
        self.pools[category as usize].tokens = 0;
    }

    /// Moves into a pool the tokens of an item that the meter has stopped tracking. They have been
    /// sent before, so the next request does not price them as new.
    pub fn adopt(&mut self, category: Category, tokens: Tokens) {
        self.pools[category as usize].tokens += tokens;
    }

    pub fn add_output(&mut self, category: Category, tokens: Tokens, rate: Money) {
        let pool = &mut self.pools[category as usize];
        pool.output += tokens;
        pool.cost += rate.times(tokens);
    }

    /// Sets each pool to the tokens that the context holds (`held`) minus those that are assigned
    /// to items (`named`). Returns how many tokens the pools have gained since the last request.
    pub fn refill(&mut self, held: &ByCategory, named: &ByCategory) -> Tokens {
        let baseline = held[Category::Baseline];
        let instructions = baseline.min(self.instruction_tokens);
        let tools = (baseline - instructions).min(self.tool_tokens);
        let rest = baseline - instructions - tools;
        let history = if self.has_unseen_history { rest } else { 0 };
        let unnamed = Category::ALL.iter().map(|&category| match category {
            Category::Baseline => 0,
            _ => held[category] - named[category],
        });
        let sizes = unnamed.chain([instructions, tools, history, rest - history]);
        let mut new_tokens = 0;
        for (pool, tokens) in self.pools.iter_mut().zip(sizes) {
            pool.new_tokens = (tokens - pool.tokens.max(0)).max(0);
            pool.tokens = tokens;
            new_tokens += pool.new_tokens;
        }
        new_tokens
    }

    /// Adds the latest request to each pool's sums.
    pub fn bill(&mut self, rates: &TokenRates) {
        for pool in self.pools.iter_mut().filter(|pool| pool.tokens != 0) {
            pool.input += pool.tokens;
            pool.cost +=
                rates.new.times(pool.new_tokens) + rates.old.times(pool.tokens - pool.new_tokens);
        }
    }

    /// Adds to `charges` what each pool has used in `run`, and resets the sums.
    pub fn charge(&mut self, run: &Arc<RequestRun>, charges: &mut Vec<Charge>) {
        let names = Category::ALL.iter().map(|&category| (category, category.origin()));
        let names = names.chain(BASELINE.map(|origin| (Category::Baseline, Some(origin))));
        for (pool, (category, origin)) in self.pools.iter_mut().zip(names) {
            if pool.input != 0 || pool.output != 0 || pool.cost != Money::ZERO {
                charges.push(Charge {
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
                    part: None,
                    described: None,
                });
            }
        }
    }
}
