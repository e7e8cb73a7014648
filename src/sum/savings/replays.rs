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
/// Codex lets some tool results exceed the output limit by this factor.
const SLACK: f64 = 1.2;
/// The tokens that a cut result has beyond the limit: its header, and a note that it was cut.
const FRAMING_TOKENS: f64 = 40.0;
/// A cut counts as a saving only if it keeps less than this share of the result. A result that
/// Codex has already cut to the limit can seem a tenth too long, and must not count again.
const MOST_KEPT: f64 = 0.9;
/// The assumed size of a compaction's summary. It is the median of how much larger a context is
/// after a compaction than at its first request.
const SUMMARY_TOKENS: Tokens = 8_000;
/// The most tokens of a thread's first request that are assumed to survive a compaction. A larger
/// first request holds inherited history or pasted text, which a compaction would remove.
const MAX_FIRST_TOKENS: Tokens = 32_000;

/// An amount, and the origin, file, model or cause that it is saved on.
pub type Saved = (Amount, Option<Printable>);

/// Returns what a `tool_output_token_limit` of `limit` would have saved on one tool result.
pub fn cut_output(charge: &Charge, limit: u64) -> Option<Saved> {
    let text = charge.trimmable.filter(|_| charge.category != Category::AgentsMd)?;
    let limit = limit as f64 * if text.has_slack { SLACK } else { 1.0 } + FRAMING_TOKENS;
    // Find the share of the result that would be kept. A rollout may hold more bytes than were
    // sent, which makes the share by bytes too small, so use at least the share by tokens.
    let by_bytes = limit * BYTES_PER_TOKEN / f64::from(text.bytes);
    let kept = by_bytes.max(limit / f64::from(text.tokens));
    (kept < MOST_KEPT).then(|| share_of(charge, 1.0 - kept))
}

/// Returns what a `project_doc_max_bytes` of `limit` would have saved on AGENTS.md.
pub fn cut_project_doc(charge: &Charge, limit: u64) -> Option<Saved> {
    let text = charge.trimmable.filter(|_| charge.category == Category::AgentsMd)?;
    let cut = u64::from(text.trimmable_bytes).saturating_sub(limit);
    (cut > 0).then(|| share_of(charge, cut as f64 / f64::from(text.bytes)))
}

/// Returns the whole charge as a saving if it is for reading lines that the context already held.
pub fn rereading(charge: &Charge) -> Option<Saved> {
    charge.is_reread.then(|| (charge.amount(), charge.path.clone()))
}

/// Returns the whole request as a saving if its response did nothing but poll or wait.
pub fn polling(request: &Request) -> Option<Saved> {
    let amount = Amount { input: request.usage[Counter::Input], cost: request.cost };
    Some((amount, Some(request.waited_for.clone()?)))
}

/// Returns what a request's cache miss cost above the cached rate. Only that difference could be
/// saved, since the tokens would still have been sent.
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
    /// Returns how much less a request would have cost after `change`, which sets another model or
    /// service tier in its scope.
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
    /// Replays the thread's next request, and returns what `limit` would have saved on it. The
    /// amount is negative for a request before which the replay pays for a compaction.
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

        // Assume that the removed tokens were cached ones, so that the replay does not overstate
        // the saving. The thread's first tokens stay cached if they really were.
        let size = input - self.removed;
        let real_cached = usage[Counter::Cached];
        let cached = (real_cached - self.removed).max(real_cached.min(self.first)).min(size);
        let output = usage[Counter::Output];
        // List the requests of the replay as (input, cached input, output). Over the limit there
        // are two: the compaction, and then the real request with a fresh context.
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

/// Builds a usage from the given counts. Its cache writes are the same share of the uncached input
/// as in `real`.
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
