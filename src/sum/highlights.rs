//! What the report tells beside its tables: counts, troubles, and the costliest calls and items.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::bill::Bill;
use super::selection::{Selection, Spender};
use super::timeline::Timelines;
use crate::bounded::{Capped, Sum, Top};
use crate::model::{
    Amount, Call, Carried, Charge, Figures, ItemKeys, ItemSummary, Key, Misses, Money, RequestRun,
    Scope, Spend, Status, Summary, Tokens, add_known, digest, time,
};
use crate::redact::Printable;

/// More tools with no result are kept than are listed, so that the rest can be counted.
const MAX_PENDING_TOOLS: usize = 256;
/// The calls, and the items, of one thread that are told apart. Past it the cheaper half are
/// forgotten.
const MAX_RANKED: usize = 16_384;

/// The entries with the latest times come first.
type Latest<T> = Top<Reverse<Option<Timestamp>>, T>;

/// What is known of the selected calls and requests, apart from their cost.
pub struct Highlights {
    /// Digests of the threads that the calls belong to.
    pub threads: HashSet<u64>,
    pub by_status: BTreeMap<Status, u64>,
    /// Some call has usage but no rollout, so its requests cannot be counted.
    pub lacks_requests: bool,
    /// The earliest and the latest time.
    pub period: Option<(Timestamp, Timestamp)>,
    /// Some call names a plan, or has a reading of a plan's quota.
    pub is_on_plan: bool,
    pub misses: Option<Misses>,
    pub failed_calls: Latest<Call>,
    /// Each tool with no result, since when it has waited, and whether its call is still open.
    pub pending_tools: Latest<(ItemSummary, Option<Timestamp>, bool)>,
    /// The items of calls whose tokens cannot be traced, each with its call's number.
    pub largest_items: Top<Reverse<u64>, (ItemSummary, u64)>,
    pub timelines: Timelines,
}

impl Highlights {
    pub fn new(top: usize) -> Highlights {
        Highlights {
            threads: HashSet::new(),
            by_status: BTreeMap::new(),
            lacks_requests: false,
            period: None,
            is_on_plan: false,
            misses: None,
            failed_calls: Top::new(top),
            pending_tools: Top::new(top.max(MAX_PENDING_TOOLS)),
            largest_items: Top::new(top),
            timelines: Timelines::default(),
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
        // SDK calls with no thread id may or may not share a thread.
        if scope.thread_id.is_some() || call.links.has_requests {
            self.threads.insert(digest(scope.thread_id.as_ref().or(scope.file.as_ref())));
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
            self.pending_tools.offer(Reverse(since), || (tool.item.clone(), since, is_open));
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

/// The selected part of one call.
#[derive(Default)]
pub struct CallEntry {
    pub scope: Arc<Scope>,
    pub number: u64,
    pub task: Option<Printable>,
    pub figures: Figures,
    /// The rest is known only if the call itself is selected.
    pub began: Option<Timestamp>,
    pub status: Option<Status>,
    pub error: Option<Printable>,
    pub prompt_bytes: Option<u64>,
    pub workspace_bytes: Option<Tokens>,
}

/// The selected part of what one item cost, or one step of a script.
#[derive(Default)]
pub struct ItemEntry {
    pub scope: Arc<Scope>,
    pub task: Option<Printable>,
    pub amount: Amount,
    pub origin: Option<Printable>,
    pub path: Option<Printable>,
    pub described: Option<Box<Carried>>,
    /// The amount is summed from the lists of stored lines, which may not all have the item.
    pub is_lower_bound: bool,
}

impl Sum for CallEntry {
    type Size = (Money, Tokens);

    fn add(&mut self, other: &CallEntry) {
        self.figures.add(&other.figures);
    }

    fn size(&self) -> (Money, Tokens) {
        self.figures.size()
    }
}

impl Sum for ItemEntry {
    type Size = (Money, Tokens);

    fn add(&mut self, other: &ItemEntry) {
        self.amount.add(&other.amount);
    }

    fn size(&self) -> (Money, Tokens) {
        self.amount.size()
    }
}

/// The costliest calls and items. They are summed from the same requests, charges and lumps as the
/// bill, so they agree with it under any selection. Between threads, the cheap ones are dropped.
pub struct Rankings {
    needed: usize,
    /// The keys are a digest of the thread, and the call's number.
    calls: Capped<(u64, u64), CallEntry>,
    /// The keys are a digest of the rollout, and [`Charge::part`].
    items: Capped<(u64, u64), ItemEntry>,
    /// The run that was seen last, its scope, and the digests of its thread and of its rollout.
    run: Option<Arc<RequestRun>>,
    scope: Arc<Scope>,
    thread: u64,
    rollout: u64,
}

impl Rankings {
    pub fn new(needed: usize) -> Rankings {
        Rankings {
            needed,
            calls: Capped::new(2 * needed + MAX_RANKED),
            items: Capped::new(2 * needed + MAX_RANKED),
            run: None,
            scope: Arc::default(),
            thread: 0,
            rollout: 0,
        }
    }

    /// `bill` says what is selected, and must have been given the summary first.
    pub fn add(&mut self, summary: &Summary, is_selected: bool, bill: &mut Bill) {
        match summary {
            Summary::Charge(charge) => self.add_charge(charge, is_selected, bill.selects_items),
            _ if !is_selected => {}
            Summary::Request(request) => {
                self.enter_run(&request.run);
                let figures = Figures::of_spend(&Spend::of_request(request.usage, request.cost));
                self.call(request.call).figures.add(&figures);
            }
            Summary::Lump(lump) => {
                self.enter(lump.scope.clone());
                if !bill.selects_items {
                    return self.call(lump.call).figures.add(&lump.figures);
                }
                let spender = Spender { scope: &lump.scope, at: lump.at, call: lump.call };
                for (item, share) in &lump.shares {
                    if bill.selection.meets_conditions(spender, Some(item)) {
                        self.call(lump.call).figures.add(share);
                    }
                }
            }
            Summary::Call(call) => self.add_call(call, &mut bill.selection),
            _ => {}
        }
    }

    /// Returns the calls and the items that have some usage, the costliest first.
    pub fn finish(self, selection: &Selection) -> (Vec<CallEntry>, Vec<ItemEntry>) {
        let task =
            |scope: &Scope| selection.value(&Key::Task, Spender { scope, at: None, call: 0 }, None);
        let calls = self.calls.finish().0.into_iter().filter(|(_, it)| it.figures.input.is_some());
        let items =
            self.items.finish().0.into_iter().filter(|(_, it)| it.size() > (Money::ZERO, 0));
        (
            calls.map(|(_, call)| CallEntry { task: task(&call.scope), ..*call }).collect(),
            items.map(|(_, item)| ItemEntry { task: task(&item.scope), ..*item }).collect(),
        )
    }

    fn enter_run(&mut self, run: &Arc<RequestRun>) {
        if !self.run.as_ref().is_some_and(|latest| Arc::ptr_eq(latest, run)) {
            self.enter(run.scope.clone());
            self.run = Some(run.clone());
        }
    }

    fn enter(&mut self, scope: Scope) {
        let thread = digest(scope.thread_id.as_ref().or(scope.file.as_ref()));
        if thread != self.thread {
            self.calls.shed(self.needed);
            self.items.shed(self.needed);
        }
        self.run = None;
        self.thread = thread;
        self.rollout = digest((thread, &scope.file));
        self.scope = Arc::new(scope);
    }

    /// Returns the entry of a call of the current thread.
    fn call(&mut self, number: u64) -> &mut CallEntry {
        let entry = self.calls.entry((self.thread, number));
        entry.scope = self.scope.clone();
        entry.number = number;
        entry
    }

    /// A charge that is not selected may still describe an item whose earlier charges were.
    fn add_charge(&mut self, charge: &Charge, is_selected: bool, selects_items: bool) {
        if !is_selected && charge.described.is_none() {
            return;
        }
        self.enter_run(&charge.run);
        if is_selected && selects_items {
            let figures = Figures::of_tokens(Some(charge.input), Some(charge.output), charge.cost);
            self.call(charge.run.call).figures.add(&figures);
        }
        let Some(part) = charge.part else { return };
        let entry = self.items.entry((self.rollout, part.get()));
        if is_selected {
            entry.amount.add(&Amount { input: charge.input, cost: charge.cost });
            entry.scope = self.scope.clone();
            entry.origin.clone_from(&charge.origin);
            entry.path.clone_from(&charge.path);
        }
        // A tool call has two parts, its arguments and its result. The larger one describes it.
        let tokens = |described: &Option<Box<Carried>>| described.as_ref().map(|it| it.tokens);
        if tokens(&charge.described) > tokens(&entry.described) {
            entry.described.clone_from(&charge.described);
        }
    }

    fn add_call(&mut self, call: &Call, selection: &mut Selection) {
        self.enter(call.scope.clone());
        let folders = call.workspace.iter().flat_map(|all| [&all.input, &all.prompt]).flatten();
        let entry = self.call(call.number);
        entry.began = call.began();
        entry.status = Some(call.status);
        entry.error = call.error.clone();
        entry.prompt_bytes = call.input_text_bytes;
        entry.workspace_bytes = folders.map(|it| Tokens::from(it.bytes)).reduce(|a, b| a + b);

        // A call without requests is complete now, and one input may hold any number of them.
        if !call.links.has_requests {
            self.calls.shed(self.needed);
        }
        // A stored line has no charges, but it lists its own costliest items.
        let Some(context) = call.context.as_ref().filter(|_| !call.links.has_requests) else {
            return;
        };
        self.enter(Scope { file: context.file.clone(), ..call.scope.clone() });
        let spender = Spender { scope: &call.scope, at: call.began(), call: call.number };
        for listed in &context.top {
            let Carried { category, origin, path, .. } = listed.clone();
            let keys = ItemKeys { category: Some(category), origin, path };
            if selection.meets_conditions(spender, Some(&keys)) {
                let part = digest((listed.item.line, listed.tokens));
                let entry = self.items.entry((self.rollout, part));
                entry.amount.add(&Amount { input: listed.carried_tokens(), cost: None });
                entry.scope = self.scope.clone();
                entry.described = Some(Box::new(listed.clone()));
                entry.is_lower_bound = true;
            }
        }
    }
}
