//! Completing an SDK call or a stored line from its rollout.
//!
//! A rollout that is missing or cannot be read is no error: the call stays as the SDK gave it.

use std::collections::HashMap;
use std::{io, mem};

use super::delegated::{self, Caused, Children};
use super::index::Index;
use super::recorded::{Marks, Recorded, RecordedCall};
use super::search::Search;
use crate::account::Settings;
use crate::bounded::RecentMap;
use crate::model::{Call, CallKey, Role, Scope, Source, Status, Usage, UsageBasis, time};
use crate::redact::Printable;

/// The number of tasks whose children are remembered.
const MAX_TASKS: usize = 64;
/// How many keys `Matcher::written` remembers.
const MAX_WRITTEN: usize = 65_536;

/// Finds an SDK call or a stored line in its thread's rollout, and fills in what only the rollout
/// knows, such as the call's own usage, its context and its delegated work.
#[derive(Default)]
pub struct Matcher {
    pub search: Search,
    /// Whether to leave a child's unfinished call out of `delegated`. This is set while Codex is
    /// still running.
    pub leaves_out_open_children: bool,
    recorded: Recorded,
    children: RecentMap<Printable, Children, MAX_TASKS>,
    /// Maps each lookup digest (see `Marks`) to the recently written threads that have such a call.
    recent_threads: HashMap<u64, Vec<Printable>>,
    /// The epoch of the index in which `recent_threads` was filled.
    recent_epoch: Option<u64>,
    /// The recorded calls that are already on one of the wrapper's lines, and must not be repeated.
    written: RecentMap<CallKey, (), MAX_WRITTEN>,
}

/// Where a call, and the work that it delegated, are recorded.
pub struct Match {
    pub own: RecordedCall,
    /// Whether the requests in the rollout add up to the usage and cost of the completed call.
    pub agrees: bool,
    /// The call's service tier, if it differs from the tier that the rollout states.
    pub own_tier: Option<Printable>,
    pub children: Vec<RecordedCall>,
    /// Whether the calls in `children` add up to the call's `delegated` field.
    pub children_agree: bool,
    /// Whether the call's thread has child threads, or has called a tool that starts one.
    pub has_children: bool,
}

impl Matcher {
    pub fn new(index: Index, settings: &Settings) -> Matcher {
        Matcher {
            recorded: Recorded::new(index, settings),
            search: Search { input: 1, started: time::now(), ..Search::default() },
            ..Matcher::default()
        }
    }

    pub fn index(&mut self) -> &mut Index {
        &mut self.recorded.index
    }

    /// Moves on to the next input. Returns an error if the temporary file of calls could not be
    /// written or read.
    pub fn end_input(&mut self) -> io::Result<()> {
        self.search.input += 1;
        self.recorded.shelf.error.take().map_or(Ok(()), Err)
    }

    /// Finds `call` in its rollout, and fills in the fields that only the rollout knows. Returns
    /// `None` if it is not found. A stored line that already has a context keeps its own usage.
    pub fn complete(&mut self, call: &mut Call) -> Option<Match> {
        let thread_id = call.scope.thread_id.clone().or_else(|| self.guess_thread(call))?;
        let own = self.claim(call, &thread_id);
        let thread = self.recorded.thread(&thread_id);
        let follows_miss = thread.missed_by == self.search.input;
        thread.missed_by = if own.is_some() { 0 } else { self.search.input };
        let Some(own) = own else {
            self.subtract_earlier_calls(call, &thread_id);
            return None;
        };
        let mut recorded = self.recorded.load(&own)?;
        call.links.key = Some(own.key);

        let mut found = Match {
            own,
            agrees: false,
            own_tier: own_tier(call, &recorded).cloned(),
            children: Vec::new(),
            children_agree: false,
            has_children: false,
        };
        let may_delegate = !call.scope.is_rollout() || call.delegated.is_some();
        if may_delegate && recorded.scope.role == Some(Role::Main) {
            self.complete_delegated(call, &recorded, &mut found);
            found.has_children = recorded.tally.has_subagents()
                || !self.recorded.index.children_of(Some(&thread_id)).is_empty();
        }
        if call.context.is_some() {
            found.agrees = confirm(call, &recorded);
        } else {
            let holds_more =
                may_hold_more(call, follows_miss) && call.spend.input() > recorded.spend.input();
            found.agrees = recorded.spend.usage.is_some() && !holds_more;
            if found.agrees {
                take_usage(call, &mut recorded);
            }
            take_details(call, *recorded);
        }
        // Try again to price the call. The rollout may only now have named its model, or the
        // recorded cost may have been dropped because it was for another service tier.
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

    /// Notes that the wrapper has written the call with this key on a line. Returns false if the
    /// call had been written before.
    pub fn note_written(&mut self, key: CallKey) -> bool {
        let is_new = !self.written.contains_key(&key);
        self.written.put(key, ());
        is_new
    }

    /// Returns the calls that a matched call caused and that the wrapper has not written yet, and
    /// marks them as written.
    pub fn unwritten_children(&mut self, parent: &Match) -> Vec<Call> {
        let Some(parent) = self.recorded.load(&parent.own) else { return Vec::new() };
        let mut children = self.caused_by(&parent).calls;
        children.retain(|child| self.note_written(child.key));
        children.iter().filter_map(|child| Some(*self.recorded.load(child)?)).collect()
    }

    /// Turns the running total of a call that was not found in its rollout into the call's own
    /// usage, by subtracting the latest earlier total that the rollout does record.
    fn subtract_earlier_calls(&mut self, call: &mut Call, thread_id: &Printable) {
        let is_total = call.usage_basis == Some(UsageBasis::Reported) && call.stored_line.is_none();
        let Some(total) = call.sdk_usage.filter(|_| is_total) else { return };
        let earlier = self.recorded.thread(thread_id).calls.clone();
        let ended = earlier.iter().rev().filter(|it| it.traits.status != Status::Open);
        let mut totals = ended.filter_map(|it| self.recorded.load(it)?.links.running_total);
        if let Some(step) =
            totals.find_map(|before| total.since(&before)).filter(|it| !it.is_zero())
        {
            self.recorded.settings.prices.set_usage(call, step, UsageBasis::Delta);
        }
    }

    fn complete_delegated(&mut self, call: &mut Call, recorded: &Call, found: &mut Match) {
        let Some(children) = self.children_of(recorded) else { return };
        let sum = delegated::sum(recorded, &children, &mut self.recorded);
        found.children = children;
        found.children_agree = call.delegated.as_ref().is_none_or(|stored| {
            is_same_usage(stored.usage, sum.usage)
                && (stored.cost.is_none() || stored.cost == sum.cost)
        });
        if found.children_agree {
            call.delegated = Some(Box::new(sum));
        }
    }

    /// Returns the calls that `parent` caused in other threads. Returns `None` if some of their
    /// rollouts are missing, or if the parent's own usage already includes them.
    fn children_of(&mut self, parent: &Call) -> Option<Vec<RecordedCall>> {
        // The oldest releases count a review's requests in the call itself.
        if parent.links.is_review && parent.spend.usage.is_some() {
            return None;
        }
        let mut caused = self.caused_by(parent);
        if caused.is_any_missing {
            self.recorded.index.list_elsewhere();
            caused = self.caused_by(parent);
        }
        if self.leaves_out_open_children {
            caused.calls.retain(|child| child.traits.status != Status::Open);
        }
        (!caused.is_any_missing).then_some(caused.calls)
    }

    fn caused_by(&mut self, parent: &Call) -> Caused {
        let task = parent.scope.thread_id.clone().unwrap_or_default();
        let mut children = self.children.remove(&task).unwrap_or_default();
        let caused = children.caused_by(parent, &mut self.recorded);
        self.children.put(task, children);
        caused
    }

    /// Returns the thread of an SDK Turn that names none, by searching the most recently written
    /// rollouts. Returns `None` if no call there fits, or if several fit and differ in usage or
    /// cost.
    fn guess_thread(&mut self, call: &Call) -> Option<Printable> {
        let mark = Marks::of(call).surest().filter(|_| !call.scope.is_rollout())?;
        self.read_recent_threads();
        let candidates = self.recent_threads.get(&mark)?;
        let mut first_spend = None;
        let mut unclaimed = None;
        for id in candidates {
            let thread = self.recorded.thread(id);
            let candidate = thread.calls[thread.find(mark).next()?].clone();
            let spend = self.recorded.load(&candidate)?.spend;
            let spend = (spend.usage.map(|usage| usage.digest()), spend.cost);
            if spend != *first_spend.get_or_insert(spend) {
                return None;
            }
            if candidate.claimed_by != self.search.input {
                unclaimed.get_or_insert(id);
            }
        }
        unclaimed.or(candidates.first()).cloned()
    }

    /// Fills `recent_threads`, unless no file can have changed since it was last filled.
    fn read_recent_threads(&mut self) {
        let epoch = self.recorded.index.epoch;
        if self.recent_epoch.replace(epoch) == Some(epoch) {
            return;
        }
        self.recent_threads.clear();
        for id in self.recorded.index.recent_threads() {
            for (mark, _) in &self.recorded.thread(&id).marks {
                self.recent_threads.entry(*mark).or_default().push(id.clone());
            }
        }
    }

    /// Finds `call` among the recorded calls of its thread, and marks the recorded call as matched
    /// by the current input.
    fn claim(&mut self, call: &Call, thread_id: &Printable) -> Option<RecordedCall> {
        let mut place = self.search.find(call, self.recorded.thread(thread_id));
        // When the user undoes turns, Codex continues the thread in a new file, which may be in a
        // later day's folder. List all the folders, and search again.
        if place.is_none() && !self.recorded.thread(thread_id).calls.is_empty() {
            self.recorded.index.list_all();
            if self.recorded.check(thread_id) {
                place = self.search.find(call, self.recorded.thread(thread_id));
            }
        }
        Some(self.recorded.thread(thread_id).claim(place?, self.search.input))
    }
}

/// Returns the call's service tier, if it differs from the tier that the rollout states.
fn own_tier<'a>(call: &'a Call, recorded: &Call) -> Option<&'a Printable> {
    let tier = &call.scope.service_tier;
    tier.as_ref().filter(|_| *tier != recorded.scope.service_tier)
}

fn is_same_usage(stated: Option<Usage>, recorded: Option<Usage>) -> bool {
    stated.zip(recorded).is_some_and(|(stated, recorded)| stated.same_counts(&recorded))
}

/// Returns whether a stored line's usage and cost agree with its rollout. A line with the same
/// usage and no cost of its own is given the recorded cost. If the line names another service tier,
/// only the usage is compared.
fn confirm(call: &mut Call, recorded: &Call) -> bool {
    if !is_same_usage(call.spend.usage, recorded.spend.usage) {
        return false;
    }
    if own_tier(call, recorded).is_some() {
        return true;
    }
    let states_cost = call.links.has_stored_cost && call.spend.cost.is_some();
    if !states_cost {
        call.spend.cost = recorded.spend.cost;
    }
    call.spend.cost == recorded.spend.cost
}

/// Returns whether the call's usage may rightly be larger than the usage in its rollout.
/// `follows_miss` is true if the thread's previous call was not found in the rollout.
fn may_hold_more(call: &Call, follows_miss: bool) -> bool {
    match call.usage_basis {
        // If the previous call was not found in the rollout, the step between the SDK's totals may
        // include tokens that no other line has.
        Some(UsageBasis::Delta) => follows_miss,
        // An app server reports each request, and its rollout may lag behind.
        Some(UsageBasis::Requests) => call.scope.source == Some(Source::Sdk),
        _ => false,
    }
}

/// Replaces the call's usage by the recorded one, and adds the context that goes with it.
fn take_usage(call: &mut Call, recorded: &mut Call) {
    let own_cost = call.spend.cost.filter(|_| call.spend.input() == recorded.spend.input());
    call.spend = recorded.spend;
    if own_tier(call, recorded).is_some() {
        call.spend.cost = own_cost;
    }
    call.links.has_stored_cost = false;
    call.usage_basis = recorded.usage_basis;
    call.context = recorded.context.take();
    call.cache = recorded.cache;
}

/// Copies into `call` the rollout's fields other than usage, such as the model and the times, which
/// an SDK does not report.
fn take_details(call: &mut Call, recorded: Call) {
    let windows = recorded.quota_resets();
    let own = mem::take(&mut call.scope);
    call.scope = Scope {
        source: own.source,
        file: own.file,
        input: own.input,
        labels: own.labels,
        model: recorded.scope.model.or(own.model),
        service_tier: own.service_tier.or(recorded.scope.service_tier),
        windows,
        ..recorded.scope
    };
    call.turn_id = recorded.turn_id.or(call.turn_id.take());
    call.started_at = recorded.started_at;
    call.ended_at = recorded.ended_at;
    call.error = recorded.error.or(call.error.take());
    call.quota = recorded.quota;
    call.input_text_bytes = call.input_text_bytes.or(recorded.input_text_bytes);
    call.links.is_review = recorded.links.is_review && call.delegated.is_some();
}
