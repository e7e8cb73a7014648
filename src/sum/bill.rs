//! Sums all that was spent, into a grand total and any number of tables of groups.
//!
//! Every token is in exactly one group of each table. A table normally sums requests. If the table
//! or the selection uses an item key (category, origin or path), it sums charges, which divide the
//! same tokens among items. A lump, which is usage whose requests are not known, goes into both
//! kinds of table.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::groups::{GroupTable, Groups};
use super::selection::{Selection, Spender};
use crate::bounded::Sum;
use crate::model::{
    Call, Charge, Figures, Gap, Gaps, ItemKeys, Key, Lump, Money, Request, RequestRun, Status,
    Summary, Tokens, time,
};
use crate::redact::Printable;

/// The most labels that `with_label_tables` adds a table for.
const MAX_LABEL_TABLES: usize = 8;
/// The number of unpriced models, and of labels, that a message names.
const MAX_NAMES: usize = 16;

/// The result of a bill: its sums, and how far they can be trusted.
#[derive(Default)]
pub struct Totals {
    pub figures: Figures,
    /// The tables in the order in which they were given, followed by those of the labels.
    pub tables: Vec<GroupTable>,
    /// The keys of the selection's conditions.
    pub selected_by: Vec<Key>,
    pub gaps: Gaps,
    /// The input tokens of which it is not known how many were cached.
    pub input_without_cached: Tokens,
    /// `None` is among these if some usage names no model.
    pub unpriced_models: BTreeSet<Option<Printable>>,
    /// The part of the cost that lines were stored with, at the prices of that time.
    pub stored_cost: Money,
    /// Whether any selected request is a child thread's, so that it can be divided among items.
    pub has_delegated_items: bool,
    /// The keys of the labels that the selected tokens have.
    pub labels: BTreeSet<Printable>,
    /// For each condition that matched nothing, a message that says so.
    pub unmatched: Vec<String>,
}

/// Adds up the selected usage, in total and by group. Usage arrives as requests, as [`Charge`]s
/// (the cost of one part of the context), or as [`Lump`]s (usage whose requests are unknown).
pub struct Bill {
    pub selection: Selection,
    /// Whether a condition is on an item key, so that the total must be summed from charges.
    pub selects_items: bool,
    pub totals: Totals,
    tables: Vec<Groups>,
    /// How many more labels get a table when they are first seen.
    spare_label_tables: usize,
    latest: Option<LatestRun>,
}

/// The run of requests that was seen last. All its requests belong to the same groups, so they are
/// summed here first, and the groups are looked up only once.
struct LatestRun {
    run: Arc<RequestRun>,
    is_selected: bool,
    /// The sum of the run's requests that have not been added to the tables yet.
    figures: Option<Figures>,
}

impl Bill {
    pub fn new(tables: Vec<Groups>, selection: Selection) -> Bill {
        let selects_items = selection.keys().any(Key::is_of_items);
        Bill {
            selection,
            selects_items,
            totals: Totals::default(),
            tables,
            spare_label_tables: 0,
            latest: None,
        }
    }

    /// Makes the bill add a table for each label when it first sees that label. Such a table leaves
    /// out the tokens that were added before then.
    pub fn with_label_tables(self) -> Bill {
        Bill { spare_label_tables: MAX_LABEL_TABLES, ..self }
    }

    /// Returns the keys of all the tables and conditions.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.tables.iter().flat_map(|table| &table.keys).chain(self.selection.keys())
    }

    /// Adds a summary to the bill if it is selected. Returns false for a request, a charge, a lump
    /// or a call that is not selected, and true for anything else.
    pub fn add(&mut self, summary: &Summary) -> bool {
        match summary {
            Summary::Request(request) => return self.add_request(request),
            Summary::Charge(charge) => return self.add_charge(charge),
            Summary::Lump(lump) => return self.add_lump(lump),
            Summary::Call(call) => return self.add_call(call),
            Summary::Entered { scope, .. } => self.selection.note_thread(scope),
            Summary::Warning { warning, .. } if warning.may_hide_usage() => {
                self.totals.gaps.add(Gap::Unreadable);
            }
            _ => {}
        }
        true
    }

    pub fn finish(mut self) -> Totals {
        self.end_run();
        let Bill { mut totals, tables, selection, .. } = self;
        totals.tables = tables.into_iter().map(|groups| groups.finish(&selection)).collect();
        if totals.tables.iter().any(|table| table.has_overflowed) {
            totals.gaps.add(Gap::TooManyGroups);
        }
        totals.figures = totals.figures.or_zero();
        totals.selected_by = selection.keys().cloned().collect();
        totals.unmatched = selection.describe_unmatched();
        if totals.unmatched.is_empty() && !selection.is_everything() && totals.is_empty() {
            totals.unmatched.push("nothing is selected".into());
        }
        totals
    }

    /// Returns whether a run of requests is selected, leaving aside any conditions on item keys.
    /// The run also becomes the bill's latest run.
    pub fn selects_run(&mut self, run: &Arc<RequestRun>) -> bool {
        if let Some(latest) = &self.latest
            && Arc::ptr_eq(&latest.run, run)
        {
            return latest.is_selected;
        }
        self.end_run();
        let is_selected = self.selection.selects(Spender::of_run(run));
        self.totals.has_delegated_items |= is_selected && run.scope.is_child();
        self.latest = Some(LatestRun { run: run.clone(), is_selected, figures: None });
        is_selected
    }

    fn end_run(&mut self) {
        if let Some(LatestRun { run, figures: Some(figures), .. }) = self.latest.take() {
            self.enter(Spender::of_run(&run), None, &figures);
        }
    }

    fn add_request(&mut self, request: &Request) -> bool {
        let is_selected = self.selects_run(&request.run) && !self.selects_items;
        if is_selected && let Some(latest) = &mut self.latest {
            latest.figures.get_or_insert_default().add(&request.figures());
        }
        is_selected
    }

    fn add_charge(&mut self, charge: &Charge) -> bool {
        self.selects_run(&charge.run)
            && self.enter(Spender::of_run(&charge.run), Some(&charge.keys()), &charge.figures())
    }

    fn add_lump(&mut self, lump: &Lump) -> bool {
        let spender = Spender::of_lump(lump);
        if !self.selection.selects(spender) {
            let lacks_time = lump.at.is_none() && lump.figures.input.is_some();
            if lacks_time && self.selection.meets_conditions(spender, None) {
                self.totals.gaps.add(Gap::NoTime);
            }
            return false;
        }
        for &gap in &lump.gaps {
            self.totals.gaps.add(gap);
        }
        if !lump.shares.is_empty() && !self.selects_items {
            self.totals.stored_cost += lump.stored_cost;
            self.enter(spender, None, &lump.figures);
        }
        for (item, share) in &lump.shares {
            self.enter(spender, Some(item), share);
        }
        true
    }

    /// Counts a call in the group in which it began, and returns whether the call is selected. A
    /// call that began before the selected period and ended within it is selected, but not counted.
    fn add_call(&mut self, call: &Call) -> bool {
        let spender = Spender::of_call(call);
        if !self.selection.selects(spender) {
            return self
                .selection
                .selects(Spender { at: time::instant(&call.ended_at), ..spender });
        }
        let is_main = !call.scope.is_child();
        let calls = u64::from(is_main && call.spend.usage.is_some());
        let failed_calls = u64::from(is_main && call.status == Status::Failed);
        if !self.selects_items && (calls + failed_calls > 0 || call.made_no_request()) {
            let counts = Figures {
                calls: Some(calls),
                failed_calls: Some(failed_calls),
                ..Figures::default()
            };
            self.enter(spender, None, &counts);
        }
        true
    }

    /// Adds `figures` to the tables that take them: one item's share if `item` is given, and whole
    /// requests if not. Returns false for an item that is not selected.
    fn enter(&mut self, spender: Spender, item: Option<&ItemKeys>, figures: &Figures) -> bool {
        if self.selects_items && !self.selection.meets_conditions(spender, item) {
            return false;
        }
        if item.is_some() == self.selects_items {
            self.add_to_totals(spender, figures);
        }
        for table in &mut self.tables {
            if item.is_some() == (table.is_of_items || self.selects_items) {
                table.add(|key| self.selection.value(key, spender, item), figures);
            }
        }
        true
    }

    fn add_to_totals(&mut self, spender: Spender, figures: &Figures) {
        let totals = &mut self.totals;
        totals.figures.add(figures);
        if figures.cached.is_none() {
            totals.input_without_cached += figures.input.unwrap_or(0);
        }
        if figures.unpriced_tokens > 0 && totals.unpriced_models.len() < MAX_NAMES {
            totals.unpriced_models.insert(spender.scope.model.clone());
        }
        for label in spender.scope.labels.keys() {
            let key = [Key::Label(label.clone())];
            let is_asked_for = || self.tables.iter().any(|table| table.keys.contains(&key[0]));
            if totals.labels.len() < MAX_NAMES || is_asked_for() {
                totals.labels.insert(label.clone());
            }
            if self.spare_label_tables > 0 && !self.tables.iter().any(|table| table.keys == key) {
                self.spare_label_tables -= 1;
                self.tables.push(Groups::new(key.into()));
            }
        }
    }
}

impl Totals {
    pub fn table(&self, keys: &[Key]) -> Option<&GroupTable> {
        self.tables.iter().find(|table| table.keys == keys)
    }

    /// Returns whether no call was counted, with usage or without.
    pub fn is_empty(&self) -> bool {
        self.figures.input.or(self.figures.output).is_none()
            && self.figures.calls_without_usage == 0
    }
}
