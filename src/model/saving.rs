//! What a change would have saved: an upper bound.

use super::money::Money;
use super::name::named;
use super::usage::Tokens;
use crate::redact::Printable;

named! {
    /// Three settings of Codex, and three habits.
    Remedy {
        OutputLimit = "tool_output_token_limit",
        CompactionLimit = "model_auto_compact_token_limit",
        DocLimit = "project_doc_max_bytes",
        Polling = "polling",
        Rereading = "rereading",
        CacheMisses = "cache_misses",
    }
}

pub struct Saving {
    pub remedy: Remedy,
    /// A setting's.
    pub value: Option<u64>,
    pub is_asked_for: bool,
    pub input: Tokens,
    pub cost: Option<Money>,
    /// Of the cost, or of the input where nothing is priced.
    pub share: Option<f64>,
    /// The origin, file or cause that has the largest part in it.
    pub largest: Option<Printable>,
}
