//! Where a thread stands at its last request.

use crate::model::{Call, Cost, Counter, Money, Request, RolloutEnd, Summary, Tokens};

/// By default, Codex compacts at this percentage of the model's window.
const COMPACTION_PERCENT: Tokens = 90;
/// The window that a rollout records is this percentage of the model's.
const RECORDED_PERCENT: Tokens = 95;

#[derive(Default)]
pub struct LiveThread {
    pub request: Option<Box<Request>>,
    pub call: Option<Box<Call>>,
    pub rollout: Option<Box<RolloutEnd>>,
    /// The cost of all the thread's requests so far.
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

    /// Returns Codex's default limit for [`Self::counted_tokens`].
    pub fn compaction_point(&self) -> Option<Tokens> {
        Some(Tokens::from(self.window_tokens()?) * COMPACTION_PERCENT / RECORDED_PERCENT)
    }

    /// Estimates the size that Codex compares with its limit: the last request's input and output,
    /// what has been added since, and on top of those the reasoning before the last prompt.
    pub fn counted_tokens(&self) -> Option<Tokens> {
        Some(self.next_input()? + self.rollout.as_ref()?.earlier_reasoning_tokens)
    }

    /// Estimates the next request's input. Returns `None` if the context has shrunk since the last
    /// one, because only the next request can measure that.
    pub fn next_input(&self) -> Option<Tokens> {
        let rollout = self.rollout.as_ref().filter(|rollout| !rollout.has_shrunk)?;
        Some(self.request.as_ref()?.usage[Counter::Input] + rollout.unsent_tokens)
    }

    /// Returns that input's cost if the cache holds the last request, and if it holds nothing.
    pub fn next_cost(&self) -> Option<[Money; 2]> {
        let request = self.request.as_ref()?;
        let input = self.next_input()?;
        let rates = self.rollout.as_ref()?.next_tariff.as_ref()?.rates_at(input);
        let new =
            if request.usage[Counter::CacheWrite] > 0 { rates.cache_write } else { rates.uncached };
        let cached = request.usage[Counter::Input];
        Some([rates.cached.times(cached) + new.times(input - cached), new.times(input)])
    }
}
