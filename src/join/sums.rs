//! Gives a sum every call once, in one shape, whatever the inputs were.
//!
//! A rollout's requests and charges pass straight through, because [`Claims`] has made sure that they
//! are new. Any call that another copy might yet outdo is set aside until all the inputs are read.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::lumps;
use super::matcher::Matcher;
use super::recorded::Shelf;
use crate::account::{Claims, Purpose, RunningTotals, Settings};
use crate::model::{
    Call, CallKey, Counter, Gap, Role, Scope, Source, Spend, Summary, UsageBasis, digest,
};
use crate::read;

type Take<'a> = &'a mut dyn FnMut(Summary);

pub struct SumJoin<'a> {
    pub matcher: Matcher,
    settings: &'a Settings,
    claims: Arc<Claims>,
    shelf: Shelf,
    set_aside: Vec<SetAside>,
    /// The rollouts that hold the requests of matched calls.
    wanted_files: BTreeSet<Arc<Path>>,
    /// The number of each thread that has been seen, in the order in which they came.
    threads: HashMap<u64, usize>,
    /// These three hold digests: of the children whose own calls are among the inputs, of the tasks
    /// that have a subagent there, and of the turns or tasks whose approval reviewer is there.
    children_read: HashSet<u64>,
    tasks_with_subagents: HashSet<u64>,
    reviewed: HashSet<u64>,
    wrapped_calls: u64,
}

/// One copy of a call, which waits on the shelf.
struct SetAside {
    key: CallKey,
    fullness: Fullness,
    /// The thread's number, and what puts a thread's calls in order: their time, or else their total.
    order: (usize, Option<Timestamp>, u64),
    has_requests: bool,
    /// The call's usage is a step from an earlier total in the same input.
    is_step: bool,
    place: Range<u64>,
}

/// Of two copies of a call, the greater counts. The fields are compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fullness {
    is_own_usage: bool,
    input: u64,
    has_ended: bool,
    knows_delegated: bool,
    labels: u8,
    is_from_sdk: bool,
}

impl<'a> SumJoin<'a> {
    pub fn new(mut matcher: Matcher, settings: &'a Settings) -> Self {
        matcher.matches_copies = true;
        SumJoin {
            matcher,
            settings,
            claims: settings.claims.clone().unwrap_or_default(),
            shelf: Shelf::default(),
            set_aside: Vec::new(),
            wanted_files: BTreeSet::new(),
            threads: HashMap::new(),
            children_read: HashSet::new(),
            tasks_with_subagents: HashSet::new(),
            reviewed: HashSet::new(),
            wrapped_calls: 0,
        }
    }

    /// `is_indexed` says that the summary's file is known to the matcher as a rollout.
    pub fn add(&mut self, summary: Summary, is_indexed: bool, take: Take) {
        match summary {
            Summary::Call(call) => self.add_call(call, is_indexed, take),
            Summary::Entered { ref scope, .. } => {
                self.enter(scope, take);
                take(summary);
            }
            _ => take(summary),
        }
    }

    /// Returns the rollouts that must be read for the requests of matched calls.
    pub fn wanted_files(&self) -> impl Iterator<Item = &Path> {
        self.wanted_files.iter().map(|path| &**path)
    }

    /// Sends the fullest copy of each call that was set aside.
    pub fn finish(mut self, take: Take) -> io::Result<()> {
        let mut copies = std::mem::take(&mut self.set_aside);
        copies.sort_by_key(|copy| (copy.key, Reverse(copy.fullness)));
        let mut calls: Vec<_> = copies.chunk_by(|a, b| a.key == b.key).collect();
        calls.retain(|copies| self.claims.claim_report(copies[0].key));
        calls.sort_by_key(|copies| (copies[0].order, copies[0].place.start));
        for thread in calls.chunk_by(|a, b| a[0].order.0 == b[0].order.0) {
            // Calls that were read apart each have the running total. Only now can they be steps.
            let were_read_apart = !thread.iter().any(|copies| copies[0].is_step);
            let mut totals = RunningTotals::default();
            for copies in thread {
                let Some(mut call) = self.shelf.get(&copies[0].place) else { continue };
                let step = totals.step(&call).filter(|step| step.1 != UsageBasis::Reported);
                let mut is_running_total = false;
                if let Some((usage, basis)) = step.filter(|_| call.links.is_first_total) {
                    is_running_total = !were_read_apart;
                    if were_read_apart {
                        call.spend.usage = Some(usage);
                        call.spend.cost = self.settings.prices.cost_from_sums(&call);
                        call.usage_basis = Some(basis);
                        call.links.has_stored_cost = false;
                    }
                }
                let counted = copies.iter().find(|copy| copy.has_requests);
                let counted = counted.and_then(|copy| self.shelf.get(&copy.place));
                self.send(call, counted.as_deref(), is_running_total, take);
            }
        }
        self.shelf.error.map_or(Ok(()), Err)
    }

    fn enter(&mut self, scope: &Scope, take: Take) {
        self.thread_number(scope);
        if scope.role.is_none_or(|role| role == Role::Main) {
            return;
        }
        // The wrapper's line for a late subagent holds only what is in no parent's line.
        if scope.source == Some(Source::Rollout) {
            self.children_read.insert(digest(&scope.thread_id));
        }
        if scope.role == Some(Role::Subagent) {
            self.tasks_with_subagents.insert(digest(&scope.task_id));
        }
        // The header of an old release names only its parent. If that has not been read yet, its
        // own header has to say whose task it works on.
        let mut parent = scope.task_id.clone();
        while let Some(id) =
            parent.take().filter(|id| !self.threads.contains_key(&digest(Some(id))))
        {
            let header =
                self.matcher.index().known_files(&id).first().and_then(|path| read::header(path));
            let mut above = Scope { thread_id: Some(id), ..Scope::default() };
            self.thread_number(&above);
            if let Some(header) = header.filter(|header| header.role != Some(Role::Main)) {
                parent = header.task.map(|task| task.redacted());
                above.task_id = parent.clone();
                above.role = header.role;
                take(Summary::Entered { scope: Box::new(above), continues: false });
            }
        }
    }

    fn thread_number(&mut self, scope: &Scope) -> usize {
        let next = self.threads.len();
        *self.threads.entry(digest(&scope.thread_id)).or_insert(next)
    }

    fn add_call(&mut self, mut call: Box<Call>, is_indexed: bool, take: Take) {
        if call.scope.role == Some(Role::ApprovalReview) {
            self.reviewed
                .insert(digest(call.links.root_turn_id.as_ref().or(call.scope.task_id.as_ref())));
        }
        let is_from_rollout = call.links.is_from_rollout;
        if !is_from_rollout {
            self.complete(&mut call);
        } else if !is_indexed && let Some(key) = call.key_as_sdk_call() {
            // No SDK call can be matched to a rollout on stdin, so it is recognised by its total.
            self.claims.claim_report(key);
        }
        let Some(key) = call.key() else { return self.send(call, None, false, take) };
        let is_final = is_from_rollout && call.has_ended() && call.links.approval_reviews.is_none();
        if is_final && !self.claims.has_purpose(key) {
            if self.claims.claim_report(key) {
                self.send(call, None, false, take);
            }
            return;
        }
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
                is_from_sdk: !is_from_rollout,
            },
            order: (self.thread_number(&call.scope), call.began(), narrow(total)),
            has_requests: call.links.has_requests,
            is_step: total > 0
                && !call.links.is_first_total
                && call.usage_basis != Some(UsageBasis::Requests),
            place: self.shelf.put(&call),
        };
        self.set_aside.push(copy);
    }

    /// Completes an SDK call or a stored line, and asks for its recorded requests.
    fn complete(&mut self, call: &mut Call) {
        call.links.key = call.key();
        if call.stored_line.is_some() {
            call.links.is_first_total = call.number == 1;
            // Each run of a wrapper numbers its call 1, so only its place tells it apart.
            if call.scope.source != Some(Source::Rollout) && call.scope.file.is_none() {
                self.wrapped_calls += 1;
                call.number = self.wrapped_calls;
            }
        }
        let found = self.matcher.complete(call);
        call.links.is_first_total &= call.usage_basis == Some(UsageBasis::Reported);
        let Some(found) = found else { return };
        let purpose = |task_id, service_tier| {
            let Scope { labels, input, .. } = call.scope.clone();
            Arc::new(Purpose { labels, input, task_id, service_tier })
        };
        let for_children = purpose(call.scope.thread_id.clone(), None);
        let children =
            found.children.iter().map(|it| (it, for_children.clone(), found.children_agree));
        for (recorded, purpose, is_wanted) in
            children.chain([(&found.own, purpose(None, found.own_tier), found.agrees)])
        {
            self.claims.want(recorded.key, purpose, is_wanted);
            if is_wanted {
                self.wanted_files.insert(recorded.file.clone());
            }
        }
        call.number = found.own.number;
        call.links.has_requests = found.agrees;
        call.links.has_delegated_requests = found.children_agree;
    }

    /// Sends a call, after lumps for whatever of it no requests have covered. `counted` is the
    /// fullest copy whose requests have been counted.
    fn send(&self, call: Box<Call>, counted: Option<&Call>, is_running_total: bool, take: Take) {
        let counted = counted.or(Some(&*call).filter(|call| call.links.has_requests));
        let spent_nothing = call.is_spent_elsewhere() || call.made_no_request();
        let mut lump = match counted.map(|counted| counted.spend).filter(|it| it.usage.is_some()) {
            _ if spent_nothing => None,
            Some(counted) => remainder(&call.spend, &counted)
                .map(|rest| lumps::undivided(&call, &rest, Gap::NoCategories)),
            None => Some(lumps::of_call(&call, &self.settings.prices)),
        };
        let lacks_subagents = call.scope.source != Some(Source::Rollout)
            && call.scope.role != Some(Role::Subagent)
            && call.delegated.is_none()
            && call.tally.has_subagents()
            && !(call.scope.thread_id.is_some()
                && self.tasks_with_subagents.contains(&digest(&call.scope.thread_id)));
        let gap_of_basis = match call.usage_basis {
            Some(UsageBasis::Reported) if is_running_total => Some(Gap::RunningTotal),
            Some(UsageBasis::Reported) => Some(Gap::Reported),
            Some(UsageBasis::Delta | UsageBasis::DeltaAfterGap) => Some(Gap::Inferred),
            Some(UsageBasis::Requests) | None => None,
        };
        for gap in gap_of_basis.into_iter().chain(lacks_subagents.then_some(Gap::NoSubagents)) {
            lump.get_or_insert_with(|| lumps::of_nothing(&call)).gaps.push(gap);
        }

        let notes = call.links.approval_reviews.as_slice().iter().map(|part| &**part);
        let is_reviewed = [&call.turn_id, &call.scope.task_id]
            .into_iter()
            .any(|id| self.reviewed.contains(&digest(id)));
        let parts = call.delegated.iter().flat_map(|delegated| &delegated.parts).chain(notes);
        let uncounted = parts.filter(|part| match part.thread_id {
            Some(_) if call.links.has_delegated_requests && part.spend.usage.is_some() => false,
            Some(_) => !self.children_read.contains(&digest(&part.thread_id)),
            None => !is_reviewed,
        });
        for lump in lump.into_iter().chain(uncounted.map(|part| lumps::of_delegate(&call, part))) {
            take(Summary::Lump(Box::new(lump)));
        }
        take(Summary::Call(call));
    }
}

/// Returns what a line holds beyond a copy of its rollout that stops in the middle of the call.
fn remainder(whole: &Spend, counted: &Spend) -> Option<Spend> {
    Some(Spend {
        usage: Some(whole.usage?.since(&counted.usage?)?),
        requests: whole.requests.zip(counted.requests).map(|(all, some)| all.saturating_sub(some)),
        cost: whole.cost.zip(counted.cost).map(|(all, some)| all - some),
    })
}
