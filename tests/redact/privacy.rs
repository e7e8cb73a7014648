//! No payload and no secret reaches any output.

use crate::support::build::*;
use crate::support::*;
use serde_json::{Value, json};

const MARKER: &str = "PLANTED";

#[track_caller]
fn assert_hidden(trace: &str, secret: &str) {
    assert!(trace.contains(secret));
    let mut all = String::new();
    for view in EVERY_VIEW {
        let ran =
            run_by(&[view, &["--top", "1000", "--preview", "1000"]].concat(), trace, usize::MAX);
        assert_eq!(ran.status, 0, "{view:?}: {}", ran.stderr);
        all += &ran.stdout;
        let shown = ran.stdout + &ran.stderr;
        assert!(!shown.contains(secret), "{view:?}: {shown}");
    }
    assert!(all.contains("\"kind\":\"call\""));
}

/// Appends the marker to every string that is not an id, a name, a time, a path, a command or a query.
fn plant(value: &mut Value, key: &str) {
    const SHOWN: &str = "type id call_id thread_id turn_id forked_from_id parent_thread_id name namespace server tool \
        role model cli_version originator timestamp content_item_kinds cwd workdir path effort service_tier session_id cmd command query queries \
        branch repository_url plan_type limit_id";
    match value {
        Value::Object(map) => map.iter_mut().for_each(|(key, value)| plant(value, key)),
        Value::Array(values) => values.iter_mut().for_each(|value| plant(value, key)),
        Value::String(text) if key == "arguments" => {
            let mut arguments = serde_json::from_str(text).unwrap();
            plant(&mut arguments, "");
            *text = arguments.to_string();
        }
        Value::String(text) if !SHOWN.split(' ').any(|shown| shown == key) => {
            *text = format!("{MARKER} {text} {MARKER}")
        }
        _ => {}
    }
}

#[test]
fn a_marker_in_every_payload_field_of_real_traces_appears_nowhere() {
    let recordings = [
        "0.25.0/retry",
        "0.42.0/basic",
        "0.98.0/tools",
        "0.145.0/tools-direct",
        "0.145.0/compaction-local",
        "0.177.3/basic",
        "0.177.3/failure",
        "0.177.3/sdk-two-calls",
        "0.177.3/subagent-paginated",
        "0.177.3/tools",
    ];
    let paths = recordings.iter().flat_map(|recording| recorded(recording, ""));
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
    {
        let mut records = parse_lines(&std::fs::read_to_string(path).unwrap());
        records.iter_mut().for_each(|record| plant(record, ""));
        assert_hidden(&jsonl(&records), MARKER);
    }
}

#[test]
fn only_a_commands_own_command_and_a_searchs_own_query_are_previewed() {
    let fields = json!({"command": MARKER, "cmd": MARKER, "query": MARKER});
    let items = ["mcp_tool_call", "reasoning", "unheard_of"]
        .map(|kind| json!({"type": kind, "command": MARKER, "query": MARKER, "arguments": fields}));
    let patch = format!("apply_patch <<'EOF'\n*** Begin Patch\n+{MARKER}\n*** End Patch\nEOF");
    let rollout = Rollout::new()
        .start("a")
        .call("a", "mcp__box__shell", fields.clone())
        .call("b", "write_stdin", fields.clone())
        .call("c", "spawn_agent", fields)
        .command("d", &patch)
        .command("e", &format!("cat > notes.txt <<EOF\n{MARKER}\nEOF"))
        .message("developer", &[&format!("<{MARKER}>")]);
    assert_hidden(&(rollout.text() + &turn(&items, Value::Null).to_string()), MARKER);
}

#[test]
fn diagnostics_never_quote_the_input() {
    let damaged = format!("{MARKER}\n{{\"{MARKER}\":1}}\n{{\"a\":\"{MARKER}\n{{\"a\":{MARKER}}}\n");
    let bad_counter = turn(&[], json!({"input_tokens": MARKER}));
    assert_hidden(&(damaged + &jsonl(&[bad_counter, turn(&[], Value::Null)])), MARKER);
}

#[test]
fn a_secret_is_hidden_wherever_the_cuts_fall() {
    let secret = "Zq8vK2mXw7Lp";
    for padding in (960..1000).chain(4060..4100).step_by(3) {
        // The heredoc's body is dropped, which pulls the end of the capture into view.
        for start in [
            format!("ls {}", ".".repeat(padding)),
            format!("cat <<E\n{}\nE\ntrue", ".".repeat(padding)),
        ] {
            let command = format!("{start}; mysql -p{secret} shop");
            let script = format!("tools.exec_command({{cmd: {}}})", json!(command));
            let rollout = Rollout::new()
                .start("a")
                .command("a", &command)
                .call("b", "shell", json!({"command": ["bash", "-lc", command]}))
                .item(json!({"type": "custom_tool_call", "name": "exec", "input": script}));
            let item = command_item("a", &format!("bash -lc '{command}'"), "");
            assert_hidden(
                &(rollout.text() + &turn(&[item], Value::Null).to_string()),
                &secret[..4],
            );
        }
    }
}

#[test]
fn a_preview_fails_closed_and_does_not_say_who_the_user_is() {
    for (command, private) in [
        ("unheard-of reset-password admin purplemonkey", "purplemonkey"),
        ("unheard-of -p purplemonkey", "purplemonkey"),
        ("unheard-of Autumn2024", "Autumn2024"),
        ("python -c \"connect('purplemonkey')\"", "purplemonkey"),
        ("echo purplemonkey > notes.txt", "purplemonkey"),
        ("rg 0123456789abcdef0123456789abcdef", "0123456789ab"),
        ("ls /home/zebedee/src", "zebedee"),
        ("git log --author=zebedee@example.com", "zebedee"),
    ] {
        let rollout = Rollout::new().start("a").command("a", command);
        assert_hidden(&rollout.text(), private);
    }
}

#[test]
fn a_project_on_a_wsl_share_does_not_say_who_the_user_is() {
    for folder in [
        r"\\wsl.localhost\Ubuntu\home\annika\kiln",
        r"\\wsl$\Ubuntu\mnt\c\Users\annika\kiln",
        r"\\?\UNC\wsl.localhost\Ubuntu\home\annika\kiln",
    ] {
        let header = json!({"type": "session_meta", "payload": {"id": "t", "cwd": folder}});
        let started = json!({"type": "event_msg", "payload": {"type": "task_started"}});
        assert_eq!(lines(&[], jsonl(&[header, started]))[0]["project"], "~/kiln", "{folder}");
    }
}

#[test]
fn a_stored_query_is_not_redacted_as_a_command() {
    let search = json!({"type": "web_search", "id": "s", "query": "orchard pruning calendar"});
    let stored = run(&[], turn(&[search], usage(9, 0, 1)).to_string()).stdout;
    let thread = run(&["--by", "thread"], &stored).stdout + &run(&["report"], &stored).stdout;
    assert!(thread.contains("orchard pruning calendar") && !thread.contains("[red"), "{thread}");
}

#[test]
fn what_a_preview_hides_is_no_origin_and_no_path() {
    for command in [
        "sudo --password purple ls",
        "env -u A -token purple ls",
        "$password = purple",
        "head -c 10 --password purple.txt",
        "Get-Content -Password purple.txt",
        "tee token=purple.txt",
        "cd password=purple && cat a.txt",
        "make password:purple",
    ] {
        let rollout = Rollout::new().start("a").command("c", command).request(100, 0, 9);
        assert_hidden(&rollout.output("c", "text").request(200, 0, 9).text(), "purple");
    }
}

#[test]
fn ids_and_names_are_bounded_redacted_and_free_of_controls() {
    let token = ["ghp", "Zq8vK2mXw7LpRt5yNc3bHj6dFs9gAe4uWo1i"].join("_");
    let item = json!({"type": "a\u{1b}[2Jb", "id": "i".repeat(10_000), "tool": token});
    let call = &lines(&[], turn(&[item], Value::Null).to_string())[0];
    assert_has(
        &call["top_items"],
        json!([{"type": "a [2Jb", "id": "i".repeat(128), "name": "[redacted]"}]),
    );
}

#[test]
fn a_preview_is_one_line_of_at_most_so_many_characters() {
    let trace =
        turn(&[command_item("a", "find 林檎\t\u{1b}[31m  red", "")], Value::Null).to_string();
    let preview =
        |width| lines(&["--preview", width], &trace)[0]["top_items"][0].get("preview").cloned();
    assert_eq!(preview("120"), Some(json!("find 林檎 [31m red")));
    assert_eq!(preview("7"), Some(json!("find 林…")));
    assert_eq!(preview("0"), None);
}

#[test]
fn a_token_in_a_label_is_hidden_if_the_input_brings_it() {
    let token = format!("ghp_{}", "Ab3dE6gH9".repeat(4));
    let labels = json!({"key": token, token.clone(): "value"});
    let snapshot = json!({"v": 1, "kind": "snapshot", "labels": labels});
    let stored = json!({"v": 1, "kind": "call", "labels": labels, "usage": usage(1, 0, 1)});
    let trace = jsonl(&[snapshot, turn(&[], usage(1, 0, 1)), stored]);
    for args in [&[][..], &["--group", "label.key"], &["report"]] {
        let ran = run(args, &trace);
        assert!(ran.status == 0 && !ran.stdout.is_empty(), "{ran:?}");
        assert!(!format!("{ran:?}").contains("Ab3dE6gH9"), "{ran:?}");
    }
}

#[test]
fn a_file_name_or_a_label_cannot_disturb_the_terminal() {
    let (scratch, name) = (Scratch::new(), "a\u{202e}b\u{9b}c");
    let file = scratch.write(name, format!("damage\n{}\n", turn(&[], usage(1, 0, 1))));
    let (label, key) = (format!("{name}={name}"), format!("label.{name}"));
    for args in [&[][..], &["--group", &key], &["report"], &["--max", &format!("{name}=1")]] {
        let ran =
            run(&[args, &["--label", &label, &file, &format!("{file}.missing")]].concat(), "");
        assert!(!ran.stdout.is_empty() && ran.stderr.contains("missing"), "{ran:?}");
        assert!(!(ran.stdout + &ran.stderr).contains(['\u{202e}', '\u{9b}']), "{args:?}");
    }
    let call = &run(&["--label", &label, &file], "").lines()[0];
    assert_has(call, json!({"file": file, "labels": {name: name}}));
}
