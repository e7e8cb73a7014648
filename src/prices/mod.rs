//! List prices by model and service tier. `docs/prices.md` has the file format and the rules.

mod file;

use std::sync::LazyLock;

use crate::model::{Call, Money, Scope, Tariff};
use file::{Model, PriceFile};

/// Written by `make prices`.
static BUILT_IN: LazyLock<PriceFile> =
    LazyLock::new(|| PriceFile::parse(include_str!("list.json")).unwrap_or_default());

/// Stands for any model without a price.
const ANY_MODEL: &str = "*";

/// The built-in prices, under those of the user's file.
#[derive(Default)]
pub struct Prices {
    own: PriceFile,
}

impl Prices {
    /// The error names the place.
    pub fn with_file(text: &str) -> Result<Prices, String> {
        PriceFile::parse(text).map(|own| Prices { own })
    }

    pub fn built_in_date() -> &'static str {
        &BUILT_IN.date
    }

    pub fn has_file(&self) -> bool {
        !self.own.is_empty()
    }

    pub fn tariff(&self, scope: &Scope) -> Option<Tariff> {
        let named = scope.model.as_ref().and_then(|name| self.model(name.as_str()));
        let model = named.or_else(|| self.own.find(ANY_MODEL))?;
        Some(model.in_tier(scope.service_tier.as_ref().map(|tier| tier.as_str())))
    }

    /// The cost of a call whose requests are not at hand. A sum does not show which of them were
    /// long, so it is priced as short ones, unless its context shows that one was not.
    pub fn cost_from_sums(&self, call: &Call) -> Option<Money> {
        let (usage, tariff) = (call.spend.usage.as_ref()?, self.tariff(&call.scope)?);
        let peak = call.context.as_ref().map_or(0, |context| context.peak_tokens);
        match tariff.long {
            _ if call.spend.requests == Some(1) => tariff.request_cost(usage),
            Some((limit, _)) if peak > limit => None,
            _ => tariff.rates.cost(usage),
        }
    }

    fn model(&self, name: &str) -> Option<&Model> {
        self.own.find(name).or_else(|| {
            let built_in = BUILT_IN.find(name)?;
            self.own.find(&built_in.name).or(Some(built_in))
        })
    }
}
