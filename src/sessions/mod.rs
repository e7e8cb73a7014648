//! Completing SDK calls from their rollouts, which record each request and all of the context.
//!
//! This is a stage after the accounting. A rollout that is missing or cannot be read is no error:
//! the call stays as the SDK gave it.

mod delegated;
mod index;
mod recent;
mod recorded;
mod retrace;

use std::collections::HashSet;
use std::io;
use std::path::Path;

use jiff::Timestamp;

use crate::account::{Settings, Wants};
use crate::model::{
    Call, Counter, Money, Role, Scope, Snapshot, Source, Status, Summary, Usage, UsageBasis,
};
use crate::redact::Printable;
use index::Index;
use recorded::{Fingerprint, Recorded, RecordedCall, RecordedThread};
use retrace::Retrace;

pub struct Sessions {
    index: Index,
    recorded: Recorded,
    /// Only for the commands that sum.
    owed: Option<Owed>,
    /// Each input may claim a recorded call once.
    input: u64,
}

/// The requests that are still to be given.
struct Owed {
    matched: Retrace,
    /// These wait for the last input, since a child that is among the inputs is counted there.
    delegated: Retrace,
    children_read: HashSet<Printable>,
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
            owed: settings.calendar.is_some().then(|| Owed {
                matched: Retrace::new(settings),
                delegated: Retrace::new(settings),
                children_read: HashSet::new(),
            }),
            input: 1,
        }
    }

    /// Completes a call, and hands on every summary.
    pub fn pass(&mut self, mut summary: Summary, take: &mut dyn FnMut(Summary)) {
        match (&mut summary, &mut self.owed) {
            (Summary::Call(call), _) if !call.has_request_summaries => {
                self.index.list_if_due();
                self.complete(call);
            }
            (Summary::Entered { scope, .. }, Some(owed)) if scope.role != Some(Role::Main) => {
                self.index.list_if_due();
                let child = scope.thread_id.clone().filter(|id| !self.index.files(id).is_empty());
                owed.children_read.extend(child);
            }
            _ => {}
        }
        take(summary);
        if self.owed.as_ref().is_some_and(|it| it.matched.is_full() || it.delegated.is_full()) {
            self.recorded.error = self.finish(take).err();
        }
    }

    /// Hands on what is still owed for this input.
    pub fn end_input(&mut self, take: &mut dyn FnMut(Summary)) -> io::Result<()> {
        self.input += 1;
        self.owed.as_mut().map_or(Ok(()), |owed| owed.matched.run(take))?;
        self.recorded.error.take().map_or(Ok(()), Err)
    }

    /// Hands on all that is still owed.
    pub fn finish(&mut self, take: &mut dyn FnMut(Summary)) -> io::Result<()> {
        if let Some(Owed { matched, delegated, children_read }) = &mut self.owed {
            delegated.leave_out(children_read);
            matched.run(take).and(delegated.run(take))?;
        }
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
        let (recorded, place) = self.recorded.load(&found)?;

        if call.scope.source != Some(Source::Rollout) {
            self.complete_delegated(call, &recorded, &found);
        }
        let is_as_recorded = match call.context.is_some() {
            true => confirm(call, &recorded),
            false => take_over(call, recorded, follows_miss),
        };
        if !is_as_recorded && !call.is_stored {
            // Its model may be known now.
            call.cost = call.cost.or_else(|| self.recorded.settings.prices.cost_from_sums(call));
        }
        if let Some(owed) = self.owed.as_mut().filter(|_| is_as_recorded) {
            owed.matched.add(place, &call.scope);
            call.has_request_summaries = true;
        }
        Some(())
    }

    /// A stored line keeps its figures, so its children's requests serve only if they agree.
    fn complete_delegated(
        &mut self,
        call: &mut Call,
        recorded: &Call,
        found: &RecordedCall,
    ) -> Option<()> {
        (call.delegated.is_none() || self.owed.is_some()).then_some(())?;
        let (mut caused, places) =
            delegated::caused_by(recorded, found, &mut self.index, &mut self.recorded)?;
        let stored = call.delegated.as_ref();
        stored
            .is_none_or(|it| agrees((it.usage, it.cost), (caused.usage, caused.cost)))
            .then_some(())?;
        if let Some(owed) = &mut self.owed {
            let made_for = Scope { labels: call.scope.labels.clone(), ..recorded.scope.clone() };
            places.into_iter().for_each(|place| owed.delegated.add(place, &made_for));
            for part in &mut caused.parts {
                part.has_request_summaries = part.thread_id.is_some() && part.usage.is_some();
            }
        }
        call.delegated = Some(Box::new(caused));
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

/// Whether a recorded usage and cost are those that a line states, as far as it does.
fn agrees(
    stated: (Option<Usage>, Option<Money>),
    recorded: (Option<Usage>, Option<Money>),
) -> bool {
    (stated.1.is_none() || stated.1 == recorded.1)
        && stated.0.zip(recorded.0).is_some_and(|(a, b)| a.same_counts(&b))
}

/// A stored line keeps its figures. True if they are as recorded.
fn confirm(call: &mut Call, recorded: &Call) -> bool {
    let stated = (call.usage, call.cost.filter(|_| call.has_stored_cost));
    let is_as_recorded = agrees(stated, (recorded.usage, recorded.cost));
    call.cost = if is_as_recorded { recorded.cost } else { call.cost };
    is_as_recorded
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
