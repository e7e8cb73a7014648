//! The two ways to cut a thread's bill: by request, and by what the requests carried. Each holds
//! every token once.

use std::sync::Arc;

use jiff::Timestamp;

use super::context::{ByCategory, Category, Miss};
use super::money::{Money, Tariff};
use super::quota::Reading;
use super::scope::Scope;
use super::usage::{Tokens, Usage};
use crate::redact::Printable;

/// Consecutive requests that no selection and no grouping can tell apart.
pub struct RequestRun {
    pub scope: Scope,
    /// The time and the call of the first.
    pub at: Option<Timestamp>,
    pub call: u64,
    /// `None` if they are unpriced.
    pub tariff: Option<Tariff>,
    /// This is false if a sum has counted these requests from another copy of the rollout.
    pub is_counted: bool,
}

/// One model response.
pub struct Request {
    pub run: Arc<RequestRun>,
    /// Both from 1, within the rollout.
    pub call: u64,
    pub number: u64,
    pub line: u64,
    pub at: Option<Printable>,
    pub usage: Usage,
    pub cost: Option<Money>,
    pub added_tokens: Option<Tokens>,
    pub miss: Option<Miss>,
    /// If not, there may have been a miss that the trace cannot show.
    pub knows_miss: bool,
    pub after_compaction: bool,
    pub held: ByCategory,
    /// If the response did nothing but poll or wait: the origin of what it waited for.
    pub waited_for: Option<Printable>,
    /// The thread's highest reading so far in each quota window that the request counts against.
    pub levels: Vec<Reading>,
}

/// What one part of the context cost in one period.
#[derive(Clone)]
pub struct Charge {
    pub run: Arc<RequestRun>,
    pub category: Category,
    pub origin: Option<Printable>,
    pub path: Option<Printable>,
    /// Summed over the requests that sent it.
    pub input: Tokens,
    /// What the model spent writing it.
    pub output: Tokens,
    pub cost: Option<Money>,
    /// True of one charge of each item.
    pub counts_item: bool,
    pub trimmable: Option<Trimmable>,
    /// It printed lines of a file that the context held already.
    pub is_reread: bool,
}

/// The size of a text that a setting of Codex can cut: a tool's result, or AGENTS.md.
#[derive(Clone, Copy)]
pub struct Trimmable {
    pub tokens: u32,
    pub bytes: u32,
    /// Codex lets it exceed the limit on tool output by a fifth.
    pub has_slack: bool,
}
