//! The words that all layers share.
//!
//! [`event`] is what a decoder says of a record, whatever its format or release. It still holds
//! text from the trace. The rest are summaries: plain, owned and already redacted.

mod call;
mod context;
pub mod event;
mod group;
mod item;
mod item_line;
pub mod message;
mod money;
mod name;
mod named;
mod request;
mod saving;
mod scope;
mod snapshot;
mod thread;
pub mod time;
mod usage;
mod warning;

pub use call::{Call, Delegate, Delegated, MAX_PENDING, Pending, Status, Tally, UsageBasis};
pub use context::{ByCategory, Carried, Category, Context, Miss, MissCause, Misses};
pub use group::{Difference, Figures, Group, Key};
pub use item::{ItemSummary, ItemType};
pub use item_line::{ItemCost, ItemLine};
pub use money::{Cost, DEFAULT_TIER, Money, Rates, Tariff, same_tier};
pub use name::Name;
pub use named::Named;
pub use request::{Charge, Request, RequestRun, Trimmable};
pub use saving::{Amount, Remedy, Saving, SettingValue, WhatIf};
pub use scope::{Labels, Role, Scope, Source};
pub use snapshot::{File, Folder, Snapshot, Workspace};
pub use thread::{FileStats, RolloutEnd, Thread};
pub use usage::{Counter, Tokens, Usage, add_known};
pub use warning::{Refusal, Warning};

use crate::json::Extent;
use crate::redact::Printable;

/// What the accounting says of an input, in the order in which it becomes known.
pub enum Summary {
    /// What follows belongs to this thread. If it `continues`, it began in an earlier file.
    Entered {
        scope: Box<Scope>,
        continues: bool,
    },
    Request(Box<Request>),
    Charge(Charge),
    Item(Box<ItemLine>),
    /// An item of a record that is still being read. It counts once it is [`Self::Confirmed`].
    UnconfirmedItem(Box<ItemLine>),
    /// Whether the record of the unconfirmed items was whole.
    Confirmed(bool),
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
    /// About how much memory this holds.
    pub fn weight(&self) -> usize {
        size_of::<Summary>()
            + match self {
                Summary::Call(call) => call.weight(),
                Summary::RolloutEnd(end) => 2 * end.context.as_deref().map_or(0, Context::weight),
                Summary::Item(line) | Summary::UnconfirmedItem(line) => line.item.weight(),
                Summary::Request(_) | Summary::Entered { .. } => size_of::<Request>(),
                _ => 0,
            }
    }
}

const _: () = {
    const fn is_plain_data<T: Send + 'static>() {}
    is_plain_data::<Summary>();
};
