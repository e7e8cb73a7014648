//! The work of other threads that a call caused. It is joined by turn, since a child can be given
//! more work later.

use jiff::SignedDuration;

use super::index::Index;
use super::recent;
use super::recorded::{Fingerprint, Recorded, RecordedCall};
use super::retrace::Place;
use crate::model::{Call, Delegate, Delegated, Role, Status, time};

/// A reviewer's turn begins a moment before its parent's rollout says that the review has.
const REVIEWER_LEAD: SignedDuration = SignedDuration::from_secs(1);

/// The work, and where it is recorded. `call` is as its own rollout records it. `None` if it shows
/// work whose rollouts are missing.
pub fn caused_by(
    call: &Call,
    &RecordedCall { is_review, agents_started, .. }: &RecordedCall,
    index: &mut Index,
    recorded: &mut Recorded,
) -> Option<(Delegated, Vec<Place>)> {
    let since = recorded.since.and_then(recent::file_time);
    let mut children = index.descendants(call.scope.thread_id.as_ref()?, since);
    if is_review {
        children.extend_from_slice(index.reviewers_without_parent());
    }
    let turn = call.turn_id.as_ref().map(Fingerprint::of);
    let (began, ended) = (time::instant(&call.started_at), time::instant(&call.ended_at));
    let earliest =
        began.and_then(|at| if is_review { at.checked_sub(REVIEWER_LEAD).ok() } else { Some(at) });
    let is_caused = |child: &&RecordedCall| match child.root_turn {
        Some(root) => Some(root) == turn,
        // Older releases do not say, so it goes by when the child's turn began.
        None => {
            earliest.is_some()
                && child.began >= earliest
                && (child.began <= ended || call.status == Status::Open)
        }
    };
    let mut caused = Vec::new();
    for child in &children {
        let calls = recorded.thread(child, index, false).into_iter().flat_map(|it| &it.calls);
        caused.extend(calls.filter(is_caused).cloned());
    }
    // A review has one reviewer. Others that began at about that time work for other calls.
    if is_review && caused.iter().all(|child| child.root_turn.is_none()) {
        let distance = |child: &RecordedCall| Some(child.began?.duration_since(began?).abs());
        caused = caused.into_iter().min_by_key(distance).into_iter().collect();
    }
    let (mut parts, mut places) = (Vec::new(), Vec::new());
    for child in &caused {
        let (call, place) = recorded.load(child)?;
        add(&mut parts, call);
        places.push(place);
    }
    // The call's own rollout notes its approval reviews too, which serves if the reviewer left none.
    if !parts.iter().any(|part| part.role == Some(Role::ApprovalReview)) {
        parts.extend(call.delegated.iter().flat_map(|notes| &notes.parts).cloned());
    }
    let finds_subagent = children.iter().any(|child| index.is_subagent(child));
    let threads = parts.chunk_by(|a, b| a.thread_id == b.thread_id);
    let subagents = threads.filter(|parts| parts[0].role == Some(Role::Subagent)).count();
    let is_missing = (call.tally.has_subagents() && !finds_subagent)
        || (subagents as u64) < agents_started
        || (is_review && parts.is_empty());
    // The oldest releases count a review's requests in the call itself.
    let is_in_usage = is_review && call.usage.is_some();
    (!is_missing && !is_in_usage).then(|| (Delegated::of(parts), places))
}

fn add(parts: &mut Vec<Delegate>, call: Call) {
    let Call { scope, usage, cost, .. } = call;
    let (thread_id, role, model) = (scope.thread_id, scope.role, scope.model);
    let requests = call.requests.map(Into::into);
    let new = Delegate { thread_id, role, model, usage, requests, cost, ..Delegate::default() };
    match parts.iter_mut().rfind(|it| it.thread_id == new.thread_id && it.model == new.model) {
        Some(part) => part.add(&new),
        None => parts.push(new),
    }
}
