//! Sums by key, and the difference between two of them.

use jiff::Timestamp;

use super::{Category, Counter, Gap, Money, Scope, Spend, Tokens, add_known};
use crate::bounded::Sum;
use crate::redact::Printable;

/// What tokens can be grouped and selected by.
#[derive(Clone, PartialEq)]
pub enum Key {
    Day,
    Week,
    Month,
    Model,
    Effort,
    ServiceTier,
    Project,
    Repository,
    Branch,
    Role,
    Task,
    Thread,
    Call,
    Input,
    Label(Printable),
    Category,
    Origin,
    Path,
    /// A quota window. It can select tokens but cannot group them, because one request counts
    /// against several windows.
    Window,
}

impl Key {
    const NAMED: [(Key, &str); 18] = [
        (Key::Day, "day"),
        (Key::Week, "week"),
        (Key::Month, "month"),
        (Key::Model, "model"),
        (Key::Effort, "effort"),
        (Key::ServiceTier, "service_tier"),
        (Key::Project, "project"),
        (Key::Repository, "repository"),
        (Key::Branch, "branch"),
        (Key::Role, "role"),
        (Key::Task, "task"),
        (Key::Thread, "thread"),
        (Key::Call, "call"),
        (Key::Input, "input"),
        (Key::Category, "category"),
        (Key::Origin, "origin"),
        (Key::Path, "path"),
        (Key::Window, "window"),
    ];

    /// Returns the names of the keys that `is_wanted` accepts. Labels are not among them.
    pub fn names(is_wanted: fn(&Key) -> bool) -> Vec<&'static str> {
        Key::NAMED.into_iter().filter(|(key, _)| is_wanted(key)).map(|(_, name)| name).collect()
    }

    pub fn can_group(&self) -> bool {
        *self != Key::Window
    }

    pub fn parse(name: &str) -> Option<Key> {
        match name.strip_prefix("label.") {
            Some("") => None,
            Some(label) => Some(Key::Label(Printable::trusted(label))),
            None => Key::NAMED.into_iter().find(|(_, known)| *known == name).map(|(key, _)| key),
        }
    }

    pub fn name(&self) -> Printable {
        if let Key::Label(label) = self {
            return Printable::trusted(&format!("label.{label}"));
        }
        let named = Key::NAMED.iter().find(|(key, _)| key == self);
        Printable::trusted(named.map_or("", |(_, name)| name))
    }

    /// Returns whether the key divides a request among its items, which makes its figures
    /// estimates.
    pub fn is_of_items(&self) -> bool {
        matches!(self, Key::Category | Key::Origin | Key::Path)
    }
}

/// The values of the three item keys.
#[derive(Default)]
pub struct ItemKeys {
    pub category: Option<Category>,
    pub origin: Option<Printable>,
    pub path: Option<Printable>,
}

/// Usage whose individual requests are not known, for example because no rollout was found. A sum
/// takes a lump in place of both the requests and the charges.
#[derive(Default)]
pub struct Lump {
    pub scope: Scope,
    pub at: Option<Timestamp>,
    pub call: u64,
    pub figures: Figures,
    /// The same tokens, divided among items as far as that is known.
    pub shares: Vec<(ItemKeys, Figures)>,
    pub gaps: Vec<Gap>,
    /// The part of the cost that a stored line stated, at the prices of the run that wrote it.
    pub stored_cost: Money,
}

/// The cost and the counts of a group. Each is the sum of the values that are known, and is `None`
/// only if no value is.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub cost: Option<Money>,
    pub input: Option<Tokens>,
    pub cached: Option<Tokens>,
    pub uncached: Option<Tokens>,
    pub output: Option<Tokens>,
    pub requests: Option<Tokens>,
    pub items: Option<Tokens>,
    /// The input and output tokens that `cost` leaves out.
    pub unpriced_tokens: Tokens,
    /// The number of calls with no recorded usage, which the token counts therefore leave out.
    pub calls_without_usage: u64,
    /// The number of main threads' calls that have usage. Like `failed_calls`, it is `None` in a
    /// sum of items, since one call is spread over many items.
    pub calls: Option<u64>,
    pub failed_calls: Option<u64>,
}

impl Figures {
    pub fn of_tokens(
        input: Option<Tokens>,
        output: Option<Tokens>,
        cost: Option<Money>,
    ) -> Figures {
        let tokens = input.unwrap_or(0) + output.unwrap_or(0);
        let unpriced_tokens = if cost.is_some() { 0 } else { tokens };
        Figures { cost, input, output, unpriced_tokens, ..Figures::default() }
    }

    pub fn of_spend(spend: &Spend) -> Figures {
        let Some(usage) = &spend.usage else {
            return Figures { calls_without_usage: 1, ..Figures::default() };
        };
        Figures {
            cached: usage.get(Counter::Cached),
            uncached: usage.uncached(),
            requests: spend.requests.map(Tokens::from),
            calls: Some(0),
            failed_calls: Some(0),
            ..Figures::of_tokens(usage.get(Counter::Input), usage.get(Counter::Output), spend.cost)
        }
    }

    /// Replaces unknown figures with zeros if the sum holds only calls that made no request. Use it
    /// only on a finished sum: a zero cost added earlier would make unpriced usage seem free.
    pub fn or_zero(self) -> Figures {
        if self.calls.is_none()
            || self.input.or(self.output).is_some()
            || self.calls_without_usage > 0
        {
            return self;
        }
        Figures { failed_calls: self.failed_calls, ..Figures::of_spend(&Spend::zero()) }
    }
}

impl Sum for Figures {
    type Size = (Money, Tokens);

    fn add(&mut self, other: &Figures) {
        add_known(&mut self.cost, other.cost);
        add_known(&mut self.input, other.input);
        add_known(&mut self.cached, other.cached);
        add_known(&mut self.uncached, other.uncached);
        add_known(&mut self.output, other.output);
        add_known(&mut self.requests, other.requests);
        add_known(&mut self.items, other.items);
        add_known(&mut self.calls, other.calls);
        add_known(&mut self.failed_calls, other.failed_calls);
        self.unpriced_tokens += other.unpriced_tokens;
        self.calls_without_usage += other.calls_without_usage;
    }

    /// Figures are ranked by their cost, and by their tokens where they have no price.
    fn size(&self) -> (Money, Tokens) {
        (self.cost.unwrap_or_default(), self.input.unwrap_or(0))
    }
}

pub struct Group {
    /// The values that identify the group, one for each of the table's keys.
    pub values: Vec<Option<Printable>>,
    pub figures: Box<Figures>,
}

/// The figures of one group in the old run and in the new run of a comparison.
pub struct Difference {
    pub values: Vec<Option<Printable>>,
    /// The figures in the old run. Like `new`, this is `None` if that run lacks the group.
    pub old: Option<Figures>,
    pub new: Option<Figures>,
    /// Neither run has a gap that could have hidden some of this group.
    pub is_comparable: bool,
}

/// A function that picks the number to compare, such as the cost, out of a group's figures.
pub type Measure = fn(&Figures) -> Option<f64>;

impl Difference {
    pub const INPUT: Measure = |side| Some(side.input? as f64);
    pub const UNCACHED: Measure = |side| Some(side.uncached? as f64);
    pub const OUTPUT: Measure = |side| Some(side.output? as f64);
    pub const COST: Measure =
        |side| side.cost.filter(|_| side.unpriced_tokens == 0).map(Money::dollars);

    /// Returns the old and the new figures. A run that is known to lack the group spent nothing.
    pub fn sides(&self) -> [Figures; 2] {
        let is_of_requests = self.old.or(self.new).is_some_and(|side| side.calls.is_some());
        let absent = match (self.is_comparable, is_of_requests) {
            (true, true) => Figures::of_spend(&Spend::zero()),
            (true, false) => Figures::of_tokens(Some(0), Some(0), Some(Money::ZERO)),
            (false, _) => Figures::default(),
        };
        [self.old.unwrap_or(absent), self.new.unwrap_or(absent)]
    }

    /// Returns whether either run may be missing usage, so that a script should not rely on the
    /// change between them.
    pub fn has_gap(&self) -> bool {
        !self.is_comparable || self.sides().iter().any(|side| side.calls_without_usage > 0)
    }

    /// Returns the change in percent, to one decimal, or `None` if a gap makes it doubtful.
    pub fn change(&self, measure: impl Fn(&Figures) -> Option<f64>) -> Option<f64> {
        self.apparent_change(measure).filter(|_| !self.has_gap())
    }

    /// Returns a function that gives `measure` per call, or `None` for figures with no calls.
    pub fn per_call(measure: Measure) -> impl Fn(&Figures) -> Option<f64> {
        move |side| Some(measure(side)? / side.calls.filter(|&calls| calls > 0)? as f64)
    }

    /// Returns the change in percent, to one decimal, even if a gap makes it doubtful.
    pub fn apparent_change(&self, measure: impl Fn(&Figures) -> Option<f64>) -> Option<f64> {
        let old = measure(self.old.as_ref()?)?;
        let new = measure(&self.sides()[1])?;
        let ratio = if old == new { 0.0 } else { (new - old) / old.abs() };
        ratio.is_finite().then(|| (ratio * 1000.0).round() / 10.0)
    }
}
