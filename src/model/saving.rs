//! What a change would have saved. Every such figure is an upper bound.

use std::fmt;

use super::{Figures, MissCause, Money, Tokens, add_known, named};
use crate::bounded::Sum;
use crate::redact::Printable;

named! {
    /// A change that could lower the bill: one of five settings of Codex, or one of three habits.
    Remedy {
        OutputLimit = "tool_output_token_limit",
        CompactionLimit = "model_auto_compact_token_limit",
        DocLimit = "project_doc_max_bytes",
        ServiceTier = "service_tier",
        Model = "model",
        Polling = "polling",
        Rereading = "rereading",
        CacheMisses = "cache_misses",
    }
}

/// The value of a setting. It is displayed as TOML.
#[derive(Clone, serde::Serialize)]
#[serde(untagged)]
pub enum SettingValue {
    Limit(u64),
    Name(String),
}

impl fmt::Display for SettingValue {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            SettingValue::Limit(limit) => write!(out, "{limit}"),
            SettingValue::Name(name) => write!(out, "{name:?}"),
        }
    }
}

/// A setting with the value to try for it.
pub type WhatIf = (Remedy, SettingValue);

/// Input tokens that would have been saved, and dollars if their price is known.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub input: Tokens,
    pub cost: Option<Money>,
}

impl Amount {
    pub fn figures(&self) -> Figures {
        Figures::of_tokens(Some(self.input), None, self.cost)
    }
}

impl Sum for Amount {
    type Size = (Money, Tokens);

    fn add(&mut self, other: &Amount) {
        self.input += other.input;
        add_known(&mut self.cost, other.cost);
    }

    fn size(&self) -> (Money, Tokens) {
        (self.cost.unwrap_or_default(), self.input)
    }
}

/// An upper bound on what one change would have saved.
pub struct Saving {
    pub remedy: Remedy,
    /// The value that was tried for the setting, or `None` if the remedy is a habit such as
    /// polling.
    pub value: Option<SettingValue>,
    pub is_asked_for: bool,
    pub amount: Amount,
    /// The share of the whole cost, or of the whole input where nothing is priced.
    pub share: Option<f64>,
    /// The origin, file, model or cause that has the largest part in the saving.
    pub largest: Option<Printable>,
    /// The saving on cache misses, divided by their causes. It is empty for any other remedy.
    pub by_cause: Vec<(MissCause, Amount)>,
}
