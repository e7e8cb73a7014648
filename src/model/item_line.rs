//! An item with what it cost.

use std::sync::Arc;

use super::context::Category;
use super::item::ItemSummary;
use super::money::Cost;
use super::scope::Scope;
use super::usage::Tokens;
use crate::redact::Printable;

/// An item whose figures are final.
pub struct ItemLine {
    pub scope: Arc<Scope>,
    pub call: u64,
    pub item: ItemSummary,
    pub origin: Option<Printable>,
    pub path: Option<Printable>,
    pub category: Option<Category>,
    pub cost: ItemCost,
}

/// What one item cost its thread. The tokens are those of what the model was given, not of what
/// it wrote; the money is for both.
#[derive(Clone, Copy, Default)]
pub struct ItemCost {
    pub money: Cost,
    // Thousands of these are held, and an `Option` of a number would double its size.
    tokens: Tokens,
    carried_tokens: Tokens,
    times_sent: u64,
    knows_tokens: bool,
    knows_times: bool,
}

impl ItemCost {
    pub fn tokens(&self) -> Option<Tokens> {
        self.knows_tokens.then_some(self.tokens)
    }

    pub fn times_sent(&self) -> Option<u64> {
        self.knows_times.then_some(self.times_sent)
    }

    pub fn carried_tokens(&self) -> Option<Tokens> {
        self.knows_times.then_some(self.carried_tokens)
    }

    /// A tool call's later output is sent from a later request on, and adds to the same item.
    pub fn add_sent(&mut self, tokens: Option<Tokens>, times: u64) {
        self.knows_tokens |= tokens.is_some();
        self.tokens += tokens.unwrap_or(0);
        self.carried_tokens += tokens.unwrap_or(0).saturating_mul(times.into());
        (self.times_sent, self.knows_times) = (self.times_sent.max(times), true);
    }

    /// How often it is sent will never be known.
    pub fn lose_track(&mut self, tokens: Option<Tokens>) {
        self.money.add(None);
        if let Some(tokens) = tokens.filter(|_| !self.knows_tokens) {
            (self.tokens, self.knows_tokens) = (tokens, true);
        }
    }
}
