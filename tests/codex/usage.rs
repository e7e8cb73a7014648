//! Each request is counted once, in the call that made it.

use crate::support::build::*;
use crate::support::*;
use serde_json::{Value, json};

const CHILD: &str = "01900000-5000-7000-8000-000000000002";
const EARLY_TURN: &str = "01900000-1000-7000-8000-00000000000a";
const LATE_TURN: &str = "01900000-6000-7000-8000-00000000000b";

/// Each call's requests and input tokens.
#[track_caller]
fn spending(rollout: &Rollout) -> Value {
    lines(&[], rollout.text())
        .iter()
        .map(|call| json!([call["requests"], call["usage"]["input_tokens"]]))
        .collect()
}

fn input(tokens: u64) -> Value {
    usage(tokens, 0, tokens.min(1))
}

fn usage_record(thread: &str, response: &str, tokens: u64) -> Value {
    json!({"thread_id": thread, "response_id": response, "usage": input(tokens)})
}

#[test]
fn a_count_that_is_written_again_is_no_request() {
    let rollout = Rollout::new()
        .start("a")
        .token_count(input(100), input(100))
        .token_count(input(100), input(100))
        .end()
        .start("b")
        .token_count(input(100), input(100))
        .token_count(input(200), input(100))
        .end();
    assert_eq!(spending(&rollout), json!([[1, 100], [1, 100]]));
}

#[test]
fn estimates_and_overflows_are_no_requests_and_the_counter_may_restart() {
    let unmeasured = json!({"type": "token_count", "info": null});
    let rollout = Rollout::new()
        .start("a")
        .token_count(input(100), input(100))
        .token_count(input(100), input(0))
        .end()
        .start("b")
        .token_count(input(0), input(0))
        .token_count(input(70), input(70))
        .end()
        .start("c")
        .event(unmeasured)
        .token_count(input(100), input(100))
        .end();
    assert_eq!(spending(&rollout), json!([[1, 100], [1, 70], [1, 100]]));
}

#[test]
fn two_counters_may_interleave() {
    let counts = [(100, 100), (30, 30), (100, 100), (70, 40), (250, 150), (70, 40)];
    let rollout = counts.iter().fold(Rollout::new().start("a"), |rollout, &(total, last)| {
        rollout.token_count(input(total), input(last))
    });
    assert_eq!(spending(&rollout), json!([[4, 320]]));
}

#[test]
fn a_usage_record_and_its_token_count_are_one_request() {
    let compacted =
        json!({"message": "", "latest_token_usage_record": usage_record(THREAD, "r9", 9)});
    let rollout = Rollout::new()
        .start("a")
        .record("token_usage_record", usage_record(THREAD, "r1", 100))
        .record("token_usage_record", usage_record(THREAD, "r1", 100))
        .token_count(input(100), input(100))
        .record("token_usage_record", usage_record(THREAD, "r2", 40))
        .record("compacted", compacted)
        .record("token_usage_record", usage_record("another thread", "r3", 7))
        .event(json!({"type": "raw_response_completed", "token_usage": input(5)}));
    assert_eq!(spending(&rollout), json!([[2, 140]]));
}

#[test]
fn missing_requests_are_reported_and_charged_to_no_call() {
    let rollout = Rollout::new()
        .start("a")
        .token_count(input(100), input(100))
        .token_count(input(900), input(200));
    let ran = run(&[], rollout.text());
    assert_eq!((ran.status, &ran.lines()[0]["usage"]["input_tokens"]), (0, &json!(300)));
    assert!(ran.stderr.starts_with("ctxtrace: <stdin>:4: the thread's total shows requests"));
}

fn fork() -> Rollout {
    let child = json!({"id": CHILD, "forked_from_id": THREAD, "cli_version": "0.150.0"});
    let parent = json!({"id": THREAD, "timestamp": "2025-01-01T00:00:00.000Z"});
    Rollout::default().header(child).header(parent)
}

#[test]
fn a_fork_does_not_pay_for_what_it_inherited() {
    let with_markers = fork().start(EARLY_TURN).prompt("old").reply("old").request(100, 0, 1).end();
    let without_markers = fork().prompt("old").reply("old").request(100, 0, 1);
    // A request that is stamped long after the header may be the fork's own.
    let late = run(&[], without_markers.clone().start(LATE_TURN).end().text());
    assert!(late.stderr.contains("left out as inherited history"), "{late:?}");
    for (mut inherited, is_proven) in [(with_markers, true), (without_markers, false)] {
        let made = inherited.records[0]["timestamp"].clone();
        inherited.records.iter_mut().for_each(|copy| copy["timestamp"] = made.clone());
        let cut_short = run(&[], inherited.text());
        assert_eq!((cut_short.stdout.as_str(), cut_short.stderr.is_empty()), ("", is_proven));
        let rollout = inherited
            .start(LATE_TURN)
            .token_count(usage(100, 0, 1), usage(100, 0, 1))
            .request(130, 0, 1)
            .end();
        assert_eq!(spending(&rollout), json!([[1, 130]]));
        let thread = json!({"thread_id": CHILD, "parent_thread_id": THREAD, "calls": 1, "inherited_calls": 1});
        assert_has(&lines(&["--by", "thread"], rollout.text())[0], thread);
    }
}

#[test]
fn a_file_that_continues_another_does_not_pay_for_its_last_count() {
    let rollout = Rollout::default()
        .header(json!({"id": CHILD, "forked_from_id": THREAD, "history_base": {}}))
        .start(LATE_TURN)
        .request(500, 0, 1)
        .reply("new")
        .request(600, 0, 1);
    assert_eq!(spending(&rollout), json!([[1, 600]]));
}

#[test]
fn a_header_written_again_does_not_restart_the_thread() {
    let again = json!({"id": THREAD, "timestamp": "2026-01-01T00:00:00.000Z"});
    let rollout = Rollout::new()
        .start("a")
        .request(100, 0, 1)
        .end()
        .header(again)
        .start("b")
        .token_count(usage(100, 0, 1), usage(100, 0, 1))
        .request(120, 0, 1)
        .end();
    assert_eq!(spending(&rollout), json!([[1, 100], [1, 120]]));
    assert_eq!(column(&lines(&[], rollout.text().repeat(2)), "/call"), json!([1, 2, 1, 2]));
}

#[test]
fn the_sdks_running_total_is_differenced_only_where_that_is_possible() {
    let runs = [
        ("a", usage(100, 50, 10), json!([100, "reported"])),
        ("b", usage(500, 0, 5), json!([500, "reported"])),
        ("a", usage(300, 200, 30), json!([200, "delta"])),
        ("a", Value::Null, json!([null, null])),
        ("a", usage(700, 400, 50), json!([400, "delta_after_gap"])),
        ("a", usage(90, 0, 60), json!([90, "reported"])),
        ("a", usage(100, 80, 70), json!([100, "reported"])),
        ("b", usage(0, 0, 0), json!([null, null])),
    ];
    let events: Vec<_> =
        runs.iter().flat_map(|(thread, total, _)| exec_run(thread, &[], total.clone())).collect();
    let calls = lines(&[], jsonl(&events));
    assert_eq!(calls.len(), runs.len());
    for (call, (_, total, expected)) in calls.iter().zip(runs) {
        assert_eq!(json!([call["usage"]["input_tokens"], call["usage_basis"]]), expected);
        assert_has(&call["sdk_usage"], total);
    }
}

#[test]
fn turns_with_no_thread_id_are_never_differenced() {
    let turns = jsonl(&[turn(&[], usage(100, 0, 1)), turn(&[], usage(300, 400, 2))]);
    assert_has(
        &json!(lines(&[], turns)),
        json!([
            {"usage_basis": "reported", "usage": {"input_tokens": 100, "uncached_input_tokens": 100}},
            {"usage_basis": "reported", "usage": {"input_tokens": 300, "uncached_input_tokens": 0}},
        ]),
    );
}
