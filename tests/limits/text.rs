//! The bounds on nesting, on text that is kept, and on what is said about garbage.

use crate::support::run_by;
use serde_json::{Value, json};

use super::confined::{lines, run};
use crate::support::build::{Rollout, command_item, jsonl, turn, usage};
use crate::support::{assert_has, column};

const TURN: &str = "{\"items\":[]}\n";

#[test]
fn a_value_nests_1024_deep() {
    let nested =
        |depth| format!("{{\"items\":[],\"a\":{}{}}}\n", "[".repeat(depth), "]".repeat(depth));
    let ran = run(&[], nested(1024) + &nested(1025) + TURN);
    assert_eq!(ran.stderr, "ctxtrace: <stdin>:2: skipped: nested too deeply\n");
    assert_eq!(column(&ran.lines(), "/skipped_lines"), json!([0, 1]));
}

/// Were recovery quadratic, none of these would end within the timeout.
#[test]
fn ten_million_bytes_of_garbage_cost_their_line() {
    for piece in
        ["[", "{", "{\"", "{\"a\":", "{\"items\":[", "{\"item\":{\"root\":", "\"", "\\", "\0", "9"]
    {
        let ran = run(&[], format!("{}\n{TURN}", piece.repeat(10_000_000 / piece.len())));
        assert_eq!((ran.status, ran.stderr.lines().count()), (Some(0), 1), "{piece}");
        assert_eq!(column(&ran.lines(), "/skipped_lines"), json!([1]), "{piece}");
        assert!(ran.peak_kib <= 8 * 1024, "{piece}");
    }
}

#[test]
fn twenty_diagnostics_are_shown_and_the_rest_counted() {
    let ran = run(&["--strict"], "log\n".repeat(100_000) + TURN);
    let said: Vec<_> = ran.stderr.lines().collect();
    assert_eq!((ran.status, &said[20..]), (Some(1), &["ctxtrace: 99980 more not shown"][..]));
    assert_eq!(ran.lines()[0]["skipped_lines"], 100_000);
}

#[test]
fn long_keys_types_and_ids_are_cut_and_measured_whole() {
    let long = |letter: &str| letter.repeat(1_000_000);
    let item = json!({"type": long("t"), "id": long("i"), "tool": long("n"), long("k"): 1});
    let mut record = turn(std::slice::from_ref(&item), usage(9, 0, 1));
    record["thread_id"] = long("h").into();
    record[format!("usage{}", long(" "))] = usage(1, 1, 1);
    let top = json!({"type": "t".repeat(48), "id": "i".repeat(128), "name": "n".repeat(128),
                     "bytes": item.to_string().len()});
    let expected =
        json!([{"thread_id": "h".repeat(128), "usage": usage(9, 0, 1), "top_items": [top]}]);
    assert_has(&lines(&[], jsonl(&[record])).into(), expected);
}

fn preview(command: &str) -> Value {
    let trace = jsonl(&[turn(&[command_item("c", command, "")], Value::Null)]);
    lines(&["--preview", "1000"], trace)[0]["top_items"][0]["preview"].clone()
}

#[test]
fn a_preview_is_made_from_the_first_4096_bytes() {
    let spaced = |bytes: usize| format!("find{}one two", " ".repeat(bytes - 11));
    assert_eq!(preview(&spaced(4096)), "find one two");
    let cut = preview(&spaced(4097)).to_string();
    assert!(cut.ends_with("…\"") && !cut.contains("tw"), "{cut}");
    assert_eq!(preview(&"ls ".repeat(9000)), "ls ".repeat(333) + "…");
}

#[test]
fn wrappers_are_removed_and_deep_substitutions_are_hidden() {
    let quote = |text: String| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let within = |program: &str, levels| {
        preview(
            &(0..levels)
                .fold("ls pears".to_owned(), |inner, _| format!("{program} {}", quote(inner))),
        )
    };
    assert_eq!(within("bash -lc", 7), "ls pears");
    let nested = |levels| format!("{}ls pears{}", "ls $(".repeat(levels), ")".repeat(levels));
    let shows = |levels| preview(&nested(levels)).as_str().unwrap().contains("pears");
    assert_eq!([shows(8), shows(9)], [true, false]);
}

#[test]
fn a_command_is_looked_for_in_the_first_64_kib_of_arguments() {
    let call = |bytes: usize| {
        let arguments = json!({"a": "x".repeat(bytes), "cmd": "ls"});
        let trace =
            Rollout::new().start("1").call("c", "exec_command", arguments).output("c", "12345");
        let call = lines(&[], trace.end().text()).remove(0);
        assert_has(
            &call,
            json!({"item_counts": {"command_execution": 1}, "command_output_bytes": 5}),
        );
        call["top_items"][0]["preview"].clone()
    };
    assert_eq!([call(65_000), call(66_000)], [json!("ls"), Value::Null]);
}

#[test]
fn one_of_our_own_lines_is_refused_past_32_mib() {
    let snapshot = |bytes: usize| {
        let line = json!({"v": 1, "kind": "snapshot", "labels": {"step": "one"}}).to_string();
        let padded = format!(
            "{{\"v\":1,\"note\":\"{}\",{}",
            "x".repeat(bytes),
            &line[1..].replace(",\"v\":1", "")
        );
        run_by(&[], format!("{padded}\n{TURN}"), usize::MAX)
    };
    assert_eq!(snapshot(31 << 20).lines()[0]["labels"], json!({"step": "one"}));
    let refused = snapshot(32 << 20);
    assert_has(&refused.lines()[0], json!({"labels": {}, "skipped_lines": 1}));
    assert!(refused.stderr.contains("<stdin>:1:"), "{refused:?}");
}

#[test]
fn top_and_preview_go_up_to_1000() {
    let trace = jsonl(&[turn(&vec![json!({"type": "reasoning"}); 1001], Value::Null)]);
    assert_eq!(lines(&["--top", "1000"], &trace)[0]["top_items"].as_array().unwrap().len(), 1000);
    for option in ["--top", "--preview"] {
        let ran = run(&[option, "1001"], &trace);
        assert_eq!((ran.status, ran.line_count), (Some(2), 0));
    }
}
