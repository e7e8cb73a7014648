//! Reads ctxtrace's own lines back. A line may have been edited since it was written, so its text
//! is redacted again, and figures large enough to overflow a sum are rejected.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::model::{
    ByCategory, Call, Category, Counter, ItemType, Money, Named, Refusal, Snapshot, Tokens, Usage,
    bounded_tokens,
};
use crate::redact::{self, Printable};

/// The limit on a stored cost, in dollars. It is roughly the most that [`Money`] can hold.
const MAX_DOLLARS: f64 = 2e20;

pub enum Stored {
    Call(Box<Call>),
    Snapshot(Box<Snapshot>),
}

/// Reads a line of the given `kind`. `line` is `None` if it was too long to be kept.
pub fn read_line(kind: &[u8], line: Option<Vec<u8>>) -> Result<Stored, Refusal> {
    if !matches!(kind, b"call" | b"snapshot") {
        return Err(Refusal::OwnOutput);
    }
    let line = line.ok_or(Refusal::BadLine)?;
    let text = String::from_utf8_lossy(&line);
    if kind == b"snapshot" {
        return parse(&text).map(Stored::Snapshot);
    }
    let mut call: Box<Call> = parse(&text)?;
    call.links.has_stored_cost = call.spend.cost.is_some();
    call.scope.windows = call.quota_resets();
    call.stored_line = Some(line.into());
    Ok(Stored::Call(call))
}

/// Parses a line. If that fails, tries again with whole floats turned into integers, because a line
/// that has been through pandas or a spreadsheet has `3.0` for a count of 3.
fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Refusal> {
    let with_whole_numbers = |_| {
        let mut line = serde_json::from_str(text)?;
        make_whole(&mut line);
        serde_json::from_value(line)
    };
    serde_json::from_str(text).or_else(with_whole_numbers).map_err(|_| Refusal::BadLine)
}

fn make_whole(value: &mut Value) {
    match value {
        Value::Array(elements) => elements.iter_mut().for_each(make_whole),
        Value::Object(members) => members.values_mut().for_each(make_whole),
        _ => {
            // Convert only below about 2^53, where a float still holds every whole number exactly.
            let is_whole = |number: &f64| number.fract() == 0.0 && number.abs() < 9e15;
            if let Some(number) = value.as_f64().filter(is_whole) {
                *value = (number as i64).into();
            }
        }
    }
}

/// Deserialises an `item_counts` object as a list of item types and their counts, sorted by name.
pub fn pairs<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<(ItemType, u64)>, D::Error> {
    let counts = BTreeMap::<Printable, u64>::deserialize(from)?;
    Ok(counts.into_iter().map(|(name, count)| (item_type(name), count)).collect())
}

fn item_type(name: Printable) -> ItemType {
    ItemType::listed(name.as_bytes()).unwrap_or_else(|| ItemType::Unlisted(name.into()))
}

#[derive(Deserialize)]
struct Count(#[serde(deserialize_with = "bounded_tokens")] Tokens);

impl<'de> Deserialize<'de> for Printable {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(redact::label(String::deserialize(from)?.as_bytes()))
    }
}

impl<'de> Deserialize<'de> for ItemType {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Printable::deserialize(from).map(item_type)
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let dollars = Some(f64::deserialize(from)?).filter(|it| it.abs() < MAX_DOLLARS);
        dollars.map(Money::from_dollars).ok_or_else(|| D::Error::custom("not a cost"))
    }
}

/// Reads tokens by category. Tokens in a category that this release does not know are counted as
/// unexplained, so that the total stays the same.
impl<'de> Deserialize<'de> for ByCategory {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut sums = ByCategory::default();
        for (name, Count(tokens)) in BTreeMap::<String, Count>::deserialize(from)? {
            sums[Category::from_name(name.as_bytes()).unwrap_or_default()] += tokens;
        }
        Ok(sums)
    }
}

impl<'de> Deserialize<'de> for Usage {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Counters {
            input_tokens: Option<Count>,
            cached_input_tokens: Option<Count>,
            cache_write_input_tokens: Option<Count>,
            output_tokens: Option<Count>,
            reasoning_output_tokens: Option<Count>,
        }
        let read = Counters::deserialize(from)?;
        let mut usage = Usage::default();
        for (counter, count) in [
            (Counter::Input, read.input_tokens),
            (Counter::Cached, read.cached_input_tokens),
            (Counter::CacheWrite, read.cache_write_input_tokens),
            (Counter::Output, read.output_tokens),
            (Counter::Reasoning, read.reasoning_output_tokens),
        ] {
            match count {
                Some(Count(..0)) => return Err(D::Error::custom("a negative count")),
                count => usage.set(counter, count.map(|Count(tokens)| tokens)),
            }
        }
        Ok(usage)
    }
}
