//! The other writers: both Python SDKs and the older `codex exec`. The rest are refused.

use std::fs;

use super::preview_of;
use crate::support::{assert_has, column, lines, project, run};
use serde_json::{Value, json};

fn fixture(path: &str) -> String {
    fs::read_to_string(project("tests/fixtures").join(path)).unwrap()
}

/// What `tests/fixtures/python/generate.py` puts in a call of either SDK.
#[track_caller]
fn python_call(name: &str) -> Value {
    let trace = fixture(&format!("python/{name}.json"));
    let [call] = &lines(&[], &trace)[..] else { panic!("{name} is one call") };
    let expected = json!({
        "source": "sdk", "usage_basis": "reported",
        "usage": {"input_tokens": 3000, "cached_input_tokens": 1800, "output_tokens": 150},
        "command_output_bytes": "café\n林檎\n".len(),
        "agent_message_bytes": "Three apples 🍎".len(),
        "web_search_query_bytes": "apple harvest".len(),
    });
    assert_has(call, expected);
    let items = lines(&["--by", "item"], &trace);
    let item = |id| items.iter().find(|item| item["id"] == id).unwrap();
    assert_has(item("c"), json!({"exit_code": 3, "preview": "cat fruit.txt"}));
    assert_has(item("m"), json!({"output_bytes": "pears".len(), "preview": "docs.find"}));
    call.clone()
}

#[test]
fn the_app_server_sdks_result_in_each_spelling() {
    for name in ["result-snake-case", "result-camel-case", "result-attributes"] {
        let call = python_call(name);
        let counts = json!({"user_message": 1, "reasoning": 1, "command_execution": 1, "file_change": 1,
            "mcp_tool_call": 1, "web_search": 1, "tool_call": 1, "collab_tool_call": 1, "agent_message": 1});
        assert_eq!(call["item_counts"], counts);
        let expected = json!({
            "turn_id": "turn-1", "status": "aborted", "input_text_bytes": "Count them é".len(),
            "started_at": "2026-01-01T00:00:00.000Z", "ended_at": "2026-01-01T00:01:01.000Z",
            "usage": {"cache_write_input_tokens": 900, "reasoning_output_tokens": 60},
        });
        assert_has(&call, expected);
    }
}

#[test]
fn the_exec_sdks_turn_in_each_spelling() {
    for name in ["turn-compact", "turn-dumps"] {
        let call = python_call(name);
        let counts = json!({"reasoning": 1, "command_execution": 1, "file_change": 1,
            "mcp_tool_call": 1, "web_search": 1, "agent_message": 1});
        assert_eq!(call["item_counts"], counts);
        let unreported = json!({"cache_write_input_tokens": null, "reasoning_output_tokens": null});
        assert_has(&call, json!({"status": "completed", "usage": unreported}));
    }
}

/// `default=str` saves each item as its `repr`. Its sizes would all read as 0, which is not true.
#[test]
fn a_result_saved_as_strings_is_refused() {
    let ran = run(&[], fixture("python/result-strings.json"));
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
}

/// Checks what every old form records, and gives the call and its truth.
#[track_caller]
fn old_exec_call(folder: &str) -> (Value, Value) {
    let truth: Value = serde_json::from_str(&fixture(&format!("{folder}/truth.json"))).unwrap();
    let (thread, trace) = (&truth["threads"][0], fixture(&format!("{folder}/exec.jsonl")));
    let turn = &thread["turns"][0];
    let list = |value: &Value| value.as_array().unwrap().clone();
    let sum = |numbers: &Value| list(numbers).iter().flat_map(Value::as_u64).sum::<u64>();
    let commands: Vec<_> =
        list(&turn["tool_calls"]).iter().flat_map(|tool| list(&tool["commands"])).collect();
    let [call] = &lines(&[], &trace)[..] else { panic!("{folder} is one call") };
    let expected = json!({
        "source": "exec", "status": turn["ended"], "pending_tool_calls": [],
        "agent_message_bytes": sum(&turn["agent_message_bytes"]),
        "command_output_bytes": sum(&column(&commands, "/output_bytes")),
        "item_counts": {"command_execution": commands.len(),
                        "agent_message": list(&turn["agent_message_bytes"]).len()},
    });
    assert_has(call, expected);
    let mut items = lines(&["--by", "item"], &trace);
    items.retain(|item| item["type"] == "command_execution");
    assert_eq!(column(&items, "/preview"), commands.iter().map(preview_of).collect::<Value>());
    assert_eq!(column(&items, "/output_bytes"), column(&commands, "/output_bytes"));
    (call.clone(), thread.clone())
}

#[test]
fn the_old_exec_form_agrees_with_the_truth() {
    for folder in ["recordings/0.25.0/retry", "recordings/0.42.0/basic"] {
        let (call, thread) = old_exec_call(folder);
        let turn = &thread["turns"][0];
        let mut usage = turn["usage"].clone();
        usage["cache_write_input_tokens"] = Value::Null;
        let expected = json!({"usage": usage, "usage_basis": "requests", "thread_id": null,
            "requests": turn["requests_with_usage"], "input_text_bytes": turn["prompt_bytes"]});
        assert_has(&call, expected);
    }
}

#[test]
fn experimental_json_has_items_and_no_usage() {
    let (call, thread) = old_exec_call("experimental-json");
    assert_has(&call, json!({"thread_id": thread["thread_id"], "usage": null, "requests": null}));
}

#[test]
fn old_runs_may_follow_one_another_and_stop_short() {
    for folder in ["recordings/0.25.0/retry", "experimental-json"] {
        let whole = fixture(&format!("{folder}/exec.jsonl"));
        let last_line = whole.lines().position(|line| line.contains("cat README.md")).unwrap();
        let cut: String = whole.split_inclusive('\n').take(last_line + 1).collect();
        let calls = lines(&[], [&*whole, &cut, &whole, &cut].concat());
        let statuses = json!(["completed", "incomplete", "completed", "open"]);
        assert_eq!(column(&calls, "/status"), statuses);
        let pending = json!([null, "cat README.md", null, "cat README.md"]);
        assert_eq!(column(&calls, "/pending_tool_calls/0/preview"), pending);
        assert_eq!(calls[0]["usage"], calls[2]["usage"]);
    }
}

#[track_caller]
fn refusal(trace: &str) -> String {
    let ran = run(&[], trace);
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""), "{trace}");
    let last = ran.stderr.lines().last().unwrap();
    assert!(["Turn", "exec --json", "rollout"].iter().all(|read| last.contains(read)), "{last}");
    assert!(!ran.stderr.contains("private"));
    ran.stderr
}

#[test]
fn an_app_server_log_is_refused() {
    let log = r#"{"id":1,"result":{"thread":{"id":"t","turns":[]}}}
{"method":"turn/started","params":{"threadId":"t","turn":{"id":"u","items":[]}}}
{"method":"item/completed","params":{"threadId":"t","item":{"type":"agentMessage","text":"private"}}}
{"method":"turn/completed","params":{"threadId":"t","turn":{"id":"u","items":[]}}}"#;
    assert!(refusal(log).contains(":2: skipped: an app-server message"));
}

#[test]
fn other_agents_traces_are_refused() {
    for trace in [
        // Claude Code's transcript, and its stream.
        r#"{"type":"assistant","timestamp":"2026-01-01T00:00:00Z","sessionId":"s","message":{"content":"private","usage":{"input_tokens":9}}}"#,
        r#"{"type":"result","session_id":"s","result":"private","duration_ms":5,"usage":{"input_tokens":9}}"#,
        // Gemini CLI's chat, and its stream, whose error looks like Codex's.
        r#"{"sessionId":"s","messages":[{"type":"gemini","content":"private","tokens":{"input":9}}]}"#,
        r#"{"type":"init","timestamp":"2026-01-01T00:00:00Z","session_id":"s","model":"m"}
           {"type":"error","timestamp":"2026-01-01T00:00:01Z","severity":"warning","message":"private"}"#,
        // The Responses API, and Codex's own history of prompts.
        r#"{"type":"response.completed","response":{"output":[],"usage":{"input_tokens":9}}}"#,
        r#"{"session_id":"s","ts":1767225600,"text":"private"}"#,
        "# private notes",
    ] {
        refusal(trace);
    }
}
