//! All that the report shows. Every step commutes, so inputs may be read in any order.

use std::collections::{BTreeMap, BTreeSet};

use super::entries::{self, CostlyItem, File, Growth, Item, LargeItem, PendingItem, Spender};
use super::top::Top;
use crate::account::context::{ByCategory, MissCause, Misses};
use crate::account::{Call, Named, Pending, Status, UsageBasis};
use crate::codex::{Counter, Outcome, Usage};
use crate::redact::Printable;
use crate::time;

/// Models named. One more is kept, to tell that there are others.
pub const MAX_MODELS: usize = 2;

pub struct Summary {
    pub(super) top: usize,
    pub(super) totals: Totals,
    pub(super) costliest_items: Top<CostlyItem>,
    pub(super) largest_items: Top<LargeItem>,
    pub(super) costliest_calls: Top<Spender>,
    pub(super) costliest_threads: Top<Spender>,
    /// Of the costliest thread that has any.
    pub(super) growth: Top<Growth>,
    /// These three have the latest first.
    pub(super) failed_calls: Top<Spender>,
    pub(super) waiting_tools: Top<PendingItem>,
    pub(super) unanswered_tools: Top<PendingItem>,
}

#[derive(Default)]
pub struct Totals {
    pub inputs: u64,
    /// Not counting SDK calls without a thread id, which may or may not share one.
    pub threads: u64,
    pub calls: u64,
    pub by_status: BTreeMap<&'static str, u64>,
    pub by_basis: [u64; UsageBasis::NAMES.len()],
    pub calls_without_usage: u64,
    /// Those with a total, by which `--sessions` could find their rollouts.
    pub sdk_calls_without_context: u64,
    pub requests: Option<u64>,
    pub has_uncounted_requests: bool,
    pub models: BTreeSet<Printable>,
    /// The earliest and the latest time, in milliseconds since 1970.
    pub period: Option<(i64, i64)>,
    pub usage: Option<Usage>,
    pub carried: ByCategory,
    /// `None` if no call shows how the cache behaved from request to request.
    pub misses: Option<Misses>,
    /// Only requests have a cause, so these may sum to less.
    pub misses_by_cause: BTreeMap<MissCause, Misses>,
}

impl Summary {
    pub fn new(top: usize) -> Summary {
        Summary {
            top,
            totals: Totals::default(),
            costliest_items: Top::new(top),
            largest_items: Top::new(top),
            costliest_calls: Top::new(top),
            costliest_threads: Top::new(top),
            growth: Top::new(1),
            failed_calls: Top::new(top),
            waiting_tools: Top::new(top),
            unanswered_tools: Top::new(top),
        }
    }

    pub(super) fn add_call(&mut self, call: &Call, file: &File) {
        self.totals.add(call);
        if let Some(input) = call.usage.and_then(|usage| usage.get(Counter::Input)) {
            self.costliest_calls.offer(input, || Spender::call(call, file));
        }
        let recency = entries::started(call).unwrap_or(0).into();
        if call.status == Status::Ended(Outcome::Failed) {
            self.failed_calls.offer(recency, || Spender::call(call, file));
        }
        let is_open = call.status == Status::Open;
        let tools = if is_open { &mut self.waiting_tools } else { &mut self.unanswered_tools };
        for Pending { item, since } in &call.pending {
            let since = since.and_then(|since| time::parse_millis(&since));
            tools.offer(recency, || PendingItem {
                call: call.number,
                item: Item::new(item, file),
                since,
            });
        }
        for item in call.tally.largest.iter().filter(|_| call.context.is_none()) {
            let bytes = item.size.get().bytes;
            self.largest_items.offer(bytes.into(), || LargeItem {
                call: call.number,
                item: Item::new(item, file),
                bytes,
            });
        }
    }
}

impl Totals {
    fn add(&mut self, call: &Call) {
        self.calls += 1;
        *self.by_status.entry(call.status.name()).or_default() += 1;
        if let Some(basis) = call.usage_basis {
            self.by_basis[basis as usize] += 1;
        }
        match &call.usage {
            Some(usage) => usage.add_to(&mut self.usage),
            None => self.calls_without_usage += 1,
        }
        match call.requests {
            Some(requests) => *self.requests.get_or_insert(0) += requests,
            None => self.has_uncounted_requests |= call.usage.is_some(),
        }
        self.models.extend(call.model.as_ref().map(|model| model.redacted()));
        if self.models.len() > MAX_MODELS + 1 {
            self.models.pop_last();
        }
        let ended = call.ended_at.and_then(|at| time::parse_millis(&at));
        for at in entries::started(call).into_iter().chain(ended) {
            let (earliest, latest) = self.period.unwrap_or((at, at));
            self.period = Some((earliest.min(at), latest.max(at)));
        }
        if let Some(context) = &call.context {
            self.carried.add(&context.carried);
            if call.usage.is_some_and(|usage| usage.uncached().is_some()) {
                self.misses.get_or_insert_default().add(context.misses);
            }
        } else if call.sdk_usage.is_some_and(|total| !total.is_zero()) {
            self.sdk_calls_without_context += 1;
        }
    }
}
