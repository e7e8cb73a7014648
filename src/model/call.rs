//! The summary of one call.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::event::CallEnd;
use super::{
    Context, ItemSummary, ItemType, Misses, Money, Reading, Role, Scope, Spend, Usage, Workspace,
    named, time,
};
use crate::redact::Printable;

/// The number of distinct types in one tally. Items of further unlisted types count as `other`.
const MAX_ITEM_TYPES: usize = 64;
/// The number of tool calls that can await a result at once. Older ones are no longer listed.
pub const MAX_PENDING: usize = 1024;

/// One prompt and all that it caused. The fields are those of the call line.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Call {
    #[serde(rename = "call")]
    pub number: u64,
    /// Whose tokens these are. The model, effort and service tier are those of the last request.
    #[serde(flatten)]
    pub scope: Scope,
    pub turn_id: Option<Printable>,
    pub started_at: Option<Printable>,
    pub ended_at: Option<Printable>,
    /// When the call's snapshot (the record written just before the call was made) was taken.
    pub recorded_at: Option<Printable>,
    pub status: Status,
    /// The agent's code for why the call failed.
    pub error: Option<Printable>,
    pub input_text_bytes: Option<u64>,
    pub output_schema_bytes: Option<u64>,
    pub workspace: Option<Arc<Workspace>>,
    #[serde(flatten)]
    pub spend: Spend,
    pub usage_basis: Option<UsageBasis>,
    pub sdk_usage: Option<Usage>,
    pub delegated: Option<Box<Delegated>>,
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(rename = "pending_tool_calls")]
    pub pending: Vec<Pending>,
    pub context: Option<Box<Context>>,
    /// The call's cache misses, or `None` if the trace does not say how many tokens were cached.
    pub cache: Option<Misses>,
    pub quota: Option<Vec<Reading>>,
    pub skipped_lines: u64,

    /// The line that this call was read from, if the input was ctxtrace's own output.
    #[serde(skip)]
    pub stored_line: Option<Box<[u8]>>,
    #[serde(skip)]
    pub links: Links,
}

/// What `join/` needs to tie a call to other records of the same work. It is never printed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Links {
    pub key: Option<CallKey>,
    /// The call was read from its own rollout, and not from a stream or a line.
    pub is_from_rollout: bool,
    /// Whether the call's requests and charges reach a sum separately, so that the sum must not add
    /// the call's usage as well.
    pub has_requests: bool,
    /// The requests of the work that the call delegated are sent as summaries of their own.
    pub has_delegated_requests: bool,
    /// Whether the usage is the first running total that the input shows for this thread. Such a
    /// total may include earlier calls.
    pub is_first_total: bool,
    /// The cost comes from a stored line, so it is at the prices of the run that wrote the line.
    pub has_stored_cost: bool,
    /// The thread's running total when the call ended, which is what an SDK reports for the call.
    pub running_total: Option<Usage>,
    /// A digest of the start of the error message, which tells failed calls apart.
    pub error_digest: Option<u64>,
    /// The id of the main thread's turn that caused this call.
    pub root_turn_id: Option<Printable>,
    /// The call asked a reviewer, which has a thread of its own, to do the work.
    pub is_review: bool,
    pub agents_started: u64,
    /// The approval reviews that the call caused, as its own rollout notes them.
    pub approval_reviews: Option<Box<Delegate>>,
}

/// Identifies a call. Every copy of the call has the same key, in whichever input it is found.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CallKey(u64);

/// Returns a 64-bit hash that stands in for `value` where only equality matters.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl CallKey {
    pub fn of(identity: impl Hash) -> CallKey {
        CallKey(digest(identity))
    }
}

impl Call {
    pub fn add_request(&mut self, usage: &Usage, cost: Option<Money>) {
        self.spend.add(&Spend::of_request(*usage, cost));
        self.usage_basis = Some(UsageBasis::Requests);
    }

    /// Copies the fields that are known only at the end of the call.
    pub fn end_with(&mut self, end: CallEnd) {
        self.status = end.status;
        self.error = end.error.map(|code| code.redacted());
        self.turn_id = end.turn_id.map(|id| id.redacted());
        self.started_at = end.started_at;
        self.ended_at = end.ended_at;
        self.input_text_bytes = self.input_text_bytes.or(end.prompt_bytes);
        self.output_schema_bytes = end.schema_bytes;
        let approval_reviews = self.links.approval_reviews.take();
        self.links = Links { key: self.links.key, approval_reviews, ..end.links };
    }

    /// Returns when the call began. An SDK reports no times, so the time of the snapshot that was
    /// taken before the call is the fallback.
    pub fn began(&self) -> Option<Timestamp> {
        time::instant(&self.started_at).or_else(|| time::instant(&self.recorded_at))
    }

    /// Returns the cost of the call together with the work that it delegated.
    pub fn total_cost(&self) -> Option<Money> {
        let delegated = self.delegated.as_ref()?.cost?;
        Some(self.spend.cost.or(self.spent_nothing().then_some(Money::ZERO))? + delegated)
    }

    /// Returns the key that all copies of this call share, or `None` if nothing identifies the
    /// call.
    pub fn key(&self) -> Option<CallKey> {
        self.links.key.or_else(|| self.key_in(&self.scope))
    }

    /// Computes the key that the call has in the thread of `scope`. The key is a digest of the
    /// thread id and the turn id. Without a unique turn id, other fields are used, such as the
    /// start time or the running total.
    pub fn key_in(&self, scope: &Scope) -> Option<CallKey> {
        let thread = &scope.thread_id;
        let turn = self.turn_id.as_ref().filter(|id| time::of_uuid(id.as_bytes()).is_some());
        let total = self.sdk_usage.and_then(Usage::digest_unless_zero);
        let key = if turn.is_some() {
            digest((thread, turn))
        } else if thread.is_none() {
            digest((self.recorded_at.as_ref()?, &scope.labels, self.number, total))
        } else if scope.is_rollout() {
            digest((thread, &self.started_at, self.number))
        } else if total.is_some() {
            digest((thread, total))
        } else {
            let place = (&self.turn_id, &self.started_at, &self.recorded_at, self.number);
            digest((thread, place, self.tally.serialized_item_bytes, self.links.error_digest))
        };
        Some(CallKey(key))
    }

    /// Returns a digest of the thread's running total when the call ended, as an SDK reported it or
    /// as the rollout recorded it.
    pub fn total_digest(&self) -> Option<u64> {
        self.sdk_usage.or(self.links.running_total).and_then(Usage::digest_unless_zero)
    }

    /// Returns the reset time of each quota window that the call has a reading of.
    pub fn quota_resets(&self) -> Vec<Timestamp> {
        self.quota.iter().flatten().map(|reading| reading.resets_at).collect()
    }

    /// Returns whether the trace shows the end of the call. If it does not, another copy of the
    /// call may be more complete.
    pub fn has_ended(&self) -> bool {
        !matches!(self.status, Status::Open | Status::Incomplete)
    }

    /// Returns whether the call has no usage because it spent nothing itself: it made no request,
    /// or a reviewer did all the work.
    pub fn spent_nothing(&self) -> bool {
        let mut parts = self.delegated.iter().flat_map(|delegated| &delegated.parts);
        let has_reviewer = parts.any(|part| part.role == Some(Role::Review));
        self.spend.usage.is_none()
            && (self.links.is_review || has_reviewer || self.made_no_request())
    }

    /// Returns whether the call was refused, or interrupted before the model said anything.
    ///
    /// A call with no start time never qualifies, because only a trace with times records every
    /// request. Nor does a completed call with no prompt: that is a compaction, whose request some
    /// releases do not record.
    pub fn made_no_request(&self) -> bool {
        let is_from_the_model = |kind: &ItemType| {
            !matches!(kind, ItemType::UserMessage | ItemType::InjectedContext)
                && kind.as_str() != "error"
        };
        let was_given_nothing = self.tally.counts.is_empty() && self.input_text_bytes.is_none();
        self.spend.usage.is_none()
            && self.has_ended()
            && self.started_at.is_some()
            && self.skipped_lines == 0
            && self.pending.is_empty()
            && !self.tally.counts.iter().any(|(kind, _)| is_from_the_model(kind))
            && !(self.status == Status::Completed && was_given_nothing)
    }

    /// Returns roughly how many bytes of memory this holds.
    pub fn weight(&self) -> usize {
        let listed = self.pending.iter().map(|tool| &tool.item).chain(&self.tally.largest);
        let items: usize = listed.map(ItemSummary::weight).sum();
        let context = self.context.as_deref().map_or(0, Context::weight);
        let line = self.stored_line.as_ref().map_or(0, |line| 2 * line.len());
        size_of::<Self>() + items + context + line
    }
}

named! {
    #[derive(Default)]
    Status {
        Completed = "completed",
        Failed = "failed",
        Aborted = "aborted",
        /// The trace shows no end for the call, and goes on to something else.
        #[default]
        Incomplete = "incomplete",
        /// The input stopped before the call ended, so the call may still be running.
        Open = "open",
    }
}

named! {
    /// How a call's usage is known, from the most certain to the least.
    UsageBasis {
        Requests = "requests",
        Delta = "delta",
        DeltaAfterGap = "delta_after_gap",
        Reported = "reported",
    }
}

/// A tool call that has no result.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Pending {
    #[serde(flatten)]
    pub item: ItemSummary,
    pub since: Option<Printable>,
}

/// Counts and sizes over the items of a call or a thread.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// The number of items of each type, sorted by the type's name.
    #[serde(rename = "item_counts", deserialize_with = "crate::lines::pairs")]
    pub counts: Vec<(ItemType, u64)>,
    pub command_output_bytes: u64,
    pub agent_message_bytes: u64,
    pub web_search_query_bytes: u64,
    pub serialized_item_bytes: u64,
    #[serde(rename = "top_items")]
    pub largest: Vec<ItemSummary>,
}

impl Tally {
    pub fn count_of(&self, kind: &ItemType) -> u64 {
        self.counts.iter().find(|(known, _)| known == kind).map_or(0, |(_, count)| *count)
    }

    pub fn has_subagents(&self) -> bool {
        self.count_of(&ItemType::CollabToolCall) > 0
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

/// The work that a call caused in other threads.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Delegated {
    pub threads: u64,
    pub usage: Option<Usage>,
    #[serde(rename = "cost_usd")]
    pub cost: Option<Money>,
    /// The same work, divided by thread and model.
    pub parts: Vec<Delegate>,
}

impl Delegated {
    /// Sums `parts`, in which the parts of each thread must be adjacent. With no parts, the usage
    /// and the cost are zero, and not unknown.
    pub fn of(parts: Vec<Delegate>) -> Delegated {
        let mut sum = if parts.is_empty() { Spend::zero() } else { Spend::default() };
        for part in &parts {
            sum.add(&part.spend);
        }
        let threads = parts.chunk_by(|a, b| a.thread_id == b.thread_id).count() as u64;
        Delegated { threads, usage: sum.usage, cost: sum.cost, parts }
    }
}

/// What one thread spent, with one model, on behalf of a call.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Delegate {
    pub thread_id: Option<Printable>,
    pub role: Option<Role>,
    pub model: Option<Printable>,
    #[serde(flatten)]
    pub spend: Spend,
}

impl Delegate {
    /// Adds this to the part with the same thread and model, or else to the end of `parts`.
    pub fn add_to(self, parts: &mut Vec<Delegate>) {
        let is_same =
            |part: &&mut Delegate| part.thread_id == self.thread_id && part.model == self.model;
        match parts.iter_mut().rfind(is_same) {
            Some(part) => part.spend.add(&self.spend),
            None => parts.push(self),
        }
    }
}
