//! The summary of one call.

use std::rc::Rc;

use super::context::Context;
use super::{Tally, Tracked};
use crate::codex::{Name, Outcome, Usage};
use crate::json::Word;

pub struct Call {
    pub number: u64,
    pub source: Source,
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
    /// `None` where the trace records no request, which does not prove that none was made.
    pub requests: Option<u64>,
    pub tally: Tally,
    pub pending: Vec<Pending>,
    pub context: Option<Box<Context>>,
    pub skipped_lines: u64,
}

impl Call {
    pub(super) fn new(number: u64, source: Source, thread_id: Option<Name>, tally: Tally) -> Call {
        Call {
            number,
            source,
            thread_id,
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
            requests: None,
            tally,
            pending: Vec::new(),
            context: None,
            skipped_lines: 0,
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
