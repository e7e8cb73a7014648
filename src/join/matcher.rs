//! Completing an SDK call or a stored line from its rollout.
//!
//! A rollout that is missing or cannot be read is no error: the call stays as the SDK gave it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io;

use jiff::{SignedDuration, Timestamp};

use super::delegated::{self, Children};
use super::index::Index;
use super::recorded::{Recorded, RecordedCall, RecordedThread, Traits, marks_of};
use crate::account::Settings;
use crate::bounded::RecentMap;
use crate::model::{Call, CallKey, Money, Role, Scope, Source, Status, Usage, UsageBasis, time};
use crate::redact::Printable;

/// The number of tasks whose children are remembered.
const MAX_TASKS: usize = 64;
/// The number of children's calls that the wrapper remembers having put on a line.
const MAX_WRITTEN: usize = 65_536;
/// A call that begins within this time of its snapshot is taken to be the one that was announced.
const MAX_START_DELAY: SignedDuration = SignedDuration::from_mins(10);

pub struct Matcher {
    recorded: Recorded,
    children: RecentMap<Printable, Children, MAX_TASKS>,
    /// The threads of the most recent rollouts by the marks of their calls, and the epoch of that.
    recent: Option<(u64, HashMap<u64, Vec<Printable>>)>,
    /// The number of the current input. Each input may claim a recorded call once.
    input: u64,
    /// When this process started. A call in a live pipe begins after that.
    started: Timestamp,
    /// A call that is given twice matches twice, so that a sum can see that it is one call.
    pub matches_copies: bool,
    /// Only a recorded call that began at this time or later can match. The wrapper knows that.
    pub since: Option<Timestamp>,
    /// Codex is still running, so a child's call that has not ended is left out of `delegated`.
    pub leaves_out_open_children: bool,
    written: RecentMap<CallKey, (), MAX_WRITTEN>,
}

/// Where a call, and the work that it delegated, are recorded.
pub struct Match {
    pub own: RecordedCall,
    /// The recorded requests add up to the figures that the call now has.
    pub agrees: bool,
    /// The call's tier, if that is not the one that its rollout states.
    pub own_tier: Option<Printable>,
    pub children: Vec<RecordedCall>,
    pub children_agree: bool,
    /// Some thread works for the call's thread, or is about to.
    pub has_children: bool,
}

impl Matcher {
    pub fn new(index: Index, settings: &Settings) -> Matcher {
        Matcher {
            recorded: Recorded::new(index, settings),
            children: RecentMap::default(),
            recent: None,
            input: 1,
            started: time::now(),
            matches_copies: false,
            since: None,
            leaves_out_open_children: false,
            written: RecentMap::default(),
        }
    }

    pub fn index(&mut self) -> &mut Index {
        &mut self.recorded.index
    }

    /// Returns the error if the temporary file could not be used.
    pub fn end_input(&mut self) -> io::Result<()> {
        self.input += 1;
        self.recorded.shelf.error.take().map_or(Ok(()), Err)
    }

    /// Gives `call` what only its rollout knows. A stored line that has a context keeps its figures.
    pub fn complete(&mut self, call: &mut Call) -> Option<Match> {
        let thread_id = call.scope.thread_id.clone().or_else(|| self.guess_thread(call))?;
        let own = self.claim(call, &thread_id);
        let thread = self.recorded.thread(&thread_id);
        let follows_miss = thread.missed_by == self.input;
        thread.missed_by = if own.is_some() { 0 } else { self.input };
        let Some(own) = own else {
            self.subtract_earlier_calls(call, &thread_id);
            return None;
        };
        let recorded = self.recorded.load(&own)?;
        call.links.key = Some(own.key);

        let mut found = Match {
            own,
            agrees: false,
            own_tier: None,
            children: Vec::new(),
            children_agree: false,
            has_children: false,
        };
        let may_delegate = call.scope.source != Some(Source::Rollout) || call.delegated.is_some();
        if may_delegate && recorded.scope.role == Some(Role::Main) {
            self.complete_delegated(call, &recorded, &mut found);
            found.has_children = recorded.tally.has_subagents()
                || !self.recorded.index.children_of(Some(&thread_id)).is_empty();
        }
        found.own_tier = call
            .scope
            .service_tier
            .clone()
            .filter(|tier| Some(tier) != recorded.scope.service_tier.as_ref());
        found.agrees = if call.context.is_some() {
            confirm(call, &recorded, found.own_tier.is_some())
        } else {
            take_over(call, *recorded, follows_miss, found.own_tier.is_some())
        };
        // The call's model may be known only now, or its tier may not be the recorded one.
        if call.spend.cost.is_none() && call.stored_line.is_none() {
            call.spend.cost = self.recorded.settings.prices.cost_from_sums(call);
        }
        Some(found)
    }

    /// Fills in `delegated` for a call that was read from its own rollout.
    pub fn add_delegated(&mut self, call: &mut Call) {
        if let Some(children) = self.children_of(call) {
            call.delegated = Some(Box::new(delegated::sum(call, &children, &mut self.recorded)));
        }
    }

    /// Notes that a recorded call is on a line of the wrapper's. Returns false if it was already.
    pub fn note_written(&mut self, key: CallKey) -> bool {
        let is_new = !self.written.contains_key(&key);
        self.written.put(key, ());
        is_new
    }

    /// Returns the calls that a matched call caused, and that are on no line yet.
    pub fn unwritten_children(&mut self, parent: &Match) -> Vec<Call> {
        let Some(parent) = self.recorded.load(&parent.own) else { return Vec::new() };
        let (mut children, _) = self.caused_by(&parent);
        children.retain(|child| self.note_written(child.key));
        children.iter().filter_map(|child| Some(*self.recorded.load(child)?)).collect()
    }

    /// No recorded call ends on this call's running total, as when the rollout lags behind. The
    /// rollout may still show what the total was before the call.
    fn subtract_earlier_calls(&mut self, call: &mut Call, thread_id: &Printable) {
        let is_total = call.usage_basis == Some(UsageBasis::Reported) && call.stored_line.is_none();
        let Some(total) = call.sdk_usage.filter(|_| is_total) else { return };
        let earlier = self.recorded.thread(thread_id).calls.clone();
        let ended = earlier.iter().rev().filter(|it| it.traits.status != Status::Open);
        let mut totals = ended.filter_map(|it| self.recorded.load(it)?.links.running_total);
        if let Some(step) =
            totals.find_map(|before| total.since(&before)).filter(|it| !it.is_zero())
        {
            call.spend.usage = Some(step);
            call.usage_basis = Some(UsageBasis::Delta);
            call.spend.cost = self.recorded.settings.prices.cost_from_sums(call);
        }
    }

    fn complete_delegated(&mut self, call: &mut Call, recorded: &Call, found: &mut Match) {
        let Some(children) = self.children_of(recorded) else { return };
        let sum = delegated::sum(recorded, &children, &mut self.recorded);
        let stored = call.delegated.as_ref();
        found.children = children;
        found.children_agree =
            stored.is_none_or(|it| agrees((it.usage, it.cost), (sum.usage, sum.cost)));
        if found.children_agree {
            call.delegated = Some(Box::new(sum));
        }
    }

    /// Returns `None` if the call shows work whose rollouts are missing.
    fn children_of(&mut self, parent: &Call) -> Option<Vec<RecordedCall>> {
        // The oldest releases count a review's requests in the call itself.
        if parent.links.is_review && parent.spend.usage.is_some() {
            return None;
        }
        let (mut caused, mut is_missing) = self.caused_by(parent);
        if is_missing {
            self.recorded.index.list_elsewhere();
            (caused, is_missing) = self.caused_by(parent);
        }
        caused.retain(|child| {
            !(self.leaves_out_open_children && child.traits.status == Status::Open)
        });
        (!is_missing).then_some(caused)
    }

    fn caused_by(&mut self, parent: &Call) -> (Vec<RecordedCall>, bool) {
        let task = parent.scope.thread_id.clone().unwrap_or_default();
        let mut children = self.children.remove(&task).unwrap_or_default();
        let caused = children.caused_by(parent, &mut self.recorded);
        let is_missing = children.is_any_missing(parent, &caused);
        self.children.put(task, children);
        (caused, is_missing)
    }

    /// Looks for a Turn that names no thread in the rollouts that were written most recently.
    /// Returns `None` if several calls there fit and disagree on what they used.
    fn guess_thread(&mut self, call: &Call) -> Option<Printable> {
        let [turn, total, _] = marks_of(call);
        let mark = turn.or(total).filter(|_| call.scope.source != Some(Source::Rollout))?;
        let epoch = self.recorded.index.epoch;
        if self.recent.as_ref().is_none_or(|recent| recent.0 != epoch) {
            let mut threads: HashMap<_, Vec<_>> = HashMap::new();
            for id in self.recorded.index.recent_threads() {
                for (mark, _) in &self.recorded.thread(&id).marks {
                    threads.entry(*mark).or_default().push(id.clone());
                }
            }
            self.recent = Some((epoch, threads));
        }
        let mut candidates = Vec::new();
        for id in self.recent.as_ref()?.1.get(&mark)? {
            let thread = self.recorded.thread(id);
            let first = thread.calls[thread.find(mark).next()?].clone();
            let recorded = self.recorded.load(&first)?;
            let figures = (recorded.spend.usage.map(|usage| usage.digest()), recorded.spend.cost);
            candidates.push((first.claimed_by == self.input, figures, id));
        }
        let all_agree = candidates.iter().all(|candidate| candidate.1 == candidates[0].1);
        let unclaimed_first = candidates.into_iter().min_by_key(|candidate| candidate.0);
        unclaimed_first.filter(|_| all_agree).map(|candidate| candidate.2.clone())
    }

    fn claim(&mut self, call: &Call, thread_id: &Printable) -> Option<RecordedCall> {
        let search = Search { call, input: self.input, since: self.since, started: self.started };
        let mut place = search.in_thread(self.recorded.thread(thread_id), self.matches_copies);
        // After turns were undone, the thread goes on in a file under a later day.
        if place.is_none() && !self.recorded.thread(thread_id).calls.is_empty() {
            self.recorded.index.list_days(None, None);
            if self.recorded.check(thread_id) {
                place = search.in_thread(self.recorded.thread(thread_id), self.matches_copies);
            }
        }
        let thread = self.recorded.thread(thread_id);
        let place = place?;
        thread.last_claim = (self.input, place);
        thread.calls[place].claimed_by = self.input;
        Some(thread.calls[place].clone())
    }
}

/// The search for one call among those of its thread.
struct Search<'a> {
    call: &'a Call,
    input: u64,
    since: Option<Timestamp>,
    started: Timestamp,
}

impl Search<'_> {
    fn in_thread(&self, thread: &RecordedThread, matches_copies: bool) -> Option<usize> {
        let marks = marks_of(self.call);
        let is_free = |place: &usize| {
            thread.calls[*place].claimed_by != self.input
                && thread.calls[*place].began >= self.since
        };
        let marked = || marks.into_iter().flatten().flat_map(|mark| thread.find(mark));
        let found = marked().find(is_free).or_else(|| marked().next().filter(|_| matches_copies));
        let [turn, total, _] = marks;
        if found.is_some()
            || turn.or(total).is_some()
            || self.call.scope.source == Some(Source::Rollout)
        {
            return found;
        }
        let mut free = (0..thread.calls.len()).filter(is_free);
        match self.call.status {
            _ if self.since.is_some() => free.next(),
            // A review completes with a total of zero, since its requests are the reviewer's.
            Status::Completed => {
                free.find(|&place| self.call.sdk_usage.is_some() && thread.calls[place].is_review)
            }
            _ => self.by_traits(thread, free).or_else(|| {
                self.by_traits(thread, (0..thread.calls.len()).filter(|_| matches_copies))
            }),
        }
    }

    /// A call that failed or was killed reports no total. It is recognised by when it began, by how
    /// it ended and by its commands. Where that leaves a choice, its place in the thread decides.
    fn by_traits(
        &self,
        thread: &RecordedThread,
        places: impl Iterator<Item = usize>,
    ) -> Option<usize> {
        let wanted = Traits::of(self.call);
        let announced = time::instant(&self.call.recorded_at).unwrap_or(self.started);
        let previous =
            Some(thread.last_claim).filter(|claim| claim.0 == self.input).map(|claim| claim.1);
        let score = |place: usize| {
            let RecordedCall { traits, began, .. } = thread.calls[place];
            let delay = began.map(|began| began.duration_since(announced));
            let is_live =
                delay.is_some_and(|delay| !delay.is_negative() && delay < MAX_START_DELAY);
            // Before release 0.145, a failed call looks like a completed one with no reply.
            let has_succeeded = traits.status == Status::Completed && traits.has_reply;
            let is_other_error =
                traits.error_digest.is_some() && traits.error_digest != wanted.error_digest;
            let fits =
                !has_succeeded && !is_other_error && (traits.commands > 0) == (wanted.commands > 0);
            let failed_alike =
                (traits.status == Status::Failed) == (wanted.status == Status::Failed);
            (is_live || fits).then_some((
                is_live,
                previous < Some(place),
                fits,
                failed_alike,
                traits.commands == wanted.commands,
            ))
        };
        let mut scored: Vec<_> =
            places.filter_map(|place| Some((Reverse(score(place)?), place))).collect();
        scored.sort_unstable();
        let best = scored.chunk_by(|a, b| a.0 == b.0).next()?;
        let ((Reverse((is_live, ..)), first), (_, last)) = (best[0], best[best.len() - 1]);
        if is_live || previous.is_some() || first == last {
            Some(first)
        } else {
            // A log that holds one call is most often read right after that call.
            Some(last).filter(|last| last + 1 == thread.calls.len())
        }
    }
}

/// Returns whether a recorded usage and cost are those that a line states, as far as it states them.
fn agrees(
    stated: (Option<Usage>, Option<Money>),
    recorded: (Option<Usage>, Option<Money>),
) -> bool {
    (stated.1.is_none() || stated.1 == recorded.1)
        && stated.0.zip(recorded.0).is_some_and(|(a, b)| a.same_counts(&b))
}

/// Returns whether a stored line's figures are as recorded. If so, it takes the recorded cost.
fn confirm(call: &mut Call, recorded: &Call, has_own_tier: bool) -> bool {
    let stated_cost = call.spend.cost.filter(|_| call.links.has_stored_cost && !has_own_tier);
    let is_as_recorded =
        agrees((call.spend.usage, stated_cost), (recorded.spend.usage, recorded.spend.cost));
    if is_as_recorded && !has_own_tier {
        call.spend.cost = recorded.spend.cost;
    }
    is_as_recorded
}

/// Gives `call` what an SDK does not report. Returns whether that includes its usage.
fn take_over(call: &mut Call, recorded: Call, follows_miss: bool, has_own_tier: bool) -> bool {
    let own = std::mem::take(&mut call.scope);
    call.scope = Scope {
        source: own.source,
        file: own.file,
        input: own.input,
        labels: own.labels,
        model: recorded.scope.model.or(own.model),
        service_tier: own.service_tier.or(recorded.scope.service_tier),
        windows: recorded.quota.iter().flatten().map(|reading| reading.resets_at).collect(),
        ..recorded.scope
    };
    call.turn_id = recorded.turn_id.or(call.turn_id.take());
    call.started_at = recorded.started_at;
    call.ended_at = recorded.ended_at;
    call.error = recorded.error.or(call.error.take());
    call.quota = recorded.quota;
    call.input_text_bytes = call.input_text_bytes.or(recorded.input_text_bytes);
    call.links.is_review = recorded.links.is_review && call.delegated.is_some();

    let may_hold_more = match call.usage_basis {
        // The rollout may divide the calls differently. Then the step between the SDK's totals
        // holds tokens that no other line has.
        Some(UsageBasis::Delta) => follows_miss,
        // An app server reports each request, and its rollout may lag behind.
        Some(UsageBasis::Requests) => own.source == Some(Source::Sdk),
        _ => false,
    };
    if recorded.spend.usage.is_none()
        || (may_hold_more && call.spend.input() > recorded.spend.input())
    {
        return false;
    }
    let own_cost = call.spend.cost.filter(|_| call.spend.input() == recorded.spend.input());
    call.spend = recorded.spend;
    if has_own_tier {
        call.spend.cost = own_cost;
    }
    call.links.has_stored_cost = false;
    call.usage_basis = recorded.usage_basis;
    call.context = recorded.context;
    call.cache = recorded.cache;
    true
}
