//! Traces that released Codex binaries wrote, against what their model server really billed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::preview_of;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

const COUNTERS: [&str; 4] =
    ["input_tokens", "cached_input_tokens", "output_tokens", "reasoning_output_tokens"];

fn recordings() -> Vec<String> {
    let names = |folder: &str| -> Vec<String> {
        let folders = recorded(folder, "").into_iter().filter(|path| path.is_dir());
        folders.map(|path| path.file_name().unwrap().to_str().unwrap().to_owned()).collect()
    };
    let scenarios =
        |release: String| names(&release).into_iter().map(move |name| format!("{release}/{name}"));
    let all: Vec<_> = names("")
        .into_iter()
        .flat_map(scenarios)
        .filter(|name| !recorded(name, "truth").is_empty())
        .collect();
    assert!(all.len() > 30);
    all
}

fn read(recording: &str, prefix: &str) -> Vec<String> {
    recorded(recording, prefix).iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// Each thread's turns. A review's requests are made by the reviewer's thread.
fn true_turns(recording: &str) -> BTreeMap<String, Vec<Value>> {
    let mut threads = BTreeMap::<_, Vec<_>>::new();
    for text in [read(recording, "seed-truth"), read(recording, "truth")].concat() {
        for thread in serde_json::from_str::<Value>(&text).unwrap()["threads"].as_array().unwrap() {
            for turn in thread["turns"].as_array().unwrap() {
                let owner = turn.get("requests_made_by_thread").unwrap_or(&thread["thread_id"]);
                threads.entry(owner.as_str().unwrap().to_owned()).or_default().push(turn.clone());
            }
        }
    }
    threads
}

/// The fields that a recording does not hold the facts for.
fn gaps(recording: &str) -> BTreeSet<String> {
    let table = fs::read_to_string(project("tests/fixtures/recordings/known-gaps.tsv")).unwrap();
    let rows = table
        .lines()
        .map(|row| row.split('\t').collect::<Vec<_>>())
        .filter(|row| row[0] == recording);
    rows.flat_map(|row| row[1].split(',').map(str::to_owned).collect::<Vec<_>>()).collect()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn counters(usage: &Value) -> Value {
    COUNTERS.map(|counter| usage[counter].clone()).into()
}

/// Each field's name, its value in the call line, and its true value.
fn comparisons(call: &Value, turn: &Value) -> Vec<(&'static str, Value, Value)> {
    let status = match turn["ended"].as_str().unwrap() {
        "interrupted" => "aborted",
        "killed" => "incomplete",
        other => other,
    };
    let replies: u64 = turn["agent_message_bytes"].as_array().unwrap().iter().map(number).sum();
    let typed = ["prompt_bytes", "steer_bytes"].iter().filter_map(|key| turn[key].as_u64());
    let prompt = typed.reduce(|a, b| a + b).filter(|&bytes| bytes > 0);
    // The server's sum over no requests is 0, which no trace can vouch for.
    let billed = if turn["requests_with_usage"] == 0 { &Value::Null } else { turn };
    let mut fields = vec![
        ("usage", counters(&call["usage"]), counters(&billed["usage"])),
        ("requests", call["requests"].clone(), billed["requests_with_usage"].clone()),
        ("status", call["status"].clone(), status.into()),
        ("agent_message_bytes", call["agent_message_bytes"].clone(), replies.into()),
        ("input_text_bytes", call["input_text_bytes"].clone(), prompt.into()),
    ];
    let tools = turn["tool_calls"].as_array().unwrap();
    let commands =
        tools.iter().filter(|tool| tool["action"] == "Shell" || tool["action"] == "Poll");
    let sent: Option<u64> = commands.map(|tool| tool["output_bytes_sent_to_model"].as_u64()).sum();
    if let Some(sent) = sent.filter(|_| tools.iter().all(|tool| tool["action"] != "Code")) {
        fields.push(("command_output_bytes", call["command_output_bytes"].clone(), sent.into()));
    }
    fields
}

#[test]
fn rollouts_give_what_was_billed_and_said() {
    for recording in recordings() {
        let calls: Vec<_> =
            read(&recording, "rollout").iter().flat_map(|text| run(&[], text).lines()).collect();
        let mut wrong = BTreeMap::new();
        for (thread, turns) in true_turns(&recording) {
            let own: Vec<_> = calls.iter().filter(|call| call["thread_id"] == *thread).collect();
            let fields = own.iter().zip(&turns).flat_map(|(call, turn)| comparisons(call, turn));
            let count = ("calls", own.len().into(), turns.len().into());
            for (field, found, truth) in fields.chain([count]).filter(|it| it.1 != it.2) {
                wrong.insert(field.to_owned(), format!("{found}, not {truth}"));
            }
        }
        // A gap that has been closed must leave the table.
        assert!(wrong.keys().eq(&gaps(&recording)), "{recording}: {wrong:?}");
    }
}

#[test]
fn every_known_gap_is_of_a_recording() {
    let table = fs::read_to_string(project("tests/fixtures/recordings/known-gaps.tsv")).unwrap();
    let recordings = recordings();
    for (recording, _) in table.lines().skip(1).map(|row| row.split_once('\t').unwrap()) {
        assert!(recordings.iter().any(|name| name == recording), "{recording}");
    }
}

#[test]
fn every_grouping_of_a_recording_sums_to_what_was_billed() {
    for recording in recordings().into_iter().filter(|name| !gaps(name).contains("usage")) {
        let turns: Vec<_> = true_turns(&recording).into_values().flatten().collect();
        let usages: Vec<_> = turns.iter().map(|turn| turn["usage"].clone()).collect();
        let rollouts = read(&recording, "rollout").concat();
        for keys in ["day,model", "task,role,thread", "category", "origin,path,effort"] {
            let groups = summed(&["--group", keys], &rollouts);
            for field in ["input_tokens", "output_tokens"] {
                assert_eq!(sum(&groups, field), sum(&usages, field), "{recording} by {keys}");
            }
        }
    }
}

#[test]
fn attributed_tokens_add_up_in_every_recording() {
    let sum = |tokens: &Value| {
        json!(tokens.as_object().unwrap().values().filter_map(Value::as_i64).sum::<i64>())
    };
    let rollouts = recordings().into_iter().flat_map(|recording| read(&recording, "rollout"));
    let calls: Vec<_> = rollouts.flat_map(|text| run_by(&[], text, usize::MAX).lines()).collect();
    for call in calls.iter().filter(|call| !call["requests"].is_null()) {
        assert_eq!(sum(&call["context"]["carried_tokens"]), call["usage"]["input_tokens"]);
        assert_eq!(sum(&call["context"]["held_tokens"]), call["context"]["last_tokens"]);
    }
}

#[test]
fn turns_give_plain_sums_over_their_items() {
    for text in recordings().iter().flat_map(|recording| read(recording, "turns")) {
        let (turns, calls) = (parse_lines(&text), lines(&[], &text));
        assert_eq!(calls.len(), turns.len());
        for (call, turn) in calls.iter().zip(&turns) {
            let items = turn["items"].as_array().unwrap();
            let of_type =
                |kind: &'static str| items.iter().filter(move |item| item["type"] == kind);
            let text_bytes = |kind, key| {
                of_type(kind).map(|item| item[key].as_str().unwrap().len()).sum::<usize>()
            };
            assert_eq!(counters(&call["sdk_usage"]), counters(&turn["usage"]));
            assert_has(
                call,
                json!({
                    "item_counts": {"agent_message": of_type("agent_message").count()},
                    "command_output_bytes": text_bytes("command_execution", "aggregated_output"),
                    "agent_message_bytes": text_bytes("agent_message", "text"),
                    "serialized_item_bytes": items.iter().map(|item| item.to_string().len()).sum::<usize>(),
                }),
            );
        }
    }
}

#[test]
fn a_resumed_threads_running_total_becomes_each_calls_own_usage() {
    // The older release reports each call's own usage, and no difference of those is a possible one.
    for (recording, later_basis) in [("0.177.3/resume", "delta"), ("0.47.0/resume", "reported")] {
        let calls = lines(&[], &read(recording, "exec")[0]);
        let turns = true_turns(recording).into_values().next().unwrap();
        assert_eq!(column(&calls, "/usage/input_tokens"), column(&turns, "/usage/input_tokens"));
        assert_eq!(column(&calls, "/usage_basis"), json!(["reported", later_basis, later_basis]));
    }
}

#[test]
fn a_tool_call_that_awaits_approval_is_not_called_finished() {
    let calls = lines(&[], &read("0.177.3/approval/waiting", "rollout")[0]);
    let preview = "echo [redacted]; sleep 4; echo [redacted]";
    let pending = json!([{"type": "command_execution", "preview": preview, "state": "running_or_awaiting_approval"}]);
    assert_has(&json!(calls), json!([{"status": "open", "pending_tool_calls": pending}]));
}

#[test]
fn a_fork_with_no_boundary_says_so() {
    let ran = run(&[], &read("0.98.0/fork-legacy", "rollout")[1]);
    assert_eq!((ran.status, ran.lines().len(), ran.stderr.lines().count()), (0, 4, 1));
    assert!(ran.stderr.contains("inherited history"));
}

#[test]
fn a_review_is_one_call_though_its_prompt_is_shown_twice() {
    let calls = lines(&[], &read("0.98.0/review", "rollout")[0]);
    assert_has(
        &json!(calls),
        json!([{"status": "completed", "input_text_bytes": 21, "usage": null}]),
    );
}

#[test]
fn migration_does_not_move_a_prompt_to_the_call_before() {
    let recording = "0.177.3/migrate-0.98.0-resume";
    let turns = true_turns(recording).into_values().next().unwrap();
    let calls = lines(&[], &read(recording, "rollout")[0]);
    assert_eq!(column(&calls, "/input_text_bytes"), column(&turns, "/prompt_bytes"));
}

#[test]
fn a_schema_in_the_rollout_is_measured() {
    let recording = "0.98.0/sdk-two-calls";
    let schema: Value = serde_json::from_str(&read(recording, "analysis.schema")[0]).unwrap();
    let calls: Vec<_> =
        read(recording, "rollout").iter().flat_map(|text| lines(&[], text)).collect();
    assert_eq!(column(&calls, "/output_schema_bytes"), json!([schema.to_string().len(), null]));
}

#[test]
fn every_command_has_its_true_text_and_exit_code() {
    for recording in
        ["0.47.0/basic", "0.63.0/basic", "0.98.0/tools", "0.145.0/tools-direct", "0.177.3/basic"]
    {
        let items = lines(&["--by", "item"], &read(recording, "rollout")[0]);
        let turn = true_turns(recording).into_values().next().unwrap().remove(0);
        for tool in
            turn["tool_calls"].as_array().unwrap().iter().filter(|tool| tool["action"] == "Shell")
        {
            let item = items.iter().find(|item| item["id"] == tool["call_id"]).unwrap();
            let command = &tool["commands"][0];
            assert_has(item, json!({"type": "command_execution", "preview": preview_of(command)}));
            // The exit code of a command that outlived its tool call is in a later poll.
            if !command["command"].as_str().unwrap().contains("sleep") {
                assert_eq!(item["exit_code"], command["exit_code"], "{recording}: {item}");
            }
        }
    }
}

#[test]
fn a_poll_shows_the_command_that_it_polls() {
    for recording in ["0.98.0/tools", "0.177.3/tools"] {
        let items = lines(&["--by", "item"], &read(recording, "rollout")[0]);
        let slow = "echo [redacted]; sleep 3; echo [redacted]; sleep 5; echo [redacted]";
        let shown: Vec<_> = items.into_iter().filter(|item| item["preview"] == slow).collect();
        assert_eq!(column(&shown, "/id"), json!(["call_006_0", "call_007_0", "call_008_0"]));
        assert_eq!(column(&shown, "/exit_code"), json!([null, null, 0]));
    }
}
