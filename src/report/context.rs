//! How the costliest context grew, and how the cache served all of them.

use super::document::Block;
use super::figures::{count, ratio, short};
use super::text::SPARKLINE_COLUMNS;
use super::view::View;
use crate::sum::Point;

pub fn growth(view: &View) -> Option<Block> {
    let highlights = &view.survey.highlights;
    let growth = Some(&highlights.growth).filter(|growth| growth.points > 0)?;
    let [first, peak, last] =
        [growth.first_tokens, growth.peak_tokens, growth.last_tokens].map(short);
    let window = growth.window_tokens.map(|it| format!(" of {}", short(it))).unwrap_or_default();
    let compactions = (growth.compactions > 0)
        .then(|| format!("; {} (^)", count(growth.compactions, "compaction")));
    let whose = if view.has_several_threads() { "of the largest thread, " } else { "" };
    let unit = if growth.is_by_request { "request" } else { "call" };
    let sizes = format!(
        "{whose}by {unit}: first {first}, peak {peak}{window}, last {last}{}",
        compactions.unwrap_or_default()
    );
    let cache = highlights.misses.map(|misses| match misses.count {
        0 => "no misses".into(),
        times => format!(
            "{} billed {} tokens as new that had been sent before",
            count(times, "miss"),
            short(misses.tokens)
        ),
    });
    let facts =
        cache.map(|cache| ("Cache".into(), cache)).into_iter().chain([("Context".into(), sizes)]);
    let point =
        |it: &Point| (ratio(it.held.total(), growth.peak_tokens).unwrap_or(0.0), it.is_compacted);
    Some(Block::Growth(
        facts.collect(),
        growth.columns(SPARKLINE_COLUMNS).iter().map(point).collect(),
    ))
}
