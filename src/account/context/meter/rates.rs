//! What one token cost in one request.

use crate::model::{Counter, Money, Tariff, Tokens, Usage};

#[derive(Default)]
pub struct TokenRates {
    /// Sent for the first time.
    pub new: Money,
    pub old: Money,
    pub output: Money,
}

impl TokenRates {
    /// The new tokens take the uncached part first. The old ones share the rest evenly, so a cache
    /// miss falls on what was sent again.
    pub fn of(usage: &Usage, new_tokens: Tokens, tariff: &Tariff) -> TokenRates {
        let (input, uncached) = (usage[Counter::Input], usage.uncached().unwrap_or(0));
        let rates = tariff.rates_at(input);
        let (all, output) = (rates.input_cost(usage), rates.output);
        if new_tokens >= input {
            return TokenRates { new: all.divided_by(input), old: all.divided_by(input), output };
        }
        let new = match new_tokens - uncached {
            ..=0 => rates.uncached_cost(usage).divided_by(uncached),
            cached => {
                (rates.uncached_cost(usage) + rates.cached.times(cached)).divided_by(new_tokens)
            }
        };
        TokenRates {
            new,
            old: (all - new.times(new_tokens)).divided_by(input - new_tokens),
            output,
        }
    }
}
