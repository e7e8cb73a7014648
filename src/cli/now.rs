//! `now`: finds a live session, and shows what its context holds and how much quota is left.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use super::job::Job;
use super::options::Format;
use super::{find, sums};
use crate::account::{Settings, Wants};
use crate::join::Index;
use crate::model::time::Calendar;
use crate::model::{Reading, Summary};
use crate::read::{self, Input, Progress};
use crate::report;
use crate::sum::{LiveThread, Selection};

/// How many minutes before a quota window's computed start to begin reading. The readings of one
/// window disagree slightly on when it resets, and so on when it began.
const MARGIN_MINUTES: u64 = 5;

/// Which session the user asks about.
enum Target<'a> {
    File(&'a Path),
    /// The start of a thread's id.
    Id(String),
    /// The main thread last written to, in this folder of sessions or else in the usual one.
    Latest(Option<&'a Path>),
}

pub fn run(job: &mut Job) {
    let target = match job.options.operands.first().map(Path::new) {
        Some(path) if path.is_dir() => Target::Latest(Some(path)),
        Some(path) if path.as_os_str() == "-" || path.exists() => Target::File(path),
        Some(id) => Target::Id(id.to_string_lossy().into()),
        None => job.environment.codex_thread_id.clone().map_or(Target::Latest(None), Target::Id),
    };
    let mut index = match target {
        Target::Latest(Some(folder)) => Index::of_folder(folder),
        _ => job.index(),
    };
    let inputs: Vec<_> = match files_of(&target, &mut index) {
        Ok(files) => files.into_iter().map(Input::named).collect(),
        Err(message) => return job.console.error(message),
    };

    let wants = Wants { requests: true, charges: true, threads: true, ..Wants::default() };

    let mut live = LiveThread::default();
    job.read(&inputs, &Settings { wants, ..job.settings.clone() }, &mut |_, progress, _| {
        if let Progress::Summary(summary) = progress {
            live.add(summary);
        }
    });
    if live.call.is_none() && job.console.errors() > 0 {
        return;
    }
    add_subagents(&mut live, &mut index, job.settings);
    add_windows(&mut live, &inputs, &index, job);

    if job.options.format() == Format::Json {
        job.print_lines([live], None);
    } else {
        let title = inputs.last().and_then(|input| input.argument.clone()).unwrap_or_default();
        let was_chosen = matches!(target, Target::Latest(_));
        job.print_page(&report::now(&live, was_chosen, &job.page(title.as_str())));
    }
}

fn files_of(target: &Target, index: &mut Index) -> Result<Vec<PathBuf>, String> {
    let thread = match target {
        Target::File(path) => return Ok(vec![path.into()]),
        Target::Id(id) => find::by_id(index, id)?,
        Target::Latest(folder) => find::latest(index).ok_or_else(|| {
            let place = folder.map_or(index.name(), |it| it.display().to_string());
            format!("no session in {place}. {}", report::MAY_BE_LATE)
        })?,
    };
    Ok(index.history_of(&thread))
}

/// Adds what the thread's subagents and reviewers have spent.
pub fn add_subagents(live: &mut LiveThread, index: &mut Index, settings: &Settings) {
    let Some(thread) = live.call.as_ref().and_then(|call| call.scope.thread_id.clone()) else {
        return;
    };
    let settings = Settings { top: 0, ..settings.clone() };
    for path in read::without_copies(index.files_of_task(&thread)) {
        if read::thread_of(&path).as_ref() != Some(&thread) {
            // Ignore a read error. The calls before it have been added, and are still worth
            // showing.
            let _ = read::summarise_file(&path, &settings, &mut |summary| {
                if let Summary::Call(call) = summary {
                    live.add_delegated(&call);
                }
            });
        }
    }
}

/// Estimates what one percent of each of the thread's quota windows is worth. The quota belongs to
/// the whole account, so this reads all the sessions that were written during those windows.
fn add_windows(live: &mut LiveThread, own: &[Input], index: &Index, job: &mut Job) {
    let since = live.quota.iter().flatten().filter_map(window_start).min();
    if since.is_none() {
        return;
    }
    let files = own.iter().filter(|input| !input.is_live()).filter_map(Input::path);
    let mut paths: Vec<OsString> = files.map(Into::into).collect();
    for folder in index.folders() {
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            paths.push(folder.into());
        }
    }
    if paths.is_empty() {
        return;
    }
    let selection = Selection::new(Calendar { since, ..job.options.calendar() }, Vec::new());
    // Hide the warnings about other sessions, since the user asked only about this one.
    job.console.is_muted = true;
    let (_, windows) = sums::read_windows(job, &paths, selection);
    job.console.is_muted = false;
    live.set_windows(windows);
}

/// Returns the time from which to read for a reading's window. Returns `None` if that is before the
/// earliest possible timestamp, which an edited stored line could cause.
fn window_start(reading: &Reading) -> Option<Timestamp> {
    let seconds = reading.window_minutes.saturating_add(MARGIN_MINUTES).saturating_mul(60);
    reading.resets_at.checked_sub(Duration::from_secs(seconds)).ok()
}
