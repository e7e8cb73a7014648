//! Decides which usage records are new requests, so that each request is counted exactly once.
//!
//! A `token_count` event holds the thread's running total and the usage of its latest request. Not
//! every such event is a new request: Codex repeats them, copies them into forks and invents them
//! after a compaction, and the total can restart from zero. So a request is recognised by a total
//! that has not been seen recently. Totals are subtracted only if the event gives no usage for the
//! latest request.

use std::mem;

use super::counters::TokenCount;
use super::rollout::UsageRecord;
use crate::bounded::Recent;
use crate::model::{Counter, Name, Tokens, Usage};

/// How many distinct running totals are remembered in order to spot repeats. Remembering only the
/// last is not enough, because two separate running totals can interleave in one file.
const RECENT_TOTALS: usize = 16;

#[derive(Default)]
pub struct Requests {
    recent_totals: Recent<Usage, RECENT_TOTALS>,
    /// The most input tokens in any total so far. A higher total must be new, which saves searching
    /// `recent_totals`.
    highest_input: Tokens,
    /// Whether the previous `token_count` had no usage, a sign that Codex may have restarted its
    /// total.
    fresh: bool,
    /// The usage and response id of the latest `token_usage_record`. The next `token_count` repeats
    /// that usage, and must not be counted again.
    record: Option<(Usage, Option<Name>)>,
    /// The usage of the latest request counted from a `token_count`. If the next
    /// `token_usage_record` has the same usage, it is the same request.
    counted: Option<Usage>,
    /// Whether the thread's earlier history is in another file. If it is, a `token_count` that
    /// comes before any model output only repeats that file's last count.
    continues_another: bool,
    /// Whether a line was skipped since the latest new total. The skip has had its own warning, so
    /// a jump in the total needs no second warning.
    gap_is_excused: bool,
}

/// What a `token_count` turned out to mean. `request` is set if it reports a new request.
#[derive(Default)]
pub struct CountMeaning {
    pub request: Option<Usage>,
    /// Whether the total grew by more than the recorded requests explain, which means that some
    /// requests are missing from the file.
    pub follows_gap: bool,
}

impl Requests {
    pub fn new(continues_another: bool) -> Requests {
        Requests { continues_another, ..Requests::default() }
    }

    pub fn excuse_gap(&mut self) {
        self.gap_is_excused = true;
    }

    /// Returns whether the record is a new request of `own_thread`.
    pub fn usage_record(&mut self, record: &UsageRecord, own_thread: Option<&Name>) -> bool {
        let is_own =
            record.thread_id.as_ref().zip(own_thread).is_none_or(|(named, own)| named == own);
        let is_repeat =
            self.record.as_ref().is_some_and(|(_, id)| id.is_some() && *id == record.response_id);
        let is_counted = self.counted.take().is_some_and(|it| it.same_counts(&record.usage));
        self.record = Some((record.usage, record.response_id.clone()));
        is_own && !is_repeat && !is_counted
    }

    pub fn token_count(
        &mut self,
        count: Option<&TokenCount>,
        model_has_spoken: bool,
    ) -> CountMeaning {
        let Some(TokenCount { total, last, .. }) = count else {
            self.fresh = true;
            return CountMeaning::default();
        };
        let is_highest = total[Counter::Input] > self.highest_input;
        self.highest_input = self.highest_input.max(total[Counter::Input]);
        let is_same = |recent: &Usage| recent.same_counts(total);
        let seen = if is_highest { None } else { self.recent_totals.iter().rposition(is_same) };
        let restarted = mem::take(&mut self.fresh) && last.is_some_and(|it| it.same_counts(total));
        let is_new = (seen.is_none() || restarted) && (model_has_spoken || !self.continues_another);
        let is_recorded =
            |last: &Usage| self.record.as_ref().is_some_and(|it| it.0.same_counts(last));
        let meaning = match last.or_else(|| self.rise_to(total)) {
            _ if !is_new => CountMeaning::default(),
            Some(last) if last.is_zero() || is_recorded(&last) => CountMeaning::default(),
            Some(last) => {
                self.counted = Some(last);
                CountMeaning { request: Some(last), follows_gap: self.leaves_gap(total, &last) }
            }
            None => CountMeaning {
                request: None,
                follows_gap: !total.is_zero() && self.record.is_none(),
            },
        };
        self.gap_is_excused &= seen.is_some();
        if let Some(place) = seen {
            self.recent_totals.remove(place);
        }
        self.recent_totals.push(*total);
        meaning
    }

    /// Works out a request's usage as the growth of the running total, for a `token_count` that has
    /// only a total. Returns `None` if the file has `token_usage_record`s, which report each
    /// request themselves.
    fn rise_to(&self, total: &Usage) -> Option<Usage> {
        match self.recent_totals.back() {
            _ if self.record.is_some() => None,
            Some(latest) => total.since(latest),
            None => total.since(&Usage::zero()).filter(|_| !self.continues_another),
        }
    }

    /// Returns whether requests are missing before the request `last`: the total before it is
    /// higher than the latest total seen, and matches no other recent total.
    fn leaves_gap(&self, total: &Usage, last: &Usage) -> bool {
        let before = total[Counter::Input] - last[Counter::Input];
        !self.gap_is_excused
            && self.recent_totals.back().is_some_and(|latest| before > latest[Counter::Input])
            && self.recent_totals.iter().all(|recent| recent[Counter::Input] != before)
    }
}
