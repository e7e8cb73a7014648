//! Figures summed by the values of some keys.

use std::hash::{Hash, Hasher};

use super::selection::Selection;
use crate::bounded::Capped;
use crate::model::{Figures, Group, Key};
use crate::redact::Printable;

/// The most groups that a table holds. When it is full, the cheaper half are summed as [`OTHER`].
const MAX_GROUPS: usize = 32_768;
/// The higher limit for a table that the user asked for by `thread`, `task` or `call`, which may
/// need a row for every call.
const MAX_GROUPS_OF_CALLS: usize = 1 << 20;
const OTHER: &str = "(other)";

/// The values that identify a group, one for each of the table's keys.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Values(Vec<Option<Printable>>);

/// Hashes only the text, and not the vector's length or which values are `None`. Each extra write
/// costs the hasher as much as many bytes of text do.
impl Hash for Values {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for value in self.0.iter().flatten() {
            value.hash(state);
        }
    }
}

/// A finished table: the sums for each combination of values of `keys`, the costliest first.
pub struct GroupTable {
    pub keys: Vec<Key>,
    pub groups: Vec<Group>,
    /// Whether the table reached its limit. If so, the last group is [`OTHER`], and the sum is too
    /// low for any group that was moved there and then appeared again.
    pub has_overflowed: bool,
}

/// A table that is still being filled.
pub struct Groups {
    pub keys: Vec<Key>,
    pub is_of_items: bool,
    limit: usize,
    sums: Capped<Values, Figures>,
    /// A scratch buffer for `add`, kept here so that its allocation is reused.
    values: Values,
}

impl Groups {
    pub fn new(keys: Vec<Key>) -> Groups {
        Groups::with_limit(keys, MAX_GROUPS)
    }

    /// Returns a table for keys that the user asked for. All its rows will be printed, so a table
    /// by task, thread or call gets a higher limit.
    pub fn asked_for(keys: Vec<Key>) -> Groups {
        let has_ids = keys.iter().any(|key| matches!(key, Key::Task | Key::Thread | Key::Call));
        let is_by_call = has_ids && !keys.iter().any(Key::is_of_items);
        Groups::with_limit(keys, if is_by_call { MAX_GROUPS_OF_CALLS } else { MAX_GROUPS })
    }

    fn with_limit(keys: Vec<Key>, limit: usize) -> Groups {
        let is_of_items = keys.iter().any(Key::is_of_items);
        Groups { keys, is_of_items, limit, sums: Capped::new(limit), values: Values::default() }
    }

    pub fn add(&mut self, value_of: impl Fn(&Key) -> Option<Printable>, figures: &Figures) {
        self.values.0.clear();
        self.values.0.extend(self.keys.iter().map(value_of));
        self.sums.add(&self.values, figures);
    }

    /// Returns the finished table, after merging groups that prove to belong to one task. In old
    /// releases a child names only its parent, so a thread that seemed to be a task may be a child
    /// itself. By now, `selection` knows every thread's parent.
    pub fn finish(self, selection: &Selection) -> GroupTable {
        let (mut sums, other) = self.sums.finish();
        if let Some(column) = self.keys.iter().position(|key| *key == Key::Task) {
            let mut renamed = Capped::new(self.limit);
            for (mut values, figures) in sums {
                values.0[column] =
                    values.0[column].as_ref().map(|it| selection.task_of(it).clone());
                renamed.add(&values, &*figures);
            }
            sums = renamed.finish().0;
        }
        let other_values = Values(vec![Some(Printable::trusted(OTHER)); self.keys.len()]);
        let all = sums.into_iter().chain(other.map(|sum| (other_values, Box::new(sum))));
        let group = |(Values(values), mut figures): (Values, Box<Figures>)| {
            *figures = figures.or_zero();
            Group { values, figures }
        };
        GroupTable {
            keys: self.keys,
            groups: all.map(group).collect(),
            has_overflowed: other.is_some(),
        }
    }
}
