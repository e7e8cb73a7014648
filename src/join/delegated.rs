//! Finds the work that a call caused in child threads: subagents and reviewers. The work is matched
//! turn by turn, and not thread by thread, since a later call can give a child more work.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::recorded::{Recorded, RecordedCall};
use crate::model::{Call, CallKey, Delegate, Delegated, Role, Status, digest, time};
use crate::redact::Printable;

/// How early a reviewer's turn may begin. Codex starts that turn a moment before it records the
/// start of the review in the parent's rollout.
const REVIEWER_LEAD: SignedDuration = SignedDuration::from_secs(1);

/// The calls of all the child threads of one task (a main thread), indexed so that the calls caused
/// by one parent call can be found without scanning the rest.
#[derive(Default)]
pub struct Children {
    /// The index's epoch when these calls were loaded. They are loaded again once it changes.
    epoch: u64,
    /// How many of the task's children in the index have been loaded.
    children_loaded: usize,
    /// How many of the index's reviewers that name no task have been loaded.
    reviewers_loaded: usize,
    /// The children's calls, by a digest of their root turn: the main thread's turn that caused
    /// them.
    by_root_turn: HashMap<u64, Vec<RecordedCall>>,
    /// The calls that name no root turn, as in older releases. They are matched by start time.
    by_start: BTreeMap<(Timestamp, CallKey), RecordedCall>,
    reviewers_without_task: Vec<RecordedCall>,
    has_subagent: bool,
}

/// The calls in child threads that one parent call caused, directly or through other children.
pub struct Caused {
    pub calls: Vec<RecordedCall>,
    /// Whether the parent call started a subagent or a reviewer whose calls were not found.
    pub is_any_missing: bool,
}

impl Children {
    /// Returns the calls that `parent` caused. `parent` must be the call as its own rollout records
    /// it, since only the rollout has its turn id and times.
    pub fn caused_by(&mut self, parent: &Call, recorded: &mut Recorded) -> Caused {
        let calls = self.search(parent, recorded);
        let subagents = calls.iter().filter(|child| child.role == Some(Role::Subagent));
        let threads: HashSet<_> = subagents.map(|child| &child.file).collect();
        let is_any_missing = (parent.tally.has_subagents() && !self.has_subagent)
            || (threads.len() as u64) < parent.links.agents_started
            || (parent.links.is_review && calls.is_empty());
        Caused { calls, is_any_missing }
    }

    /// Finds the calls that `parent` caused. The search first loads the threads that began before
    /// `parent` ended, and widens that period for as long as it finds a call that ended later.
    fn search(&mut self, parent: &Call, recorded: &mut Recorded) -> Vec<RecordedCall> {
        let Some(task) = &parent.scope.thread_id else { return Vec::new() };
        if self.epoch != recorded.index.epoch {
            *self = Children { epoch: recorded.index.epoch, ..Children::default() };
        }
        let mut until = time::instant(&parent.ended_at);
        loop {
            recorded.index.look_for_children(task, until);
            self.load_children(task, recorded);
            if parent.links.is_review {
                self.load_reviewers(recorded);
            }
            let caused = self.find(parent);
            // A child may outlive the call, and start children of its own after that.
            let latest = caused.iter().filter_map(|child| child.ended).max();
            if until.is_none() || latest <= until {
                return caused;
            }
            until = latest;
        }
    }

    fn load_children(&mut self, task: &Printable, recorded: &mut Recorded) {
        let new = recorded.index.children_of(Some(task))[self.children_loaded..].to_vec();
        for child in new {
            self.children_loaded += 1;
            for call in recorded.thread(&child).calls.iter().filter(|_| child != *task) {
                self.has_subagent |= call.role == Some(Role::Subagent);
                if let Some(root) = call.root_turn {
                    self.by_root_turn.entry(root).or_default().push(call.clone());
                } else if let Some(began) = call.began {
                    self.by_start.insert((began, call.key), call.clone());
                }
            }
        }
    }

    fn load_reviewers(&mut self, recorded: &mut Recorded) {
        let new = recorded.index.children_of(None)[self.reviewers_loaded..].to_vec();
        for reviewer in new {
            self.reviewers_loaded += 1;
            self.reviewers_without_task.extend_from_slice(&recorded.thread(&reviewer).calls);
        }
    }

    /// Returns the calls that `parent` caused, among those that have been loaded.
    fn find(&self, parent: &Call) -> Vec<RecordedCall> {
        let by_turn = parent.turn_id.as_ref().and_then(|turn| self.by_root_turn.get(&digest(turn)));
        let mut caused = by_turn.cloned().unwrap_or_default();
        let Some(began) = time::instant(&parent.started_at) else { return caused };
        let is_review = parent.links.is_review;
        let from =
            if is_review { began.checked_sub(REVIEWER_LEAD).unwrap_or(began) } else { began };
        let ended = time::instant(&parent.ended_at).filter(|_| parent.status != Status::Open);
        let is_in_time = |child: &&RecordedCall| {
            child.began >= Some(from) && (ended.is_none() || child.began <= ended)
        };
        let later = self.by_start.range((from, CallKey::default())..).map(|(_, child)| child);
        let by_time = later.take_while(is_in_time);
        if !is_review {
            caused.extend(by_time.cloned());
        } else if caused.is_empty() {
            // A review has exactly one reviewer, so take the one that began closest to it. Other
            // reviewers that began at about that time work for other calls.
            let reviewers = by_time.chain(self.reviewers_without_task.iter().filter(is_in_time));
            let distance =
                |child: &&RecordedCall| child.began.map(|at| at.duration_since(began).abs());
            caused.extend(reviewers.min_by_key(distance).cloned());
        }
        caused
    }
}

/// Sums the calls that `parent` caused, by thread and model.
pub fn sum(parent: &Call, caused: &[RecordedCall], recorded: &mut Recorded) -> Delegated {
    let mut threads: Vec<Vec<Delegate>> = Vec::new();
    let mut places = HashMap::new();
    for child in caused.iter().filter_map(|child| recorded.load(child)) {
        let place = *places.entry(child.scope.thread_id.clone()).or_insert(threads.len());
        threads.resize_with(places.len(), Vec::new);
        let Call { scope, spend, .. } = *child;
        Delegate { thread_id: scope.thread_id, role: scope.role, model: scope.model, spend }
            .add_to(&mut threads[place]);
    }
    let mut parts = threads.concat();
    // If no rollout of the approval reviewer was found, use the usage that the parent's own rollout
    // notes for those reviews.
    if !parts.iter().any(|part| part.role == Some(Role::ApprovalReview)) {
        parts.extend(parent.links.approval_reviews.as_deref().cloned());
    }
    Delegated::of(parts)
}
