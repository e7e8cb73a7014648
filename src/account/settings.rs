//! What the accounting is asked for.

use std::sync::Arc;

use crate::model::Snapshot;
use crate::model::time::Calendar;
use crate::prices::Prices;

#[derive(Clone, Default)]
pub struct Settings {
    /// Entries in each ranked list.
    pub top: usize,
    pub preview_chars: usize,
    pub shows_paths: bool,
    /// What a stored line is cut to, where `--top` and `--preview` ask for that.
    pub stored_top: Option<usize>,
    pub stored_preview_chars: Option<usize>,
    /// An older release may have let through what this one hides. Only the filter passes that on.
    pub redacts_stored: bool,
    pub wants: Wants,
    /// What the command line says of every call.
    pub snapshot: Snapshot,
    pub prices: Arc<Prices>,
    /// With one, no period crosses a midnight or a bound.
    pub calendar: Option<Calendar>,
    pub has_period_per_call: bool,
}

/// Calls and warnings are always given. Each other kind of summary is made only if it is wanted.
#[derive(Clone, Copy, Default)]
pub struct Wants {
    pub requests: bool,
    pub items: bool,
    pub charges: bool,
    pub threads: bool,
    pub file_stats: bool,
    /// A rollout's items are ranked over its thread only, and not in each call that has usage.
    pub only_thread_lists: bool,
}
