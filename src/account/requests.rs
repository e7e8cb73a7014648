//! Which usage records stand for a request that has not been counted yet.
//!
//! `token_count` is written again without a new request, copied into forks, made up after a
//! compaction, and its total restarts. So totals are only compared, never subtracted or summed.

use std::collections::VecDeque;

use crate::codex::rollout::UsageRecord;
use crate::codex::{Counter, Name, TokenCount, Usage};

/// Distinct totals remembered. More than one, since two counters can interleave in a file.
const RECENT_TOTALS: usize = 16;

pub struct Requests {
    /// The latest first.
    recent_totals: VecDeque<Usage>,
    /// Codex has said that nothing is measured yet, so its counter may have restarted.
    fresh: bool,
    /// The latest `token_usage_record`, which the next `token_count` repeats.
    record: Option<(Usage, Option<Name>)>,
    /// The file continues another, whose last count it may repeat before the model has spoken.
    continues_another: bool,
    /// A line has been skipped since the latest total, and was reported then.
    gap_is_excused: bool,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    NoRequest,
    Request,
    /// A request, and the total shows that others before it are not in the file.
    RequestAfterGap,
}

impl Requests {
    pub fn new(continues_another: bool) -> Requests {
        let recent_totals = VecDeque::new();
        Requests {
            recent_totals,
            fresh: false,
            record: None,
            continues_another,
            gap_is_excused: false,
        }
    }

    pub fn excuse_gap(&mut self) {
        self.gap_is_excused = true;
    }

    /// Whether the record is a request of `own_thread`.
    pub fn usage_record(&mut self, record: UsageRecord, own_thread: Option<&Name>) -> bool {
        let is_own =
            record.thread_id.as_ref().zip(own_thread).is_none_or(|(named, own)| named == own);
        let is_repeat =
            self.record.as_ref().is_some_and(|(_, id)| id.is_some() && *id == record.response_id);
        self.record = Some((record.usage, record.response_id));
        is_own && !is_repeat
    }

    pub fn token_count(&mut self, count: Option<&TokenCount>, model_has_spoken: bool) -> Verdict {
        let Some(TokenCount { total, last, .. }) = count else {
            self.fresh = true;
            return Verdict::NoRequest;
        };
        let seen = self.recent_totals.iter().position(|recent| recent.same_counts(total));
        let restarted = std::mem::take(&mut self.fresh) && total.same_counts(last);
        let is_request = (seen.is_none() || restarted)
            && !last.is_zero()
            && !self.record.as_ref().is_some_and(|(usage, _)| usage.same_counts(last))
            && (model_has_spoken || !self.continues_another);
        let verdict = match is_request {
            true if self.leaves_gap(total, last) => Verdict::RequestAfterGap,
            true => Verdict::Request,
            false => Verdict::NoRequest,
        };
        self.gap_is_excused &= seen.is_some();
        self.recent_totals.remove(seen.unwrap_or(RECENT_TOTALS - 1));
        self.recent_totals.push_front(*total);
        verdict
    }

    fn leaves_gap(&self, total: &Usage, last: &Usage) -> bool {
        let before = total[Counter::Input] - last[Counter::Input];
        !self.gap_is_excused
            && self.recent_totals.front().is_some_and(|latest| before > latest[Counter::Input])
            && self.recent_totals.iter().all(|recent| recent[Counter::Input] != before)
    }
}
