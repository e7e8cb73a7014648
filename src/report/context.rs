//! How the largest context grew, and how the cache served all of them.

use super::document::{Block, Timeline};
use super::figures::{count, short};
use super::material::Material;
use super::text::SPARKLINE_COLUMNS;

pub fn growth(material: &Material) -> Option<Block> {
    let highlights = &material.survey.highlights;
    let growth = Some(&highlights.growth).filter(|growth| growth.points > 0)?;
    let [first, peak, last] =
        [growth.first_tokens, growth.peak_tokens, growth.last_tokens].map(short);
    let window = growth.window_tokens.map(|it| format!(" of {}", short(it))).unwrap_or_default();
    let compactions =
        (growth.compactions > 0).then(|| format!(", {}", count(growth.compactions, "compaction")));
    let whose = if material.has_several_threads() { "largest thread: " } else { "" };
    let sizes = format!(
        "{whose}first {first} tokens, peak {peak}{window}, last {last}{}",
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
    Some(Block::Timeline(Timeline {
        facts: cache
            .map(|cache| ("Cache", cache))
            .into_iter()
            .chain([("Context", sizes)])
            .collect(),
        points: growth.columns(SPARKLINE_COLUMNS),
        peak: growth.peak_tokens,
        extent: count(growth.points, if growth.is_by_request { "request" } else { "call" }),
    }))
}
