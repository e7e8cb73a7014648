//! `report`: traces in, and one page out.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::job::Job;
use super::options::{Format, for_sums};
use super::sums;
use crate::account::Settings;
use crate::join::Index;
use crate::model::Role;
use crate::redact::Printable;
use crate::sum::SurveyBuilder;
use crate::{read, report};

pub fn run(job: &mut Job, settings: &Settings) {
    let options = job.options;
    let Some(arguments) = job.paths_or_home() else { return };
    let Some(paths) = with_tasks_found(job, &arguments) else { return };
    let page = options.page(&title(&arguments), job.environment);
    let (document, totals) = if options.keys.is_empty() {
        let mut survey = SurveyBuilder::new(
            settings.top,
            &options.what_if,
            options.selection(),
            settings.prices.clone(),
        );
        let for_lists = Settings {
            top: settings.top,
            preview_chars: settings.preview_chars,
            ..for_sums(settings, options, survey.bill.keys())
        };
        job.read_for_sum(&paths, &for_lists, &mut |summary| survey.add(summary));
        let survey = survey.finish();
        (
            report::report(
                &survey,
                &page,
                options.top.is_none() && options.format() != Format::Html,
            ),
            survey.totals,
        )
    } else {
        let (totals, table) = sums::one_table(job, &paths, settings);
        (report::groups(&table, &totals, &page), totals)
    };
    // An input that broke off has still given what came before.
    if !totals.is_empty() || job.console.errors() == 0 {
        let page = if options.format() == Format::Html { document.html() } else { document.text() };
        job.console.print(page.as_bytes());
    }
    sums::name_doubts(job, &[&totals], &settings.prices);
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
