//! What was read, the totals, and how far they can be trusted.

use super::document::Block;
use super::figures::{count, dollars, exact, minute, percent, ratio, short};
use super::view::{Occasion, View};
use crate::model::{Figures, Named, Status, UsageBasis};

const CAVEATS: [(UsageBasis, &str); 3] = [
    (UsageBasis::Reported, "the SDK's own, which counts a resumed thread's earlier calls again"),
    (UsageBasis::Delta, "inferred from the rise in a running total"),
    (UsageBasis::DeltaAfterGap, "inferred, and includes an earlier call that had none"),
];

pub fn totals(view: &View) -> Option<Block> {
    let total = view.total();
    let facts = [
        ("Cost", cost(total, view.occasion)),
        ("Tokens", tokens(view)),
        ("Read", Some(extent(view))),
        ("Note", caveats(view)),
    ];
    Some(Block::Facts(
        facts.into_iter().filter_map(|(label, text)| Some((label.into(), text?))).collect(),
    ))
}

pub fn cost(total: &Figures, occasion: &Occasion) -> Option<String> {
    let Some(cost) = total.cost else {
        return total
            .input
            .map(|_| "unknown: nothing here has a price. --prices gives your own.".into());
    };
    let left_out = (total.unpriced_tokens > 0)
        .then(|| format!(", without {} unpriced tokens", short(total.unpriced_tokens)));
    Some(format!("{} at {}{}", dollars(cost), occasion.prices, left_out.unwrap_or_default()))
}

fn tokens(view: &View) -> Option<String> {
    let (total, unknown) = (view.total(), view.survey.totals.input_without_cached);
    let input = total.input?;
    let cached = match total.cached.and_then(|cached| ratio(cached, input - unknown)).map(percent) {
        None => "how many were cached is unknown".into(),
        Some(share) if unknown > 0 => {
            format!("{share} cached, leaving out {} that do not say", short(unknown))
        }
        Some(share) => format!("{share} cached"),
    };
    let output = total.output.map_or("unknown".into(), exact);
    Some(format!("{} input ({cached}), {output} output", exact(input)))
}

fn extent(view: &View) -> String {
    let highlights = &view.survey.highlights;
    let unusual = highlights.by_status.iter().filter(|&(&status, _)| status != Status::Completed);
    let unusual: Vec<_> =
        unusual.map(|(status, &n)| format!("{} {}", exact(n), status.name())).collect();
    let mut calls = count(highlights.calls, "call");
    if !unusual.is_empty() {
        calls += &format!(" ({})", unusual.join(", "));
    }
    let threads = view.has_several_threads().then(|| count(highlights.thread_count, "thread"));
    let bound = if highlights.calls_without_rollout > 0 { "at least " } else { "" };
    let requests = view
        .total()
        .requests
        .map(|it| format!("{bound}{}", count(it.try_into().unwrap_or(u64::MAX), "request")));
    [threads, Some(calls), requests, period(view)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ")
}

fn period(view: &View) -> Option<String> {
    let (from, to) = view.survey.highlights.period?;
    let zone = &view.occasion.zone;
    let (from, to, zone) =
        (minute(from, zone), minute(to, zone), to.to_zoned_datetime(zone.clone()).strftime("%Z"));
    let ((first_day, start), (last_day, end)) = (from.split_once(' ')?, to.split_once(' ')?);
    Some(match (first_day == last_day, start == end) {
        (false, _) => format!("{first_day} to {last_day}"),
        (true, false) => format!("{from} to {end} {zone}"),
        (true, true) => format!("{from} {zone}"),
    })
}

fn caveats(view: &View) -> Option<String> {
    let highlights = &view.survey.highlights;
    let inferred = CAVEATS
        .map(|(basis, caveat)| (highlights.by_basis.get(&basis).copied().unwrap_or(0), caveat));
    let missing = (view.total().calls_without_usage, "not recorded, and is left out");
    let usage = [missing].into_iter().chain(inferred).filter(|&(calls, _)| calls > 0);
    let usage =
        usage.map(|(calls, caveat)| format!("The usage of {} is {caveat}.", count(calls, "call")));
    let calls = count(highlights.calls_without_rollout, "SDK call");
    let hint = match view.occasion.has_sessions {
        true => format!("Check --sessions: no rollout there matches {calls}."),
        false => {
            format!("Add --sessions ~/.codex/sessions to see where the tokens of {calls} went.")
        }
    };
    let sentences: Vec<_> =
        usage.chain((highlights.calls_without_rollout > 0).then_some(hint)).collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
