//! The ledger says how many tokens of each category the context holds.
//!
//! No trace records tokens per item. But a model is sent its whole context with every request, so
//! the growth of the input from one request to the next measures what was added in between. The
//! ledger shares that growth among the new items, in proportion to estimates from their lengths.
//! Its categories therefore always sum to the last request's input.
//!
//! # An example
//!
//! A thread starts with a prompt that is estimated at 100 tokens. Its first request is billed for
//! 9,100 input tokens, so the 9,000 that no item shows are the `baseline`. The response has 50
//! output tokens, 20 of them reasoning, and it calls two tools. Their results are estimated at 100
//! and 200 tokens. The second request is billed for 9,650.
//!
//! | Step | Change | Sum |
//! |---|---|--:|
//! | The first request | `baseline` 9,000, `user` 100 | 9,100 |
//! | Its output joins the context | `assistant` 30, `reasoning` 20 | 9,150 |
//! | The growth of 500 is shared 1 : 2 | `command_output` 166, `tool_output` 334 | 9,650 |
//!
//! A growth of 5,000 would be more than these two results can explain. They would then keep their
//! estimates, and the other 4,700 tokens would be `unexplained`.
//!
//! The provider can also drop earlier reasoning and search results, which no record shows. The
//! ledger takes them out when the input fits better without them.

use std::mem;

use crate::model::Category::{self, *};
use crate::model::event::Volume;
use crate::model::{ByCategory, Tokens};

/// A kind of text. Each value is the number of bytes that make 100 tokens of that kind, as measured
/// with the `o200k_base` tokenizer.
#[derive(Clone, Copy)]
pub enum TextKind {
    BaseInstructions = 485,
    Injected = 430,
    Prompt = 400,
    Output = 360,
}

/// The estimate of the tokens in one image.
const IMAGE_TOKENS: u64 = 1000;
/// The growth of the input is shared among the new items only if their estimates are at most this
/// many times the growth. The margin is wide, because a rollout can hold much more of an output
/// than Codex sent to the model.
const MAX_OVERESTIMATE: Tokens = 8;
/// The growth of the input is shared among the new items only if it is at most this many times
/// their estimates. Estimates can be that low, because a token can be a single byte.
const MAX_UNDERESTIMATE: Tokens = 4;
/// A growth of up to this many tokens is never rejected as too large, because the tokens that frame
/// a very short item can outnumber those of its text.
const SMALL_GROWTH: Tokens = 64;

impl TextKind {
    pub fn of(category: Category) -> TextKind {
        match category {
            User => TextKind::Prompt,
            CommandOutput | ToolOutput => TextKind::Output,
            _ => TextKind::Injected,
        }
    }

    /// Estimates the tokens of bare text.
    #[inline]
    pub fn text_tokens(self, bytes: u64) -> Tokens {
        (bytes.saturating_mul(100) / self as u64).into()
    }

    /// Estimates the tokens of an item, with its images and the tokens that frame it.
    #[inline]
    pub fn estimate(self, volume: Volume) -> Tokens {
        let framing = match self {
            TextKind::Output => 9,
            TextKind::Prompt => 4,
            TextKind::BaseInstructions | TextKind::Injected => 2 * volume.parts,
        };
        self.text_tokens(volume.text_bytes) + Tokens::from(framing + IMAGE_TOKENS * volume.images)
    }
}

/// What a request was billed for.
#[derive(Clone, Copy, Default)]
pub struct BilledTokens {
    pub input: Tokens,
    pub output: Tokens,
    /// The part of the output that was reasoning.
    pub reasoning: Tokens,
    /// Whether the provider searched the web during the request, and billed the results as input.
    pub hosted_search: bool,
}

/// Something that a request sends for the first time.
pub struct Addition<T> {
    pub category: Category,
    /// The size in tokens. It starts as an estimate from the length, and [`Ledger::request`]
    /// replaces it with a share of the input's measured growth if that growth is plausible.
    pub tokens: Tokens,
    pub item: T,
}

/// Says what the provider silently removed from the context before a request.
#[derive(Clone, Copy)]
pub struct Dropped {
    pub reasoning: bool,
    pub search_results: bool,
}

/// The tokens of each category that the context held at the last request.
#[derive(Clone, Copy)]
pub struct Ledger {
    held: ByCategory,
    previous: BilledTokens,
    /// The category of any content that the trace does not show, such as the baseline or the
    /// summary of a compaction. The next request's input reveals its size.
    unmeasured: Option<Category>,
}

impl Default for Ledger {
    fn default() -> Ledger {
        Ledger {
            held: ByCategory::default(),
            previous: BilledTokens::default(),
            unmeasured: Some(Baseline),
        }
    }
}

impl Ledger {
    /// Returns the last request's input by category.
    pub fn held(&self) -> &ByCategory {
        &self.held
    }

    /// Returns the last request's output, which joins the context with the next request.
    pub fn last_output(&self) -> Tokens {
        self.previous.output
    }

    /// Returns how many tokens a request's `input` differs from the input that this ledger
    /// predicts, given `expected` new tokens. It allows for dropped reasoning and search results.
    pub fn misfit(&self, input: Tokens, expected: Tokens) -> Tokens {
        let surplus = input - expected - self.held.total() - self.previous.output;
        let reasoning = self.held[Reasoning] + self.previous.reasoning;
        best_fit(surplus, reasoning).min(best_fit(surplus + self.held[WebSearch], reasoning))
    }

    /// Applies a compaction, which removes everything from the context except the baseline (the
    /// instructions and tool definitions that every request sends).
    pub fn compact(&mut self) {
        let baseline = self.held[Baseline];
        *self = Ledger { unmeasured: self.unmeasured.or(Some(Compaction)), ..Ledger::default() };
        self.held[Baseline] = baseline;
    }

    /// Enters a request, and gives each of its `additions` its final size.
    pub fn request<T>(&mut self, bill: BilledTokens, additions: &mut [Addition<T>]) -> Dropped {
        let previous = mem::replace(&mut self.previous, bill);
        self.held[Reasoning] += previous.reasoning;
        self.held[Assistant] += previous.output - previous.reasoning;

        let expected: Tokens = additions.iter().map(|new| new.tokens).sum();
        let mut growth = bill.input - self.held.total();
        let has_prompt = additions.iter().any(|new| new.category == User);
        let dropped = self.what_was_dropped(growth - expected, has_prompt, bill.hosted_search);
        if dropped.reasoning {
            growth += mem::take(&mut self.held[Reasoning]);
        }
        if dropped.search_results {
            growth += mem::take(&mut self.held[WebSearch]);
        }

        let is_plausible = expected > 0
            && expected <= MAX_OVERESTIMATE * growth
            && growth <= SMALL_GROWTH.max(MAX_UNDERESTIMATE * expected);
        if bill.hosted_search {
            self.held[WebSearch] += growth - expected;
        } else if let Some(unmeasured) = self.unmeasured.take() {
            self.held[unmeasured] += growth - expected;
        } else if is_plausible {
            share(growth, expected, additions.iter_mut().map(|new| &mut new.tokens));
        } else {
            self.held[Unexplained] += growth - expected;
        }
        for new in additions {
            self.held[new.category] += new.tokens;
        }

        // The steps above can leave a category negative, which only `unexplained` may be. So a
        // negative amount is moved from the first category of each pair to the second.
        for (from, to) in
            [(Compaction, Baseline), (Baseline, Unexplained), (WebSearch, Unexplained)]
        {
            if self.held[from] < 0 {
                self.held[to] += mem::take(&mut self.held[from]);
            }
        }
        dropped
    }

    /// Infers whether the provider dropped earlier reasoning or search results. `surplus` is the
    /// billed input minus the input that was expected, so a drop makes it negative.
    fn what_was_dropped(&self, surplus: Tokens, has_prompt: bool, has_searched: bool) -> Dropped {
        if has_searched {
            // This request added search results of unknown size, which can mask a drop. Earlier
            // results count as dropped at a new prompt, or if the input is smaller than expected.
            return Dropped { reasoning: false, search_results: has_prompt || surplus < 0 };
        }
        // Reasoning is dropped only at a new prompt.
        let reasoning = if has_prompt { self.held[Reasoning] } else { 0 };
        let results = self.held[WebSearch];
        // If the request that searched also sent unmeasured content, such as the baseline, that
        // content was counted as search results. They are taken out, so that it can be measured.
        let search_results = results > 0
            && (self.unmeasured.is_some()
                || best_fit(surplus + results, reasoning) < best_fit(surplus, reasoning));
        let surplus = if search_results { surplus + results } else { surplus };
        Dropped { reasoning: (surplus + reasoning).abs() < surplus.abs(), search_results }
    }
}

/// Returns the error of the better of two explanations for `surplus`: that the `droppable` tokens
/// were kept, or that they were dropped.
fn best_fit(surplus: Tokens, droppable: Tokens) -> Tokens {
    surplus.abs().min((surplus + droppable).abs())
}

/// Divides `total` in proportion to the weights, which sum to `all`, and replaces each weight with
/// its share. Rounding the running sum makes the shares add up exactly.
pub fn share<'a>(total: Tokens, all: Tokens, weights: impl Iterator<Item = &'a mut Tokens>) {
    let mut weight_so_far = 0;
    let mut given = 0;
    for weight in weights {
        weight_so_far += *weight;
        let due =
            if weight_so_far == all { total } else { total.saturating_mul(weight_so_far) / all };
        *weight = due - given;
        given = due;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Enters a request, and returns the additions' tokens.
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
        let mut ledger = Ledger::default();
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
        for (growth, tokens) in [(99, 800), (100, 100), (3_200, 3_200), (3_201, 800), (-500, 800)] {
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
    fn search_results_stay_until_the_input_fits_better_without_them() {
        let mut ledger = started(0, 0);
        request(&mut ledger, BilledTokens { hosted_search: true, ..input(15_120) }, &[(User, 20)]);
        assert_eq!(held(&ledger), [(Baseline, 9_000), (User, 120), (WebSearch, 6_000)]);
        request(&mut ledger, input(15_120), &[]);
        assert_eq!(ledger.held()[WebSearch], 6_000);
        request(&mut ledger, input(9_120), &[]);
        assert_eq!(held(&ledger), [(Baseline, 9_000), (User, 120)]);
    }

    #[test]
    fn a_prompt_can_drop_reasoning_or_search_results_or_both() {
        for (reasoning, results) in [(0, 0), (5_000, 0), (0, 6_000), (5_000, 6_000)] {
            let mut ledger = started(5_000, 5_000);
            request(&mut ledger, BilledTokens { hosted_search: true, ..input(20_100) }, &[]);
            request(&mut ledger, input(9_140 + reasoning + results), &[(User, 40)]);
            let left = [Reasoning, WebSearch, Unexplained].map(|category| ledger.held()[category]);
            assert_eq!(left, [reasoning, results, 0]);
        }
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
