//! `report --group`: the groups as a table, with shares and a total.

use super::document::{Block, Document, Row, Table};
use super::figures::{count, dollars, exact, percent};
use super::view::{Occasion, share};
use super::{names, overview};
use crate::model::{Figures, Group};
use crate::sum;

pub fn groups(table: &sum::Table, total: &Figures, occasion: &Occasion) -> Document {
    let row = |names: Vec<String>, it: &Figures| {
        let money = [it.cost.map(dollars), share(it, total).map(percent)];
        let counts =
            [it.input, it.cached, it.output, it.requests, it.items].map(|it| it.map(exact));
        Row {
            cells: names.into_iter().map(Some).chain(money).chain(counts).collect(),
            ..Row::default()
        }
    };
    let named = |group: &Group| {
        row(group.values.iter().map(|it| names::value(it, "(none)")).collect(), &group.figures)
    };
    let mut sum = Figures::default();
    table.groups.iter().for_each(|group| sum.add(&group.figures));
    let mut label = vec![String::new(); table.keys.len()];
    label[0] = "total".into();
    let rows = table.groups.iter().map(named).chain([Row { stands_out: true, ..row(label, &sum) }]);

    let keys: Vec<_> = table.keys.iter().map(|key| key.name()).collect();
    let headings = keys
        .iter()
        .map(|key| key.as_str())
        .chain(["cost", "share", "input", "cached", "output", "requests", "items"]);
    let is_estimate = table.keys.iter().any(|key| key.is_of_items());
    let missing = (total.calls_without_usage > 0).then(|| count(total.calls_without_usage, "call"));
    let table = Table { name_columns: keys.len(), ..Table::new(headings, rows) }
        .noting(overview::cost(total, occasion).map(|cost| format!("Cost: {cost}")))
        .noting(is_estimate.then(|| "The total is exact, and the split is an estimate.".into()))
        .noting(
            missing.map(|calls| format!("The usage of {calls} is not recorded, and is left out.")),
        );
    Document { title: occasion.title.clone(), blocks: vec![Block::Table(table)] }
}
