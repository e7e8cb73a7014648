//! With no flag, a call that is piped in alone finds its rollout in the Codex home.

use std::fs;
use std::io::{self, Read};

use crate::support::build::*;
use crate::support::sums::fixture;
use crate::support::*;
use serde_json::{Value, json};

/// Cuts a log into the input of each call.
fn calls_of(log: &str) -> Vec<String> {
    let mut calls: Vec<String> = Vec::new();
    for line in log.split_inclusive('\n') {
        let record: Value = serde_json::from_str(line).unwrap();
        if record["type"] == "thread.started" || record.get("items").is_some() {
            calls.push(String::new());
        }
        calls.last_mut().unwrap().push_str(line);
    }
    calls
}

fn home_of(recording: &str) -> Scratch {
    let home = Scratch::new();
    for rollout in recorded(recording, "rollout") {
        home.add_session(&rollout);
    }
    home
}

fn read(recording: &str, prefix: &str) -> String {
    fs::read_to_string(&recorded(recording, prefix)[0]).unwrap()
}

fn billed_turns(recording: &str) -> Vec<Value> {
    let truth: Value = serde_json::from_str(&read(recording, "truth")).unwrap();
    let threads = truth["threads"].as_array().unwrap().iter();
    threads.flat_map(|thread| thread["turns"].as_array().unwrap().clone()).collect()
}

fn counters(usage: &Value) -> [Option<u64>; 3] {
    ["input_tokens", "cached_input_tokens", "output_tokens"].map(|name| usage[name].as_u64())
}

/// A thread whose call number N makes one request of N hundred tokens.
fn thread_of(calls: u64) -> Rollout {
    let start = Rollout::new().model("gpt-5.5");
    (1..=calls).fold(start, |rollout, n| rollout.exchange(&format!("turn {n}"), n * 100))
}

/// What `codex exec` prints for call number N of that thread.
fn exec_call(n: u64) -> String {
    jsonl(&exec_run(THREAD, &[], usage(50 * n * (n + 1), 0, 0)))
}

#[test]
fn each_recorded_call_that_is_piped_alone_gets_what_the_server_billed() {
    for (recording, log) in [
        ("0.47.0/resume", "exec"),
        ("0.63.0/kill", "exec"),
        ("0.98.0/interrupt", "exec"),
        ("0.98.0/sdk-two-calls", "turns"),
        ("0.145.0/compaction-local", "exec"),
        ("0.177.3/resume", "exec"),
        ("0.177.3/failure", "exec"),
        ("0.177.3/interrupt", "exec"),
        ("0.177.3/compaction-remote", "exec"),
        ("0.177.3/sdk-resume", "turns"),
        ("0.177.3/sdk-two-calls", "turns"),
    ] {
        let home = home_of(recording);
        let (calls, turns) = (calls_of(&read(recording, log)), billed_turns(recording));
        assert!(calls.len() > 1 && calls.len() == turns.len(), "{recording}");
        for (call, turn) in calls.iter().zip(turns) {
            let line = run_at_home(&home, &[], call).lines().remove(0);
            assert_eq!(counters(&line["usage"]), counters(&turn["usage"]), "{recording}");
            assert!(line["context"].is_object() && line["cost_usd"].is_number(), "{line}");
        }
    }
}

/// Before release 0.145 a rollout does not say how a call failed, so only its place tells it apart.
#[test]
fn a_failed_call_of_an_old_release_is_known_by_its_place_or_not_at_all() {
    let recording = "0.63.0/failure";
    let (home, log) = (home_of(recording), read(recording, "exec"));
    let billed: Vec<_> = billed_turns(recording).iter().map(|it| counters(&it["usage"])).collect();
    let together = run_at_home(&home, &[], &log).lines();
    assert_eq!(together.iter().map(|it| counters(&it["usage"])).collect::<Vec<_>>(), billed);
    let one_of_three_alike = run_at_home(&home, &[], &calls_of(&log)[2]).lines();
    assert_has(&one_of_three_alike[0], json!({"status": "failed", "usage": null}));
}

#[test]
fn a_total_that_no_recorded_call_ends_on_loses_the_calls_before_it() {
    let home = Scratch::new();
    home.add_thread(THREAD, thread_of(2).text());
    let expected = json!({"usage": {"input_tokens": 300}, "usage_basis": "delta"});
    assert_has(&run_at_home(&home, &[], exec_call(3)).lines()[0], expected);

    // Here a compaction between two calls hides where the second one ended.
    let recording = "0.98.0/compaction-local";
    let second = run_at_home(&home_of(recording), &[], &calls_of(&read(recording, "exec"))[1]);
    assert_eq!(
        counters(&second.lines()[0]["usage"]),
        counters(&billed_turns(recording)[1]["usage"])
    );
}

#[test]
fn no_sessions_leaves_the_home_alone() {
    let home = Scratch::new();
    home.add_thread(THREAD, thread_of(2).text());
    let basis = |args| column(&run_at_home(&home, args, exec_call(2)).lines(), "/usage_basis");
    assert_eq!([basis(&[]), basis(&["--no-sessions"])], [json!(["requests"]), json!(["reported"])]);
}

#[test]
fn an_old_log_keeps_its_usage_behind_a_new_snapshot() {
    let home = Scratch::new();
    home.add_thread(THREAD, thread_of(3).text());
    let snapshot = run_by(&["snapshot"], "", usize::MAX).stdout;
    let line = run_at_home(&home, &[], snapshot + &exec_call(2)).lines().remove(0);
    assert_has(&line, json!({"usage": {"input_tokens": 200}, "turn_id": "turn 2"}));
}

#[test]
fn a_turn_is_not_matched_if_the_rollouts_that_fit_it_disagree() {
    let home = Scratch::new();
    home.add_thread(THREAD, thread_of(2).text());
    let turn = turn(&[], usage(300, 0, 0)).to_string();
    let input = || column(&run_at_home(&home, &[], &turn).lines(), "/usage/input_tokens");
    assert_eq!(input(), json!([200]));
    let other = Rollout::default().header(json!({"id": uuid(5)}));
    home.add_thread(&uuid(5), other.exchange("a", 250).exchange("b", 50).text());
    assert_eq!(input(), json!([300]));
}

#[test]
fn a_release_that_reports_each_call_alone_is_not_given_steps() {
    let calls = lines(&[&fixture("cases/each-call-alone/exec.jsonl")], "");
    assert_eq!(column(&calls, "/usage/input_tokens"), json!([8_501, 17_473, 28_275]));
}

/// Gives one call for each read, and writes that call's rollout just before.
struct LivePipe<'a> {
    home: &'a Scratch,
    calls: u64,
}

impl Read for LivePipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.calls == 3 {
            return Ok(0);
        }
        self.calls += 1;
        let thread = uuid(self.calls);
        self.home.add_thread(&thread, thread_of(2).text().replace(THREAD, &thread));
        exec_call(2).replace(THREAD, &thread).as_bytes().read(buffer)
    }
}

#[test]
fn a_rollout_that_appears_a_moment_after_the_last_call_is_found() {
    let home = Scratch::new();
    for other in 100..2_100 {
        home.add_thread(&uuid(other), "");
    }
    let environment =
        ctxtrace::Environment { codex_home: Some(home.0.clone()), ..Default::default() };
    let mut stdout = Vec::new();
    let pipe = LivePipe { home: &home, calls: 0 };
    assert_eq!(ctxtrace::run([""; 0], &environment, pipe, &mut stdout, &mut io::sink()), 0);
    let calls = parse_lines(str::from_utf8(&stdout).unwrap());
    assert_eq!(column(&calls, "/usage/input_tokens"), json!([200, 200, 200]));
}

#[test]
fn a_stored_line_passes_byte_for_byte_with_the_keys_that_others_added() {
    let home = Scratch::new();
    home.add_thread(THREAD, thread_of(2).text());
    let stored = run_by(&[], exec_call(2), usize::MAX)
        .stdout
        .replace("\"call\":1,", "\"call\": 1, \"note\":[7],");
    assert_eq!(run_at_home(&home, &[], &stored).stdout, stored);
    let asked = run_at_home(&home, &["--sessions", &home.path("sessions")], &stored);
    assert_has(&asked.lines()[0], json!({"usage": {"input_tokens": 200}, "note": [7]}));
}
