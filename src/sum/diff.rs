//! The groups of two runs, side by side.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::groups::GroupTable;
use super::totals::{Detail, Totals};
use crate::model::{Difference, Figures, Key};

/// What moved most comes first. Each side is a run's totals, and its table of `keys` if it has one.
pub fn compare(keys: &[Key], sides: [(&Totals, Option<&GroupTable>); 2]) -> Vec<Difference> {
    let needed = |key: &Key| match key {
        Key::Origin | Key::Path => Detail::Items,
        Key::Category => Detail::Categories,
        _ => Detail::Sums,
    };
    let is_of_items = keys.iter().any(Key::is_of_items);
    let detail = Totals::shared_detail(sides.map(|side| side.0));
    let is_comparable = sides.iter().all(|(totals, table)| {
        totals.figures.input.is_some()
            && !totals.may_be_short
            && totals.calls_without_subagents == 0
            && totals.calls_without_time == 0
            && !table.is_some_and(|table| table.has_overflowed)
            && keys.iter().all(|key| detail >= needed(key))
            // A call with no usage could have been in any group of items.
            && !(is_of_items && totals.figures.calls_without_usage > 0)
    });

    let mut pairs: BTreeMap<_, [Option<Figures>; 2]> = BTreeMap::new();
    if keys.is_empty() {
        pairs.insert(&[][..], [None; 2]);
    }
    for (side, (_, table)) in sides.into_iter().enumerate() {
        for group in table.iter().flat_map(|table| &table.groups) {
            pairs.entry(&group.values[..]).or_default()[side] = Some(*group.figures);
        }
    }
    let difference = |(values, [old, new]): (&[_], [_; 2])| Difference {
        values: values.to_vec(),
        old,
        new,
        is_comparable,
    };
    let mut differences: Vec<_> = pairs.into_iter().map(difference).collect();
    differences.sort_by_key(|it| {
        let [old, new] = [it.old, it.new].map(|side| side.unwrap_or_default().size());
        Reverse((old.0.max(new.0) - old.0.min(new.0), old.1.abs_diff(new.1)))
    });
    differences
}
