//! ctxtrace's own call lines as its input.

use std::fs;

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

#[track_caller]
fn assert_passed_on(stored: &str) {
    let ran = run_by(&[], stored, usize::MAX);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    assert_eq!(ran.stdout.lines().count(), stored.lines().count());
    for (again, line) in ran.stdout.lines().zip(stored.lines()) {
        assert_eq!(again, line);
    }
}

fn calls(args: &[&str], stdin: &str) -> String {
    let ran = run_by(args, stdin, usize::MAX);
    assert!(ran.status == 0 && !ran.stdout.is_empty(), "{ran:?}");
    ran.stdout
}

#[test]
fn the_lines_of_every_recording_are_passed_on_byte_for_byte() {
    let (all, top) = (fixture(""), ["--top", "50", "--preview", "1000"]);
    assert_passed_on(&calls(&[&top[..], &[&all]].concat(), ""));
    assert_passed_on(&calls(&["--preview", "0", &all], ""));
    for recording in ["0.177.3/subagent-exec", "0.177.3/failure", "0.177.3/tools", "0.42.0/basic"] {
        let exec = fs::read_to_string(&recorded(recording, "exec")[0]).unwrap();
        assert_passed_on(&calls(&top, &exec));
        assert_passed_on(&calls(&["--sessions", &all], &exec));
    }
}

#[test]
fn odd_text_and_extreme_figures_are_passed_on_byte_for_byte() {
    let scratch = Scratch::new();
    scratch.write("input/two  spaces é.md", "pears");
    let commands = [
        "curl -H 'Authorization: Bearer opensesame9' https://kim:pw@example.test/?token=1",
        "echo \"林檎\\\" \u{202e} \t kim@example.test /home/kim/a",
        &"long ".repeat(900),
        &"🍎".repeat(1_500),
    ];
    let items = commands.map(|command| command_item(command, command, "out"));
    let trace = format!("damage\n{}", jsonl(&[turn(&items, usage(u64::MAX, 1, u64::MAX))]));
    let file = scratch.write("a  \"file\".json", trace);
    let prices =
        scratch.write("prices.json", json!({"*": rates(0.123_456_7, 0.0, 3.0)}).to_string());
    let labels = ["--label", "note=two  spaces ", "--label", "empty=", "--label", "a b=\"é\"\n\t"];
    let rest = ["--workspace", &scratch.path(""), "--preview", "1000", &file];
    assert_passed_on(&calls(&[&labels[..], &rest].concat(), ""));
    let dear = jsonl(&[turn(&[], usage(987_654_321_123, 7, 13))]);
    assert_passed_on(&calls(&["--prices", &prices], &dear));
}

#[test]
fn every_field_of_an_older_releases_lines_survives() {
    let text = fs::read_to_string(fixture("context-trace-v1.json")).unwrap();
    let (old, new) = (parse_lines(&text), lines(&[], &text));
    assert!(old.len() > 1 && new.len() == old.len());
    new.iter().zip(old).for_each(|(new, old)| assert_has(new, old));
}

#[test]
fn a_folder_stands_for_its_trace_and_a_budget_gates_it() {
    let scratch = Scratch::new();
    let turns = jsonl(&[turn(&[], usage(100, 0, 1)), turn(&[], usage(300, 0, 1))]);
    let stored = calls(&[], &turns);
    scratch.write("run/trace/context-trace.json", &stored);
    let folder = scratch.path("run/trace");
    for (budget, status) in [("300", 0), ("299.5", 1)] {
        let ran = run(&["--max", &format!("usage.input_tokens={budget}"), &folder], "");
        assert_eq!((ran.status, &ran.stdout), (status, &stored));
    }
    let ran = run(&["--group", "role", "--max", "input_tokens=399", &folder], "");
    assert_eq!((ran.status, sum(&ran.lines(), "input_tokens")), (1, Some(400.0)));
}

#[test]
fn a_stored_cost_is_kept_whatever_the_prices_are_now() {
    let scratch = Scratch::new();
    let prices = scratch.write("prices.json", json!({"*": rates(100.0, 0.0, 0.0)}).to_string());
    let line = |cost: Value| json!({"v": 1, "kind": "call", "source": "sdk", "usage": usage(1_000, 0, 0), "cost_usd": cost});
    let stored = jsonl(&[line(0.25.into()), line(Value::Null)]);
    assert_eq!(column(&lines(&[], &stored), "/cost_usd"), json!([0.25, null]));
    assert_eq!(column(&lines(&["--prices", &prices], &stored), "/cost_usd"), json!([0.25, 0.1]));
}

#[test]
fn stored_lines_sum_to_the_thread_that_their_rollout_does() {
    let rollout = Rollout::new().model("gpt-6.3-astra").exchange("a", 1_000).exchange("b", 2_000);
    let threads = lines(&["--by", "thread"], calls(&[], &rollout.text()));
    let expected = json!([{"calls": 2, "usage": {"input_tokens": 3_000}, "cost_usd": 0.024}]);
    assert_has(&json!(threads), expected);
}

#[test]
fn a_line_of_another_format_or_kind_is_not_taken_for_a_call() {
    let call = json!({"v": 2, "kind": "call", "usage": usage(1, 0, 1)});
    let thread = calls(&["--by", "thread"], &Rollout::new().exchange("a", 1).text());
    for line in [jsonl(&[call]), thread] {
        let ran = run(&["--group", "day"], line);
        assert!(ran.status == 2 && ran.stdout.is_empty(), "{ran:?}");
    }
}

#[test]
fn the_report_hides_what_an_older_release_let_through() {
    let item = json!({"type": "command_execution", "line": 1, "bytes": 9, "preview": "vault login Autumn24"});
    let line = json!({"v": 1, "kind": "call", "source": "sdk", "status": "completed", "top_items": [item]});
    let page = run(&["report"], line.to_string()).stdout;
    assert!(page.contains("vault login [redacted]") && !page.contains("Autumn24"), "{page}");
}

#[test]
fn the_report_says_that_a_cost_is_as_stored_and_why_a_rollout_does_not_serve() {
    let scratch = Scratch::new();
    let rollout = Rollout::new().model("gpt-6.3-astra").exchange("a", 100_000).text();
    scratch.write(&file_name(THREAD), &rollout);
    let report = |cost: Value| {
        let mut line = lines(&[], &rollout).remove(0);
        line["cost_usd"] = cost;
        run(&["report", "--sessions", &scratch.path("")], line.to_string()).stdout
    };
    let page = report(json!(5));
    assert!(page.contains("$5.00 as stored") && page.contains("same usage and cost"), "{page}");
    let page = report(Value::Null);
    assert!(page.contains("$0.80 at the list prices") && page.contains("by origin"), "{page}");
}

#[test]
fn a_line_whose_counts_were_saved_as_floats_is_read_the_same() {
    let line = r#"{"v":1,"kind":"call","call":1,"requests":2,"usage":{"input_tokens":30,"output_tokens":4}}"#;
    let floats =
        line.replace(",\"", ".0,\"").replace("\"call\".0", "\"call\"").replace("4}", "4.0}");
    let groups = |text: &str| run(&["--group", "role"], text).lines();
    assert_eq!(groups(&floats), groups(line));
    assert_eq!(groups(&floats)[0]["input_tokens"], 30);
}
