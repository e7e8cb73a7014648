//! What three habits cost.

use super::Saved;
use crate::model::{Charge, Counter, Named, Request};
use crate::redact::Printable;

/// A request whose response did nothing but poll or wait.
pub fn polling(request: &Request) -> Option<Saved> {
    let part = Some(request.waited_for.clone()?);
    Some(Saved { input: request.usage[Counter::Input], cost: request.cost, part })
}

/// A read of lines that the context held already.
pub fn rereading(charge: &Charge) -> Option<Saved> {
    charge.is_reread.then(|| Saved {
        input: charge.input,
        cost: charge.cost,
        part: charge.path.clone(),
    })
}

/// What the missed tokens cost above the cached rate. They would still have been sent.
pub fn cache_miss(request: &Request) -> Option<Saved> {
    let (miss, usage) = (request.miss?, &request.usage);
    let cost = request.run.tariff.as_ref().map(|tariff| {
        let rates = tariff.rates_at(usage[Counter::Input]);
        let paid = rates.uncached_cost(usage).divided_by(usage.uncached().unwrap_or(0));
        (paid - rates.cached).times(miss.tokens)
    });
    Some(Saved { input: miss.tokens, cost, part: Some(Printable::trusted(miss.cause.name())) })
}
