//! The state of a thread after its latest request: its context, its cost and its quota.

use crate::model::{
    Call, Counter, Money, Reading, Request, Role, RolloutEnd, Spend, Summary, Tokens, Window,
    is_same_reset,
};

/// By default, Codex compacts at this percentage of the model's window.
const COMPACTION_PERCENT: Tokens = 90;
/// The context window that a rollout records is this percentage of the model's full window.
const RECORDED_PERCENT: Tokens = 95;

#[derive(Default)]
pub struct LiveThread {
    pub request: Option<Box<Request>>,
    pub call: Option<Box<Call>>,
    pub rollout: Option<Box<RolloutEnd>>,
    /// All the thread's own requests so far.
    pub own: Spend,
    /// What the thread's subagents and reviewers have spent.
    other_threads: Spend,
    /// The spend on approval reviews that this thread's own rollout notes. It is cleared if the
    /// reviewer's rollout is found, so that the reviews are not counted twice.
    noted_reviews: Spend,
    /// The thread's last reading of each quota meter, such as the five-hour and the weekly one.
    pub quota: Option<Vec<Reading>>,
    /// The quota windows as all the account's sessions show them, and not only this thread.
    pub windows: Vec<Window>,
}

impl LiveThread {
    pub fn add(&mut self, summary: Summary) {
        match summary {
            Summary::Entered { continues: false, .. } => *self = LiveThread::default(),
            Summary::Request(request) => self.request = Some(request),
            Summary::Call(call) => {
                self.own.add(&call.spend);
                for reading in call.quota.iter().flatten() {
                    reading.clone().update(&mut self.quota);
                }
                if let Some(reviews) = &call.links.approval_reviews {
                    self.noted_reviews.add(&reviews.spend);
                }
                self.call = Some(call);
            }
            Summary::RolloutEnd(end) => self.rollout = Some(end),
            _ => {}
        }
    }

    /// Adds a call of a subagent or a reviewer. The thread's own calls must have been added.
    pub fn add_delegated(&mut self, call: &Call) {
        self.other_threads.add(&call.spend);
        if call.scope.role == Some(Role::ApprovalReview) {
            self.noted_reviews = Spend::default();
        }
    }

    pub fn delegated(&self) -> Spend {
        let mut sum = self.other_threads;
        sum.add(&self.noted_reviews);
        sum
    }

    /// Stores the quota windows of the whole account, and updates this thread's readings from them,
    /// since another session may have a later reading.
    pub fn set_windows(&mut self, windows: Vec<Window>) {
        for reading in self.quota.iter_mut().flatten() {
            let of_meter =
                windows.iter().filter(|it| it.is_of_meter(reading) && it.plan == reading.plan);
            if let Some(latest) = of_meter.max_by_key(|window| window.resets_at) {
                reading.used_percent = latest.used_percent;
                reading.resets_at = latest.resets_at;
            }
        }
        self.windows = windows;
    }

    /// Estimates what the rest of a reading's window is worth at list prices.
    pub fn quota_left(&self, reading: &Reading) -> Option<Money> {
        let window = self
            .windows
            .iter()
            .find(|it| it.is_of_meter(reading) && is_same_reset(it.resets_at, reading.resets_at))?;
        let percent_left = (100.0 - reading.used_percent).max(0.0);
        Some(Money::from_dollars(window.cost_per_percent?.dollars() * percent_left))
    }

    /// Returns the cost of the thread together with its subagents and reviewers.
    pub fn total_cost(&self) -> Option<Money> {
        let mut total = self.own;
        total.add(&self.delegated());
        self.own.cost.and(total.cost)
    }

    pub fn window_tokens(&self) -> Option<u64> {
        self.rollout.as_ref()?.context.as_ref()?.window_tokens
    }

    /// Returns the value of [`Self::counted_tokens`] at which Codex compacts the context by
    /// default.
    pub fn compaction_point(&self) -> Option<Tokens> {
        Some(Tokens::from(self.window_tokens()?) * COMPACTION_PERCENT / RECORDED_PERCENT)
    }

    /// Estimates the size that Codex compares with its compaction limit. That size is the sum of
    /// the last request's input and output, what has been added since, and the reasoning that came
    /// before the last prompt.
    pub fn counted_tokens(&self) -> Option<Tokens> {
        Some(self.next_input()? + self.rollout.as_ref()?.earlier_reasoning_tokens)
    }

    /// Estimates the next request's input. Returns `None` if the context has shrunk since the last
    /// one, because only the next request can measure that.
    pub fn next_input(&self) -> Option<Tokens> {
        let rollout = self.rollout.as_ref().filter(|rollout| !rollout.has_shrunk)?;
        Some(self.request.as_ref()?.usage[Counter::Input] + rollout.unsent_tokens)
    }

    /// Estimates the cost of the next request's input in two cases: first if the last request is
    /// still cached, and then if nothing is cached.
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
