//! Figures summed by the values of some keys.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::mem;

use crate::model::{Figures, Group, Key};
use crate::redact::Printable;

/// Past either bound, the cheaper half of the groups are summed as [`OTHER`].
const MAX_GROUPS: usize = 32_768;
const MAX_KEY_BYTES: usize = 8 << 20;
const OTHER: &str = "(other)";

/// One for each key.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Values(Vec<Option<Printable>>);

/// By the text alone: each piece costs the hasher as much as many bytes do.
impl Hash for Values {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().flatten().for_each(|value| value.hash(state));
    }
}

/// The groups of some keys, the costliest first.
#[derive(Default)]
pub struct GroupTable {
    pub keys: Vec<Key>,
    pub groups: Vec<Group>,
    /// Some groups are summed as "(other)", and one that came back after that is too low.
    pub has_overflowed: bool,
}

impl GroupTable {
    /// The same tokens, by one of the keys.
    pub fn by(&self, key: Key) -> Vec<Group> {
        let column = self.keys.iter().position(|own| *own == key);
        let mut sums = Groups::new(vec![key]);
        for Group { values, figures } in &self.groups {
            sums.add(|_| values[column?].clone(), figures);
        }
        sums.finish(Printable::clone).groups
    }
}

pub struct Groups {
    pub keys: Vec<Key>,
    pub is_of_items: bool,
    sums: HashMap<Values, Box<Figures>>,
    key_bytes: usize,
    other: Option<Figures>,
    /// Kept for its memory.
    values: Values,
}

impl Groups {
    pub fn new(keys: Vec<Key>) -> Groups {
        let (sums, other, values) = Default::default();
        Groups {
            is_of_items: keys.iter().any(Key::is_of_items),
            keys,
            sums,
            key_bytes: 0,
            other,
            values,
        }
    }

    pub fn add(&mut self, value_of: impl Fn(&Key) -> Option<Printable>, figures: &Figures) {
        self.values.0.clear();
        self.values.0.extend(self.keys.iter().map(value_of));
        if let Some(sum) = self.sums.get_mut(&self.values) {
            return sum.add(figures);
        }
        if self.sums.len() == MAX_GROUPS || self.key_bytes > MAX_KEY_BYTES {
            self.make_room();
        }
        self.key_bytes += weight(&self.values);
        self.sums.insert(self.values.clone(), Box::new(*figures));
    }

    /// Gives every task its final name, now that all parents are known.
    pub fn finish(mut self, top: impl Fn(&Printable) -> Printable) -> GroupTable {
        if let Some(column) = self.keys.iter().position(|key| *key == Key::Task) {
            for (mut values, figures) in mem::take(&mut self.sums) {
                values.0[column] = values.0[column].as_ref().map(&top);
                self.sums.entry(values).or_default().add(&figures);
            }
        }
        let mut groups: Vec<_> =
            self.ranked().map(|(Values(values), figures)| Group { values, figures }).collect();
        let values = vec![Some(Printable::trusted(OTHER)); self.keys.len()];
        groups.extend(self.other.map(|sum| Group { values, figures: Box::new(sum) }));
        GroupTable { keys: self.keys, groups, has_overflowed: self.other.is_some() }
    }

    #[cold]
    fn make_room(&mut self) {
        let kept = self.sums.len() / 2;
        let mut ranked = self.ranked();
        self.sums.extend(ranked.by_ref().take(kept));
        ranked.for_each(|(_, figures)| self.other.get_or_insert_default().add(&figures));
        self.key_bytes = self.sums.keys().map(weight).sum();
    }

    /// Empties the table.
    fn ranked(&mut self) -> std::vec::IntoIter<(Values, Box<Figures>)> {
        let mut all: Vec<_> = self.sums.drain().collect();
        all.sort_unstable_by(|a, b| (Reverse(a.1.size()), &a.0).cmp(&(Reverse(b.1.size()), &b.0)));
        all.into_iter()
    }
}

fn weight(Values(values): &Values) -> usize {
    let shared = values.iter().flatten().filter(|value| !value.is_plain());
    size_of_val(&values[..]) + shared.map(|value| value.as_bytes().len()).sum::<usize>()
}
