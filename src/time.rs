//! UTC timestamps, as Codex writes them: `2026-01-31T23:59:59.123Z`.

use std::time::SystemTime;

use crate::json::Word;

const MILLIS_PER_DAY: i64 = 86_400_000;
const MONTH_DAYS: [i64; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/// Milliseconds since 1970.
pub fn parse_millis(timestamp: &[u8]) -> Option<i64> {
    let text = str::from_utf8(timestamp).ok()?.strip_suffix('Z')?;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let mut numbers =
        whole.split(['-', 'T', ':']).map(|number| number.parse::<u16>().ok().map(i64::from));
    let mut next = || numbers.next().flatten();
    let (year, month, day) = (next()?, next()?, next()?);
    let days = days_before_year(year)
        + (1..month.min(13)).map(|m| days_in_month(year, m)).sum::<i64>()
        + day
        - 1;
    let seconds = (next()? * 60 + next()?) * 60 + next()?;
    Some(days * MILLIS_PER_DAY + seconds * 1000 + format!("{fraction:0<3.3}").parse::<i64>().ok()?)
}

pub fn now_millis() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}

/// `None` outside the years 1970 to 9999.
pub fn format_millis(millis: i64) -> Option<Word> {
    let (days, time) = (millis.div_euclid(MILLIS_PER_DAY), millis % MILLIS_PER_DAY);
    let year =
        (1970..=9999).find(|&year| days < days_before_year(year + 1)).filter(|_| days >= 0)?;
    let (mut month, mut day) = (1, days - days_before_year(year) + 1);
    while day > days_in_month(year, month) {
        day -= days_in_month(year, month);
        month += 1;
    }
    let (hour, minute, second) = (time / 3_600_000, time / 60_000 % 60, time / 1000 % 60);
    let text =
        format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{:03}Z", time % 1000);
    Some(Word::new(text.as_bytes()))
}

/// From 1970 to the start of `year`.
fn days_before_year(year: i64) -> i64 {
    let leap_years = |through: i64| through / 4 - through / 100 + through / 400;
    365 * (year - 1970) + leap_years(year - 1) - leap_years(1969)
}

fn days_in_month(year: i64, month: i64) -> i64 {
    let leap_day = days_before_year(year + 1) - days_before_year(year) - 365;
    MONTH_DAYS[month as usize - 1] + if month == 2 { leap_day } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are those of `date -u +%s`.
    const KNOWN: [(&str, i64); 4] = [
        ("1970-01-01T00:00:00.000Z", 0),
        ("2000-02-29T12:00:00.500Z", 951_825_600_500),
        ("2024-12-31T23:59:59.999Z", 1_735_689_599_999),
        ("2100-03-01T00:00:00.000Z", 4_107_542_400_000),
    ];

    #[test]
    fn timestamps_are_read_and_written() {
        for (text, millis) in KNOWN {
            assert_eq!(parse_millis(text.as_bytes()), Some(millis));
            assert_eq!(format_millis(millis).as_deref(), Some(text.as_bytes()));
        }
        assert_eq!(parse_millis(b"1970-01-01T00:00:07Z"), Some(7_000));
        assert_eq!(parse_millis(b"yesterday"), None);
        assert!(format_millis(-1).or(format_millis(i64::MAX)).is_none());
    }
}
