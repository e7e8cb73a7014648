//! `report`: traces in, and one page out.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::job::Job;
use super::options::{Format, for_sums};
use super::sums;
use crate::account::Settings;
use crate::join::Index;
use crate::model::{Key, Role};
use crate::read;
use crate::redact::Printable;
use crate::report::{self, Command, Detail, Document};
use crate::sum::{Savings, Survey, SurveyBuilder};

/// These flags change what is read, selected or hidden, so a suggested command repeats them.
const REPEATED_FLAGS: [&str; 8] =
    ["since", "until", "where", "prices", "sessions", "no-sessions", "preview", "label"];
/// The HTML page opens its tasks to show those of their calls and items that are among so many.
const RANKED_FOR_HTML: usize = 4096;
/// Lists are cut back to no fewer entries than this, since cutting them often would be slow.
const MIN_RANKED: usize = 64;

pub fn run(job: &mut Job, settings: &Settings) {
    let options = job.options;
    let Some(arguments) = job.paths_or_home() else { return };
    let Some(paths) = with_tasks_found(job, &arguments) else { return };
    let page = options.page(&title(&arguments), job.environment);
    let reads_stdin = arguments.is_empty() || arguments.iter().any(|it| it == "-");
    let command = Command {
        operands: (!reads_stdin).then(|| options.operands.clone()),
        flags: options
            .given
            .iter()
            .filter(|(name, _)| REPEATED_FLAGS.contains(name))
            .cloned()
            .collect(),
        home: std::env::home_dir(),
    };
    let (document, totals) = if options.keys.is_empty() {
        let names_task = paths != arguments;
        let detail = match options.top {
            _ if options.format() == Format::Html => Detail::Explorable,
            _ if names_task || !options.conditions.is_empty() => Detail::Narrowed,
            Some(_) => Detail::Full,
            None => Detail::Brief,
        };
        let survey = survey(job, &paths, settings, names_task);
        (report::report(&survey, &page, &command, detail), survey.totals)
    } else {
        let (totals, table) = sums::one_table(job, &paths, settings);
        (report::groups(&table, &totals, &page, &command, options.top), totals)
    };
    // An input that broke off has still given what came before.
    if !totals.is_empty() || job.console.errors() == 0 {
        print(job, &document);
    }
    sums::name_doubts(job, &[&totals], &settings.prices);
}

/// Prints a page in the format that was asked for.
pub fn print(job: &mut Job, document: &Document) {
    let page = match job.options.format() {
        Format::Html => document.html(),
        Format::Markdown => document.markdown(),
        Format::Text | Format::Json => document.text(),
    };
    job.console.print(page.as_bytes());
}

fn survey(job: &mut Job, paths: &[OsString], settings: &Settings, names_task: bool) -> Survey {
    let options = job.options;
    let Settings { top, preview_chars, .. } = *settings;
    let ranked =
        if options.format() == Format::Html { RANKED_FOR_HTML } else { top.max(MIN_RANKED) };
    let savings = Savings::new(&options.what_if, settings.prices.clone());
    let mut survey = SurveyBuilder::new(top, ranked, options.selection(), savings);
    let mut settings =
        Settings { top, preview_chars, ..for_sums(settings, options, survey.bill.keys()) };
    // A window's figures are those of all its requests, so they would not fit a narrower report.
    settings.wants.windows |= options.conditions.is_empty() && !names_task;
    // With an item key, the cost of a call is summed from charges.
    settings.wants.runs_by_call |= survey.bill.selects_items;
    // A condition may select items that are far from the costliest of their thread.
    let selects_whole_threads =
        options.conditions.iter().all(|(key, _)| matches!(key, Key::Task | Key::Thread));
    settings.wants.described_parts = if selects_whole_threads { 2 * top } else { usize::MAX };
    job.read_for_sum(paths, &settings, &mut |summary| survey.add(&summary));
    survey.finish()
}

fn title(arguments: &[OsString]) -> String {
    match arguments {
        [only] if only != "-" => only.to_string_lossy().into(),
        [] | [_] => "<stdin>".into(),
        several => format!("{} inputs", several.len()),
    }
}

/// Replaces each task id by the files of that task. Returns `None` after reporting a bad id.
fn with_tasks_found(job: &mut Job, arguments: &[OsString]) -> Option<Vec<OsString>> {
    let mut paths = Vec::new();
    let mut index = job.index();
    for argument in arguments {
        match argument.to_str().filter(|id| looks_like_id(id) && !Path::new(id).exists()) {
            Some(id) => {
                let task = find_thread(job, &mut index, id)?;
                paths.extend(index.files_of_task(&task).into_iter().map(OsString::from));
            }
            None => paths.push(argument.clone()),
        }
    }
    Some(paths)
}

fn looks_like_id(text: &str) -> bool {
    text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Returns the one thread whose id starts with `id`, or reports why there is none. A task and its
/// subagents often share the start of their ids, and then the task is meant.
pub fn find_thread(job: &mut Job, index: &mut Index, id: &str) -> Option<Printable> {
    let whole = Printable::trusted(id);
    if !index.files_of(&whole).is_empty() {
        return Some(whole);
    }
    let start = id.to_ascii_lowercase();
    let mut found: Vec<_> =
        index.all_threads().filter(|(thread, _)| thread.as_str().starts_with(&start)).collect();
    let is_main = |files: &[PathBuf]| {
        files
            .first()
            .and_then(|path| read::header(path))
            .is_some_and(|it| it.role == Some(Role::Main))
    };
    if found.len() > 1 && found.iter().any(|(_, files)| is_main(files)) {
        found.retain(|(_, files)| is_main(files));
    }
    found.sort();
    match &found[..] {
        [(only, _)] => return Some((*only).clone()),
        [] => job.console.error(format_args!(
            "no file or thread {id} in {}. {}",
            job.options.sessions_name(job.environment),
            report::MAY_BE_LATE
        )),
        [(first, _), (second, _), ..] => {
            job.console.error(format_args!(
                "{} tasks start with {id}, such as {first} and {second}",
                found.len()
            ));
        }
    }
    None
}
