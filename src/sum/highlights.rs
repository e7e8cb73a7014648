//! What the report tells beside the costs: counts, the period, and what went wrong.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;

use super::timeline::Timelines;
use crate::bounded::Top;
use crate::model::{Call, ItemSummary, Misses, Status, Summary, add_known, time};

/// How many tool calls with no result are kept. This is more than the report lists, so that it can
/// say how many others there are.
const MAX_PENDING_TOOLS: usize = 256;

/// A tool call that has no result.
pub struct Unanswered {
    pub item: ItemSummary,
    pub since: Option<Timestamp>,
    /// Whether the call that ran this tool is still open, so that the result may yet come.
    pub is_open: bool,
}

/// A list of limited length that keeps the entries with the latest times, the latest first.
type Latest<T> = Top<Reverse<Option<Timestamp>>, T>;

/// What is known of the selected calls and requests, apart from their cost.
#[derive(Default)]
pub struct Highlights {
    /// Digests of the threads that the calls belong to.
    pub threads: HashSet<u64>,
    pub by_status: BTreeMap<Status, u64>,
    /// Whether any call has usage but no rollout, so that its requests cannot be counted.
    pub lacks_requests: bool,
    /// The earliest and the latest time.
    pub period: Option<(Timestamp, Timestamp)>,
    /// Whether any call names a subscription plan, or has a reading of a plan's quota.
    pub is_on_plan: bool,
    pub misses: Option<Misses>,
    pub failed_calls: Latest<Call>,
    pub pending_tools: Latest<Unanswered>,
    /// The largest items, by bytes, of the calls that have no token counts for their items. Each
    /// comes with its call's number.
    pub largest_items: Top<Reverse<u64>, (ItemSummary, u64)>,
    pub timelines: Timelines,
}

impl Highlights {
    pub fn new(top: usize) -> Highlights {
        Highlights {
            failed_calls: Top::new(top),
            pending_tools: Top::new(top.max(MAX_PENDING_TOOLS)),
            largest_items: Top::new(top),
            ..Highlights::default()
        }
    }

    pub fn add(&mut self, summary: &Summary) {
        match summary {
            Summary::Request(request) => {
                let miss = request.miss.map(|miss| Misses { count: 1, tokens: miss.tokens });
                add_known(&mut self.misses, miss.or(request.knows_miss.then(Misses::default)));
                self.timelines.add_request(request);
            }
            Summary::Call(call) => self.add_call(call),
            _ => {}
        }
    }

    fn add_call(&mut self, call: &Call) {
        let scope = &call.scope;
        *self.by_status.entry(call.status).or_default() += 1;
        // An SDK call with no thread id is not counted as a thread, since it may share one with
        // other calls.
        if scope.thread_id.is_some() || call.links.has_requests {
            self.threads.insert(scope.thread_digest());
        }
        if !call.links.has_requests {
            add_known(&mut self.misses, call.cache);
        }
        self.is_on_plan |= scope.plan.is_some() || call.quota.is_some();
        let began = call.began();
        for at in began.into_iter().chain(time::instant(&call.ended_at)) {
            let (earliest, latest) = self.period.unwrap_or((at, at));
            self.period = Some((earliest.min(at), latest.max(at)));
        }
        if call.status == Status::Failed {
            self.failed_calls.offer(Reverse(began), || call.clone());
        }
        for tool in &call.pending {
            let since = time::instant(&tool.since).or(began);
            let is_open = call.status == Status::Open;
            self.pending_tools.offer(Reverse(since), || Unanswered {
                item: tool.item.clone(),
                since,
                is_open,
            });
        }
        if let Some(context) = &call.context {
            return self.timelines.add_call(call, context);
        }
        self.lacks_requests |= call.sdk_usage.is_some_and(|total| !total.is_zero());
        for item in &call.tally.largest {
            self.largest_items.offer(Reverse(item.bytes), || (item.clone(), call.number));
        }
    }
}
