//! Shapes of trace in which usage is easily lost, doubled, or laid on the wrong item.

use std::fs;

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

/// The text of a case, or of all the files in its folder, one after another.
fn text(name: &str) -> String {
    let folder = format!("../cases/{name}");
    let paths = match name.ends_with(".jsonl") {
        true => vec![fixture(&format!("cases/{name}")).into()],
        false => recorded(&folder, "rollout"),
    };
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// One view of a case, which must be the same with its keys in another order.
#[track_caller]
fn view(by: &str, name: &str) -> Vec<Value> {
    let found = lines(&["--by", by], text(name));
    let sorted = lines(&["--by", by], jsonl(&parse_lines(&text(name))));
    let [found, sorted] = [found, sorted].map(|it| reshape::without(&["file_stats"], it));
    assert_eq!(sorted, found);
    found
}

fn inputs(lines: &[Value]) -> Value {
    column(lines, "/usage/input_tokens")
}

/// A fork that copies `parent`, header and all, when the clock is `seconds` on.
fn fork(parent: &Rollout, mut header: Value, seconds: u64) -> Rollout {
    header["cli_version"] = "0.146.0".into();
    let mut fork = parent.clone().wait(seconds);
    let copies = std::mem::take(&mut fork.records);
    fork = fork.header(header);
    let now = fork.records[0]["timestamp"].clone();
    for mut copy in copies {
        copy["timestamp"] = now.clone();
        fork.records.push(copy);
    }
    fork
}

/// Each order in which three files can be joined.
fn joined(files: [&Rollout; 3]) -> [String; 6] {
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    orders.map(|order| order.map(|place| files[place].text()).concat())
}

#[test]
fn a_fork_that_a_goal_drives_has_its_own_calls() {
    let thread = json!([{"calls": 2, "inherited_calls": 2, "usage": {"input_tokens": 7_000}}]);
    assert_has(&json!(view("thread", "fork-goal.jsonl")), thread.clone());
    // A copied turn may have a random id too, and the goal may be inherited.
    let copied = text("fork-goal.jsonl").replace("01a08ac2-8bee-7000", "ffffffff-8bee-4000");
    assert_has(&json!(lines(&["--by", "thread"], &copied)), thread.clone());
    let no_goal = copied.replace("thread_goal_updated", "something_else");
    assert_has(&json!(lines(&["--by", "thread"], no_goal)), thread);
}

#[test]
fn a_fork_that_ends_inside_its_history_says_what_is_left_out() {
    let alone = text("fork-without-boundary.jsonl");
    for (trace, calls) in [(alone.clone(), 0), (alone + &text("goal.jsonl"), 2)] {
        let ran = run(&[], trace);
        assert_eq!((ran.status, ran.lines().len(), ran.stderr.lines().count()), (0, calls, 1));
        assert!(ran.stderr.contains("left out as inherited history"), "{}", ran.stderr);
    }
}

#[test]
fn forks_of_forks_pay_for_their_own_calls_in_any_order() {
    let first = Rollout::default().header(json!({"id": uuid(1)})).exchange(&uuid(2), 1_000);
    let second = fork(&first, json!({"id": uuid(3), "forked_from_id": uuid(1)}), 60);
    let second = second.exchange(&uuid(4), 2_000);
    let third = fork(&second, json!({"id": uuid(5), "forked_from_id": uuid(3)}), 60);
    let third = third.exchange(&uuid(6), 4_000);
    for trace in joined([&first, &second, &third]) {
        let mut threads = lines(&["--by", "thread"], &trace);
        threads.sort_by_key(|thread| thread["thread_id"].to_string());
        assert_eq!(inputs(&threads), json!([1_000, 2_000, 4_000]));
        assert_eq!(column(&threads, "/inherited_calls"), json!([0, 1, 2]));
        assert_eq!(column(&threads, "/task_id"), json!([uuid(1), uuid(3), uuid(5)]));
    }
}

#[test]
fn a_fork_that_was_never_used_swallows_no_file_that_follows_it() {
    let first = Rollout::default().header(json!({"id": uuid(1)})).exchange(&uuid(2), 1_000);
    let unused = fork(&first, json!({"id": uuid(3), "forked_from_id": uuid(1)}), 60);
    let used = fork(&first, json!({"id": uuid(4), "forked_from_id": uuid(1)}), 90);
    for trace in joined([&first, &unused, &used.exchange(&uuid(5), 2_000)]) {
        let calls = lines(&[], trace);
        let mut found: Vec<_> = calls.iter().map(|it| it["turn_id"].as_str().unwrap()).collect();
        found.sort();
        assert_eq!(found, [uuid(2), uuid(5)]);
    }
}

#[test]
fn turns_older_than_a_subagent_are_not_its_own() {
    assert_eq!(
        inputs(&view("call", "subagent-copy-without-fork-id")),
        json!([1_000, 2_000, 3_000])
    );
    let groups = summed(&["--group", "role", &fixture("cases/subagent-copy-without-fork-id")], "");
    assert_eq!(by_group(&groups, "input_tokens"), json!({"main": 3_000, "subagent": 3_000}));
}

#[test]
fn a_reverted_thread_is_one_thread_whose_next_file_claims_no_growth() {
    let thread = json!([{"calls": 3, "usage": {"input_tokens": 15_043}}]);
    assert_has(&json!(view("thread", "revert")), thread.clone());
    assert_has(&json!(lines(&["--by", "thread", &fixture("cases/revert")], "")), thread);
    assert_has(&view("request", "revert")[2], json!({"added_tokens": null, "missed_tokens": null}));
}

#[test]
fn a_thread_that_was_reverted_twice_is_one_thread() {
    let first = Rollout::new().exchange("a", 1_000).exchange("b", 2_000);
    let next = |seconds, turn, input| {
        let header = json!({"id": THREAD, "timestamp": first.records[0]["timestamp"],
                            "history_base": {"thread_id": THREAD}});
        Rollout::default().wait(seconds).header(header).exchange(turn, input)
    };
    // The last request is of the very size of one that was undone.
    let (second, third) = (next(100, "c", 4_000), next(200, "d", 4_000));
    let other = Rollout::default().header(json!({"id": uuid(9)})).exchange("e", 7);
    let scratch = Scratch::new();
    scratch.write(&format!("01/{}", file_name(THREAD)), first.text());
    scratch.write(&format!("02/{}", file_name(&uuid(9))), other.text());
    for (day, file) in [(3, &second), (4, &third)] {
        let name = file_name(&format!("{THREAD}_{}", uuid(day)));
        scratch.write(&format!("0{day}/{name}"), file.text());
    }
    let expected = json!([{"calls": 4, "usage": {"input_tokens": 11_000}}, {"calls": 1}]);
    assert_has(&json!(lines(&["--by", "thread", &scratch.path("")], "")), expected.clone());
    let trace = [&first, &second, &third, &other].map(Rollout::text).concat();
    assert_has(&json!(lines(&["--by", "thread"], trace)), expected);
    for trace in joined([&first, &second, &third]) {
        let groups = summed(&["--group", "thread"], trace);
        assert_eq!(by_group(&groups, "input_tokens"), json!({THREAD: 11_000}));
    }
}

#[test]
fn a_goal_or_a_warning_in_the_users_role_is_no_prompt() {
    assert_eq!(column(&view("call", "goal.jsonl"), "/input_text_bytes"), json!([3, 5]));
    assert_eq!(column(&view("call", "user-role-warning.jsonl"), "/input_text_bytes"), json!([7]));
}

#[test]
fn imported_turns_are_inherited() {
    let expected = json!([{"calls": 1, "inherited_calls": 3, "usage": {"input_tokens": 6_000}}]);
    assert_has(&json!(view("thread", "imported-turns.jsonl")), expected);
}

#[test]
fn a_review_has_the_turn_id_that_it_ends_under() {
    let turns = column(&view("call", "review-turn-id.jsonl"), "/turn_id");
    assert_eq!(turns, json!(["01b00000-0001-7000-8000-0000000000aa"]));
}

#[test]
fn a_request_counts_once_in_either_order_of_its_records() {
    assert_eq!(inputs(&view("request", "count-before-record.jsonl")), json!([1_000, 2_000]));
    // Requests of one size must not be taken for each other's echo.
    let record = |rollout: Rollout, id: &str| {
        rollout.record("token_usage_record", json!({"response_id": id, "usage": usage(500, 0, 5)}))
    };
    let start = || Rollout::new().start("t").prompt("hello");
    let ids = ["a", "b", "c"].into_iter();
    let count_first = ids.clone().fold(start(), |it, id| record(it.request(500, 0, 5), id));
    let record_first = ids.fold(start(), |it, id| record(it, id).request(500, 0, 5));
    for rollout in [count_first, record_first] {
        assert_eq!(inputs(&lines(&[], rollout.text())), json!([1_500]));
    }
}

#[test]
fn totals_alone_give_the_requests() {
    assert_eq!(inputs(&view("request", "totals-only.jsonl")), json!([1_000, 2_000]));
}

#[test]
fn sessions_lose_nothing_where_the_rollout_divides_the_calls_differently() {
    let folder = fixture("recordings/0.98.0/compaction-local");
    let exec = format!("{folder}/exec.jsonl");
    for keys in ["thread", "origin"] {
        let groups = summed(&["--group", keys, "--sessions", &folder, &exec], "");
        assert_eq!(sum(&groups, "input_tokens"), Some(233_993.0));
    }
}

#[test]
fn what_a_compaction_keeps_stays_under_its_name() {
    let name = "compaction-keeps-agents-md.jsonl";
    // It has 8,000 bytes, at 4.3 to a token.
    assert_near(&view("request", name)[1]["held_tokens"]["agents_md"], 1_860.0, 20.0);
    assert_eq!(run(&["--max", "context.held_tokens.agents_md=1000"], text(name)).status, 1);
    let origins = by_group(&lines(&["--group", "origin"], text(name)), "input_tokens");
    assert_near(&origins["AGENTS.md"], 2.0 * 1_860.0, 40.0);
}

#[test]
fn an_output_with_no_call_is_injected_context() {
    let call = &view("call", "standalone-output.jsonl")[1];
    let held = &call["context"]["held_tokens"];
    // Two texts of 4,000 bytes share a growth of 2,020, at 4 and at 4.3 bytes to a token.
    assert_near(&held["user"], 1_050.0, 20.0);
    assert_near(&held["instructions"], 970.0, 20.0);
    assert_eq!(held["unexplained"], Value::Null);
    let counts = json!({"agent_message": 1, "injected_context": 1, "user_message": 1});
    assert_eq!(call["item_counts"], counts);
}

#[test]
fn the_users_own_shell_command_is_command_output() {
    let held = &view("request", "user-shell.jsonl")[1]["held_tokens"];
    assert_near(&held["command_output"], 2_015.0, 20.0);
    assert_eq!(held["instructions"], Value::Null);
}

#[test]
fn a_script_is_split_by_what_each_command_printed() {
    let name = "script-of-two-commands.jsonl";
    let top = &view("call", name)[0]["context"]["top"][0];
    assert_has(top, json!({"origin": "cat", "path": "listing.txt", "preview": "cat listing.txt"}));
    let origins = by_group(&summed(&["--group", "origin"], text(name)), "input_tokens");
    assert_near(&origins["cat"], 2.0 * 7_260.0, 100.0);
}

#[test]
fn a_resume_from_an_earlier_state_drops_what_came_after_it() {
    let thread = &view("thread", "resume-from-earlier-state.jsonl")[0];
    let unexplained = thread["context"]["carried_tokens"]["unexplained"].as_i64();
    assert!(unexplained.unwrap_or(0).abs() < 50, "{unexplained:?}");
    assert_has(&thread["context"]["top"][0], json!({"preview": "cat big.txt", "times_sent": 1}));
}

#[test]
fn a_miss_is_laid_only_on_what_can_lose_the_cache() {
    let causes = column(&view("request", "miss-causes.jsonl"), "/miss_cause");
    assert_eq!(causes, json!([null, "unknown", "unknown", "unknown"]));
    for (model, minutes, cause) in
        [("gpt-5.5", 11, "idle"), ("gpt-5.6", 29, "unknown"), ("gpt-6.3-astra", 31, "idle")]
    {
        let rollout = Rollout::new().model(model).exchange("a", 9_000).wait(60 * minutes);
        let requests = lines(&["--by", "request"], rollout.exchange("b", 9_010).text());
        assert_has(&requests[1], json!({"missed_tokens": 9_000, "miss_cause": cause}));
    }
}

#[test]
fn a_call_has_the_tier_that_was_asked_for() {
    let tiers = column(&view("call", "service-tier.jsonl"), "/service_tier");
    // Release 0.146 first states a thread's tier in its second call, and that holds for the first.
    assert_eq!(tiers, json!(["priority", "priority"]));
}

#[test]
fn a_call_across_midnight_is_split_by_the_local_day() {
    let by_day = |zone| {
        let ran = run_in_zone(zone, &["--group", "day"], &text("call-across-midnight.jsonl"));
        by_group(&ran.lines(), "input_tokens")
    };
    assert_eq!(by_day("UTC0"), json!({"2026-09-10": 1_000, "2026-09-11": 9_000}));
    assert_eq!(by_day("CST-8"), json!({"2026-09-11": 10_000}));
}

#[test]
fn an_approval_review_counts_once_and_not_in_the_calls_usage() {
    assert_eq!(inputs(&view("call", "approval-review.jsonl")), json!([5_000]));
    let (parent, id) = (text("approval-review.jsonl"), "01b00000-0000-7000-8000-000000000001");
    let header = json!({"id": uuid(1), "source": {"subagent": {"other": "guardian"}},
                        "parent_thread_id": id});
    let reviewer = Rollout::default().header(header).exchange(&uuid(2), 8_000).text();
    for trace in [parent.clone(), parent.clone() + &reviewer, reviewer + &parent] {
        let groups = by_group(&summed(&["--group", "role"], &trace), "input_tokens");
        assert_eq!(groups, json!({"main": 5_000, "approval_review": 8_000}));
        assert_eq!(sum(&summed(&["--group", "origin"], &trace), "input_tokens"), Some(13_000.0));
    }
}
