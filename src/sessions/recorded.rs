//! The calls that rollouts record. Each rollout is read once, and its calls wait as lines in a
//! temporary file, so they can be asked for in any order.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;

use jiff::Timestamp;
use tempfile::SpooledTempFile;

use super::index::Index;
use super::retrace::Place;
use crate::account::Settings;
use crate::lines::{self, Line};
use crate::model::{Call, Counter, Delegated, Summary, Usage, time};
use crate::redact::Printable;
use crate::trace;

/// Lines that wait in memory. Past it they all go to the file.
const MAX_BYTES_IN_MEMORY: usize = 1 << 20;

/// Stands for an id or a total, in less room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(value: impl Hash) -> Fingerprint {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Fingerprint(hasher.finish())
    }

    pub fn of_total(total: &Usage) -> Fingerprint {
        Fingerprint::of([Counter::Input, Counter::Cached, Counter::Output].map(|it| total[it]))
    }
}

/// What a recorded call is found by.
#[derive(Clone)]
pub struct RecordedCall {
    pub began: Option<Timestamp>,
    /// The turn that caused it, if that is another.
    pub root_turn: Option<Fingerprint>,
    pub is_review: bool,
    pub agents_started: u64,
    /// The input that has claimed it, from 1.
    pub claimed_by: u64,
    file: usize,
    line: Range<u64>,
}

#[derive(Default)]
pub struct RecordedThread {
    /// With their sizes when they were read.
    files: Vec<(PathBuf, u64)>,
    pub calls: Vec<RecordedCall>,
    /// Each call's place under its last total and under its turn id, sorted.
    places: Vec<(Fingerprint, usize)>,
    /// The listing under which the sizes were last compared.
    checked: u64,
    /// The input whose latest call of this thread matched nothing.
    pub missed_by: u64,
}

impl RecordedThread {
    /// The places of the calls with this total or turn id, in order.
    pub fn find(&self, wanted: Fingerprint) -> impl Iterator<Item = usize> {
        let from = &self.places[self.places.partition_point(|place| place.0 < wanted)..];
        from.iter().take_while(move |place| place.0 == wanted).map(|place| place.1)
    }
}

pub struct Recorded {
    pub settings: Settings,
    threads: HashMap<Printable, RecordedThread>,
    lines: SpooledTempFile,
    length: u64,
    /// Calls that began earlier are of no interest.
    pub since: Option<Timestamp>,
    pub error: Option<io::Error>,
}

impl Recorded {
    pub fn new(settings: Settings) -> Recorded {
        let (threads, lines) = (HashMap::new(), SpooledTempFile::new(MAX_BYTES_IN_MEMORY));
        Recorded { settings, threads, lines, length: 0, since: None, error: None }
    }

    /// `None` if it has no rollout. It is read again if it has changed, which is looked into once
    /// for each listing, or now if `is_urgent`.
    pub fn thread(
        &mut self,
        id: &Printable,
        index: &Index,
        is_urgent: bool,
    ) -> Option<&mut RecordedThread> {
        let known = self.threads.get(id);
        if is_urgent || known.is_none_or(|known| known.checked != index.listings) {
            let sized = |path: &PathBuf| (path.clone(), path.metadata().map_or(0, |it| it.len()));
            let files: Vec<_> = index.files(id).iter().map(sized).collect();
            if !files.is_empty() && known.is_none_or(|known| known.files != files) {
                self.read(id, files);
            }
        }
        let thread = self.threads.get_mut(id)?;
        thread.checked = index.listings;
        Some(thread)
    }

    pub fn load(&mut self, call: &RecordedCall) -> Option<(Call, Place)> {
        let mut line = vec![0; (call.line.end - call.line.start) as usize];
        let read = self.lines.seek(SeekFrom::Start(call.line.start));
        let read = read.and_then(|_| self.lines.read_exact(&mut line));
        self.note(read)?;
        let loaded = lines::read_call(&line)?;
        let thread = loaded.scope.thread_id.clone()?;
        let file = self.threads.get(&thread)?.files.get(call.file)?.0.clone();
        let place = Place { file, thread, call: loaded.number };
        Some((loaded, place))
    }

    fn read(&mut self, id: &Printable, files: Vec<(PathBuf, u64)>) {
        let earlier = self.threads.remove(id).unwrap_or_default();
        let mut thread =
            RecordedThread { missed_by: earlier.missed_by, ..RecordedThread::default() };
        let (settings, mut line) = (self.settings.clone(), Vec::new());
        for (file, (path, _)) in files.iter().enumerate() {
            // What came before a read error is kept, and nothing more can be done about it.
            let _ = trace::summarise_file(path, &settings, &mut |summary| match summary {
                Summary::Call(call) if call.scope.thread_id.as_ref() == Some(id) => {
                    self.keep(call, file, &mut thread, &mut line);
                }
                _ => {}
            });
        }
        for (call, earlier) in thread.calls.iter_mut().zip(earlier.calls) {
            call.claimed_by = if call.began == earlier.began { earlier.claimed_by } else { 0 };
        }
        thread.places.sort();
        self.threads.insert(id.clone(), RecordedThread { files, ..thread });
    }

    fn keep(
        &mut self,
        mut call: Box<Call>,
        file: usize,
        thread: &mut RecordedThread,
        line: &mut Vec<u8>,
    ) -> Option<()> {
        let began = time::instant(&call.started_at);
        (began >= self.since).then_some(())?;
        call.delegated = call.approval_reviews.take().map(|it| Box::new(Delegated::of(vec![*it])));
        (call.tally.largest, call.pending) = Default::default();
        line.clear();
        call.write_line(line);
        let at_end = self.lines.seek(SeekFrom::Start(self.length));
        let written = at_end.and_then(|_| self.lines.write_all(line));
        self.note(written)?;
        let start = self.length;
        self.length += line.len() as u64;

        let keys = [
            call.last_total.as_ref().map(Fingerprint::of_total),
            call.turn_id.as_ref().map(Fingerprint::of),
        ];
        thread.places.extend(keys.into_iter().flatten().map(|key| (key, thread.calls.len())));
        let root_turn = call.root_turn_id.filter(|root| Some(root) != call.turn_id.as_ref());
        let (root_turn, is_review) = (root_turn.map(Fingerprint::of), call.is_review);
        thread.calls.push(RecordedCall {
            began,
            root_turn,
            is_review,
            agents_started: call.agents_started,
            claimed_by: 0,
            file,
            line: start..self.length,
        });
        Some(())
    }

    fn note(&mut self, outcome: io::Result<()>) -> Option<()> {
        outcome.map_err(|error| self.error = Some(error)).ok()
    }
}
