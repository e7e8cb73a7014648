//! The five token counters, and what was spent on some requests.

use std::array::from_fn;
use std::ops::{Add, Index};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Money, digest};

/// A number of tokens. A counter in a trace is at most `u64::MAX`, so no input is long enough to
/// make a sum overflow this type.
pub type Tokens = i128;

/// The limit on a count that is read from a stored line. The line may have been edited, and a
/// larger count could make a sum overflow.
pub const MAX_STORED_TOKENS: Tokens = 1 << 80;

/// Reads a count from a stored line.
pub fn bounded_tokens<'de, D: Deserializer<'de>>(from: D) -> Result<Tokens, D::Error> {
    let number = serde_json::Number::deserialize(from)?;
    let whole = number.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as Tokens);
    let tokens = number.as_i128().or(whole).filter(|it| it.saturating_abs() < MAX_STORED_TOKENS);
    tokens.ok_or_else(|| D::Error::custom("not a count of tokens"))
}

#[derive(Clone, Copy)]
pub enum Counter {
    Input,
    /// Cached tokens are a part of the input.
    Cached,
    /// Cache writes are a part of the input that was not cached.
    CacheWrite,
    Output,
    /// Reasoning is a part of the output.
    Reasoning,
}

/// The token counters of one request or of several, and which of them Codex reported.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// A counter that is not reported is 0 here.
    counts: [Tokens; Usage::COUNTERS],
    reported: [bool; Usage::COUNTERS],
}

impl Usage {
    pub const COUNTERS: usize = 5;

    pub fn zero() -> Usage {
        Usage { counts: [0; Usage::COUNTERS], reported: [true; Usage::COUNTERS] }
    }

    /// Returns `None` if the release does not report this counter.
    pub fn get(&self, counter: Counter) -> Option<Tokens> {
        self.reported[counter as usize].then_some(self[counter])
    }

    #[inline]
    pub fn set(&mut self, counter: Counter, count: Option<Tokens>) {
        self.counts[counter as usize] = count.unwrap_or(0);
        self.reported[counter as usize] = count.is_some();
    }

    pub fn has_any_counter(&self) -> bool {
        self.reported != [false; Usage::COUNTERS]
    }

    pub fn uncached(&self) -> Option<Tokens> {
        Some((self.get(Counter::Input)? - self.get(Counter::Cached)?).max(0))
    }

    /// Returns whether this has every counter that a price depends on.
    pub fn can_be_priced(&self) -> bool {
        self.uncached().and(self.get(Counter::Output)).is_some()
    }

    /// Returns whether the counters are equal. A missing counter is taken as 0.
    pub fn same_counts(&self, other: &Usage) -> bool {
        self.counts.iter().eq(&other.counts)
    }

    /// Returns a digest of the three counters that every release reports.
    pub fn digest(&self) -> u64 {
        digest([self[Counter::Input], self[Counter::Cached], self[Counter::Output]])
    }

    /// Returns `None` for a usage of zero, which many calls share, so that it identifies none.
    pub fn digest_unless_zero(self) -> Option<u64> {
        (!self.is_zero()).then(|| self.digest())
    }

    pub fn is_zero(&self) -> bool {
        self[Counter::Input] == 0 && self[Counter::Output] == 0
    }

    /// Returns what was spent since the running total was `earlier`, or `None` if no requests could
    /// have made that difference.
    pub fn since(&self, earlier: &Usage) -> Option<Usage> {
        let spent = self.combine(earlier, |a, b| a - b);
        let possible = spent[Counter::Input] > 0
            && spent[Counter::Cached] <= spent[Counter::Input]
            && spent.counts.iter().all(|&count| count >= 0);
        possible.then_some(spent)
    }

    /// Applies `operation` to each pair of counters. A counter that either side lacks is unknown in
    /// the result.
    #[inline]
    fn combine(&self, other: &Usage, operation: impl Fn(Tokens, Tokens) -> Tokens) -> Usage {
        let reported: [bool; Usage::COUNTERS] =
            from_fn(|index| self.reported[index] & other.reported[index]);
        let count = |index| {
            if reported[index] { operation(self.counts[index], other.counts[index]) } else { 0 }
        };
        Usage { counts: from_fn(count), reported }
    }
}

impl Add for Usage {
    type Output = Usage;

    #[inline]
    fn add(self, other: Usage) -> Usage {
        self.combine(&other, |a, b| a + b)
    }
}

/// Indexing returns 0 for a counter that is not reported.
impl Index<Counter> for Usage {
    type Output = Tokens;

    fn index(&self, counter: Counter) -> &Tokens {
        &self.counts[counter as usize]
    }
}

/// The usage of some requests, their number and their cost.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spend {
    pub usage: Option<Usage>,
    /// The number of requests. It is `None` if the trace records none, which does not prove that
    /// none was made.
    pub requests: Option<u64>,
    /// The cost, or `None` if any part of the usage has no price.
    #[serde(rename = "cost_usd")]
    pub cost: Option<Money>,
}

impl Spend {
    pub fn zero() -> Spend {
        Spend { usage: Some(Usage::zero()), requests: Some(0), cost: Some(Money::ZERO) }
    }

    pub fn of_request(usage: Usage, cost: Option<Money>) -> Spend {
        Spend { usage: Some(usage), requests: Some(1), cost }
    }

    #[inline]
    pub fn add(&mut self, other: &Spend) {
        if other.usage.is_some() {
            let so_far = if self.usage.is_some() { self.cost } else { Some(Money::ZERO) };
            self.cost = so_far.zip(other.cost).map(|(so_far, cost)| so_far + cost);
        }
        add_known(&mut self.usage, other.usage);
        if let Some(requests) = other.requests {
            self.requests = Some(self.requests.unwrap_or(0).saturating_add(requests));
        }
    }

    /// Returns the input tokens, or 0 if there is no usage.
    pub fn input(&self) -> Tokens {
        self.usage.map_or(0, |usage| usage[Counter::Input])
    }
}

/// Adds `term` to `sum` if it is known. The sum stays `None` until some term is known.
#[inline]
pub fn add_known<T: Add<Output = T> + Copy>(sum: &mut Option<T>, term: Option<T>) {
    if let Some(term) = term {
        *sum = Some(sum.map_or(term, |sum| sum + term));
    }
}
