//! Memory depends on nothing in the input: at most 8 MiB, or 16 MiB for Codex's own zstd files.

use std::io::{self, Write};

use serde_json::json;

use super::confined::{each, lines, padding, run, run_fed};
use crate::support::build::{Rollout, command_item, jsonl, turn, usage};
use crate::support::{Scratch, assert_has};

const MILLION: usize = 1_000_000;
const ENORMOUS: usize = 200 << 20;

fn write_enormous_line(out: &mut dyn Write) -> io::Result<()> {
    let trace = Rollout::new().start("1").command("c", "ls").output("c", "OUTPUT").end().text();
    let (before, after) = trace.split_once("OUTPUT").unwrap();
    let mebibyte = format!("{}é\\n", "x".repeat(61)).repeat(1 << 14);
    out.write_all(before.as_bytes())?;
    (0..ENORMOUS >> 20).try_for_each(|_| out.write_all(mebibyte.as_bytes()))?;
    out.write_all(after.as_bytes())
}

#[test]
fn one_enormous_line() {
    let ran = run_fed(&["--by", "thread"], |stdin| {
        write_enormous_line(stdin).and_then(|()| stdin.write_all(&padding()))
    });
    assert_eq!(ran.clean_within(8).lines()[0]["command_output_bytes"], ENORMOUS);
}

/// At Codex's level, which has a 2 MiB window. A skippable frame holds the padding.
fn as_codex_compresses(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 3).unwrap();
    write(&mut encoder).unwrap();
    let length = u32::try_from(padding().len()).unwrap().to_le_bytes();
    [&encoder.finish().unwrap()[..], b"\x50\x2a\x4d\x18", &length].concat()
}

#[test]
fn one_enormous_line_compressed() {
    let ran = run(&[], as_codex_compresses(write_enormous_line));
    assert_eq!(ran.clean_within(16).lines()[0]["command_output_bytes"], ENORMOUS);
}

#[test]
fn a_million_items_of_a_turn() {
    let trace = format!("{{\"items\":[{}{{}}]}}", "{\"type\":\"reasoning\"},".repeat(MILLION));
    for view in ["call", "thread"] {
        assert_eq!(lines(&["--by", view], &trace)[0]["item_counts"]["reasoning"], MILLION);
    }
    assert_eq!(run(&["--by", "item"], &trace).clean_within(8).line_count, MILLION + 1);
}

#[test]
fn a_million_items_of_a_rollout_in_every_view() {
    const REQUESTS: usize = MILLION / 100;
    let message = Rollout::default().item(json!({"type": "message", "role": "developer",
                                                 "content": vec![json!({"text": "a"}); 99]}));
    let mut trace = Rollout::new().start("1").text();
    for request in 1..=REQUESTS as u64 {
        let total = usage(1000 * request * (request + 1), 0, request);
        let response =
            Rollout::default().reply("ok").token_count(total, usage(2000 * request, 0, 1));
        trace += &(message.text() + &response.text());
    }
    for (view, line_count) in [("call", 1), ("thread", 1), ("request", REQUESTS), ("item", MILLION)]
    {
        let ran = run(&["--by", view], &trace).clean_within(16);
        assert_eq!(ran.line_count, line_count);
        if line_count == 1 {
            let expected =
                json!({"item_counts": {"injected_context": 99 * REQUESTS}, "requests": REQUESTS});
            assert_has(&ran.lines()[0], expected);
        }
    }
}

/// Where requests fail or report nothing, what waits for the next one's usage must not pile up.
#[test]
fn tool_calls_whose_requests_never_report_usage() {
    let step =
        Rollout::default().record("turn_context", json!({})).command("c", "ls").output("c", "123");
    let trace = Rollout::new().start("1").text() + &step.text().repeat(50_000);
    assert_eq!(lines(&[], trace)[0]["command_output_bytes"], 150_000);
}

/// As long as an id can be.
fn id(n: impl std::fmt::Display) -> String {
    format!("{n:->128}")
}

/// SDK threads that stay open, then a rollout with every table of its own full.
fn every_table_full() -> String {
    let threads =
        each(5000, |n| jsonl(&[json!({"thread_id": id(n), "items": [], "usage": usage(9, 0, 1)})]));
    let command = "ls ".repeat(85);
    let mut trace = Rollout::new();
    for n in 0..300 {
        trace = trace.record(&format!("{n:-<48}"), json!({}));
    }
    for call in 0..70 {
        trace = trace.start(&id(call));
        for n in (0..70).map(|n| id(call * 70 + n)) {
            trace = trace.command(&n, &command).output(&n, "out");
        }
        trace = trace.request(10_000 * (call + 1), 0, 1).end();
    }
    trace = trace.start("last");
    for n in (0..2100).map(|n| id(format!("last {n}"))) {
        trace = trace.command(&n, &command);
        trace =
            if n.ends_with(['0', '2', '4', '6', '8']) { trace.output(&n, "out") } else { trace };
    }
    let items: Vec<_> =
        (0..4096).map(|n| json!({"type": format!("type_{n}"), "id": id(n)})).collect();
    threads + &trace.text() + &jsonl(&[turn(&items, usage(9, 0, 1))])
}

#[test]
fn every_table_full_at_once() {
    let trace = every_table_full();
    let compressed = as_codex_compresses(|out| out.write_all(trace.as_bytes()));
    for (view, line_count) in [("call", 5072), ("thread", 5002), ("item", 4900 + 2100 + 4096)] {
        assert_eq!(run(&["--by", view], &trace).clean_within(16).line_count, line_count);
        assert_eq!(run(&["--by", view], &compressed).clean_within(20).line_count, line_count);
    }
}

/// Bounds multiply where each entry of one table has a table of its own.
#[test]
fn open_threads_that_each_have_full_tables() {
    let started = |n| json!({"type": "item.started", "item": {"type": "command_execution", "id": format!("{n}")}});
    let tables = each(1024, |n| jsonl(&[started(n)]))
        + &each(256, |n| format!("{{\"type\":\"new.{n}\"}}\n"));
    let trace =
        each(256, |n| jsonl(&[json!({"type": "thread.started", "thread_id": id(n)})]) + &tables);
    assert_eq!(run(&["--by", "thread"], trace).clean_within(8).line_count, 256);
}

#[test]
fn live_items_that_each_have_a_large_snapshot() {
    let labels: serde_json::Map<_, _> =
        (0..100).map(|n| (id(n), "v".repeat(1000).into())).collect();
    let snapshot = jsonl(&[json!({"v": 1, "kind": "snapshot", "labels": labels})]);
    let call = Rollout::default().start("1").prompt("go").reply("ok").end().text();
    let trace = Rollout::new().text() + &(snapshot + &call).repeat(100);
    assert_eq!(run(&[], trace).clean_within(8).line_count, 100);
}

#[test]
fn sessions_of_many_compressed_threads() {
    let scratch = Scratch::new();
    let call =
        Rollout::default().start("1").reply(&"x".repeat(3 << 20)).request(10, 0, 0).end().text();
    let turns = each(16, |n| {
        let trace = Rollout::default().header(json!({"id": n.to_string()})).text() + &call;
        scratch.write(
            &format!("rollout-date-{n}.jsonl.zst"),
            zstd::encode_all(trace.as_bytes(), 3).unwrap(),
        );
        jsonl(&[json!({"thread_id": n.to_string(), "items": [], "usage": usage(10, 0, 0)})])
    });
    let calls = run(&["--sessions", &scratch.path("")], turns).clean_within(16).lines();
    assert_eq!(calls.iter().filter(|call| call["usage_basis"] == "requests").count(), 16);
}

/// Commands that each read a file of their own, in threads of 1,000 requests.
fn reads_of_distinct_files(threads: usize, folder: &str) -> String {
    each(threads, |thread| {
        let header = Rollout::default().header(json!({"id": thread.to_string(), "cwd": "/srv"}));
        let read = |trace: Rollout, n: u64| {
            let command = format!("cat {folder}/{thread}/{n}.txt");
            trace.command("c", &command).request(1000 + 20 * n, 0, 10).output("c", "text")
        };
        (0..1000).fold(header.start("1"), read).end().text()
    })
}

#[test]
fn groups_past_their_bound() {
    // The bound is on their number where paths are short, and on their text where they are long.
    for folders in [10, 40] {
        let trace = reads_of_distinct_files(48, &"docs/".repeat(folders));
        let ran = run(&["--group", "origin,path"], &trace).within(32);
        assert_eq!(ran.lines().last().unwrap()["group"]["path"], "(other)");
        assert!(run(&["report"], &trace).within(32).line_count > 10);
    }
}

#[test]
fn a_report_on_many_turns() {
    let items = [command_item("1", "ls", "text")];
    let trace = jsonl(&[turn(&items, usage(9, 0, 1))]).repeat(100_000);
    assert!(run(&["report"], trace).within(8).line_count > 10);
}

#[test]
fn one_large_file_on_two_threads() {
    let call = |command: &str| {
        let call = Rollout::default().start("1").prompt("go").command("c", command);
        call.output("c", "text").reply("ok").end().text()
    };
    let calls = call("ls").repeat(99) + &call(&"ls; ".repeat(2000));
    let (scratch, trace) = (Scratch::new(), Rollout::new().text() + &calls.repeat(200));
    let compressed = zstd::encode_all(trace.as_bytes(), 3).unwrap();
    for (name, bytes, mib) in [("a.jsonl", trace.as_bytes(), 8), ("a.zst", &compressed[..], 16)] {
        scratch.write(name, bytes);
        let ran = run_fed(&["--jobs", "2", &scratch.path(name)], |_| Ok(()));
        assert_eq!(ran.clean_within(mib).line_count, 20_000);
    }
}
