//! Figures summed by the values of some keys.

use std::hash::{Hash, Hasher};

use super::selection::Selection;
use crate::bounded::Capped;
use crate::model::{Figures, Group, Key};
use crate::redact::Printable;

/// The number of groups in a table. Past it, the cheaper half are summed as [`OTHER`].
const MAX_GROUPS: usize = 32_768;
/// A table that the user asked for by `thread`, `task` or `call` may have a row for every call.
const MAX_GROUPS_OF_CALLS: usize = 1 << 20;
const OTHER: &str = "(other)";

/// There is one value for each key.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Values(Vec<Option<Printable>>);

/// Only the text is hashed, since each further piece costs the hasher as much as many bytes do.
impl Hash for Values {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for value in self.0.iter().flatten() {
            value.hash(state);
        }
    }
}

/// The groups of some keys, the costliest first.
pub struct GroupTable {
    pub keys: Vec<Key>,
    pub groups: Vec<Group>,
    /// The last group is [`OTHER`], and a group that came back after it was summed there is too low.
    pub has_overflowed: bool,
}

/// A table that is still being filled.
pub struct Groups {
    pub keys: Vec<Key>,
    pub is_of_items: bool,
    limit: usize,
    sums: Capped<Values, Figures>,
    /// This is kept only so that its allocation is reused.
    values: Values,
}

impl Groups {
    pub fn new(keys: Vec<Key>) -> Groups {
        Groups::with_limit(keys, MAX_GROUPS)
    }

    /// Returns a table all of whose rows will be printed.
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

    /// In old releases a child names only its parent, so what seemed to be a task may since have
    /// proved to be a child itself. `selection` knows all the parents by now, and such groups merge.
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
