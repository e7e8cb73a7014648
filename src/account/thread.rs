//! Threads: their calls summed, and why their files are as large as they are.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::rc::Rc;

use super::context::{Context, Misses};
use super::{Call, Finding, Pending, Source, Status, Tally};
use crate::codex::rollout::Header;
use crate::codex::{Name, Usage};
use crate::json::{Extent, Word};
use crate::redact::{self, Printable};
use crate::snapshot::Snapshot;

/// What the SDK threads that await further calls may hold, in table entries: a few hundred threads.
/// Past it the oldest is printed, and starts anew if it recurs.
const MAX_OPEN_ENTRIES: usize = 6144;
/// Distinct record types in one thread. Past it, further types are summed as `other`.
const MAX_RECORD_TYPES: usize = 256;

pub struct Thread {
    pub source: Source,
    pub id: Option<Name>,
    pub header: Header,
    pub calls: u64,
    pub inherited_calls: Option<u64>,
    /// These three are the last call's.
    pub snapshot: Option<Rc<Snapshot>>,
    pub status: Option<Status>,
    pub pending: Vec<Pending>,
    pub started_at: Option<Word>,
    pub ended_at: Option<Word>,
    pub input_text_bytes: Option<u64>,
    pub output_schema_bytes: Option<u64>,
    pub usage: Option<Usage>,
    pub requests: Option<u64>,
    pub tally: Tally,
    pub context: Option<Box<Context>>,
    pub misses: Option<Misses>,
    pub file_stats: FileStats,
}

impl Thread {
    fn new(source: Source, id: Option<Name>, top: usize, file_stats: FileStats) -> Thread {
        Thread {
            source,
            id,
            header: Header::default(),
            calls: 0,
            inherited_calls: None,
            snapshot: None,
            status: None,
            pending: Vec::new(),
            started_at: None,
            ended_at: None,
            input_text_bytes: None,
            output_schema_bytes: None,
            usage: None,
            requests: None,
            tally: Tally::new(top),
            context: None,
            misses: None,
            file_stats,
        }
    }

    fn entries(&self) -> usize {
        const OWN_WEIGHT: usize = 4;
        OWN_WEIGHT
            + self.pending.len()
            + self.tally.counts.len()
            + self.tally.largest.iter().count()
            + self.file_stats.by_record.len()
    }

    fn add(&mut self, call: &Call) {
        let sum =
            |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(u64::saturating_add);
        if self.calls == 0 {
            self.started_at = call.started_at;
        }
        self.calls += 1;
        self.snapshot = Some(call.snapshot.clone());
        self.status = Some(call.status);
        self.pending.clone_from(&call.pending);
        self.ended_at = call.ended_at;
        self.input_text_bytes = sum(self.input_text_bytes, call.input_text_bytes);
        self.output_schema_bytes = sum(self.output_schema_bytes, call.output_schema_bytes);
        self.requests = sum(self.requests, call.requests);
        if let Some(usage) = &call.usage {
            usage.add_to(&mut self.usage);
        }
        if let Some(context) = &call.context {
            self.misses.get_or_insert_default().add(context.misses);
        }
        self.tally.absorb(&call.tally);
    }
}

#[derive(Default)]
pub struct FileStats {
    /// Its watched strings are the images.
    pub total: Extent,
    pub by_record: BTreeMap<Printable, u64>,
}

impl FileStats {
    pub(super) fn add(&mut self, mut record_type: Printable, extent: Extent) {
        self.total.bytes += extent.bytes;
        self.total.lines += extent.lines;
        self.total.longest_line_bytes =
            self.total.longest_line_bytes.max(extent.longest_line_bytes);
        self.total.watched_bytes += extent.watched_bytes;
        if self.by_record.len() >= MAX_RECORD_TYPES && !self.by_record.contains_key(&record_type) {
            record_type = redact::name(b"other");
        }
        *self.by_record.entry(record_type).or_default() += extent.bytes;
    }
}

/// The threads that may still get calls, oldest first.
#[derive(Default)]
pub(super) struct Threads {
    open: VecDeque<Box<Thread>>,
    current: Option<usize>,
    /// What came before any thread did. It goes to the first.
    unclaimed: FileStats,
}

impl Threads {
    /// Makes a thread current, and hands on those that had to make room. Nothing links SDK
    /// calls that have no thread id, so each is a thread of its own.
    pub fn enter(
        &mut self,
        source: Source,
        id: &Option<Name>,
        top: usize,
        findings: &mut Vec<Finding>,
    ) {
        let resumes = |thread: &Thread| id.is_some() && thread.source == source && thread.id == *id;
        let known = self.open.iter().position(|thread| resumes(thread));
        let mut entries: usize = self.open.iter().map(|thread| thread.entries()).sum();
        let older = known.unwrap_or(self.open.len());
        let mut surplus = 0;
        while surplus < older && entries > MAX_OPEN_ENTRIES {
            entries -= self.open[surplus].entries();
            surplus += 1;
        }
        findings.extend(self.open.drain(..surplus).map(Finding::Thread));
        self.current = Some(known.map_or(self.open.len(), |known| known - surplus));
        if known.is_none() {
            let file_stats = mem::take(&mut self.unclaimed);
            self.open.push_back(Box::new(Thread::new(source, id.clone(), top, file_stats)));
        }
    }

    pub fn add_call(&mut self, call: &Call) {
        if let Some(current) = self.current {
            self.open[current].add(call);
        }
    }

    pub fn file_stats(&mut self) -> &mut FileStats {
        self.current.map_or(&mut self.unclaimed, |current| &mut self.open[current].file_stats)
    }

    pub fn take_current(&mut self) -> Option<Box<Thread>> {
        self.open.remove(self.current.take()?)
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Box<Thread>> {
        self.current = None;
        self.open.drain(..)
    }
}
