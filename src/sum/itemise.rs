//! A call's bill cut by item, where only its line is at hand.

use crate::model::{Call, Category, Counter, Figures, Money, Rates, Tokens};
use crate::redact::Printable;

/// What a part of a bill went to.
#[derive(Default)]
pub struct ItemKeys {
    pub category: Option<Category>,
    pub origin: Option<Printable>,
    pub path: Option<Printable>,
}

/// The line's categories are whole, but it names the origins of its costliest items only. Nor does
/// it say which tokens were cached, so all input tokens cost the same here.
pub fn itemise(call: &Call, rates: Option<&Rates>) -> Option<Vec<(ItemKeys, Figures)>> {
    let (usage, context) = (call.usage?, call.context.as_ref()?);
    let (input, output) = (usage.get(Counter::Input)?, usage.get(Counter::Output)?);
    (context.carried.total() == input).then_some(())?;

    let of_category = |category: Category| ItemKeys {
        category: Some(category),
        origin: category.origin().map(Printable::trusted),
        path: None,
    };
    let mut parts: Vec<(ItemKeys, Tokens, Tokens)> = Vec::new();
    let mut unnamed = context.carried;
    for top in context.top.iter().filter(|top| top.origin.is_some()) {
        let tokens = top.carried_tokens().min(unnamed[top.category]).max(0);
        unnamed[top.category] -= tokens;
        let (origin, path) = (top.origin.clone(), top.path.clone());
        parts.push((ItemKeys { category: Some(top.category), origin, path }, tokens, 0));
    }
    parts.extend(unnamed.iter().map(|(category, tokens)| (of_category(category), tokens, 0)));
    let reasoning = usage[Counter::Reasoning].min(output);
    parts.extend((reasoning > 0).then(|| (of_category(Category::Reasoning), 0, reasoning)));
    parts.push((of_category(Category::Assistant), 0, output - reasoning));

    let cost = call.cost.unwrap_or_default();
    let output_rate = rates.map(|rates| rates.output).filter(|rate| rate.times(output) <= cost);
    let output_rate = output_rate.unwrap_or(cost.divided_by(input + output));
    let input_rate = (cost - output_rate.times(output)).divided_by(input);
    let (mut left, last) = (cost, parts.len() - 1);
    let price = |(index, (keys, input, output)): (usize, (ItemKeys, Tokens, Tokens))| {
        let share: Money =
            if index == last { left } else { input_rate.times(input) + output_rate.times(output) };
        left = left - share;
        (keys, Figures::of_tokens(Some(input), Some(output), call.cost.map(|_| share)))
    };
    Some(parts.into_iter().enumerate().map(price).collect())
}
