//! `report --group`: the groups as a table, with shares and a total.

use super::document::{Block, Document, Row, Table};
use super::figures::{dollars, exact, percent};
use super::material::{PageOptions, share};
use super::{names, overview};
use crate::model::{Figures, Group};
use crate::sum::{self, Totals};

pub fn groups(table: &sum::GroupTable, totals: &Totals, page: &PageOptions) -> Document {
    if table.groups.is_empty() {
        return super::nothing(totals, page);
    }
    let total = &totals.figures;
    let row = |names: Vec<String>, it: &Figures| {
        let cost = it.cost.zip(total.cost).map(|(cost, whole)| dollars(cost, whole));
        let counts =
            [it.input, it.cached, it.output, it.requests, it.items].map(|it| it.map(exact));
        let figures = [cost, share(it, total).map(percent)].into_iter().chain(counts);
        Row { cells: names.into_iter().map(Some).chain(figures).collect(), ..Row::default() }
    };
    let named = |group: &Group| {
        row(group.values.iter().map(|it| names::value(it, "(none)")).collect(), &group.figures)
    };
    let mut label = vec![String::new(); table.keys.len()];
    label[0] = "total".into();
    let sum = Row { stands_out: true, ..row(label, &sum::total(&table.groups)) };
    // Calls with no usage are counted above the table.
    let has_usage = |group: &&Group| group.figures.input.or(group.figures.output).is_some();
    let sum = total.input.or(total.output).and(Some(sum));
    let rows = table.groups.iter().filter(has_usage).map(named).chain(sum);

    let keys: Vec<_> = table.keys.iter().map(|key| key.name()).collect();
    let figures = ["cost", "share", "input", "cached", "output", "requests", "items"];
    let headings = keys.iter().map(|key| key.as_str()).chain(figures);
    let is_estimate = table.keys.iter().any(|key| key.is_of_items());
    let table = Table { name_columns: keys.len(), ..Table::new(headings, rows) }
        .noting(is_estimate.then(|| "The total is exact, and the split is an estimate.".into()));
    let facts = overview::sums(totals, None, page);
    let blocks = [Block::facts(facts), table.into_block()];
    Document { title: page.title.clone(), blocks: blocks.into_iter().flatten().collect() }
}
