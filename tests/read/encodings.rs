//! However a trace was saved or compressed, it gives the clean file's result.

use std::fs;
use std::io::Write;

use crate::support::build::{jsonl, turn, usage};
use crate::support::reshape::{VIEWS, pretty, without};
use crate::support::{Scratch, assert_has, lines, recorded, run, run_by};
use serde_json::{Value, json};

/// A rollout, an exec stream and Turns, each with text beyond ASCII.
fn traces() -> [String; 3] {
    [("0.177.3/tools", "rollout"), ("0.177.3/tools", "exec"), ("0.177.3/sdk-resume", "turns")]
        .map(|(recording, file)| fs::read_to_string(&recorded(recording, file)[0]).unwrap())
        .map(|trace| trace.replace("apples", "林檎 🍎"))
}

fn array(trace: &str, comma: &str) -> String {
    format!("[{}]", trace.trim_end().replace('\n', comma))
}

fn sorted(trace: &str) -> String {
    jsonl(&crate::support::parse_lines(trace))
}

fn escaped(trace: &str) -> String {
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(b'/') => "\\/".to_owned(),
        Ok(byte @ ..0x80) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    trace.encode_utf16().map(spell).collect()
}

fn utf16(trace: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", trace.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

fn zstd(data: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(data.as_ref(), 3).unwrap()
}

const SKIPPABLE_FRAME: &[u8] = b"\x50\x2a\x4d\x18\x02\0\0\0ab";

type Save = fn(&str) -> Vec<u8>;

const FORMS: &[(&str, Save)] = &[
    ("CRLF", |trace| trace.replace('\n', "\r\n").into()),
    ("BOM", |trace| format!("\u{feff}{trace}").into()),
    ("a BOM on each line", |trace| trace.replace('\n', "\n\u{feff}").into()),
    ("blank lines", |trace| format!("\n{}", trace.replace('\n', "\n\n \t\r\n")).into()),
    ("no final newline", |trace| trace.trim_end().into()),
    ("no newlines", |trace| trace.replace('\n', "").into()),
    ("pretty", |trace| pretty(trace, "  ").into()),
    ("pretty with tabs and CRLF", |trace| pretty(trace, "\t").replace('\n', "\r\n").into()),
    ("unindented", |trace| pretty(trace, "").into()),
    ("an array", |trace| array(trace, ",").into()),
    ("an array by lines", |trace| array(trace, ",\n").into()),
    ("a pretty array", |trace| pretty(&array(trace, ","), "  ").into()),
    ("an unindented array", |trace| pretty(&array(trace, ","), "").into()),
    ("sorted keys", |trace| sorted(trace).into()),
    ("sorted and pretty", |trace| pretty(&sorted(trace), "  ").into()),
    ("escapes", |trace| escaped(trace).into()),
    ("UTF-16 LE", |trace| utf16(trace, u16::to_le_bytes)),
    ("UTF-16 BE", |trace| utf16(trace, u16::to_be_bytes)),
    ("zstd", |trace| zstd(trace)),
    ("zstd frames", |trace| trace.as_bytes().chunks(1001).flat_map(zstd).collect()),
    ("zstd after an empty frame", |trace| [zstd(""), zstd(trace)].concat()),
    ("zstd among skippable frames", |trace| [SKIPPABLE_FRAME; 2].join(&zstd(trace)[..])),
    ("zstd of UTF-16", |trace| zstd(utf16(trace, u16::to_le_bytes))),
];

#[test]
fn every_form_gives_the_clean_result() {
    let scratch = Scratch::new();
    let result = |lines| without(&["line", "file", "file_stats"], lines);
    for trace in traces() {
        let clean = VIEWS.map(|view| result(run(&["--by", view], &trace).lines()));
        assert!(clean[0][0]["usage"].is_object());
        for (form, save) in FORMS {
            let saved = save(&trace);
            assert_eq!(result(lines(&["--strict"], &saved)), clean[0], "{form}");
            // The name says nothing of the form.
            let path = scratch.write("trace", saved);
            for (view, clean) in VIEWS.iter().zip(&clean) {
                let ran = run_by(&["--strict", "--by", view, &path], "", 1);
                assert_eq!((ran.status, &result(ran.lines())), (0, clean), "{form} by {view}");
            }
        }
    }
}

#[test]
fn log_lines_cost_only_themselves() {
    let logs = [
        "Reading prompt from stdin...",
        "2026-01-01T00:00:00.000Z ERROR codex_core::exec: failed: {\"items\": []}",
        "\x1b[2m2026-01-01T00:00:00Z\x1b[0m \x1b[33m WARN\x1b[0m it's \"unclosed",
        "[2026-01-01T00:00:00] OpenAI Codex",
        "[warn] {",
        "    at process (node:internal/main:1:1)",
        "{ code: 'EPIPE' }",
        "{\"level\":\"warn\",\"message\":\"slow\"}",
        "404",
        "}",
    ];
    let result = |lines| without(&["line", "skipped_lines"], lines);
    for trace in traces() {
        let clean = result(lines(&[], &trace));
        let [first, second] = [0, 1].map(|index| trace.lines().nth(index).unwrap());
        let rest = &trace[first.len() + second.len() + 2..];
        for log in logs {
            let ran = run(&[], format!("{log}\n{first}\n{log}\n{second}\n{rest}"));
            let places: Vec<_> = ran.stderr.lines().map(|line| line.split(':').nth(2)).collect();
            assert_eq!((ran.status, places), (0, vec![Some("1"), Some("3")]), "{log}");
            let skipped = ran.lines().into_iter().map(|line| line["skipped_lines"].as_u64());
            assert_eq!(skipped.sum::<Option<u64>>(), Some(2), "{log}");
            assert_eq!(result(ran.lines()), clean, "{log}");
        }
    }
}

#[test]
fn unicode_line_separators_split_nothing() {
    let reply = json!({"type": "agent_message", "text": "a\u{2028}b\u{2029}c\u{85}"});
    let calls = lines(&[], jsonl(&[turn(&[reply], usage(9, 0, 1))]));
    assert_has(&calls.into(), json!([{"agent_message_bytes": 11, "top_items": [{"line": 1}]}]));
}

#[test]
fn a_saved_empty_trace_is_empty() {
    for empty in [vec![], "\u{feff}".into(), utf16("\n", u16::to_le_bytes), zstd("")] {
        assert_eq!(lines(&[], empty), [] as [Value; 0]);
    }
}

#[test]
fn codexs_own_zstd_file_is_read() {
    let compressed = fs::read(&recorded("0.177.3/compressed", "rollout")[0]).unwrap();
    let calls = lines(&[], &compressed);
    assert_eq!(calls, lines(&[], zstd::decode_all(&compressed[..]).unwrap()));
    assert_eq!(calls[0]["usage_basis"], "requests");
}

#[test]
fn truncated_zstd_gives_what_it_held_and_an_error() {
    for trace in traces() {
        let (held, lost) = trace.split_at(trace.trim_end().rfind('\n').unwrap() + 1);
        let mut encoder = zstd::Encoder::new(Vec::new(), 3).unwrap();
        encoder.write_all(held.as_bytes()).and_then(|()| encoder.flush()).unwrap();
        let block_end = encoder.get_ref().len();
        encoder.write_all(lost.as_bytes()).unwrap();
        let whole = encoder.finish().unwrap();
        for (cut, text) in [(4, ""), (20, ""), (block_end, held), (block_end + 9, held)] {
            let ran = run(&[], &whole[..cut]);
            assert_eq!(ran.stderr, "ctxtrace: <stdin>: the zstd data is truncated\n");
            assert_eq!((ran.status, ran.lines()), (2, lines(&[], text)));
        }
    }
}

#[test]
fn what_follows_a_zstd_frame_must_be_another() {
    let [_, exec, _] = traces();
    let ran = run(&[], [zstd(&exec), exec.clone().into()].concat());
    assert!(ran.stderr.starts_with("ctxtrace: <stdin>: zstd: "), "{}", ran.stderr);
    assert_eq!((ran.status, ran.lines()), (2, lines(&[], exec)));
}

#[test]
fn a_zstd_window_may_be_128_mib_and_no_more() {
    // RFC 8878: the mark, no flags, the window, and one last block of 12 raw bytes.
    let frame = |log: u8| {
        [b"\x28\xb5\x2f\xfd\0", &[(log - 10) << 3][..], b"\x61\0\0{\"items\":[]}"].concat()
    };
    assert_eq!(lines(&[], frame(27)).len(), 1);
    let ran = run(&[], frame(28));
    assert!(ran.stderr.contains("zstd") && ran.stderr.contains("memory"), "{}", ran.stderr);
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
}

#[test]
fn an_archive_is_refused_with_the_pipe_to_use() {
    let tar = [&b"rollout.jsonl"[..], &[0; 244], b"ustar\x0000"].concat();
    let archives: [(&[u8], &str); 8] = [
        (b"\x1f\x8b\x08\0\n", "gzip -dc"),
        (b"BZh91AY&SY", "bzip2 -dc"),
        (b"\xfd7zXZ\0", "xz -dc"),
        (b"\x04\x22\x4d\x18\x64", "lz4 -dc"),
        (b"PK\x03\x04\n\0", "unzip -p"),
        (b"7z\xbc\xaf\x27\x1c", "7z e -so"),
        (&tar, "tar -xOf"),
        (&zstd(&tar), "tar -xOf"),
    ];
    for (head, command) in archives {
        let ran = run(&[], [head, &zstd("\n{\"items\":[]}\n")].concat());
        assert_eq!((ran.status, ran.stdout.as_str(), ran.stderr.lines().count()), (2, "", 1));
        assert!(ran.stderr.contains(&format!("`{command} FILE | ctxtrace`")), "{}", ran.stderr);
    }
}
