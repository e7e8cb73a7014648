//! Parsers for the values of flags. Each error is a phrase that completes "--flag takes ...".

use std::ffi::OsStr;
use std::num::NonZero;

use jiff::{Span, Timestamp, ZonedDateTime, civil};

use super::budget::Budget;
use crate::account;
use crate::model::{Category, Key, Named, Remedy, Role, SettingValue, WhatIf};
use crate::redact::{self, Printable};
use crate::sum::Condition;

const MAX_COUNT: usize = 1000;

pub type Parsed<T> = Result<T, String>;

fn parse<T>(value: &OsStr, takes: &str, parse: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
    parse(value.to_str().ok_or("text in UTF-8")?).ok_or(takes.into())
}

pub fn names_of<T: Named>() -> Vec<&'static str> {
    T::ALL.iter().map(|value| value.name()).collect()
}

pub fn one_of<T: Named>(value: &OsStr) -> Parsed<T> {
    let takes = format!("one of {}", names_of::<T>().join(", "));
    parse(value, &takes, |name| T::from_name(name.to_ascii_lowercase().as_bytes()))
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
    let takes = format!("keys with commas between them, of {}", key_names(Key::can_group));
    let key = |name: &str| Key::parse(name.trim()).filter(Key::can_group);
    for key in parse(value, &takes, |text| text.split(',').map(key).collect::<Option<Vec<_>>>())? {
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    Ok(())
}

/// Parses a `KEY=VALUE` condition, and puts the value in the form that the lines use. The value
/// `null` selects the tokens that have no value for the key.
pub fn condition(value: &OsStr) -> Parsed<Condition> {
    let takes = format!("KEY=VALUE, where KEY is one of {}", key_names(|_| true));
    let (key, text) = parse(value, &takes, |text| {
        let (key, value) = text.split_once('=')?;
        Some((Key::parse(key)?, value.to_owned()))
    })?;
    let for_key = |takes| format!("for {} {takes}", key.name());
    let is_path = text.contains(['/', '\\']);
    let value = match key {
        _ if text == "null" => return Ok((key, None)),
        Key::Role => Printable::trusted(one_of::<Role>(text.as_ref()).map_err(for_key)?.name()),
        Key::Category => {
            Printable::trusted(one_of::<Category>(text.as_ref()).map_err(for_key)?.name())
        }
        Key::Window => Printable::trusted(&time(text.as_ref()).map_err(for_key)?.to_string()),
        Key::Project if text.starts_with('.') && (is_path || text.trim_matches('.').is_empty()) => {
            let folder = std::path::absolute(&text)
                .map_err(|error| for_key(format!("a folder: {error}")))?;
            account::project(folder.as_os_str().as_encoded_bytes())
        }
        // Lines show the home folder as `~`, but the shell may have expanded it, so convert it
        // back.
        Key::Project | Key::Repository if is_path => account::project(text.as_bytes()),
        Key::Path => Printable::trusted(&redact::tilde(text.trim_start_matches("./"))),
        Key::Task | Key::Thread | Key::Call if text.is_empty() => {
            return Err(for_key("the start of an id".into()));
        }
        _ => Printable::trusted(&text),
    };
    Ok((key, Some(value)))
}

fn key_names(is_listed: fn(&Key) -> bool) -> String {
    format!("{} and label.KEY", Key::names(is_listed).join(", "))
}

pub fn what_if(value: &OsStr) -> Parsed<WhatIf> {
    use Remedy::*;
    let takes = "model=NAME, service_tier=NAME or SETTING=N, where SETTING is one of \
                 tool_output_token_limit, model_auto_compact_token_limit, project_doc_max_bytes";
    parse(value, takes, |text| {
        let (name, value) = text.split_once('=')?;
        let remedy = Remedy::from_name(name.trim().as_bytes())?;
        // Accept a name in quotes, since that is how the report's advice and `config.toml` write
        // it.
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
