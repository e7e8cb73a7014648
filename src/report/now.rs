//! What a live session's context holds.

use std::cmp::Reverse;

use super::document::{Block, Document, Row, Table};
use super::figures::{count, dollars, exact, minute, percent, ratio, short};
use super::names;
use super::view::Occasion;
use crate::model::{Counter, Named, Pending, Request, Status, time};
use crate::sum::Latest;

pub const MAY_BE_LATE: &str = "A new session's file can be minutes late.";

/// `was_chosen`: the user named no thread, so this may not be the one that they mean.
pub fn now(latest: &Latest, was_chosen: bool, occasion: &Occasion) -> Document {
    let request = latest.request.as_deref();
    let facts = [
        ("Thread", thread(latest)),
        (
            "Last",
            request
                .map(|it| last(it, latest, occasion))
                .or(Some("no request has been recorded yet".into())),
        ),
        ("Context", request.map(|it| size(it, latest))),
        ("Next", request.map(|_| next(latest))),
    ];
    let facts = facts
        .into_iter()
        .filter_map(|(label, text)| Some((label.into(), text?)))
        .chain(tools(latest, occasion));
    let late = was_chosen.then(|| {
        Block::Facts(vec![(
            String::new(),
            format!("This is the main thread last written to. {MAY_BE_LATE}"),
        )])
    });
    let blocks = [
        Some(Block::Facts(facts.collect())),
        request.and_then(|it| held(it, latest)),
        request.map(categories),
        late,
    ];
    Document { title: occasion.title.clone(), blocks: blocks.into_iter().flatten().collect() }
}

fn thread(latest: &Latest) -> Option<String> {
    let scope = &latest.call.as_ref()?.scope;
    let known = [&scope.thread_id, &scope.project, &scope.model].into_iter().flatten();
    Some(known.map(ToString::to_string).collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty())
}

fn last(request: &Request, latest: &Latest, occasion: &Occasion) -> String {
    let when = time::instant(&request.at).map(|at| {
        let minutes = occasion.now.duration_since(at).as_mins();
        let ago = (0..600)
            .contains(&minutes)
            .then(|| format!(" ({} ago)", count(minutes as u64, "minute")));
        format!(" at {}{}", minute(at, &occasion.zone), ago.unwrap_or_default())
    });
    let status = latest
        .call
        .as_ref()
        .map(|call| format!("; call {} is {}", call.number, call.status.name()));
    let cost = latest.cost.known().map(|cost| format!("; {} so far", dollars(cost)));
    format!(
        "request {}{}",
        request.number,
        [when, status, cost].into_iter().flatten().collect::<String>()
    )
}

fn size(request: &Request, latest: &Latest) -> String {
    let input = request.usage[Counter::Input];
    let against = latest.compaction_point().and_then(|point| {
        Some(format!(
            ", {} of the {} or so at which Codex compacts by default",
            percent(ratio(input, point)?),
            short(point)
        ))
    });
    format!("{} tokens{}", exact(input), against.unwrap_or_default())
}

fn next(latest: &Latest) -> String {
    match (latest.next_input().map(short), latest.next_cost().map(|costs| costs.map(dollars))) {
        (Some(input), Some([warm, cold])) => {
            format!("about {input} input tokens: {warm} with the cache, {cold} without")
        }
        (Some(input), None) => format!("about {input} input tokens, at an unknown price"),
        (None, _) => "smaller: the context has been compacted or rolled back since".into(),
    }
}

fn tools(latest: &Latest, occasion: &Occasion) -> Vec<(String, String)> {
    let pending = latest
        .call
        .iter()
        .filter(|call| call.status == Status::Open)
        .flat_map(|call| &call.pending);
    let line = |tool: &Pending| {
        let since =
            time::instant(&tool.since).map(|at| format!(" since {}", minute(at, &occasion.zone)));
        (
            "Tool".into(),
            format!(
                "running or awaiting approval{}: {}",
                since.unwrap_or_default(),
                names::item(&tool.item)
            ),
        )
    };
    pending.take(occasion.top).map(line).collect()
}

fn held(request: &Request, latest: &Latest) -> Option<Block> {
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
    Block::Facts(vec![("Held".into(), entries.collect::<Vec<_>>().join(", "))])
}
