//! Numbers and times, as a person reads them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::model::{Figures, Money};

/// Writes a number in full: `1,234,567`.
pub fn exact(number: impl Into<i128>) -> String {
    let number = number.into();
    let mut text = number.unsigned_abs().to_string();
    for comma in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(comma, ',');
    }
    if number < 0 { format!("-{text}") } else { text }
}

/// Writes a number in at most eight columns: in full up to `9,999`, and then as `12.3k` or `456M`.
pub fn short(number: impl Into<i128>) -> String {
    let number = number.into();
    if number.unsigned_abs() < 10_000 {
        return exact(number);
    }
    let mut scaled = number as f64;
    for unit in ["k", "M", "G", "T"] {
        scaled /= 1000.0;
        let decimals = [9.995, 99.95].iter().filter(|&&limit| scaled.abs() < limit).count();
        if scaled.abs() < 999.5 {
            return format!("{scaled:.decimals$}{unit}");
        }
    }
    format!("{:.2e}", number as f64)
}

/// Writes a number with its noun: `1 call`, `2 calls`.
pub fn count(number: impl Into<i128>, noun: &str) -> String {
    let number = number.into();
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", exact(number))
}

pub fn ratio(part: i128, whole: i128) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Returns a part's share of the cost, or of the input where nothing has a price.
pub fn share(part: &Figures, whole: &Figures) -> Option<f64> {
    match whole.cost.filter(|&cost| cost > Money::ZERO) {
        Some(cost) => Some(part.cost?.dollars() / cost.dollars()),
        None => ratio(part.input?, whole.input?),
    }
}

/// Writes a ratio as a percentage. `0%` and `100%` are kept for exact values: a ratio that is only
/// close is written as `<0.1%` or `>99%`.
pub fn percent(ratio: f64) -> String {
    match ratio * 100.0 {
        0.0 => "0%".into(),
        ..0.0 => format!("-{}", percent(-ratio)),
        ..0.1 => "<0.1%".into(),
        small @ ..9.95 => format!("{small:.1}%"),
        99.5..99.999_999 => ">99%".into(),
        large => format!("{}%", short(large.round() as i128)),
    }
}

/// Writes a change: `+12%`.
pub fn signed_percent(ratio: f64) -> String {
    format!("{}{}", if ratio > 0.0 { "+" } else { "" }, percent(ratio))
}

/// Writes an amount such as `$1,234.56` or `$0.0012`. The number of decimals depends on `whole`,
/// the total that the amount is a part of, so that the amounts in a column line up.
pub fn dollars(money: Money, whole: Money) -> String {
    let decimals = 2 + [0.5, 0.05].iter().filter(|&&limit| whole.dollars() < limit).count();
    let unit = 10i128.pow(decimals as u32);
    let (bound, units) = match (money.dollars().abs() * unit as f64).round() as i128 {
        0 if money > Money::ZERO => ("<", 1),
        units @ 1.. if money < Money::ZERO => ("-", units),
        units => ("", units),
    };
    format!("{bound}${}.{:0decimals$}", exact(units / unit), units % unit)
}

/// Writes an amount that is not in a column, with as many decimals as suit its own size.
pub fn price(money: Money) -> String {
    dollars(money, money)
}

/// Writes a local time: `2026-01-31 23:59`.
pub fn minute(at: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(at).strftime("%F %R").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_round_at_their_edges() {
        assert_eq!([0, 999, -1000, 1_234_567].map(exact), ["0", "999", "-1,000", "1,234,567"]);
        assert_eq!(
            [9_999, 10_000, 99_960, 999_499, 999_500, -12_345_678, i128::MIN].map(short),
            ["9,999", "10.0k", "100k", "999k", "1.00M", "-12.3M", "-1.70e38"]
        );
        assert_eq!(
            [0.0, 0.0001, -0.012, 0.0996, 0.999, 1.0].map(percent),
            ["0%", "<0.1%", "-1.2%", "10%", ">99%", "100%"]
        );
        let of = |whole| move |it| dollars(Money::from_dollars(it), Money::from_dollars(whole));
        assert_eq!(
            [0.0, 0.004, 0.996, -0.25, 1234.5].map(of(2000.0)),
            ["$0.00", "<$0.01", "$1.00", "-$0.25", "$1,234.50"]
        );
        assert_eq!([0.4, 0.04].map(|whole| of(whole)(0.0123)), ["$0.012", "$0.0123"]);
    }
}
