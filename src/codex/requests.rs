//! Which usage records stand for a request that has not been counted yet.
//!
//! `token_count` is written again without a new request, copied into forks, made up after a
//! compaction, and its total restarts. So totals are compared, and subtracted only as a last
//! resort.

use std::mem;

use super::counters::TokenCount;
use super::rollout::UsageRecord;
use crate::bounded::Recent;
use crate::model::{Counter, Name, Tokens, Usage};

/// The number of distinct totals that are remembered. One would not do, since two counters can
/// interleave in a file.
const RECENT_TOTALS: usize = 16;

#[derive(Default)]
pub struct Requests {
    recent_totals: Recent<Usage, RECENT_TOTALS>,
    /// A total with more input tokens than this is new, and need not be looked for.
    highest_input: Tokens,
    /// Codex has said that nothing is measured yet, so its counter may have restarted.
    fresh: bool,
    /// The latest `token_usage_record`, which the next `token_count` repeats.
    record: Option<(Usage, Option<Name>)>,
    /// The latest request, if a `token_count` reported it and no record has repeated it yet.
    counted: Option<Usage>,
    /// The file continues another, whose last count it may repeat before any new model output.
    continues_another: bool,
    /// A line has been skipped since the latest total, and was reported then.
    gap_is_excused: bool,
}

#[derive(Default)]
pub struct CountMeaning {
    pub request: Option<Usage>,
    /// The total shows requests that are not in the file.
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

    /// Returns the request that a count with only a total stands for, unless records report them.
    fn rise_to(&self, total: &Usage) -> Option<Usage> {
        match self.recent_totals.back() {
            _ if self.record.is_some() => None,
            Some(latest) => total.since(latest),
            None => total.since(&Usage::zero()).filter(|_| !self.continues_another),
        }
    }

    fn leaves_gap(&self, total: &Usage, last: &Usage) -> bool {
        let before = total[Counter::Input] - last[Counter::Input];
        !self.gap_is_excused
            && self.recent_totals.back().is_some_and(|latest| before > latest[Counter::Input])
            && self.recent_totals.iter().all(|recent| recent[Counter::Input] != before)
    }
}
