//! `--sessions`: SDK calls completed from their rollouts.

use std::fs;
use std::io::{self, Read};

use crate::support::build::*;
use crate::support::*;
use serde_json::{Value, json};

fn rollout_name(thread: &str) -> String {
    format!("2026/01/01/rollout-2026-01-01T00-00-00-{thread}.jsonl")
}

/// A thread whose call number N makes one request of N hundred tokens.
fn recorded_calls(count: u64) -> Rollout {
    (1..=count).fold(Rollout::new(), |rollout, n| {
        rollout.start(&format!("turn {n}")).prompt("hello").reply("hi").request(n * 100, 0, 1).end()
    })
}

/// What the SDK reports for call number N of that thread.
fn sdk_call(n: u64) -> String {
    jsonl(&exec_run(THREAD, &[command_item("own", "ls", "")], usage(50 * n * (n + 1), 0, n)))
}

#[test]
fn recorded_calls_get_what_the_server_billed() {
    // The second call of this thread failed, so the difference of the totals would overcharge the third.
    let recording = "0.177.3/sdk-failure";
    let truth: Value =
        serde_json::from_slice(&fs::read(&recorded(recording, "truth")[0]).unwrap()).unwrap();
    let thread = &truth["threads"][0];
    let mut turns = parse_lines(&fs::read_to_string(&recorded(recording, "turns")[0]).unwrap());
    turns.iter_mut().for_each(|turn| turn["thread_id"] = thread["thread_id"].clone());
    let calls = lines(&["--sessions", project("tests/fixtures").to_str().unwrap()], jsonl(&turns));
    assert_eq!(calls.len(), 2);
    for (call, turn) in calls.iter().zip([&thread["turns"][0], &thread["turns"][2]]) {
        assert_has(
            call,
            json!({
                "source": "sdk", "usage": turn["usage"], "usage_basis": "requests", "requests": turn["requests"],
                "input_text_bytes": turn["prompt_bytes"], "context": {"file": recorded(recording, "rollout")[0]},
            }),
        );
    }
}

#[test]
fn each_recorded_call_is_matched_once_in_any_order() {
    let scratch = Scratch::new();
    scratch.write(&rollout_name(THREAD), recorded_calls(300).text());
    let stream = [3, 1, 3, 999, 4, 300].map(sdk_call).concat();
    let calls = lines(&["--sessions", &scratch.path("")], stream);
    assert_eq!(
        column(&calls, "/turn_id"),
        json!(["turn 3", "turn 1", null, null, "turn 4", "turn 300"])
    );
    assert_has(
        &calls[0],
        json!({"usage": {"input_tokens": 300}, "sdk_usage": {"input_tokens": 600}, "top_items": [{"id": "own"}]}),
    );
}

#[test]
fn without_the_threads_rollout_nothing_changes() {
    let scratch = Scratch::new();
    let other = recorded_calls(1).text().replace(THREAD, &uuid(7));
    scratch.write(&rollout_name(&uuid(7)), other);
    let alone = lines(&[], sdk_call(1));
    assert_eq!(lines(&["--sessions", &scratch.path("")], sdk_call(1)), alone);
    let ran = run(&["--sessions", &scratch.path("missing")], sdk_call(1));
    assert_eq!((ran.status, ran.lines()), (0, alone));
    assert!(ran.stderr.contains("missing is not a folder"), "{ran:?}");
}

/// A stream that does something to the sessions folder before it gives each call.
struct Live<F>(F, std::ops::RangeInclusive<u64>);

impl<F: FnMut(u64)> Read for Live<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(n) = self.1.next() else { return Ok(0) };
        self.0(n);
        sdk_call(n).as_bytes().read(buffer)
    }
}

fn turn_ids_while(scratch: &Scratch, before_each_call: impl FnMut(u64)) -> Value {
    let mut stdout = Vec::new();
    let status = ctxtrace::run(
        ["--sessions", &scratch.path("")],
        &Default::default(),
        Live(before_each_call, 1..=3),
        &mut stdout,
        io::stderr(),
    );
    assert_eq!(status, 0);
    column(&parse_lines(&String::from_utf8(stdout).unwrap()), "/turn_id")
}

#[test]
fn a_rollout_may_appear_late_and_grow() {
    let scratch = Scratch::new();
    let write =
        |n| _ = (n > 1).then(|| scratch.write(&rollout_name(THREAD), recorded_calls(n).text()));
    assert_eq!(turn_ids_while(&scratch, write), json!([null, "turn 2", "turn 3"]));
}

#[test]
fn a_rollout_is_opened_once() {
    let scratch = Scratch::new();
    let path = scratch.write(&rollout_name(THREAD), recorded_calls(3).text());
    let remove = |n| _ = (n == 2).then(|| fs::remove_file(&path).unwrap());
    assert_eq!(turn_ids_while(&scratch, remove), json!(["turn 1", "turn 2", "turn 3"]));
}

#[test]
fn a_call_that_keeps_its_own_usage_is_priced_at_the_recorded_model() {
    let scratch = Scratch::new();
    let rollout = Rollout::new().model("gpt-6.3-astra").exchange("a", 100).exchange("b", 200);
    scratch.write(&rollout_name(THREAD), rollout.text());
    // The first total matches nothing, so the second call keeps its step of 250.
    let events = [50, 300].map(|total| jsonl(&exec_run(THREAD, &[], usage(total, 0, 0))));
    let calls = lines(&["--sessions", &scratch.path("")], events.concat());
    assert_eq!(calls[1]["usage"]["input_tokens"], 250);
    sums::assert_dollars(&calls[1]["cost_usd"], 250.0 * 8.0 / 1e6);
}
