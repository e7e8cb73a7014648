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

    /// Returns the fields of a group line that count usage missing from this budget's field. If any
    /// of them is above zero, the budget cannot be checked.
    fn left_out(&self) -> &'static [&'static str] {
        match self.field.as_str() {
            "cost_usd" => &["unpriced_tokens", "calls_without_usage"],
            field if field.ends_with("put_tokens") => &["calls_without_usage"],
            _ => &[],
        }
    }

    /// Returns whether `number` is over the limit. Whole numbers are compared as integers, since
    /// floating point would round large ones.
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
    /// The figure is within the budget, but is incomplete. The string names the field that counts
    /// what is missing, such as `unpriced_tokens`.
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

/// Checks output lines against one budget, and notices if the budget's field is misspelt.
///
/// Maps such as `item_counts` leave out any key whose figure is 0, so a misspelt key would always
/// pass. A key that ctxtrace does not know must therefore appear in at least one line.
pub struct Gate<'a> {
    budget: &'a Budget,
    /// The keys that were found in the map, to suggest if the budget's own key proves misspelt.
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

    /// Returns a message if the budget was never really tested: there were no `lines`, or its key
    /// seems to be misspelt. Call it after the last line.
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

    /// Returns the number for `key` in a map that leaves out zeros, so a missing key gives 0.
    /// `is_known` says whether `key` is one that ctxtrace can write.
    fn number_in(&mut self, map: &Map<String, Value>, key: &str, is_known: bool) -> Option<Number> {
        self.key_is_in_doubt = !is_known;
        self.has_seen_key |= map.contains_key(key);
        if !is_known && self.other_keys.len() < MAX_NAMED_KEYS {
            self.other_keys.extend(map.keys().cloned());
        }
        map.get(key).map_or(Some(0.into()), |number| number.as_number().cloned())
    }
}
