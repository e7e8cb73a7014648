//! `--max FIELD=N`. A budget that cannot be checked fails: it never passes quietly.

use std::fmt;

use serde_json::{Number, Value};

use crate::model::{Category, Named};

pub struct Budget {
    pub field: String,
    limit: Figure,
}

/// Whole numbers are compared exactly, however large.
#[derive(Clone, Copy)]
enum Figure {
    Whole(i128),
    Decimal(f64),
}

impl Budget {
    pub fn parse(text: &str) -> Option<Budget> {
        let (field, limit) = text.rsplit_once('=').filter(|(field, _)| !field.is_empty())?;
        let decimal = || limit.parse().ok().filter(|it: &f64| it.is_finite()).map(Figure::Decimal);
        Some(Budget {
            field: field.into(),
            limit: limit.parse().ok().map(Figure::Whole).or_else(decimal)?,
        })
    }

    /// What is wrong with an output line, if anything is.
    pub fn breach(&self, line: &Value) -> Option<String> {
        let Budget { field, limit } = self;
        match number_at(line, field) {
            Some(number) if !number.exceeds(*limit) => None,
            Some(number) => Some(format!("{field} is {number}, over the budget of {limit}")),
            None => Some(format!("{field} is not a number here, so its budget cannot be checked")),
        }
    }
}

impl Figure {
    fn of(number: &Number) -> Option<Figure> {
        number.as_i128().map(Figure::Whole).or(number.as_f64().map(Figure::Decimal))
    }

    fn exceeds(self, limit: Figure) -> bool {
        let roughly = |figure| match figure {
            Figure::Whole(number) => number as f64,
            Figure::Decimal(number) => number,
        };
        match (self, limit) {
            (Figure::Whole(number), Figure::Whole(limit)) => number > limit,
            _ => roughly(self) > roughly(limit),
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Figure::Whole(number) => number.fmt(out),
            Figure::Decimal(number) => number.fmt(out),
        }
    }
}

fn number_at(value: &Value, path: &str) -> Option<Figure> {
    let (key, rest) = path.split_once('.').map_or((path, None), |(key, rest)| (key, Some(rest)));
    let inner = match value {
        Value::Array(entries) => entries.get(key.parse::<usize>().ok()?)?,
        _ => value.get(key)?,
    };
    match (rest, inner) {
        (None, _) => Figure::of(inner.as_number()?),
        // The rest is one key, since a record type may have a dot in it.
        (Some(rest), Value::Object(map)) if omits_zero(key, rest) => {
            map.get(rest).map_or(Some(Figure::Whole(0)), |it| Figure::of(it.as_number()?))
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
