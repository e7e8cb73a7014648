//! Recognises two copies of one call by what they spent, when one copy has no turn id and no
//! rollout was found for it.
//!
//! An exec log names only the thread, and an SDK Turn does not even do that. A stored line or a
//! rollout of the same call has the turn id, so the two copies get different keys. They still agree
//! on the tokens that were spent.

use std::collections::{HashMap, HashSet};

use crate::model::{Call, CallKey, Usage, digest};

/// The marks of a call: digests of values that all its copies share. The most reliable is first.
#[derive(Clone, Copy)]
struct Marks {
    total: Option<u64>,
    own_usage: Option<u64>,
    /// A digest of the call's number and the size of its items. It is set only if the call has
    /// neither a total nor usage of its own.
    items: Option<u64>,
}

impl Marks {
    fn all(self) -> impl Iterator<Item = u64> {
        [self.total, self.own_usage, self.items].into_iter().flatten()
    }
}

/// A call that has no turn id and no time.
struct Unidentified {
    key: CallKey,
    marks: Marks,
    /// Whether the call was read from an SDK or exec stream, and not from ctxtrace's own output.
    is_from_stream: bool,
}

/// Collects the marks of the calls in a sum, so that copies can be paired once all are read.
#[derive(Default)]
pub struct Likenesses {
    /// The calls that have a turn id or a time, once for each of their marks.
    identified: Vec<(u64, CallKey)>,
    unidentified: Vec<Unidentified>,
}

impl Likenesses {
    pub fn note(&mut self, key: CallKey, call: &Call) {
        let thread = call.scope.thread_id.as_ref();
        let total = call.total_digest();
        let own = call.spend.usage.and_then(Usage::digest_unless_zero).filter(|_| thread.is_some());
        let items = (call.number, call.tally.serialized_item_bytes);
        let marks = Marks {
            total: total.map(|total| digest(("total", thread, total))),
            own_usage: own.map(|own| digest(("own", thread, own))),
            items: thread
                .filter(|_| total.or(own).is_none())
                .map(|id| digest(("items", id, items))),
        };
        if call.turn_id.is_none() && call.started_at.is_none() {
            let is_from_stream = call.stored_line.is_none();
            self.unidentified.push(Unidentified { key, marks, is_from_stream });
        } else {
            let in_any_thread = total.map(|total| digest(("total", None::<()>, total)));
            self.identified.extend(marks.all().chain(in_any_thread).map(|mark| (mark, key)));
        }
    }

    /// Returns, for each key of an unidentified call, the key of the call that it is a copy of.
    pub fn true_keys(self) -> HashMap<CallKey, CallKey> {
        let mut calls = self.unidentified;
        let marks = calls.iter().flat_map(|call| call.marks.all());
        let mut by_mark: HashMap<_, _> = marks.map(|mark| (mark, Vec::new())).collect();
        for (mark, key) in self.identified {
            by_mark.entry(mark).and_modify(|keys| keys.push(key));
        }
        // Handle stored lines first, so that a failed call from a stream can then be matched to
        // one.
        calls.sort_by_key(|call| call.is_from_stream);
        let mut true_keys = HashMap::new();
        // A thread reaches each running total only once, but two of its calls can have the same
        // usage or items. `taken` therefore lets those weaker marks pair a call with at most one
        // stored line and one call from a stream.
        let mut taken = HashSet::new();
        for Unidentified { key, marks, is_from_stream } in calls {
            if true_keys.contains_key(&key) {
                continue;
            }
            let with_mark =
                |mark: Option<u64>| mark.and_then(|it| by_mark.get(&it)).into_iter().flatten();
            let mut alike = with_mark(marks.own_usage).chain(with_mark(marks.items));
            let found = with_mark(marks.total).next();
            let found =
                found.or_else(|| alike.find(|&&other| taken.insert((is_from_stream, other))));
            let true_key = found.copied().unwrap_or(key);
            true_keys.insert(key, true_key);
            if let Some(mark) = marks.items.filter(|_| !is_from_stream) {
                by_mark.entry(mark).or_default().push(true_key);
            }
        }
        true_keys
    }
}
