//! Looks up the value of a key (such as the model or the day) for some tokens, and decides whether
//! `--where`, `--since` and `--until` select those tokens.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use crate::model::time::{self, Calendar};
use crate::model::{Call, ItemKeys, Key, Lump, Named, RequestRun, Scope, is_same_reset, same_tier};
use crate::redact::Printable;

/// The number of links that are followed from a child to its task. Codex allows a few levels, and
/// damaged headers may form a circle.
const MAX_DEPTH: usize = 32;
/// The number of values that are named when a selection matches nothing.
const MAX_EXAMPLES: usize = 6;

/// Whose tokens they are, and when they were spent.
#[derive(Clone, Copy)]
pub struct Spender<'a> {
    pub scope: &'a Scope,
    pub at: Option<Timestamp>,
    pub call: u64,
}

impl Spender<'_> {
    pub fn of_run(run: &RequestRun) -> Spender<'_> {
        Spender { scope: &run.scope, at: run.at, call: run.call }
    }

    pub fn of_lump(lump: &Lump) -> Spender<'_> {
        Spender { scope: &lump.scope, at: lump.at, call: lump.call }
    }

    pub fn of_call(call: &Call) -> Spender<'_> {
        Spender { scope: &call.scope, at: call.began(), call: call.number }
    }
}

/// One `--where` condition: a key, and its value as the user typed it. `None` selects the tokens
/// that have no value for the key.
pub type Condition = (Key, Option<Printable>);

/// Writes a condition as `--where` takes it.
pub fn written((key, value): &Condition) -> String {
    format!("{}={}", key.name(), value.as_ref().map_or("null", Printable::as_str))
}

pub struct Selection {
    pub calendar: Calendar,
    /// The `--where` conditions. Tokens are selected if, for each key that is named, they match at
    /// least one of the values given for it.
    conditions: Vec<Condition>,
    /// The thread that each child's header names as its task. In old releases that is its parent.
    parents: HashMap<Printable, Printable>,
    /// For each condition, some values that its key has had, to show if nothing matches. An entry
    /// becomes `None` once its condition has matched.
    examples: Vec<Option<BTreeSet<Printable>>>,
}

impl Selection {
    pub fn new(calendar: Calendar, conditions: Vec<Condition>) -> Selection {
        let examples = vec![Some(BTreeSet::new()); conditions.len()];
        Selection { calendar, conditions, parents: HashMap::new(), examples }
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.conditions.iter().map(|(key, _)| key)
    }

    pub fn is_everything(&self) -> bool {
        self.conditions.is_empty() && self.calendar.since.or(self.calendar.until).is_none()
    }

    pub fn note_thread(&mut self, scope: &Scope) {
        if scope.is_child()
            && let (Some(thread), Some(task)) = (&scope.thread_id, &scope.task_id)
        {
            self.parents.insert(thread.clone(), task.clone());
        }
    }

    /// Returns the thread at the top of the chain that started `thread`.
    pub fn task_of<'a>(&'a self, thread: &'a Printable) -> &'a Printable {
        let chain = std::iter::successors(Some(thread), |&thread| self.parents.get(thread));
        chain.take(MAX_DEPTH).last().unwrap_or(thread)
    }

    /// Returns the task that the tokens of `scope` were spent on.
    pub fn task(&self, scope: &Scope) -> Option<Printable> {
        Some(self.task_of(scope.task_id.as_ref().or(scope.thread_id.as_ref())?).clone())
    }

    /// Returns whether the tokens are within `--since` and `--until`, and meet every condition that
    /// is not on an item key (category, origin or path).
    pub fn selects(&mut self, spender: Spender) -> bool {
        self.calendar.selects(spender.at) && self.meets_conditions(spender, None)
    }

    /// Returns whether the tokens meet the conditions. If `item` is given, only the conditions on
    /// item keys are checked; if not, only the others are. This also notes which conditions have
    /// been met, for [`Self::describe_unmatched`].
    pub fn meets_conditions(&mut self, spender: Spender, item: Option<&ItemKeys>) -> bool {
        let mut unmet = Vec::new();
        let mut met = Vec::new();
        for (index, (key, wanted)) in self.conditions.iter().enumerate() {
            if key.is_of_items() != item.is_some() {
                continue;
            }
            let values = self.values(key, spender, item);
            if values.iter().any(|value| matches(key, wanted.as_ref(), value.as_ref())) {
                self.examples[index] = None;
                met.push(key);
                continue;
            }
            if let Some(examples) =
                self.examples[index].as_mut().filter(|it| it.len() < MAX_EXAMPLES)
            {
                examples.extend(values.into_iter().flatten());
            }
            unmet.push(key);
        }
        unmet.iter().all(|key| met.contains(key))
    }

    /// Returns the values that the tokens have for `key`. There is exactly one, except for
    /// `window`, since tokens may count against several quota windows.
    fn values(
        &self,
        key: &Key,
        spender: Spender,
        item: Option<&ItemKeys>,
    ) -> Vec<Option<Printable>> {
        let resets = &spender.scope.windows;
        if *key == Key::Window && !resets.is_empty() {
            resets.iter().map(|reset| Some(Printable::trusted(&reset.to_string()))).collect()
        } else {
            vec![self.value(key, spender, item)]
        }
    }

    /// Returns whether a window that resets at this time is not ruled out by `--where window=`.
    pub fn allows_window(&self, reset: Timestamp) -> bool {
        let reset = Printable::trusted(&reset.to_string());
        let mut wanted = self.conditions.iter().filter(|(key, _)| *key == Key::Window).peekable();
        wanted.peek().is_none()
            || wanted.any(|(key, value)| matches(key, value.as_ref(), Some(&reset)))
    }

    /// Returns a message for each condition that matched nothing, with examples of its key's
    /// values.
    pub fn describe_unmatched(&self) -> Vec<String> {
        let describe = |(condition, examples): (&Condition, &Option<BTreeSet<Printable>>)| {
            let examples: Vec<_> = examples.as_ref()?.iter().map(Printable::as_str).collect();
            let found = match &examples[..] {
                [] => "there are no values of it here".into(),
                some => format!("some values are {}", some.join(", ")),
            };
            Some(format!("nothing has {}; {found}", written(condition)))
        };
        self.conditions.iter().zip(&self.examples).filter_map(describe).collect()
    }

    pub fn value(&self, key: &Key, spender: Spender, item: Option<&ItemKeys>) -> Option<Printable> {
        let Spender { scope, at, call } = spender;
        let date = |format: &str| {
            let date = self.calendar.zone.to_datetime(at?).date();
            Some(Printable::trusted(&date.strftime(format).to_string()))
        };
        match key {
            Key::Day => date("%Y-%m-%d"),
            Key::Week => date("%G-W%V"),
            Key::Month => date("%Y-%m"),
            Key::Model => scope.model.clone(),
            Key::Effort => scope.effort.clone(),
            Key::ServiceTier => scope.service_tier.clone(),
            Key::Project => scope.project.clone(),
            Key::Repository => scope.repository.clone().or_else(|| scope.project.clone()),
            Key::Branch => scope.branch.clone(),
            Key::Role => scope.role.map(|role| Printable::trusted(role.name())),
            Key::Task => self.task(scope),
            Key::Thread => scope.thread_id.clone(),
            Key::Call => {
                let thread = scope.thread_id.as_ref().map_or("", Printable::as_str);
                Some(Printable::trusted(&format!("{thread}#{call}")))
            }
            Key::Input => scope.input.clone(),
            Key::Label(label) => scope.labels.get(label).cloned(),
            Key::Category => Some(Printable::trusted(item?.category?.name())),
            Key::Origin => item?.origin.clone(),
            Key::Path => item?.path.clone(),
            Key::Window => None,
        }
    }
}

/// Returns whether a key's `value` matches the `wanted` value that the user typed. Depending on the
/// key, the user may give the start of an id, a folder's name, or another letter case.
fn matches(key: &Key, wanted: Option<&Printable>, value: Option<&Printable>) -> bool {
    let (Some(wanted), Some(value)) = (wanted.map(Printable::as_str), value.map(Printable::as_str))
    else {
        return wanted == value;
    };
    match key {
        Key::Task | Key::Thread => value.starts_with(wanted),
        Key::Call => {
            let (thread, number) = wanted.rsplit_once('#').unwrap_or((wanted, ""));
            value.starts_with(thread)
                && (number.is_empty() || value.rsplit('#').next() == Some(number))
        }
        Key::Project | Key::Repository if !wanted.contains(['/', '~', ':']) => {
            // Also try the name in lower case, since folders on a Windows drive are always shown
            // so.
            value
                .rsplit('/')
                .next()
                .is_some_and(|name| name == wanted || name == wanted.to_lowercase())
        }
        Key::Project | Key::Repository | Key::Path => {
            let below = value.strip_prefix(wanted.trim_end_matches('/'));
            below.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        }
        Key::ServiceTier => same_tier(value, wanted),
        Key::Model | Key::Effort | Key::Role | Key::Category | Key::Week => {
            value.eq_ignore_ascii_case(wanted)
        }
        Key::Window => {
            let times = time::parse(value.as_bytes()).zip(time::parse(wanted.as_bytes()));
            times.is_some_and(|(reset, wanted)| is_same_reset(reset, wanted))
        }
        _ => value == wanted,
    }
}
