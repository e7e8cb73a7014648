//! The five token counters.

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

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// 0 where a counter is not reported.
    counts: [Tokens; COUNTERS],
    reported: [bool; COUNTERS],
}

/// A usage object as it was read.
#[derive(Clone, Copy, Default)]
pub(super) enum Reported {
    #[default]
    Nothing,
    Usage(Usage),
    /// A counter was negative, fractional, too large, or not a number.
    Damaged,
}

/// The error of a record whose usage is [`Reported::Damaged`].
pub(super) struct BadCounter;

impl Reported {
    pub fn read(json: &mut Scanner) -> Result<Reported> {
        let is_object = json.peek()? == b'{';
        let mut numbers = [Number::Null; COUNTERS];
        let mut members = json.object()?;
        while let Some(key) = members.next(json)? {
            let counter = match &*key {
                b"input_tokens" => Counter::Input,
                b"cached_input_tokens" => Counter::Cached,
                b"cache_write_input_tokens" => Counter::CacheWrite,
                b"output_tokens" => Counter::Output,
                b"reasoning_output_tokens" => Counter::Reasoning,
                _ => {
                    json.skip()?;
                    continue;
                }
            };
            numbers[counter as usize] = json.number()?;
        }
        Ok(if is_object { Reported::from_numbers(numbers) } else { Reported::Nothing })
    }

    fn from_numbers(numbers: [Number; COUNTERS]) -> Reported {
        let mut usage = Usage::default();
        for (index, number) in numbers.into_iter().enumerate() {
            match number.whole::<u64>() {
                Some(count) => (usage.counts[index], usage.reported[index]) = (count.into(), true),
                None if number == Number::Null => {}
                None => return Reported::Damaged,
            }
        }
        Reported::Usage(usage)
    }

    pub fn checked(self) -> std::result::Result<Option<Usage>, BadCounter> {
        match self {
            Reported::Nothing => Ok(None),
            Reported::Usage(usage) => Ok(Some(usage)),
            Reported::Damaged => Err(BadCounter),
        }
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
        let mut result = Usage::default();
        for index in (0..COUNTERS).filter(|&index| self.reported[index] && other.reported[index]) {
            result.counts[index] = operation(self.counts[index], other.counts[index]);
            result.reported[index] = true;
        }
        result
    }
}

/// A counter's value, 0 if it is not reported.
impl std::ops::Index<Counter> for Usage {
    type Output = Tokens;

    fn index(&self, counter: Counter) -> &Tokens {
        &self.counts[counter as usize]
    }
}
