//! How one thread's context grew.

use crate::model::{ByCategory, Tokens};
use crate::redact::Printable;

/// Past it, neighbours merge in pairs. It is even, so that all but the last stay equally long.
const MAX_BUCKETS: usize = 512;

/// One request, or the largest of several.
#[derive(Clone, Copy, Default)]
pub struct Point {
    pub held: ByCategory,
    pub is_compacted: bool,
    pub is_miss: bool,
}

#[derive(Default)]
pub struct Growth {
    pub thread_id: Option<Printable>,
    /// If not, each point is the last request of a call.
    pub is_by_request: bool,
    pub points: u64,
    pub input: Tokens,
    pub first_tokens: Tokens,
    pub peak_tokens: Tokens,
    pub last_tokens: Tokens,
    pub window_tokens: Option<u64>,
    pub compactions: u64,
    buckets: Vec<Point>,
    /// A bucket stands for two to the power of this many points.
    merges: u32,
}

impl Growth {
    pub fn new(thread_id: Option<Printable>, is_by_request: bool, first_tokens: Tokens) -> Growth {
        Growth { thread_id, is_by_request, first_tokens, ..Growth::default() }
    }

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
        self.last_tokens = point.held.total();
        self.peak_tokens = self.peak_tokens.max(self.last_tokens);
    }

    /// All of it in at most `width` points.
    pub fn columns(&self, width: usize) -> Vec<Point> {
        let width = width.min(self.buckets.len());
        let start = |column| column * self.buckets.len() / width;
        (0..width).map(|column| merge(&self.buckets[start(column)..start(column + 1)])).collect()
    }
}

/// No peak, compaction or miss is averaged away.
fn merge(points: &[Point]) -> Point {
    Point {
        held: points
            .iter()
            .map(|point| point.held)
            .max_by_key(ByCategory::total)
            .unwrap_or_default(),
        is_compacted: points.iter().any(|point| point.is_compacted),
        is_miss: points.iter().any(|point| point.is_miss),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_points_keep_their_peak_and_compaction_in_place() {
        let mut timeline = Growth::default();
        for index in 0..1_000_000 {
            let mut point = Point { is_compacted: index == 750_000, ..Point::default() };
            point.held[crate::model::Category::User] = Tokens::from(index == 250_000);
            timeline.push(point);
            assert!(timeline.buckets.len() <= MAX_BUCKETS);
        }
        let columns = timeline.columns(10);
        assert_eq!(columns.iter().position(|point| point.held.total() == 1), Some(2));
        assert_eq!(columns.iter().position(|point| point.is_compacted), Some(7));
    }
}
