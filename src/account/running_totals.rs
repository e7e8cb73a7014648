//! The SDK reports a thread's running total. A call's own usage is the step from the total before.

use std::collections::{HashMap, VecDeque};

use crate::model::{Usage, UsageBasis};
use crate::redact::Printable;

/// Threads remembered. Past it the oldest is forgotten, and its next call is `reported` as it is.
const MAX_THREADS: usize = 4096;

#[derive(Default)]
pub struct RunningTotals {
    latest: HashMap<Printable, Box<LastTotal>>,
    oldest_first: VecDeque<Printable>,
}

struct LastTotal {
    total: Usage,
    /// A call has ended without usage since.
    gap: bool,
}

impl RunningTotals {
    pub fn step(
        &mut self,
        thread: Option<&Printable>,
        total: Option<Usage>,
    ) -> Option<(Usage, UsageBasis)> {
        let latest = thread.and_then(|id| self.latest.get_mut(id));
        match (total.filter(|total| !total.is_zero()), latest) {
            (None, latest) => {
                if let Some(latest) = latest {
                    latest.gap = true;
                }
                None
            }
            (Some(total), Some(latest)) => {
                let before = std::mem::replace(&mut **latest, LastTotal { total, gap: false });
                let basis = if before.gap { UsageBasis::DeltaAfterGap } else { UsageBasis::Delta };
                Some(
                    total
                        .since(&before.total)
                        .map_or((total, UsageBasis::Reported), |spent| (spent, basis)),
                )
            }
            (Some(total), None) => {
                if let Some(id) = thread {
                    self.remember(id, total);
                }
                Some((total, UsageBasis::Reported))
            }
        }
    }

    fn remember(&mut self, id: &Printable, total: Usage) {
        if self.oldest_first.len() == MAX_THREADS
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.latest.remove(&oldest);
        }
        self.oldest_first.push_back(id.clone());
        self.latest.insert(id.clone(), Box::new(LastTotal { total, gap: false }));
    }
}
