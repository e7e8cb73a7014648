//! A plan's quota, for a person.

use super::figures::minute;
use super::material::PageOptions;
use crate::model::Reading;
use crate::redact::Printable;

/// The limit that every model draws on. Some models have a limit of their own as well.
const GENERAL_LIMIT: &str = "codex";

/// Names a meter as Codex does: `5-hour`, `weekly`.
pub fn meter(limit: &Printable, window_minutes: u64) -> String {
    const HOUR: u64 = 60;
    const DAY: u64 = 24 * HOUR;
    // Some releases record a window as one minute shorter than it is.
    let length = match window_minutes.saturating_add(1) / HOUR * HOUR {
        0 => format!("{window_minutes}-minute"),
        minutes if minutes == 7 * DAY => "weekly".into(),
        minutes if minutes % DAY == 0 => format!("{}-day", minutes / DAY),
        minutes => format!("{}-hour", minutes / HOUR),
    };
    if limit.as_str() == GENERAL_LIMIT { length } else { format!("{length} {limit}") }
}

/// Says how full a meter is: `5-hour 42% used, resets 2026-01-31 23:59`.
pub fn reading(reading: &Reading, page: &PageOptions) -> String {
    let meter = meter(&reading.limit, reading.window_minutes);
    let resets = minute(reading.resets_at, &page.zone);
    if reading.resets_at <= page.now {
        format!("{meter} was {:.0}% used, and has reset since {resets}", reading.used_percent)
    } else {
        format!("{meter} {:.0}% used, resets {resets}", reading.used_percent)
    }
}
