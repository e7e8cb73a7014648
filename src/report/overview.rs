//! What was read, the totals and how far they can be trusted, and how the largest context grew.

use super::document::{Block, Timeline};
use super::figures::{count, dollars, exact, minute, percent, price, ratio, short};
use super::text::SPARKLINE_COLUMNS;
use super::{PageOptions, Report};
use crate::model::{Gap, Money, Named, Status};
use crate::sum::Totals;

impl Report<'_> {
    /// Returns what was read, followed by the period of its calls.
    pub(super) fn title(&self) -> String {
        let PageOptions { title, zone, .. } = self.page;
        let Some((from, to)) = self.survey.highlights.period else { return title.clone() };
        let [first, last] = [from, to].map(|at| at.to_zoned_datetime(zone.clone()));
        if first.date() != last.date() {
            format!("{title}, {} to {}", first.date(), last.date())
        } else {
            format!("{title}, {} to {}", minute(from, zone), last.strftime("%R %Z"))
        }
    }

    pub(super) fn totals(&self) -> Block {
        let [cost, tokens, gaps] = sums(&self.survey.totals, self.page);
        let plan = (self.survey.highlights.is_on_plan && self.total().cost.is_some())
            .then(|| "on a ChatGPT plan, these dollars are list prices and not a bill".into());
        Block::facts([cost, ("Plan", plan), tokens, ("Read", Some(self.extent())), gaps])
    }

    /// Returns the numbers of threads, calls and requests.
    fn extent(&self) -> String {
        let highlights = &self.survey.highlights;
        let mut text = count(highlights.by_status.values().sum::<u64>(), "call");
        if highlights.threads.len() > 1 {
            text = format!("{}, {text}", count(highlights.threads.len() as u64, "thread"));
        }
        let unusual =
            highlights.by_status.iter().filter(|&(&status, _)| status != Status::Completed);
        let unusual: Vec<_> =
            unusual.map(|(status, &n)| format!("{} {}", exact(n), status.name())).collect();
        if !unusual.is_empty() {
            text += &format!(" ({})", unusual.join(", "));
        }
        if let Some(requests) = self.total().requests {
            let bound = if highlights.lacks_requests { "at least " } else { "" };
            text += &format!(", {bound}{}", count(requests, "request"));
        }
        text
    }

    /// Returns the blocks on the cache misses of all the threads, and on how the context grew in
    /// the thread with the most input.
    pub(super) fn growth(&self) -> Vec<Block> {
        let highlights = &self.survey.highlights;
        let growth = highlights.timelines.largest();
        if growth.points == 0 {
            return Vec::new();
        }
        let cache = highlights.misses.map(|misses| match misses.count {
            0 => "no misses".into(),
            times => format!(
                "{} billed {} tokens as new that had been sent before",
                count(times, "miss"),
                short(misses.tokens)
            ),
        });
        let whose = if highlights.threads.len() > 1 { "largest thread: " } else { "" };
        let [first, peak, last] =
            [growth.first_tokens, growth.peak_tokens, growth.last_tokens].map(short);
        let window =
            growth.window_tokens.map(|it| format!(" of {}", short(it))).unwrap_or_default();
        let mut sizes = format!("{whose}first {first} tokens, peak {peak}{window}, last {last}");
        if growth.compactions > 0 {
            sizes += &format!(", {} (^)", count(growth.compactions, "compaction"));
        }
        let timeline = Timeline {
            points: growth.columns(SPARKLINE_COLUMNS),
            peak: growth.peak_tokens,
            extent: count(growth.points, if growth.is_by_request { "request" } else { "call" }),
        };
        vec![Block::facts([("Cache", cache), ("Context", Some(sizes))]), Block::Timeline(timeline)]
    }
}

/// Returns the three labelled lines that head a page: the cost, the tokens, and a note on what
/// those totals leave out.
pub fn sums(totals: &Totals, page: &PageOptions) -> [(&'static str, Option<String>); 3] {
    let mut gaps = totals.gaps.describe(Gap::affects_total);
    gaps.extend(page.is_selective.then(|| "only what is selected is counted".into()));
    [
        ("Cost", cost(totals, page)),
        ("Tokens", tokens(totals)),
        ("Note", (!gaps.is_empty()).then(|| gaps.join("; "))),
    ]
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
    Some(format!("{} {prices}{}", price(cost), left_out.unwrap_or_default()))
}

fn tokens(totals: &Totals) -> Option<String> {
    let Totals { figures, input_without_cached: unknown, .. } = totals;
    let input = figures.input?;
    let cached = match figures.cached.and_then(|cached| ratio(cached, input - unknown)).map(percent)
    {
        _ if input == 0 => "none cached".into(),
        None => "how many were cached is unknown".into(),
        Some(share) if *unknown > 0 => {
            format!("{share} cached, leaving out {} that do not say", short(*unknown))
        }
        Some(share) => format!("{share} cached"),
    };
    let output = figures.output.map_or("unknown".into(), exact);
    Some(format!("{} input ({cached}), {output} output", exact(input)))
}
