//! The calls that rollouts record. A rollout is read once, and its calls wait in a temporary file,
//! so that they can be asked for in any order without taking memory.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use tempfile::SpooledTempFile;

use super::index::Index;
use crate::account::{Settings, Wants};
use crate::bounded::RecentMap;
use crate::model::{Call, CallKey, ItemType, Role, Snapshot, Status, Summary, digest, time};
use crate::redact::Printable;
use crate::{lines, read};

/// How many bytes of calls a shelf keeps in memory before it moves them all to a temporary file.
const MAX_BYTES_IN_MEMORY: usize = 256 << 10;
/// How many threads are remembered. A forgotten thread's rollout is read again when it is needed.
const MAX_THREADS: usize = 1024;

/// A store for whole calls, which spills into an unnamed temporary file so that memory stays
/// bounded. Like ctxtrace's output, the file holds no payload.
pub struct Shelf {
    file: SpooledTempFile,
    length: u64,
    /// The first error, which the caller reports at the end.
    pub error: Option<io::Error>,
}

impl Default for Shelf {
    fn default() -> Shelf {
        Shelf { file: SpooledTempFile::new(MAX_BYTES_IN_MEMORY), length: 0, error: None }
    }
}

impl Shelf {
    /// Stores a call, and returns the range of bytes to pass to `get`. The call is written as its
    /// output line, followed by the fields that a line leaves out.
    pub fn put(&mut self, call: &Call) -> Range<u64> {
        let mut bytes = Vec::new();
        lines::write_line(call, &mut bytes);

        lines::write_json(&(&call.links, &call.scope.input, &call.scope.windows), &mut bytes);
        let at_end = self.file.seek(SeekFrom::Start(self.length));
        if let Err(error) = at_end.and_then(|_| self.file.write_all(&bytes)) {
            self.error.get_or_insert(error);
        }
        self.length += bytes.len() as u64;
        self.length - bytes.len() as u64..self.length
    }

    pub fn get(&mut self, place: &Range<u64>) -> Option<Box<Call>> {
        self.read(place).map_err(|error| self.error.get_or_insert(error)).ok()
    }

    fn read(&mut self, place: &Range<u64>) -> io::Result<Box<Call>> {
        let mut bytes = vec![0; (place.end - place.start) as usize];
        self.file.seek(SeekFrom::Start(place.start))?;
        self.file.read_exact(&mut bytes)?;
        let (line, rest) = bytes.split_at(memchr::memchr(b'\n', &bytes).unwrap_or(0));
        let mut call: Box<Call> = serde_json::from_slice(line)?;
        (call.links, call.scope.input, call.scope.windows) = serde_json::from_slice(rest)?;
        Ok(call)
    }
}

/// The fields needed to recognise a call that a rollout records. The whole call is kept in the
/// temporary file, and `Recorded::load` reads it back.
#[derive(Clone)]
pub struct RecordedCall {
    pub key: CallKey,
    pub file: Arc<Path>,
    pub number: u64,
    pub began: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    /// A digest of the id of the main thread's turn that caused this call. It is `None` if no other
    /// turn is named as the cause.
    pub root_turn: Option<u64>,
    pub role: Option<Role>,
    pub is_review: bool,
    pub traits: Traits,
    /// Which input (by sequence number) last matched this call; 0 if none has.
    pub claimed_by: u64,
    requests: u64,
    marks: Marks,
    place: Range<u64>,
}

/// The features of a call that both an SDK stream and a rollout show. They are used to match a call
/// that reported no token total, for example because it failed.
#[derive(Clone, Copy)]
pub struct Traits {
    pub status: Status,
    pub error_digest: Option<u64>,
    pub has_reply: bool,
    pub commands: u64,
}

impl Traits {
    pub fn has_failed(&self) -> bool {
        self.status == Status::Failed
    }

    pub fn of(call: &Call) -> Traits {
        let is_command = |kind: &ItemType| *kind == ItemType::CommandExecution;
        let running = call.pending.iter().filter(|tool| is_command(&tool.item.kind)).count() as u64;
        // A rollout counts a command when it starts, but a stream only when it ends. Add a stream's
        // running commands, so that the two counts can be compared.
        let uncounted = if call.links.is_from_rollout { 0 } else { running };
        Traits {
            status: call.status,
            error_digest: call.links.error_digest,
            has_reply: call.tally.count_of(&ItemType::AgentMessage) > 0,
            commands: call.tally.count_of(&ItemType::CommandExecution).saturating_add(uncounted),
        }
    }
}

/// The marks of a call: digests of its turn id, running total and key, by which it is looked up.
#[derive(Clone, Copy)]
pub struct Marks {
    turn: Option<u64>,
    /// The thread's running total when the call ended.
    total: Option<u64>,
    key: Option<u64>,
}

impl Marks {
    pub fn of(call: &Call) -> Marks {
        Marks {
            turn: call.turn_id.as_ref().map(digest),
            total: call.total_digest(),
            key: call.key().map(digest),
        }
    }

    pub fn surest(self) -> Option<u64> {
        self.turn.or(self.total)
    }

    pub fn all(self) -> impl Iterator<Item = u64> {
        [self.turn, self.total, self.key].into_iter().flatten()
    }
}

/// The calls that one thread's rollout files record, indexed for matching.
#[derive(Default)]
pub struct RecordedThread {
    /// The thread's files, each with its size when it was read, so that a change can be noticed.
    files: Vec<(PathBuf, u64)>,
    checked_epoch: u64,
    pub calls: Vec<RecordedCall>,
    /// Pairs of a lookup digest (see `Marks`) and an index into `calls`, sorted for binary search.
    pub marks: Vec<(u64, usize)>,
    /// The index in `calls` of the call that was matched most recently.
    last_claimed: usize,
    /// Which input (by sequence number) had the latest call of this thread, if that call was not
    /// found in the rollout; otherwise 0.
    pub missed_by: u64,
}

impl RecordedThread {
    /// Returns the indexes in `calls` of the calls that have the lookup digest `mark`, in order.
    pub fn find(&self, mark: u64) -> impl Iterator<Item = usize> {
        let from = &self.marks[self.marks.partition_point(|entry| entry.0 < mark)..];
        from.iter().take_while(move |entry| entry.0 == mark).map(|entry| entry.1)
    }

    /// Notes that `input` has been matched to the call at `place`, and returns that call.
    pub fn claim(&mut self, place: usize, input: u64) -> RecordedCall {
        self.last_claimed = place;
        self.calls[place].claimed_by = input;
        self.calls[place].clone()
    }

    pub fn last_claimed_by(&self, input: u64) -> Option<usize> {
        (self.calls.get(self.last_claimed)?.claimed_by == input).then_some(self.last_claimed)
    }
}

/// A cache of the threads whose rollouts have been read, by thread id.
#[derive(Default)]
pub struct Recorded {
    pub index: Index,
    pub settings: Settings,
    pub shelf: Shelf,
    threads: RecentMap<Printable, RecordedThread, MAX_THREADS>,
}

impl Recorded {
    pub fn new(index: Index, settings: &Settings) -> Recorded {
        let settings = Settings {
            wants: Wants::default(),
            snapshot: Snapshot::default(),
            calendar: None,
            claims: None,
            ..settings.clone()
        };
        Recorded { index, settings, ..Recorded::default() }
    }

    /// Returns a thread's recorded calls; the list is empty if it has no rollout. After a refresh
    /// of the index, the rollout is read again if it has changed.
    pub fn thread(&mut self, id: &Printable) -> &mut RecordedThread {
        if self.threads.get(id).is_none_or(|known| known.checked_epoch != self.index.epoch) {
            self.check(id);
        }
        self.threads.entry(id.clone()).or_insert_with(RecordedThread::default)
    }

    /// Reads a thread's files if they are new or have changed. Returns whether it read them.
    pub fn check(&mut self, id: &Printable) -> bool {
        let with_size = |path: PathBuf| {
            let size = path.metadata().map_or(0, |file| file.len());
            (path, size)
        };
        let files: Vec<_> = self.index.files_of(id).into_iter().map(with_size).collect();
        let mut thread = self.threads.remove(id).unwrap_or_default();
        let has_changed = !files.is_empty() && files != thread.files;
        if has_changed {
            thread.files = files;
            self.read(id, &mut thread);
        }
        thread.checked_epoch = self.index.epoch;
        self.threads.put(id.clone(), thread);
        has_changed
    }

    pub fn load(&mut self, call: &RecordedCall) -> Option<Box<Call>> {
        self.shelf.get(&call.place)
    }

    fn read(&mut self, id: &Printable, thread: &mut RecordedThread) {
        let mut places: HashMap<_, _> = thread.calls.iter().map(|call| call.key).zip(0..).collect();
        for (path, _) in &thread.files {
            let file = Arc::from(path.as_path());
            // A read error is ignored. The calls before it are kept, and later calls keep the
            // figures that the SDK reported.
            let _ = read::summarise_file(path, &self.settings, &mut |summary| {
                let Summary::Call(call) = summary else { return };
                let Some(key) = call.key().filter(|_| call.scope.thread_id.as_ref() == Some(id))
                else {
                    return;
                };
                let place = *places.entry(key).or_insert(thread.calls.len());
                match thread.calls.get_mut(place) {
                    None => thread.calls.push(shelve(&call, key, &file, &mut self.shelf)),
                    Some(known) if supersedes(&call, known) => {
                        let copy = shelve(&call, key, &file, &mut self.shelf);
                        *known = RecordedCall { claimed_by: known.claimed_by, ..copy };
                    }
                    Some(_) => {}
                }
            });
        }
        thread.marks.clear();
        for (place, call) in thread.calls.iter().enumerate() {
            thread.marks.extend(call.marks.all().map(|mark| (mark, place)));
        }
        thread.marks.sort_unstable();
    }
}

/// Returns whether `copy` should replace the `known` copy of the same call: it has more requests,
/// ends later, or is as long but has another status.
fn supersedes(copy: &Call, known: &RecordedCall) -> bool {
    let extent = (copy.spend.requests.unwrap_or(0), time::instant(&copy.ended_at));
    let known_extent = (known.requests, known.ended);
    extent > known_extent || (extent == known_extent && copy.status != known.traits.status)
}

fn shelve(call: &Call, key: CallKey, file: &Arc<Path>, shelf: &mut Shelf) -> RecordedCall {
    let root_turn =
        call.links.root_turn_id.as_ref().filter(|&root| Some(root) != call.turn_id.as_ref());
    RecordedCall {
        key,
        file: file.clone(),
        number: call.number,
        began: time::instant(&call.started_at),
        ended: time::instant(&call.ended_at),
        root_turn: root_turn.map(digest),
        role: call.scope.role,
        is_review: call.links.is_review,
        traits: Traits::of(call),
        claimed_by: 0,
        requests: call.spend.requests.unwrap_or(0),
        marks: Marks::of(call),
        place: shelf.put(call),
    }
}
