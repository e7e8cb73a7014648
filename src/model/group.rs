//! Sums by key, and the difference between two of them.

use super::money::Money;
use super::usage::{Counter, Tokens, Usage, add_known};
use crate::redact::Printable;

/// What tokens can be grouped by.
#[derive(Clone, PartialEq)]
pub enum Key {
    Day,
    Month,
    Model,
    Effort,
    ServiceTier,
    Project,
    Role,
    Thread,
    Task,
    Label(Printable),
    Category,
    Origin,
    Path,
}

impl Key {
    pub const NAMED: [(Key, &str); 12] = [
        (Key::Day, "day"),
        (Key::Month, "month"),
        (Key::Model, "model"),
        (Key::Effort, "effort"),
        (Key::ServiceTier, "service_tier"),
        (Key::Project, "project"),
        (Key::Role, "role"),
        (Key::Thread, "thread"),
        (Key::Task, "task"),
        (Key::Category, "category"),
        (Key::Origin, "origin"),
        (Key::Path, "path"),
    ];

    pub fn parse(name: &str) -> Option<Key> {
        let label = name.strip_prefix("label.").filter(|label| !label.is_empty());
        let named = || Key::NAMED.into_iter().find(|key| key.1 == name).map(|key| key.0);
        label.map(|label| Key::Label(Printable::trusted(label))).or_else(named)
    }

    pub fn name(&self) -> Printable {
        match self {
            Key::Label(label) => Printable::trusted(&format!("label.{label}")),
            key => {
                Printable::trusted(Key::NAMED.iter().find(|it| it.0 == *key).map_or("", |it| it.1))
            }
        }
    }

    /// If so, it divides a request, and its figures are estimates.
    pub fn is_of_items(&self) -> bool {
        matches!(self, Key::Category | Key::Origin | Key::Path)
    }
}

/// Each is the sum of what is known, and `None` only if nothing is.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub cost: Option<Money>,
    pub input: Option<Tokens>,
    pub cached: Option<Tokens>,
    pub output: Option<Tokens>,
    pub requests: Option<Tokens>,
    pub items: Option<Tokens>,
    /// Of the input and the output: what `cost` leaves out.
    pub unpriced_tokens: Tokens,
    /// What the counts of tokens leave out.
    pub calls_without_usage: u64,
}

impl Figures {
    pub fn of_tokens(
        input: Option<Tokens>,
        output: Option<Tokens>,
        cost: Option<Money>,
    ) -> Figures {
        let unpriced_tokens = cost.map_or(input.unwrap_or(0) + output.unwrap_or(0), |_| 0);
        Figures { cost, input, output, unpriced_tokens, ..Figures::default() }
    }

    pub fn of_usage(
        usage: Option<&Usage>,
        cost: Option<Money>,
        requests: Option<Tokens>,
    ) -> Figures {
        let Some(usage) = usage else {
            return Figures { calls_without_usage: 1, ..Figures::default() };
        };
        let tokens =
            Figures::of_tokens(usage.get(Counter::Input), usage.get(Counter::Output), cost);
        Figures { cached: usage.get(Counter::Cached), requests, ..tokens }
    }

    pub fn add(&mut self, other: &Figures) {
        add_known(&mut self.cost, other.cost);
        add_known(&mut self.input, other.input);
        add_known(&mut self.cached, other.cached);
        add_known(&mut self.output, other.output);
        add_known(&mut self.requests, other.requests);
        add_known(&mut self.items, other.items);
        self.unpriced_tokens += other.unpriced_tokens;
        self.calls_without_usage += other.calls_without_usage;
    }

    /// The costlier is the greater. What has no price goes by its tokens.
    pub fn size(&self) -> (Money, Tokens) {
        (self.cost.unwrap_or_default(), self.input.unwrap_or(0))
    }
}

pub struct Group {
    /// One for each key.
    pub values: Vec<Option<Printable>>,
    pub figures: Box<Figures>,
}

/// One group in two runs.
pub struct Difference {
    pub values: Vec<Option<Printable>>,
    /// `None` where that run lacks the group.
    pub old: Option<Figures>,
    pub new: Option<Figures>,
    /// Whether each run is known well enough to say that what it lacks is 0.
    pub is_comparable: bool,
}

impl Difference {
    /// A run that lacks the group spent nothing on it.
    pub fn sides(&self) -> [Figures; 2] {
        let nothing = Figures::of_tokens(Some(0), Some(0), Some(Money::ZERO));
        let absent = if self.is_comparable { nothing } else { Figures::default() };
        [self.old.unwrap_or(absent), self.new.unwrap_or(absent)]
    }

    pub fn input_change(&self) -> Option<f64> {
        self.change(|side| Some(side.input? as f64))
    }

    pub fn output_change(&self) -> Option<f64> {
        self.change(|side| Some(side.output? as f64))
    }

    pub fn cost_change(&self) -> Option<f64> {
        self.change(|side| side.cost.filter(|_| side.unpriced_tokens == 0).map(Money::dollars))
    }

    /// In percent, to one decimal.
    fn change(&self, figure: impl Fn(&Figures) -> Option<f64>) -> Option<f64> {
        self.old.filter(|_| self.is_comparable)?;
        let [old, new] =
            self.sides().map(|side| figure(&side).filter(|_| side.calls_without_usage == 0));
        let (old, new) = old.zip(new)?;
        let ratio = if old == new { 0.0 } else { (new - old) / old.abs() };
        ratio.is_finite().then(|| (ratio * 1000.0).round() / 10.0)
    }
}
