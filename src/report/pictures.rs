//! The two pictures of the HTML page. A category has the same colour in both.

use super::columns::escape;
use super::document::{Part, Timeline};
use super::figures::{percent, short};
use super::names;
use crate::model::{Category, Named};
use crate::sum::Point;

/// Boxes as tall as their shares, each with its own parts on its right.
pub fn parts(title: &str, parts: &[Part]) -> String {
    format!("<h2>{}</h2>\n<div class=\"parts\">{}</div>\n", escape(title), boxes(parts))
}

fn boxes(parts: &[Part]) -> String {
    let one = |part: &Part| {
        let (name, amount) = (escape(&part.name), escape(&part.amount));
        format!(
            "<li class=\"{}\" style=\"flex-grow:{:.1}\"><p title=\"{name}: {amount}, {}\"><span>{}</span> <b>{amount}</b></p>{}</li>\n",
            part.category.map_or("", Category::name),
            part.share * 1e4,
            escape(&percent(part.share)),
            escape(&names::brief(&part.name, 20)),
            boxes(&part.parts),
        )
    };
    let items: String = parts.iter().filter(|part| part.share > 0.0).map(one).collect();
    if items.is_empty() { items } else { format!("<ul>{items}</ul>") }
}

/// A stack of categories for each point, in a space one unit wide a point and 100 high.
pub fn timeline(Timeline { points, peak, extent, .. }: &Timeline) -> String {
    let column = |(x, point): (usize, &Point)| {
        let height = 100.0 * point.held.total().max(0) as f64 / (*peak).max(1) as f64;
        // A negative remainder cannot be drawn, so the rest shrink to the true total.
        let held = || point.held.iter().filter(|it| it.1 > 0);
        let scale = height / held().map(|it| it.1 as f64).sum::<f64>();
        let (mut shapes, mut y) = (String::new(), 100.0);
        for (category, tokens) in held() {
            let (class, height) = (category.name(), tokens as f64 * scale);
            y -= height;
            shapes += &format!(r#"<path class="{class}" d="M{x} {y:.2}h1v{height:.2}h-1"/>"#);
        }
        shapes + "\n"
    };
    let marks = |(x, point): (usize, &Point)| {
        let compaction =
            point.is_compacted.then(|| format!(r#"<path class="cut" d="M{x} 0v100"/>"#));
        let miss = point.is_miss.then(|| format!(r#"<path class="miss" d="M{x}.5 103h0"/>"#));
        compaction.into_iter().chain(miss)
    };
    let indexed = || points.iter().enumerate();
    let shapes: String = indexed().map(column).chain(indexed().flat_map(marks)).collect();

    let is_held = |category: &&Category| points.iter().any(|point| point.held[**category] > 0);
    let categories = Category::ALL.iter().filter(is_held);
    let marks = [
        points.iter().any(|point| point.is_compacted).then_some(("cut", "compaction")),
        points.iter().any(|point| point.is_miss).then_some(("miss", "cache miss")),
    ];
    let keys =
        categories.map(|&it| (it.name(), names::category(it))).chain(marks.into_iter().flatten());
    let legend: String =
        keys.map(|(class, name)| format!("<li class=\"{class}\">{name}")).collect();
    format!(
        r#"<h2>The context over {extent}, by category (estimated)</h2>
<p>{} tokens</p>
<svg viewBox="0 0 {} 106" preserveAspectRatio="none" role="img" aria-label="The context's size">
{shapes}</svg>
<ul class="legend">{legend}</ul>
"#,
        short(*peak),
        points.len()
    )
}
