//! The two ways to divide a thread's bill: into requests, and into charges for what the requests
//! carried. Each way counts every token once.

use std::num::NonZero;
use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Amount, ByCategory, Carried, Category, Figures, ItemKeys, Miss, Money, Reading, Scope, Spend,
    Tariff, Tokens, Usage,
};
use crate::redact::Printable;

/// Consecutive requests that no selection and no grouping can tell apart.
pub struct RequestRun {
    pub scope: Scope,
    /// The time of the first request, and the number of its call.
    pub at: Option<Timestamp>,
    pub call: u64,
    /// This is `None` if the requests have no price.
    pub tariff: Option<Tariff>,
    /// This is false if a sum has counted these requests from another copy of the rollout.
    pub is_counted: bool,
}

/// One model response.
pub struct Request {
    pub run: Arc<RequestRun>,
    /// The numbers of the call and of the request, both from 1 within the rollout.
    pub call: u64,
    pub number: u64,
    pub line: u64,
    pub at: Option<Printable>,
    pub usage: Usage,
    pub cost: Option<Money>,
    pub added_tokens: Option<Tokens>,
    pub miss: Option<Miss>,
    /// This is false if there may have been a miss that the trace cannot show.
    pub knows_miss: bool,
    pub after_compaction: bool,
    pub held: ByCategory,
    /// The origin of what the response waited for, if it did nothing but poll or wait.
    pub waited_for: Option<Printable>,
    /// The thread's highest reading so far in each quota window that the request counts against.
    pub levels: Vec<Reading>,
}

impl Request {
    #[inline]
    pub fn figures(&self) -> Figures {
        Figures::of_spend(&Spend::of_request(self.usage, self.cost))
    }
}

/// What one part of the context cost in one run of requests.
#[derive(Clone)]
pub struct Charge {
    pub run: Arc<RequestRun>,
    pub category: Category,
    pub origin: Option<Printable>,
    pub path: Option<Printable>,
    /// The part's tokens, summed over the requests that sent it.
    pub input: Tokens,
    /// The tokens that the model spent writing it.
    pub output: Tokens,
    pub cost: Option<Money>,
    /// This is true for exactly one charge of each item, so that a sum can count the items.
    pub counts_item: bool,
    pub trimmable: Option<Trimmable>,
    /// The part printed lines of a file that the context held already.
    pub is_reread: bool,
    /// This number tells the parts of one rollout apart. It is `None` for a pool.
    pub part: Option<NonZero<u64>>,
    /// The last charge of a part describes it, if `Wants::described_parts` asks for that.
    pub described: Option<Box<Carried>>,
}

impl Charge {
    #[inline]
    pub fn keys(&self) -> ItemKeys {
        let (origin, path) = (self.origin.clone(), self.path.clone());
        ItemKeys { category: Some(self.category), origin, path }
    }

    #[inline]
    pub fn figures(&self) -> Figures {
        let tokens = Figures::of_tokens(Some(self.input), Some(self.output), self.cost);
        Figures { items: Some(self.counts_item.into()), ..tokens }
    }

    pub fn amount(&self) -> Amount {
        Amount { input: self.input, cost: self.cost }
    }
}

/// The size of a text that a setting of Codex can cut: a tool's result, or AGENTS.md.
#[derive(Clone, Copy)]
pub struct Trimmable {
    pub tokens: u32,
    pub bytes: u32,
    /// How many of the bytes the setting applies to. Of AGENTS.md, only the project's part is cut.
    pub trimmable_bytes: u32,
    /// Codex lets this text exceed the limit on tool output by a fifth.
    pub has_slack: bool,
}
