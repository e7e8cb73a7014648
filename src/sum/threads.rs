//! Calls summed by thread.

use std::cmp::Reverse;
use std::mem;

use crate::bounded::{RecentMap, Top};
use crate::json::Extent;
use crate::model::{
    Call, CallKey, FileStats, RolloutEnd, Scope, Summary, Tally, Thread, Tokens, add_known, digest,
};
use crate::redact::Printable;

/// Limits on the SDK threads that stay open for further calls: how many threads, and how many
/// entries their lists hold together. Past either limit, the oldest thread is ended, and a later
/// call of that thread starts a new summary.
const MAX_OPEN_THREADS: usize = 512;
const MAX_OPEN_ENTRIES: usize = 6144;
/// How many recent calls are remembered, so that a call that one input repeats is counted once.
const MAX_KNOWN_CALLS: usize = 4096;
/// The number of distinct record types in one thread. Further types are summed as `other`.
const MAX_RECORD_TYPES: usize = 256;

type Take<'a> = &'a mut dyn FnMut(Box<Thread>);

#[derive(Default)]
pub struct Threads {
    top: usize,
    /// The threads of this input that may still get calls, the oldest first.
    open: RecentMap<u64, Box<Thread>, MAX_OPEN_THREADS>,
    /// The total length of the lists in all the open threads except the current one. It serves as a
    /// measure of their memory.
    entries: usize,
    /// The key of the thread that is being read.
    current: Option<u64>,
    threads_begun: u64,
    known_calls: RecentMap<CallKey, (), MAX_KNOWN_CALLS>,
    /// The thread whose rollout ended last. It is held back, because the next rollout may be a
    /// later file of the same thread.
    ended: Option<Box<Thread>>,
    /// The sizes of the records that came before the first thread. They are added to that thread.
    unclaimed: FileStats,
}

impl Threads {
    pub fn new(top: usize) -> Threads {
        Threads { top, ..Threads::default() }
    }

    /// Adds a summary to the current thread, and passes any thread that has ended to `take`.
    pub fn add(&mut self, summary: Summary, take: Take) {
        let current = self.current.and_then(|key| self.open.get_mut(&key));
        match (summary, current) {
            (Summary::Entered { scope, continues }, _) => self.enter(*scope, continues, take),
            (Summary::Call(call), Some(thread)) if call.scope.source.is_some() => {
                let key = call.key().filter(|_| !call.links.is_from_rollout && call.has_ended());
                if key.is_none_or(|key| !self.known_calls.contains_key(&key)) {
                    add_call(thread, call, self.top);
                }
                if let Some(key) = key {
                    self.known_calls.put(key, ());
                }
            }
            (Summary::RolloutEnd(end), Some(thread)) => {
                add_rollout(thread, end, self.top);
                self.ended = self.current.take().and_then(|key| self.open.remove(&key));
            }
            (Summary::Measured(kind, extent), thread) => {
                let stats = thread.map_or(&mut self.unclaimed, |thread| &mut thread.file_stats);
                add_extent(stats, kind, extent);
            }
            _ => {}
        }
    }

    /// Ends the threads of this input, except for a last rollout, which the next input may
    /// continue.
    pub fn end_input(&mut self, take: Take) {
        if !self.open.is_empty() {
            self.finish(take);
        }
        for (_, thread) in self.open.drain() {
            take(thread);
        }
        *self = Threads { ended: self.ended.take(), ..Threads::new(self.top) };
    }

    pub fn finish(&mut self, take: Take) {
        if let Some(thread) = self.ended.take() {
            take(thread);
        }
    }

    fn enter(&mut self, scope: Scope, continues: bool, take: Take) {
        let previous = self.current.and_then(|key| self.open.get(&key));
        self.entries += previous.map_or(0, |thread| entries(thread));
        // After turns were undone, a thread goes on in a new file.
        let reverted = self.ended.take_if(|it| continues && it.scope.thread_id == scope.thread_id);
        self.finish(take);
        // Nothing links SDK calls that have no thread id, so each is a thread of its own.
        self.threads_begun += 1;
        let key =
            scope.thread_id.as_ref().map_or(self.threads_begun, |id| digest((scope.source, id)));
        self.current = Some(key);
        if let Some(known) = self.open.get(&key) {
            self.entries -= entries(known);
            return;
        }
        while (self.entries > MAX_OPEN_ENTRIES || self.open.len() == MAX_OPEN_THREADS)
            && let Some((_, oldest)) = self.open.pop_front()
        {
            self.entries -= entries(&oldest);
            take(oldest);
        }
        let file_stats = mem::take(&mut self.unclaimed);
        let new = || Box::new(Thread { scope, file_stats, ..Thread::default() });
        self.open.put(key, reverted.unwrap_or_else(new));
    }
}

fn entries(Thread { pending, tally, file_stats, .. }: &Thread) -> usize {
    pending.len() + tally.counts.len() + tally.largest.len() + file_stats.by_record.len()
}

fn add_call(thread: &mut Thread, call: Box<Call>, top: usize) {
    let Call { scope, started_at, ended_at, status, pending, tally, spend, .. } = *call;
    if thread.calls == 0 {
        thread.started_at = started_at;
    }
    thread.calls += 1;
    let project = scope.project.or(thread.scope.project.take());
    let plan = scope.plan.or(thread.scope.plan.take());
    thread.scope = Scope { file: thread.scope.file.take(), project, plan, ..scope };
    thread.status = Some(status);
    thread.pending = pending;
    thread.ended_at = ended_at;
    add_known(&mut thread.input_text_bytes, call.input_text_bytes.map(Tokens::from));
    add_known(&mut thread.output_schema_bytes, call.output_schema_bytes.map(Tokens::from));
    thread.spend.add(&spend);
    add_known(&mut thread.misses, call.cache);
    for reading in call.quota.into_iter().flatten() {
        reading.update(&mut thread.quota);
    }
    add_tally(&mut thread.tally, tally, top);
}

fn add_tally(sum: &mut Tally, tally: Tally, top: usize) {
    for (kind, count) in &tally.counts {
        sum.count(kind, *count);
    }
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
