//! What a call was given: its prompt, schema and workspace, by flag or by snapshot line.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use crate::support::build::*;
use crate::support::*;
use serde_json::{Value, json};

fn snapshot(args: &[&str]) -> String {
    let ran = run_by(&[&["snapshot"], args].concat(), "", 1);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    ran.stdout
}

#[test]
fn flags_measure_the_prompt_the_schema_and_the_workspace() {
    let scratch = Scratch::new();
    let prompt = scratch.write("prompt.txt", "héllo\n");
    let schema = scratch.write("schema.json", "\u{feff}{\r\n  \"title\": \"caf\\u00e9\"\r\n}\r\n");
    for (path, size) in [
        ("run/input/b.md", 10),
        ("run/input/a.md", 10),
        ("run/input/deep/log", 500),
        ("outside/big", 70),
    ] {
        scratch.write(path, "x".repeat(size));
    }
    for (target, link) in [
        ("outside/big", "file"),
        ("outside", "folder"),
        ("run/input/loop", "loop"),
        ("gone", "dangling"),
    ] {
        symlink(scratch.path(target), scratch.path(&format!("run/input/{link}"))).unwrap();
    }
    let args = [
        "--prompt",
        &prompt,
        "--schema",
        &schema,
        "--workspace",
        &scratch.path("run"),
        "--top",
        "3",
    ];
    let largest = json!([{"path": "deep/log", "bytes": 500}, {"path": "file", "bytes": 70}, {"path": "a.md", "bytes": 10}]);
    assert_has(
        &lines(&args, Rollout::new().start("a").prompt("overridden").text())[0],
        json!({
            "input_text_bytes": 7, "output_schema_bytes": r#"{"title":"café"}"#.len(), "recorded_at": null,
            "workspace": {"input": {"files": 4, "bytes": 590, "largest": largest}, "prompt": null},
        }),
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_measured_too() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("prompt")).unwrap();
    fs::write(scratch.0.join(OsStr::from_bytes(b"prompt/a\xff\n")), "abc").unwrap();
    let line = &parse_lines(&snapshot(&["--workspace", &scratch.path("")]))[0];
    assert_eq!(
        line["workspace"]["prompt"]["largest"],
        json!([{"path": "a\u{fffd}\n", "bytes": 3}])
    );
}

#[test]
fn a_prompt_or_schema_that_cannot_be_measured_is_an_error() {
    let scratch = Scratch::new();
    for args in
        [["--prompt", &scratch.path("missing")], ["--schema", &scratch.write("torn", "{\"a\":")]]
    {
        let ran = run(&args, "");
        assert!(ran.status == 2 && ran.stderr.contains(args[1]));
    }
}

#[test]
fn a_snapshot_belongs_to_the_next_call_and_wins_over_the_flags() {
    let scratch = Scratch::new();
    let (short, long) = (scratch.write("run/input/short", "ab"), scratch.write("long", "abcdef"));
    let first =
        snapshot(&["--label", "step=one", "--prompt", &short, "--workspace", &scratch.path("run")]);
    let taken = &parse_lines(&first)[0];
    assert_has(
        taken,
        json!({"v": 1, "kind": "snapshot", "input_text_bytes": 2, "output_schema_bytes": null}),
    );
    assert!(taken["recorded_at"].as_str().is_some_and(|time| time.len() == 24 && time > "2025"));

    let killed = jsonl(&[json!({"type": "thread.started", "thread_id": "t"})]);
    let turn = jsonl(&[turn(&[], Value::Null)]);
    let step = |name| snapshot(&["--label", &format!("step={name}")]);
    let stream =
        [first.clone(), killed, step("two"), step("three"), turn.clone(), turn, step("five")]
            .concat();
    let calls = lines(&["--label", "step=any", "--label", "app=a", "--prompt", &long], stream);
    assert_has(
        &json!(calls),
        json!([
            {"call": 1, "source": "exec", "status": "incomplete", "labels": {"app": "a", "step": "one"}, "input_text_bytes": 2,
             "recorded_at": taken["recorded_at"], "workspace": taken["workspace"]},
            {"call": 2, "source": null, "status": "failed", "labels": {"step": "two"}, "thread_id": null, "input_text_bytes": 6},
            {"call": 3, "source": "sdk", "labels": {"step": "three"}, "workspace": null},
            {"call": 4, "labels": {"step": "any"}, "recorded_at": null},
            {"call": 5, "source": null, "status": "failed", "labels": {"step": "five"}},
        ]),
    );
}
