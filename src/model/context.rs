//! What a context held, and how the cache served it.

use std::cmp::Reverse;
use std::ops::{Add, Index, IndexMut};

use serde::Deserialize;

use super::{ItemKeys, ItemSummary, Named, Tokens, bounded_tokens, named};
use crate::bounded::Top;
use crate::redact::Printable;

named! {
    /// The kind of content that tokens in the context came from.
    #[derive(Default)]
    Category {
        Baseline = "baseline",
        Instructions = "instructions",
        AgentsMd = "agents_md",
        Skills = "skills",
        User = "user",
        Assistant = "assistant",
        Reasoning = "reasoning",
        CommandOutput = "command_output",
        ToolOutput = "tool_output",
        WebSearch = "web_search",
        Compaction = "compaction",
        #[default]
        Unexplained = "unexplained",
    }
}

impl Category {
    /// Returns the origin of the category's tokens, if they all have the same one.
    pub fn origin(self) -> Option<&'static str> {
        use Category::*;
        match self {
            AgentsMd => Some("AGENTS.md"),
            User => Some("prompts"),
            Reasoning => Some("reasoning"),
            WebSearch => Some("web search"),
            Compaction => Some("compaction summary"),
            Unexplained => Some("unexplained"),
            Baseline | Instructions | Skills | Assistant | CommandOutput | ToolOutput => None,
        }
    }
}

/// A count of tokens for each category.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ByCategory([Tokens; Category::ALL.len()]);

impl ByCategory {
    pub fn total(&self) -> Tokens {
        self.0.iter().sum()
    }

    pub fn add(&mut self, other: &ByCategory) {
        for (sum, tokens) in self.0.iter_mut().zip(&other.0) {
            *sum += tokens;
        }
    }

    /// Returns the categories that are not 0.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Category, Tokens)> + Clone {
        Category::ALL.iter().copied().zip(self.0.iter().copied()).filter(|entry| entry.1 != 0)
    }
}

impl Index<Category> for ByCategory {
    type Output = Tokens;

    fn index(&self, category: Category) -> &Tokens {
        &self.0[category as usize]
    }
}

impl IndexMut<Category> for ByCategory {
    fn index_mut(&mut self, category: Category) -> &mut Tokens {
        &mut self.0[category as usize]
    }
}

/// The context over a run of requests: one call's, or a whole thread's.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The rollout to which the line numbers in `top` refer.
    pub file: Option<Printable>,
    pub window_tokens: Option<u64>,
    #[serde(deserialize_with = "bounded_tokens")]
    pub first_tokens: Tokens,
    #[serde(deserialize_with = "bounded_tokens")]
    pub peak_tokens: Tokens,
    pub compactions: u64,
    /// The input of the last request.
    #[serde(rename = "held_tokens")]
    pub held: ByCategory,
    /// The input of all the requests.
    #[serde(rename = "carried_tokens")]
    pub carried: ByCategory,
    pub top: Vec<Carried>,
}

impl Context {
    pub fn weight(&self) -> usize {
        size_of::<Self>() + self.top.iter().map(|entry| entry.item.weight()).sum::<usize>()
    }

    /// Appends the context that the same thread had in a later file, and keeps the `places` items
    /// that carried the most tokens.
    pub fn extend(&mut self, mut later: Context, places: usize) {
        for entry in &mut later.top {
            entry.file.clone_from(&later.file);
        }
        let entries = self.top.drain(..).chain(later.top);
        self.top = Top::of(places, entries, |entry| Reverse(entry.carried_tokens()));
        self.window_tokens = later.window_tokens.or(self.window_tokens);
        self.peak_tokens = self.peak_tokens.max(later.peak_tokens);
        self.compactions += later.compactions;
        self.held = later.held;
        self.carried.add(&later.carried);
    }
}

/// What one item cost within a run of requests.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Carried {
    #[serde(flatten)]
    pub item: ItemSummary,
    /// The rollout that holds the item's line, if that is not the file named in `Context::file`.
    pub file: Option<Printable>,
    pub category: Category,
    pub origin: Option<Printable>,
    pub path: Option<Printable>,
    #[serde(deserialize_with = "bounded_tokens")]
    pub tokens: Tokens,
    pub times_sent: u64,
}

impl Carried {
    pub fn keys(&self) -> ItemKeys {
        let Carried { category, origin, path, .. } = self.clone();
        ItemKeys { category: Some(category), origin, path }
    }

    /// Returns the item's tokens, summed over the requests that sent it.
    pub fn carried_tokens(&self) -> Tokens {
        self.tokens.saturating_mul(self.times_sent.into())
    }
}

/// A cache miss: tokens that an earlier request had sent, but that were billed as uncached.
#[derive(Clone, Copy)]
pub struct Miss {
    pub tokens: Tokens,
    /// The likely cause. It is only a hint: the first of the possible causes that fits.
    pub cause: MissCause,
}

named! {
    MissCause {
        Compaction = "compaction",
        ModelChanged = "model_changed",
        EffortChanged = "effort_changed",
        ServiceTierChanged = "service_tier_changed",
        Idle = "idle",
        ReasoningDropped = "reasoning_dropped",
        Unknown = "unknown",
    }
}

/// A sum of misses.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Misses {
    #[serde(rename = "misses")]
    pub count: u64,
    #[serde(rename = "missed_tokens", deserialize_with = "bounded_tokens")]
    pub tokens: Tokens,
}

impl Add for Misses {
    type Output = Misses;

    fn add(self, other: Misses) -> Misses {
        Misses { count: self.count.saturating_add(other.count), tokens: self.tokens + other.tokens }
    }
}
