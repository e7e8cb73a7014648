//! The values of flags. An error says what the flag takes.

use std::ffi::OsStr;
use std::num::NonZero;

use jiff::{Span, Timestamp, ZonedDateTime, civil};

use super::budget::Budget;
use super::options::LineKind;
use crate::account;
use crate::model::{Key, Named, Remedy, SettingValue, WhatIf};
use crate::redact::Printable;

const MAX_COUNT: usize = 1000;

pub const VIEWS: [(&str, LineKind); 5] = [
    ("call", LineKind::Call),
    ("request", LineKind::Request),
    ("item", LineKind::Item),
    ("thread", LineKind::Thread),
    ("saving", LineKind::Saving),
];

pub type Parsed<T> = Result<T, String>;

fn parse<T>(value: &OsStr, takes: &str, parse: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
    parse(value.to_str().ok_or("text in UTF-8")?).ok_or(takes.into())
}

pub fn view(value: &OsStr) -> Parsed<LineKind> {
    let named = |name: &str| VIEWS.iter().find(|view| view.0 == name).map(|view| view.1);
    parse(value, "call, request, item, thread or saving", named)
}

pub fn count(value: &OsStr) -> Parsed<usize> {
    let takes = format!("a number from 0 to {MAX_COUNT}");
    parse(value, &takes, |text| text.parse().ok().filter(|&count| count <= MAX_COUNT))
}

pub fn jobs(value: &OsStr) -> Parsed<NonZero<usize>> {
    parse(value, "a number from 1 up", |text| text.parse().ok())
}

pub fn budget(value: &OsStr) -> Parsed<Budget> {
    parse(value, "FIELD=N", Budget::parse)
}

pub fn label(value: &OsStr) -> Parsed<(Printable, Printable)> {
    parse(value, "KEY=VALUE", |text| {
        let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty())?;
        Some((Printable::trusted(key), Printable::trusted(value)))
    })
}

pub fn add_keys(keys: &mut Vec<Key>, value: &OsStr) -> Parsed<()> {
    let takes = format!("keys with commas between them, of {}", key_names(|_| true));
    let given: Vec<_> =
        parse(value, &takes, |text| text.split(',').map(|it| Key::parse(it.trim())).collect())?;
    given.into_iter().for_each(|key| keys.extend((!keys.contains(&key)).then_some(key)));
    Ok(())
}

/// `null` stands for no value.
pub fn condition(value: &OsStr) -> Parsed<(Key, Option<Printable>)> {
    let takes = format!("KEY=VALUE, where KEY is one of {}", key_names(|key| !key.is_of_items()));
    parse(value, &takes, |text| {
        let (key, value) = text.split_once('=')?;
        let key = Key::parse(key).filter(|key| !key.is_of_items())?;
        let value = match key {
            _ if value == "null" => None,
            // The shell may have expanded `~`.
            Key::Project if value == "." => Some(current_project()?),
            Key::Project => Some(account::project(value.as_bytes())),
            _ => Some(Printable::trusted(value)),
        };
        Some((key, value))
    })
}

pub fn current_project() -> Option<Printable> {
    Some(account::project(std::env::current_dir().ok()?.as_os_str().as_encoded_bytes()))
}

fn key_names(is_listed: fn(&Key) -> bool) -> String {
    let names: Vec<_> =
        Key::NAMED.into_iter().filter(|it| is_listed(&it.0)).map(|it| it.1).collect();
    format!("{} and label.KEY", names.join(", "))
}

pub fn what_if(value: &OsStr) -> Parsed<WhatIf> {
    use Remedy::*;
    let takes = "model=NAME, service_tier=NAME or SETTING=N, where SETTING is one of \
                 tool_output_token_limit, model_auto_compact_token_limit, project_doc_max_bytes";
    parse(value, takes, |text| {
        let (name, value) = text.split_once('=')?;
        let remedy = Remedy::from_name(name.trim().as_bytes())?;
        // The advice quotes a name as `config.toml` does.
        let value = value.trim().trim_matches('"');
        let value = match remedy {
            OutputLimit | CompactionLimit | DocLimit => SettingValue::Limit(value.parse().ok()?),
            ServiceTier | Model if !value.is_empty() => SettingValue::Name(value.into()),
            _ => return None,
        };
        Some((remedy, value))
    })
}

pub fn time(value: &OsStr) -> Parsed<Timestamp> {
    parse(value, "a date such as 2026-01-31, a timestamp, or a time ago such as 5h or 7d", |text| {
        let now = ZonedDateTime::now();
        let local = || {
            text.parse::<civil::DateTime>().ok()?.to_zoned_datetime(now.time_zone().clone()).ok()
        };
        let ago = || now.checked_sub(text.parse::<Span>().ok()?.abs()).ok();
        text.parse().ok().or_else(|| Some(local().or_else(ago)?.timestamp()))
    })
}
