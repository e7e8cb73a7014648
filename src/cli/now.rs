//! `now`: finds a live session, and shows what its context holds.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::slice;

use super::console::Severity;
use super::inputs;
use super::reading::Job;
use super::values;
use crate::account::{self, Settings, Wants};
use crate::input::{self, Listing};
use crate::model::Role;
use crate::report::{self, MAY_BE_LATE};
use crate::sum::LiveThread;
use crate::trace;

/// Rollouts, the latest first, in which this folder's project is looked for.
const MAX_HEADERS: usize = 512;

pub fn run(mut job: Job, settings: Settings) {
    let named = job.options.operands.first().map(|operand| operand.as_os_str());
    let sessions = job
        .options
        .sessions
        .clone()
        .or_else(|| Some(job.environment.codex_home.as_ref()?.join("sessions")))
        .unwrap_or_default();
    let (files, was_chosen) = match named.map(Path::new) {
        Some(path) if path.is_dir() => (latest(Listing::of(&[path.into()])), true),
        Some(path) if path.exists() || path.as_os_str() == "-" => (vec![path.into()], false),
        Some(id) => {
            (of_thread(Listing::of(&input::with_archive(&sessions)), id.as_os_str()), false)
        }
        None => (latest(Listing::of(slice::from_ref(&sessions))), true),
    };
    let Some(last) = files.last() else {
        let sought = named
            .map_or("no session".into(), |name| format!("no file or thread {}", name.display()));
        let place = if named.is_some() && was_chosen {
            String::new()
        } else {
            format!(" in {}", sessions.display())
        };
        return job
            .console
            .complain(Severity::Error, format_args!("{sought}{place}. {MAY_BE_LATE}"));
    };
    let page = job.options.page(&last.to_string_lossy());
    let wants = Wants { requests: true, charges: true, threads: true, ..Wants::default() };
    let inputs = inputs::named_by(&files, false);
    let mut latest = LiveThread::default();
    job.read(inputs, &Settings { wants, ..settings }, &mut |summary| latest.add(summary));
    if latest.call.is_some() || job.console.errors() == 0 {
        job.console.print(report::now(&latest, was_chosen, &page).text().as_bytes());
    }
}

/// Oldest first. A reverted thread has several.
fn of_thread(listing: Listing, id: &OsStr) -> Vec<PathBuf> {
    let mut files = listing.rollouts;
    files.retain(|path| input::thread_of(path).is_some_and(|thread| id == thread));
    files.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
    files
}

/// The files of the main thread last written to: of this folder's project, if it has one.
fn latest(listing: Listing) -> Vec<PathBuf> {
    let mut files = listing.rollouts.clone();
    files.sort_by_cached_key(|path| {
        Reverse((path.metadata().and_then(|it| it.modified()).ok(), path.clone()))
    });
    let here = values::current_project().unwrap_or_default();
    let levels_above = |folder: &[u8]| {
        let project = account::project(folder);
        let mut above = Path::new(here.as_str()).ancestors();
        let levels = above.position(|it| it == Path::new(project.as_str()))?;
        // A session in the home folder or the root would otherwise claim every folder below.
        (levels == 0 || project.as_bytes().len() > 1).then_some(levels)
    };
    let headers = files.iter().filter_map(|path| Some((path, trace::header(path)?)));
    let main = headers.filter(|(_, header)| header.role == Some(Role::Main));
    let mut candidates = Vec::new();
    for (path, header) in main.take(MAX_HEADERS) {
        let distance = header.folder.as_deref().and_then(levels_above).unwrap_or(usize::MAX);
        candidates.push((distance, path));
        if distance == 0 {
            break;
        }
    }
    let nearest = candidates.into_iter().min_by_key(|&(distance, _)| distance);
    match nearest.map(|(_, path)| (path, input::thread_of(path))) {
        Some((_, Some(thread))) => of_thread(listing, thread.as_ref()),
        chosen => chosen.into_iter().map(|(path, _)| path.clone()).collect(),
    }
}
