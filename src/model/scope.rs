//! Whose tokens they are: all that a request can be selected or grouped by, but for its time.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::named::named;
use crate::redact::Printable;

pub type Labels = Arc<BTreeMap<Printable, Printable>>;

#[derive(Clone, Default, PartialEq)]
pub struct Scope {
    /// `None` if Codex never started.
    pub source: Option<Source>,
    /// `None` for stdin.
    pub file: Option<Printable>,
    pub labels: Labels,
    pub thread_id: Option<Printable>,
    pub project: Option<Printable>,
    pub role: Option<Role>,
    pub task_id: Option<Printable>,
    pub model: Option<Printable>,
    pub effort: Option<Printable>,
    pub service_tier: Option<Printable>,
}

named! {
    Source {
        Sdk = "sdk",
        Exec = "exec",
        Rollout = "rollout",
    }
}

named! {
    Role {
        Main = "main",
        Subagent = "subagent",
        Review = "review",
        ApprovalReview = "approval_review",
    }
}
