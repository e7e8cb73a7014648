//! `diff`: two runs in, their differences out.

use super::inputs;
use super::printer::Printer;
use super::reading::Job;
use super::sums;
use crate::account::Settings;
use crate::lines::Keyed;
use crate::model::Key;
use crate::report;
use crate::sum::{self, GroupTable};

pub fn run(mut job: Job, settings: Settings) {
    let options = job.options;
    let [old_name, new_name] = &options.operands[..] else { return };
    let explores = options.keys.is_empty() && !options.json;
    let mut tables = vec![Vec::new()];
    tables.extend((!options.keys.is_empty()).then(|| options.keys.clone()));
    tables.extend(
        [Key::Category, Key::Origin, Key::Path]
            .map(|key| vec![key])
            .into_iter()
            .filter(|_| explores),
    );
    let runs = [old_name, new_name].map(|name| {
        let errors = job.console.errors();
        let (mut totals, tables) = sums::bill(
            &mut job,
            inputs::named_by(&[name], false),
            tables.clone(),
            explores,
            &settings,
        );
        totals.may_be_short |= job.console.errors() > errors;
        (totals, tables)
    });
    let [(old, old_tables), (new, _)] = &runs;
    let compare = |keys: &[Key]| {
        let side =
            |index: usize| (&runs[index].0, runs[index].1.iter().find(|table| table.keys == keys));
        sum::compare(keys, [side(0), side(1)])
    };

    let mut printer = Printer::new(&options.budgets);
    printer.is_silent = !options.json;
    if !options.json {
        // The labels' tables come last, and are shown first.
        let (asked, labels) = old_tables.split_at(tables.len());
        let comparison = |GroupTable { keys, .. }: &GroupTable| (keys.clone(), compare(keys));
        let comparisons: Vec<_> = labels.iter().chain(&asked[1..]).map(comparison).collect();
        let titles = [old_name, new_name].map(|name| name.to_string_lossy());
        let (titles, page) = ([&*titles[0], &*titles[1]], options.page(""));
        for total in &compare(&[]) {
            let document = report::diff(titles, [old, new], total, &comparisons, !explores, &page);
            job.console.print(document.text().as_bytes());
        }
    }
    compare(&options.keys)
        .iter()
        .for_each(|it| printer.print(&Keyed(&options.keys, it), None, job.console));
    printer.finish(job.console);
    sums::name_unpriced([old, new], &settings.prices, job.console);
    if options.json {
        sums::name_gaps([old, new], job.console);
    }
}
