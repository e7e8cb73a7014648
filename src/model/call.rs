//! The summary of one call.

use std::sync::Arc;

use jiff::Timestamp;

use super::context::{Context, Misses};
use super::item::{ItemSummary, ItemType};
use super::money::Money;
use super::named::named;
use super::scope::{Role, Scope};
use super::snapshot::Workspace;
use super::time;
use super::usage::{Tokens, Usage, add_known};
use crate::redact::Printable;

/// Distinct types in one tally. Past it, an item of a further unlisted type counts as `other`.
const MAX_ITEM_TYPES: usize = 64;

#[derive(Default)]
pub struct Call {
    pub number: u64,
    /// Its model, effort and tier are those of the last request.
    pub scope: Scope,
    pub turn_id: Option<Printable>,
    pub started_at: Option<Printable>,
    pub ended_at: Option<Printable>,
    /// When its snapshot was taken.
    pub recorded_at: Option<Printable>,
    pub status: Status,
    pub input_text_bytes: Option<u64>,
    pub output_schema_bytes: Option<u64>,
    pub workspace: Option<Arc<Workspace>>,
    pub usage: Option<Usage>,
    pub usage_basis: Option<UsageBasis>,
    pub sdk_usage: Option<Usage>,
    /// `None` where the trace records no request, which does not prove that none was made.
    pub requests: Option<u64>,
    pub cost: Option<Money>,
    pub delegated: Option<Box<Delegated>>,
    pub tally: Tally,
    pub pending: Vec<Pending>,
    pub context: Option<Box<Context>>,
    /// `None` where cached tokens are unknown.
    pub cache: Option<Misses>,
    pub skipped_lines: u64,

    // The rest is on no line.
    /// It was read from one of ctxtrace's own lines.
    pub is_stored: bool,
    /// That line gave its cost, at the prices of the run that wrote it.
    pub has_stored_cost: bool,
    /// Its requests come as summaries of their own, so a sum must not count it too.
    pub has_request_summaries: bool,
    /// In a rollout, the thread's running total at the end: what the SDK reports for this call.
    pub last_total: Option<Usage>,
    /// The turn of a main thread that caused this one.
    pub root_turn_id: Option<Printable>,
    /// It had a reviewer of its own do the work.
    pub is_review: bool,
    /// The subagents that its rollout shows it starting.
    pub agents_started: u64,
    /// What its own rollout says of the approval reviews that it caused.
    pub approval_reviews: Option<Box<Delegate>>,
}

impl Call {
    pub fn add_request(&mut self, usage: &Usage, cost: Option<Money>) {
        let so_far = if self.requests.is_some() { self.cost } else { Some(Money::ZERO) };
        self.cost = so_far.zip(cost).map(|(so_far, cost)| so_far + cost);
        add_known(&mut self.usage, Some(*usage));
        self.usage_basis = Some(UsageBasis::Requests);
        *self.requests.get_or_insert(0) += 1;
    }

    /// About how much memory it holds.
    pub fn weight(&self) -> usize {
        let listed = self.pending.iter().map(|tool| &tool.item).chain(&self.tally.largest);
        let labels = self
            .scope
            .labels
            .iter()
            .map(|(key, value)| key.as_bytes().len() + value.as_bytes().len());
        let context = self.context.as_deref().map_or(0, Context::weight);
        size_of::<Self>() + context + listed.map(ItemSummary::weight).chain(labels).sum::<usize>()
    }

    /// It only had a reviewer do the work, and so lacks no usage.
    pub fn is_spent_elsewhere(&self) -> bool {
        let mut parts = self.delegated.iter().flat_map(|delegated| &delegated.parts);
        self.usage.is_none() && (self.is_review || parts.any(|it| it.role == Some(Role::Review)))
    }

    /// The SDK gives no times, but a snapshot does.
    pub fn began(&self) -> Option<Timestamp> {
        time::instant(&self.started_at).or_else(|| time::instant(&self.recorded_at))
    }
}

named! {
    #[derive(Default)]
    Status {
        Completed = "completed",
        Failed = "failed",
        Aborted = "aborted",
        /// It has no end, and something else began.
        #[default]
        Incomplete = "incomplete",
        /// It has no end, and the input stopped.
        Open = "open",
    }
}

named! {
    UsageBasis {
        Requests = "requests",
        Delta = "delta",
        DeltaAfterGap = "delta_after_gap",
        Reported = "reported",
    }
}

/// Tool calls that await a result at once. Past it, the oldest is no longer listed.
pub const MAX_PENDING: usize = 1024;

/// A tool call with no result.
#[derive(Clone, Default)]
pub struct Pending {
    pub item: ItemSummary,
    pub since: Option<Printable>,
}

/// Counts and sizes over the items of a call or a thread.
#[derive(Default)]
pub struct Tally {
    /// In the order of the types' names.
    pub counts: Vec<(ItemType, u64)>,
    pub command_output_bytes: u64,
    pub agent_message_bytes: u64,
    pub web_search_query_bytes: u64,
    pub serialized_item_bytes: u64,
    pub largest: Vec<ItemSummary>,
}

impl Tally {
    pub fn has_subagents(&self) -> bool {
        self.counts.iter().any(|(kind, _)| *kind == ItemType::CollabToolCall)
    }

    pub fn count(&mut self, kind: &ItemType, count: u64) {
        if let Some((_, sum)) = self.counts.iter_mut().find(|(known, _)| known == kind) {
            *sum = sum.saturating_add(count);
        } else if self.counts.len() >= MAX_ITEM_TYPES && matches!(kind, ItemType::Unlisted(_)) {
            self.count(&ItemType::Other, count);
        } else {
            let place = self.counts.partition_point(|(known, _)| known.as_str() < kind.as_str());
            self.counts.insert(place, (kind.clone(), count));
        }
    }
}

/// The work of other threads that a call caused.
#[derive(Default)]
pub struct Delegated {
    pub threads: u64,
    pub usage: Option<Usage>,
    pub cost: Option<Money>,
    /// One for each thread and model.
    pub parts: Vec<Delegate>,
}

impl Delegated {
    /// All zeros where nothing was delegated. The parts of one thread stand together.
    pub fn of(parts: Vec<Delegate>) -> Delegated {
        let mut sum = Delegate::default();
        parts.iter().for_each(|part| sum.add(part));
        if parts.is_empty() {
            (sum.usage, sum.cost) = (Some(Usage::zero()), Some(Money::ZERO));
        }
        let threads = parts.chunk_by(|a, b| a.thread_id == b.thread_id).count() as u64;
        Delegated { threads, usage: sum.usage, cost: sum.cost, parts }
    }

    /// A line that lists none has its sums as one part.
    pub fn in_parts(&self) -> impl Iterator<Item = Delegate> {
        let whole = Delegate { usage: self.usage, cost: self.cost, ..Delegate::default() };
        self.parts
            .iter()
            .cloned()
            .chain((self.parts.is_empty() && self.threads > 0).then_some(whole))
    }
}

#[derive(Clone, Default)]
pub struct Delegate {
    pub thread_id: Option<Printable>,
    pub role: Option<Role>,
    pub model: Option<Printable>,
    pub usage: Option<Usage>,
    pub requests: Option<Tokens>,
    pub cost: Option<Money>,
    /// As on a call, and on no line.
    pub has_request_summaries: bool,
}

impl Delegate {
    pub fn of_request(usage: Usage, cost: Option<Money>) -> Delegate {
        Delegate { usage: Some(usage), requests: Some(1), cost, ..Delegate::default() }
    }

    pub fn add(&mut self, other: &Delegate) {
        if other.usage.is_some() {
            let sum = if self.usage.is_some() { self.cost } else { Some(Money::ZERO) };
            self.cost = sum.zip(other.cost).map(|(sum, cost)| sum + cost);
        }
        add_known(&mut self.usage, other.usage);
        add_known(&mut self.requests, other.requests);
    }
}
