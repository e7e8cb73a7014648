//! `now`: finds a live session, and shows what its context holds and how much quota is left.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use jiff::SignedDuration;

use super::job::Job;
use super::options::Format;
use super::report::find_thread;
use super::{sums, values};
use crate::account::{self, Settings, Wants};
use crate::codex::home::{self, Sessions};
use crate::join::Index;
use crate::model::time::Calendar;
use crate::model::{Role, Summary};
use crate::read::{self, Input, Progress};
use crate::redact::Printable;
use crate::sum::{Bill, LiveThread, Selection};
use crate::{lines, report};

/// The number of main threads, the latest first, among which this folder's project is looked for.
const MAX_CANDIDATES: usize = 512;

pub fn run(job: &mut Job, settings: &Settings) {
    let options = job.options;
    let named = options.operands.first().map(Path::new);
    let folder = named.filter(|path| path.is_dir());
    let mut index =
        folder.map_or_else(|| job.index(), |folder| Index::new(Some(Sessions::at(folder)), true));
    let own_thread = job.environment.codex_thread_id.as_deref().filter(|_| named.is_none());
    let was_chosen = folder.is_some() || (named.is_none() && own_thread.is_none());

    let files = if let Some(file) =
        named.filter(|path| path.as_os_str() == "-" || (path.exists() && !path.is_dir()))
    {
        vec![file.to_owned()]
    } else if was_chosen {
        let Some(thread) = latest_thread(&mut index) else {
            let place = folder.map_or_else(
                || options.sessions_name(job.environment),
                |it| it.display().to_string(),
            );
            return job
                .console
                .error(format_args!("no session in {place}. {}", report::MAY_BE_LATE));
        };
        index.files_of(&thread)
    } else {
        let id = named.map_or(own_thread.unwrap_or_default().into(), Path::to_string_lossy);
        let Some(thread) = find_thread(job, &mut index, &id) else { return };
        index.list_days(None, None);
        index.files_of(&thread)
    };
    let files: Vec<OsString> = read::without_copies(files).into_iter().map(Into::into).collect();

    let wants = Wants { requests: true, charges: true, threads: true, ..Wants::default() };
    let inputs = read::inputs_for_filter(&files, false, &mut drop);
    let mut live = LiveThread::default();
    job.read(&inputs, &Settings { wants, ..settings.clone() }, &mut |_, progress, _| {
        if let Progress::Summary(summary) = progress {
            live.add(summary);
        }
    });
    if live.call.is_none() && job.console.errors() > 0 {
        return;
    }
    add_subagents(&mut live, &mut index, settings);
    let sessions = folder.map(Sessions::at).or_else(|| options.sessions(job.environment));
    add_windows(job, &mut live, &inputs, sessions, settings);
    if options.format() == Format::Json {
        let mut line = Vec::new();
        lines::write_line(&live, &mut line);
        job.console.print(&line);
    } else {
        let page = options.page(
            &files.last().map(|it| it.to_string_lossy()).unwrap_or_default(),
            job.environment,
        );
        job.console.print(report::now(&live, was_chosen, &page).text().as_bytes());
    }
}

/// Returns the main thread with the latest record, in this folder's project if that has one.
fn latest_thread(index: &mut Index) -> Option<Printable> {
    // Codex compresses only rollouts that have been idle for days, so those come last unread.
    let last_written = |files: &[PathBuf]| {
        files
            .iter()
            .filter(|path| !home::is_compressed(path))
            .filter_map(|path| read::last_record_time(path))
            .max()
    };
    let mut threads: Vec<_> = index.all_threads().collect();
    threads.sort_by_cached_key(|&(thread, files)| Reverse((last_written(files), thread)));

    let here = values::current_project().unwrap_or_default();
    let levels_above = |folder: &[u8]| {
        let project = account::project(folder);
        let levels = Path::new(here.as_str())
            .ancestors()
            .position(|it| it == Path::new(project.as_str()))?;
        // A session in the home folder or the root would otherwise claim every folder below it.
        (levels == 0 || project.as_bytes().len() > 1).then_some(levels)
    };
    let headers = threads
        .into_iter()
        .filter_map(|(thread, files)| Some((thread, read::header(files.first()?)?)));
    let mut nearest: Option<(usize, &Printable)> = None;
    for (thread, header) in headers.filter(|it| it.1.role == Some(Role::Main)).take(MAX_CANDIDATES)
    {
        let distance = header.folder.as_deref().and_then(levels_above).unwrap_or(usize::MAX);
        if nearest.is_none_or(|(least, _)| distance < least) {
            nearest = Some((distance, thread));
        }
        if distance == 0 {
            break;
        }
    }
    nearest.map(|(_, thread)| thread.clone())
}

/// Adds what the thread's subagents and reviewers have spent.
pub fn add_subagents(live: &mut LiveThread, index: &mut Index, settings: &Settings) {
    let Some(thread) = live.call.as_ref().and_then(|call| call.scope.thread_id.clone()) else {
        return;
    };
    let settings = Settings { top: 0, ..settings.clone() };
    for path in read::without_copies(index.files_of_task(&thread)) {
        if read::thread_of(&path).as_ref() != Some(&thread) {
            // A rollout that cannot be read to its end has still given what came before.
            let _ = read::summarise_file(&path, &settings, &mut |summary| {
                if let Summary::Call(call) = summary {
                    live.add_delegated(&call);
                }
            });
        }
    }
}

/// Finds what a percent of each of the thread's windows is worth. The meters belong to the whole
/// account, so that takes all the sessions that were written during those windows.
fn add_windows(
    job: &mut Job,
    live: &mut LiveThread,
    own: &[Input],
    sessions: Option<Sessions>,
    settings: &Settings,
) {
    let readings = live.quota.iter().flatten();
    let starts = readings.filter_map(|it| {
        it.resets_at.checked_sub(SignedDuration::from_mins(it.window_minutes as i64)).ok()
    });
    let Some(since) =
        starts.min().and_then(|start| start.checked_sub(SignedDuration::from_mins(5)).ok())
    else {
        return;
    };
    let folders = sessions
        .iter()
        .flat_map(Sessions::all_folders)
        .filter(|it| it.read_dir().is_ok_and(|mut it| it.next().is_some()));
    let files = own
        .iter()
        .filter(|input| !input.is_live())
        .filter_map(|input| input.path().map(Path::to_owned));
    let paths: Vec<OsString> = files.chain(folders).map(Into::into).collect();
    if !paths.is_empty() {
        let calendar = Calendar { since: Some(since), ..job.options.calendar() };
        let bill = Bill::new(Vec::new(), Selection::new(calendar, Vec::new()));
        // What is wrong with other sessions is not this page's concern.
        job.console.is_muted = true;
        live.set_windows(sums::read_windows(job, &paths, bill, settings).1);
        job.console.is_muted = false;
    }
}
