//! Completing SDK calls from their rollouts, which record each request and all of the context.
//!
//! This is a stage after the accounting. A rollout that is missing or cannot be read is no error:
//! the call stays as the SDK gave it.

mod delegated;
mod index;
mod recent;
mod recorded;
mod retrace;

use std::io;
use std::path::Path;

use jiff::Timestamp;

use crate::account::{Settings, Wants};
use crate::model::{Call, Counter, Scope, Snapshot, Source, Status, Summary, Usage, UsageBasis};
use crate::redact::Printable;
use index::Index;
use recorded::{Fingerprint, Recorded, RecordedCall, RecordedThread};
use retrace::Retrace;

pub struct Sessions {
    index: Index,
    recorded: Recorded,
    /// Only for the commands that sum.
    retrace: Option<Retrace>,
    /// Each input may claim a recorded call once.
    input: u64,
}

impl Sessions {
    /// Where `settings` have a calendar, the requests of matched calls are given too.
    pub fn new(folder: &Path, settings: &Settings) -> Sessions {
        let (wants, snapshot) = (Wants::default(), Snapshot::default());
        Sessions {
            index: Index::new(folder),
            recorded: Recorded::new(Settings {
                wants,
                snapshot,
                calendar: None,
                ..settings.clone()
            }),
            retrace: settings.calendar.is_some().then(|| Retrace::new(settings)),
            input: 1,
        }
    }

    /// Completes a call, and hands on every summary.
    pub fn pass(&mut self, mut summary: Summary, take: &mut dyn FnMut(Summary)) {
        if let Summary::Call(call) = &mut summary
            && !call.has_request_summaries
        {
            self.index.list_if_due();
            self.complete(call);
        }
        take(summary);
        if let Some(retrace) = self.retrace.as_mut().filter(|retrace| retrace.is_full()) {
            self.recorded.error = retrace.run(take).err().or(self.recorded.error.take());
        }
    }

    /// Hands on what is still owed for this input.
    pub fn end_input(&mut self, take: &mut dyn FnMut(Summary)) -> io::Result<()> {
        self.input += 1;
        self.retrace.as_mut().map_or(Ok(()), |retrace| retrace.run(take))?;
        self.recorded.error.take().map_or(Ok(()), Err)
    }

    /// For a call that has just ended, and began at `since` or later. That needs no total to match,
    /// so it serves for one that failed or was interrupted too.
    pub fn complete_latest(&mut self, call: &mut Call, since: Timestamp) {
        let Some(thread) = &call.scope.thread_id else { return };
        self.index.list_around(thread, since);
        self.recorded.since = Some(since);
        self.complete(call);
    }

    fn complete(&mut self, call: &mut Call) -> Option<()> {
        let id = call.scope.thread_id.clone()?;
        let found = self.claim(call, &id, false).or_else(|| self.claim(call, &id, true));
        let thread = self.recorded.thread(&id, &self.index, false)?;
        let follows_miss = thread.missed_by == self.input;
        thread.missed_by = if found.is_some() { 0 } else { self.input };
        let found = found?;
        let file = thread.files[found.file].0.clone();
        let recorded = self.recorded.load(&found)?;

        if call.delegated.is_none() && call.scope.source != Some(Source::Rollout) {
            let delegated =
                delegated::caused_by(&recorded, &found, &mut self.index, &mut self.recorded);
            call.delegated = delegated.map(Box::new);
        }
        let number = recorded.number;
        let is_as_recorded = match call.context.is_some() {
            // A stored line keeps its figures.
            true => has_same_bill(call, &recorded),
            false => take_over(call, recorded, follows_miss),
        };
        if let Some(retrace) = self.retrace.as_mut().filter(|_| is_as_recorded) {
            retrace.add(&file, &id, number, call.scope.labels.clone());
            call.has_request_summaries = true;
        }
        Some(())
    }

    /// The first recorded call, not claimed before, that has this one's turn id or last total.
    fn claim(&mut self, call: &Call, id: &Printable, is_urgent: bool) -> Option<RecordedCall> {
        let since = self.recorded.since;
        let thread = self.recorded.thread(id, &self.index, is_urgent)?;
        let total = call.sdk_usage.filter(|it| !it.is_zero()).as_ref().map(Fingerprint::of_total);
        let keys = [call.turn_id.as_ref().map(Fingerprint::of), total];
        let RecordedThread { calls, .. } = &*thread;
        // A review completes with a total of zero, since its requests are the reviewer's.
        let may_be_review = call.status == Status::Completed && call.sdk_usage.is_some();
        let has_no_key = keys == [None; 2] && (since.is_some() || may_be_review);
        let others = (0..if has_no_key { calls.len() } else { 0 })
            .filter(|&place| since.is_some() || calls[place].is_review);
        let mut places = keys.into_iter().flatten().flat_map(|key| thread.find(key)).chain(others);
        let place = places
            .find(|&place| calls[place].claimed_by != self.input && calls[place].began >= since)?;
        drop(places);
        thread.calls[place].claimed_by = self.input;
        Some(thread.calls[place].clone())
    }
}

fn has_same_bill(call: &Call, recorded: &Call) -> bool {
    call.cost == recorded.cost
        && call.usage.zip(recorded.usage).is_some_and(|(a, b)| a.same_counts(&b))
}

/// Gives `call` what the SDK does not report. True if that includes its usage.
fn take_over(call: &mut Call, recorded: Call, follows_miss: bool) -> bool {
    let Scope { source, file, labels, .. } = call.scope.clone();
    let model = recorded.scope.model.or(call.scope.model.take());
    call.scope = Scope { source, file, labels, model, ..recorded.scope };
    call.turn_id = recorded.turn_id.or(call.turn_id.take());
    (call.started_at, call.ended_at) = (recorded.started_at, recorded.ended_at);
    call.input_text_bytes = call.input_text_bytes.or(recorded.input_text_bytes);
    // The rollout may divide the calls differently. Then the step between the SDK's totals holds
    // tokens that no other line has.
    let input = |usage: &Option<Usage>| usage.map(|usage| usage[Counter::Input]);
    let may_hold_more = match call.usage_basis {
        Some(UsageBasis::Delta) => follows_miss,
        // An app server has told of each request, and its rollout may lag behind.
        Some(UsageBasis::Requests) => source == Some(Source::Sdk),
        _ => false,
    };
    let holds_more = may_hold_more && input(&call.usage) > input(&recorded.usage);
    let takes_usage = recorded.usage.is_some() && !holds_more;
    if takes_usage {
        (call.usage, call.usage_basis) = (recorded.usage, recorded.usage_basis);
        (call.requests, call.cost) = (recorded.requests, recorded.cost);
        (call.context, call.cache) = (recorded.context, recorded.cache);
    }
    takes_usage
}
