//! The ways in which a sum can be incomplete, and the messages that describe them.

use std::collections::BTreeMap;

/// A reason why a sum is not the whole bill, or cannot be divided as finely as a rollout's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// A call has no recorded usage, although it may have made requests.
    NoUsage,
    /// A call has no time, so `--since` or `--until` left it out.
    NoTime,
    /// A call shows subagents at work, and their usage is nowhere to be found.
    NoSubagents,
    /// A line or a file that may have held usage could not be read.
    Unreadable,
    /// A call's usage is its thread's running total, and may count earlier calls again.
    RunningTotal,
    /// A call's usage is as an SDK reported it, which is right unless its thread was resumed.
    Reported,
    /// A call's usage is the step between two running totals.
    Inferred,
    /// No rollout was found for a call, so its usage is known but cannot be split by category.
    NoCategories,
    /// A call's usage is known by category, but not by origin or file.
    NoItems,
    /// Delegated work is known only as a sum.
    NoDelegatedItems,
    /// A table had more groups than it can hold.
    TooManyGroups,
    TooManyWindows,
}

impl Gap {
    /// Returns whether the total itself may be wrong, and not only the way that it is divided.
    pub fn affects_total(self) -> bool {
        self <= Gap::RunningTotal
    }

    /// Returns whether this gap means that some usage is not known request by request. Savings are
    /// computed from requests, so they leave that usage out.
    pub fn lacks_requests(self) -> bool {
        matches!(self, Gap::NoCategories | Gap::NoItems | Gap::NoDelegatedItems)
    }

    /// Returns a phrase for `count` gaps of this kind. It starts in lower case and has no full
    /// stop.
    pub fn describe(self, count: u64) -> String {
        let calls = if count == 1 { "1 call".into() } else { format!("{count} calls") };
        match self {
            Gap::NoUsage => format!("the sums leave out {calls} with no recorded usage"),
            Gap::NoTime => format!("--since and --until leave out {calls} with no time"),
            Gap::NoSubagents => {
                format!("the sums leave out the subagents of {calls}, whose rollouts were not found")
            }
            Gap::Unreadable => "the sums leave out what could not be read".into(),
            Gap::RunningTotal => {
                format!("the usage of {calls} may be a running total, which counts earlier calls again")
            }
            Gap::Reported => {
                format!("the usage of {calls} is the SDK's own, which counts a resumed thread's earlier calls again")
            }
            Gap::Inferred => {
                format!("the usage of {calls} is inferred from the rise in a running total")
            }
            Gap::NoCategories => {
                format!("no rollout was found for {calls}, so savings, categories, origins and files leave that out")
            }
            Gap::NoItems => {
                format!("no rollout with the same usage and cost was found for {calls}, so savings, origins and files are partial")
            }
            Gap::NoDelegatedItems => {
                "some delegated work has no rollout, so savings, categories, origins and files leave it out".into()
            }
            Gap::TooManyWindows => "there are too many quota windows, so those read last are left out".into(),
            Gap::TooManyGroups => {
                "there are too many groups, so the cheapest are summed as (other), and a group that came back after that is too low".into()
            }
        }
    }
}

/// How many gaps of each kind a sum has.
#[derive(Clone, Default)]
pub struct Gaps(BTreeMap<Gap, u64>);

impl Gaps {
    pub fn add(&mut self, gap: Gap) {
        *self.0.entry(gap).or_default() += 1;
    }

    pub fn has(&self, gap: Gap) -> bool {
        self.0.contains_key(&gap)
    }

    /// Returns whether a gap may have made some group's figures wrong, with no way to tell which
    /// group. `NoUsage` is excluded, since the affected group reports it in `calls_without_usage`.
    pub fn may_hide_any_group(&self) -> bool {
        self.0.keys().any(|&gap| gap.affects_total() && gap != Gap::NoUsage)
    }

    pub fn lacks_requests(&self) -> bool {
        self.0.keys().any(|gap| gap.lacks_requests())
    }

    /// Returns a phrase for each kind of gap in the sum that `matters` accepts, the gravest first.
    pub fn describe(&self, matters: impl Fn(Gap) -> bool) -> Vec<String> {
        let relevant = self.0.iter().filter(|(gap, _)| matters(**gap));
        relevant.map(|(gap, count)| gap.describe(*count)).collect()
    }
}
