//! List prices by model and service tier. `docs/method.md` has the file format and the rules.

mod file;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};

use serde_json::Value;

use crate::model::{Call, DEFAULT_TIER, Money, Scope, Tariff, Usage, UsageBasis, same_tier};
use crate::redact::Printable;
use file::{Entry, ModelPrices};

/// The built-in price list. `make prices` writes it with the date first and then one model on each
/// line, and the code here relies on that layout.
const LIST: &str = include_str!("list.json");

static BUILT_IN: LazyLock<Vec<Model>> =
    LazyLock::new(|| LIST.lines().filter_map(Model::listed_on).collect());

/// The name of the entry that prices any model that has no price of its own.
const ANY_MODEL: &str = "*";
/// The prefixes that gateways put before a model's name, as in `openai/gpt-5.5`. The last is the
/// one in the ARN of a Bedrock model.
const ROUTES: [&str; 3] = ["openai", "azure", "inference-profile"];

/// The prices of the user's file, and the built-in ones for every other model.
#[derive(Default)]
pub struct Prices {
    own: Vec<Model>,
}

#[derive(Default)]
struct Model {
    name: String,
    aliases: Vec<String>,
    /// The entry of a built-in model as JSON. It is parsed when its prices are first needed.
    unparsed: &'static str,
    /// The parsed prices, which are `None` if the entry only adds aliases to a built-in model.
    prices: OnceLock<Option<ModelPrices>>,
    is_used: AtomicBool,
}

impl Prices {
    /// Parses the text of the user's price file. An error says where in the file the mistake is.
    pub fn with_file(text: &str) -> Result<Prices, String> {
        let file = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let Value::Object(entries) = file else {
            return Err("the file: expected an object".into());
        };
        let mut own = Vec::new();
        // A string in place of a model is a note, such as the file's date.
        for (name, value) in entries.into_iter().filter(|(_, value)| !value.is_string()) {
            let entry = Entry::read(&name, &value)?;
            let aliases = entry.aliases.clone();
            let prices = entry.into_prices(&name)?;
            if prices.is_none() && find(&BUILT_IN, &name).is_none() {
                return Err(format!("{name}: expected prices, as it is not a built-in model"));
            }
            own.push(Model { name, aliases, prices: prices.into(), ..Model::default() });
        }
        Ok(Prices { own })
    }

    pub fn built_in_date() -> &'static str {
        quoted(LIST).nth(1).unwrap_or_default()
    }

    pub fn has_file(&self) -> bool {
        !self.own.is_empty()
    }

    /// Returns the entries of the user's file, other than `*`, that no lookup has matched so far.
    pub fn unused_models(&self) -> Vec<String> {
        let is_unused =
            |model: &&Model| model.name != ANY_MODEL && !model.is_used.load(Ordering::Relaxed);
        self.own.iter().filter(is_unused).map(|model| model.name.clone()).collect()
    }

    /// Returns whether the model has a price. If the user's file has an entry for `*`, even a
    /// missing model name has one.
    pub fn knows_model(&self, model: Option<Printable>) -> bool {
        self.tariff(&Scope { model, ..Scope::default() }).is_some()
    }

    /// Returns whether `tier` is the default one, or some model has prices for it.
    pub fn knows_tier(&self, tier: &str) -> bool {
        let mut all = self.own.iter().chain(&*BUILT_IN).filter_map(Model::prices);
        same_tier(tier, DEFAULT_TIER) || all.any(|prices| prices.listed_for(tier).is_some())
    }

    /// Returns the prices of the scope's model in the scope's service tier.
    pub fn tariff(&self, scope: &Scope) -> Option<Tariff> {
        let named = scope.model.as_ref().and_then(|name| self.of_model(name.as_str()));
        let prices = named.or_else(|| find(&self.own, ANY_MODEL)?.prices())?;
        Some(prices.in_tier(scope.service_tier.as_ref().map(|tier| tier.as_str())))
    }

    /// Gives `call` a usage that was worked out from running totals, and the cost of that usage.
    pub fn set_usage(&self, call: &mut Call, usage: Usage, basis: UsageBasis) {
        call.spend.usage = Some(usage);
        call.usage_basis = Some(basis);
        call.spend.cost = self.cost_from_sums(call);
    }

    /// Prices a call from its summed usage, for when its requests are not recorded. A sum does not
    /// show which requests had the higher long-context rates, so the standard rates are used.
    /// Returns `None` if the call's peak context shows that this would be wrong.
    pub fn cost_from_sums(&self, call: &Call) -> Option<Money> {
        let usage = call.spend.usage.as_ref()?;
        let tariff = self.tariff(&call.scope)?;
        let peak = call.context.as_ref().map_or(0, |context| context.peak_tokens);
        match tariff.long {
            _ if call.spend.requests == Some(1) => tariff.request_cost(usage),
            Some((limit, _)) if peak > limit => None,
            _ => tariff.rates.cost(usage),
        }
    }

    /// Returns a model's prices, from the user's file if it has them and otherwise from the
    /// built-in list. The user's prices for a built-in model also apply to its built-in aliases.
    fn of_model(&self, name: &str) -> Option<&ModelPrices> {
        let own = find(&self.own, name);
        if let Some(prices) = own.and_then(Model::prices) {
            return Some(prices);
        }
        let built_in = find(&BUILT_IN, own.map_or(name, |entry| &entry.name))?;
        find(&self.own, &built_in.name).and_then(Model::prices).or_else(|| built_in.prices())
    }
}

impl Model {
    /// Reads a model's name and aliases from a line of the built-in list. The prices are left
    /// unparsed, because a run needs few of them. The aliases are the only array on the line.
    fn listed_on(line: &'static str) -> Option<Model> {
        let (key, entry) = line.trim_end_matches(',').split_at(line.find('{')?);
        let aliases = entry.rsplit_once('[').map_or("", |(_, aliases)| aliases);
        Some(Model {
            name: quoted(key).next()?.into(),
            aliases: quoted(aliases).map(String::from).collect(),
            unparsed: entry,
            ..Model::default()
        })
    }

    fn prices(&self) -> Option<&ModelPrices> {
        let parse = || {
            let entry = Entry::read(&self.name, &serde_json::from_str(self.unparsed).ok()?).ok()?;
            entry.into_prices(&self.name).ok()?
        };
        self.prices.get_or_init(parse).as_ref()
    }
}

/// Returns the strings in a piece of JSON that has no escapes.
fn quoted(json: &str) -> impl Iterator<Item = &str> {
    json.split('"').skip(1).step_by(2)
}

/// Finds a model by its name or an alias, in any letter case, and marks it as used. If the exact
/// name is not listed, it is tried without its date suffix, without its gateway prefix, and without
/// both.
fn find<'a>(models: &'a [Model], name: &str) -> Option<&'a Model> {
    let listed = |name: &str| {
        let matches = |other: &String| other.eq_ignore_ascii_case(name);
        let named = models.iter().find(|model| matches(&model.name));
        named.or_else(|| models.iter().find(|model| model.aliases.iter().any(matches)))
    };
    let listed_or_dated = |name: &str| listed(name).or_else(|| listed(without_date(name)?));
    let model = listed_or_dated(name).or_else(|| listed_or_dated(without_route(name)?))?;
    model.is_used.store(true, Ordering::Relaxed);
    Some(model)
}

/// Returns `gpt-5.5` for `openai/gpt-5.5`.
fn without_route(name: &str) -> Option<&str> {
    let (route, model) = name.rsplit_once('/')?;
    let last = route.rsplit(['/', ':']).next()?;
    ROUTES.iter().any(|known| known.eq_ignore_ascii_case(last)).then_some(model)
}

/// Returns `o3` for `o3-2025-04-16` or `o3-20250416`.
fn without_date(name: &str) -> Option<&str> {
    ["-0000-00-00", "-00000000"].into_iter().find_map(|form| {
        let (model, date) = name.split_at_checked(name.len().checked_sub(form.len())?)?;
        let shape = date.chars().map(|c| if c.is_ascii_digit() { '0' } else { c });
        shape.eq(form.chars()).then_some(model)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_unused_until_a_lookup_matches_it() {
        let entry = r#"{"uncached_input_tokens": 1, "output_tokens": 1}"#;
        let file = format!(r#"{{"*": {entry}, "gpt-5.5": {entry}, "typo": {entry}}}"#);
        let prices = Prices::with_file(&file).unwrap();
        assert_eq!(prices.unused_models(), ["gpt-5.5", "typo"]);
        prices.of_model("gpt-5.5-codex");
        assert_eq!(prices.unused_models(), ["typo"]);
    }
}
