//! The size of one thread's context over time.

use crate::codex::Tokens;

/// Past it, neighbours merge in pairs. It is even, so that all but the last stay equally long.
const MAX_BUCKETS: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub tokens: Tokens,
    pub is_compacted: bool,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timeline {
    buckets: Vec<Point>,
    /// A bucket stands for two to the power of this many points.
    merges: u32,
    pub points: u64,
}

impl Timeline {
    pub fn push(&mut self, point: Point) {
        if self.points >> self.merges == MAX_BUCKETS as u64 {
            self.buckets = self.buckets.chunks(2).map(merge).collect();
            self.merges += 1;
        }
        match self.buckets.get_mut((self.points >> self.merges) as usize) {
            Some(last) => *last = merge(&[*last, point]),
            None => self.buckets.push(point),
        }
        self.points += 1;
    }

    /// The whole timeline in at most `width` points.
    pub fn columns(&self, width: usize) -> Vec<Point> {
        let width = width.min(self.buckets.len());
        let start = |column| column * self.buckets.len() / width;
        (0..width).map(|column| merge(&self.buckets[start(column)..start(column + 1)])).collect()
    }
}

/// Neither a peak nor a compaction is averaged away.
fn merge(points: &[Point]) -> Point {
    Point {
        tokens: points.iter().map(|point| point.tokens).max().unwrap_or(0),
        is_compacted: points.iter().any(|point| point.is_compacted),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_points_keep_their_peak_and_compaction_in_place() {
        let mut timeline = Timeline::default();
        for index in 0..1_000_000 {
            let tokens = Tokens::from(index == 250_000);
            timeline.push(Point { tokens, is_compacted: index == 750_000 });
            assert!(timeline.buckets.len() <= MAX_BUCKETS);
        }
        let columns = timeline.columns(10);
        assert_eq!(columns.iter().position(|point| point.tokens == 1), Some(2));
        assert_eq!(columns.iter().position(|point| point.is_compacted), Some(7));
    }
}
