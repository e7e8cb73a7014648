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

/// Consecutive requests that have the same value for every key, and so are always selected and
/// grouped together.
pub struct RequestRun {
    pub scope: Scope,
    /// The time of the first request, and the number of its call.
    pub at: Option<Timestamp>,
    pub call: u64,
    /// The prices that apply to the requests, or `None` if they have no price.
    pub tariff: Option<Tariff>,
    /// Whether a sum should count these requests. It is false if they were already counted from
    /// another copy of the rollout.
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
    /// Whether `miss` is reliable. It is false if the trace could not have shown a cache miss.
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

/// What one part of the context, such as a message or a tool's result, cost over one run of
/// requests.
#[derive(Clone)]
pub struct Charge {
    pub run: Arc<RequestRun>,
    pub category: Category,
    pub origin: Option<Printable>,
    pub path: Option<Printable>,
    /// The part's tokens, summed over the requests that sent it.
    pub input: Tokens,
    /// The output tokens that the model spent on writing the part.
    pub output: Tokens,
    pub cost: Option<Money>,
    /// Whether this charge adds one to the count of items. Exactly one charge of each item does.
    pub counts_item: bool,
    pub trimmable: Option<Trimmable>,
    /// Whether the part is output that repeats lines of a file that the context already held.
    pub is_reread: bool,
    /// A number that identifies the part within its rollout. It is `None` for a pool, which holds
    /// the tokens of a category that are not tracked part by part.
    pub part: Option<NonZero<u64>>,
    /// A description of the part's item. Only the part's last charge has one, and only if
    /// `Wants::described_parts` asks for it.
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
