//! `ctxtrace hook`, given what Codex gives to a hook. `tests/e2e` runs it under the real Codex.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

const PAYLOAD: &str = "PLANTED";

/// A thread of two calls at $5 for a million input tokens. The second has no end marker yet.
fn home() -> (Scratch, String) {
    let limits = json!({"limit_id": "codex", "primary": {"used_percent": 42.0, "window_minutes": 300, "resets_at": 1_767_240_000}});
    let rollout =
        Rollout::new().model("gpt-5.5").exchange("first", 100_000).start("second").prompt(PAYLOAD);
    let rollout = rollout
        .command("a", "cat big.log")
        .request(100_020, 0, 0)
        .output("a", &"row\n".repeat(9_000));
    let rollout = rollout
        .reply(PAYLOAD)
        .request(109_980, 0, 0)
        .event(json!({"type": "token_count", "info": null, "rate_limits": limits}));
    let home = Scratch::new();
    let path = home.add_thread(THREAD, rollout.text());
    (home, path)
}

fn input(event: &str, rollout: &str) -> String {
    let input = json!({"session_id": THREAD, "turn_id": "second", "transcript_path": rollout, "cwd": "/srv",
                       "hook_event_name": event, "prompt": PAYLOAD, "last_assistant_message": PAYLOAD});
    input.to_string()
}

#[track_caller]
fn reply(ran: Ran) -> Option<Value> {
    assert!(ran.status == 0 && !format!("{ran:?}").contains(PAYLOAD), "{ran:?}");
    ran.lines().pop()
}

#[test]
fn at_stop_it_shows_the_cost_the_largest_item_and_the_quota() {
    let (home, rollout) = home();
    let shown = reply(run_at_home(&home, &["hook"], input("Stop", &rollout))).unwrap();
    assert_eq!(shown.as_object().unwrap().len(), 1);
    let message = shown["systemMessage"].as_str().unwrap();
    for fact in ["$1.05 for 2 requests", "$1.55", "cat big.log", "5-hour 42%"] {
        assert!(message.contains(fact) && message.lines().count() <= 2, "{message}");
    }
}

#[test]
fn out_appends_the_line_of_the_call_that_has_just_ended() {
    let (home, rollout) = home();
    let out = home.path("kept/trace.json");
    reply(run_at_home(
        &home,
        &["hook", "--out", &out, "--label", "who=ann"],
        input("Stop", &rollout),
    ));
    let stored = fs::read_to_string(&out).unwrap();
    let expected = json!({"call": 2, "status": "completed", "usage": {"input_tokens": 210_000}, "labels": {"who": "ann"}});
    assert_has(&parse_lines(&stored).into(), json!([expected]));
    assert!(!stored.contains(PAYLOAD));
    let both = summed(&["--group", "role", &out, &rollout], "");
    assert_has(&both.into(), json!([{"input_tokens": 310_000, "calls": 2}]));
}

#[test]
fn max_refuses_a_prompt_only_if_the_thread_is_known_to_be_over_it() {
    let (home, rollout) = home();
    let answer = |budget, event, rollout: &str| {
        reply(run_at_home(&home, &["hook", "--max", budget], input(event, rollout)))
    };
    let refusal = answer("cost_usd=1.5", "UserPromptSubmit", &rollout).unwrap();
    assert_eq!(refusal["decision"], "block");
    assert!(refusal["reason"].as_str().unwrap().contains("1.55"), "{refusal}");
    assert_eq!(answer("cost_usd=1.6", "UserPromptSubmit", &rollout), None);
    assert_eq!(answer("cost_usd=1.5", "UserPromptSubmit", &home.path("not-yet.jsonl")), None);
    assert_eq!(answer("cost_usd=1.5", "PostToolUse", &rollout), None);
    // At Stop, a refusal would make Codex go on.
    assert_eq!(answer("cost_usd=1.5", "Stop", &rollout).unwrap().get("decision"), None);
    assert_eq!(answer("cost=1", "UserPromptSubmit", &rollout).unwrap().get("decision"), None);
}

/// Codex takes status 2 from a Stop hook to mean "go on", and every further request is billed.
#[test]
fn no_command_exits_with_2_on_a_hooks_input() {
    let inputs = fs::read_to_string(fixture("cases/hook-inputs.jsonl")).unwrap();
    let commands: [&[&str]; 13] = [
        &[],
        &["report"],
        &["--group", "day"],
        &["now", "no-such-thread"],
        &["diff"],
        &["--no-such-flag"],
        &["hok"],
        &["missing.jsonl"],
        &["snapshot", "--prompt", "missing.txt"],
        &["run"],
        &["hook", "--no-such-flag"],
        &["hook", "--prices", "missing.json"],
        &["hook", "--max", "nonsense"],
    ];
    for input in inputs.lines() {
        for args in commands {
            let mut command = program();
            command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut child = command.spawn().unwrap();
            // A command that fails at once may have closed its stdin.
            let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
            let output = child.wait_with_output().unwrap();
            let stderr = String::from_utf8(output.stderr).unwrap();
            assert_eq!(output.status.code(), Some(1), "{args:?}: {stderr}");
            assert!(
                args.first() == Some(&"hook") || stderr.contains("ctxtrace hook"),
                "{args:?}: {stderr}"
            );
            assert!(!stderr.contains("first step"), "{stderr}");
        }
    }
    assert_eq!(run(&["hook"], "not JSON").status, 1);
}
