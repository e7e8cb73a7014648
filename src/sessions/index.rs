//! A folder of sessions, listed once: each thread's files, and its children when they are asked for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;

use super::recent;
use crate::input::{self, Listing};
use crate::model::{Role, time};
use crate::redact::{self, Printable};
use crate::trace;

/// The folder is listed again and again, so that a live stream finds new rollouts, but for no longer
/// than this and a sixteenth of the time that passes.
const FREE_LISTING_TIME: Duration = Duration::from_millis(5);
const LISTING_SHARE: u32 = 16;

pub struct Index {
    roots: Vec<PathBuf>,
    /// Oldest first. A reverted thread has several.
    files: HashMap<Printable, Vec<PathBuf>>,
    /// Threads whose headers have not been read. Version 7 ids sort by age.
    unread: BTreeSet<Printable>,
    /// By the thread whose task they work on. Old releases' reviewers name none.
    children: HashMap<Option<Printable>, Vec<Printable>>,
    subagents: HashSet<Printable>,
    made: Instant,
    listing_time: Duration,
    pub listings: u64,
}

impl Index {
    pub fn new(folder: &Path) -> Index {
        let (files, unread, children, subagents, listing_time) = Default::default();
        let roots = input::with_archive(folder);
        Index {
            roots,
            files,
            unread,
            children,
            subagents,
            made: Instant::now(),
            listing_time,
            listings: 0,
        }
    }

    pub fn list_if_due(&mut self) {
        if self.listing_time < FREE_LISTING_TIME + self.made.elapsed() / LISTING_SHARE {
            self.list();
        }
    }

    /// Lists what a call of `thread` can have written `since`, or else everything.
    pub fn list_around(&mut self, thread: &Printable, since: Timestamp) {
        if let Some(folders) = recent::folders(&self.roots, thread, since) {
            self.list_below(&folders);
            if !self.files(thread).is_empty() {
                return;
            }
        }
        self.list();
    }

    fn list(&mut self) {
        self.list_below(&self.roots.clone());
    }

    fn list_below(&mut self, folders: &[PathBuf]) {
        let started = Instant::now();
        self.files.values_mut().for_each(Vec::clear);
        for path in Listing::of(folders).rollouts {
            for thread in
                input::possible_threads(&path).into_iter().map(|id| redact::name(id.as_bytes()))
            {
                if !self.files.contains_key(&thread) {
                    self.unread.insert(thread.clone());
                }
                self.files.entry(thread).or_default().push(path.clone());
            }
        }
        self.files
            .values_mut()
            .for_each(|files| files.sort_by(|a, b| a.file_name().cmp(&b.file_name())));
        self.listing_time += started.elapsed();
        self.listings += 1;
    }

    pub fn files(&self, thread: &Printable) -> &[PathBuf] {
        self.files.get(thread).map_or(&[], Vec::as_slice)
    }

    /// The threads that `parent` started, at any depth. Only those that are younger than it, and
    /// that have been written to `since`, are looked at.
    pub fn descendants(&mut self, parent: &Printable, since: Option<SystemTime>) -> Vec<Printable> {
        let birth = time::of_uuid(parent.as_bytes()).map(redact::name).unwrap_or_default();
        let is_written = |path: &PathBuf| {
            since.is_none_or(|since| {
                path.metadata().and_then(|it| it.modified()).is_ok_and(|at| at >= since)
            })
        };
        let younger = self.unread.range(birth..).filter(|&thread| thread != parent);
        let candidates: Vec<_> =
            younger.filter(|it| self.files(it).iter().any(is_written)).cloned().collect();
        candidates.into_iter().for_each(|thread| self.read_header(thread));

        let mut found = vec![parent.clone()];
        let mut next = 0;
        while let Some(thread) = found.get(next).cloned() {
            // A thread has one parent, so only the first can come round again.
            found.extend(
                self.children
                    .get(&Some(thread))
                    .into_iter()
                    .flatten()
                    .filter(|&it| it != parent)
                    .cloned(),
            );
            next += 1;
        }
        found.split_off(1)
    }

    /// Among the threads that [`Self::descendants`] has looked at.
    pub fn reviewers_without_parent(&self) -> &[Printable] {
        self.children.get(&None).map_or(&[], Vec::as_slice)
    }

    /// Likewise.
    pub fn is_subagent(&self, thread: &Printable) -> bool {
        self.subagents.contains(thread)
    }

    fn read_header(&mut self, thread: Printable) {
        self.unread.remove(&thread);
        let header = self.files(&thread).first().and_then(|path| trace::header(path));
        if let Some(header) = header.filter(|header| header.role != Some(Role::Main)) {
            let task = header.task().map(|task| task.redacted()).filter(|task| *task != thread);
            self.subagents.extend((header.role == Some(Role::Subagent)).then(|| thread.clone()));
            self.children.entry(task).or_default().push(thread);
        }
    }
}
