//! Finding the traces below a folder.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use super::text::{self, is_compressed, is_rollout};

/// What the wrapper appends to.
pub const TRACE_FILE: &str = "context-trace.json";
const UUID_BYTES: usize = 36;

#[derive(Default)]
pub struct Listing {
    /// In path order, each once, however many copies or links it has.
    pub rollouts: Vec<PathBuf>,
    pub trace_files: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

impl Listing {
    /// Follows links, and enters no folder twice.
    pub fn of(roots: &[PathBuf]) -> Listing {
        let mut listing = Listing::default();
        let (mut entered, mut places) = (HashSet::new(), HashMap::new());
        let mut is_new = |entry: &DirEntry| {
            !entry.file_type().is_dir()
                || fs::canonicalize(entry.path()).map_or(true, |real| entered.insert(real))
        };
        for root in roots {
            let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(&mut is_new) {
                match entry {
                    // Opening a named pipe would wait for ever.
                    Ok(entry) if !entry.file_type().is_file() => {}
                    Ok(entry) if is_rollout(entry.path()) => listing.add(entry, &mut places),
                    Ok(entry) if entry.file_name() == TRACE_FILE => {
                        listing.trace_files.push(entry.into_path())
                    }
                    Ok(_) => {}
                    Err(error) => listing.note(error),
                }
            }
        }
        listing
    }

    /// Moves each later file of a reverted thread up behind the one before it.
    pub fn keep_threads_together(&mut self) {
        let mut firsts = HashMap::new();
        let place = |(index, path): (usize, &PathBuf)| match thread_of(path) {
            Some(thread) => *firsts.entry(thread.to_owned()).or_insert(index),
            None => index,
        };
        let places: Vec<_> = self.rollouts.iter().enumerate().map(place).collect();
        let mut placed: Vec<_> = places.into_iter().zip(self.rollouts.drain(..)).collect();
        placed.sort_by(|a, b| (a.0, a.1.file_name()).cmp(&(b.0, b.1.file_name())));
        self.rollouts = placed.into_iter().map(|(_, path)| path).collect();
    }

    fn add(&mut self, entry: DirEntry, places: &mut HashMap<OsString, usize>) {
        let place = *places.entry(identity(&entry)).or_insert(self.rollouts.len());
        match self.rollouts.get_mut(place) {
            Some(known) if is_better(entry.path(), known) => *known = entry.into_path(),
            Some(_) => {}
            None => self.rollouts.push(entry.into_path()),
        }
    }

    /// A link that leads nowhere, or in a circle, matters only if it is named as a rollout.
    fn note(&mut self, error: walkdir::Error) {
        let path = error.path().map(Path::to_owned).unwrap_or_default();
        if let Some(error) = error.into_io_error()
            && (is_rollout(&path) || path.is_dir())
        {
            self.unreadable.push((path, error));
        }
    }
}

/// A folder of sessions, and the archive that Codex keeps beside it.
pub fn with_archive(sessions: &Path) -> Vec<PathBuf> {
    let archive =
        sessions.ends_with("sessions").then(|| sessions.with_file_name("archived_sessions"));
    [sessions.to_owned()].into_iter().chain(archive).collect()
}

/// A rollout is named `rollout-TIME-THREAD.jsonl`, with `_ROLLOUT` added after a revert.
pub fn thread_of(path: &Path) -> Option<&str> {
    let (stem, _) = path.file_name()?.to_str()?.rsplit_once(".jsonl")?;
    let (time, ids) = stem.split_at_checked("rollout-2026-01-31T23-59-59-".len())?;
    (time.ends_with('-') && time.contains('T')).then(|| without_revert(ids))
}

/// The same for a name of any form: whatever follows one of its hyphens may be the thread.
pub fn possible_threads(path: &Path) -> Vec<&str> {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let stem = name.rsplit_once(".jsonl").map_or(name, |(stem, _)| stem);
    let endings =
        || stem.match_indices('-').map(|(at, _)| without_revert(&stem[at + 1..])).collect();
    thread_of(path).map_or_else(endings, |thread| vec![thread])
}

fn without_revert(ids: &str) -> &str {
    ids.split_once('_').filter(|(_, rollout)| rollout.len() == UUID_BYTES).map_or(ids, |ids| ids.0)
}

/// Codex's own names are unique. Any other rollout is known by where it really is.
fn identity(entry: &DirEntry) -> OsString {
    let is_unique = |path: &Path| thread_of(path).is_some_and(|id| id.len() == UUID_BYTES);
    let mut path = entry.path().to_owned();
    if entry.path_is_symlink() || !is_unique(&path) {
        path = fs::canonicalize(&path).unwrap_or(path);
    }
    if is_compressed(&path) {
        path.set_extension("");
    }
    path.file_name().filter(|_| is_unique(&path)).unwrap_or(path.as_os_str()).to_owned()
}

/// The longer copy is the later. Codex expands a rollout in its place to resume it.
fn is_better(copy: &Path, known: &Path) -> bool {
    let length = |path: &Path| match is_compressed(path) {
        true => io::copy(&mut text::decode(text::open(path)?)?, &mut io::sink()),
        false => fs::metadata(path).map(|file| file.len()),
    };
    copy.with_extension("") != known && length(copy).ok() > length(known).ok()
}
