//! Finding the thread that the user means: by the start of its id, or as the one last written to.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::codex::home;
use crate::join::Index;
use crate::model::Role;
use crate::model::event::Header;
use crate::redact::Printable;
use crate::report::MAY_BE_LATE;
use crate::{account, read};

/// How many of the most recent main threads are searched for one in the current folder's project.
const MAX_CANDIDATES: usize = 512;

/// Returns the one thread whose id starts with `id`, or an error message. A main thread and its
/// subagents often share the start of their ids, so main threads are preferred.
pub fn by_id(index: &mut Index, id: &str) -> Result<Printable, String> {
    let whole = Printable::trusted(id);
    if !index.files_of(&whole).is_empty() {
        return Ok(whole);
    }
    let start = id.to_ascii_lowercase();
    let mut found: Vec<_> =
        index.all_threads().filter(|(thread, _)| thread.as_str().starts_with(&start)).collect();
    if found.len() > 1 && found.iter().any(|(_, files)| main_header(files).is_some()) {
        found.retain(|(_, files)| main_header(files).is_some());
    }
    found.sort();
    match found[..] {
        [(only, _)] => Ok(only.clone()),
        [] => Err(format!("no file or thread {id} in {}. {MAY_BE_LATE}", index.name())),
        [(first, _), (second, _), ..] => {
            Err(format!("{} tasks start with {id}, such as {first} and {second}", found.len()))
        }
    }
}

/// Returns the main thread that was written to most recently. Threads in the current folder's
/// project are preferred, and after them those in the nearest folder above it.
pub fn latest(index: &mut Index) -> Option<Printable> {
    let mut threads: Vec<_> = index.all_threads().collect();
    threads.sort_by_cached_key(|&(thread, files)| Reverse((last_written(files), thread)));
    let main_threads =
        threads.into_iter().filter_map(|(thread, files)| Some((thread, main_header(files)?)));

    let here = env::current_dir().map(|it| account::project(it.as_os_str().as_encoded_bytes()));
    let here = here.unwrap_or_default();
    let mut nearest = None;
    for (thread, header) in main_threads.take(MAX_CANDIDATES) {
        let project = header.folder.as_deref().map(account::project);
        let distance = project.and_then(|it| levels_above(&here, &it)).unwrap_or(usize::MAX);
        if nearest.is_none_or(|(least, _)| distance < least) {
            nearest = Some((distance, thread));
        }
        if distance == 0 {
            break;
        }
    }
    nearest.map(|(_, thread)| thread.clone())
}

/// Returns a thread's header if it is a main thread.
fn main_header(files: &[PathBuf]) -> Option<Box<Header>> {
    read::header(files.first()?).filter(|header| header.role == Some(Role::Main))
}

/// Returns the time of the latest record in a thread's files. Compressed files are skipped, since
/// Codex compresses only rollouts that have been idle for days.
fn last_written(files: &[PathBuf]) -> Option<Timestamp> {
    let plain = files.iter().filter(|path| !home::is_compressed(path));
    plain.filter_map(|path| read::last_record_time(path)).max()
}

/// Returns how many levels `project` is above `here`, or `None` if it does not contain `here`.
fn levels_above(here: &Printable, project: &Printable) -> Option<usize> {
    let project = project.as_str();
    let levels = Path::new(here.as_str()).ancestors().position(|it| it == Path::new(project))?;
    // A project of `~` or `/` counts only as an exact match, or it would match almost any folder.
    (levels == 0 || project.len() > 1).then_some(levels)
}
