//! The context by category, kept equal to each request's input tokens.
//!
//! No trace records tokens per item. But a model is sent its whole context every time, so the growth
//! of the input from one request to the next measures what was added in between.

use std::mem;

use crate::model::Category::{self, *};
use crate::model::event::Volume;
use crate::model::{ByCategory, Tokens};

/// Four bytes to a token, ten tokens of framing for each part, and a thousand for an image.
pub fn estimate(volume: Volume) -> Tokens {
    Tokens::from(volume.text_bytes / 4)
        + 10 * Tokens::from(volume.parts)
        + 1000 * Tokens::from(volume.images)
}

/// What a request was billed for.
#[derive(Clone, Copy, Default)]
pub struct BilledTokens {
    pub input: Tokens,
    pub output: Tokens,
    /// Part of the output.
    pub reasoning: Tokens,
    /// The provider searched the web, and the results are in this request's input only.
    pub hosted_search: bool,
}

/// Something that a request sends for the first time.
pub struct Addition<T> {
    pub category: Category,
    /// An estimate from its size, which [`Ledger::request`] replaces with its share of the growth.
    pub tokens: Tokens,
    pub item: T,
}

#[derive(Clone, Copy)]
pub struct Ledger {
    held: ByCategory,
    previous: BilledTokens,
    /// The context has a part that no item shows, and whose size the next request will tell.
    unmeasured: Option<Category>,
}

impl Ledger {
    pub fn new() -> Ledger {
        Ledger {
            held: ByCategory::default(),
            previous: BilledTokens::default(),
            unmeasured: Some(Baseline),
        }
    }

    /// After a request, this sums to its input.
    pub fn held(&self) -> &ByCategory {
        &self.held
    }

    /// It joins the context with the next request.
    pub fn last_output(&self) -> Tokens {
        self.previous.output
    }

    /// How far a request's `input` is from what this ledger and the `expected` additions come to.
    pub fn misfit(&self, input: Tokens, expected: Tokens) -> Tokens {
        let surplus = input - expected - self.held.total() - self.previous.output;
        let without_reasoning = surplus + self.held[Reasoning] + self.previous.reasoning;
        surplus.abs().min(without_reasoning.abs())
    }

    pub fn compact(&mut self) {
        let baseline = self.held[Baseline];
        *self = Ledger { unmeasured: self.unmeasured.or(Some(Compaction)), ..Ledger::new() };
        self.held[Baseline] = baseline;
    }

    /// Enters a request. True if the model dropped its earlier reasoning.
    pub fn request<T>(&mut self, bill: BilledTokens, additions: &mut [Addition<T>]) -> bool {
        let previous = mem::replace(&mut self.previous, bill);
        self.held[WebSearch] = 0;
        self.held[Reasoning] += previous.reasoning;
        self.held[Assistant] += previous.output - previous.reasoning;

        let expected: Tokens = additions.iter().map(|new| new.tokens).sum();
        let mut growth = bill.input - self.held.total();
        let dropped_reasoning = !bill.hosted_search
            && additions.iter().any(|new| new.category == User)
            && (growth + self.held[Reasoning] - expected).abs() < (growth - expected).abs();
        if dropped_reasoning {
            growth += mem::take(&mut self.held[Reasoning]);
        }

        if bill.hosted_search {
            self.held[WebSearch] += growth - expected;
        } else if let Some(unmeasured) = self.unmeasured.take() {
            self.held[unmeasured] += growth - expected;
        } else if expected > 0 && expected <= 8 * growth && growth <= 3 * expected {
            share(growth, expected, additions.iter_mut().map(|new| &mut new.tokens));
        } else {
            self.held[Unexplained] += growth - expected;
        }
        for new in additions {
            self.held[new.category] += new.tokens;
        }

        for (from, to) in
            [(Compaction, Baseline), (Baseline, Unexplained), (WebSearch, Unexplained)]
        {
            if self.held[from] < 0 {
                self.held[to] += mem::take(&mut self.held[from]);
            }
        }
        dropped_reasoning
    }
}

/// Divides `total` in proportion to the weights, which sum to `all`, and puts each share in its
/// weight's place. Rounding the running sum makes the shares add up exactly.
pub fn share<'a>(total: Tokens, all: Tokens, weights: impl Iterator<Item = &'a mut Tokens>) {
    let (mut weight_so_far, mut given) = (0, 0);
    for weight in weights {
        weight_so_far += *weight;
        let due =
            if weight_so_far == all { total } else { total.saturating_mul(weight_so_far) / all };
        *weight = due - mem::replace(&mut given, due);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Enters a request, and gives the additions' tokens.
    fn request(ledger: &mut Ledger, bill: BilledTokens, new: &[(Category, Tokens)]) -> Vec<Tokens> {
        let addition = |&(category, tokens)| Addition { category, tokens, item: () };
        let mut additions: Vec<_> = new.iter().map(addition).collect();
        ledger.request(bill, &mut additions);
        assert_eq!(ledger.held().total(), bill.input);
        additions.iter().map(|new| new.tokens).collect()
    }

    fn input(input: Tokens) -> BilledTokens {
        BilledTokens { input, ..BilledTokens::default() }
    }

    /// A ledger after a first request of 9,000 unseen tokens and a prompt of 100.
    fn started(output: Tokens, reasoning: Tokens) -> Ledger {
        let mut ledger = Ledger::new();
        request(&mut ledger, BilledTokens { output, reasoning, ..input(9_100) }, &[(User, 100)]);
        ledger
    }

    fn held(ledger: &Ledger) -> Vec<(Category, Tokens)> {
        ledger.held().iter().collect()
    }

    #[test]
    fn growth_beyond_the_models_own_output_is_shared_by_weight() {
        let mut ledger = started(50, 20);
        let new = [(CommandOutput, 100), (ToolOutput, 200)];
        assert_eq!(request(&mut ledger, input(9_150 + 500), &new), [166, 334]);
        let expected = [
            (Baseline, 9_000),
            (User, 100),
            (Assistant, 30),
            (Reasoning, 20),
            (CommandOutput, 166),
            (ToolOutput, 334),
        ];
        assert_eq!(held(&ledger), expected);
    }

    #[test]
    fn implausible_growth_is_unexplained_and_never_spread() {
        for (growth, tokens) in [(99, 800), (100, 100), (2_400, 2_400), (2_401, 800), (-500, 800)] {
            let mut ledger = started(0, 0);
            assert_eq!(
                request(&mut ledger, input(9_100 + growth), &[(CommandOutput, 800)]),
                [tokens]
            );
            assert_eq!(ledger.held()[Unexplained], growth - tokens);
        }
    }

    #[test]
    fn reasoning_is_dropped_only_at_a_prompt_that_shows_it() {
        for (category, growth, reasoning) in
            [(User, 40, 0), (User, 740, 700), (ToolOutput, 40, 700)]
        {
            let mut ledger = started(700, 700);
            request(&mut ledger, input(9_100 + growth), &[(category, 40)]);
            assert_eq!(ledger.held()[Reasoning], reasoning);
        }
    }

    #[test]
    fn search_results_last_one_request() {
        let mut ledger = started(0, 0);
        request(&mut ledger, BilledTokens { hosted_search: true, ..input(15_120) }, &[(User, 20)]);
        assert_eq!(held(&ledger), [(Baseline, 9_000), (User, 120), (WebSearch, 6_000)]);
        request(&mut ledger, input(9_120), &[]);
        assert_eq!(held(&ledger), [(Baseline, 9_000), (User, 120)]);
    }

    #[test]
    fn compaction_keeps_the_baseline_unless_the_context_is_smaller_than_that() {
        for (size, expected) in
            [(9_500, &[(Baseline, 9_000), (Compaction, 500)][..]), (8_000, &[(Baseline, 8_000)])]
        {
            let mut ledger = started(50, 20);
            ledger.compact();
            request(&mut ledger, input(size), &[]);
            assert_eq!(held(&ledger), expected);
        }
    }
}
