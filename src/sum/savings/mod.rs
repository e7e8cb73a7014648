//! What a change would have saved, found by replaying each thread with that one thing changed.
//!
//! A replay assumes that the agent would have done the same work, so each is an upper bound.

mod replays;

use std::cmp::Reverse;
use std::sync::Arc;

use crate::bounded::{Capped, Sum};
use crate::model::SettingValue::{self, Limit, Name};
use crate::model::{
    Amount, DEFAULT_TIER, Figures, MissCause, Money, Named, Remedy, Saving, Summary, WhatIf,
};
use crate::prices::Prices;
use crate::redact::Printable;
use replays::{Compacting, Repricing, Saved};

/// One saving is divided among at most this many origins, files, models or causes.
const MAX_PARTS: usize = 1024;

pub struct Savings {
    trials: Vec<Trial>,
    prices: Arc<Prices>,
}

/// One change, and what it has saved so far.
struct Trial {
    remedy: Remedy,
    value: Option<SettingValue>,
    is_asked_for: bool,
    compacting: Compacting,
    repricing: Repricing,
    total: Amount,
    parts: Capped<Printable, Amount>,
}

impl Savings {
    /// Tries each setting that is `asked_for`, and the standard changes for the other remedies.
    pub fn new(asked_for: &[WhatIf], prices: Arc<Prices>) -> Savings {
        let standard = [
            (Remedy::OutputLimit, Some(Limit(2_000))),
            (Remedy::CompactionLimit, Some(Limit(100_000))),
            (Remedy::DocLimit, Some(Limit(8_192))),
            (Remedy::ServiceTier, Some(Name(DEFAULT_TIER.into()))),
            (Remedy::Polling, None),
            (Remedy::Rereading, None),
            (Remedy::CacheMisses, None),
        ];
        let asked = asked_for.iter().map(|(remedy, value)| (*remedy, Some(value.clone())));
        let is_asked_for = |remedy| asked_for.iter().any(|(asked, _)| *asked == remedy);
        let others = standard.into_iter().filter(|(remedy, _)| !is_asked_for(*remedy));
        let trial = |(remedy, value)| Trial {
            remedy,
            value,
            is_asked_for: is_asked_for(remedy),
            compacting: Compacting::default(),
            repricing: Repricing::default(),
            total: Amount::default(),
            parts: Capped::new(MAX_PARTS),
        };
        Savings { trials: asked.chain(others).map(trial).collect(), prices }
    }

    /// Returns an error message if a model or a service tier that the user asked to try has no
    /// price.
    pub fn check(asked_for: &[WhatIf], prices: &Prices) -> Result<(), String> {
        for (remedy, value) in asked_for {
            let Name(name) = value else { continue };
            let has_price = match remedy {
                Remedy::Model => prices.knows_model(Some(Printable::trusted(name))),
                _ => prices.knows_tier(name),
            };
            if !has_price {
                let setting = remedy.name();
                return Err(format!("no price for {setting}={name}; --prices can give one"));
            }
        }
        Ok(())
    }

    /// Replays a request or a charge under every change. An unselected request adds nothing to the
    /// savings, but is still replayed, because it affects the size of the replayed context.
    pub fn add(&mut self, summary: &Summary, is_selected: bool) {
        if !matches!(summary, Summary::Request(_) | Summary::Charge(_)) {
            return;
        }
        for trial in &mut self.trials {
            if let Some((amount, part)) = trial.saved_on(summary, &self.prices)
                && is_selected
            {
                trial.total.add(&amount);
                if let Some(part) = part {
                    trial.parts.add(&part, &amount);
                }
            }
        }
    }

    /// Returns the savings, the largest first. One that saves nothing is left out, unless it was
    /// asked for. `spent` is the whole bill.
    pub fn finish(mut self, spent: &Figures) -> Vec<Saving> {
        self.trials.retain(|Trial { is_asked_for, total, .. }| {
            *is_asked_for || total.cost.map_or(total.input > 0, |cost| cost > Money::ZERO)
        });
        self.trials.sort_by_key(|trial| Reverse(trial.total.size()));
        self.trials.into_iter().map(|trial| trial.finish(spent)).collect()
    }
}

impl Trial {
    // Inlining this would make the compiler do every remedy's arithmetic before the caller's loop,
    // whether it is needed or not.
    #[inline(never)]
    fn saved_on(&mut self, summary: &Summary, prices: &Prices) -> Option<Saved> {
        use Summary::{Charge, Request};
        match (self.remedy, &self.value, summary) {
            (Remedy::OutputLimit, Some(Limit(limit)), Charge(charge)) => {
                replays::cut_output(charge, *limit)
            }
            (Remedy::DocLimit, Some(Limit(limit)), Charge(charge)) => {
                replays::cut_project_doc(charge, *limit)
            }
            (Remedy::CompactionLimit, Some(Limit(limit)), Request(request)) => {
                self.compacting.request(request, (*limit).into())
            }
            (remedy, Some(Name(name)), Request(request)) => {
                self.repricing.request(request, prices, |scope| match remedy {
                    Remedy::Model => scope.model = Some(Printable::trusted(name)),
                    _ => scope.service_tier = Some(Printable::trusted(name)),
                })
            }
            (Remedy::Polling, _, Request(request)) => replays::polling(request),
            (Remedy::Rereading, _, Charge(charge)) => replays::rereading(charge),
            (Remedy::CacheMisses, _, Request(request)) => replays::cache_miss(request),
            _ => None,
        }
    }

    fn finish(self, spent: &Figures) -> Saving {
        let Trial { remedy, value, is_asked_for, total: Amount { input, mut cost }, .. } = self;
        // A change that touched nothing in a priced bill is known to save no money.
        if input == 0 && spent.cost.is_some() {
            cost.get_or_insert(Money::ZERO);
        }
        let share = match spent.cost {
            Some(all) => cost.map(|cost| cost.dollars() / all.dollars()),
            None => spent.input.map(|all| input as f64 / all as f64),
        };
        let (parts, _) = self.parts.finish();
        let causes = parts.iter().filter(|_| remedy == Remedy::CacheMisses);
        let by_cause = causes
            .filter_map(|(name, amount)| Some((MissCause::from_name(name.as_bytes())?, **amount)))
            .collect();
        Saving {
            remedy,
            value,
            is_asked_for,
            amount: Amount { input, cost },
            share: share.filter(|share| share.is_finite()),
            largest: parts.into_iter().next().map(|(name, _)| name),
            by_cause,
        }
    }
}
