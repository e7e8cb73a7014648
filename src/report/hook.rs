//! The line or two that Codex shows under a reply.

use super::figures::{count, dollars, short};
use super::{names, quota};
use crate::model::{Call, Counter, Thread};

/// Says what the call cost, what filled its context most, and how full the quota is.
pub fn after_call(call: &Call, thread: &Thread) -> String {
    let mut spent = Vec::new();
    if let Some(cost) = call.total_cost().or(call.spend.cost) {
        spent.push(dollars(cost, cost));
    }
    spent.extend(call.spend.requests.map(|requests| count(requests, "request")));
    spent.push(match call.spend.usage.and_then(|usage| usage.get(Counter::Input)) {
        Some(input) => format!("{} input tokens", short(input)),
        None => "no recorded usage".into(),
    });
    let mut first = format!("ctxtrace: {}", spent.join(", "));
    if let Some(cost) = thread.spend.cost.filter(|&cost| Some(cost) != call.spend.cost) {
        first += &format!("; {} in this thread", dollars(cost, cost));
    }

    let mut second = Vec::new();
    if let Some(item) = call.context.as_ref().and_then(|context| context.top.first()) {
        let name = names::brief(&names::carried(item), 40);
        second.push(format!("Most sent: {name} (about {} tokens)", short(item.carried_tokens())));
    }
    for reading in call.quota.iter().flatten() {
        let meter = quota::meter(&reading.limit, reading.window_minutes);
        second.push(format!("{meter} quota {}%", reading.used_percent.round()));
    }
    format!("{first}\n{}", second.join("; ")).trim_end().into()
}
