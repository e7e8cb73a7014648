//! A file of prices.

use serde_json::{Map, Value};

use crate::model::{Money, Rates, Tariff};

/// Dollars for a million tokens. No price comes near it, and no cost can overflow below it.
const MAX_PRICE: f64 = 1e6;
const RATES: [&str; 4] =
    ["uncached_input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"];

type Object = Map<String, Value>;

#[derive(Default)]
pub struct PriceFile {
    pub date: String,
    models: Vec<Model>,
}

pub struct Model {
    pub name: String,
    aliases: Vec<String>,
    standard: Tariff,
    tiers: Vec<(String, Tariff)>,
}

impl PriceFile {
    /// A string in place of a model or a price is a note, such as the file's `date`.
    pub fn parse(text: &str) -> Result<PriceFile, String> {
        let file: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let entries = object(&file, "the file")?.iter().filter(|(_, entry)| !entry.is_string());
        Ok(PriceFile {
            date: file["date"].as_str().unwrap_or_default().into(),
            models: entries.map(|(name, it)| Model::parse(name, it)).collect::<Result<_, _>>()?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.models.is_empty()
    }

    /// A dated release, such as `o3-2025-04-16`, costs what its model does unless it is listed.
    pub fn find(&self, name: &str) -> Option<&Model> {
        let listed = |name: &str| {
            let has_alias = |model: &&Model| model.aliases.iter().any(|alias| alias == name);
            let named = self.models.iter().find(|model| model.name == name);
            named.or_else(|| self.models.iter().find(has_alias))
        };
        listed(name).or_else(|| listed(without_date(name)?))
    }
}

fn without_date(name: &str) -> Option<&str> {
    ["-0000-00-00", "-00000000"].into_iter().find_map(|form| {
        let (model, date) = name.split_at_checked(name.len().checked_sub(form.len())?)?;
        let shape = date.chars().map(|c| if c.is_ascii_digit() { '0' } else { c });
        shape.eq(form.chars()).then_some(model)
    })
}

impl Model {
    fn parse(name: &str, entry: &Value) -> Result<Model, String> {
        let standard = tariff(entry, name, &["long", "tiers", "aliases"])?;
        let mut tiers = Vec::new();
        if let Some(listed) = entry.get("tiers") {
            for (tier, entry) in object(listed, &format!("{name}.tiers"))? {
                let place = format!("{name}.tiers.{tier}");
                tiers.push((tier.clone(), tariff(entry, &place, &["long"])?));
            }
        }
        let aliases = entry.get("aliases").map_or(Ok(Vec::new()), |names| {
            serde_json::from_value(names.clone())
                .map_err(|_| format!("{name}.aliases: expected a list of names"))
        })?;
        Ok(Model { name: name.into(), aliases, standard, tiers })
    }

    /// A tier that has no prices of its own costs the standard ones.
    pub fn in_tier(&self, tier: Option<&str>) -> Tariff {
        let listed = |tier: &str| self.tiers.iter().find(|(name, _)| name == tier);
        let synonym = || listed("priority").filter(|_| tier == Some("fast"));
        tier.and_then(listed).or_else(synonym).map_or(self.standard, |found| found.1)
    }
}

fn tariff(entry: &Value, place: &str, other_keys: &[&str]) -> Result<Tariff, String> {
    let long = entry.get("long").map(|long| -> Result<_, String> {
        let place = format!("{place}.long");
        let rates = rates(long, &place, &["over"])?;
        let over = long["over"].as_u64();
        Ok((over.ok_or(format!("{place}.over: expected a number of input tokens"))?.into(), rates))
    });
    Ok(Tariff { rates: rates(entry, place, other_keys)?, long: long.transpose()? })
}

/// Cache reads and writes with no price of their own cost what other input does.
fn rates(entry: &Value, place: &str, other_keys: &[&str]) -> Result<Rates, String> {
    let is_known = |key: &str| RATES.contains(&key) || other_keys.contains(&key);
    let mut members = object(entry, place)?.iter();
    if let Some((key, _)) = members.find(|(key, value)| !is_known(key) && !value.is_string()) {
        return Err(format!("{place}.{key}: unknown key; the prices are {}", RATES.join(", ")));
    }
    let price = |key: &str, otherwise: Option<Money>| {
        let dollars = |price: &Value| price.as_f64().filter(|it| (0.0..=MAX_PRICE).contains(it));
        let given = entry.get(key).filter(|price| !price.is_null());
        given
            .map_or(otherwise, |price| dollars(price).map(Money::per_token))
            .ok_or_else(|| format!("{place}.{key}: expected dollars for a million tokens"))
    };
    let uncached = price(RATES[0], None)?;
    Ok(Rates {
        uncached,
        cached: price(RATES[1], Some(uncached))?,
        cache_write: price(RATES[2], Some(uncached))?,
        output: price(RATES[3], None)?,
    })
}

fn object<'a>(value: &'a Value, place: &str) -> Result<&'a Object, String> {
    value.as_object().ok_or_else(|| format!("{place}: expected an object"))
}
