//! Finding a thread's files, and the threads that work for it, without listing years of sessions.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::bounded::Top;
use crate::codex::home::{self, Listing, Sessions};
use crate::model::{Role, time};
use crate::read;
use crate::redact::Printable;

/// How many of the most recently written rollouts are searched for an SDK Turn that has no thread
/// id.
const MAX_RECENT_FILES: usize = 64;
/// The most bytes that the search for such a Turn reads. The newest rollout is read even if it is
/// larger.
const MAX_RECENT_BYTES: u64 = 256 << 20;
/// How long after a call's last record a child thread that the call started may still be created.
const START_DELAY: SignedDuration = SignedDuration::from_secs(60);

/// Maps thread ids to their rollout files, and tasks (main threads) to their child threads. Folders
/// are listed, and headers are read, only when a lookup needs them.
#[derive(Default)]
pub struct Index {
    sessions: Option<Sessions>,
    /// Whether the user named the folder. If so, a rollout may be anywhere in it, and not only in
    /// the subfolder for its date.
    is_named: bool,
    /// The rollouts among the inputs. They move to `files` at the first lookup, which most sums
    /// never make.
    given: Vec<(Printable, PathBuf)>,
    files: HashMap<Printable, Vec<PathBuf>>,
    /// The places that have been listed since the last refresh.
    listed: HashSet<PathBuf>,
    has_listed_undated: bool,
    /// The threads whose headers have not been read yet, sorted by the creation time in their ids.
    unread: BTreeSet<(Option<Timestamp>, Printable)>,
    /// The task of each child whose header has been read.
    tasks: HashMap<Printable, Printable>,
    /// The child threads of each task, at any depth. Reviewers from old releases name no task, and
    /// are kept under `None`.
    children: HashMap<Option<Printable>, Vec<Printable>>,
    /// A counter that `refresh` raises. Caches compare it with the value that they last saw, to
    /// learn that files may have changed.
    pub epoch: u64,
}

impl Index {
    pub fn of_home(home: &Path) -> Index {
        Index { sessions: Some(Sessions::at(&home::sessions_in(home))), ..Index::default() }
    }

    /// Returns the index of a folder that the user has named.
    pub fn of_folder(folder: &Path) -> Index {
        Index { sessions: Some(Sessions::at(folder)), is_named: true, ..Index::default() }
    }

    /// Returns the folders that hold all the sessions.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.sessions.iter().flat_map(Sessions::all_folders).collect()
    }

    /// Returns the name of the sessions folder, for use in a message to the user.
    pub fn name(&self) -> String {
        self.folders()
            .first()
            .map_or("any folder of sessions".into(), |it| it.display().to_string())
    }

    /// Adds a rollout that is among the inputs.
    pub fn add_given(&mut self, thread: Printable, path: &Path) {
        self.given.push((thread, path.to_owned()));
    }

    /// Forgets which folders have been listed, because Codex may have written files since. The
    /// folders are listed again when a lookup needs them.
    pub fn refresh(&mut self) {
        self.epoch += 1;
        self.listed.clear();
        self.has_listed_undated = false;
    }

    /// Returns a thread's files, the oldest first. A thread has several if turns were undone, or if
    /// there are copies.
    pub fn files_of(&mut self, thread: &Printable) -> Vec<PathBuf> {
        let birth = time::of_uuid(thread.as_bytes());
        self.list_days(birth, birth);
        if self.known_files(thread).is_empty() {
            self.list_elsewhere();
        }
        self.known_files(thread)
    }

    /// Returns the longest copy of each of a thread's files, in whichever day's folder they are.
    pub fn history_of(&mut self, thread: &Printable) -> Vec<PathBuf> {
        self.list_all();
        read::without_copies(self.files_of(thread))
    }

    /// Returns those of a thread's files that have been listed already and still exist.
    pub fn known_files(&mut self, thread: &Printable) -> Vec<PathBuf> {
        self.index_given();
        let mut files = self.files.get(thread).cloned().unwrap_or_default();
        files.retain(|path| path.exists());
        files.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
        files
    }

    pub fn list_all(&mut self) {
        self.list_days(None, None);
    }

    /// Adds to the index the folders for the days from `from` to `to`. If either time is unknown,
    /// every folder is added.
    fn list_days(&mut self, from: Option<Timestamp>, to: Option<Timestamp>) {
        let Some(sessions) = &self.sessions else { return };
        let all = sessions.all_folders();
        if !all.iter().all(|folder| self.listed.contains(folder)) {
            self.list(from.zip(to).map_or(all, |(from, to)| sessions.day_folders(from, to)));
        }
    }

    /// Lists the places where a rollout may be if it is not in its day's folder.
    pub fn list_elsewhere(&mut self) {
        if self.is_named {
            self.list_all();
        } else if let Some(sessions) = self.sessions.as_ref().filter(|_| !self.has_listed_undated) {
            self.has_listed_undated = true;
            self.list(sessions.undated_places());
        }
    }

    /// Returns every thread in the sessions folders and the inputs, with its files.
    pub fn all_threads(&mut self) -> impl Iterator<Item = (&Printable, &Vec<PathBuf>)> {
        self.list_all();
        self.index_given();
        self.files.iter()
    }

    /// Returns the threads that were written to most recently, the latest first.
    pub fn recent_threads(&mut self) -> Vec<Printable> {
        let mut latest = Top::new(MAX_RECENT_FILES);
        for (thread, paths) in self.all_threads() {
            for file in paths.iter().filter_map(|path| path.metadata().ok()) {
                latest.offer(Reverse((file.modified().ok(), thread)), || {
                    (thread.clone(), file.len())
                });
            }
        }
        let mut room = MAX_RECENT_BYTES;
        let mut threads = Vec::new();
        for (thread, bytes) in latest.drain() {
            if bytes <= room && !threads.contains(&thread) {
                room -= bytes;
                threads.push(thread);
            } else if threads.is_empty() {
                threads.push(thread);
            }
        }
        threads
    }

    /// Looks for children of `task`, by reading the headers of the threads that were created
    /// between the start of `task` and `until`. `children_of` returns what was found.
    pub fn look_for_children(&mut self, task: &Printable, until: Option<Timestamp>) {
        let birth = time::of_uuid(task.as_bytes());
        let until = birth.zip(until).map(|(birth, until)| until.max(birth));
        let until = until.and_then(|until| until.checked_add(START_DELAY).ok());
        self.list_days(birth, until);
        // The ids of old releases hold no creation time, so any such thread may be a child. Those
        // threads sort first in `unread`.
        let timeless = self.unread.iter().take_while(|(born, _)| born.is_none() && birth.is_some());
        let younger = self.unread.range((birth, Printable::default())..);
        let in_time = younger.take_while(|(born, _)| until.is_none() || *born <= until);
        let candidates: Vec<_> =
            timeless.chain(in_time).filter(|(_, thread)| thread != task).cloned().collect();
        for candidate in candidates {
            self.unread.remove(&candidate);
            self.read_header(candidate);
        }
    }

    /// Returns the children of `task` that have been found so far. New ones are only appended, so a
    /// caller can remember how many it has already seen.
    pub fn children_of(&self, task: Option<&Printable>) -> &[Printable] {
        self.children.get(&task.cloned()).map_or(&[], Vec::as_slice)
    }

    /// Returns the files of a thread, followed by those of all the threads that work for it.
    pub fn files_of_task(&mut self, task: &Printable) -> Vec<PathBuf> {
        let mut files = self.files_of(task);
        self.list_elsewhere();
        let mut until = None;
        let mut children_added = 0;
        let mut timed_files = 0;
        // A child may outlive its parent, and start children of its own after that.
        while timed_files < files.len() {
            let times = files[timed_files..].iter().map(|path| read::last_record_time(path));
            until = times.map(|at| at.unwrap_or(Timestamp::MAX)).max().max(until);
            timed_files = files.len();
            self.look_for_children(task, until);
            let new = self.children_of(Some(task))[children_added..].to_vec();
            for child in new {
                files.extend(self.known_files(&child));
                children_added += 1;
            }
        }
        files
    }

    fn index_given(&mut self) {
        for (thread, path) in std::mem::take(&mut self.given) {
            self.add(thread, path);
        }
    }

    fn list(&mut self, mut places: Vec<PathBuf>) {
        places.retain(|place| self.listed.insert(place.clone()));
        for path in Listing::of(&places).rollouts {
            if let Some(thread) = read::thread_of(&path) {
                self.add(thread, path);
            }
        }
    }

    fn add(&mut self, thread: Printable, path: PathBuf) {
        let files = self.files.entry(thread.clone()).or_default();
        if files.is_empty() {
            self.unread.insert((time::of_uuid(thread.as_bytes()), thread));
        }
        if !files.contains(&path) {
            files.push(path);
        }
    }

    /// Reads a thread's header. If the thread is a child, it is listed under its task, together
    /// with any children of its own that were found earlier.
    fn read_header(&mut self, (born, thread): (Option<Timestamp>, Printable)) {
        let files = self.known_files(&thread);
        let Some(header) = files.first().and_then(|path| read::header(path)) else {
            // Codex may have created the file and not written to it yet, so try an empty file again
            // later.
            let is_empty = |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() == 0);
            if files.iter().any(is_empty) {
                self.unread.insert((born, thread));
            }
            return;
        };
        if header.role == Some(Role::Main) {
            return;
        }
        // The header of an old release names only the parent, which may be a child itself.
        let named = header.task.map(|task| task.redacted());
        let task = named.map(|named| self.tasks.get(&named).cloned().unwrap_or(named));
        let task = task.filter(|task| *task != thread);
        let mut family = self.children_of(Some(&thread)).to_vec();
        family.insert(0, thread);
        if let Some(task) = &task {
            self.tasks.extend(family.iter().map(|child| (child.clone(), task.clone())));
        }
        self.children.entry(task).or_default().extend(family);
    }
}
