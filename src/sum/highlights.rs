//! What the report tells beside the bill: counts, the costliest and latest few, and one context.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;

use jiff::Timestamp;

use super::timeline::{Growth, Point};
use crate::bounded::{Sum, Top};
use crate::model::{
    Call, Carried, Context, Figures, ItemSummary, Labels, Misses, Money, Request, Scope, Status,
    Summary, Tokens, add_known, digest, time,
};
use crate::redact::Printable;

/// Items whose places in calls' lists are summed, beyond `--top`. Past it the cheaper go.
const MAX_SPARE_ITEMS: usize = 256;
/// More are kept than are listed, so that the rest can be counted.
const MAX_PENDING_TOOLS: usize = 256;

/// Something in a list, and where it can be looked up.
pub struct Listed<T> {
    pub what: T,
    pub file: Option<Printable>,
    pub thread: Option<Printable>,
    pub call: u64,
}

impl<T> Listed<T> {
    fn new(what: T, Call { scope, .. }: &Call, number: u64) -> Listed<T> {
        Listed { what, file: scope.file.clone(), thread: scope.thread_id.clone(), call: number }
    }
}

pub struct CallEntry {
    pub labels: Labels,
    pub status: Status,
    pub figures: Figures,
    pub prompt_bytes: Option<u64>,
    pub workspace_bytes: Option<Tokens>,
}

pub struct ToolEntry {
    pub item: ItemSummary,
    /// Its call's.
    pub status: Status,
    pub since: Option<Timestamp>,
}

pub struct Highlights {
    top: usize,
    /// Digests of the threads that the selected calls belong to.
    pub threads: HashSet<u64>,
    pub calls: u64,
    pub by_status: BTreeMap<Status, u64>,
    /// SDK calls with a total, by which `--sessions` could find their rollouts.
    pub calls_without_rollout: u64,
    /// The earliest and the latest time.
    pub period: Option<(Timestamp, Timestamp)>,
    pub misses: Option<Misses>,
    pub costliest_calls: Top<Reverse<(Money, Tokens)>, Listed<CallEntry>>,
    /// These two have the latest first.
    pub failed_calls: Top<Reverse<Option<Timestamp>>, Listed<CallEntry>>,
    pub pending_tools: Top<Reverse<Option<Timestamp>>, Listed<ToolEntry>>,
    /// Of calls whose tokens cannot be traced to their items.
    pub largest_items: Top<Reverse<u64>, Listed<ItemSummary>>,
    /// By file, line and size.
    items: HashMap<(Option<Printable>, u64, Tokens), Carried>,
    /// Some were summed from calls' own lists, so they may have been sent more often.
    pub items_are_lower_bounds: bool,
    /// Of the thread with the most input, and of the one that is being read.
    pub growth: Growth,
    growing: Growth,
    /// Requests have been selected since the last thread ended.
    thread_is_selected: bool,
}

impl Highlights {
    pub fn new(top: usize) -> Highlights {
        Highlights {
            top,
            threads: HashSet::new(),
            calls: 0,
            by_status: BTreeMap::new(),
            calls_without_rollout: 0,
            period: None,
            misses: None,
            costliest_calls: Top::new(top),
            failed_calls: Top::new(top),
            pending_tools: Top::new(top.max(MAX_PENDING_TOOLS)),
            largest_items: Top::new(top),
            items: HashMap::new(),
            items_are_lower_bounds: false,
            growth: Growth::default(),
            growing: Growth::default(),
            thread_is_selected: false,
        }
    }

    pub fn add(&mut self, summary: Summary, is_selected: bool) {
        match &summary {
            Summary::Request(request) if is_selected => self.add_request(request),
            Summary::Call(call) if is_selected => self.add_call(call),
            Summary::RolloutEnd(end) if mem::take(&mut self.thread_is_selected) => {
                if let Some(context) = &end.context {
                    self.growing.window_tokens = context.window_tokens;
                    self.add_items(context);
                }
            }
            _ => {}
        }
    }

    pub fn finish(&mut self) {
        self.keep_growth(Growth::default());
    }

    pub fn costliest_items(&self) -> Vec<&Carried> {
        let ranked =
            Top::of(self.top, &self.items, |&(key, it)| (Reverse(it.carried_tokens()), key));
        ranked.into_iter().map(|(_, item)| item).collect()
    }

    fn add_request(&mut self, request: &Request) {
        self.thread_is_selected = true;
        add_known(&mut self.misses, request.miss.map(|it| Misses { count: 1, tokens: it.tokens }));
        let (held, is_compacted) = (request.held, request.after_compaction);
        let growth = self.growth_of(&request.run.scope, true, held.total());
        growth.push(Point { held, is_compacted, is_miss: request.miss.is_some() });
        growth.input += held.total();
        growth.compactions += u64::from(is_compacted);
    }

    fn add_call(&mut self, call: &Call) {
        self.calls += 1;
        *self.by_status.entry(call.status).or_default() += 1;
        // SDK calls with no thread id may or may not share one.
        if call.scope.thread_id.is_some() || call.links.has_requests {
            self.threads.insert(digest(call.scope.thread_id.as_ref().or(call.scope.file.as_ref())));
        }
        // Those of its requests that are selected have been counted.
        let uncounted = |all| if call.links.has_requests { Misses::default() } else { all };
        add_known(&mut self.misses, call.cache.map(uncounted));
        let (began, ended) = (call.began(), time::instant(&call.ended_at));
        for at in began.into_iter().chain(ended) {
            let (earliest, latest) = self.period.unwrap_or((at, at));
            self.period = Some((earliest.min(at), latest.max(at)));
        }
        self.rank(call, call.number, began);
        match &call.context {
            Some(context) => self.add_context(call, context),
            None => {
                self.calls_without_rollout +=
                    u64::from(call.sdk_usage.is_some_and(|it| !it.is_zero()))
            }
        }
    }

    fn rank(&mut self, call: &Call, number: u64, began: Option<Timestamp>) {
        let figures = Figures::of_spend(&call.spend);
        let entry = || {
            let folders = call.workspace.iter().flat_map(|all| [&all.input, &all.prompt]).flatten();
            let workspace_bytes =
                folders.map(|folder| Tokens::from(folder.bytes)).reduce(|a, b| a + b);
            let (labels, status, prompt_bytes) =
                (call.scope.labels.clone(), call.status, call.input_text_bytes);
            let what = CallEntry { labels, status, figures, prompt_bytes, workspace_bytes };
            Listed::new(what, call, number)
        };
        if call.spend.usage.is_some() {
            self.costliest_calls.offer(Reverse(figures.size()), entry);
        }
        if call.status == Status::Failed {
            self.failed_calls.offer(Reverse(began), entry);
        }
        for tool in &call.pending {
            let since = time::instant(&tool.since).or(began);
            let what = || ToolEntry { item: tool.item.clone(), status: call.status, since };
            self.pending_tools.offer(Reverse(since), || Listed::new(what(), call, number));
        }
        for item in call.tally.largest.iter().filter(|_| call.context.is_none()) {
            self.largest_items
                .offer(Reverse(item.bytes), || Listed::new(item.clone(), call, number));
        }
    }

    fn add_context(&mut self, call: &Call, context: &Context) {
        // A rollout's own list follows at its end.
        if !call.links.is_from_rollout {
            self.items_are_lower_bounds = true;
            self.add_items(context);
        }
        if call.links.has_requests {
            for growth in [&mut self.growth, &mut self.growing] {
                if growth.thread_id == call.scope.thread_id {
                    growth.window_tokens = context.window_tokens.or(growth.window_tokens);
                }
            }
        } else {
            let growth = self.growth_of(&call.scope, false, context.first_tokens);
            growth.window_tokens = context.window_tokens.or(growth.window_tokens);
            let is_miss = call.cache.is_some_and(|misses| misses.count > 0);
            growth.push(Point {
                held: context.held,
                is_compacted: context.compactions > 0,
                is_miss,
            });
            growth.input += context.carried.total();
            growth.peak_tokens = growth.peak_tokens.max(context.peak_tokens);
            growth.compactions = growth.compactions.saturating_add(context.compactions);
        }
    }

    fn add_items(&mut self, context: &Context) {
        for item in &context.top {
            let new = || Carried { file: context.file.clone(), times_sent: 0, ..item.clone() };
            let sum = self
                .items
                .entry((context.file.clone(), item.item.line, item.tokens))
                .or_insert_with(new);
            sum.times_sent = sum.times_sent.saturating_add(item.times_sent);
        }
        if self.items.len() > self.top + MAX_SPARE_ITEMS {
            let rank = |(key, it): &(_, Carried)| (Reverse(it.carried_tokens()), Clone::clone(key));
            let kept = Top::of(self.top + MAX_SPARE_ITEMS / 4, self.items.drain(), rank);
            self.items.extend(kept);
        }
    }

    /// That of the thread of `scope`, which starts anew if another came between.
    fn growth_of(
        &mut self,
        scope: &Scope,
        is_by_request: bool,
        first_tokens: Tokens,
    ) -> &mut Growth {
        if self.growing.thread_id != scope.thread_id || self.growing.points == 0 {
            let window_tokens =
                self.growing.window_tokens.filter(|_| self.growing.thread_id == scope.thread_id);
            self.keep_growth(Growth::new(scope.thread_id.clone(), is_by_request, first_tokens));
            self.growing.window_tokens = window_tokens;
        }
        &mut self.growing
    }

    fn keep_growth(&mut self, next: Growth) {
        let ended = mem::replace(&mut self.growing, next);
        if ended.input > self.growth.input {
            self.growth = ended;
        }
    }
}
