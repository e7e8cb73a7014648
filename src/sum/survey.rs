//! Gathers all the data for the report, in one pass over the inputs.

use super::bill::{Bill, Totals};
use super::groups::Groups;
use super::highlights::Highlights;
use super::rankings::{CallEntry, ItemEntry, Rankings};
use super::savings::Savings;
use super::selection::Selection;
use super::windows::Windows;
use crate::bounded::Sum;
use crate::model::Key::{self, *};
use crate::model::{Figures, Group, Saving, Summary, Window};

/// The keys that the report groups by. Each has a table of its own, because sums that were derived
/// from one combined table would be wrong if that table overflowed.
const KEYS: [Key; 8] = [Category, Origin, Path, Role, Project, Model, Day, Task];
/// The table by these keys says when and where each task ran, and what its subagents spent.
pub const TASK_DETAILS: [Key; 5] = [Task, Role, Day, Project, Branch];

pub struct SurveyBuilder {
    pub bill: Bill,
    top: usize,
    savings: Savings,
    windows: Windows,
    highlights: Highlights,
    rankings: Rankings,
}

pub struct Survey {
    /// The sums, with a table for each of [`KEYS`], one for [`TASK_DETAILS`] and one for each
    /// label.
    pub totals: Totals,
    pub savings: Vec<Saving>,
    pub windows: Vec<Window>,
    pub highlights: Highlights,
    /// The costliest calls, the costliest first. `items` is in the same order.
    pub calls: Vec<CallEntry>,
    pub items: Vec<ItemEntry>,
}

impl SurveyBuilder {
    /// The survey will know at least the `ranked` costliest calls and items, and the `top` entries
    /// of every other list.
    pub fn new(top: usize, ranked: usize, selection: Selection, savings: Savings) -> SurveyBuilder {
        let keys = KEYS.into_iter().map(|key| vec![key]).chain([TASK_DETAILS.into()]);
        SurveyBuilder {
            bill: Bill::new(keys.map(Groups::new).collect(), selection).with_label_tables(),
            top,
            savings,
            windows: Windows::default(),
            highlights: Highlights::new(top),
            rankings: Rankings::new(ranked),
        }
    }

    pub fn add(&mut self, summary: &Summary) {
        let is_selected = self.bill.add(summary);
        self.savings.add(summary, is_selected);
        self.windows.add(summary, &mut self.bill);
        self.rankings.add(summary, is_selected, &mut self.bill);
        if is_selected {
            self.highlights.add(summary);
        }
    }

    pub fn finish(mut self) -> Survey {
        let windows = self.windows.finish(self.top, &mut self.bill);
        let (calls, items) = self.rankings.finish(&self.bill.selection);
        let totals = self.bill.finish();
        let savings = self.savings.finish(&totals.figures);
        Survey { totals, savings, windows, highlights: self.highlights, calls, items }
    }
}

pub fn total<'a>(groups: impl IntoIterator<Item = &'a Group>) -> Figures {
    let mut sum = Figures::default();
    for group in groups {
        sum.add(&group.figures);
    }
    sum
}
