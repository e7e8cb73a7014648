//! The scanner against serde_json, and recovery against tables of damage.

use serde_json::{Value, json};

use super::*;
use crate::random::Random;
use crate::trickle::{READ_SIZES, Trickle};

/// Reads `text` at every read size, and gives the result that they all share.
#[track_caller]
fn scan<T: PartialEq + std::fmt::Debug>(text: &[u8], read: impl Fn(&mut Scanner) -> T) -> T {
    let [first, rest @ ..] =
        READ_SIZES.map(|size| read(&mut Scanner::new(&mut Trickle(text, size))));
    assert!(rest.iter().all(|other| *other == first), "{first:?} {rest:?}");
    first
}

fn random_string(random: &mut Random, max_pieces: usize) -> String {
    let pieces =
        ["a", "word ", "\"", "\\", "/", "\n", "\t", "\u{8}", "\u{1b}", "é", "林", "🍎", "\u{7f}"];
    (0..random.below(max_pieces)).map(|_| random.pick(&pieces)).collect()
}

fn random_value(random: &mut Random, depth: usize) -> Value {
    match random.below(if depth == 0 { 4 } else { 7 }) {
        0 => Value::Null,
        1 => json!(random.next() as i64 >> random.below(64)),
        2 | 3 => json!(random_string(random, 90)),
        4 => (0..random.below(4)).map(|_| random_value(random, depth - 1)).collect(),
        _ => (0..random.below(5))
            .map(|_| (random_string(random, 8), random_value(random, depth - 1)))
            .collect(),
    }
}

/// Writes `value` with white space and optional escapes scattered through it.
fn spell(value: &Value, random: &mut Random) -> String {
    let mut join = |entries: Vec<(Option<&String>, &Value)>| {
        let entries = entries.into_iter().map(|(key, value)| {
            let key = key.map_or(String::new(), |key| spell(&json!(key), random) + ":");
            key + &spell(value, random)
        });
        entries.collect::<Vec<_>>().join(",")
    };
    let bare = match value {
        Value::Array(values) => format!("[{}]", join(values.iter().map(|v| (None, v)).collect())),
        Value::Object(map) => {
            format!("{{{}}}", join(map.iter().map(|(k, v)| (Some(k), v)).collect()))
        }
        Value::String(text) => {
            let letters = text.chars().map(|letter| match (letter, random.below(8)) {
                (_, 0) => {
                    letter.encode_utf16(&mut [0; 2]).iter().map(|u| format!("\\u{u:04X}")).collect()
                }
                ('/', 1..4) => "\\/".to_owned(),
                _ => json!(letter).to_string()[1..].strip_suffix('"').unwrap().to_owned(),
            });
            format!("\"{}\"", letters.collect::<String>())
        }
        other => other.to_string(),
    };
    let spaces = ["", "", "", " ", "\r\n\t"];
    [random.pick(&spaces), &bare, random.pick(&spaces)].concat()
}

fn rebuild(json: &mut Scanner) -> Result<Value> {
    let string = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    Ok(match json.peek()? {
        b'{' => {
            let (mut members, mut map) = (json.object(), serde_json::Map::new());
            while let Some(key) = members.next(json)? {
                map.insert(string(key), rebuild(json)?);
            }
            map.into()
        }
        b'[' => {
            let (mut elements, mut values) = (json.array(), Vec::new());
            while elements.next(json)? {
                values.push(rebuild(json)?);
            }
            values.into()
        }
        b'"' => string(json.text(usize::MAX)?.unwrap().head).into(),
        _ => json.whole::<i64>()?.into(),
    })
}

#[test]
fn values_and_compact_sizes_agree_with_serde_json() {
    let mut random = Random(2);
    for _ in 0..400 {
        let value = random_value(&mut random, 3);
        let text = spell(&value, &mut random);
        let size = value.to_string().len() as u64;
        assert_eq!(scan(text.as_bytes(), |json| json.sized(rebuild)), Ok((value, size)), "{text}");
        assert_eq!(
            scan(text.as_bytes(), |json| json.sized(Scanner::skip)),
            Ok(((), size)),
            "{text}"
        );
    }
}

#[test]
fn a_capture_is_the_head_of_the_string_and_measures_all_of_it() {
    let mut random = Random(3);
    for _ in 0..400 {
        let (string, limit) = (random_string(&mut random, 200), random.below(150));
        let text = spell(&json!(string), &mut random);
        let read =
            |json: &mut Scanner| json.text(limit).unwrap().map(|t| (t.head.to_vec(), t.bytes));
        let head = string.bytes().take(limit).collect();
        assert_eq!(scan(text.as_bytes(), read), Some((head, string.len() as u64)));
    }
}

#[test]
fn mutated_json_is_refused_exactly_when_serde_json_refuses_it() {
    let mut random = Random(4);
    let mut refused = 0;
    for _ in 0..3000 {
        let value = json!([random_value(&mut random, 1), true, -0.5e-7, false, {"k": 10}]);
        let mut text = value.to_string().into_bytes();
        let at = random.below(text.len());
        let replacement = random.pick(b"\"\\{}[],:0-+.eu n\n\0").to_le_bytes();
        text.splice(at..at + random.below(2), replacement.into_iter().take(random.below(2)));
        let expected = serde_json::from_str::<Value>(&String::from_utf8_lossy(&text));
        if expected.as_ref().is_err_and(|error| error.to_string().contains("out of range")) {
            continue;
        }
        let accepted = scan(&text, |json| json.skip().and_then(|()| json.expect_end()).is_ok());
        assert_eq!(accepted, expected.is_ok(), "{}", text.escape_ascii());
        refused += usize::from(!accepted);
    }
    assert!(refused > 500);
}

#[test]
fn half_a_surrogate_pair_decodes_to_three_bytes_and_keeps_its_escape() {
    for (text, decoded, compact) in
        [(r#""\ud83d""#, 3, 8), (r#""\udc00\ud83d\n""#, 7, 16), (r#""\ud83d\ud83c\udf4e""#, 7, 12)]
    {
        let read = |json: &mut Scanner| json.sized(Scanner::text_bytes);
        assert_eq!(scan(text.as_bytes(), read), Ok((Some(decoded), compact)), "{text}");
    }
}

#[test]
fn numbers_are_whole_by_value_not_by_spelling() {
    let padded_one = format!("1.{}", "0".repeat(500));
    for (text, expected) in [
        ("12,", Some(12)),
        ("99999999,", Some(99_999_999)),
        ("9999999999999999]", Some(9_999_999_999_999_999)),
        ("12345678901234567}", Some(12_345_678_901_234_567)),
        ("12.0", Some(12)),
        ("1.2E+1", Some(12)),
        ("1200e-2", Some(12)),
        ("-3", Some(-3)),
        ("0e99999999999999999999", Some(0)),
        ("18446744073709551617}", Some((1 << 64) + 1)),
        (&padded_one, Some(1)),
        ("12.000000000000000000001", None),
        ("1e400", None),
        ("\"12\"", None),
        ("null", None),
    ] {
        assert_eq!(scan(text.as_bytes(), |json| json.whole::<i128>()), Ok(expected), "{text}");
    }
}

/// Each record as the value of its `n`, and each damaged line as `!` and its number.
fn outline(text: &str, read_size: usize) -> String {
    let mut source = Trickle(text.as_bytes(), read_size);
    let mut stream = Stream::new(&mut source, &[b"{\"sure\""]);
    let mut found = Vec::new();
    while stream.advance() {
        match stream.record(|json| json.member(b"n", |json| json.whole::<u8>())) {
            Ok(record) => found.extend(record.map(|number| number.unwrap_or(0).to_string())),
            Err(damage) => found.push(format!("!{}", damage.line)),
        }
    }
    found.join(" ")
}

#[test]
fn damage_costs_only_the_damaged_record() {
    let deep = format!("{{\"n\":1,\"a\":{}\n{{\"n\":2}}", "[{\"n\":".repeat(600));
    for (text, expected) in [
        ("{'n':1}{'n':2}\r\n\n {'n':3}", "1 2 3"),
        ("[{'n':1},\n{'n':2}]\n[]", "1 2"),
        ("{\n'n':1,\n'a':[\n{\n'n':9\n}\n]\n}", "1"),
        ("{'n':1}\n{'n':2,'a':'still being writ", "1"),
        ("{'n':1,'a':'torn\n{'n':2}", "!1 2"),
        ("{'n':1,'a':[\n{'n':2}\n{'n':3}", "!1 2 3"),
        ("{'n':1\n\n{'other':0,'n':2}", "!1 2"),
        ("{'n':1,\nlog line\n{'n':2}", "!1 !2 2"),
        ("{'n':1,'a':\n", "!1"),
        ("{'n':1,'a':\n{'sure':0,'n':2}", "!1 2"),
        ("{\n  'n':1,\n  'a':\n{\n  'n':2\n}", "!3 2"),
        ("{'n':1,'a':'torn{'n':2}", "!1 2"),
        ("{'n':1,'a':'torn\\{'n':2}", "!1 2"),
        ("{'n':1,'a':'torn\\u00{'n':2}", "!1 2"),
        ("{'n':1,'to{'n':2}", "!1 2"),
        ("{'n':1,'a':'torn\0\0\0{'n':2}\n\0\0{'n':3}", "!1 2 !2 3"),
        ("[INFO] ready {'n':9}\n{'n':1} trailing\n7", "!1 1 !2 !3"),
        ("{\n  'a': [\n    oops,\n    {'n':9}\n  ]\n}\n{\n  'n': 2\n}", "!2 2"),
        ("{\n  'a': 'torn\n  'b': {\n    'n':9\n  }\n}\n{'n':2}", "!2 2"),
        (&deep, "!1 2"),
    ] {
        for size in READ_SIZES {
            assert_eq!(outline(&text.replace('\'', "\""), size), expected, "{text:?} by {size}");
        }
    }
}

#[test]
fn a_skipped_record_ends_a_tear_as_one_that_is_read_does() {
    for size in READ_SIZES {
        let mut stream = Stream::new(Trickle(b"{\"key\":\n{\"key\":1}", size), &[]);
        let skip = || stream.advance().then(|| stream.record(|json| json.skip()).is_ok());
        assert_eq!(std::iter::from_fn(skip).collect::<Vec<_>>(), [false, true]);
    }
}
