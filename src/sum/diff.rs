//! The groups of two runs, side by side.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::bill::Totals;
use super::groups::GroupTable;
use crate::bounded::Sum;
use crate::model::{Difference, Figures, Gap, Key};

/// Returns the differences, with the group that moved most first. Each side is a run's totals, and
/// its table of `keys` if it has one. `selected_by` are the keys of the runs' conditions.
pub fn compare(
    keys: &[Key],
    selected_by: &[Key],
    sides: [(&Totals, Option<&GroupTable>); 2],
) -> Vec<Difference> {
    let runs = sides.map(|(totals, _)| totals);
    let is_whole = |(totals, table): &(&Totals, Option<&GroupTable>)| {
        totals.figures.input.is_some()
            && !totals.gaps.kinds().any(|gap| gap.affects_total() && gap != Gap::NoUsage)
            && !table.is_some_and(|table| table.has_overflowed)
    };
    let is_comparable = sides.iter().all(is_whole)
        && keys.iter().chain(selected_by).all(|key| can_compare(key, runs));

    let mut pairs: BTreeMap<_, [Option<Figures>; 2]> = BTreeMap::new();
    if keys.is_empty() {
        pairs.insert(&[][..], [None; 2]);
    }
    for (side, (_, table)) in sides.into_iter().enumerate() {
        for group in table.iter().flat_map(|table| &table.groups) {
            pairs.entry(&group.values[..]).or_default()[side] = Some(*group.figures);
        }
    }
    let mut differences = Vec::new();
    for (values, [old, new]) in pairs {
        differences.push(Difference { values: values.to_vec(), old, new, is_comparable });
    }
    differences.sort_by_key(|it| {
        let [old, new] = [it.old, it.new].map(|side| side.unwrap_or_default().size());
        Reverse((old.0.max(new.0) - old.0.min(new.0), old.1.abs_diff(new.1)))
    });
    differences
}

/// Returns whether both runs can divide all their tokens by `key`.
pub fn can_compare(key: &Key, [a, b]: [&Totals; 2]) -> bool {
    let is_finer_than_category = *key != Key::Category;
    let falls_short = |run: &Totals, other: &Totals| {
        // A call with no usage could have been in any group of items. Delegated work that only
        // one run can divide would seem to have moved.
        run.gaps.has(Gap::NoUsage)
            || run.gaps.has(Gap::NoCategories)
            || (run.gaps.has(Gap::NoItems) && is_finer_than_category)
            || (run.gaps.has(Gap::NoDelegatedItems) && other.has_delegated_items)
    };
    !key.is_of_items() || !(falls_short(a, b) || falls_short(b, a))
}
