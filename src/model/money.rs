//! Dollars, and what a request costs.

use std::ops::{Add, AddAssign, Sub};

use super::usage::{Counter, Tokens, Usage};

/// An amount in units of 10⁻¹⁸ dollars. Whole numbers make a sum the same in any order, and this
/// unit is fine enough for one token's share of a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money(i128);

const PRINTED_DECIMALS: u32 = 10;
const UNITS_PER_PRINTED: i128 = 10i128.pow(18 - PRINTED_DECIMALS);

impl Money {
    pub const ZERO: Money = Money(0);

    pub fn from_dollars(dollars: f64) -> Money {
        let printed = (dollars * 10f64.powi(PRINTED_DECIMALS as i32)).round();
        Money(printed as i128).times(UNITS_PER_PRINTED)
    }

    /// Returns the price of one token, given the price of a million.
    pub fn per_token(dollars_per_million: f64) -> Money {
        Money::from_dollars(dollars_per_million).divided_by(1_000_000)
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / 1e18
    }

    /// Returns the dollars, rounded to the decimals that a line shows.
    pub fn printed_dollars(self) -> f64 {
        let printed =
            self.0.saturating_add(self.0.signum() * UNITS_PER_PRINTED / 2) / UNITS_PER_PRINTED;
        printed as f64 / 10f64.powi(PRINTED_DECIMALS as i32)
    }

    #[inline]
    pub fn times(self, count: Tokens) -> Money {
        match (i64::try_from(self.0), i64::try_from(count)) {
            // The product of two 64-bit numbers always fits in 128 bits, so this common case needs
            // no slow check for overflow.
            (Ok(units), Ok(count)) => Money(i128::from(units) * i128::from(count)),
            _ => Money(self.0.saturating_mul(count)),
        }
    }

    /// Divides the amount by `count`. Returns zero if `count` is zero.
    pub fn divided_by(self, count: Tokens) -> Money {
        Money(self.0.checked_div(count).unwrap_or(0))
    }

    pub fn scaled(self, factor: f64) -> Money {
        Money((self.0 as f64 * factor) as i128)
    }
}

impl Add for Money {
    type Output = Money;

    fn add(self, other: Money) -> Money {
        Money(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Money {
    fn add_assign(&mut self, other: Money) {
        *self = *self + other;
    }
}

impl Sub for Money {
    type Output = Money;

    fn sub(self, other: Money) -> Money {
        Money(self.0.saturating_sub(other.0))
    }
}

/// A sum of money that becomes unknown as soon as one of its terms has no price.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cost {
    #[default]
    NoTerms,
    Known(Money),
    Unpriced,
}

impl Cost {
    pub fn add(&mut self, term: Option<Money>) {
        *self = match (*self, term) {
            (Cost::NoTerms, Some(term)) => Cost::Known(term),
            (Cost::Known(sum), Some(term)) => Cost::Known(sum + term),
            _ => Cost::Unpriced,
        };
    }

    pub fn known(self) -> Option<Money> {
        match self {
            Cost::Known(sum) => Some(sum),
            Cost::NoTerms | Cost::Unpriced => None,
        }
    }
}

/// The price of one token of each kind.
#[derive(Clone, Copy)]
pub struct Rates {
    pub uncached: Money,
    pub cached: Money,
    pub cache_write: Money,
    pub output: Money,
}

impl Rates {
    /// Returns the cost of the input that was not cached, cache writes included.
    pub fn uncached_cost(&self, usage: &Usage) -> Money {
        let uncached = usage.uncached().unwrap_or(0);
        let written = usage[Counter::CacheWrite].min(uncached);
        self.cache_write.times(written) + self.uncached.times(uncached - written)
    }

    pub fn input_cost(&self, usage: &Usage) -> Money {
        self.uncached_cost(usage)
            + self.cached.times(usage[Counter::Cached].min(usage[Counter::Input]))
    }

    /// Returns the cost of `usage`, or `None` if it lacks a counter that the price depends on.
    pub fn cost(&self, usage: &Usage) -> Option<Money> {
        let cost = || self.input_cost(usage) + self.output.times(usage[Counter::Output]);
        usage.can_be_priced().then(cost)
    }
}

/// The service tier that has the standard prices.
pub const DEFAULT_TIER: &str = "default";

/// Returns whether two names stand for one service tier. Codex's settings say `fast` for the tier
/// that the API calls `priority`.
pub fn same_tier(one: &str, other: &str) -> bool {
    let is_fast = |name: &str| ["fast", "priority"].iter().any(|it| it.eq_ignore_ascii_case(name));
    one.eq_ignore_ascii_case(other) || (is_fast(one) && is_fast(other))
}

/// The prices of one model in one service tier.
#[derive(Clone, Copy)]
pub struct Tariff {
    pub rates: Rates,
    /// The long-context threshold and rates. A request with more input tokens than the threshold is
    /// billed entirely at these rates.
    pub long: Option<(Tokens, Rates)>,
}

impl Tariff {
    pub fn rates_at(&self, input: Tokens) -> &Rates {
        self.long.as_ref().filter(|(limit, _)| input > *limit).map_or(&self.rates, |long| &long.1)
    }

    pub fn request_cost(&self, usage: &Usage) -> Option<Money> {
        self.rates_at(usage[Counter::Input]).cost(usage)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_is_printed_as_it_was_read() {
        for text in ["0", "3", "0.0000000125", "-0.5", "1234.0567"] {
            assert_eq!(
                Money::from_dollars(text.parse().unwrap()).printed_dollars().to_string(),
                text
            );
        }
        assert_eq!(Money::from_dollars(2.0).divided_by(3).printed_dollars(), 0.6666666667);
    }
}
