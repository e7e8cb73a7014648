//! The report: traces in, one page out.

use std::ffi::OsString;

use super::console::Console;
use super::inputs::{self, Input};
use super::options::for_sums;
use super::reading::{Job, Listener};
use super::sums;
use crate::account::Settings;
use crate::model::Summary;
use crate::report::{self, View};
use crate::sum::Surveyor;
use crate::{input, platform};

pub fn run(mut job: Job, settings: Settings) {
    let options = job.options;
    let home = platform::codex_home().filter(|_| options.operands.is_empty() && job.is_typed);
    let (title, inputs) = match (home, &options.operands[..]) {
        (Some(home), _) => (
            home.display().to_string(),
            inputs::below(&input::with_archive(&home.join("sessions")), true),
        ),
        (None, operands) => (title(operands), inputs::named_by(operands, true)),
    };
    let occasion = options.occasion(&title);
    let (document, totals) = if options.keys.is_empty() {
        let settings = for_sums(settings.clone(), &options.selection(), true, true);
        let mut surveyor = Surveyor::new(
            settings.top,
            &options.what_if,
            options.selection(),
            settings.prices.clone(),
        );
        let has_records = job.read(inputs, &settings, &mut surveyor);
        let survey = surveyor.finish();
        // An input that broke off has still given what came before.
        let has_news = has_records || survey.highlights.calls > 0;
        (
            has_news.then(|| report::report(&View { survey: &survey, occasion: &occasion })),
            survey.totals,
        )
    } else {
        let (totals, tables) =
            sums::bill(&mut job, inputs, vec![options.keys.clone()], false, &settings);
        let table = tables.first().filter(|table| !table.groups.is_empty());
        (table.map(|table| report::groups(table, &totals.figures, &occasion)), totals)
    };
    if let Some(document) = document {
        job.console.print(document.text().as_bytes());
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

impl Listener for Surveyor {
    fn take(&mut self, summary: Summary, _: &str, _: &mut Console) {
        self.add(summary);
    }

    fn end_input(&mut self, _: &str, _: bool, _: &mut Console) {
        Surveyor::end_input(self);
    }
}
