//! Builds lumps. A lump carries usage into a sum when the individual requests are not known.

use crate::model::{Call, Category, Counter, Delegate, Figures, Gap, ItemKeys, Lump, Scope, Spend};
use crate::prices::Prices;
use crate::redact::Printable;

/// Returns a lump that holds no tokens, and only reports gaps.
pub fn of_nothing(call: &Call) -> Lump {
    Lump { scope: call.scope.clone(), at: call.began(), call: call.number, ..Lump::default() }
}

/// Returns the lump for a call's own usage. If the call is a stored line with a context, the usage
/// is also divided among categories and origins.
pub fn of_call(call: &Call, prices: &Prices) -> Lump {
    let mut lump = undivided(call, &call.spend, Gap::NoCategories);
    if let Some(shares) = divide(call, prices) {
        lump.shares = shares;
        lump.gaps = vec![Gap::NoItems];
    }
    lump
}

/// Returns the lump for one part of the work that `call` delegated.
pub fn of_delegate(call: &Call, part: &Delegate) -> Lump {
    let mut lump = undivided(call, &part.spend, Gap::NoDelegatedItems);
    lump.scope = Scope {
        thread_id: part.thread_id.clone(),
        task_id: lump.scope.task_id.or(lump.scope.thread_id),
        role: part.role,
        model: part.model.clone(),
        effort: None,
        service_tier: None,
        ..lump.scope
    };
    lump
}

/// Returns a lump of `spend` in which no token is traced to an item. `gap` says why.
pub fn undivided(call: &Call, spend: &Spend, gap: Gap) -> Lump {
    let figures = Figures::of_spend(spend);
    let share = Figures::of_tokens(figures.input, figures.output, figures.cost);
    let share = Figures { calls_without_usage: figures.calls_without_usage, ..share };
    Lump {
        figures,
        shares: vec![(ItemKeys::default(), share)],
        gaps: vec![if spend.usage.is_some() { gap } else { Gap::NoUsage }],
        stored_cost: spend.cost.filter(|_| call.links.has_stored_cost).unwrap_or_default(),
        ..of_nothing(call)
    }
}

/// Divides a stored line's usage by category, origin and path, or returns `None` if the line's
/// context does not add up to its input. The line has the tokens of every category, but the origins
/// of only its costliest items. It does not say which items were cached, so every input token is
/// given the same price.
fn divide(call: &Call, prices: &Prices) -> Option<Vec<(ItemKeys, Figures)>> {
    let usage = call.spend.usage?;
    let input = usage.get(Counter::Input)?;
    let output = usage.get(Counter::Output)?;
    let context = call.context.as_ref().filter(|context| context.carried.total() == input)?;

    let of_category = |category: Category| ItemKeys {
        category: Some(category),
        origin: category.origin().map(Printable::trusted),
        path: None,
    };
    let cost = call.spend.cost.unwrap_or_default();
    let listed_rate = prices.tariff(&call.scope).map(|tariff| tariff.rates.output);
    let output_rate = listed_rate.filter(|rate| rate.times(output) <= cost);
    let output_rate = output_rate.unwrap_or(cost.divided_by(input + output));
    let input_rate = (cost - output_rate.times(output)).divided_by(input);

    let mut shares = Vec::new();
    let mut left = cost;
    let mut add = |keys, input, output| {
        let share = input_rate.times(input) + output_rate.times(output);
        left = left - share;
        shares.push((
            keys,
            Figures::of_tokens(Some(input), Some(output), call.spend.cost.and(Some(share))),
        ));
    };
    let mut unnamed = context.carried;
    for top in context.top.iter().filter(|top| top.origin.is_some()) {
        let tokens = top.carried_tokens().min(unnamed[top.category]).max(0);
        unnamed[top.category] -= tokens;
        add(top.keys(), tokens, 0);
    }
    for (category, tokens) in unnamed.iter() {
        add(of_category(category), tokens, 0);
    }
    let reasoning = usage[Counter::Reasoning].min(output);
    if reasoning > 0 {
        add(of_category(Category::Reasoning), 0, reasoning);
    }
    // The rest of the output takes the cost that is left, so that rounding loses nothing.
    let rest =
        Figures::of_tokens(Some(0), Some(output - reasoning), call.spend.cost.and(Some(left)));
    shares.push((of_category(Category::Assistant), rest));
    Some(shares)
}
