//! What every section of the report is made from.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::figures::{dollars, ratio, short};
use crate::model::{Figures, Money};
use crate::sum::Survey;

/// How and when a page was asked for.
pub struct PageOptions {
    /// What was read.
    pub title: String,
    pub top: usize,
    /// Only some requests were asked for.
    pub is_selective: bool,
    /// Whose prices they are.
    pub prices: String,
    /// The folder of the `config.toml` that the advice names.
    pub codex_home: Option<PathBuf>,
    pub zone: TimeZone,
    pub now: Timestamp,
}

pub struct Material<'a> {
    pub survey: &'a Survey,
    pub page: &'a PageOptions,
    /// Of each ranked table but the advice.
    pub rows: usize,
}

impl Material<'_> {
    pub fn total(&self) -> &Figures {
        &self.survey.totals.figures
    }

    pub fn has_several_threads(&self) -> bool {
        self.survey.highlights.threads.len() > 1
    }

    /// To the same decimals all over the page.
    pub fn dollars(&self, cost: Option<Money>) -> Option<String> {
        Some(dollars(cost?, self.total().cost?))
    }

    /// `$1.20`, or in tokens where that part has no price.
    pub fn amount(&self, part: &Figures) -> String {
        let tokens = part.input.map(|input| format!("{} tokens", short(input)));
        self.dollars(part.cost).or(tokens).unwrap_or("unknown".into())
    }
}

/// Of the cost, or of the input where nothing is priced.
pub fn share(part: &Figures, whole: &Figures) -> Option<f64> {
    match whole.cost.filter(|&cost| cost > Money::ZERO) {
        Some(cost) => Some(part.cost?.dollars() / cost.dollars()),
        None => ratio(part.input?, whole.input?),
    }
}
