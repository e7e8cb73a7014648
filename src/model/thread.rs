//! The summary of one thread.

use std::collections::BTreeMap;

use super::{
    Carried, Context, Counter, Misses, Pending, Reading, Scope, Spend, Status, Tally, Tariff,
    Tokens,
};
use crate::json::Extent;
use crate::redact::Printable;

#[derive(Default)]
pub struct Thread {
    /// Whose tokens these are. The labels, like `status` and `pending`, come from the last call.
    pub scope: Scope,
    pub calls: u64,
    pub status: Option<Status>,
    pub pending: Vec<Pending>,
    pub started_at: Option<Printable>,
    pub ended_at: Option<Printable>,
    pub input_text_bytes: Option<Tokens>,
    pub output_schema_bytes: Option<Tokens>,
    pub spend: Spend,
    pub quota: Option<Vec<Reading>>,
    pub tally: Tally,
    pub misses: Option<Misses>,
    pub rollout: Option<Box<RolloutEnd>>,
    pub file_stats: FileStats,
}

impl Thread {
    /// Returns the thread's cache misses, or `None` if the trace does not report cached tokens.
    pub fn cache(&self) -> Option<Misses> {
        self.spend.usage?.get(Counter::Cached).and(self.misses)
    }
}

/// What is known only once a whole rollout has been read.
pub struct RolloutEnd {
    pub cli_version: Option<Printable>,
    pub originator: Option<Printable>,
    pub parent_thread_id: Option<Printable>,
    pub inherited_calls: u64,
    pub context: Option<Box<Context>>,
    /// The largest items that the context still holds.
    pub held: Vec<Carried>,
    /// An estimate of what has been added since the last request, its own output included.
    pub unsent_tokens: Tokens,
    /// Codex's estimate of the reasoning that came before the last prompt.
    pub earlier_reasoning_tokens: Tokens,
    /// The context has been compacted or rolled back since the last request.
    pub has_shrunk: bool,
    /// The prices of the next request. The model or the tier may have changed since the last one.
    pub next_tariff: Option<Tariff>,
}

/// Why a thread's file is as large as it is.
#[derive(Default)]
pub struct FileStats {
    /// The size of all the records together. Its `watched_bytes` counts the `data:image/` strings.
    pub total: Extent,
    pub by_record: BTreeMap<Printable, u64>,
}
