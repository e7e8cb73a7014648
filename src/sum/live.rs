//! Where a thread stands at its last request.

use crate::model::{Call, Cost, Counter, Money, Request, RolloutEnd, Summary, Tokens};

/// By default Codex compacts at 90% of the model's window, and a rollout gives 95% of it.
const COMPACTION_POINT: (u64, u64) = (90, 95);

#[derive(Default)]
pub struct LiveThread {
    pub request: Option<Box<Request>>,
    pub call: Option<Box<Call>>,
    pub rollout: Option<Box<RolloutEnd>>,
    /// Of all its requests so far.
    pub cost: Cost,
}

impl LiveThread {
    pub fn add(&mut self, summary: Summary) {
        match summary {
            Summary::Entered { continues: false, .. } => *self = LiveThread::default(),
            Summary::Request(request) => {
                self.cost.add(request.cost);
                self.request = Some(request);
            }
            Summary::Call(call) => self.call = Some(call),
            Summary::RolloutEnd(end) => self.rollout = Some(end),
            _ => {}
        }
    }

    pub fn window_tokens(&self) -> Option<u64> {
        self.rollout.as_ref()?.context.as_ref()?.window_tokens
    }

    pub fn compaction_point(&self) -> Option<Tokens> {
        Some(
            Tokens::from(self.window_tokens()?) * Tokens::from(COMPACTION_POINT.0)
                / Tokens::from(COMPACTION_POINT.1),
        )
    }

    /// An estimate. `None` if the context has shrunk since, which only the next request measures.
    pub fn next_input(&self) -> Option<Tokens> {
        let rollout = self.rollout.as_ref().filter(|rollout| !rollout.has_shrunk)?;
        Some(self.request.as_ref()?.usage[Counter::Input] + rollout.unsent_tokens)
    }

    /// What that input will cost if the cache holds the last request, and if it holds nothing.
    pub fn next_cost(&self) -> Option<[Money; 2]> {
        let (request, input) = (self.request.as_ref()?, self.next_input()?);
        let rates = self.rollout.as_ref()?.next_tariff.as_ref()?.rates_at(input);
        let new =
            if request.usage[Counter::CacheWrite] > 0 { rates.cache_write } else { rates.uncached };
        let cached = request.usage[Counter::Input];
        Some([rates.cached.times(cached) + new.times(input - cached), new.times(input)])
    }
}
