//! The call line: one per call, from each source, with what the call held.

use crate::support::build::*;
use crate::support::*;
use serde_json::{Value, json};

fn size(value: &Value) -> usize {
    value.to_string().len()
}

#[test]
fn a_turn_gives_the_whole_line_with_null_for_the_unknown() {
    let command = command_item("item_1", "/bin/bash -lc 'cat README.md'", "café\n");
    let search = json!({"id": "item_2", "type": "web_search", "query": "pears"});
    let reply = json!({"id": "item_3", "type": "agent_message", "text": "Two \"pears\"."});
    let items = [command.clone(), search.clone(), reply.clone()];
    let ran =
        run(&["--top", "2", "--label", "step=a=b"], turn(&items, usage(100, 60, 7)).to_string());
    let expected = format!(
        r#"{{"v":1,"kind":"call","call":1,"source":"sdk","file":null,"labels":{{"step":"a=b"}},
        "thread_id":null,"turn_id":null,"project":null,"role":"main","task_id":null,"model":null,
        "effort":null,"service_tier":null,"started_at":null,"ended_at":null,"recorded_at":null,
        "status":"completed","error":null,"input_text_bytes":null,"output_schema_bytes":null,
        "workspace":null,
        "usage":{{"input_tokens":100,"cached_input_tokens":60,"uncached_input_tokens":40,
        "cache_write_input_tokens":null,"output_tokens":7,"reasoning_output_tokens":null}},
        "usage_basis":"reported","sdk_usage":{{"input_tokens":100,"cached_input_tokens":60,
        "cache_write_input_tokens":null,"output_tokens":7,"reasoning_output_tokens":null}},"requests":null,
        "cost_usd":null,"delegated":null,"total_cost_usd":null,
        "item_counts":{{"agent_message":1,"command_execution":1,"web_search":1}},"command_output_bytes":6,
        "agent_message_bytes":12,"web_search_query_bytes":5,"serialized_item_bytes":{},"top_items":[
        {{"type":"command_execution","id":"item_1","line":1,"bytes":{},"output_bytes":6,"exit_code":0,
        "preview":"cat README.md"}},{{"type":"agent_message","id":"item_3","line":1,"bytes":{}}}],
        "pending_tool_calls":[],"context":null,"cache":null,"repository":null,"branch":null,
        "plan":null,"quota":null,"skipped_lines":0}}"#,
        size(&command) + size(&search) + size(&reply),
        size(&command),
        size(&reply),
    );
    assert_eq!(ran.stdout, expected.lines().map(str::trim).collect::<String>() + "\n");
}

#[test]
fn equal_sizes_rank_in_order_of_appearance() {
    let items = ["a", "b", "c", "d"]
        .map(|id| command_item(id, "ls", if id == "c" { "longer" } else { "" }));
    let top = |count| {
        lines(&["--top", count], turn(&items, Value::Null).to_string())[0]["top_items"].clone()
    };
    assert_has(&top("3"), json!([{"id": "c"}, {"id": "a"}, {"id": "b"}]));
    assert_eq!(top("0"), json!([]));
}

#[test]
fn of_a_repeated_key_the_last_is_read() {
    let item = r#"{"id":"item_8","type":"web_search","query":"a","id":"ws_1","query":"four"}"#;
    let calls = lines(&[], format!(r#"{{"items":[{{"type":"reasoning"}}],"items":[{item}]}}"#));
    assert_eq!(calls[0]["item_counts"], json!({"web_search": 1}));
    assert_has(
        &calls[0],
        json!({"web_search_query_bytes": 4, "top_items": [{"id": "ws_1", "bytes": item.len()}]}),
    );
}

#[test]
fn exec_calls_end_as_their_events_say() {
    let started = |id| json!({"type": "item.started", "item": command_item(id, "sleep 9", "")});
    let [thread, turn] =
        [json!({"type": "thread.started", "thread_id": "t"}), json!({"type": "turn.started"})];
    let error = json!({"type": "error", "message": "retrying"});
    let done = json!({"type": "item.completed", "item": command_item("a", "sleep 9", "ok")});
    let events = [
        vec![
            thread.clone(),
            turn.clone(),
            started("a"),
            error,
            done,
            json!({"type": "turn.completed"}),
        ],
        vec![
            thread.clone(),
            turn.clone(),
            json!({"type": "turn.failed", "error": {"message": "no"}}),
        ],
        vec![thread.clone(), turn.clone(), started("b")],
        vec![thread, turn, started("c"), json!({"type": "turn.unheard_of"})],
    ];
    assert_has(
        &json!(lines(&[], jsonl(&events.concat()))),
        json!([
            {"call": 1, "status": "completed", "item_counts": {"command_execution": 1}, "pending_tool_calls": []},
            {"call": 2, "status": "failed", "usage": null, "item_counts": {}},
            {"call": 3, "status": "incomplete", "pending_tool_calls": [{"id": "b", "state": "unanswered"}]},
            {"call": 4, "status": "open", "pending_tool_calls": [{"id": "c", "state": "running_or_awaiting_approval"}]},
        ]),
    );
}

#[test]
fn rollout_calls_end_as_their_markers_say() {
    let rollout = Rollout::new()
        .start("a")
        .prompt("one")
        .reply("done")
        .end()
        .start("b")
        .event(json!({"type": "task_complete", "error": {"message": "no"}}))
        .start("c")
        .command("x", "sleep 9")
        .event(json!({"type": "turn_aborted"}))
        .start("d")
        .reply("then a crash")
        .wait(3600)
        .event(json!({"type": "thread_settings_applied"}))
        .start("e")
        .command("y", "rm -r build");
    let time = |text| format!("2026-01-01T{text}.000Z");
    assert_has(
        &json!(lines(&[], rollout.text())),
        json!([
            {"call": 1, "turn_id": "a", "status": "completed", "started_at": time("00:00:01"), "ended_at": time("00:00:06"),
             "thread_id": THREAD, "input_text_bytes": 3, "agent_message_bytes": 4, "usage": null, "requests": null},
            {"call": 2, "status": "failed", "input_text_bytes": null},
            {"call": 3, "status": "aborted", "pending_tool_calls": [{"id": "x", "state": "unanswered"}]},
            {"call": 4, "status": "incomplete", "ended_at": time("00:00:14")},
            {"call": 5, "status": "open", "pending_tool_calls": [{"type": "command_execution", "id": "y", "line": 18,
             "preview": "rm -r build", "since": time("01:00:17"), "state": "running_or_awaiting_approval"}]},
        ]),
    );
}

#[test]
fn without_markers_a_prompt_opens_a_call_and_takes_the_context_before_it() {
    let shown_image =
        json!({"type": "user_message", "message": "", "images": ["data:image/png;base64,AA"]});
    let rollout = Rollout::new()
        .prompt("one")
        .call("v", "view_image", json!({}))
        .output("v", "")
        .event(shown_image)
        .reply("seen")
        .message("developer", &["be brief"])
        .prompt("second")
        .command("x", "ls")
        .prompt("the third")
        .reply("ok");
    assert_has(
        &json!(lines(&[], rollout.text())),
        json!([
            {"status": "completed", "input_text_bytes": 3, "ended_at": "2026-01-01T00:00:07.000Z"},
            {"status": "incomplete", "input_text_bytes": 6, "item_counts": {"injected_context": 1}},
            {"status": "completed", "input_text_bytes": 9},
        ]),
    );
}

#[test]
fn a_message_is_split_into_injected_parts_and_the_users_own() {
    let text = |text: &str| json!({"type": "input_text", "text": text});
    let image = json!({"type": "input_image", "image_url": "data:image/png;base64,AAAA"});
    let own = [
        text("<image name=[Image #1]>"),
        image,
        text("</image>"),
        text("héllo"),
        text("<b>bold</b>"),
    ];
    let injected = [
        text(" \n# agents.md INSTRUCTIONS for /p"),
        text("<skill>\n<name>counting</name>\nGo slowly."),
    ];
    let labelled = json!({"type": "message", "role": "user", "content": [text("<skill>typed"), text("plain")],
        "internal_chat_message_metadata_passthrough": {"content_item_kinds": ["user.text", "memory.notes"]}});
    let content = [&injected[..], &own].concat();
    let rollout = Rollout::new()
        .start("a")
        .item(json!({"type": "message", "role": "user", "content": content}))
        .item(labelled);
    assert_eq!(lines(&[], rollout.text())[0]["input_text_bytes"], 6 + 11 + 12);
    assert_has(
        &json!(lines(&["--by", "item"], rollout.text())),
        json!([
            {"type": "injected_context", "category": "agents_md", "preview": "agents_md.instructions", "bytes": size(&injected[0])},
            {"type": "injected_context", "category": "skills", "preview": "counting", "bytes": size(&injected[1])},
            {"type": "user_message", "category": "user", "bytes": own.iter().map(size).sum::<usize>()},
            {"type": "user_message"},
            {"type": "injected_context", "category": "instructions", "preview": "memory.notes"},
        ]),
    );
}

#[test]
fn a_tool_call_and_its_outputs_are_one_item() {
    let long = format!("Exit code: 3\nOutput:\nExit code: 4\n{}", "x".repeat(300));
    let rollout = Rollout::new()
        .start("a")
        .command("c", "make")
        .output("c", "é")
        .request(9, 0, 1)
        .command("d", "ls")
        .output("c", &long)
        .request(20, 0, 1)
        .output("c", "end")
        .end();
    let bytes: usize = [2, 3, 6, 8].iter().map(|&at| size(&rollout.records[at]["payload"])).sum();
    assert_has(
        &lines(&["--top", "1"], rollout.text())[0],
        json!({
            "item_counts": {"command_execution": 2}, "command_output_bytes": 2 + long.len() + 3,
            "top_items": [{"id": "c", "name": "exec_command", "line": 7, "bytes": bytes, "exit_code": 3}],
        }),
    );
}

#[test]
fn an_output_that_comes_after_its_call_was_aborted_is_still_command_output() {
    let rollout = Rollout::new()
        .start("a")
        .command("c", "make")
        .event(json!({"type": "turn_aborted"}))
        .output("c", "aborted")
        .start("b")
        .end();
    assert_has(
        &lines(&[], rollout.text())[1],
        json!({"command_output_bytes": 7, "item_counts": {}}),
    );
}

#[test]
fn tools_are_typed_and_previewed_in_the_sdks_words() {
    let function = |name: &str, arguments: Value| json!({"type": "function_call", "name": name, "arguments": arguments.to_string()});
    let within = |namespace: &str, name: &str| json!({"type": "function_call", "namespace": namespace, "name": name, "arguments": r#"{"cmd":"ls"}"#});
    let script =
        |source: &str| json!({"type": "custom_tool_call", "name": "exec", "input": source});
    let command = "command_execution";
    for (payload, kind, preview) in [
        (function("shell", json!({"command": ["bash", "-lc", "ls -l"]})), command, Some("ls -l")),
        (
            function("shell", json!({"command": ["rg", "two words"]})),
            command,
            Some("rg 'two words'"),
        ),
        (
            function(
                "shell_command",
                json!({"a": "\"command\": \"no\"", "b": {"command": "no"}, "command": "pwd"}),
            ),
            command,
            Some("pwd"),
        ),
        (
            function("shell", json!({"command": ["apply_patch", "*** Begin Patch"]})),
            "file_change",
            None,
        ),
        (function("write_stdin", json!({"chars": "typed"})), command, None),
        (function("wait", json!({"cell_id": "5"})), command, None),
        (function("wait", json!({"ids": []})), "collab_tool_call", None),
        (function("update_plan", json!({})), "todo_list", None),
        (function("view_image", json!({"cmd": "no"})), "tool_call", None),
        (function("mcp__orchard__look_up", json!({})), "mcp_tool_call", Some("orchard.look_up")),
        (function("orchard__lookup", json!({})), "mcp_tool_call", Some("orchard.lookup")),
        (within("mcp__box__", "shell"), "mcp_tool_call", Some("box.shell")),
        (within("functions", "exec_command"), command, Some("ls")),
        (within("collaboration", "spawn_agent"), "collab_tool_call", None),
        (json!({"type": "local_shell_call", "action": {"command": ["pwd"]}}), command, Some("pwd")),
        (
            json!({"type": "web_search_call", "action": {"queries": ["pears", "figs"]}}),
            "web_search",
            Some("pears"),
        ),
        (json!({"type": "tool_search_call", "arguments": {"query": "no"}}), "tool_call", None),
        (json!({"type": "ghost_snapshot"}), "other", None),
        (
            script("// tools.apply_patch\nawait tools.exec_command({cmd: 'grep \"\\u00e9\\'s\"'})"),
            command,
            Some("grep \"é's\""),
        ),
        (
            script("const cmd = `make test`; text(await tools.exec_command({cmd, x: 1}))"),
            command,
            Some("make test"),
        ),
        (
            script("const p = 'tools.exec_command({cmd: \"no\"})'; tools.apply_patch(p)"),
            "file_change",
            None,
        ),
        (
            script("tools.mcp__orchard__lookup({cmd: 'no'})"),
            "mcp_tool_call",
            Some("orchard.lookup"),
        ),
        (
            script("tools.exec_command({cmd: ['cat <<E', 'private', 'E'].join('\\x0a')})"),
            command,
            Some("cat <<E [redacted]"),
        ),
        (
            script("const a = ['private']; tools.exec_command({cmd: a.map(f).join(' ')})"),
            command,
            None,
        ),
        (script("const a = 'private'; tools.exec_command({cmd: a ? 'ls' : 'pwd'})"), command, None),
        (script("tools.exec_command({cmd: 'private'.replace(/.*/, 'ls')})"), command, None),
        (
            script(
                "text(tools); s.split(/\"/)\ntools.exec_command({cmd: \"ls \\u{1f34e}\\ud83c\\udf4e\"})",
            ),
            command,
            Some("ls 🍎🍎"),
        ),
        (script("text(1 + 1)"), "tool_call", None),
    ] {
        let calls = lines(&[], Rollout::new().start("a").item(payload.clone()).text());
        let item = &calls[0]["top_items"][0];
        assert_eq!(
            (item["type"].as_str(), item["preview"].as_str()),
            (Some(kind), preview),
            "{payload}"
        );
    }
}

#[test]
fn search_bytes_are_the_query_or_else_all_the_queries() {
    let search = |action| json!({"type": "web_search_call", "action": action});
    let rollout = Rollout::new()
        .start("a")
        .item(search(json!({"query": "pear", "queries": ["pear", "fig"]})))
        .item(search(json!({"queries": ["é", "fig"]})))
        .item(search(json!({"type": "open_page", "url": "https://example.com"})));
    assert_has(
        &lines(&[], rollout.text())[0],
        json!({"web_search_query_bytes": 4 + 5, "pending_tool_calls": []}),
    );
}

#[test]
fn sources_may_follow_one_another_in_a_stream() {
    let rollout = Rollout::new().start("a").text();
    let stream = [
        rollout.clone(),
        turn(&[], Value::Null).to_string(),
        jsonl(&exec_run("t", &[], Value::Null)),
        rollout,
    ];
    assert_has(
        &json!(lines(&[], stream.concat())),
        json!([
            {"source": "rollout", "call": 1, "status": "incomplete"},
            {"source": "sdk", "call": 1},
            {"source": "exec", "call": 2},
            {"source": "rollout", "call": 1, "status": "open"},
        ]),
    );
}

#[test]
fn a_poll_is_named_by_the_display_copy_where_the_header_is_out_of_reach() {
    let shown = json!({"type": "exec_command_end", "call_id": "c", "process_id": "42"});
    let poll = |rollout: Rollout, id, session| {
        rollout.call(id, "write_stdin", json!({"session_id": session}))
    };
    let rollout = Rollout::new()
        .start("a")
        .command("c", "make")
        .output("c", "")
        .event(shown)
        .end()
        .start("b");
    let pending = &lines(&[], poll(poll(rollout, "p", 42), "q", 7).text())[1]["pending_tool_calls"];
    assert_eq!(column(pending.as_array().unwrap(), "/preview"), json!(["make", null]));
}

#[test]
fn a_turn_has_the_status_that_it_was_saved_with() {
    let turns = ["failed", "error", "interrupted", "inProgress", "completed"]
        .map(|status| json!({"items": [], "status": status}));
    let statuses = json!(["failed", "failed", "aborted", "incomplete", "completed"]);
    assert_eq!(column(&lines(&[], jsonl(&turns)), "/status"), statuses);
}

#[test]
fn what_trails_the_last_call_is_no_item_of_any() {
    let rollout =
        Rollout::new().start("a").reply("hi").end().message("user", &["<subagent_notification>"]);
    assert_eq!(
        column(&lines(&["--by", "item"], rollout.text()), "/type"),
        json!(["agent_message"])
    );
}

#[test]
fn exec_items_with_no_id_are_not_taken_for_each_other() {
    let item = |command| json!({"type": "command_execution", "command": command, "aggregated_output": "ab"});
    let mut events = exec_run(THREAD, &[item("ls"), item("pwd")], usage(1, 0, 1));
    events.insert(2, json!({"type": "item.started", "item": item("sleep 9")}));
    let previews = column(&lines(&["--by", "item"], jsonl(&events)), "/preview");
    for command in ["ls", "pwd"] {
        assert!(previews.as_array().unwrap().contains(&command.into()), "{previews}");
    }
    assert_eq!(lines(&[], jsonl(&events))[0]["command_output_bytes"], 4);
}
