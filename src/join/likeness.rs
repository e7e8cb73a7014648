//! Recognises a call that has no turn id and no matched rollout, by its likeness to another copy.
//!
//! An exec log names only the thread, and a Turn not even that. A stored line or a rollout of the same
//! call has the turn id, so the two have different keys. But they agree on what was spent.

use std::collections::{HashMap, HashSet};

use crate::model::{Call, CallKey, Usage, digest};

/// Digests of what two copies of one call have in common, the surest first.
type Marks = [Option<u64>; 3];

#[derive(Default)]
pub struct Likenesses {
    /// The calls that have a turn id or a time, once for each of their marks.
    identified: Vec<(u64, CallKey)>,
    /// The other calls, with whether each was read from a stream and not from a stored line.
    unidentified: Vec<(bool, CallKey, Marks)>,
}

impl Likenesses {
    pub fn note(&mut self, key: CallKey, call: &Call) {
        let thread = call.scope.thread_id.as_ref();
        let of_usage =
            |usage: Option<Usage>| usage.filter(|it| !it.is_zero()).map(|it| it.digest());
        let total = of_usage(call.sdk_usage.or(call.links.running_total));
        let own = of_usage(call.spend.usage).filter(|_| thread.is_some());
        let items = (call.number, call.tally.serialized_item_bytes);
        let marks = [
            total.map(|total| digest(("total", thread, total))),
            own.map(|own| digest(("own", thread, own))),
            thread.filter(|_| total.or(own).is_none()).map(|id| digest(("items", id, items))),
        ];
        if call.turn_id.is_none() && call.started_at.is_none() {
            self.unidentified.push((call.stored_line.is_none(), key, marks));
        } else {
            let in_any_thread = total.map(|total| digest(("total", None::<()>, total)));
            let marks = marks.into_iter().flatten().chain(in_any_thread);
            self.identified.extend(marks.map(|mark| (mark, key)));
        }
    }

    /// Returns, for each key of an unidentified call, the key of the call that it is a copy of.
    pub fn true_keys(self) -> HashMap<CallKey, CallKey> {
        let mut calls = self.unidentified;
        let marks = calls.iter().flat_map(|call| call.2).flatten();
        let mut by_mark: HashMap<_, _> = marks.map(|mark| (mark, Vec::new())).collect();
        for (mark, key) in self.identified {
            by_mark.entry(mark).and_modify(|keys| keys.push(key));
        }
        // Stored lines go first, since a failed call in a stream may be like one of them.
        calls.sort_by_key(|&(is_from_stream, ..)| is_from_stream);
        let mut true_keys = HashMap::new();
        // A thread reaches each total once, but two of its calls can be alike in other ways. So by
        // those, a call is taken for one stored line and one call of a stream at most.
        let mut taken = HashSet::new();
        for (is_from_stream, key, marks) in calls {
            if true_keys.contains_key(&key) {
                continue;
            }
            let [by_total, by_usage, by_items] = marks.map(|mark| by_mark.get(&mark?));
            let mut alike = by_usage.into_iter().chain(by_items).flatten();
            let found = by_total.and_then(|keys| keys.first());
            let found =
                found.or_else(|| alike.find(|&&other| taken.insert((is_from_stream, other))));
            let true_key = found.copied().unwrap_or(key);
            true_keys.insert(key, true_key);
            if let Some(mark) = marks[2].filter(|_| !is_from_stream) {
                by_mark.entry(mark).or_default().push(true_key);
            }
        }
        true_keys
    }
}
