//! `model_auto_compact_token_limit`: a thread that compacts whenever its context passes a limit.

use super::Saved;
use crate::model::{Counter, Money, Request, Tokens, Usage};
use crate::redact::Printable;

/// What a context holds after a compaction, beyond its first request: the median of real ones.
const SUMMARY_TOKENS: Tokens = 8_000;
/// A first request that is larger holds inherited history or a pasted text, which would not stay.
const MAX_FIRST_TOKENS: Tokens = 32_000;

#[derive(Default)]
pub struct Replay {
    thread_id: Option<Printable>,
    /// The size of the thread's first request.
    first: Tokens,
    /// How much smaller the replayed context is than the real one.
    removed: Tokens,
}

impl Replay {
    pub fn request(&mut self, request: &Request, limit: Tokens) -> Option<Saved> {
        let (usage, input) = (&request.usage, request.usage[Counter::Input]);
        let thread_id = &request.run.scope.thread_id;
        if request.number == 1 || self.thread_id != *thread_id {
            *self = Replay {
                thread_id: thread_id.clone(),
                first: input.min(MAX_FIRST_TOKENS),
                removed: 0,
            };
        }
        let restart = self.first + SUMMARY_TOKENS;
        self.removed =
            if request.after_compaction { 0 } else { self.removed.min(input - restart).max(0) };

        // What was removed had been cached, unless the cache had lost it anyway.
        let (size, real_cached) = (input - self.removed, usage[Counter::Cached]);
        let cached = (real_cached - self.removed).max(real_cached.min(self.first)).min(size);
        let output = usage[Counter::Output];
        let replayed = if size > limit.max(restart) {
            self.removed = input - restart;
            [(size, cached, SUMMARY_TOKENS), (restart, 0, output)]
        } else if self.removed > 0 {
            [(size, cached, output), (0, 0, 0)]
        } else {
            return None;
        };
        let cost_of = |(input, cached, output)| {
            request.run.tariff?.request_cost(&like(usage, input, cached, output))
        };
        let cost = replayed.into_iter().try_fold(Money::ZERO, |sum, it| Some(sum + cost_of(it)?));
        Some(Saved {
            input: input - replayed.iter().map(|it| it.0).sum::<Tokens>(),
            cost: request.cost.zip(cost).map(|(real, replayed)| real - replayed),
            part: None,
        })
    }
}

/// A request that writes as large a share of its uncached input to the cache as `real` did.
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
