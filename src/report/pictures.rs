//! The two charts of the HTML page.

use super::columns::escape;
use super::document::{Day, Timeline};
use super::figures::short;
use super::names;
use crate::model::{Category, Named};

/// Draws the chart of spending by day. In the SVG's coordinates, each day is one unit wide and the
/// tallest bar is 100 high. `days` must have the costliest day first.
pub fn days(days: &[Day]) -> String {
    let dates = days.iter().map(|day| day.date);
    let (Some(first), Some(last), Some(costliest)) =
        (dates.clone().min(), dates.max(), days.first())
    else {
        return String::new();
    };
    let place = |date: jiff::civil::Date| date.duration_since(first).as_hours() / 24;
    let mut bars = String::new();
    for Day { date, amount, share } in days {
        let height = (100.0 * share / costliest.share).max(0.5);
        let title = format!("<title>{date}: {}</title>", escape(amount));
        bars +=
            &format!("<path d=\"M{}.1 100h.8v-{height:.2}h-.8z\">{title}</path>\n", place(*date));
    }
    format!(
        r#"<h2>Spending by day</h2>
<p>The tallest bar is {} on {}.</p>
<svg class="days" viewBox="0 0 {} 100" preserveAspectRatio="none" role="img" aria-label="Spending by day">
{bars}</svg>
<p class="axis"><span>{first}</span> <span>{last}</span></p>
"#,
        escape(&costliest.amount),
        costliest.date,
        place(last) + 1
    )
}

/// Draws the chart of the context's size, with a bar for each point, stacked by category. In the
/// SVG's coordinates, each bar is one unit wide and the peak is 100 high.
pub fn timeline(Timeline { points, peak, extent }: &Timeline) -> String {
    let mut stacks = String::new();
    let mut marks = String::new();
    for (x, point) in points.iter().enumerate() {
        let height = 100.0 * point.held.total().max(0) as f64 / (*peak).max(1) as f64;
        // A category can have a negative estimate, which cannot be drawn. Leave it out, and scale
        // the others down so that the bar still has the true total height.
        let held = point.held.iter().filter(|(_, tokens)| *tokens > 0);
        let scale = height / held.clone().map(|(_, tokens)| tokens as f64).sum::<f64>();
        let mut y = 100.0;
        for (category, tokens) in held {
            let height = tokens as f64 * scale;
            y -= height;
            stacks +=
                &format!(r#"<path class="{}" d="M{x} {y:.2}h1v{height:.2}h-1"/>"#, category.name());
        }
        if point.is_compacted {
            marks += &format!(r#"<path class="cut" d="M{x} 0v100"/>"#);
        }
        if point.is_miss {
            marks += &format!(r#"<path class="miss" d="M{x}.5 103h0"/>"#);
        }
    }
    let shapes = stacks + &marks;
    let keys = Category::ALL.iter().map(|&it| (it.name(), names::category(it)));
    let mut legend = String::new();
    for (class, name) in keys.chain([("cut", "compaction"), ("miss", "cache miss")]) {
        if shapes.contains(&format!("\"{class}\"")) {
            legend += &format!("<li class=\"{class}\">{name}");
        }
    }
    format!(
        r#"<h2>The context over {extent}, by category (estimated)</h2>
<p>The peak is {} tokens.</p>
<svg viewBox="0 0 {} 106" preserveAspectRatio="none" role="img" aria-label="The context's size">
{shapes}
</svg>
<ul class="legend">{legend}</ul>
"#,
        short(*peak),
        points.len()
    )
}
