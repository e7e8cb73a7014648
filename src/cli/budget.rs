//! `--max FIELD=N`. A budget that cannot be checked fails, so that a gate never passes by accident.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Map, Number, Value};

use crate::codex;
use crate::model::{Category, Named};

/// The number of keys that are suggested in the message about a misspelt one.
const MAX_NAMED_KEYS: usize = 32;

pub struct Budget {
    field: String,
    limit: Number,
}

impl Budget {
    pub fn parse(text: &str) -> Option<Budget> {
        let (field, limit) = text.rsplit_once('=').filter(|(field, _)| !field.is_empty())?;
        let whole = limit.parse().ok().and_then(Number::from_i128);
        Some(Budget {
            field: field.into(),
            limit: whole.or_else(|| Number::from_f64(limit.parse().ok()?))?,
        })
    }

    /// Returns the fields of a group line that count what this budget's field leaves out.
    fn left_out(&self) -> &'static [&'static str] {
        match self.field.as_str() {
            "cost_usd" => &["unpriced_tokens", "calls_without_usage"],
            field if field.ends_with("put_tokens") => &["calls_without_usage"],
            _ => &[],
        }
    }

    /// Whole numbers are compared exactly, and not as floating point.
    fn is_exceeded_by(&self, number: &Number) -> bool {
        match number.as_i128().zip(self.limit.as_i128()) {
            Some((number, limit)) => number > limit,
            None => number.as_f64() > self.limit.as_f64(),
        }
    }
}

/// Why a line does not pass a budget.
pub enum Breach<'a> {
    Over(&'a Budget, Number),
    NoNumber(&'a Budget),
    /// The figure is within the budget, but it leaves out what the named field counts.
    Partial(&'a Budget, &'static str),
}

impl fmt::Display for Breach<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Breach::Over(Budget { field, limit }, number) => {
                write!(out, "{field} is {}, over the budget of {}", plain(number), plain(limit))
            }
            Breach::Partial(Budget { field, .. }, lack) => {
                write!(out, "{field} leaves out the {lack}, so its budget cannot be checked")
            }
            Breach::NoNumber(Budget { field, .. }) => {
                write!(out, "{field} is not a number here, so its budget cannot be checked")
            }
        }
    }
}

/// Writes a number as the lines do, with no exponent.
fn plain(number: &Number) -> String {
    number
        .as_f64()
        .filter(|_| number.is_f64())
        .map_or_else(|| number.to_string(), |it| it.to_string())
}

/// One budget, with what it has learned from the lines so far.
///
/// Some maps leave out a key whose figure is 0, so a misspelt key would always pass. A key that
/// ctxtrace does not know must therefore turn up in at least one line.
pub struct Gate<'a> {
    budget: &'a Budget,
    /// The keys that the map has had, as long as the budget's own key is in doubt.
    other_keys: BTreeSet<String>,
    key_is_in_doubt: bool,
    has_seen_key: bool,
}

impl<'a> Gate<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Gate { budget, other_keys: BTreeSet::new(), key_is_in_doubt: false, has_seen_key: false }
    }

    pub fn check(&mut self, line: &Value) -> Result<(), Breach<'a>> {
        match self.number_at(line, &self.budget.field) {
            Some(number) if self.budget.is_exceeded_by(&number) => {
                Err(Breach::Over(self.budget, number))
            }
            Some(_) => {
                match self.budget.left_out().iter().find(|&it| line[it].as_f64() > Some(0.0)) {
                    Some(lack) => Err(Breach::Partial(self.budget, lack)),
                    None => Ok(()),
                }
            }
            None => Err(Breach::NoNumber(self.budget)),
        }
    }

    /// Returns why the budget has proved nothing, once all the `lines` have been checked.
    pub fn doubt(&self, lines: u64) -> Option<String> {
        let field = &self.budget.field;
        if lines == 0 {
            return Some(format!("{field} has a budget, but there is no line to check"));
        }
        let found = Vec::from_iter(self.other_keys.iter().map(String::as_str)).join(", ");
        let is_misspelt = self.key_is_in_doubt && !self.has_seen_key;
        is_misspelt.then(|| {
            format!("{field} names nothing that ctxtrace knows or found; it found: {found}")
        })
    }

    fn number_at(&mut self, value: &Value, path: &str) -> Option<Number> {
        let (key, rest) = path.split_once('.').unwrap_or((path, ""));
        let inner = match value {
            Value::Array(entries) => entries.get(key.parse::<usize>().ok()?)?,
            _ => value.get(key)?,
        };
        // In these maps the rest of the path is one key, since a record type may have a dot in it.
        match (key, inner) {
            _ if key == path => inner.as_number().cloned(),
            ("item_counts", Value::Object(map)) => {
                self.number_in(map, rest, codex::is_item_type(rest))
            }
            ("by_record", Value::Object(map)) => {
                self.number_in(map, rest, codex::is_record_type(rest))
            }
            ("held_tokens" | "carried_tokens", Value::Object(map)) => {
                self.number_in(map, rest, Category::from_name(rest.as_bytes()).is_some())
            }
            _ => self.number_at(inner, rest),
        }
    }

    /// Looks `key` up in a map that leaves out zeros. It `is_known` if ctxtrace could have written it.
    fn number_in(&mut self, map: &Map<String, Value>, key: &str, is_known: bool) -> Option<Number> {
        self.key_is_in_doubt = !is_known;
        self.has_seen_key |= map.contains_key(key);
        if !is_known && self.other_keys.len() < MAX_NAMED_KEYS {
            self.other_keys.extend(map.keys().cloned());
        }
        map.get(key).map_or(Some(0.into()), |number| number.as_number().cloned())
    }
}
