//! The scanner accepts what serde_json accepts, and measures what serde_json decodes.
#![no_main]

#[allow(dead_code, unused_imports, unused_macros)]
#[path = "../../../src/json/mod.rs"]
mod json;
#[allow(dead_code)]
#[path = "../../support/trickle.rs"]
mod trickle;

use json::{Fault, Scanner, Stream};
use serde::de::IgnoredAny;
use trickle::Trickle;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let few = 1 + data.len() % 67;
    for read_size in [few, usize::MAX] {
        check_value(data, read_size);
    }
    let found = records(data, few);
    assert_eq!(found, records(data, usize::MAX), "the records depend on how the reads fall");
    check_whole_lines(data, &found);
});

fn is_json(data: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(data).is_ok()
}

fn check_value(data: &[u8], read_size: usize) {
    let scanner = || Scanner::new(Trickle(data, read_size));
    let mut json = scanner();
    let size = json.sized(Scanner::skip).and_then(|((), size)| json.expect_end().map(|()| size));
    if size == Err(Fault::TooDeep) {
        return assert!(data.iter().filter(|byte| b"[{".contains(byte)).count() > 1024);
    }
    assert_eq!(size.is_ok(), is_json(data));
    if let (Ok(size), Some(expected)) = (size, compact_size(data)) {
        assert_eq!(size, expected);
    }

    let (mut json, limit) = (scanner(), data.len() % 200);
    let text = json.text(limit).map(|text| text.map(|text| (text.head.to_vec(), text.bytes)));
    assert_eq!(text.is_ok() && json.expect_end().is_ok(), size.is_ok());
    if let Ok(decoded) = serde_json::from_slice::<String>(data) {
        let head = decoded.bytes().take(limit).collect();
        assert_eq!(text, Ok(Some((head, decoded.len() as u64))));
    }

    let mut json = scanner();
    let whole = json.whole::<i128>();
    assert_eq!(whole.is_ok() && json.expect_end().is_ok(), size.is_ok());
    if let Ok(integer) = serde_json::from_slice::<i128>(data) {
        assert!(whole == Ok(Some(integer)) || integer == i128::MIN);
    } else if let (Ok(Some(whole)), Ok(float)) = (whole, serde_json::from_slice::<f64>(data)) {
        assert!((whole as f64 - float).abs() <= float.abs() * 1e-12);
    }
}

/// Each string as serde_json writes it, and every other token as it stands.
fn compact_size(mut rest: &[u8]) -> Option<u64> {
    let mut size = 0;
    while let [first, others @ ..] = rest {
        if *first == b'"' {
            let mut strings = serde_json::Deserializer::from_slice(rest).into_iter::<String>();
            size += serde_json::to_string(&strings.next()?.ok()?).ok()?.len() as u64;
            rest = &rest[strings.byte_offset()..];
        } else {
            size += u64::from(!first.is_ascii_whitespace());
            rest = others;
        }
    }
    Some(size)
}

/// Each record's size, or the line and the fault of what stood in its place.
type Records = Vec<Result<Option<u64>, (u64, Fault)>>;

fn records(data: &[u8], read_size: usize) -> Records {
    let (mut stream, mut found) =
        (Stream::new(Trickle(data, read_size), &[br#"{"v":"#]), Vec::new());
    while stream.advance() {
        let size = stream.record(|json| json.sized(Scanner::skip).map(|((), size)| size));
        found.push(size.map_err(|damage| (damage.line, damage.fault)));
        assert!(found.len() <= data.len(), "recovery makes no progress");
    }
    found
}

/// Where each line is one object, each is one record.
fn check_whole_lines(data: &[u8], found: &Records) {
    let lines: Vec<_> = data.split_inclusive(|&byte| byte == b'\n').collect();
    if lines.iter().all(|line| line.starts_with(b"{") && is_json(line)) {
        assert_eq!(found.len(), lines.len());
        assert!(
            found.iter().all(|record| matches!(record, Ok(Some(_)) | Err((_, Fault::TooDeep))))
        );
    }
}
