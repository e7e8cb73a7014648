//! The groups of two runs, side by side.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::bill::Totals;

use crate::bounded::Sum;
use crate::model::{Difference, Figures, Gap, Key};

/// Pairs up the groups in the two runs' tables for `keys`, with the largest change in cost first.
/// With no keys, there is always exactly one difference, for the totals.
pub fn compare(keys: &[Key], runs: [&Totals; 2]) -> Vec<Difference> {
    let is_whole = |run: &Totals| {
        run.figures.input.is_some()
            && !run.gaps.may_hide_any_group()
            && !run.table(keys).is_some_and(|table| table.has_overflowed)
            && keys.iter().chain(&run.selected_by).all(|key| can_compare(key, runs))
    };
    let is_comparable = runs.into_iter().all(is_whole);

    let mut pairs: BTreeMap<_, [Option<Figures>; 2]> = BTreeMap::new();
    if keys.is_empty() {
        pairs.insert(&[][..], [None; 2]);
    }
    for (side, run) in runs.into_iter().enumerate() {
        for group in run.table(keys).into_iter().flat_map(|table| &table.groups) {
            pairs.entry(&group.values[..]).or_default()[side] = Some(*group.figures);
        }
    }
    let mut differences = Vec::new();
    for (values, [old, new]) in pairs {
        differences.push(Difference { values: values.to_vec(), old, new, is_comparable });
    }
    differences.sort_by_key(|it| {
        let (old_cost, old_input) = it.old.unwrap_or_default().size();
        let (new_cost, new_input) = it.new.unwrap_or_default().size();
        Reverse(((old_cost - new_cost).max(new_cost - old_cost), old_input.abs_diff(new_input)))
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
