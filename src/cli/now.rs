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
use crate::{platform, trace};

/// Rollouts, the latest first, in which this folder's project is looked for.
const MAX_HEADERS: usize = 512;

pub fn run(mut job: Job, settings: Settings) {
    let named = job.options.operands.first().map(|operand| operand.as_os_str());
    let sessions = job
        .options
        .sessions
        .clone()
        .or_else(|| Some(platform::codex_home()?.join("sessions")))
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
    // A session in the home folder or the root would otherwise claim every folder below.
    let is_here = |folder: &[u8]| {
        let project = account::project(folder);
        project == here
            || (project.as_bytes().len() > 1
                && Path::new(here.as_str()).starts_with(project.as_str()))
    };
    let headers = files.iter().filter_map(|path| Some((path, trace::header(path)?)));
    let mut main =
        headers.filter(|(_, header)| header.role == Some(Role::Main)).take(MAX_HEADERS).peekable();
    let any = main.peek().map(|&(path, _)| path);
    let own = main
        .find(|(_, header)| header.folder.as_deref().is_some_and(is_here))
        .map(|(path, _)| path);
    match own.or(any).map(|path| (path, input::thread_of(path))) {
        Some((_, Some(thread))) => of_thread(listing, thread.as_ref()),
        chosen => chosen.into_iter().map(|(path, _)| path.clone()).collect(),
    }
}
