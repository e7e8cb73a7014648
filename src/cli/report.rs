//! `report`: traces in, and one page out.

use std::ffi::OsString;
use std::path::Path;

use super::job::Job;
use super::options::Format;
use super::{find, sums};
use crate::account::Settings;
use crate::join::Index;
use crate::model::Key;
use crate::report::{self, Command, Detail};
use crate::sum::{Savings, Survey, SurveyBuilder};

/// These flags change what is read, selected or hidden, so a suggested command repeats them.
const REPEATED_FLAGS: [&str; 8] =
    ["since", "until", "where", "prices", "sessions", "no-sessions", "preview", "label"];
/// A task on the HTML page opens to show its calls and items, if they are among this many
/// costliest.
const RANKED_FOR_HTML: usize = 4096;
/// The fewest calls and items that the rankings keep. With a smaller number they would be trimmed
/// more often, which is slow.
const MIN_RANKED: usize = 64;

pub fn run(job: &mut Job) {
    let options = job.options;
    let Some(arguments) = job.paths_or_home() else { return };
    let paths = match with_tasks_found(&arguments, &mut job.index()) {
        Ok(paths) => paths,
        Err(message) => return job.console.error(message),
    };
    let page = job.page(&title(&arguments));
    let reads_stdin = arguments.is_empty() || arguments.iter().any(|it| it == "-");
    let repeated = options.given.iter().filter(|(name, _)| REPEATED_FLAGS.contains(name));
    let command = Command {
        operands: (!reads_stdin).then(|| options.operands.clone()),
        flags: repeated.cloned().collect(),
        home: std::env::home_dir(),
    };
    let (document, totals) = if options.keys.is_empty() {
        let is_narrowed = paths != arguments || !options.conditions.is_empty();
        let detail = match options.top {
            _ if options.format() == Format::Html => Detail::Explorable,
            _ if is_narrowed => Detail::Narrowed,
            Some(_) => Detail::Full,
            None => Detail::Brief,
        };
        let survey = survey(job, &paths, is_narrowed);
        (report::report(&survey, &page, &command, detail), survey.totals)
    } else {
        let totals = sums::read_groups(job, &paths);
        (report::groups(&totals, &page, &command, options.top), totals)
    };
    // Print the page even after a read error, provided that something was read before it.
    if !totals.is_empty() || job.console.errors() == 0 {
        job.print_page(&document);
    }
    sums::name_doubts(job, &[&totals]);
}

/// Reads `paths`, and gathers the data for the report. `is_narrowed` is true if the user named a
/// task or gave `--where`.
fn survey(job: &mut Job, paths: &[OsString], is_narrowed: bool) -> Survey {
    let options = job.options;
    let Settings { top, preview_chars, .. } = *job.settings;
    let ranked =
        if options.format() == Format::Html { RANKED_FOR_HTML } else { top.max(MIN_RANKED) };
    let savings = Savings::new(&options.what_if, job.settings.prices.clone());
    let mut survey = SurveyBuilder::new(top, ranked, options.selection(), savings);
    let mut settings = Settings { top, preview_chars, ..job.settings_for([&survey.bill]) };
    // Leave quota windows out of a narrowed report, since a window's figures cover all its requests
    // and not just the selected ones.
    settings.wants.windows |= !is_narrowed;
    // When items are selected, a call's cost is summed from charges, so no charge may span two
    // calls.
    settings.wants.runs_by_call |= survey.bill.selects_items;
    // Only each thread's costliest items need a description, unless a condition selects part of a
    // thread. Then any item could end up in the ranking.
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

/// Replaces each task id by the files of that task.
fn with_tasks_found(arguments: &[OsString], index: &mut Index) -> Result<Vec<OsString>, String> {
    let mut paths = Vec::new();
    for argument in arguments {
        match argument.to_str().filter(|id| looks_like_id(id) && !Path::new(id).exists()) {
            Some(id) => {
                let task = find::by_id(index, id)?;
                paths.extend(index.files_of_task(&task).into_iter().map(OsString::from));
            }
            None => paths.push(argument.clone()),
        }
    }
    Ok(paths)
}

fn looks_like_id(text: &str) -> bool {
    text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}
