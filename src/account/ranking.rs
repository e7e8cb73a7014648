//! The few highest of many.

use std::cmp::Reverse;

/// A higher score comes first, and of two equal scores, the one that appeared first.
pub type Rank = (Reverse<i128>, u64);

/// Room for so many is made at once.
const USUAL_PLACES: usize = 8;

#[derive(Clone)]
pub struct Ranking<T> {
    places: usize,
    entries: Vec<(Rank, T)>,
}

impl<T> Ranking<T> {
    pub fn new(places: usize) -> Self {
        Ranking { places, entries: Vec::new() }
    }

    fn admits(&self, rank: Rank) -> bool {
        self.entries.len() < self.places || self.entries.last().is_some_and(|last| rank < last.0)
    }

    pub fn offer(&mut self, rank: Rank, entry: impl FnOnce() -> T) {
        if self.admits(rank) {
            self.entries.truncate(self.places - 1);
            self.entries.reserve(self.places.min(USUAL_PLACES).saturating_sub(self.entries.len()));
            let place = self.entries.partition_point(|other| other.0 <= rank);
            self.entries.insert(place, (rank, entry()));
        }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(_, entry)| entry)
    }
}
