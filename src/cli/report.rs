//! The report: traces in, one page out.

use std::ffi::OsString;

use super::console::Console;
use super::inputs::{self, Input};
use super::options::for_sums;
use super::reading::{Job, Listener};
use super::sums;
use crate::account::Settings;
use crate::model::Summary;
use crate::sum::SurveyBuilder;
use crate::{input, report};

pub fn run(mut job: Job, settings: Settings) {
    let options = job.options;
    let home = job
        .environment
        .codex_home
        .clone()
        .filter(|_| options.operands.is_empty() && job.environment.stdin_is_terminal);
    let (title, inputs) = match (home, &options.operands[..]) {
        (Some(home), _) => (
            home.display().to_string(),
            inputs::below(&input::with_archive(&home.join("sessions")), true),
        ),
        (None, operands) => (title(operands), inputs::named_by(operands, true)),
    };
    let mut page = options.page(&title);
    page.codex_home.clone_from(&job.environment.codex_home);
    let (document, totals, has_news) = if options.keys.is_empty() {
        let settings = for_sums(settings.clone(), &options.selection(), true, true);
        let (what_if, prices) = (&options.what_if, settings.prices.clone());
        let mut survey = SurveyBuilder::new(settings.top, what_if, options.selection(), prices);
        let has_records = job.read(inputs, &settings, &mut survey);
        let mut survey = survey.finish();
        survey.totals.may_be_short |= job.console.errors() > 0;
        let document = report::report(&survey, &page, options.top.is_none() && !options.html);
        // An input that broke off has still given what came before.
        (document, survey.totals, has_records || survey.highlights.calls > 0)
    } else {
        let (mut totals, mut tables) =
            sums::bill(&mut job, inputs, vec![options.keys.clone()], false, &settings);
        totals.may_be_short |= job.console.errors() > 0;
        let table = tables.pop().unwrap_or_default();
        (report::groups(&table, &totals, &page), totals, !table.groups.is_empty())
    };
    // Empty input has an empty answer, unless a file or an explanation is expected.
    if has_news || (job.console.errors() == 0 && (options.html || page.is_selective)) {
        let page = if options.html { document.html() } else { document.text() };
        job.console.print(page.as_bytes());
    }
    sums::name_unpriced([&totals], &settings.prices, job.console);
}

fn title(operands: &[OsString]) -> String {
    match operands {
        [only] if only != "-" => only.to_string_lossy().into(),
        [] | [_] => Input::Stdin.name(),
        several => format!("{} inputs", several.len()),
    }
}

impl Listener for SurveyBuilder {
    fn take(&mut self, summary: Summary, _: &str, _: &mut Console) {
        self.add(summary);
    }

    fn end_input(&mut self, _: &str, _: bool, _: &mut Console) {
        SurveyBuilder::end_input(self);
    }
}
