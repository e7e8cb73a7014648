//! What was read, the totals, and how far they can be trusted.

use super::Layout;
use super::figures::{count, exact, minute, percent, ratio};
use super::page::{self, Page, WIDTH};
use crate::account::{Named, Status, UsageBasis};
use crate::codex::{Counter, Outcome, Usage};
use crate::report::summary::{MAX_MODELS, Totals};

const CAVEATS: [(UsageBasis, &str); 3] = [
    (
        UsageBasis::Reported,
        "the SDK's own. In a resumed thread that is a running total, so earlier calls count again.",
    ),
    (UsageBasis::Delta, "inferred from the rise in the thread's running total."),
    (
        UsageBasis::DeltaAfterGap,
        "inferred from a running total, and includes an earlier call that had none.",
    ),
];

pub fn write(&Layout { totals, title, .. }: &Layout, page: &mut Page) {
    page.line(&page::tail(title, WIDTH));
    page.list("  ", extent(totals));
    if let Some(usage) = &totals.usage {
        page.paragraph("  Input   ", &input(usage));
        page.paragraph("  Output  ", &output(usage));
    }
    let caveats = CAVEATS.map(|(basis, caveat)| (totals.by_basis[basis as usize], caveat));
    let missing = (totals.calls_without_usage, "unknown: the trace does not record it.");
    for (calls, caveat) in caveats.into_iter().chain([missing]).filter(|&(calls, _)| calls > 0) {
        page.paragraph("  Note    ", &format!("The usage of {} is {caveat}", count(calls, "call")));
    }
}

fn extent(totals: &Totals) -> Vec<String> {
    let mut calls = count(totals.calls, "call");
    let unusual = totals.by_status.iter();
    let unusual =
        unusual.filter(|&(&status, _)| status != Status::Ended(Outcome::Completed).name());
    let unusual: Vec<_> = unusual.map(|(status, &n)| format!("{} {status}", exact(n))).collect();
    if !unusual.is_empty() {
        calls += &format!(" ({})", unusual.join(", "));
    }
    let threads = (totals.threads > 1).then(|| count(totals.threads, "thread"));
    let bound = if totals.has_uncounted_requests { "at least " } else { "" };
    let requests = totals.requests.map(|requests| format!("{bound}{}", count(requests, "request")));
    let models = totals.models.iter().take(MAX_MODELS).map(|model| model.as_str().into());
    let others = (totals.models.len() > MAX_MODELS).then(|| "other models".into());
    let counts = threads.into_iter().chain([calls]).chain(requests);
    counts.chain(models).chain(others).chain(period(totals)).collect()
}

fn period(totals: &Totals) -> Option<String> {
    let (from, to) = totals.period?;
    let (from, to) = (minute(from)?, minute(to)?);
    let ((first_day, start), (last_day, end)) = (from.split_once(' ')?, to.split_once(' ')?);
    Some(match (first_day == last_day, start == end) {
        (false, _) => format!("{first_day} to {last_day}"),
        (true, false) => format!("{from} to {end} UTC"),
        (true, true) => format!("{from} UTC"),
    })
}

fn input(usage: &Usage) -> String {
    let Some(input) = usage.get(Counter::Input) else { return "unknown".into() };
    let total = format!("{} tokens", exact(input));
    let Some(uncached) = usage.uncached() else {
        return format!("{total}; how many were cached is unknown");
    };
    let cached = usage[Counter::Cached];
    let share = ratio(cached, input).map(|it| format!(" ({})", percent(it))).unwrap_or_default();
    format!("{total}: {} cached{share}, {} uncached", exact(cached), exact(uncached))
}

fn output(usage: &Usage) -> String {
    match (usage.get(Counter::Output).map(exact), usage.get(Counter::Reasoning).map(exact)) {
        (Some(all), Some(reasoning)) => format!("{all} tokens, of which {reasoning} reasoning"),
        (Some(all), None) => format!("{all} tokens"),
        (None, _) => "unknown".into(),
    }
}
