//! The format of a file of prices, which the built-in list shares with the user's own.

use std::collections::BTreeMap;
use std::mem;

use serde::Deserialize;
use serde_json::Value;

use crate::model::{Money, Rates, Tariff, same_tier};

/// The highest price that is accepted, in dollars for a million tokens. The limit keeps costs from
/// overflowing.
const MAX_PRICE: f64 = 1e6;

/// The prices of one model in all of its service tiers.
pub struct ModelPrices {
    standard: Tariff,
    tiers: Vec<(String, Tariff)>,
}

impl ModelPrices {
    /// Returns the prices that are listed for `tier`, under that name or its synonym.
    pub fn listed_for(&self, tier: &str) -> Option<Tariff> {
        let exact = self.tiers.iter().find(|(name, _)| name == tier);
        let found = exact.or_else(|| self.tiers.iter().find(|(name, _)| same_tier(name, tier)));
        found.map(|(_, tariff)| *tariff)
    }

    /// Returns the prices for a service tier, or the standard prices if that tier has none listed.
    pub fn in_tier(&self, tier: Option<&str>) -> Tariff {
        tier.and_then(|tier| self.listed_for(tier)).unwrap_or(self.standard)
    }
}

/// An object in the file: a model, one of its tiers, or the `long` prices of either.
///
/// One type serves all three levels. The code for each level removes the keys that are allowed
/// there, and [`Entry::into_rates`] rejects any that are left. Every error starts with the path of
/// the value, such as `gpt-5.tiers.flex.output_tokens`.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object")]
pub struct Entry {
    uncached_input_tokens: Option<f64>,
    cached_input_tokens: Option<f64>,
    cache_write_input_tokens: Option<f64>,
    output_tokens: Option<f64>,
    over: Option<u64>,
    long: Option<Box<Entry>>,
    tiers: BTreeMap<String, Entry>,
    pub aliases: Vec<String>,
    /// Any keys that the format does not define. They are allowed only as notes, with string
    /// values.
    #[serde(flatten)]
    other_keys: BTreeMap<String, Value>,
}

impl Entry {
    pub fn read(model: &str, value: &Value) -> Result<Entry, String> {
        serde_path_to_error::deserialize(value).map_err(|error| match error.path().iter().len() {
            0 => format!("{model}: {}", error.inner()),
            _ => format!("{model}.{error}"),
        })
    }

    /// Converts a model's entry into its prices. Returns `None` for an entry that only adds aliases
    /// to a built-in model.
    pub fn into_prices(mut self, model: &str) -> Result<Option<ModelPrices>, String> {
        let has_aliases = !mem::take(&mut self.aliases).is_empty();
        if has_aliases && self.prices() == [None; 4] && self.stray_key().is_none() {
            return Ok(None);
        }
        let mut tiers = Vec::new();
        for (tier, entry) in mem::take(&mut self.tiers) {
            let tariff = entry.into_tariff(&format!("{model}.tiers.{tier}"))?;
            tiers.push((tier, tariff));
        }
        Ok(Some(ModelPrices { standard: self.into_tariff(model)?, tiers }))
    }

    fn into_tariff(mut self, place: &str) -> Result<Tariff, String> {
        let mut long = None;
        if let Some(mut entry) = self.long.take() {
            let place = format!("{place}.long");
            let Some(over) = entry.over.take() else {
                return Err(format!("{place}.over: expected a number of input tokens"));
            };
            long = Some((over.into(), entry.into_rates(&place)?));
        }
        Ok(Tariff { rates: self.into_rates(place)?, long })
    }

    /// Checks the entry's four prices, and converts them to rates for one token. Cache reads and
    /// writes that have no price of their own cost the same as uncached input.
    fn into_rates(self, place: &str) -> Result<Rates, String> {
        const KEYS: [&str; 4] = [
            "uncached_input_tokens",
            "cached_input_tokens",
            "cache_write_input_tokens",
            "output_tokens",
        ];
        if let Some(key) = self.stray_key() {
            return Err(format!("{place}.{key}: unknown key; the prices are {}", KEYS.join(", ")));
        }
        let rate = |key: &str, price: Option<f64>| match price {
            Some(dollars @ 0.0..=MAX_PRICE) => Ok(Money::per_token(dollars)),
            _ => Err(format!("{place}.{key}: expected dollars for a million tokens")),
        };
        let [uncached, cached, cache_write, output] = self.prices();
        Ok(Rates {
            uncached: rate(KEYS[0], uncached)?,
            cached: rate(KEYS[1], cached.or(uncached))?,
            cache_write: rate(KEYS[2], cache_write.or(uncached))?,
            output: rate(KEYS[3], output)?,
        })
    }

    fn prices(&self) -> [Option<f64>; 4] {
        [
            self.uncached_input_tokens,
            self.cached_input_tokens,
            self.cache_write_input_tokens,
            self.output_tokens,
        ]
    }

    /// Returns a key that is not allowed here: one that is neither a price nor a note, and that the
    /// caller has not already removed.
    fn stray_key(&self) -> Option<&str> {
        let nested = [
            ("over", self.over.is_some()),
            ("long", self.long.is_some()),
            ("tiers", !self.tiers.is_empty()),
            ("aliases", !self.aliases.is_empty()),
        ];
        let others = self.other_keys.iter().map(|(key, value)| (key.as_str(), !value.is_string()));
        others.chain(nested).find_map(|(key, is_stray)| is_stray.then_some(key))
    }
}
