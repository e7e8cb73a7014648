//! Passes every call to a sum exactly once, whether it came from a rollout, an SDK or a stored
//! line.
//!
//! A rollout's requests and charges pass straight through, because [`Claims`] has already dropped
//! any duplicates. A call of which a later input might hold a more complete copy is set aside until
//! all the inputs have been read.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{io, mem};

use jiff::Timestamp;

use super::likeness::Likenesses;
use super::lumps;
use super::matcher::Matcher;
use super::recorded::Shelf;
use crate::account::{Claims, Purpose, RunningTotals, Settings};
use crate::model::{
    Call, CallKey, Counter, Delegate, Gap, Lump, Role, Scope, Spend, Summary, UsageBasis, digest,
};
use crate::prices::Prices;
use crate::read;

type Take<'a> = &'a mut dyn FnMut(Summary);

#[derive(Default)]
pub struct SumJoin {
    pub matcher: Matcher,
    prices: Arc<Prices>,
    claims: Arc<Claims>,
    shelf: Shelf,
    set_aside: Vec<SetAside>,
    likenesses: Likenesses,
    /// The rollouts that hold the requests of matched calls, and must be read for them.
    pub wanted_files: BTreeSet<Arc<Path>>,
    /// Maps a digest of each thread's id to the order in which the thread was first seen.
    threads: HashMap<u64, usize>,
    children: ChildrenRead,
    /// The number of stored lines so far that the wrapper wrote.
    wrapped_calls: u64,
    /// Whether there is more than one input. With only one, a call that has no key is sent at once,
    /// since no other input can hold a copy of it.
    pub has_several_inputs: bool,
}

/// What is needed to sort and compare one copy of a call. The copy itself waits in the temporary
/// file (the shelf) at `place`.
struct SetAside {
    key: CallKey,
    fullness: Fullness,
    thread: usize,
    /// A thread's calls are ordered by when they began, or else by their running total of input.
    began: Option<Timestamp>,
    total: u64,
    has_requests: bool,
    /// Whether the call's usage is the difference from an earlier running total in the same input.
    is_step: bool,
    place: Range<u64>,
}

/// How complete one copy of a call is. Of several copies, a sum counts the greatest. The fields are
/// compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fullness {
    is_own_usage: bool,
    input: u64,
    has_ended: bool,
    knows_delegated: bool,
    labels: u8,
    is_from_sdk: bool,
}

/// The fullest copy of a call, ready to be sent.
struct Settled {
    call: Box<Call>,
    /// The part of the call whose requests have been counted.
    counted: Option<Spend>,
    /// Whether the usage is a running total that is known to include earlier calls.
    is_running_total: bool,
}

impl Settled {
    fn of(call: Box<Call>) -> Settled {
        let counted = call.links.has_requests.then_some(call.spend);
        Settled { call, counted, is_running_total: false }
    }
}

impl SumJoin {
    pub fn new(mut matcher: Matcher, settings: &Settings) -> SumJoin {
        matcher.search.matches_copies = true;
        SumJoin {
            matcher,
            prices: settings.prices.clone(),
            claims: settings.claims.clone().unwrap_or_default(),
            ..SumJoin::default()
        }
    }

    /// Passes a summary of `input` on to `take`. A call that may have a more complete copy in
    /// another input is held back until `finish`.
    pub fn add(&mut self, summary: Summary, input: &read::Input, take: Take) {
        match summary {
            Summary::Call(call) => self.add_call(call, input, take),
            Summary::Entered { ref scope, .. } => {
                self.thread_number(scope);
                if scope.is_child() {
                    self.children.note_thread(scope);
                    self.enter_ancestors(scope, take);
                }
                take(summary);
            }
            _ => take(summary),
        }
    }

    /// Sends the fullest copy of each call that was set aside.
    pub fn finish(mut self, take: Take) -> io::Result<()> {
        let mut copies = mem::take(&mut self.set_aside);
        let true_keys = mem::take(&mut self.likenesses).true_keys();
        for copy in &mut copies {
            copy.key = true_keys.get(&copy.key).copied().unwrap_or(copy.key);
        }
        copies.sort_by_key(|copy| (copy.key, Reverse(copy.fullness)));
        // From here on, a call is the slice of its copies, with the fullest first.
        let mut calls: Vec<_> = copies.chunk_by(|a, b| a.key == b.key).collect();
        calls.retain(|copies| self.claims.claim_report(copies[0].key));
        calls.sort_by_key(|copies| {
            let fullest = &copies[0];
            (fullest.thread, fullest.began, fullest.total, fullest.place.start)
        });
        for thread in calls.chunk_by(|a, b| a[0].thread == b[0].thread) {
            self.settle_thread(thread, take);
        }
        self.shelf.error.map_or(Ok(()), Err)
    }

    /// Sends the calls of one thread, which must be in order. If each call was in a file of its
    /// own, its usage is still the thread's running total. The previous call's total is subtracted
    /// here, where the calls are together for the first time.
    fn settle_thread(&mut self, calls: &[&[SetAside]], take: Take) {
        let were_read_apart = !calls.iter().any(|copies| copies[0].is_step);
        let mut totals = RunningTotals::default();
        for copies in calls {
            let Some(mut call) = self.shelf.get(&copies[0].place) else { continue };
            let step = totals.step(&call);
            let step = step
                .filter(|&(_, basis)| call.links.is_first_total && basis != UsageBasis::Reported);
            if were_read_apart && let Some((usage, basis)) = step {
                self.prices.set_usage(&mut call, usage, basis);
                call.links.has_stored_cost = false;
            }
            let counted = copies.iter().find(|copy| copy.has_requests);
            let counted = counted.and_then(|copy| Some(self.shelf.get(&copy.place)?.spend));
            let is_running_total = step.is_some() && !were_read_apart;
            self.send(Settled { call, counted, is_running_total }, take);
        }
    }

    /// Sends an `Entered` summary for each ancestor of `child` that has not been read. In old
    /// releases a child's header names its parent and not its task, so a sum needs the whole chain
    /// to find the task.
    fn enter_ancestors(&mut self, child: &Scope, take: Take) {
        let mut parent = child.task_id.clone();
        while let Some(id) = parent.take()
            && !self.threads.contains_key(&digest(Some(&id)))
        {
            let header =
                self.matcher.index().known_files(&id).first().and_then(|path| read::header(path));
            let mut ancestor = Scope { thread_id: Some(id), ..Scope::default() };
            self.thread_number(&ancestor);
            if let Some(header) = header.filter(|header| header.role != Some(Role::Main)) {
                parent = header.task.map(|task| task.redacted());
                ancestor.task_id = parent.clone();
                ancestor.role = header.role;
                take(Summary::Entered { scope: Box::new(ancestor), continues: false });
            }
        }
    }

    fn thread_number(&mut self, scope: &Scope) -> usize {
        let next = self.threads.len();
        *self.threads.entry(digest(&scope.thread_id)).or_insert(next)
    }

    fn add_call(&mut self, mut call: Box<Call>, input: &read::Input, take: Take) {
        self.children.note_call(&call);
        if !call.links.is_from_rollout {
            self.complete(&mut call);
        }
        let key = match call.key() {
            Some(key) => key,
            // Give a call with no key a unique one. `Likenesses` may later find that it is a copy
            // of another call.
            None if self.has_several_inputs => CallKey::of(self.set_aside.len()),
            None => return self.send(Settled::of(call), take),
        };
        // Rollouts are read after all other inputs. If no call has been set aside by then, a
        // rollout's calls have nothing to be compared with, and need not be noted.
        if input.thread.is_none() || !self.set_aside.is_empty() {
            self.likenesses.note(key, &call);
        }
        let is_fullest = call.links.is_from_rollout
            && call.has_ended()
            && call.links.approval_reviews.is_none()
            && !self.claims.has_purpose(key);
        if !is_fullest {
            self.put_aside(key, &call);
        } else if self.claims.claim_report(key) {
            self.send(Settled::of(call), take);
        }
    }

    fn put_aside(&mut self, key: CallKey, call: &Call) {
        let narrow = |tokens| u64::try_from(tokens).unwrap_or(u64::MAX);
        let total = call.sdk_usage.map_or(0, |total| total[Counter::Input]);
        let copy = SetAside {
            key,
            fullness: Fullness {
                is_own_usage: call.usage_basis.is_some_and(|basis| basis != UsageBasis::Reported),
                input: narrow(call.spend.input()),
                has_ended: call.has_ended(),
                knows_delegated: call.delegated.is_some() || call.links.approval_reviews.is_some(),
                labels: call.scope.labels.len().try_into().unwrap_or(u8::MAX),
                is_from_sdk: !call.links.is_from_rollout,
            },
            thread: self.thread_number(&call.scope),
            began: call.began(),
            total: narrow(total),
            has_requests: call.links.has_requests,
            is_step: total > 0
                && !call.links.is_first_total
                && call.usage_basis != Some(UsageBasis::Requests),
            place: self.shelf.put(call),
        };
        self.set_aside.push(copy);
    }

    /// Completes an SDK call or a stored line from its rollout. It also notes which rollouts must
    /// be read later for the requests of the call and of its children.
    fn complete(&mut self, call: &mut Call) {
        call.links.key = call.key();
        if call.stored_line.is_some() {
            call.links.is_first_total = call.number == 1;
            // Every run of the wrapper numbers its call 1, so renumber such calls in the order in
            // which they are read.
            if !call.scope.is_rollout() && call.scope.file.is_none() {
                self.wrapped_calls += 1;
                call.number = self.wrapped_calls;
            }
        }
        let found = self.matcher.complete(call);
        call.links.is_first_total &= call.usage_basis == Some(UsageBasis::Reported);
        let Some(found) = found else { return };
        call.number = found.own.number;
        call.links.has_requests = found.agrees;
        call.links.has_delegated_requests = found.children_agree;

        let Scope { labels, input, thread_id, .. } = call.scope.clone();
        let for_children = Arc::new(Purpose {
            labels: labels.clone(),
            input: input.clone(),
            task_id: thread_id,
            service_tier: None,
        });
        for child in found.children {
            self.claims.want(child.key, for_children.clone(), found.children_agree);
            if found.children_agree {
                self.wanted_files.insert(child.file);
            }
        }
        let own = Purpose { labels, input, task_id: None, service_tier: found.own_tier };
        self.claims.want(found.own.key, Arc::new(own), found.agrees);
        if found.agrees {
            self.wanted_files.insert(found.own.file);
        }
    }

    /// Sends a call, after a lump for each part of it whose requests have not been counted.
    fn send(&self, settled: Settled, take: Take) {
        let own = self.own_lump(&settled);
        let call = settled.call;
        let delegated = self.children.uncounted_parts(&call);
        for lump in own.into_iter().chain(delegated.map(|part| lumps::of_delegate(&call, part))) {
            take(Summary::Lump(Box::new(lump)));
        }
        take(Summary::Call(call));
    }

    /// Returns a lump with the part of the call's own usage that was not counted as requests, and
    /// with the gaps that make its usage uncertain. Returns `None` if there is neither.
    fn own_lump(&self, Settled { call, counted, is_running_total }: &Settled) -> Option<Lump> {
        let mut lump = match counted.filter(|counted| counted.usage.is_some()) {
            _ if call.spent_nothing() => None,
            Some(counted) => remainder(&call.spend, &counted)
                .map(|rest| lumps::undivided(call, &rest, Gap::NoCategories)),
            None => Some(lumps::of_call(call, &self.prices)),
        };
        let of_usage = match call.usage_basis {
            Some(UsageBasis::Reported) if *is_running_total => Some(Gap::RunningTotal),
            Some(UsageBasis::Reported) => Some(Gap::Reported),
            Some(UsageBasis::Delta | UsageBasis::DeltaAfterGap) => Some(Gap::Inferred),
            Some(UsageBasis::Requests) | None => None,
        };
        let of_subagents = self.children.lacks_subagents(call).then_some(Gap::NoSubagents);
        for gap in of_usage.into_iter().chain(of_subagents) {
            lump.get_or_insert_with(|| lumps::of_nothing(call)).gaps.push(gap);
        }
        lump
    }
}

/// Remembers which child threads were read directly as inputs, so that their usage is not counted
/// again from the parent's `delegated` field. The sets hold digests of ids.
#[derive(Default)]
struct ChildrenRead {
    threads: HashSet<u64>,
    tasks_with_subagents: HashSet<u64>,
    /// The turns whose approval reviewer has been read. An old release names the task instead.
    reviewed: HashSet<u64>,
}

impl ChildrenRead {
    fn note_thread(&mut self, child: &Scope) {
        // Only a rollout covers the whole thread. When the wrapper writes a line for a subagent
        // that finished late, that line holds only usage that no parent's line has.
        if child.is_rollout() {
            self.threads.insert(digest(&child.thread_id));
        }
        if child.role == Some(Role::Subagent) {
            self.tasks_with_subagents.insert(digest(&child.task_id));
        }
    }

    fn note_call(&mut self, Call { scope, links, .. }: &Call) {
        if scope.role == Some(Role::ApprovalReview) {
            self.reviewed.insert(digest(links.root_turn_id.as_ref().or(scope.task_id.as_ref())));
        }
    }

    /// Returns whether an SDK call shows subagents whose usage is neither in it nor in the inputs.
    fn lacks_subagents(&self, call: &Call) -> bool {
        let thread = &call.scope.thread_id;
        !call.scope.is_rollout()
            && call.scope.role != Some(Role::Subagent)
            && call.delegated.is_none()
            && call.tally.has_subagents()
            && !(thread.is_some() && self.tasks_with_subagents.contains(&digest(thread)))
    }

    /// Returns the parts of a call's delegated work that have not been counted in any other way.
    fn uncounted_parts<'a>(&self, call: &'a Call) -> impl Iterator<Item = &'a Delegate> {
        let parts = call.delegated.iter().flat_map(|delegated| &delegated.parts);
        let was_read = |id| self.reviewed.contains(&digest(id));
        parts.chain(call.links.approval_reviews.as_deref()).filter(move |part| {
            match part.thread_id {
                Some(_) if call.links.has_delegated_requests && part.spend.usage.is_some() => false,
                Some(_) => !self.threads.contains(&digest(&part.thread_id)),
                // A part with no thread is the call's own note of its approval reviews.
                None => !was_read(&call.turn_id) && !was_read(&call.scope.task_id),
            }
        })
    }
}

/// Returns the part of a call's spend (`whole`) that was not `counted` from its rollout. There is
/// such a part if the rollout was copied in the middle of the call.
fn remainder(whole: &Spend, counted: &Spend) -> Option<Spend> {
    Some(Spend {
        usage: Some(whole.usage?.since(&counted.usage?)?),
        requests: whole.requests.zip(counted.requests).map(|(all, some)| all.saturating_sub(some)),
        cost: whole.cost.zip(counted.cost).map(|(all, some)| all - some),
    })
}
