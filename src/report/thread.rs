//! A thread that may still get calls.

use std::collections::BTreeMap;

use super::entries::{CostlyItem, File, Growth, Item, Spender};
use super::summary::Summary;
use super::timeline::Point;
use crate::account::context::{Context, MissCause, Misses};
use crate::account::{Call, Request};
use crate::codex::{Counter, Name, Tokens, Usage};

/// Items summed in one thread, beyond `--top`. Past it, the cheapest so far are forgotten.
const MAX_SPARE_ITEMS: usize = 128;

#[derive(Default)]
pub struct OpenThread {
    pub id: Option<Name>,
    pub is_rollout: bool,
    /// It names the thread.
    first_call: Option<Spender>,
    calls: u64,
    usage: Option<Usage>,
    requests: Option<u64>,
    growth: Growth,
    misses: BTreeMap<MissCause, Misses>,
    /// What the calls' own ranked lists add up to, by item and size.
    listed: BTreeMap<(Item, Tokens), Listings>,
    lists: u64,
}

#[derive(Default)]
struct Listings {
    count: u64,
    times_sent: u64,
}

impl OpenThread {
    pub fn new(id: Option<Name>, is_rollout: bool) -> OpenThread {
        OpenThread { id, is_rollout, ..OpenThread::default() }
    }

    pub fn add_request(&mut self, Request { usage, step, .. }: &Request) {
        self.growth.is_by_request = true;
        let point = Point { tokens: usage[Counter::Input], is_compacted: step.after_compaction };
        self.growth.timeline.push(point);
        if let Some(miss) = step.miss {
            let one = Misses { count: 1, tokens: miss.tokens };
            self.misses.entry(miss.cause).or_default().add(one);
        }
    }

    pub fn add_call(&mut self, call: &Call, file: &File, top: usize) {
        self.first_call.get_or_insert_with(|| Spender::call(call, file));
        self.calls += 1;
        call.usage.inspect(|usage| usage.add_to(&mut self.usage));
        self.requests = self.requests.into_iter().chain(call.requests).reduce(u64::saturating_add);
        let Some(context) = &call.context else { return };
        let growth = &mut self.growth;
        growth.first_tokens.get_or_insert(context.first_tokens);
        growth.peak_tokens = growth.peak_tokens.max(context.peak_tokens);
        growth.last_tokens = context.held.total();
        growth.window_tokens = context.window_tokens.or(growth.window_tokens);
        growth.compactions += context.compactions;
        if !growth.is_by_request {
            let is_compacted = context.compactions > 0;
            growth.timeline.push(Point { tokens: context.peak_tokens, is_compacted });
            self.add_list(context, file, top);
        }
    }

    fn add_list(&mut self, context: &Context, file: &File, top: usize) {
        let file = context.file.as_ref().map_or(file.clone(), |rollout| File::trace(&rollout.0));
        self.lists += 1;
        for carried in context.costliest.iter() {
            let key = (Item::new(&carried.item, &file), carried.tokens);
            let listings = self.listed.entry(key).or_default();
            listings.count += 1;
            listings.times_sent += carried.times_sent;
        }
        if self.listed.len() > top + MAX_SPARE_ITEMS {
            let mut all: Vec<_> = std::mem::take(&mut self.listed).into_iter().collect();
            all.sort_by_key(|((_, tokens), sum)| tokens.saturating_mul(sum.times_sent.into()));
            self.listed = all.into_iter().rev().take(top + MAX_SPARE_ITEMS / 2).collect();
        }
    }

    /// `whole` is the context over all its requests, if the rollout itself was read.
    pub fn close(mut self, whole: Option<&Context>, summary: &mut Summary) {
        let Some(first_call) = self.first_call else { return };
        summary.totals.threads += u64::from(self.is_rollout || self.id.is_some());
        for (cause, misses) in self.misses {
            summary.totals.misses_by_cause.entry(cause).or_default().add(misses);
        }
        if let Some(whole) = whole {
            // A compaction can be a call of its own, with no request and so no context.
            self.growth.compactions = whole.compactions;
            for carried in whole.costliest.iter() {
                let entry = || CostlyItem::new(carried, &first_call.file);
                summary.costliest_items.offer(carried.carried_tokens(), entry);
            }
        }
        for ((item, tokens), Listings { count, times_sent }) in self.listed {
            let entry = CostlyItem { item, tokens, times_sent, is_lower_bound: count < self.lists };
            summary.costliest_items.offer(entry.carried_tokens(), || entry);
        }
        let thread =
            Spender { calls: self.calls, ..first_call }.spending(self.usage, self.requests);
        let Some(input) = thread.input else { return };
        if self.growth.timeline.points > 0 {
            let thread_id = self.id.as_ref().map(Name::redacted);
            summary.growth.offer(input, || Growth { thread_id, ..self.growth });
        }
        summary.costliest_threads.offer(input, || thread);
    }
}
