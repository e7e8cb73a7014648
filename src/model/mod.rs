//! The types that the layers share.
//!
//! The types in [`event`] say what happened in a trace, whatever its format. They still hold text
//! from the trace. All the other types here are summaries, whose text is already redacted.

mod call;
mod context;
pub mod event;
mod gap;
mod group;
mod item;
mod money;
mod name;
mod quota;
mod request;
mod saving;
mod scope;
mod thread;
pub mod time;
mod usage;
mod warning;

pub use call::{
    Call, CallKey, Delegate, Delegated, Links, MAX_PENDING, Pending, Status, Tally, UsageBasis,
    digest,
};
pub use context::{ByCategory, Carried, Category, Context, Miss, MissCause, Misses};
pub use gap::{Gap, Gaps};
pub use group::{Difference, Figures, Group, ItemKeys, Key, Lump, Measure};
pub use item::{ItemCost, ItemLine, ItemSummary, ItemType};
pub use money::{Cost, DEFAULT_TIER, Money, Rates, Tariff, same_tier};
pub(crate) use name::named;
pub use name::{Name, Named};
pub use quota::{Reading, TaskShare, Window, is_same_reset};
pub use request::{Charge, Request, RequestRun, Trimmable};
pub use saving::{Amount, Remedy, Saving, SettingValue, WhatIf};
pub use scope::{File, Folder, Labels, Role, Scope, Snapshot, Source, Workspace};
pub use thread::{FileStats, RolloutEnd, Thread};
pub use usage::{Counter, MAX_STORED_TOKENS, Spend, Tokens, Usage, add_known, bounded_tokens};
pub use warning::{Refusal, Warning};

use jiff::Timestamp;

use crate::json::Extent;
use crate::redact::Printable;

/// One finding of the accounting. Summaries are sent as soon as they are known.
///
/// A rollout with one call of two requests gives, if every kind is wanted:
///
/// ```text
/// Entered, Request, Request, Call, Charge..., Item..., RolloutEnd
/// ```
///
/// Requests and charges are two ways to cut the same bill, and each holds every token once. A sum
/// adds up one or the other, and never the usage of a `Call`. Charges and items come last here
/// because an item costs more with every request that sends it again.
///
/// An SDK call or a stored line gives only `Entered` and `Call`. For a sum, `join/` then finds the
/// call's requests and charges, or else sends a `Lump` in their place.
pub enum Summary {
    /// The summaries that follow belong to this thread. `continues` is true if the thread began in
    /// an earlier file.
    Entered {
        scope: Box<Scope>,
        continues: bool,
    },
    Request(Box<Request>),
    Charge(Charge),
    Lump(Box<Lump>),
    /// A reading of a quota window, and when it was taken.
    Reading(Box<Reading>, Option<Timestamp>),
    Item(Box<ItemLine>),
    Call(Box<Call>),
    RolloutEnd(Box<RolloutEnd>),
    /// The type of a record, and how much of the file it takes.
    Measured(Printable, Extent),
    Warning {
        line: u64,
        warning: Warning,
    },
}

impl Summary {
    /// Returns roughly how many bytes of memory this holds.
    pub fn weight(&self) -> usize {
        let boxed = match self {
            Summary::Call(call) => call.weight(),
            Summary::RolloutEnd(end) => 2 * end.context.as_deref().map_or(0, Context::weight),
            Summary::Item(line) => line.item.weight(),
            Summary::Charge(charge) => charge.described.as_ref().map_or(0, |it| it.item.weight()),
            Summary::Measured(..) => 0,
            _ => size_of::<Request>(),
        };
        size_of::<Summary>() + boxed
    }
}
