//! What the context held, how it grew, and how the cache served it.

use std::cmp::Reverse;

use super::Layout;
use super::figures::{count, percent, short};
use super::page::{Page, Row, WIDTH};
use crate::account::context::{Category, MissCause};
use crate::report::entries::Growth;

/// The length of a bar for all of the input.
const BAR_COLUMNS: usize = 50;
/// Categories with a smaller share have no bar, and share one line.
const SMALL_SHARE: f64 = 0.02;
const MAX_CAUSES: usize = 3;
const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn category_name(category: Category) -> &'static str {
    match category {
        Category::Baseline => "Codex's baseline",
        Category::Instructions => "instructions",
        Category::AgentsMd => "AGENTS.md",
        Category::Skills => "skills",
        Category::User => "prompts",
        Category::Assistant => "the model's output",
        Category::Reasoning => "reasoning",
        Category::CommandOutput => "command output",
        Category::ToolOutput => "tool output",
        Category::WebSearch => "web search",
        Category::Compaction => "compacted history",
        Category::Unexplained => "unexplained",
    }
}

fn cause_name(cause: MissCause) -> &'static str {
    match cause {
        MissCause::Compaction => "compaction",
        MissCause::ModelChanged => "model changed",
        MissCause::EffortChanged => "effort changed",
        MissCause::Idle => "a pause",
        MissCause::ReasoningDropped => "reasoning dropped",
        MissCause::Unknown => "unknown",
    }
}

pub fn categories(layout: &Layout, page: &mut Page) {
    let carried = &layout.totals.carried;
    let Some(input) = layout.input().filter(|&input| input > 0 && carried.total() > 0) else {
        return;
    };
    let mut parts: Vec<_> =
        carried.iter().map(|(it, tokens)| (category_name(it), tokens)).collect();
    parts.extend([("calls with no rollout", input - carried.total())].iter().filter(|it| it.1 > 0));
    parts.sort_by_key(|&(_, tokens)| Reverse(tokens));
    let share = |tokens| tokens as f64 / input as f64;
    let (large, small): (Vec<_>, Vec<_>) =
        parts.into_iter().partition(|&(_, tokens)| share(tokens).abs() >= SMALL_SHARE);
    let rows = large.into_iter().map(|(name, tokens)| {
        let bar = "█".repeat((share(tokens).clamp(0.0, 1.0) * BAR_COLUMNS as f64).round() as usize);
        let cells = [short(tokens), percent(share(tokens)), format!("{bar:BAR_COLUMNS$}")];
        Row { name: name.into(), cells: cells.map(Some), below: None }
    });
    page.table("Where the input went (estimated)", ["tokens", "share", ""], rows);
    page.list("  the rest: ", small.iter().map(|&(name, n)| format!("{name} {}", short(n))));
}

pub fn growth_and_cache(layout: &Layout, page: &mut Page) {
    if let Some(growth) = layout.summary.growth.first() {
        if let (2.., Some(id)) = (layout.totals.threads, &growth.thread_id) {
            page.line(&format!("In thread {}, the costliest with a rollout:", id.as_str()));
        }
        sparkline(growth, page);
    }
    cache(layout, page);
}

fn sparkline(growth: &Growth, page: &mut Page) {
    let Some(first) = growth.first_tokens.map(short) else { return };
    let (peak, last) = (short(growth.peak_tokens), short(growth.last_tokens));
    let window = growth.window_tokens.map(|it| format!(" of {}", short(it))).unwrap_or_default();
    let compactions = match growth.compactions {
        0 => String::new(),
        times => format!("; {} (^)", count(times, "compaction")),
    };
    let unit = if growth.is_by_request { "request" } else { "call" };
    let sizes = format!("first {first} tokens, peak {peak}{window}, last {last}{compactions}");
    page.paragraph(&format!("Context by {unit}: "), &sizes);
    let points = growth.timeline.columns(WIDTH - 2);
    if points.len() > 1 {
        let top = LEVELS.len() - 1;
        let level =
            |tokens| (tokens as f64 / growth.peak_tokens as f64 * top as f64).round() as usize;
        let bars: String = points.iter().map(|it| LEVELS[level(it.tokens).min(top)]).collect();
        page.line(&format!("  {bars}"));
    }
    if points.len() > 1 && points.iter().any(|point| point.is_compacted) {
        let marks: String =
            points.iter().map(|it| if it.is_compacted { '^' } else { ' ' }).collect();
        page.line(&format!("  {marks}"));
    }
}

fn cache(&Layout { totals, .. }: &Layout, page: &mut Page) {
    let Some(misses) = totals.misses else { return };
    if misses.count == 0 {
        return page.line("Cache: no misses");
    }
    let (times, tokens) = (count(misses.count, "miss"), short(misses.tokens));
    let scope = if totals.threads > 1 { "Cache, all threads" } else { "Cache" };
    page.line(&format!("{scope}: {times} billed {tokens} tokens as new that had been sent before"));
    let mut causes: Vec<_> = totals.misses_by_cause.iter().collect();
    causes.sort_by_key(|(_, misses)| Reverse(misses.tokens));
    let main = causes.iter().take(MAX_CAUSES);
    let main = main.map(|&(&it, sum)| format!("{} {}", cause_name(it), short(sum.tokens)));
    let others = (causes.len() > MAX_CAUSES).then(|| "and others".into());
    page.list("  likely causes: ", main.chain(others));
}
