//! `diff`: two runs in, and their differences out.

use super::job::Job;
use super::options::{Format, for_sums};
use super::printer::Printer;
use super::sums;
use crate::account::Settings;
use crate::lines::Keyed;
use crate::model::Key;
use crate::report;
use crate::sum::{self, Bill, Condition, Groups, Selection};

pub fn run(job: &mut Job, settings: &Settings) {
    let options = job.options;
    let is_json = options.format() == Format::Json;
    // Without `--group`, the page looks for what moved by label, category, origin and file.
    let explores = options.keys.is_empty() && !is_json;
    let mut tables = vec![Vec::new()];
    if explores {
        tables.extend([Key::Category, Key::Origin, Key::Path].map(|key| vec![key]));
    } else if !options.keys.is_empty() {
        tables.push(options.keys.clone());
    }
    let mut bills = options.sides.each_ref().map(|side| {
        let selection =
            Selection::new(options.calendar(), [&options.conditions[..], side].concat());
        let bill = Bill::new(tables.iter().cloned().map(Groups::asked_for).collect(), selection);
        if explores { bill.with_label_tables() } else { bill }
    });
    let settings = for_sums(settings, options, bills.iter().flat_map(Bill::keys));
    let selected_by: Vec<_> =
        bills.iter().flat_map(|bill| bill.selection.keys()).cloned().collect();

    let titles = if options.compares_selections() {
        let Some(paths) = job.paths_or_home() else { return };
        job.read_for_sum(&paths, &settings, &mut |summary| {
            for bill in &mut bills {
                bill.add(&summary);
            }
        });
        options.sides.each_ref().map(|side| describe(side))
    } else {
        for (path, bill) in options.operands.chunks(1).zip(&mut bills) {
            job.read_for_sum(path, &settings, &mut |summary| _ = bill.add(&summary));
        }
        [0, 1].map(|side| options.operands[side].to_string_lossy().into_owned())
    };
    let runs = bills.map(Bill::finish);
    let totals = runs.each_ref().map(|(totals, _)| totals);
    let compare = |keys: &[Key]| {
        let sides = runs
            .each_ref()
            .map(|(totals, tables)| (totals, tables.iter().find(|it| it.keys == keys)));
        sum::compare(keys, &selected_by, sides)
    };

    let mut printer = Printer::new(&options.budgets);
    if !is_json {
        printer.max_printed = 0;
        // The tables of the labels come last, and are shown first.
        let (asked, labels) = runs[0].1.split_at(tables.len());
        let tables = labels.iter().chain(&asked[1..]);
        let comparisons: Vec<_> = tables.map(|it| (&it.keys[..], compare(&it.keys))).collect();
        let page = options.page("", job.environment);
        for total in &compare(&[]) {
            super::report::print(
                job,
                &report::diff(&titles, totals, total, &comparisons, !explores, &page),
            );
        }
    }
    for difference in compare(&options.keys) {
        printer.print(&Keyed(&options.keys, &difference), None, job.console);
    }
    printer.finish(job.console);
    sums::name_doubts(job, &totals, &settings.prices);
    if is_json {
        sums::name_gaps(&totals, |_| false, job.console);
    }
}

fn describe(conditions: &[Condition]) -> String {
    let text = |(key, value): &Condition| {
        format!("{}={}", key.name(), value.as_ref().map_or("null", |it| it.as_str()))
    };
    conditions.iter().map(text).collect::<Vec<_>>().join(" ")
}
