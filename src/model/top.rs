//! The first few of many.

/// The entries with the lowest ranks. Of equal ranks, the one offered first comes first.
#[derive(Clone)]
pub struct Top<R, T> {
    places: usize,
    entries: Vec<(R, T)>,
}

impl<R: Ord, T> Top<R, T> {
    pub fn new(places: usize) -> Self {
        Top { places, entries: Vec::new() }
    }

    /// Makes the entry only if it gets a place, and says whether it did.
    #[inline]
    pub fn offer(&mut self, rank: R, entry: impl FnOnce() -> T) -> bool {
        let has_place = self.entries.len() < self.places
            || self.entries.last().is_some_and(|(last, _)| rank < *last);
        if has_place {
            self.entries.truncate(self.places - 1);
            let place = self.entries.partition_point(|(other, _)| *other <= rank);
            self.entries.insert(place, (rank, entry()));
        }
        has_place
    }

    /// Empties it, and keeps its memory.
    pub fn drain(&mut self) -> impl Iterator<Item = T> {
        self.entries.drain(..).map(|(_, entry)| entry)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        self.entries.iter().map(|(_, entry)| entry)
    }

    /// The first `places` of `entries`.
    pub fn of(
        places: usize,
        entries: impl IntoIterator<Item = T>,
        rank: impl Fn(&T) -> R,
    ) -> Vec<T> {
        let mut top = Top::new(places);
        for entry in entries {
            top.offer(rank(&entry), || entry);
        }
        top.drain().collect()
    }
}
