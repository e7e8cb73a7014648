//! All that was spent, in as many tables as are asked for.
//!
//! The law: every token is in exactly one group of each table. A table of request keys is given
//! requests, one with an item key is given charges, and a call that has neither is given whole.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;

use super::family::Family;
use super::groups::{GroupTable, Groups};
use super::itemise::{ItemKeys, itemise};
use super::selection::{ScopeAndTime, Selection};
use super::totals::{Detail, Totals};
use crate::model::{
    Call, Charge, Counter, Delegate, Figures, Key, Named, RequestRun, Scope, Source, Summary,
    Tokens, UsageBasis,
};
use crate::prices::Prices;
use crate::redact::Printable;

/// Delegated work that waits to learn if its own thread is read too. Past it the oldest is settled.
const MAX_WAITING_DELEGATES: usize = 8192;
/// Threads whose last running total is remembered. Past it they are all forgotten.
const MAX_RUNNING_TOTALS: usize = 4096;
/// Labels that get a table of their own, where each is to have one.
const MAX_LABEL_TABLES: usize = 8;

struct WaitingDelegate {
    scope: Scope,
    at: Option<Timestamp>,
    part: Delegate,
    is_stored: bool,
}

pub struct Bill {
    selection: Selection,
    prices: Arc<Prices>,
    family: Family,
    totals: Totals,
    tables: Vec<Groups>,
    /// How many more labels get a table when they are first seen.
    spare_label_tables: usize,
    /// The period seen last, and whether it is selected.
    latest: Option<(Arc<RequestRun>, bool)>,
    /// The requests of one period, which go to the tables together.
    run: Option<(Arc<RequestRun>, Figures)>,
    delegates: VecDeque<WaitingDelegate>,
    running_totals: HashMap<Printable, Tokens>,
}

impl Bill {
    pub fn new(tables: Vec<Vec<Key>>, selection: Selection, prices: Arc<Prices>) -> Bill {
        let tables = tables.into_iter().map(Groups::new).collect();
        let (family, totals, latest, run, delegates, running_totals) = Default::default();
        Bill {
            selection,
            prices,
            family,
            totals,
            tables,
            spare_label_tables: 0,
            latest,
            run,
            delegates,
            running_totals,
        }
    }

    /// Adds a table for each label, which leaves out the calls before the first that has it.
    pub fn with_label_tables(self) -> Bill {
        Bill { spare_label_tables: MAX_LABEL_TABLES, ..self }
    }

    /// True unless it is a request, charge or call that is not selected.
    pub fn add(&mut self, summary: &Summary) -> bool {
        match summary {
            Summary::Entered { scope, .. } => self.family.note(scope),
            Summary::Request(request) if self.selects(&request.run) => {
                let figures = self.totals.count(
                    &request.run.scope,
                    Some(&request.usage),
                    request.cost,
                    Some(1),
                );
                if !self.run.as_ref().is_some_and(|run| Arc::ptr_eq(&run.0, &request.run)) {
                    self.end_run();
                }
                self.run
                    .get_or_insert_with(|| (request.run.clone(), Figures::default()))
                    .1
                    .add(&figures);
            }
            Summary::Charge(charge) if self.selects(&charge.run) => self.add_charge(charge),
            Summary::Request(_) | Summary::Charge(_) => return false,
            Summary::Call(call) => return self.add_call(call),
            Summary::Warning { warning, .. } => {
                self.totals.may_be_short |= warning.may_hide_usage()
            }
            _ => {}
        }
        true
    }

    /// The tables are in the order asked for, and the labels' follow.
    pub fn finish(mut self) -> (Totals, Vec<GroupTable>) {
        self.end_run();
        self.settle_delegates(0);
        if self.family.has_children() {
            self.totals.calls_without_subagents = 0;
        }
        let finish = |groups: Groups| groups.finish(|task| self.family.top(task).clone());
        (self.totals, self.tables.into_iter().map(finish).collect())
    }

    fn selects(&mut self, run: &Arc<RequestRun>) -> bool {
        self.latest.take_if(|(latest, _)| !Arc::ptr_eq(latest, run));
        let decide = || (run.clone(), self.selection.selects(scope_and_time(run), &self.family));
        self.latest.get_or_insert_with(decide).1
    }

    fn end_run(&mut self) {
        if let Some((run, figures)) = self.run.take() {
            self.enter(scope_and_time(&run), None, &figures);
        }
    }

    fn add_charge(&mut self, charge: &Charge) {
        let (origin, path) = (charge.origin.clone(), charge.path.clone());
        let tokens = Figures::of_tokens(Some(charge.input), Some(charge.output), charge.cost);
        let figures = Figures { items: Some(charge.counts_item.into()), ..tokens };
        let keys = ItemKeys { category: Some(charge.category), origin, path };
        self.enter(scope_and_time(&charge.run), Some(&keys), &figures);
    }

    fn add_call(&mut self, call: &Call) -> bool {
        let whose = ScopeAndTime { scope: &call.scope, at: call.began() };
        let delegated = call.delegated.iter().flat_map(|it| it.in_parts());
        let delegated = delegated.filter(|part| !part.has_request_summaries);
        for part in delegated.chain(call.approval_reviews.as_deref().cloned()) {
            let (thread_id, role, model) = (part.thread_id.clone(), part.role, part.model.clone());
            let task_id = self.family.task_of(&call.scope).cloned();
            let (labels, project) = (call.scope.labels.clone(), call.scope.project.clone());
            let scope =
                Scope { labels, project, thread_id, role, task_id, model, ..Scope::default() };
            self.delegates.push_back(WaitingDelegate {
                scope,
                at: whose.at,
                part,
                is_stored: call.has_stored_cost,
            });
        }
        self.settle_delegates(MAX_WAITING_DELEGATES);

        let is_selected = self.selection.selects(whose, &self.family);
        let is_sdk = call.scope.source != Some(Source::Rollout);
        let lacks_subagents = is_sdk && call.delegated.is_none() && call.tally.has_subagents();
        self.totals.calls_without_subagents += u64::from(is_selected && lacks_subagents);
        let lacks_time = !is_selected && whose.at.is_none() && call.usage.is_some();
        self.totals.calls_without_time +=
            u64::from(lacks_time && self.selection.meets_conditions(whose, &self.family));
        if is_selected
            && !call.is_spent_elsewhere()
            && (call.usage.is_none() || !call.has_request_summaries)
        {
            self.add_whole_call(whose, call);
        }
        is_selected
    }

    fn add_whole_call(&mut self, whose: ScopeAndTime, call: &Call) {
        let requests = call.requests.map(Into::into);
        let figures = self.totals.count(&call.scope, call.usage.as_ref(), call.cost, requests);
        let tariff = call.context.as_ref().and_then(|_| self.prices.tariff(&call.scope));
        let parts = itemise(call, tariff.as_ref().map(|tariff| &tariff.rates));
        if call.usage.is_some() {
            let detail = if parts.is_some() { Detail::Categories } else { Detail::Sums };
            self.totals.detail = self.totals.detail.min(detail);
            self.totals.stored_cost +=
                call.cost.filter(|_| call.has_stored_cost).unwrap_or_default();
        }
        self.note_running_total(call);
        self.enter_whole(whose, &figures, parts);
    }

    /// Within one input, a thread's totals become steps. Calls that were read apart keep theirs.
    fn note_running_total(&mut self, call: &Call) {
        let (Some(thread), Some(total)) = (&call.scope.thread_id, call.sdk_usage) else { return };
        if self.running_totals.len() == MAX_RUNNING_TOTALS {
            self.running_totals.clear();
        }
        let input = total[Counter::Input];
        let before = self.running_totals.insert(thread.clone(), input);
        let has_risen = before.is_some_and(|before| (1..input).contains(&before));
        self.totals.calls_with_running_total +=
            u64::from(has_risen && call.usage_basis == Some(UsageBasis::Reported));
    }

    /// Work whose own thread is among the inputs is counted there.
    fn settle_delegates(&mut self, kept: usize) {
        while self.delegates.len() > kept
            && let Some(WaitingDelegate { scope, at, part, is_stored }) = self.delegates.pop_front()
        {
            let whose = ScopeAndTime { scope: &scope, at };
            if !self.family.has_read(&scope) && self.selection.selects(whose, &self.family) {
                let figures =
                    self.totals.count(&scope, part.usage.as_ref(), part.cost, part.requests);
                self.totals.delegated_input_as_sums += figures.input.unwrap_or(0);
                self.totals.stored_cost += part.cost.filter(|_| is_stored).unwrap_or_default();
                self.enter_whole(whose, &figures, None);
            }
        }
    }

    /// Enters in all tables what has no requests and charges of its own.
    fn enter_whole(
        &mut self,
        whose: ScopeAndTime,
        figures: &Figures,
        parts: Option<Vec<(ItemKeys, Figures)>>,
    ) {
        self.enter(whose, None, figures);
        match parts {
            Some(parts) => {
                parts.iter().for_each(|(keys, part)| self.enter(whose, Some(keys), part))
            }
            None => {
                let figures = Figures { cached: None, requests: None, ..*figures };
                self.enter(whose, Some(&ItemKeys::default()), &figures);
            }
        }
    }

    /// Enters in the tables that have an item key, or else in those that have none.
    fn enter(&mut self, whose: ScopeAndTime, item: Option<&ItemKeys>, figures: &Figures) {
        for label in whose.scope.labels.keys() {
            let key = [Key::Label(label.clone())];
            if self.spare_label_tables > 0 && !self.tables.iter().any(|table| table.keys == key) {
                self.spare_label_tables -= 1;
                self.tables.push(Groups::new(key.into()));
            }
        }
        let value_of = |key: &Key| match key {
            Key::Category => Some(Printable::trusted(item?.category?.name())),
            Key::Origin => item?.origin.clone(),
            Key::Path => item?.path.clone(),
            key => self.selection.value(key, whose, &self.family),
        };
        let tables = self.tables.iter_mut().filter(|table| table.is_of_items == item.is_some());
        tables.for_each(|table| table.add(value_of, figures));
    }
}

fn scope_and_time(run: &RequestRun) -> ScopeAndTime<'_> {
    ScopeAndTime { scope: &run.scope, at: run.at }
}
