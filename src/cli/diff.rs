//! `diff`: two runs in, and their differences out.

use super::job::Job;
use super::options::Format;
use super::sums;
use crate::lines::Keyed;
use crate::model::Key;
use crate::report;
use crate::sum::{self, Bill, Condition, Groups, Selection};

pub fn run(job: &mut Job) {
    let options = job.options;
    let mut bills = options.sides.each_ref().map(|side| bill_of(job, side));
    let settings = job.settings_for(&bills);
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
    let runs = runs.each_ref();

    let is_page = options.format() != Format::Json;
    if is_page {
        job.print_page(&report::diff(&titles, runs, &options.keys, &job.page("")));
    }
    // If a page was printed, the JSON lines are not, but they are still checked against the
    // budgets.
    let differences = sum::compare(&options.keys, runs);
    job.print_lines(differences.iter().map(|it| Keyed(&options.keys, it)), is_page.then_some(0));
    sums::name_doubts(job, &runs);
}

/// Returns the bill of one side. Its first table has no keys, and holds the total.
fn bill_of(job: &Job, side: &[Condition]) -> Bill {
    let options = job.options;
    let selection = Selection::new(options.calendar(), [&options.conditions, side].concat());
    let mut tables = vec![Groups::new(Vec::new())];
    if !options.keys.is_empty() {
        tables.push(Groups::asked_for(options.keys.clone()));
    } else if options.format() != Format::Json {
        // Without `--group`, the page looks for what moved by label, category, origin and file.
        tables.extend([Key::Category, Key::Origin, Key::Path].map(|key| Groups::new(vec![key])));
        return Bill::new(tables, selection).with_label_tables();
    }
    Bill::new(tables, selection)
}

fn describe(conditions: &[Condition]) -> String {
    conditions.iter().map(sum::written).collect::<Vec<_>>().join(" ")
}
