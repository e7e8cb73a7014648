//! `ctxtrace run` in front of `codex app-server`, with shell scripts standing in for that.

#![cfg(unix)]

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, SystemTime};

use crate::support::build::{Rollout, THREAD, jsonl, usage};
use crate::support::{Scratch, assert_has, column, ledger, parse_lines, program};
use serde_json::{Value, json};

const TRACE: &str = "trace/context-trace.json";
const RECORDING: &str = "app-server";
/// The start of 2027.
const AFTER_THE_RECORDING: Duration = Duration::from_secs(1_798_761_600);

fn wrap(scratch: &Scratch, options: &[&str], script: &str) -> Command {
    let mut command = program();
    command.arg("run").args(options).args(["--", "sh", "-c", script, "codex", "app-server"]);
    command.current_dir(&scratch.0).env("CODEX_HOME", scratch.path("home")).stdin(Stdio::null());
    command
}

/// Has the server print `stream`, which must come through as it is, and exit with `status`.
#[track_caller]
fn serve(scratch: &Scratch, options: &[&str], stream: impl AsRef<[u8]>, status: i32) -> Output {
    scratch.write("stream", &stream);
    let output = wrap(scratch, options, &format!("cat stream; exit {status}")).output().unwrap();
    assert_eq!(output.status.code(), Some(status));
    assert!(output.stdout == stream.as_ref());
    output
}

fn trace(scratch: &Scratch, path: &str) -> Vec<Value> {
    parse_lines(&fs::read_to_string(scratch.path(path)).unwrap_or_default())
}

#[track_caller]
fn calls(messages: &[Value], status: i32) -> Value {
    let scratch = Scratch::new();
    assert_eq!(serve(&scratch, &[], jsonl(messages), status).stderr, b"");
    trace(&scratch, TRACE).into()
}

fn opened(thread: &str, folder: &str) -> Value {
    json!({"id": 1, "result": {"thread": {"id": thread, "cwd": folder, "model": "m"}}})
}

fn started(thread: &str, turn: &str, root: &str) -> Value {
    let turn = json!({"id": turn, "rootTurnId": root, "startedAt": 1});
    json!({"method": "turn/started", "params": {"threadId": thread, "turn": turn}})
}

fn ended(thread: &str, turn: &str, status: &str) -> Value {
    let turn = json!({"id": turn, "status": status});
    json!({"method": "turn/completed", "params": {"threadId": thread, "turn": turn}})
}

fn counted(thread: &str, turn: &str, last: u64, total: u64) -> Value {
    let usage = |input| json!({"inputTokens": input, "cachedInputTokens": 0, "outputTokens": 0});
    let usage = json!({"last": usage(last), "total": usage(total)});
    let params = json!({"threadId": thread, "turnId": turn, "tokenUsage": usage});
    json!({"method": "thread/tokenUsage/updated", "params": params})
}

fn item(thread: &str, item: Value) -> Value {
    json!({"method": "item/completed", "params": {"threadId": thread, "item": item}})
}

fn prompt(thread: &str, text: &str) -> Value {
    item(thread, json!({"type": "userMessage", "content": [{"type": "text", "text": text}]}))
}

/// Plays the recording, with its main thread's rollout and its others in these folders.
fn replay(folders: Option<[&str; 2]>) -> Vec<Value> {
    let scratch = Scratch::new();
    let written = SystemTime::UNIX_EPOCH + AFTER_THE_RECORDING;
    for (index, rollout) in ledger::rollouts(RECORDING).iter().enumerate() {
        let Some(folder) = folders.map(|folders| folders[index.min(1)]) else { break };
        let name = format!("home/{folder}/{}", rollout.file_name().unwrap().display());
        for path in [
            scratch.write(&name, fs::read(rollout).unwrap()),
            scratch.path(&format!("home/{folder}")),
        ] {
            File::open(path).unwrap().set_modified(written).unwrap();
        }
    }
    let stream = File::open(ledger::folder(RECORDING).join("stream.jsonl.zst")).unwrap();
    let output = serve(&scratch, &["--workspace", "."], zstd::decode_all(stream).unwrap(), 0);
    assert_eq!(output.stderr, b"");
    trace(&scratch, TRACE)
}

#[test]
fn each_turn_of_the_main_thread_gets_what_the_server_billed() {
    let (day, archive) = ("sessions/2026/12/26", "archived_sessions");
    // Codex files a rollout under the local date, which may be a day from that of its id.
    let elsewhere = "sessions/2026/12/25";
    for folders in [Some([day; 2]), Some([day, archive]), Some([elsewhere; 2]), None] {
        let calls = replay(folders);
        assert_has(&json!(calls), ledger::bills(RECORDING, &calls[0]["thread_id"]).into());
        assert_has(
            &calls[3],
            json!({"delegated": {"threads": 2, "usage": {"input_tokens": 77_282}}}),
        );
        assert_eq!(column(&calls, "/requests"), json!([2, 2, 1, 8]));
        assert_eq!(column(&calls, "/input_text_bytes")[3], 31);
        for call in &calls {
            assert_has(
                call,
                json!({"source": "sdk", "status": "completed", "model": "gpt-6.3-astra"}),
            );
            assert_eq!(call["context"].is_object(), folders.is_some());
        }
        assert_eq!(calls[3]["delegated"]["cost_usd"].is_number(), folders.is_some());
    }
}

#[test]
fn threads_may_interleave_and_start_from_an_earlier_total() {
    let messages = [
        opened("a", "/nowhere/a"),
        opened("b", "/nowhere/b"),
        counted("b", "old", 400, 900),
        started("a", "a1", "a1"),
        started("b", "b1", "b1"),
        started("child", "c1", "a1"),
        prompt("a", "naïve"),
        prompt("child", "not the user's"),
        counted("b", "b1", 400, 900),
        counted("a", "a1", 10, 10),
        counted("b", "b1", 50, 950),
        counted("child", "c1", 7, 7),
        prompt("a", "more"),
        ended("b", "b1", "failed"),
        ended("child", "c1", "completed"),
        counted("a", "a1", 20, 30),
        ended("a", "a1", "interrupted"),
    ];
    let expected = json!([
        {"thread_id": "b", "turn_id": "b1", "status": "failed", "project": "/nowhere/b", "requests": 1,
         "usage": usage(50, 0, 0), "sdk_usage": usage(950, 0, 0), "delegated": {"threads": 0}},
        {"thread_id": "a", "turn_id": "a1", "status": "aborted", "input_text_bytes": 10,
         "usage": usage(30, 0, 0), "delegated": {"threads": 1, "usage": usage(7, 0, 0)}},
    ]);
    assert_has(&calls(&messages, 0), expected);
}

#[test]
fn a_reviewers_usage_is_unknown_without_its_rollout() {
    let approval =
        json!({"method": "item/autoApprovalReview/started", "params": {"threadId": "a"}});
    let turns = [
        vec![started("a", "1", "1"), approval, ended("a", "1", "completed")],
        vec![started("a", "reviewer's", "2"), ended("a", "2", "completed")],
    ];
    for (turn, messages) in (1..).zip(turns) {
        let calls = calls(&[vec![opened("a", "/nowhere")], messages].concat(), 0);
        assert_has(&calls, json!([{"turn_id": turn.to_string(), "delegated": null}]));
    }
}

#[test]
fn a_rollout_that_lags_behind_the_stream_does_not_lower_the_bill() {
    let scratch = Scratch::new();
    let rollout = Rollout::new().start("1").prompt("a").reply("b").request(10, 0, 0);
    scratch.write(&format!("home/sessions/rollout-{THREAD}.jsonl"), rollout.text());
    let counts = [counted(THREAD, "1", 10, 10), counted(THREAD, "1", 20, 30)];
    let messages = [&[started(THREAD, "1", "1")], &counts[..], &[ended(THREAD, "1", "completed")]];
    serve(&scratch, &[], jsonl(&messages.concat()), 0);
    let expected = json!([{"usage": usage(30, 0, 0), "started_at": "2026-01-01T00:00:01.000Z"}]);
    assert_has(&trace(&scratch, TRACE).into(), expected);
}

#[test]
fn a_turn_that_is_open_at_the_exit_has_a_line_and_no_turn_has_none() {
    for (exit_status, status) in [(0, "aborted"), (3, "failed")] {
        let messages = [opened("a", "/nowhere"), started("a", "1", "1"), counted("a", "1", 9, 9)];
        let expected = json!([{"status": status, "usage": usage(9, 0, 0)}]);
        assert_has(&calls(&messages, exit_status), expected);
        assert_eq!(calls(&messages[..1], exit_status), json!([]));
    }
}

#[test]
fn every_turn_has_a_line_however_many_threads_are_open() {
    let threads = || (0..1100).map(|number| number.to_string());
    let messages: Vec<_> = threads().map(|id| started(&id, &id, &id)).collect();
    let calls = calls(&messages, 0);
    assert_eq!(column(calls.as_array().unwrap(), "/thread_id"), threads().collect::<Value>());
    assert_eq!([&calls[75]["status"], &calls[76]["status"]], ["incomplete", "aborted"]);
}

#[test]
fn the_workspace_is_measured_before_the_server_has_the_request() {
    let scratch = Scratch::new();
    scratch.write("first/input/ticket", "1");
    scratch.write("second/input/ticket", "22");
    scratch.write("opened", jsonl(&[opened("a", &scratch.path("first"))]));
    scratch.write("turn", jsonl(&[started("a", "1", "1"), ended("a", "1", "completed")]));
    let script = "cat opened; while read -r line; do touch first/input/late second/input/late; cat turn; done";
    let mut command = wrap(&scratch, &["--label", "step=one"], script);
    let mut wrapper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(wrapper.stdout.take().unwrap()).lines();
    output.next();
    let mut run_turn = |params: Value| {
        let request = json!({"id": "x", "method": "turn/start", "params": params});
        writeln!(wrapper.stdin.as_mut().unwrap(), "{request}").unwrap();
        output.nth(1);
    };
    run_turn(json!({"threadId": "a", "outputSchema": {"type": "object"}}));
    let expected = json!([{
        "labels": {"step": "one"}, "output_schema_bytes": r#"{"type":"object"}"#.len(),
        "workspace": {"input": {"files": 1, "bytes": 1}},
    }]);
    assert_has(&trace(&scratch, &format!("first/{TRACE}")).into(), expected);

    run_turn(json!({"threadId": "a", "cwd": "second"}));
    let expected = json!([{"output_schema_bytes": null, "workspace": {"input": {"files": 2}}}]);
    assert_has(&trace(&scratch, &format!("second/{TRACE}")).into(), expected);
    assert!(wrapper.wait().unwrap().success());
}

#[test]
fn any_bytes_pass_both_ways_and_damage_is_counted() {
    let scratch = Scratch::new();
    let huge = item("a", json!({"type": "agentMessage", "text": "x".repeat(8 << 20)}));
    let mut traffic = jsonl(&[started("a", "1", "1"), huge]).into_bytes();
    traffic.extend(b"\xff\0 no JSON\r\n{\"method\":\"torn\n");
    traffic.extend(jsonl(&[ended("a", "1", "completed")]).bytes().chain(*b"{\"id\":"));
    let stdin = File::open(scratch.write("traffic", &traffic)).unwrap();
    assert!(wrap(&scratch, &[], "cat").stdin(stdin).output().unwrap().stdout == traffic);
    let expected =
        json!([{"status": "completed", "agent_message_bytes": 8 << 20, "skipped_lines": 2}]);
    assert_has(&trace(&scratch, TRACE).into(), expected);
}

#[test]
fn turns_are_priced_from_the_file_and_a_bad_one_is_named() {
    let scratch = Scratch::new();
    let stream =
        jsonl(&[opened("a", "/nowhere"), started("a", "1", "1"), counted("a", "1", 1000, 1000)]);
    scratch.write("good", r#"{"m": {"uncached_input_tokens": 2, "output_tokens": 8}}"#);
    assert_eq!(serve(&scratch, &["--prices", "good"], &stream, 0).stderr, b"");
    let warning = serve(&scratch, &["--prices", "stream"], &stream, 0).stderr;
    assert!(warning.starts_with(b"ctxtrace: ignoring the prices in stream: "));
    assert_eq!(column(&trace(&scratch, TRACE), "/cost_usd"), json!([0.002, null]));
}

/// No rollout records a tier that is asked for one turn only.
#[test]
fn a_turns_own_service_tier_is_taken_from_the_clients_request() {
    let scratch = Scratch::new();
    let mut opened = opened("a", ".");
    opened["result"]["thread"]["model"] = json!("gpt-5.5");
    let turn = |id, total| {
        jsonl(&[started("a", id, id), counted("a", id, 1_000, total), ended("a", id, "completed")])
    };
    scratch.write("opened", jsonl(&[opened]));
    scratch.write("first", turn("t1", 1_000));
    scratch.write("second", turn("t2", 2_000));
    let script = "cat opened; read -r _; cat first; read -r _; cat second";
    let mut child =
        wrap(&scratch, &[], script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();
    replies.next();
    for (id, tier) in [(2, json!("priority")), (3, Value::Null)] {
        let request = json!({"id": id, "method": "turn/start", "params": {"threadId": "a", "serviceTierForTurn": tier}});
        writeln!(child.stdin.as_ref().unwrap(), "{request}").unwrap();
        replies.nth(2);
    }
    child.wait().unwrap();
    let calls = trace(&scratch, TRACE);
    assert_eq!(column(&calls, "/service_tier"), json!(["priority", null]));
    assert!(calls[0]["cost_usd"].as_f64() > calls[1]["cost_usd"].as_f64());
}
