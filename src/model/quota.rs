//! A plan's quota: single readings of its meters, and what is learned of a whole window.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::money::Money;

use crate::redact::Printable;

/// The readings of one window disagree on when it resets, by up to about a minute.
const MAX_RESET_DRIFT: SignedDuration = SignedDuration::from_secs(120);
/// The number of meters that one line lists. A plan has two, and some models have their own.
const MAX_METERS: usize = 16;

/// Returns whether two stated times are the same reset.
pub fn is_same_reset(a: Timestamp, b: Timestamp) -> bool {
    a.duration_since(b).abs() <= MAX_RESET_DRIFT
}

/// How full one quota window was at one moment.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Reading {
    pub limit: Printable,
    pub window_minutes: u64,
    pub used_percent: f64,

    pub resets_at: Timestamp,
    #[serde(skip)]
    pub plan: Option<Printable>,
}

impl Reading {
    /// Returns whether both are readings of one meter, such as the five-hour one, at any time.
    pub fn is_of_same_meter(&self, other: &Reading) -> bool {
        self.window_minutes == other.window_minutes && self.limit == other.limit
    }

    /// Stores this reading in `latest`, which holds the latest reading of each quota meter.
    pub fn update(self, latest: &mut Option<Vec<Reading>>) {
        let latest = latest.get_or_insert_default();
        if let Some(earlier) = latest.iter_mut().find(|it| it.is_of_same_meter(&self)) {
            *earlier = self;
        } else if latest.len() < MAX_METERS {
            latest.push(self);
        }
    }
}

/// One quota window, from all the readings of it. The fields are those of the window line.
pub struct Window {
    pub limit: Printable,
    pub window_minutes: u64,
    pub plan: Option<Printable>,
    pub resets_at: Timestamp,
    pub first_percent: f64,
    pub used_percent: f64,
    pub full_at: Option<Timestamp>,
    pub requests: u64,
    pub cost: Option<Money>,
    pub cost_per_percent: Option<Money>,
    /// The part of the rise that the requests in the inputs do not explain.
    pub unseen_percent: Option<f64>,
    /// The costliest tasks come first.
    pub tasks: Vec<TaskShare>,
}

impl Window {
    pub fn is_of_meter(&self, reading: &Reading) -> bool {
        self.window_minutes == reading.window_minutes && self.limit == reading.limit
    }
}

#[derive(Serialize)]
pub struct TaskShare {
    pub task_id: Option<Printable>,
    #[serde(rename = "cost_usd")]
    pub cost: Option<Money>,
    pub percent: Option<f64>,
}
