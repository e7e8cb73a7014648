//! The search for an SDK call or a stored line among the calls that its thread's rollout records.

use jiff::{SignedDuration, Timestamp};

use super::recorded::{Marks, RecordedCall, RecordedThread, Traits};
use crate::model::{Call, Status, time};

/// How long after its snapshot (the record written just before a call is made) a call may begin,
/// and still be taken for the call that the snapshot describes.
const MAX_START_DELAY: SignedDuration = SignedDuration::from_mins(10);

/// The rules of the search, which are the same for all the calls of one input.
#[derive(Default)]
pub struct Search {
    /// The sequence number of the current input, from 1. A recorded call is normally matched only
    /// once in each input.
    pub input: u64,
    /// When this process started. It stands in for the time of a call that has no snapshot, since a
    /// call that is piped in live begins after it.
    pub started: Timestamp,
    /// Whether a recorded call may be matched again by the same input. Sums set this, so that two
    /// copies of a call get the same key and are counted once.
    pub matches_copies: bool,
    /// Only a recorded call that began at this time or later can match. The wrapper sets this.
    pub since: Option<Timestamp>,
}

/// How well a recorded call fits a call that has no total. The fields are compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    began_when_announced: bool,
    follows_last_match: bool,
    could_be_same: bool,
    failed_alike: bool,
    ran_as_many_commands: bool,
}

impl Search {
    /// Returns the index in `thread.calls` of the recorded call that matches `call`.
    pub fn find(&self, call: &Call, thread: &RecordedThread) -> Option<usize> {
        let marks = Marks::of(call);
        let is_free = |place: &usize| {
            let recorded = &thread.calls[*place];
            recorded.claimed_by != self.input && recorded.began >= self.since
        };
        let marked = || marks.all().flat_map(|mark| thread.find(mark));
        // Decide whether `call` may match a recorded call that is already taken. A call with no
        // items made no request, and only repeats the previous call's total, so it is not a copy.
        // Any other call that repeats a total is the same call given twice.
        let may_be_copy =
            self.matches_copies || (self.since.is_none() && !call.tally.counts.is_empty());
        let found = marked().find(is_free).or_else(|| marked().next().filter(|_| may_be_copy));
        if found.is_some() || marks.surest().is_some() || call.scope.is_rollout() {
            return found;
        }

        // The call has neither a turn id nor a total.
        let all = 0..thread.calls.len();
        let mut free = all.clone().filter(is_free);
        if self.since.is_some() {
            free.next()
        } else if call.status == Status::Completed {
            // A review completes with a total of zero, since its requests are the reviewer's.
            free.find(|&place| call.sdk_usage.is_some() && thread.calls[place].is_review)
        } else {
            self.by_traits(call, thread, free)
                .or_else(|| self.by_traits(call, thread, all.filter(|_| self.matches_copies)))
        }
    }

    /// Matches a call that reported no total because it failed or was killed. The candidates in
    /// `places` are ranked by when they began, how they ended and how many commands they ran. Their
    /// order in the thread breaks a tie.
    fn by_traits(
        &self,
        call: &Call,
        thread: &RecordedThread,
        places: impl Iterator<Item = usize>,
    ) -> Option<usize> {
        let wanted = Traits::of(call);
        let announced = time::instant(&call.recorded_at).unwrap_or(self.started);
        let last_match = thread.last_claimed_by(self.input);
        let mut candidates = Vec::new();
        for place in places {
            let RecordedCall { traits, began, .. } = thread.calls[place];
            let delay = began.map(|began| began.duration_since(announced));
            let fit = Fit {
                began_when_announced: delay
                    .is_some_and(|delay| !delay.is_negative() && delay < MAX_START_DELAY),
                follows_last_match: last_match < Some(place),
                could_be_same: could_be_same(&wanted, &traits),
                failed_alike: traits.has_failed() == wanted.has_failed(),
                ran_as_many_commands: traits.commands == wanted.commands,
            };
            if fit.began_when_announced || fit.could_be_same {
                candidates.push((fit, place));
            }
        }
        let (best, last) = *candidates.iter().max()?;
        let (_, first) = *candidates.iter().find(|(fit, _)| *fit == best)?;
        if best.began_when_announced || last_match.is_some() || first == last {
            Some(first)
        } else {
            // Several calls fit equally well. Accept only the thread's last call, because a log
            // that holds one call is most often read right after that call.
            (last + 1 == thread.calls.len()).then_some(last)
        }
    }
}

/// Returns whether the `recorded` call could be the `wanted` call, which did not succeed. It is
/// ruled out if it succeeded, had another error, or if only one of the two ran commands.
fn could_be_same(wanted: &Traits, recorded: &Traits) -> bool {
    // Before release 0.145, a failed call looks like a completed one with no reply.
    let has_succeeded = recorded.status == Status::Completed && recorded.has_reply;
    // A stored line says that its call failed, but has no digest of the message.
    let may_be_any_error = wanted.has_failed() && wanted.error_digest.is_none();
    let has_same_error = may_be_any_error
        || recorded.error_digest.is_none()
        || recorded.error_digest == wanted.error_digest;
    !has_succeeded && has_same_error && (recorded.commands > 0) == (wanted.commands > 0)
}
