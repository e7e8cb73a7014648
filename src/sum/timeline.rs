//! How the context of the thread with the most input grew.

use std::mem;

use crate::model::{ByCategory, Call, Context, Request, Scope, Tokens};
use crate::redact::Printable;

/// The most buckets that a timeline has. When it is full, neighbouring buckets merge in pairs. The
/// number is even, so that all the buckets but the last cover equally many points.
const MAX_BUCKETS: usize = 512;

/// What the context held at one request. A merged point shows the largest of its requests.
#[derive(Clone, Copy, Default)]
pub struct Point {
    pub held: ByCategory,
    pub is_compacted: bool,
    pub is_miss: bool,
}

/// One thread's context over time.
#[derive(Default)]
pub struct Growth {
    thread_id: Option<Printable>,
    /// Whether there is a point for every request. If not, there is one for each call's last
    /// request.
    pub is_by_request: bool,
    pub points: u64,
    input: Tokens,
    pub first_tokens: Tokens,
    pub peak_tokens: Tokens,
    pub last_tokens: Tokens,
    pub window_tokens: Option<u64>,
    pub compactions: u64,
    buckets: Vec<Point>,
    /// How often the buckets have merged in pairs. A full bucket covers 2^`merges` points.
    merges: u32,
}

/// Follows the thread that is being read, and keeps the one with the most input.
#[derive(Default)]
pub struct Timelines {
    largest: Growth,
    current: Growth,
}

impl Timelines {
    pub fn add_request(&mut self, request: &Request) {
        let Request { held, after_compaction, .. } = *request;
        let growth = self.growth_of(&request.run.scope, held.total());
        growth.is_by_request = true;
        growth.push(Point {
            held,
            is_compacted: after_compaction,
            is_miss: request.miss.is_some(),
        });
        growth.input += held.total();
        growth.compactions += u64::from(after_compaction);
    }

    /// Notes a call's context window. If the call's requests are not known, the call also adds a
    /// single point.
    pub fn add_call(&mut self, call: &Call, context: &Context) {
        if !call.links.has_requests {
            let growth = self.growth_of(&call.scope, context.first_tokens);
            let is_miss = call.cache.is_some_and(|misses| misses.count > 0);
            growth.push(Point {
                held: context.held,
                is_compacted: context.compactions > 0,
                is_miss,
            });
            growth.input += context.carried.total();
            growth.peak_tokens = growth.peak_tokens.max(context.peak_tokens);
            growth.compactions = growth.compactions.saturating_add(context.compactions);
        }
        for growth in [&mut self.largest, &mut self.current] {
            if growth.thread_id == call.scope.thread_id {
                growth.window_tokens = context.window_tokens.or(growth.window_tokens);
            }
        }
    }

    pub fn largest(&self) -> &Growth {
        if self.current.input > self.largest.input { &self.current } else { &self.largest }
    }

    /// Returns the timeline of the thread in `scope`. A new timeline starts whenever the thread
    /// differs from the previous one.
    fn growth_of(&mut self, scope: &Scope, first_tokens: Tokens) -> &mut Growth {
        if self.current.thread_id != scope.thread_id || self.current.points == 0 {
            let next =
                Growth { thread_id: scope.thread_id.clone(), first_tokens, ..Growth::default() };
            let ended = mem::replace(&mut self.current, next);
            if ended.input > self.largest.input {
                self.largest = ended;
            }
        }
        &mut self.current
    }
}

impl Growth {
    fn push(&mut self, point: Point) {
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

    /// Returns the whole thread in at most `width` points.
    pub fn columns(&self, width: usize) -> Vec<Point> {
        let width = width.min(self.buckets.len());
        let start = |column| column * self.buckets.len() / width;
        (0..width).map(|column| merge(&self.buckets[start(column)..start(column + 1)])).collect()
    }
}

/// Merges points so that no peak, compaction or miss is averaged away.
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
