//! `--max FIELD=N`. A budget that cannot be checked fails: it never passes quietly.

use serde_json::Value;

use crate::account::Named;
use crate::account::context::Category;

pub struct Budget {
    pub field: String,
    limit: i128,
}

impl Budget {
    pub fn parse(text: &str) -> Option<Budget> {
        let (field, limit) = text.rsplit_once('=').filter(|(field, _)| !field.is_empty())?;
        Some(Budget { field: field.into(), limit: limit.parse().ok()? })
    }

    /// What is wrong with an output line, if anything is.
    pub fn breach(&self, line: &Value) -> Option<String> {
        let Budget { field, limit } = self;
        match number_at(line, field) {
            Some(number) if number <= *limit => None,
            Some(number) => Some(format!("{field} is {number}, over the budget of {limit}")),
            None => Some(format!("{field} is not a number here, so its budget cannot be checked")),
        }
    }
}

fn number_at(value: &Value, path: &str) -> Option<i128> {
    let (key, rest) = path.split_once('.').map_or((path, None), |(key, rest)| (key, Some(rest)));
    let inner = match value {
        Value::Array(entries) => entries.get(key.parse::<usize>().ok()?)?,
        _ => value.get(key)?,
    };
    match (rest, inner) {
        (None, _) => number(inner),
        // The rest is one key, since a record type may have a dot in it.
        (Some(rest), Value::Object(map)) if omits_zero(key, rest) => {
            map.get(rest).map_or(Some(0), number)
        }
        (Some(rest), _) => number_at(inner, rest),
    }
}

/// Whether the map of that name leaves `key` out when its figure is 0.
fn omits_zero(map: &str, key: &str) -> bool {
    match map {
        "item_counts" | "by_record" => true,
        "held_tokens" | "carried_tokens" => Category::from_name(key.as_bytes()).is_some(),
        _ => false,
    }
}

/// A sum beyond 64 bits is read back as a float.
fn number(value: &Value) -> Option<i128> {
    value.as_number()?.as_i128().or_else(|| Some(value.as_f64()? as i128))
}
