//! What is wrong with a place in an input. No message quotes the input, which is not redacted.

use std::fmt;

use crate::json::Fault;

#[derive(Clone, Copy)]
pub enum Warning {
    Damaged(Fault),
    Refused(Refusal),
    /// The input could not be read to its end. The cause is reported as an error.
    Unreadable,
    /// The thread is a fork, and nothing marks where the history copied from its parent ends.
    UnmarkedFork,
    /// The running total grew by more than the request that was recorded.
    MissingRequests,
    /// Requests were left out as history copied from a parent thread, but nothing proves that they
    /// were copied.
    DoubtfulInheritance,
    /// Old releases note a reviewer's requests in the reviewed thread as well.
    ReviewRecordedTwice,
}

/// Why a well-formed JSON object was skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Foreign,
    AppServer,
    OwnOutput,
    /// The record is a Turn whose items are not objects.
    FlatItems,
    BadCounter,
    /// One of ctxtrace's own lines, in which a field has the wrong type or which is far too long.
    BadLine,
    HookInput,
}

impl Warning {
    /// Returns whether the problem may have made a sum too low. Text that is no record at all, such
    /// as a log line, holds no usage and does not count.
    pub fn may_hide_usage(self) -> bool {
        use Warning::*;
        match self {
            Damaged(fault) => fault != Fault::NotARecord,
            Refused(refusal) => {
                matches!(refusal, Refusal::FlatItems | Refusal::BadCounter | Refusal::BadLine)
            }
            Unreadable | MissingRequests | DoubtfulInheritance => true,
            UnmarkedFork | ReviewRecordedTwice => false,
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        use Warning::*;
        out.write_str(match self {
            Damaged(Fault::Torn | Fault::Unfinished) => "skipped: the record breaks off",
            Damaged(Fault::Malformed) => "skipped: not valid JSON",
            Damaged(Fault::TooDeep) => "skipped: nested too deeply",
            Damaged(Fault::NotARecord) => "skipped: not a JSON object",
            Refused(Refusal::Foreign) => "skipped: not a Codex record",
            Refused(Refusal::AppServer) => "skipped: an app-server message; give the thread's rollout instead",
            Refused(Refusal::OwnOutput) => "skipped: ctxtrace's own output, of which only call lines can be read again",
            Refused(Refusal::FlatItems) => "skipped: its items are not objects; save a Turn as JSON, not as its repr",
            Refused(Refusal::BadCounter) => "skipped: a token counter is negative, fractional, too large or no number",
            Refused(Refusal::BadLine) => "skipped: a line of ctxtrace's own, with a field of the wrong type or size",
            Refused(Refusal::HookInput) => "this is the input of a Codex hook; name `ctxtrace hook` in hooks.json",
            Unreadable => "the input could not be read to its end",
            UnmarkedFork => "nothing marks where this fork's inherited history ends, so its parent's calls are counted too",
            MissingRequests => "the thread's total shows requests that are not in this input; their tokens are not counted",
            DoubtfulInheritance => "from here, requests are left out as inherited history, and nothing shows where that ends",
            ReviewRecordedTwice => "this review's requests are counted here, and again if the reviewer's own rollout is read",
        })
    }
}
