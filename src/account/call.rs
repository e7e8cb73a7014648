//! The summary of one call.

use std::rc::Rc;

use super::context::Context;
use super::{Named, Tally, Tracked};
use crate::codex::{Name, Outcome, Usage};
use crate::json::Word;
use crate::snapshot::Snapshot;

pub struct Call {
    pub number: u64,
    /// `None` if Codex never started.
    pub source: Option<Source>,
    pub snapshot: Rc<Snapshot>,
    pub thread_id: Option<Name>,
    pub turn_id: Option<Name>,
    pub model: Option<Name>,
    pub started_at: Option<Word>,
    pub ended_at: Option<Word>,
    pub status: Status,
    pub input_text_bytes: Option<u64>,
    pub output_schema_bytes: Option<u64>,
    pub usage: Option<Usage>,
    pub usage_basis: Option<UsageBasis>,
    pub sdk_usage: Option<Usage>,
    /// In a rollout, the thread's running total at the end: what the SDK reports for this call.
    pub last_total: Option<Usage>,
    /// `None` where the trace records no request, which does not prove that none was made.
    pub requests: Option<u64>,
    pub tally: Tally,
    pub pending: Vec<Pending>,
    pub context: Option<Box<Context>>,
    pub skipped_lines: u64,
}

impl Call {
    pub(super) fn new(number: u64, snapshot: Rc<Snapshot>, tally: Tally) -> Call {
        Call {
            number,
            source: None,
            snapshot,
            thread_id: None,
            turn_id: None,
            model: None,
            started_at: None,
            ended_at: None,
            status: Status::Open,
            input_text_bytes: None,
            output_schema_bytes: None,
            usage: None,
            usage_basis: None,
            sdk_usage: None,
            last_total: None,
            requests: None,
            tally,
            pending: Vec::new(),
            context: None,
            skipped_lines: 0,
        }
    }

    pub(super) fn add_request(&mut self, usage: &Usage) {
        usage.add_to(&mut self.usage);
        self.usage_basis = Some(UsageBasis::Requests);
        *self.requests.get_or_insert(0) += 1;
    }

    /// Takes from the rollout's record of this call what the SDK does not report.
    pub fn complete_from(&mut self, recorded: Call) {
        self.turn_id = recorded.turn_id.or(self.turn_id.take());
        self.model = recorded.model.or(self.model.take());
        (self.started_at, self.ended_at) = (recorded.started_at, recorded.ended_at);
        self.input_text_bytes = self.input_text_bytes.or(recorded.input_text_bytes);
        if recorded.usage.is_some() {
            (self.usage, self.usage_basis) = (recorded.usage, recorded.usage_basis);
            (self.requests, self.context) = (recorded.requests, recorded.context);
        }
    }
}

/// Tool calls that await a result at once. Past it, the oldest is no longer listed.
pub const MAX_PENDING: usize = 1024;

/// A tool call with no result.
#[derive(Clone)]
pub struct Pending {
    pub item: Rc<Tracked>,
    pub since: Option<Word>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Sdk,
    Exec,
    Rollout,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Ended(Outcome),
    /// It has no end, and something else began.
    Incomplete,
    /// It has no end, and the input stopped.
    Open,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UsageBasis {
    Requests,
    Delta,
    DeltaAfterGap,
    Reported,
}

impl Named for Source {
    const NAMES: &[(Self, &str)] =
        &[(Self::Sdk, "sdk"), (Self::Exec, "exec"), (Self::Rollout, "rollout")];
}

impl Named for Status {
    const NAMES: &[(Self, &str)] = &[
        (Self::Ended(Outcome::Completed), "completed"),
        (Self::Ended(Outcome::Failed), "failed"),
        (Self::Ended(Outcome::Aborted), "aborted"),
        (Self::Incomplete, "incomplete"),
        (Self::Open, "open"),
    ];
}

impl Named for UsageBasis {
    const NAMES: &[(Self, &str)] = &[
        (Self::Requests, "requests"),
        (Self::Delta, "delta"),
        (Self::DeltaAfterGap, "delta_after_gap"),
        (Self::Reported, "reported"),
    ];
}
