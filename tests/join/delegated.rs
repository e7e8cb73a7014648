//! `delegated`: the work of other threads that a call caused.

use std::fs;

use crate::support::build::*;
use crate::support::*;
use serde_json::{Value, json};

const CHILD: &str = "01900000-0001-7000-8000-000000000002";
const OTHER_CHILD: &str = "01900000-0002-7000-8000-000000000003";

fn exec_calls(recording: &str, sessions: &str) -> Vec<Value> {
    lines(
        &["--sessions", sessions],
        fs::read(ledger::folder(recording).join("exec.jsonl")).unwrap(),
    )
}

#[track_caller]
fn assert_billed(recording: &str, sessions: &str) {
    let calls = exec_calls(recording, sessions);
    let bills = ledger::bills(recording, &calls[0]["thread_id"]);
    assert_has(&json!({recording: calls}), json!({recording: bills}));
}

#[test]
fn usage_and_delegated_are_what_the_server_billed() {
    let subagents = ["0.145.0-subagents", "0.177.3-subagents", "0.177.3-approval"];
    for recording in
        subagents.into_iter().chain(["0.98.0-review", "0.145.0-review", "0.177.3-review"])
    {
        assert_billed(recording, ledger::folder("").to_str().unwrap());
    }
}

#[test]
fn a_child_is_found_in_the_archive_and_counts_once() {
    let (recording, scratch) = ("0.177.3-subagents", Scratch::new());
    let folders = [&["sessions"][..], &["archived_sessions"], &["sessions", "archived_sessions"]];
    for (rollout, folders) in ledger::rollouts(recording).iter().zip(folders) {
        let name = rollout.file_name().unwrap().display();
        for folder in folders {
            scratch.write(&format!("{folder}/{name}"), fs::read(rollout).unwrap());
        }
    }
    assert_billed(recording, &scratch.path("sessions"));
}

/// The first rollout of a recording is the main thread's.
fn without_children(recording: &str) -> Scratch {
    let (scratch, parent) = (Scratch::new(), &ledger::rollouts(recording)[0]);
    scratch.write(parent.file_name().unwrap().to_str().unwrap(), fs::read(parent).unwrap());
    scratch
}

#[test]
fn work_whose_rollout_is_missing_is_unknown() {
    for recording in ["0.177.3-subagents", "0.177.3-review"] {
        let calls = exec_calls(recording, &without_children(recording).path(""));
        assert_eq!(calls.last().unwrap()["delegated"], Value::Null, "{recording}");
    }
}

#[test]
fn one_subagent_does_not_stand_for_another_whose_rollout_is_missing() {
    let found = (CHILD, work(subagent(10), "a", Some("one"), 300));
    for (second, expected) in [
        (r#"{"agent_id":"b"}"#, json!([null])),
        (r#"{"task_name":"/root/b"}"#, json!([null])),
        ("The limit on agents has been reached", json!([300])),
    ] {
        let parent = Rollout::new().start("one").prompt("go");
        let parent = parent.call("a", "spawn_agent", json!({})).output("a", r#"{"agent_id":"a"}"#);
        let parent = parent.call("b", "spawn_agent", json!({})).output("b", second);
        let rollouts = [(THREAD, parent.wait(60).request(10, 0, 1).end()), found.clone()];
        assert_eq!(delegated_input(&rollouts, &[usage(10, 0, 1)]), expected, "{second}");
    }
}

#[test]
fn the_parents_notes_serve_for_an_approval_reviewer_with_no_rollout() {
    assert_billed("0.177.3-approval", &without_children("0.177.3-approval").path(""));
}

fn child(id: &str, source: Value, after_seconds: u64) -> Rollout {
    let header = json!({"id": id, "parent_thread_id": THREAD, "source": {"subagent": source}});
    Rollout::default().wait(after_seconds).header(header)
}

fn subagent(after_seconds: u64) -> Rollout {
    child(CHILD, json!({"thread_spawn": {"parent_thread_id": THREAD}}), after_seconds)
}

fn work(rollout: Rollout, turn: &str, root: Option<&str>, input_tokens: u64) -> Rollout {
    let attribution = root.map(|root| json!({"root_turn_id": root}));
    let start = json!({"type": "task_started", "turn_id": turn, "turn_attribution": attribution});
    rollout.event(start).prompt("work").reply("done").request(input_tokens, 0, 1).end()
}

/// A call that lasts for over a minute.
fn delegate(rollout: Rollout, turn: &str) -> Rollout {
    let spawned = rollout.start(turn).prompt("go").call(turn, "spawn_agent", json!({}));
    spawned.output(turn, "{}").wait(60).reply("done").request(10, 0, 1).end()
}

fn delegated_input(rollouts: &[(&str, Rollout)], totals: &[Value]) -> Value {
    let scratch = Scratch::new();
    for (id, rollout) in rollouts {
        scratch.write(&format!("rollout-2026-01-01T00-00-00-{id}.jsonl"), rollout.text());
    }
    let events: Vec<_> = totals.iter().flat_map(|it| exec_run(THREAD, &[], it.clone())).collect();
    let calls = lines(&["--sessions", &scratch.path("")], jsonl(&events));
    column(&calls, "/delegated/usage/input_tokens")
}

#[test]
fn a_child_that_is_given_more_work_later_is_split_between_the_calls() {
    let parent = delegate(delegate(Rollout::new(), "one"), "two");
    // Where the child names the calls, it may be that it works for both during the first.
    for (first, second, pause) in [(Some("one"), Some("two"), 0), (None, None, 70)] {
        let child = work(work(subagent(10), "a", first, 300).wait(pause), "b", second, 500);
        let rollouts = [(THREAD, parent.clone()), (CHILD, child)];
        let totals = [usage(10, 0, 1), usage(20, 0, 2)];
        assert_eq!(delegated_input(&rollouts, &totals), json!([300, 500]));
    }
}

#[test]
fn an_approval_reviewer_does_not_stand_for_a_missing_subagent() {
    let reviewer = work(child(CHILD, json!({"other": "guardian"}), 10), "a", Some("one"), 300);
    let rollouts = [(THREAD, delegate(Rollout::new(), "one")), (CHILD, reviewer)];
    assert_eq!(delegated_input(&rollouts, &[usage(10, 0, 1)]), json!([null]));
}

#[test]
fn a_review_has_one_reviewer_where_reviewers_name_no_parent() {
    let reviewer = |id, seconds, input_tokens| {
        let header = json!({"id": id, "source": {"subagent": "review"}});
        (id, work(Rollout::default().wait(seconds).header(header), id, None, input_tokens))
    };
    let parent = Rollout::new().event(json!({"type": "entered_review_mode"})).start("one");
    let parent = parent.wait(60).reply("done").end();
    let rollouts = [(THREAD, parent), reviewer(CHILD, 2, 300), reviewer(OTHER_CHILD, 20, 500)];
    assert_eq!(delegated_input(&rollouts, &[usage(0, 0, 0)]), json!([300]));
}

#[test]
fn with_sessions_a_call_sums_as_its_rollouts_and_its_childrens_do() {
    for recording in
        ["0.145.0-subagents", "0.177.3-subagents", "0.177.3-approval", "0.177.3-review"]
    {
        let (folder, exec) =
            (ledger::folder(recording), ledger::folder(recording).join("exec.jsonl"));
        let (folder, exec) = (folder.to_str().unwrap(), exec.to_str().unwrap());
        let stored = run(&["--sessions", folder, exec], "").stdout;
        for view in [["--group", "role,task,effort,day,origin"], ["--by", "saving"]] {
            let sums = |inputs: &[&str]| sums::summed(&[&view, inputs].concat(), &stored);
            for input in [exec, "-"] {
                assert_eq!(sums(&["--sessions", folder, input]), sums(&[folder]), "{recording}");
            }
        }
    }
}
