//! What every section of the report is made from.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::figures::{dollars, percent, ratio, short};
use crate::model::{Figures, Money};
use crate::sum::Survey;

/// How and when a page was asked for.
pub struct Occasion {
    /// What was read.
    pub title: String,
    pub top: usize,
    pub has_sessions: bool,
    /// Whose prices they are.
    pub prices: String,
    pub zone: TimeZone,
    pub now: Timestamp,
}

pub struct View<'a> {
    pub survey: &'a Survey,
    pub occasion: &'a Occasion,
}

impl View<'_> {
    pub fn total(&self) -> &Figures {
        &self.survey.totals.figures
    }

    pub fn has_several_threads(&self) -> bool {
        self.survey.highlights.thread_count > 1
    }

    /// `$1.20 (12%)`, or in tokens where that part has no price.
    pub fn amount(&self, part: &Figures) -> String {
        let amount =
            part.cost.map(dollars).or(part.input.map(|input| format!("{} tokens", short(input))));
        let share = share(part, self.total()).map(|share| format!(" ({})", percent(share)));
        amount.unwrap_or("unknown".into()) + &share.unwrap_or_default()
    }
}

/// Of the cost, or of the input where nothing is priced.
pub fn share(part: &Figures, whole: &Figures) -> Option<f64> {
    match whole.cost.filter(|&cost| cost > Money::ZERO) {
        Some(cost) => Some(part.cost?.dollars() / cost.dollars()),
        None => ratio(part.input?, whole.input?),
    }
}
