//! What each remedy would have saved on one request, or on one charge.

use std::sync::Arc;

use crate::model::{
    Amount, Category, Charge, Counter, Money, Named, Request, RequestRun, Scope, Tariff, Tokens,
    Usage,
};
use crate::prices::Prices;
use crate::redact::Printable;

/// Codex counts four bytes to a token when it cuts a result.
const BYTES_PER_TOKEN: f64 = 4.0;
/// Some results may exceed the limit by this factor.
const SLACK: f64 = 1.2;
/// A cut result keeps its header, and gains a note that it has been cut.
const FRAMING_TOKENS: f64 = 40.0;
/// A result that has been cut to the limit already can seem a tenth too long.
const MOST_KEPT: f64 = 0.9;
/// After a compaction, a context holds this much beyond its first request, at the median.
const SUMMARY_TOKENS: Tokens = 8_000;
/// A first request that is larger holds inherited history or a pasted text, which would not stay.
const MAX_FIRST_TOKENS: Tokens = 32_000;

/// An amount, and the origin, file, model or cause that it is saved on.
pub type Saved = (Amount, Option<Printable>);

/// Replays `tool_output_token_limit`.
pub fn cut_output(charge: &Charge, limit: u64) -> Option<Saved> {
    let text = charge.trimmable.filter(|_| charge.category != Category::AgentsMd)?;
    let limit = limit as f64 * if text.has_slack { SLACK } else { 1.0 } + FRAMING_TOKENS;
    // A rollout may hold more bytes than were sent, so the limit in tokens is a floor.
    let by_bytes = limit * BYTES_PER_TOKEN / f64::from(text.bytes);
    let kept = by_bytes.max(limit / f64::from(text.tokens));
    (kept < MOST_KEPT).then(|| share_of(charge, 1.0 - kept))
}

/// Replays `project_doc_max_bytes`.
pub fn cut_project_doc(charge: &Charge, limit: u64) -> Option<Saved> {
    let text = charge.trimmable.filter(|_| charge.category == Category::AgentsMd)?;
    let cut = u64::from(text.trimmable_bytes).saturating_sub(limit);
    (cut > 0).then(|| share_of(charge, cut as f64 / f64::from(text.bytes)))
}

/// Counts all of a read whose lines the context held already.
pub fn rereading(charge: &Charge) -> Option<Saved> {
    charge.is_reread.then(|| (charge.amount(), charge.path.clone()))
}

/// Counts all of a request whose response did nothing but poll or wait.
pub fn polling(request: &Request) -> Option<Saved> {
    let amount = Amount { input: request.usage[Counter::Input], cost: request.cost };
    Some((amount, Some(request.waited_for.clone()?)))
}

/// Counts what the missed tokens cost above the cached rate. They would still have been sent.
pub fn cache_miss(request: &Request) -> Option<Saved> {
    let miss = request.miss?;
    let usage = &request.usage;
    let cost = request.run.tariff.as_ref().map(|tariff| {
        let rates = tariff.rates_at(usage[Counter::Input]);
        let paid = rates.uncached_cost(usage).divided_by(usage.uncached().unwrap_or(0));
        (paid - rates.cached).times(miss.tokens)
    });
    Some((Amount { input: miss.tokens, cost }, Some(Printable::trusted(miss.cause.name()))))
}

fn share_of(charge: &Charge, share: f64) -> Saved {
    let input = (charge.input as f64 * share).round() as Tokens;
    (Amount { input, cost: charge.cost.map(|cost| cost.scaled(share)) }, charge.origin.clone())
}

/// Replays `model` or `service_tier`, by pricing the same requests again.
#[derive(Default)]
pub struct Repricing {
    /// The latest run, and the prices that it would have had.
    latest: Option<(Arc<RequestRun>, Option<Tariff>)>,
}

impl Repricing {
    /// `change` sets the model or the tier in the request's scope.
    pub fn request(
        &mut self,
        request: &Request,
        prices: &Prices,
        change: impl FnOnce(&mut Scope),
    ) -> Option<Saved> {
        let paid = request.cost?;
        self.latest.take_if(|(run, _)| !Arc::ptr_eq(run, &request.run));
        let (run, tariff) = self.latest.get_or_insert_with(|| {
            let mut scope = request.run.scope.clone();
            change(&mut scope);
            (request.run.clone(), prices.tariff(&scope))
        });
        let saved = paid - tariff.as_ref()?.request_cost(&request.usage)?;
        let amount = Amount { input: 0, cost: Some(saved) };
        (saved != Money::ZERO).then(|| (amount, run.scope.model.clone()))
    }
}

/// Replays `model_auto_compact_token_limit`, by following a thread that compacts whenever its
/// context passes the limit.
#[derive(Default)]
pub struct Compacting {
    thread_id: Option<Printable>,
    /// The size of the thread's first request.
    first: Tokens,
    /// How much smaller the replayed context is than the real one.
    removed: Tokens,
}

impl Compacting {
    pub fn request(&mut self, request: &Request, limit: Tokens) -> Option<Saved> {
        let usage = &request.usage;
        let input = usage[Counter::Input];
        let thread_id = &request.run.scope.thread_id;
        if request.number == 1 || self.thread_id != *thread_id {
            let first = input.min(MAX_FIRST_TOKENS);
            *self = Compacting { thread_id: thread_id.clone(), first, removed: 0 };
        }
        let restart = self.first + SUMMARY_TOKENS;
        self.removed =
            if request.after_compaction { 0 } else { self.removed.min(input - restart).max(0) };

        // What was removed had been cached, unless the cache had lost it anyway.
        let size = input - self.removed;
        let real_cached = usage[Counter::Cached];
        let cached = (real_cached - self.removed).max(real_cached.min(self.first)).min(size);
        let output = usage[Counter::Output];
        // Each replayed request is its input, its cached input and its output.
        let replayed: &[_] = if size > limit.max(restart) {
            self.removed = input - restart;
            &[(size, cached, SUMMARY_TOKENS), (restart, 0, output)]
        } else if self.removed > 0 {
            &[(size, cached, output)]
        } else {
            return None;
        };
        let mut saved = Amount { input, cost: request.cost };
        for &(input, cached, output) in replayed {
            let usage = like(usage, input, cached, output);
            let cost = request.run.tariff.and_then(|tariff| tariff.request_cost(&usage));
            saved.input -= input;
            saved.cost = saved.cost.zip(cost).map(|(saved, cost)| saved - cost);
        }
        Some((saved, None))
    }
}

/// Returns a usage that writes as large a share of its uncached input to the cache as `real` did.
fn like(real: &Usage, input: Tokens, cached: Tokens, output: Tokens) -> Usage {
    let written = real[Counter::CacheWrite]
        .saturating_mul(input - cached)
        .checked_div(real.uncached().unwrap_or(0));
    let mut usage = Usage::zero();
    usage.set(Counter::Input, Some(input));
    usage.set(Counter::Cached, Some(cached));
    usage.set(Counter::CacheWrite, written);
    usage.set(Counter::Output, Some(output));
    usage
}
