//! A ranked list that is the same in whatever order its entries come, as `--jobs` requires.

use std::cmp::Reverse;

pub struct Top<T> {
    places: usize,
    /// The highest score first. The entries' own order breaks ties.
    entries: Vec<(Reverse<i128>, T)>,
    pub offered: u64,
}

impl<T: Ord> Top<T> {
    pub fn new(places: usize) -> Self {
        Top { places, entries: Vec::new(), offered: 0 }
    }

    /// Makes the entry only if its score could earn it a place.
    pub fn offer(&mut self, score: i128, entry: impl FnOnce() -> T) {
        self.offered += 1;
        let lowest = self.entries.last().map(|(Reverse(lowest), _)| *lowest);
        if self.entries.len() < self.places || lowest.is_some_and(|lowest| score >= lowest) {
            let new = (Reverse(score), entry());
            self.entries.insert(self.entries.partition_point(|old| *old <= new), new);
            self.entries.truncate(self.places);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(_, entry)| entry)
    }

    pub fn first(&self) -> Option<&T> {
        self.iter().next()
    }
}
