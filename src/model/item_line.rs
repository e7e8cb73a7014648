//! An item with what it cost.

use std::sync::Arc;

use super::context::Category;
use super::item::ItemSummary;
use super::money::Cost;
use super::scope::Scope;
use super::usage::{Tokens, add_known};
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
    pub tokens: Option<Tokens>,
    pub times_sent: Option<u64>,
    pub carried_tokens: Option<Tokens>,
    pub money: Cost,
}

impl ItemCost {
    /// A tool call's later output is sent from a later request on, and adds to the same item.
    pub fn add_sent(&mut self, tokens: Option<Tokens>, times: u64) {
        add_known(&mut self.tokens, tokens);
        add_known(&mut self.carried_tokens, Some(tokens.unwrap_or(0).saturating_mul(times.into())));
        self.times_sent = self.times_sent.max(Some(times));
    }
}
