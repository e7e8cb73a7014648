//! The layout of a Codex home, and the names of the files in it.
//!
//! ```text
//! sessions/2026/01/31/rollout-TIME-THREAD.jsonl     a thread, under the local day when it began
//! sessions/2026/02/01/rollout-TIME-THREAD_ID.jsonl  the same thread, after some turns were undone
//! archived_sessions/rollout-TIME-THREAD.jsonl.zst   any rollout may be archived or compressed
//! worktrees/…                                       checkouts, whose files are not sessions
//! ```

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use walkdir::{DirEntry, WalkDir};

use crate::model::time;

/// The name of the file to which the wrapper appends its lines.
pub const TRACE_FILE: &str = "context-trace.json";
const UUID_BYTES: usize = 36;
/// The largest difference between any time zone and UTC. Codex names its folders by local day, so a
/// search by time is widened by this much on each side.
const ZONE_SLACK: SignedDuration = SignedDuration::from_hours(14);
/// The length, in days, at which a search stops trying each day's folder, because listing the whole
/// `sessions` folder is quicker.
const MAX_DAYS: usize = 400;

pub fn sessions_in(home: &Path) -> PathBuf {
    home.join("sessions")
}

/// Returns where the wrapper appends a line that it cannot write to its own trace.
pub fn fallback_trace(home: &Path) -> PathBuf {
    home.join("ctxtrace").join(TRACE_FILE)
}

/// A folder of sessions, with the archive that Codex keeps beside it.
#[derive(Clone)]
pub struct Sessions {
    folder: PathBuf,
    archive: Option<PathBuf>,
}

impl Sessions {
    /// Locates the sessions for `folder`, which may be a Codex home, its `sessions` folder, or any
    /// other folder of rollouts.
    pub fn at(folder: &Path) -> Sessions {
        let folder = if is_home(folder) { sessions_in(folder) } else { folder.to_owned() };
        let archive =
            folder.ends_with("sessions").then(|| folder.with_file_name("archived_sessions"));
        Sessions { folder, archive }
    }

    pub fn all_folders(&self) -> Vec<PathBuf> {
        [self.folder.clone()].into_iter().chain(self.archive.clone()).collect()
    }

    /// Returns the folders of the threads that began between these times, in any time zone.
    pub fn day_folders(&self, from: Timestamp, to: Timestamp) -> Vec<PathBuf> {
        let day = |at: Timestamp, slack| {
            TimeZone::UTC.to_datetime(at.checked_add(slack).unwrap_or(at)).date()
        };
        let last = day(to, ZONE_SLACK);
        let days = day(from, -ZONE_SLACK).series(1.day()).take_while(|day| *day <= last);
        let folders = days.map(|day| self.folder.join(day.strftime("%Y/%m/%d").to_string()));
        let folders: Vec<_> = folders.take(MAX_DAYS).collect();
        if folders.len() < MAX_DAYS { folders } else { vec![self.folder.clone()] }
    }

    /// Returns the places that [`Self::day_folders`] does not cover: the archive, and every entry
    /// of the sessions folder that is not a year's folder.
    pub fn undated_places(&self) -> Vec<PathBuf> {
        let is_year = |path: &Path| {
            path.file_name()
                .is_some_and(|name| name.as_encoded_bytes().iter().all(u8::is_ascii_digit))
        };
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .map(|entry| entry.path())
            .filter(|path| !is_year(path))
            .chain(self.archive.clone())
            .collect()
    }
}

/// Returns whether `folder` is a Codex home. A `sessions` folder is not proof enough, because a
/// project may have one too, so another of Codex's files must also be present.
fn is_home(folder: &Path) -> bool {
    let others = ["archived_sessions", "worktrees", "config.toml", "auth.json"];
    sessions_in(folder).is_dir() && others.iter().any(|name| folder.join(name).exists())
}

/// The trace files found by searching some folders recursively.
#[derive(Default)]
pub struct Listing {
    /// The rollouts, in path order. The list may include several copies of the same rollout.
    pub rollouts: Vec<PathBuf>,
    pub trace_files: Vec<PathBuf>,
    /// Files named like rollouts, but compressed in a format that ctxtrace cannot read, such as
    /// gzip.
    pub packed: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

impl Listing {
    /// Searches `roots` for traces. Follows symbolic links, but enters no folder twice. Inside a
    /// Codex home, enters only `sessions` and `archived_sessions`.
    pub fn of(roots: &[PathBuf]) -> Listing {
        let mut listing = Listing::default();
        let mut entered = HashSet::new();
        let mut is_wanted = |entry: &DirEntry| {
            if !entry.file_type().is_dir() {
                return true;
            }
            let path = entry.path();
            let holds_sessions = path.ends_with("sessions") || path.ends_with("archived_sessions");
            let is_beside_sessions =
                entry.depth() > 0 && !holds_sessions && path.parent().is_some_and(is_home);
            !is_beside_sessions && fs::canonicalize(path).map_or(true, |real| entered.insert(real))
        };
        for root in roots {
            let walk = WalkDir::new(root)
                .follow_links(true)
                .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
            for entry in walk.into_iter().filter_entry(&mut is_wanted) {
                match entry {
                    // Take regular files only, because opening a named pipe could block for ever.
                    Ok(entry) if entry.file_type().is_file() => listing.add(entry.into_path()),
                    Ok(_) => {}
                    Err(error) => listing.note(error),
                }
            }
        }
        listing
    }

    fn add(&mut self, path: PathBuf) {
        if is_rollout(&path) {
            self.rollouts.push(path);
        } else if path.ends_with(TRACE_FILE) {
            self.trace_files.push(path);
        } else if is_rollout(&path.with_extension("")) && is_packed(&path) {
            self.packed.push(path);
        }
    }

    /// Records a rollout or a folder that could not be read. Other errors, such as a link loop or
    /// an unrelated broken link, are ignored.
    fn note(&mut self, error: walkdir::Error) {
        let path = error.path().map(Path::to_owned).unwrap_or_default();
        if let Some(error) = error.into_io_error()
            && (is_rollout(&path) || path.is_dir())
        {
            self.unreadable.push((path, error));
        }
    }
}

pub fn is_rollout(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b"rollout-") && (name.ends_with(b".jsonl") || name.ends_with(b".jsonl.zst"))
}

pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

fn is_packed(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| ["gz", "bz2", "xz", "lz4", "zip", "7z"].iter().any(|known| it == *known))
}

/// Returns the compressed path for a plain rollout, and the plain path for a compressed one. Codex
/// renames a rollout when it compresses it, and again when it expands it to resume it.
pub fn other_form(path: &Path) -> PathBuf {
    path.with_extension(if is_compressed(path) { "" } else { "jsonl.zst" })
}

/// The parts of a rollout's file name, when the name follows Codex's pattern.
pub struct FileName<'a> {
    pub thread: &'a str,
    /// The name without `.jsonl` or `.zst`. Copies of a rollout have the same stem, and sorting by
    /// stem puts a thread's files in order.
    pub stem: &'a str,
}

impl FileName<'_> {
    pub fn of(path: &Path) -> Option<FileName<'_>> {
        let name = path.file_name()?.to_str()?;
        let stem = name.strip_suffix(".zst").unwrap_or(name).strip_suffix(".jsonl")?;
        let ids = stem.strip_prefix("rollout-")?.get("2026-01-31T23-59-59-".len()..)?;
        let thread = ids.split('_').next()?;
        (thread.len() == UUID_BYTES).then_some(FileName { thread, stem })
    }

    /// Returns whether this file continues another, after some turns were undone.
    pub fn is_continuation(&self) -> bool {
        self.stem.contains('_')
    }
}

/// Returns the timestamp of the last record that starts within `tail`, the end of a rollout.
pub fn last_timestamp(tail: &[u8]) -> Option<Timestamp> {
    const START: &[u8] = br#"{"timestamp":""#;
    let line_starts = memchr::memrchr_iter(b'\n', tail).map(|end| end + 1);
    let mut lines =
        line_starts.map(|start| &tail[start..]).filter(|line| !line.trim_ascii().is_empty());
    let text = lines.next()?.strip_prefix(START)?;
    time::parse(&text[..memchr::memchr(b'"', text)?])
}
