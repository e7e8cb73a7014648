//! The five token counters.

use std::array::from_fn;

use crate::json::{Number, Result, Scanner};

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

const COUNTERS: usize = 5;
const USUAL_KEYS: &[&[u8]] = &[
    b"input_tokens",
    b"cached_input_tokens",
    b"output_tokens",
    b"reasoning_output_tokens",
    b"total_tokens",
];

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// 0 where a counter is not reported.
    counts: [Tokens; COUNTERS],
    reported: [bool; COUNTERS],
}

/// A usage object as it was read.
#[derive(Clone, Copy, Default)]
pub(super) struct Reported {
    counts: [u64; COUNTERS],
    readings: [Reading; COUNTERS],
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Reading {
    #[default]
    Missing,
    Whole,
    /// Negative, fractional, too large, or not a number.
    Bad,
}

/// The error of a record that has a counter which is no count.
pub(super) struct BadCounter;

impl Reported {
    #[inline(never)]
    pub fn read(&mut self, json: &mut Scanner) -> Result<()> {
        *self = Reported::default();
        let mut members = json.object();
        while let Some(key) = members.next_of(USUAL_KEYS, json)? {
            self.read_member(key, json)?;
        }
        Ok(())
    }

    /// Also reads the Python SDK's `{last, total}`, of which `total` matches the other SDK's figure.
    pub fn read_flat_or_total(&mut self, json: &mut Scanner) -> Result<()> {
        *self = Reported::default();
        let mut members = json.object();
        while let Some(key) = members.next(json)? {
            if key == b"total" && json.peek()? == b'{' {
                self.read(json)?
            } else {
                self.read_member(key, json)?
            }
        }
        Ok(())
    }

    /// Reads the value of `key` if that is a counter, and skips it otherwise.
    #[inline(always)]
    pub fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<()> {
        let counter = match key {
            b"input_tokens" | b"inputTokens" => Counter::Input,
            b"cached_input_tokens" | b"cachedInputTokens" => Counter::Cached,
            b"cache_write_input_tokens" | b"cacheWriteInputTokens" => Counter::CacheWrite,
            b"output_tokens" | b"outputTokens" => Counter::Output,
            b"reasoning_output_tokens" | b"reasoningOutputTokens" => Counter::Reasoning,
            _ => return json.skip(),
        } as usize;
        let number = json.number()?;
        (self.counts[counter], self.readings[counter]) = match number.whole() {
            Some(count) => (count, Reading::Whole),
            None if number == Number::Null => (0, Reading::Missing),
            None => (0, Reading::Bad),
        };
        Ok(())
    }

    pub fn is_damaged(&self) -> bool {
        self.readings.contains(&Reading::Bad)
    }

    /// Whether it is damaged, or has counters but not the input, without which no request adds up.
    pub fn is_no_request(&self) -> bool {
        let lacks_input = self.readings[Counter::Input as usize] == Reading::Missing;
        self.is_damaged() || (lacks_input && self.readings.contains(&Reading::Whole))
    }

    /// `None` if there is no counter at all.
    #[inline]
    pub fn get(&self) -> Option<Usage> {
        let reported = self.readings.map(|reading| reading == Reading::Whole);
        (reported != [false; COUNTERS])
            .then(|| Usage { counts: self.counts.map(Tokens::from), reported })
    }

    pub fn checked(&self) -> std::result::Result<Option<Usage>, BadCounter> {
        if self.is_damaged() { Err(BadCounter) } else { Ok(self.get()) }
    }
}

pub struct TokenCount {
    pub total: Usage,
    /// The latest request's.
    pub last: Usage,
    pub window_tokens: Option<u64>,
}

/// The `info` of a `token_count`, as it was read.
#[derive(Default)]
pub(super) struct Info {
    total: Reported,
    last: Reported,
    window_tokens: Option<u64>,
}

impl Info {
    pub fn read(&mut self, json: &mut Scanner) -> Result<()> {
        *self = Info::default();
        let mut members = json.object();
        while let Some(key) = members.next_of(&[b"total_token_usage", b"last_token_usage"], json)? {
            match key {
                b"total_token_usage" => self.total.read(json)?,
                b"last_token_usage" => self.last.read(json)?,
                b"model_context_window" => self.window_tokens = json.number()?.whole(),
                _ => json.skip()?,
            }
        }
        Ok(())
    }

    pub fn is_damaged(&self) -> bool {
        self.total.is_damaged() || self.last.is_no_request()
    }

    pub fn get(&self) -> Option<TokenCount> {
        Some(TokenCount {
            total: self.total.get()?,
            last: self.last.get()?,
            window_tokens: self.window_tokens,
        })
    }
}

impl Usage {
    /// `None` if the release does not report this counter.
    pub fn get(&self, counter: Counter) -> Option<Tokens> {
        self.reported[counter as usize].then_some(self[counter])
    }

    pub fn uncached(&self) -> Option<Tokens> {
        Some((self.get(Counter::Input)? - self.get(Counter::Cached)?).max(0))
    }

    /// Whether the counters are equal, a missing one being 0.
    pub fn same_counts(&self, other: &Usage) -> bool {
        self.counts.iter().eq(&other.counts)
    }

    pub fn is_zero(&self) -> bool {
        self[Counter::Input] == 0 && self[Counter::Output] == 0
    }

    /// Adds this to a sum that may have no terms yet.
    pub fn add_to(&self, sum: &mut Option<Usage>) {
        *sum = Some(sum.map_or(*self, |sum| sum.combine(self, |a, b| a + b)));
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
    fn combine(&self, other: &Usage, operation: impl Fn(Tokens, Tokens) -> Tokens) -> Usage {
        let reported: [bool; COUNTERS] =
            from_fn(|index| self.reported[index] & other.reported[index]);
        let count = |index| {
            if reported[index] { operation(self.counts[index], other.counts[index]) } else { 0 }
        };
        Usage { counts: from_fn(count), reported }
    }
}

/// A counter's value, 0 if it is not reported.
impl std::ops::Index<Counter> for Usage {
    type Output = Tokens;

    fn index(&self, counter: Counter) -> &Tokens {
        &self.counts[counter as usize]
    }
}
