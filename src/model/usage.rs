//! The five token counters.

use std::array::from_fn;
use std::ops::{Add, Index};

/// A counter is at most `u64::MAX`, so no input is long enough to make a sum of these wrap.
pub type Tokens = i128;

#[derive(Clone, Copy)]
pub enum Counter {
    Input,
    /// Part of the input.
    Cached,
    /// Part of the input that was not cached.
    CacheWrite,
    Output,
    /// Part of the output.
    Reasoning,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// 0 where a counter is not reported.
    counts: [Tokens; Usage::COUNTERS],
    reported: [bool; Usage::COUNTERS],
}

impl Usage {
    pub const COUNTERS: usize = 5;

    pub fn zero() -> Usage {
        Usage { counts: [0; Usage::COUNTERS], reported: [true; Usage::COUNTERS] }
    }

    /// `None` if the release does not report this counter.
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

    /// Whether it has every counter that a price depends on.
    pub fn can_be_priced(&self) -> bool {
        self.uncached().and(self.get(Counter::Output)).is_some()
    }

    /// Whether the counters are equal, a missing one being 0.
    pub fn same_counts(&self, other: &Usage) -> bool {
        self.counts.iter().eq(&other.counts)
    }

    pub fn is_zero(&self) -> bool {
        self[Counter::Input] == 0 && self[Counter::Output] == 0
    }

    /// What was spent since the running total was `earlier`, if the difference is a possible usage.
    pub fn since(&self, earlier: &Usage) -> Option<Usage> {
        let spent = self.combine(earlier, |a, b| a - b);
        let possible = spent[Counter::Input] > 0
            && spent[Counter::Cached] <= spent[Counter::Input]
            && spent.counts.iter().all(|&count| count >= 0);
        possible.then_some(spent)
    }

    /// A counter that either side lacks is unknown in the result.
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

/// A counter's value, 0 if it is not reported.
impl Index<Counter> for Usage {
    type Output = Tokens;

    fn index(&self, counter: Counter) -> &Tokens {
        &self.counts[counter as usize]
    }
}

/// Adds to a sum of what is known, which stays `None` until a term is.
#[inline]
pub fn add_known<T: Add<Output = T> + Copy>(sum: &mut Option<T>, term: Option<T>) {
    if let Some(term) = term {
        *sum = Some(sum.map_or(term, |sum| sum + term));
    }
}
