//! Calls summed by thread.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::mem;

use crate::bounded::Top;
use crate::json::Extent;
use crate::model::{
    Call, FileStats, RolloutEnd, Scope, Source, Summary, Tally, Thread, Tokens, add_known,
};
use crate::redact::Printable;

/// What the SDK threads that await further calls may hold, in table entries: a few hundred threads.
/// Past it the oldest is ended, and starts anew if it recurs.
const MAX_OPEN_ENTRIES: usize = 6144;
/// Distinct record types in one thread. Past it, further types are summed as `other`.
const MAX_RECORD_TYPES: usize = 256;

type Take<'a> = &'a mut dyn FnMut(Box<Thread>);

#[derive(Default)]
pub struct Threads {
    top: usize,
    /// The thread that is being read, with its age.
    current: Option<(u64, Box<Thread>)>,
    /// The others of this input that may still get calls, by age, and their weight.
    open: BTreeMap<u64, Box<Thread>>,
    ages: HashMap<(Option<Source>, Printable), u64>,
    entries: usize,
    begun: u64,
    /// A rollout that has ended. The next may be a later file of the same thread.
    ended: Option<Box<Thread>>,
    /// What came before any thread did. It goes to the first.
    unclaimed: FileStats,
}

impl Threads {
    pub fn new(top: usize) -> Threads {
        Threads { top, ..Threads::default() }
    }

    /// `take` gets each thread that has ended.
    pub fn add(&mut self, summary: Summary, take: Take) {
        let current = self.current.as_mut().map(|(_, thread)| thread);
        match (summary, current) {
            (Summary::Entered { scope, continues }, _) => self.enter(*scope, continues, take),
            (Summary::Call(call), Some(thread)) if call.scope.source.is_some() => {
                add_call(thread, call, self.top)
            }
            (Summary::RolloutEnd(end), Some(thread)) => {
                add_rollout(thread, end, self.top);
                self.ended = self.current.take().map(|(_, thread)| thread);
            }
            (Summary::Measured(kind, extent), thread) => add_extent(
                thread.map_or(&mut self.unclaimed, |it| &mut it.file_stats),
                kind,
                extent,
            ),
            _ => {}
        }
    }

    pub fn end_input(&mut self, take: Take) {
        self.set_aside();
        if !self.open.is_empty() {
            self.finish(take);
        }
        mem::take(&mut self.open).into_values().for_each(take);
        *self = Threads { ended: self.ended.take(), ..Threads::new(self.top) };
    }

    pub fn finish(&mut self, take: Take) {
        self.ended.take().into_iter().for_each(take);
    }

    /// Nothing links SDK calls that have no thread id, so each is a thread of its own.
    fn enter(&mut self, scope: Scope, continues: bool, take: Take) {
        self.set_aside();
        let is_same = |it: &mut Box<Thread>| continues && it.scope.thread_id == scope.thread_id;
        let reverted = self.ended.take_if(is_same);
        self.finish(take);
        let age = key(&scope).and_then(|key| self.ages.get(&key).copied());
        let known = age.and_then(|age| Some((age, self.remove(age)?)));
        while self.entries > MAX_OPEN_ENTRIES
            && let Some(oldest) = self.open.keys().next().copied()
        {
            self.remove(oldest).into_iter().for_each(&mut *take);
        }
        self.begun += 1;
        self.current = known.or_else(|| {
            let file_stats = mem::take(&mut self.unclaimed);
            let new = || Box::new(Thread { scope, file_stats, ..Thread::default() });
            Some((self.begun, reverted.unwrap_or_else(new)))
        });
    }

    fn set_aside(&mut self) {
        if let Some((age, thread)) = self.current.take() {
            self.entries += entries(&thread);
            self.ages.extend(key(&thread.scope).map(|key| (key, age)));
            self.open.insert(age, thread);
        }
    }

    fn remove(&mut self, age: u64) -> Option<Box<Thread>> {
        let thread = self.open.remove(&age)?;
        self.entries -= entries(&thread);
        key(&thread.scope).map(|key| self.ages.remove(&key));
        Some(thread)
    }
}

fn key(scope: &Scope) -> Option<(Option<Source>, Printable)> {
    Some((scope.source, scope.thread_id.clone()?))
}

fn entries(thread: &Thread) -> usize {
    const OWN_WEIGHT: usize = 6;
    let Thread { pending, tally, file_stats, .. } = thread;
    OWN_WEIGHT
        + pending.len()
        + tally.counts.len()
        + tally.largest.len()
        + file_stats.by_record.len()
}

fn add_call(thread: &mut Thread, call: Box<Call>, top: usize) {
    let Call { scope, started_at, ended_at, status, pending, tally, usage, .. } = *call;
    if thread.calls == 0 {
        thread.started_at = started_at;
    }
    thread.calls += 1;
    let project = scope.project.or(thread.scope.project.take());
    thread.scope = Scope { file: thread.scope.file.take(), project, ..scope };
    (thread.status, thread.pending, thread.ended_at) = (Some(status), pending, ended_at);
    add_known(&mut thread.input_text_bytes, call.input_text_bytes.map(Tokens::from));
    add_known(&mut thread.output_schema_bytes, call.output_schema_bytes.map(Tokens::from));
    add_known(&mut thread.requests, call.requests.map(Tokens::from));
    add_known(&mut thread.usage, usage);
    add_known(&mut thread.misses, call.cache);
    if usage.is_some() {
        thread.cost.add(call.cost);
    }
    add_tally(&mut thread.tally, tally, top);
}

fn add_tally(sum: &mut Tally, tally: Tally, top: usize) {
    tally.counts.iter().for_each(|(kind, count)| sum.count(kind, *count));
    for (sum, bytes) in [
        (&mut sum.command_output_bytes, tally.command_output_bytes),
        (&mut sum.agent_message_bytes, tally.agent_message_bytes),
        (&mut sum.web_search_query_bytes, tally.web_search_query_bytes),
        (&mut sum.serialized_item_bytes, tally.serialized_item_bytes),
    ] {
        *sum = sum.saturating_add(bytes);
    }
    sum.largest = Top::of(top, sum.largest.drain(..).chain(tally.largest), |it| Reverse(it.bytes));
}

fn add_rollout(thread: &mut Thread, later: Box<RolloutEnd>, top: usize) {
    let Some(earlier) = &mut thread.rollout else { return thread.rollout = Some(later) };
    earlier.inherited_calls += later.inherited_calls;
    match (&mut earlier.context, later.context) {
        (Some(context), Some(later)) => context.extend(*later, top),
        (context, later) => *context = later.or(context.take()),
    }
}

fn add_extent(stats: &mut FileStats, mut record_type: Printable, extent: Extent) {
    let total = &mut stats.total;
    total.bytes += extent.bytes;
    total.lines += extent.lines;
    total.longest_line_bytes = total.longest_line_bytes.max(extent.longest_line_bytes);
    total.watched_bytes += extent.watched_bytes;
    if stats.by_record.len() >= MAX_RECORD_TYPES && !stats.by_record.contains_key(&record_type) {
        record_type = Printable::trusted("other");
    }
    *stats.by_record.entry(record_type).or_default() += extent.bytes;
}
