//! What a change would have saved: each thread's own ledger, replayed with one thing changed.
//!
//! A replay assumes that the agent would have done the same work, so each is an upper bound.

mod compaction;
mod habits;
mod trimming;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::{Category, Figures, Money, Named, Remedy, Saving, Summary, Tokens, add_known};
use crate::redact::Printable;
use compaction::Replay;

/// The values that are tried unless others are asked for.
const STANDARD: [(Remedy, u64); 3] =
    [(Remedy::OutputLimit, 2_000), (Remedy::CompactionLimit, 100_000), (Remedy::DocLimit, 8_192)];
/// Origins, files or causes that one saving is followed by. Past it the smaller half are forgotten.
const MAX_PARTS: usize = 1024;

/// What one request or charge would have saved, and whose part that is.
struct Saved {
    input: Tokens,
    cost: Option<Money>,
    part: Option<Printable>,
}

/// One change, and what it has saved so far.
struct Trial {
    remedy: Remedy,
    value: Option<u64>,
    is_asked_for: bool,
    replay: Replay,
    input: Tokens,
    cost: Option<Money>,
    parts: BTreeMap<Printable, (Money, Tokens)>,
}

pub struct Savings(Vec<Trial>);

impl Savings {
    pub fn new(asked_for: &[(Remedy, u64)]) -> Savings {
        let trial = |remedy, value, is_asked_for| {
            let (replay, cost, parts) = Default::default();
            Trial { remedy, value, is_asked_for, replay, input: 0, cost, parts }
        };
        let unasked =
            Remedy::ALL.iter().filter(|&&remedy| asked_for.iter().all(|it| it.0 != remedy));
        let standard = |&remedy| {
            trial(remedy, STANDARD.iter().find(|it| it.0 == remedy).map(|it| it.1), false)
        };
        let asked = asked_for.iter().map(|&(remedy, value)| trial(remedy, Some(value), true));
        Savings(asked.chain(unasked.map(standard)).collect())
    }

    pub fn takes_value(remedy: Remedy) -> bool {
        STANDARD.iter().any(|it| it.0 == remedy)
    }

    /// A request that is not selected saves nothing, but a replay has to follow it.
    pub fn add(&mut self, summary: &Summary, is_selected: bool) {
        if matches!(summary, Summary::Request(_) | Summary::Charge(_)) {
            for trial in &mut self.0 {
                if let Some(saved) = trial.saved_on(summary).filter(|_| is_selected) {
                    trial.add(saved);
                }
            }
        }
    }

    /// The largest first. `total` is what was spent.
    pub fn finish(self, total: &Figures) -> Vec<Saving> {
        let is_shown =
            |it: &Trial| it.is_asked_for || it.cost.map_or(it.input > 0, |cost| cost > Money::ZERO);
        let saving = |Trial { remedy, value, is_asked_for, input, cost, parts, .. }| {
            let cost = cost.or(total.cost.filter(|_| input == 0).and(Some(Money::ZERO)));
            let share = match total.cost {
                Some(all) => cost.map(|cost| cost.dollars() / all.dollars()),
                None => total.input.map(|all| input as f64 / all as f64),
            };
            let largest = parts.into_iter().max_by_key(|part| part.1).map(|part| part.0);
            Saving {
                remedy,
                value,
                is_asked_for,
                input,
                cost,
                share: share.filter(|it| it.is_finite()),
                largest,
            }
        };
        let mut savings: Vec<_> = self.0.into_iter().filter(is_shown).map(saving).collect();
        savings.sort_by_key(|saving| Reverse((saving.cost.unwrap_or_default(), saving.input)));
        savings
    }
}

impl Trial {
    // Inlined, the arithmetic of every remedy is done ahead of the loop, needed or not.
    #[inline(never)]
    fn saved_on(&mut self, summary: &Summary) -> Option<Saved> {
        let limit = self.value.unwrap_or(0);
        match (self.remedy, summary) {
            (Remedy::OutputLimit, Summary::Charge(it)) if it.category != Category::AgentsMd => {
                trimming::output(it, limit)
            }
            (Remedy::DocLimit, Summary::Charge(it)) if it.category == Category::AgentsMd => {
                trimming::doc(it, limit)
            }
            (Remedy::CompactionLimit, Summary::Request(it)) => {
                self.replay.request(it, limit.into())
            }
            (Remedy::Polling, Summary::Request(it)) => habits::polling(it),
            (Remedy::Rereading, Summary::Charge(it)) => habits::rereading(it),
            (Remedy::CacheMisses, Summary::Request(it)) => habits::cache_miss(it),
            _ => None,
        }
    }

    fn add(&mut self, saved: Saved) {
        self.input += saved.input;
        add_known(&mut self.cost, saved.cost);
        if let Some(part) = saved.part {
            let sum = self.parts.entry(part).or_default();
            *sum = (sum.0 + saved.cost.unwrap_or_default(), sum.1 + saved.input);
        }
        if self.parts.len() > MAX_PARTS {
            let mut sizes: Vec<_> = self.parts.values().copied().collect();
            let median = *sizes.select_nth_unstable(MAX_PARTS / 2).1;
            self.parts.retain(|_, size| *size > median);
        }
    }
}
