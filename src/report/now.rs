//! What a live session's context holds.

use std::cmp::Reverse;

use super::document::{Block, Document, Fact, Row, Table};
use super::figures::{count, dollars, exact, minute, percent, ratio, short};
use super::material::PageOptions;
use super::{names, quota};
use crate::model::{Counter, Named, Pending, Reading, Request, Status, time};
use crate::sum::LiveThread;

pub const MAY_BE_LATE: &str = "A new session's file can be minutes late.";

/// `was_chosen`: the user named no thread, so this may not be the one that they mean.
pub fn now(latest: &LiveThread, was_chosen: bool, page: &PageOptions) -> Document {
    let request = latest.request.as_deref();
    let no_request = match (&latest.call, &latest.rollout) {
        (Some(_), None) => "unknown: only a rollout records requests. Give the thread's id.",
        _ => "no request has been recorded yet",
    };
    let facts = [
        ("Thread", thread(latest)),
        ("Last", Some(request.map_or(no_request.into(), |it| last(it, latest, page)))),
        ("Context", request.map(|it| size(it, latest))),
        ("Next", request.map(|_| next(latest))),
        ("Subagents", subagents(latest)),
    ];
    let facts = facts.into_iter().filter_map(|(label, text)| Some((label, text?)));
    let facts = facts.chain(quota_left(latest, page));
    let late = format!("This is the main thread last written to. {MAY_BE_LATE}");
    // Tools come and go, so they are below all that should keep its place under `watch`.
    let blocks = [
        Some(Block::Facts(facts.collect())),
        request.and_then(|it| held(it, latest)),
        request.map(categories),
        was_chosen.then(|| Block::Facts(vec![("", late)])),
        Block::facts(tools(latest, page)),
    ];
    Document { title: page.title.clone(), blocks: blocks.into_iter().flatten().collect() }
}

fn thread(latest: &LiveThread) -> Option<String> {
    let scope = &latest.call.as_ref()?.scope;
    let known = [(&scope.thread_id, 36), (&scope.project, 30), (&scope.model, 20)].into_iter();
    let known = known.filter_map(|(name, room)| Some(names::brief(name.as_ref()?.as_str(), room)));
    Some(known.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty())
}

fn last(request: &Request, latest: &LiveThread, page: &PageOptions) -> String {
    let when = time::instant(&request.at).map(|at| {
        let minutes = page.now.duration_since(at).as_mins();
        let ago =
            (0..600).contains(&minutes).then(|| format!(" ({} ago)", count(minutes, "minute")));
        format!(" at {}{}", minute(at, &page.zone), ago.unwrap_or_default())
    });
    let status = latest
        .call
        .as_ref()
        .map(|call| format!("; call {} is {}", call.number, call.status.name()));
    let cost = latest.cost.known().map(|cost| format!("; {} so far", dollars(cost, cost)));
    format!(
        "request {}{}",
        request.number,
        [when, status, cost].into_iter().flatten().collect::<String>()
    )
}

fn size(request: &Request, latest: &LiveThread) -> String {
    let input = request.usage[Counter::Input];
    let against = latest.compaction_point().and_then(|point| {
        let counted = latest.counted_tokens()?;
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

fn next(latest: &LiveThread) -> String {
    match (latest.next_input().map(short), latest.next_cost()) {
        (Some(input), Some(costs)) => {
            let [warm, cold] = costs.map(|cost| dollars(cost, costs[1]));
            format!("about {input} input tokens: {warm} with the cache, {cold} without")
        }
        (Some(input), None) => format!("about {input} input tokens, at an unknown price"),
        (None, _) => "smaller: the context has been compacted or rolled back since".into(),
    }
}

fn subagents(latest: &LiveThread) -> Option<String> {
    let requests = count(latest.delegated().requests?, "request");
    Some(match (latest.delegated().cost, latest.total_cost()) {
        (Some(cost), Some(total)) => {
            format!(
                "{} for {requests}; {} with the thread",
                dollars(cost, total),
                dollars(total, total)
            )
        }
        _ => format!("{requests}, at an unknown price"),
    })
}

fn quota_left(latest: &LiveThread, page: &PageOptions) -> Vec<Fact> {
    let line = |reading: &Reading| {
        let left = latest.quota_left(reading).filter(|_| reading.resets_at > page.now);
        let left =
            left.map(|it| format!("; about {} of use is left, at list prices", dollars(it, it)));
        ("Quota", quota::reading(reading, page) + &left.unwrap_or_default())
    };
    latest.quota.iter().flatten().map(line).collect()
}

fn tools(latest: &LiveThread, page: &PageOptions) -> Vec<Fact> {
    let pending = latest
        .call
        .iter()
        .filter(|call| call.status == Status::Open)
        .flat_map(|call| &call.pending);
    let line = |tool: &Pending| {
        let since =
            time::instant(&tool.since).map(|at| format!(" since {}", minute(at, &page.zone)));
        let tool = names::brief(&names::item(&tool.item), 40);
        ("Tool", format!("running or awaiting approval{}: {tool}", since.unwrap_or_default()))
    };
    pending.take(page.top).map(line).collect()
}

fn held(request: &Request, latest: &LiveThread) -> Option<Block> {
    let rows = latest.rollout.iter().flat_map(|rollout| &rollout.held).map(|it| {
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
        .into_block()
}

fn categories(request: &Request) -> Block {
    let mut held: Vec<_> = request.held.iter().collect();
    held.sort_by_key(|&(_, tokens)| Reverse(tokens));
    let entries =
        held.into_iter().map(|(it, tokens)| format!("{} {}", names::category(it), short(tokens)));
    Block::Facts(vec![("Held (estimated)", entries.collect::<Vec<_>>().join(", "))])
}
