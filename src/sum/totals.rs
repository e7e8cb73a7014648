//! What all tables of a bill share: its sums, and how far they can be trusted.

use std::collections::BTreeSet;

use crate::model::{Counter, Figures, Money, Role, Scope, Tokens, Usage};
use crate::redact::Printable;

const MAX_UNPRICED_MODELS: usize = 16;

/// How finely the tokens of a call are known. Each tells more than the one before.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Sums,
    Categories,
    #[default]
    Items,
}

#[derive(Default)]
pub struct Totals {
    pub figures: Figures,
    /// The input of which it is unknown how much was cached.
    pub input_without_cached: Tokens,
    /// `None` among them if some usage names no model.
    pub unpriced_models: BTreeSet<Option<Printable>>,
    /// The part of the cost that lines were stored with, at the prices of that time.
    pub stored_cost: Money,
    /// That of the call of which least is known.
    pub detail: Detail,
    /// The input of subagents and reviewers, and the part of it of which only sums are known.
    pub delegated_input: Tokens,
    pub delegated_input_as_sums: Tokens,
    /// A line that may have held usage could not be read.
    pub may_be_short: bool,
    /// SDK calls that show subagents at work, whose usage is nowhere among the inputs.
    pub calls_without_subagents: u64,
    /// Calls that `--since` or `--until` left out because they have no time.
    pub calls_without_time: u64,
    /// Calls whose usage is a running total, of a thread that has been counted before.
    pub calls_with_running_total: u64,
}

impl Totals {
    /// Adds some usage, and gives its figures.
    pub(super) fn count(
        &mut self,
        scope: &Scope,
        usage: Option<&Usage>,
        cost: Option<Money>,
        requests: Option<Tokens>,
    ) -> Figures {
        let figures = Figures::of_usage(usage, cost, requests);
        self.figures.add(&figures);
        let input = figures.input.unwrap_or(0);
        if usage.is_some_and(|usage| usage.get(Counter::Cached).is_none()) {
            self.input_without_cached += input;
        }
        if scope.role.is_some_and(|role| role != Role::Main) {
            self.delegated_input += input;
        }
        if figures.unpriced_tokens > 0 && self.unpriced_models.len() < MAX_UNPRICED_MODELS {
            self.unpriced_models.insert(scope.model.clone());
        }
        figures
    }

    /// Whether every request that is counted could be replayed.
    pub fn has_all_requests(&self) -> bool {
        self.detail == Detail::Items && self.delegated_input_as_sums == 0
    }

    /// How finely two runs can be compared. Delegated work that only one of them can divide would
    /// seem to have moved.
    pub fn shared_detail([a, b]: [&Totals; 2]) -> Detail {
        let knows_less = |one: &Totals, other: &Totals| {
            one.delegated_input_as_sums > 0 && other.delegated_input > other.delegated_input_as_sums
        };
        if knows_less(a, b) || knows_less(b, a) { Detail::Sums } else { a.detail.min(b.detail) }
    }
}
