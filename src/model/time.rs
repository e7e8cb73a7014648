//! Timestamps, and the periods that requests are told apart by.

use std::ops::Range;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

use crate::redact::Printable;

pub fn parse(text: &[u8]) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text).ok()
}

pub fn instant(written: &Option<Printable>) -> Option<Timestamp> {
    parse(written.as_ref()?.as_bytes())
}

/// As Codex writes one: `2026-01-31T23:59:59.123Z`.
pub fn written(at: Timestamp) -> Printable {
    Printable::trusted(&format!("{at:.3}"))
}

/// When a version 7 UUID was made, as hex digits that sort in time order.
pub fn of_uuid(id: &[u8]) -> Option<&[u8]> {
    (id.len() == 36 && id[13..15] == *b"-7").then(|| &id[..13])
}

/// Local days, and the stretch of time that was asked for.
#[derive(Clone)]
pub struct Calendar {
    pub zone: TimeZone,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Calendar {
    /// What has no time is left out by either bound.
    pub fn selects(&self, at: Option<Timestamp>) -> bool {
        self.since.is_none_or(|since| at.is_some_and(|at| at >= since))
            && self.until.is_none_or(|until| at.is_some_and(|at| at < until))
    }

    /// The times that share with `at` both its day and its side of each bound.
    pub fn period(&self, at: Timestamp) -> Range<Timestamp> {
        let local = at.to_zoned_datetime(self.zone.clone());
        let midnights = [local.start_of_day(), local.tomorrow().and_then(|day| day.start_of_day())];
        let edges = midnights.map(|midnight| midnight.ok().map(|time| time.timestamp()));
        let edges = edges.into_iter().chain([self.since, self.until]).flatten();
        let start = edges.clone().filter(|&edge| edge <= at).max();
        start.unwrap_or(at)..edges.filter(|&edge| edge > at).min().unwrap_or(at)
    }
}
