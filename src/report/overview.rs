//! What was read, the totals, and how far they can be trusted.

use super::document::{Block, Fact};
use super::figures::{count, dollars, exact, minute, percent, ratio, short};
use super::material::{Material, PageOptions};
use crate::model::{Gap, Money, Named, Status};
use crate::sum::Totals;

pub fn title(material: &Material) -> String {
    let period = period(material).map(|period| format!(", {period}"));
    format!("{}{}", material.page.title, period.unwrap_or_default())
}

pub fn totals(material: &Material) -> Option<Block> {
    Block::facts(sums(&material.survey.totals, Some(extent(material)), material.page))
}

/// The cost and the tokens, and what they leave out.
pub fn sums(totals: &Totals, extent: Option<String>, page: &PageOptions) -> Vec<Fact> {
    let mut left_out = totals.gaps.describe(Gap::affects_total);
    left_out.extend(page.is_selective.then(|| "only the selected requests are counted".into()));
    let facts = [
        ("Cost", cost(totals, page)),
        ("Tokens", tokens(totals)),
        ("Read", extent),
        ("Gaps", (!left_out.is_empty()).then(|| left_out.join("; "))),
    ];
    facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

fn cost(Totals { figures, stored_cost, .. }: &Totals, page: &PageOptions) -> Option<String> {
    let Some(cost) = figures.cost else {
        let unknown = "unknown: nothing here has a price. --prices gives your own.";
        return figures.input.map(|_| unknown.into());
    };
    let left_out = (figures.unpriced_tokens > 0)
        .then(|| format!(", without {} unpriced tokens", short(figures.unpriced_tokens)));
    let prices = match *stored_cost {
        Money::ZERO => format!("at {}", page.prices),
        stored if stored == cost => "as stored with the calls".into(),
        stored => format!("at {}, but for {} as stored", page.prices, dollars(stored, cost)),
    };
    Some(format!("{} {prices}{}", dollars(cost, cost), left_out.unwrap_or_default()))
}

fn tokens(totals: &Totals) -> Option<String> {
    let (total, unknown) = (&totals.figures, totals.input_without_cached);
    let input = total.input?;
    let cached = match total.cached.and_then(|cached| ratio(cached, input - unknown)).map(percent) {
        _ if input == 0 => "none cached".into(),
        None => "how many were cached is unknown".into(),
        Some(share) if unknown > 0 => {
            format!("{share} cached, leaving out {} that do not say", short(unknown))
        }
        Some(share) => format!("{share} cached"),
    };
    let output = total.output.map_or("unknown".into(), exact);
    Some(format!("{} input ({cached}), {output} output", exact(input)))
}

fn extent(material: &Material) -> String {
    let highlights = &material.survey.highlights;
    let unusual = highlights.by_status.iter().filter(|&(&status, _)| status != Status::Completed);
    let unusual: Vec<_> =
        unusual.map(|(status, &n)| format!("{} {}", exact(n), status.name())).collect();
    let mut calls = count(highlights.calls, "call");
    if !unusual.is_empty() {
        calls += &format!(" ({})", unusual.join(", "));
    }
    let threads =
        material.has_several_threads().then(|| count(highlights.threads.len() as u64, "thread"));
    let bound = if highlights.calls_without_rollout > 0 { "at least " } else { "" };
    let requests = material.total().requests.map(|it| format!("{bound}{}", count(it, "request")));
    [threads, Some(calls), requests].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn period(material: &Material) -> Option<String> {
    let (from, to) = material.survey.highlights.period?;
    let zone = &material.page.zone;
    let (from, to, zone) =
        (minute(from, zone), minute(to, zone), to.to_zoned_datetime(zone.clone()).strftime("%Z"));
    let ((first_day, start), (last_day, end)) = (from.split_once(' ')?, to.split_once(' ')?);
    Some(match (first_day == last_day, start == end) {
        (false, _) => format!("{first_day} to {last_day}"),
        (true, false) => format!("{from} to {end} {zone}"),
        (true, true) => format!("{from} {zone}"),
    })
}

/// Usage that is less than certain, and what would tell more.
pub fn caveats(material: &Material) -> Option<Block> {
    let gaps = material.survey.totals.gaps.describe(|gap| !gap.affects_total());
    Block::facts(gaps.into_iter().map(|gap| ("Note", gap)).collect())
}
