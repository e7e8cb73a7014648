//! All that the report tells, gathered in one pass.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::bill::{Bill, Totals};
use super::groups::{GroupTable, Groups};
use super::highlights::Highlights;
use super::savings::Savings;
use super::selection::Selection;
use crate::bounded::Sum;
use crate::model::{Figures, Group, Key, Saving, Summary, WhatIf};
use crate::prices::Prices;
use crate::redact::Printable;

pub struct SurveyBuilder {
    pub bill: Bill,
    savings: Savings,
    highlights: Highlights,
}

pub struct Survey {
    pub totals: Totals,
    pub savings: Vec<Saving>,
    pub highlights: Highlights,
    /// By category, origin and path.
    pub items: GroupTable,
    /// By project, model and day.
    pub requests: GroupTable,
    /// By task, role and project.
    pub tasks: GroupTable,
    pub labels: Vec<GroupTable>,
}

impl SurveyBuilder {
    pub fn new(
        top: usize,
        what_if: &[WhatIf],
        selection: Selection,
        prices: Arc<Prices>,
    ) -> SurveyBuilder {
        use Key::*;
        let tables = [[Category, Origin, Path], [Project, Model, Day], [Task, Role, Project]];
        let bill = Bill::new(tables.map(|keys| Groups::new(keys.into())).into(), selection)
            .with_label_tables();
        SurveyBuilder {
            bill,
            savings: Savings::new(what_if, prices),
            highlights: Highlights::new(top),
        }
    }

    pub fn add(&mut self, summary: Summary) {
        let is_selected = self.bill.add(&summary);
        self.savings.add(&summary, is_selected);
        self.highlights.add(summary, is_selected);
    }

    pub fn finish(mut self) -> Survey {
        self.highlights.finish();
        let (totals, tables) = self.bill.finish();
        let mut tables = tables.into_iter();
        let [items, requests, tasks] = [(); 3].map(|()| tables.next().unwrap_or_default());
        let (savings, labels) = (self.savings.finish(&totals.figures), tables.collect());
        Survey { totals, savings, highlights: self.highlights, items, requests, tasks, labels }
    }
}

pub fn total<'a>(groups: impl IntoIterator<Item = &'a Group>) -> Figures {
    let mut sum = Figures::default();
    groups.into_iter().for_each(|group| sum.add(&group.figures));
    sum
}

/// The groups that share each value in `column`, the costliest first.
pub fn split<'a>(groups: &[&'a Group], column: usize) -> Vec<(Option<Printable>, Vec<&'a Group>)> {
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    for (value, group) in groups.iter().filter_map(|&it| Some((it.values.get(column)?, it))) {
        parts.entry(value.clone()).or_default().push(group);
    }
    let mut parts = Vec::from_iter(parts);
    parts.sort_by_cached_key(|(_, groups)| Reverse(total(groups.iter().copied()).size()));
    parts
}
