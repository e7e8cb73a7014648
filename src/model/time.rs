//! Timestamps, local days, and the time that an id was made.

use std::ops::Range;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

use crate::redact::Printable;

pub fn parse(text: &[u8]) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text).ok()
}

/// Parses a time that is kept as the trace wrote it.
pub fn instant(written: &Option<Printable>) -> Option<Timestamp> {
    parse(written.as_ref()?.as_bytes())
}

/// Writes a timestamp as Codex does: `2026-01-31T23:59:59.123Z`.
pub fn written(at: Timestamp) -> Printable {
    Printable::trusted(&format!("{at:.3}"))
}

/// Returns the present moment, cut to the millisecond like the times in a rollout.
pub fn now() -> Timestamp {
    Timestamp::from_millisecond(Timestamp::now().as_millisecond()).unwrap_or_default()
}

/// Returns when a version 7 UUID was made. Its first twelve hex digits are the milliseconds.
pub fn of_uuid(id: &[u8]) -> Option<Timestamp> {
    if id.len() != 36 || id[13..15] != *b"-7" {
        return None;
    }
    let mut milliseconds = 0;
    for &digit in id[..8].iter().chain(&id[9..13]) {
        milliseconds = milliseconds * 16 + i64::from(char::from(digit).to_digit(16)?);
    }
    Timestamp::from_millisecond(milliseconds).ok()
}

/// The local time zone, and the stretch of time that `--since` and `--until` ask for.
#[derive(Clone)]
pub struct Calendar {
    pub zone: TimeZone,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Calendar {
    /// Returns whether `at` is within `--since` and `--until`. An unknown time is selected only if
    /// neither is given.
    pub fn selects(&self, at: Option<Timestamp>) -> bool {
        self.since.is_none_or(|since| at.is_some_and(|at| at >= since))
            && self.until.is_none_or(|until| at.is_some_and(|at| at < until))
    }

    /// Returns the times that are on the same local day as `at`, and on the same side of each
    /// bound.
    pub fn period(&self, at: Timestamp) -> Range<Timestamp> {
        let local = at.to_zoned_datetime(self.zone.clone());
        let midnights = [local.start_of_day(), local.tomorrow().and_then(|day| day.start_of_day())];
        let edges = midnights.map(|midnight| midnight.ok().map(|time| time.timestamp()));
        let edges = edges.into_iter().chain([self.since, self.until]).flatten();
        let start = edges.clone().filter(|&edge| edge <= at).max();
        let end = edges.filter(|&edge| edge > at).min();
        start.unwrap_or(at)..end.unwrap_or(at)
    }
}
