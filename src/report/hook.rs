//! The two lines that the hook shows under a reply. Codex shows them to the user alone.

use super::figures::{count, percent, price, ratio, short};
use super::{names, quota};
use crate::model::{Call, Counter, Thread};

pub fn after_call(call: &Call, thread: &Thread) -> String {
    let context = [largest(call), meters(call)].into_iter().flatten();
    let context = context.collect::<Vec<_>>().join(" ");
    format!("ctxtrace: {}\n{context}", spending(call, thread)).trim_end().into()
}

fn spending(call: &Call, thread: &Thread) -> String {
    let Some(usage) = call.spend.usage else { return "this call recorded no usage.".into() };
    let mut text = match call.total_cost().or(call.spend.cost) {
        Some(cost) => format!("{} for ", price(cost)),
        None => "an unknown cost for ".into(),
    };
    text += &count(call.spend.requests.unwrap_or(0), "request");
    text += &format!(" ({} input tokens", short(usage[Counter::Input]));
    if let Some(share) = usage.get(Counter::Cached).and_then(|it| ratio(it, usage[Counter::Input]))
    {
        text += &format!(", {} cached", percent(share));
    }
    text += ")";
    if let Some(delegated) = call.delegated.as_ref().filter(|delegated| delegated.threads > 0) {
        text += if call.total_cost().is_some() { " and " } else { ", leaving out " };
        text += &count(delegated.threads, "other thread");
    }
    if let Some(cost) = thread.spend.cost.filter(|_| thread.calls > 1) {
        text += &format!("; this thread's own requests have cost {}", price(cost));
    }
    text + "."
}

fn largest(call: &Call) -> Option<String> {
    let context = call.context.as_ref()?;
    let mut text = format!("The context holds {} tokens", short(context.held.total()));
    if let Some(item) = context.top.first() {
        let name = names::brief(&names::carried(item), 40);
        text += &format!("; the costliest item was {name}, of about {}", short(item.tokens));
    }
    Some(text + ".")
}

fn meters(call: &Call) -> Option<String> {
    let meters = call.quota.as_ref()?.iter().map(|reading| {
        format!(
            "{} {:.0}%",
            quota::meter(&reading.limit, reading.window_minutes),
            reading.used_percent
        )
    });
    Some(format!("Quota used: {}.", meters.collect::<Vec<_>>().join(", ")))
}
