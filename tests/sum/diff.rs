//! `diff --json`, and the gate that `--max` makes of it.

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

/// A stored call with 80 output tokens, at a dollar for every 100,000 of input.
fn step(name: &str, input: u64) -> Value {
    json!({"v": 1, "kind": "call", "source": "exec", "labels": {"step": name},
           "usage": usage(input, 0, 80), "cost_usd": input as f64 / 1e5})
}

fn diff_of_text(args: &[&str], old: &str, new: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("old/context-trace.json", old);
    scratch.write("new/context-trace.json", new);
    run(&[&["diff"], args, &[&scratch.path("old"), &scratch.path("new")]].concat(), "")
}

fn diff(args: &[&str], old: &[Value], new: &[Value]) -> Ran {
    diff_of_text(args, &jsonl(old), &jsonl(new))
}

const BY_STEP: [&str; 3] = ["--json", "--group", "label.step"];

#[test]
fn each_group_gets_a_line_and_the_total_one_without_groups() {
    let old = [step("normalise", 9_500), step("analyse", 30_000)];
    let new = [step("analyse", 20_000), step("normalise", 15_000)];
    let lines = diff(&BY_STEP, &old, &new).lines();
    assert_eq!(column(&lines, "/change/input_tokens"), json!([-33.3, 57.9]));
    let expected = json!({
        "v": 1, "kind": "diff", "group": {"label.step": "normalise"},
        "old": {"input_tokens": 9_500, "output_tokens": 80, "cost_usd": 0.095},
        "new": {"input_tokens": 15_000, "output_tokens": 80, "cost_usd": 0.15},
        "change": {"input_tokens": 57.9, "output_tokens": 0, "cost_usd": 57.9},
    });
    assert_has(&lines[1], expected);
    let expected =
        json!([{"group": {}, "old": {"input_tokens": 39_500}, "change": {"input_tokens": -11.4}}]);
    assert_has(&json!(diff(&["--json"], &old, &new).lines()), expected);
}

#[test]
fn the_gate_fails_on_the_step_that_grew_while_the_total_fell() {
    let old = [step("normalise", 9_500), step("analyse", 30_000)];
    let new = [step("normalise", 15_000), step("analyse", 20_000)];
    for format in [&["--json"][..], &[]] {
        let gate = |keys: &[&str], limit: &str, new| {
            diff(
                &[format, keys, &["--max", &format!("change.input_tokens={limit}")]].concat(),
                &old,
                new,
            )
        };
        let ran = gate(&BY_STEP[1..], "20", &new);
        assert!(
            ran.status == 1 && ran.stderr.contains("normalise") && !ran.stderr.contains("analyse"),
            "{ran:?}"
        );
        assert_eq!(gate(&BY_STEP[1..], "57.9", &new).status, 0);
        assert_eq!(gate(&BY_STEP[1..], "0", &old).status, 0);
        assert_eq!((gate(&[], "-11", &new).status, gate(&[], "-12", &new).status), (0, 1));
    }
}

#[test]
fn a_group_that_went_fell_to_nothing_and_one_that_came_cannot_be_checked() {
    let (old, new) = ([step("went", 2_000)], [step("came", 1_000)]);
    let changes = by_group(&diff(&BY_STEP, &old, &new).lines(), "change");
    assert_has(&changes, json!({"went": {"input_tokens": -100}, "came": {"input_tokens": null}}));
    let gate = [&BY_STEP[..], &["--max", "change.input_tokens=1000"]].concat();
    assert_eq!(diff(&gate, &old, &new).status, 1);
}

#[test]
fn a_side_that_is_incomplete_has_no_change_and_fails_the_gate() {
    let whole = jsonl(&[step("a", 1_000), step("a", 1_000)]);
    let with = |key: &str| {
        let mut lacking = step("a", 1_000);
        lacking[key] = Value::Null;
        jsonl(&[step("a", 1_000), lacking])
    };
    let torn = format!("{}\n{}", &whole[..60], jsonl(&[step("a", 1_000)]));
    for partial in [with("usage"), torn, String::new()] {
        for (old, new) in [(&whole, &partial), (&partial, &whole)] {
            let ran = diff_of_text(&["--json", "--max", "change.input_tokens=500"], old, new);
            assert_eq!(
                (ran.status, column(&ran.lines(), "/change/input_tokens")),
                (1, json!([null]))
            );
        }
    }
    let lines = diff_of_text(&["--json"], &whole, &with("cost_usd")).lines();
    assert_has(&lines[0]["change"], json!({"input_tokens": 0, "cost_usd": null}));
}

#[test]
fn two_empty_runs_do_not_pass_a_gate_by_groups() {
    let gate = [&BY_STEP[..], &["--max", "change.input_tokens=20"]].concat();
    assert_ne!(diff(&gate, &[], &[]).status, 0);
    let misspelt = [&gate[..], &["--where", "label.step=b"]].concat();
    assert_ne!(diff(&misspelt, &[step("a", 1)], &[step("a", 9)]).status, 0);
}

#[test]
fn origins_are_compared_only_where_both_sides_know_them() {
    let read = |tokens: u64| {
        let rollout = Rollout::new().start("a").command("c", "cat a").request(1_000, 0, 0);
        rollout
            .output("c", &"x".repeat(4 * tokens as usize))
            .reply("So.")
            .request(1_000 + tokens, 0, 0)
            .text()
    };
    let change = |old: &str, new: &str| {
        let lines = diff_of_text(&["--json", "--group", "origin"], old, new).lines();
        by_group(&lines, "change")["cat"]["input_tokens"].clone()
    };
    assert_eq!(change(&read(400), &read(500)), 25);
    assert_eq!(change(&read(400), &jsonl(&[step("a", 2_500)])), Value::Null);
}

#[test]
fn a_run_whose_subagents_are_unknown_has_no_change() {
    let spawns = turn(&[json!({"id": "1", "type": "collab_tool_call"})], usage(50, 0, 1));
    let ran = diff(
        &["--json", "--max", "change.input_tokens=0"],
        &[turn(&[], usage(90, 0, 1))],
        &[spawns],
    );
    assert_eq!((ran.status, &ran.lines()[0]["change"]["input_tokens"]), (1, &Value::Null));
}

#[test]
fn a_trace_whose_last_line_is_torn_fails_the_gate() {
    let whole = run(&["--top=5"], jsonl(&[step("a", 1_000), step("a", 1_000)])).stdout;
    let gate = ["--json", "--max", "change.input_tokens=0"];
    let ran = diff_of_text(&gate, &whole, &whole[..whole.len() - 20]);
    assert_eq!((ran.status, &ran.lines()[0]["change"]["input_tokens"]), (1, &Value::Null));
    assert!(ran.stderr.contains(":2: skipped: the record breaks off"), "{}", ran.stderr);
}

#[test]
fn a_stored_review_lacks_no_usage() {
    let folder = ledger::folder("0.177.3-review");
    let exec = folder.join("exec.jsonl");
    let stored = run(&["--sessions", folder.to_str().unwrap(), exec.to_str().unwrap()], "").stdout;
    assert!(stored.contains(r#""usage":null"#));
    let ran = diff_of_text(&["--json", "--max", "change.input_tokens=0"], &stored, &stored);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
}

#[test]
fn calls_that_have_no_time_are_said_to_be_left_out_by_a_bound() {
    let mut timed = step("a", 1_000);
    timed["started_at"] = json!("2026-01-02T00:00:00Z");
    let (old, new) = ([timed.clone(), step("a", 500)], [timed]);
    let ran = diff(&["--json", "--since", "2026-01-01"], &old, &new);
    assert_eq!(ran.lines()[0]["change"]["input_tokens"], Value::Null);
    assert!(ran.stderr.contains("no time"), "{}", ran.stderr);
    let page = diff(&["--since", "2026-01-01"], &old, &new).stdout;
    assert!(page.contains("In OLD, --since and --until leave out 1 call with no time"), "{page}");
}

#[test]
fn running_totals_that_were_stored_apart_are_counted_once() {
    let events = [100, 250].map(|total| jsonl(&exec_run(THREAD, &[], usage(total, 0, 1))));
    let apart: String = events.iter().map(|call| run(&[], call).stdout).collect();
    let together = run(&[], events.concat()).stdout;
    let expected = json!([{"old": {"input_tokens": 250}, "new": {"input_tokens": 250}}]);
    assert_has(&json!(diff_of_text(&["--json"], &apart, &together).lines()), expected);
}

#[test]
fn subagents_that_only_one_side_can_divide_do_not_seem_to_move() {
    let folder = ledger::folder("0.177.3-subagents");
    let (exec, folder) = (folder.join("exec.jsonl"), folder.to_str().unwrap());
    let stored = run(&["--sessions", folder, exec.to_str().unwrap()], "").stdout;
    let changes = |args: &[&str]| {
        let lines = summed(
            &[&["diff", "--json", "--group", "category", folder, "-"], args].concat(),
            &stored,
        );
        let mut changes = column(&lines, "/change/input_tokens").as_array().unwrap().clone();
        changes.dedup();
        json!(changes)
    };
    assert_eq!(changes(&[]), json!([null]));
    assert_eq!(changes(&["--sessions", folder]), json!([0]));
}

#[test]
fn the_gate_per_call_ignores_the_number_of_calls() {
    let calls = |count, input| vec![step("a", input); count];
    for (new, per_call, statuses) in [(calls(13, 1_000), 0, [0, 1]), (calls(5, 2_000), 100, [1, 0])]
    {
        let gate = |field| diff(&["--json", "--max", field], &calls(10, 1_000), &new);
        let ran = gate("change_per_call.cost_usd=20");
        assert_eq!(ran.lines()[0]["change_per_call"]["cost_usd"], per_call);
        assert_eq!([ran.status, gate("change.cost_usd=20").status], statuses);
    }
}
