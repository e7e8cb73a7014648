//! Completing SDK calls from their rollouts, which record each request and all of the context.
//!
//! A rollout is read only as far as the call that is asked for, and from there for the next. One
//! that is missing or cannot be read is no error: the call stays as the SDK gave it.

use std::collections::VecDeque;
use std::fs::File;
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::account::{Call, Finding, Settings, Tally};
use crate::codex::{Counter, Name, Usage};
use crate::snapshot::{Given, Snapshot};
use crate::trace::Trace;
use crate::{input, time};

/// Threads whose place is kept. Past it, the one asked for longest ago is read again if it recurs.
const MAX_THREADS: usize = 16;
/// Calls kept that were passed over on the way to a later one. Past it, the oldest is dropped.
const MAX_UNMATCHED: usize = 128;

pub struct Sessions {
    folder: PathBuf,
    settings: Settings,
    /// The latest asked for is last.
    threads: VecDeque<RecordedThread>,
}

impl Sessions {
    pub fn new(folder: &Path, settings: &Settings) -> Sessions {
        let settings = Settings {
            wants_requests: false,
            wants_items: false,
            wants_threads: false,
            reads_call_lines: false,
            snapshot: Snapshot::default(),
            ..*settings
        };
        Sessions { folder: folder.to_owned(), settings, threads: VecDeque::new() }
    }

    /// From the first recorded call, not matched before, that ended on the total that the SDK gave.
    pub fn complete(&mut self, call: &mut Call) {
        let (Some(id), Some(total)) =
            (&call.thread_id, call.sdk_usage.filter(|total| !total.is_zero()))
        else {
            return;
        };
        let known = self.threads.iter().position(|thread| thread.id == *id);
        let known = known.and_then(|position| self.threads.remove(position));
        let mut thread = known.unwrap_or_else(|| RecordedThread::new(id.clone()));
        if let Some(recorded) =
            thread.take(|recorded| ends_on(recorded, &total), &self.folder, &self.settings)
        {
            call.complete_from(*recorded);
        }
        if let Some(previous) = self.threads.back_mut() {
            previous.release_window(&self.settings);
        }
        self.threads.push_back(thread);
        if self.threads.len() > MAX_THREADS {
            self.threads.pop_front();
        }
    }

    /// From the recorded call that began at `since_millis` or later. That needs no total to match,
    /// so it serves for a call that failed or was interrupted too.
    pub fn complete_begun_since(&self, call: &mut Call, since_millis: i64) {
        let Some(id) = call.thread_id.clone() else { return };
        let total = call.sdk_usage.filter(|total| !total.is_zero());
        let is_ours = |recorded: &Call| {
            recorded.started_at.and_then(|at| time::parse_millis(&at)) >= Some(since_millis)
                && total.is_none_or(|total| ends_on(recorded, &total))
        };
        if let Some(recorded) = RecordedThread::new(id).take(is_ours, &self.folder, &self.settings)
        {
            call.complete_from(*recorded);
        }
    }
}

fn ends_on(recorded: &Call, total: &Usage) -> bool {
    let counters = [Counter::Input, Counter::Cached, Counter::Output];
    recorded
        .last_total
        .is_some_and(|last| counters.iter().all(|&counter| last[counter] == total[counter]))
}

/// The calls of one thread, which may span several files.
struct RecordedThread {
    id: Name,
    /// Its files and their sizes, when the folder was last searched.
    files: Vec<(PathBuf, u64)>,
    files_opened: usize,
    reading: Option<Trace<'static>>,
    /// Each with its place among the thread's calls.
    unmatched: VecDeque<(u64, Box<Call>)>,
    calls_read: u64,
    last_matched: u64,
    /// Calls that were never matched have been dropped, so only reading again can find them.
    has_dropped: bool,
    /// Calls up to this place were seen in an earlier reading.
    skip_through: u64,
}

impl RecordedThread {
    fn new(id: Name) -> RecordedThread {
        RecordedThread {
            id,
            files: Vec::new(),
            files_opened: 0,
            reading: None,
            unmatched: VecDeque::new(),
            calls_read: 0,
            last_matched: 0,
            has_dropped: false,
            skip_through: 0,
        }
    }

    fn take(
        &mut self,
        is_wanted: impl Fn(&Call) -> bool,
        folder: &Path,
        settings: &Settings,
    ) -> Option<Box<Call>> {
        let mut may_restart = true;
        let mut searched = 0;
        loop {
            if let Some(found) =
                self.unmatched.range(searched..).position(|(_, call)| is_wanted(call))
            {
                let (place, call) = self.unmatched.remove(searched + found)?;
                self.last_matched = self.last_matched.max(place);
                return Some(call);
            }
            if self.unmatched.len() > MAX_UNMATCHED {
                self.has_dropped |=
                    self.unmatched.pop_front().is_some_and(|(place, _)| place > self.last_matched);
            }
            searched = self.unmatched.len();
            if !self.read_on(settings) {
                if !(std::mem::take(&mut may_restart) && self.restart(folder)) {
                    return None;
                }
                searched = 0;
            }
        }
    }

    /// A compressed file's reader holds megabytes. Such a file does not grow, so this reads ahead as
    /// far as there is room, and closes it.
    fn release_window(&mut self, settings: &Settings) {
        let is_compressed = |(path, _): &(PathBuf, u64)| {
            path.extension().is_some_and(|extension| extension == "zst")
        };
        if self.reading.is_some() && is_compressed(&self.files[self.files_opened - 1]) {
            while self.unmatched.len() < MAX_UNMATCHED && self.read_on(settings) {}
            self.has_dropped |=
                self.reading.take().is_some() || self.files_opened < self.files.len();
            self.files_opened = self.files.len();
        }
    }

    /// Reads one more record. False when all the files have been read.
    fn read_on(&mut self, settings: &Settings) -> bool {
        let Some(mut trace) = self.reading.take() else {
            let Some((path, _)) = self.files.get(self.files_opened) else { return false };
            self.files_opened += 1;
            let text = File::open(path).and_then(input::decode).ok();
            self.reading = text.map(|text| Trace::new(text, settings, None));
            return true;
        };
        if trace.step(&mut |finding| self.keep(finding)) {
            self.reading = Some(trace);
        } else {
            // What came before a read error has been kept, and nothing more can be done about it.
            let _ = trace.finish(&mut |finding| self.keep(finding));
        }
        true
    }

    fn keep(&mut self, finding: Finding) {
        let Finding::Call(mut call) = finding else { return };
        self.calls_read += 1;
        if self.calls_read > self.skip_through && call.thread_id.as_ref() == Some(&self.id) {
            (call.tally, call.pending) = (Tally::new(0), Vec::new());
            if let Some(context) = &mut call.context {
                context.file = Some(Given::path(&self.files[self.files_opened - 1].0));
            }
            self.unmatched.push_back((self.calls_read, call));
        }
    }

    /// Starts again from the first file, if that could bring anything new.
    fn restart(&mut self, folder: &Path) -> bool {
        let own = input::rollouts_below(folder).flatten().filter(|path| self.is_own_file(path));
        let files: Vec<_> = own
            .filter_map(|path| Some((path.metadata().ok()?.len(), path)))
            .map(|(size, path)| (path, size))
            .collect();
        if files == self.files && !self.has_dropped {
            return false;
        }
        self.unmatched.retain(|&(place, _)| place < self.last_matched);
        (self.files, self.files_opened, self.calls_read) = (files, 0, 0);
        (self.skip_through, self.has_dropped) = (self.last_matched, false);
        true
    }

    /// The name ends `-<thread id>.jsonl`, or `-<thread id>_<rollout id>.jsonl` after a revert.
    fn is_own_file(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let has =
            |end: &[u8]| memmem::find(name, &[b"-", self.id.as_bytes(), end].concat()).is_some();
        has(b".jsonl") || has(b"_")
    }
}
