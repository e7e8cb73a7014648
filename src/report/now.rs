//! What a live session's context holds.

use std::cmp::Reverse;

use super::document::{Block, Document, Row, Table};
use super::figures::{count, dollars, exact, minute, percent, price, ratio, short};
use super::{PageOptions, names, quota};
use crate::model::{Counter, Money, Named, Pending, Reading, Request, Status, time};
use crate::sum::LiveThread;

pub const MAY_BE_LATE: &str = "A new session's file can be minutes late.";

/// Builds the page of `ctxtrace now`. `was_chosen` is true if the user named no thread and ctxtrace
/// picked one, in which case the page warns that it may be the wrong one.
pub fn now(live: &LiveThread, was_chosen: bool, page: &PageOptions) -> Document {
    let request = live.request.as_deref();
    let no_request = match (&live.call, &live.rollout) {
        (Some(_), None) => "unknown: only a rollout records requests. Give the thread's id.",
        _ => "no request has been recorded yet",
    };
    let facts = [
        ("Thread", thread(live)),
        ("Last", Some(request.map_or(no_request.into(), |it| last(it, live, page)))),
        ("Context", request.map(|it| size(it, live))),
        ("Next", request.map(|_| next(live))),
        ("Subagents", subagents(live)),
    ];
    let quota = live.quota.iter().flatten().map(|it| ("Quota", Some(quota_left(it, live, page))));
    let mut blocks = vec![Block::facts(facts.into_iter().chain(quota))];
    if let Some(request) = request {
        blocks.extend([held(request, live).into(), categories(request)]);
    }
    let late = format!("This is the main thread with the latest record. {MAY_BE_LATE}");
    blocks.push(Block::facts([("", was_chosen.then_some(late))]));
    // The list of running tools changes length often. It goes last, so that the rest of the page
    // keeps its place under `watch`.
    blocks.push(tools(live, page));
    Document::new(page.title.clone(), blocks)
}

fn thread(live: &LiveThread) -> Option<String> {
    let scope = &live.call.as_ref()?.scope;
    let known = [(&scope.thread_id, 36), (&scope.project, 30), (&scope.model, 20)].into_iter();
    let known = known.filter_map(|(name, room)| Some(names::brief(name.as_ref()?.as_str(), room)));
    Some(known.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty())
}

fn last(request: &Request, live: &LiveThread, page: &PageOptions) -> String {
    let when = time::instant(&request.at).map(|at| {
        let minutes = page.now.duration_since(at).as_mins();
        let ago =
            (0..600).contains(&minutes).then(|| format!(" ({} ago)", count(minutes, "minute")));
        format!(" at {}{}", minute(at, &page.zone), ago.unwrap_or_default())
    });
    let status =
        live.call.as_ref().map(|call| format!("; call {}: {}", call.number, call.status.name()));
    let cost = live.own.cost.map(|cost| format!("; {} so far", price(cost)));
    format!(
        "request {}{}",
        request.number,
        [when, status, cost].into_iter().flatten().collect::<String>()
    )
}

fn size(request: &Request, live: &LiveThread) -> String {
    let input = request.usage[Counter::Input];
    let against = live.compaction_point().and_then(|point| {
        let counted = live.counted_tokens()?;
        Some(format!(
            ", {} of the {} or so at which Codex compacts by default, as it counts about {} with \
             the last output, pending results and earlier reasoning",
            percent(ratio(counted, point)?),
            short(point),
            short(counted)
        ))
    });
    format!("{} tokens{}", exact(input), against.unwrap_or_default())
}

fn next(live: &LiveThread) -> String {
    match (live.next_input().map(short), live.next_cost()) {
        (Some(input), Some(costs)) => {
            let [warm, cold] = costs.map(|cost| dollars(cost, costs[1]));
            format!("about {input} input tokens: {warm} with the cache, {cold} without")
        }
        (Some(input), None) => format!("about {input} input tokens, at an unknown price"),
        (None, _) => "smaller: the context has been compacted or rolled back since".into(),
    }
}

fn subagents(live: &LiveThread) -> Option<String> {
    let requests = count(live.delegated().requests?, "request");
    Some(match (live.delegated().cost, live.total_cost()) {
        (Some(cost), Some(total)) => {
            format!("{} for {requests}; {} with the thread", dollars(cost, total), price(total))
        }
        _ => format!("{requests}, at an unknown price"),
    })
}

fn quota_left(reading: &Reading, live: &LiveThread, page: &PageOptions) -> String {
    let left =
        live.quota_left(reading).filter(|left| *left > Money::ZERO && reading.resets_at > page.now);
    let left = left.map(|it| format!("; about {} of use is left, at list prices", price(it)));
    quota::reading(reading, page) + &left.unwrap_or_default()
}

fn tools(live: &LiveThread, page: &PageOptions) -> Block {
    let pending =
        live.call.iter().filter(|call| call.status == Status::Open).flat_map(|call| &call.pending);
    let line = |tool: &Pending| {
        let since =
            time::instant(&tool.since).map(|at| format!(" since {}", minute(at, &page.zone)));
        let tool = names::brief(&names::item(&tool.item), 40);
        ("Tool", Some(format!("running or awaiting approval{}: {tool}", since.unwrap_or_default())))
    };
    Block::facts(pending.take(page.top).map(line))
}

fn held(request: &Request, live: &LiveThread) -> Table {
    let rows = live.rollout.iter().flat_map(|rollout| &rollout.held).map(|it| {
        let share = ratio(it.tokens, request.usage[Counter::Input]).map(percent);
        Row::new(
            names::carried(it),
            [
                Some(short(it.tokens)),
                share,
                Some(short(it.times_sent)),
                Some(it.item.line.to_string()),
            ],
        )
    });
    Table::new(["Largest items still held (estimated)", "tokens", "share", "sent", "line"], rows)
}

fn categories(request: &Request) -> Block {
    let mut held: Vec<_> = request.held.iter().collect();
    held.sort_by_key(|&(_, tokens)| Reverse(tokens));
    let entries =
        held.into_iter().map(|(it, tokens)| format!("{} {}", names::category(it), short(tokens)));
    Block::facts([("Held (estimated)", Some(entries.collect::<Vec<_>>().join(", ")))])
}
