//! What to change: the costliest item, the largest category, and the cache if it matters.

use super::figures::{count, percent, ratio, short};
use super::page::Page;
use super::{Layout, context, place};
use crate::account::context::{Category, MissCause};
use crate::report::entries::Item;

/// Misses that are a smaller share of the uncached input are not worth a change.
const NOTABLE_MISSES: f64 = 0.2;
const BULLET: &str = "  - ";

pub fn write(layout: &Layout, page: &mut Page) {
    let item = costliest_item(layout).or_else(|| largest_item(layout));
    let others = [largest_category(layout), cache(layout), more_detail(layout)];
    if item.is_some() || others.iter().any(Option::is_some) {
        page.line("What to change");
    }
    if let Some((item, cost)) = item {
        page.line(&format!("{BULLET}{cost}: {}", item.name));
        place(item).inspect(|place| page.below(place));
    }
    if let Some(command) = costliest_command(layout) {
        page.line(&format!("{BULLET}{command}"));
    }
    others.iter().flatten().for_each(|advice| page.paragraph(BULLET, advice));
}

fn costliest_item<'a>(layout: &Layout<'a>) -> Option<(&'a Item, String)> {
    let top = layout.summary.costliest_items.first()?;
    let share = percent(layout.share_of_input(top.carried_tokens())?);
    let bound = if top.is_lower_bound { "at least " } else { "" };
    let times = count(top.times_sent, "time");
    Some((&top.item, format!("One item, sent {bound}{times}, is {bound}{share} of the input")))
}

/// Unless it is the costliest item too.
fn costliest_command(layout: &Layout) -> Option<String> {
    let mut ranked = layout.summary.costliest_items.iter().enumerate();
    let (1.., costly) = ranked.find(|(_, costly)| costly.item.is_named_command)? else {
        return None;
    };
    let share = percent(layout.share_of_input(costly.carried_tokens())?);
    let bound = if costly.is_lower_bound { "at least " } else { "" };
    Some(format!("The costliest named command is {bound}{share}: {}", costly.item.name))
}

fn largest_item<'a>(layout: &Layout<'a>) -> Option<(&'a Item, String)> {
    let top = layout.summary.largest_items.first()?;
    Some((&top.item, format!("The largest item has {} bytes", short(top.bytes))))
}

fn largest_category(layout: &Layout) -> Option<String> {
    let (category, tokens) = layout.totals.carried.iter().max_by_key(|&(_, tokens)| tokens)?;
    let remedy = match category {
        Category::Baseline => "every request repeats it, so use fewer requests and tools",
        Category::Instructions => "turn off the tools and plugins that go unused",
        Category::AgentsMd => "shorten AGENTS.md",
        Category::Skills => "keep fewer skills, or shorter ones",
        Category::User => "send shorter prompts, and name files in place of pasting them",
        Category::Assistant | Category::Compaction => "start a new thread for each new task",
        Category::Reasoning => "try a lower reasoning effort",
        Category::CommandOutput => {
            "have commands print less (quiet flags, head, narrower searches)"
        }
        Category::ToolOutput => "have tools return less",
        Category::WebSearch => "turn web search off where it is not needed",
        Category::Unexplained => return None,
    };
    let share = percent(layout.share_of_input(tokens)?);
    Some(format!("{share} is {}: {remedy}.", context::category_name(category)))
}

fn cache(&Layout { totals, .. }: &Layout) -> Option<String> {
    let missed = totals.misses?.tokens;
    let share = ratio(missed, totals.usage?.uncached()?).filter(|&it| it >= NOTABLE_MISSES)?;
    let main_cause = totals.misses_by_cause.iter().find(|(_, misses)| misses.tokens > missed / 2);
    let remedy = match main_cause.map(|(cause, _)| cause) {
        Some(MissCause::Idle) => "after a long pause, start a new thread",
        Some(MissCause::ModelChanged) => "keep to one model within a thread",
        Some(MissCause::EffortChanged) => "keep to one reasoning effort within a thread",
        _ => "a shorter thread makes each miss cheaper",
    };
    Some(format!("{} of the uncached input is cache misses: {remedy}.", percent(share)))
}

fn more_detail(layout: &Layout) -> Option<String> {
    let calls = Some(layout.totals.sdk_calls_without_context).filter(|&calls| calls > 0)?;
    let calls = count(calls, "SDK call");
    Some(match layout.has_sessions {
        true => format!("Check --sessions: no rollout there matches {calls}."),
        false => {
            format!("Add --sessions ~/.codex/sessions to see where the tokens of {calls} went.")
        }
    })
}
