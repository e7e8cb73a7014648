//! `--group` and the selections: what each key means.

use std::fs;

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

fn thread(header: Value, input: u64) -> String {
    Rollout::default().header(header).exchange(&uuid(999), input).text()
}

fn inputs_by(args: &[&str], stdin: &str) -> Value {
    by_group(&summed(&[&["--group"], args].concat(), stdin), "input_tokens")
}

#[test]
fn a_group_says_what_its_figures_leave_out() {
    let rollout = Rollout::new().model("gpt-6.3-astra").start("a").request(1_000, 500, 10).end();
    let rollout = rollout.model("homemade").exchange("b", 200).exchange("c", 300);
    let trace = rollout.start("d").prompt("hello").reply("hi").end().text();
    let ran = run(&["--group", "role"], &trace);
    let expected = json!({
        "v": 1, "kind": "group", "group": {"role": "main"}, "cost_usd": 0.0046, "input_tokens": 1_500,
        "cached_input_tokens": 500, "uncached_input_tokens": 1_000, "output_tokens": 10,
        "requests": 3, "items": null, "calls": 3, "failed_calls": 0,
        "unpriced_tokens": 500, "calls_without_usage": 1,
    });
    assert_eq!((ran.status, ran.lines()), (0, vec![expected]));
    assert_eq!((ran.stderr.lines().count(), ran.stderr.matches("homemade").count()), (1, 1));
    for group in summed(&["--group", "category"], &trace) {
        assert_has(&group, json!({"cached_input_tokens": null, "requests": null}));
    }
    let unknown = Rollout::new().start("a").prompt("hello").reply("hi").end().text();
    let expected = json!([{"cost_usd": null, "input_tokens": null, "calls_without_usage": 1}]);
    assert_has(&json!(lines(&["--group", "day"], unknown)), expected);
}

#[test]
fn a_header_gives_the_role_and_the_task() {
    let (own, parent, root) = (uuid(3), uuid(2), uuid(1));
    let spawn = json!({"subagent": {"thread_spawn": {"parent_thread_id": parent}}});
    let (review, guardian) =
        (json!({"subagent": "review"}), json!({"subagent": {"other": "guardian"}}));
    for (mut header, role, task) in [
        (json!({"source": "cli", "session_id": own}), "main", &own),
        (json!({"source": "cli", "forked_from_id": parent, "history_base": {}}), "main", &own),
        (json!({"source": spawn}), "subagent", &parent),
        (json!({"source": spawn, "session_id": root, "forked_from_id": parent}), "subagent", &root),
        (json!({"source": review}), "review", &own),
        (json!({"source": review, "parent_thread_id": parent}), "review", &parent),
        (json!({"source": guardian, "parent_thread_id": parent}), "approval_review", &parent),
    ] {
        (header["id"], header["cwd"]) = (own.clone().into(), "/home/kim/shop".into());
        for view in ["call", "request", "thread"] {
            let expected = json!([{"role": role, "task_id": task, "project": "~/shop"}]);
            assert_has(&json!(lines(&["--by", view], thread(header.clone(), 1))), expected);
        }
    }
}

#[test]
fn a_task_is_the_top_of_the_chain_in_whatever_order_it_is_read() {
    let child = |own, parent, input| {
        let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": uuid(parent)}}});
        thread(json!({"id": uuid(own), "source": source}), input)
    };
    let chain = [thread(json!({"id": uuid(1)}), 1), child(2, 1, 20), child(3, 2, 300)];
    let reversed: String = chain.iter().rev().cloned().collect();
    for trace in [chain.concat(), reversed] {
        assert_eq!(inputs_by(&["task"], &trace), json!({uuid(1): 321}));
    }
    let selected = inputs_by(&["role", "--where", &format!("task={}", uuid(1))], &chain.concat());
    assert_eq!(selected, json!({"main": 1, "subagent": 320}));
    let circle = child(2, 3, 20) + &child(3, 2, 300);
    assert_eq!(sum(&summed(&["--group", "task"], circle), "input_tokens"), Some(320.0));
}

#[test]
fn a_call_has_the_settings_of_its_last_request() {
    let effort = |effort| json!({"model": "m", "effort": effort});
    let rollout = Rollout::new().start("a").record("turn_context", effort("low")).request(1, 0, 0);
    let rollout =
        rollout.tier(Some("flex")).record("turn_context", effort("high")).request(20, 0, 0);
    let trace = rollout.end().tier(None).exchange("b", 300).text();
    let expected = json!([{"effort": "high", "service_tier": "flex"}, {"service_tier": null}]);
    assert_has(&json!(lines(&[], &trace)), expected);
    let expected = json!({"low null": 1, "high flex": 20, "high null": 300});
    assert_eq!(inputs_by(&["effort,service_tier"], &trace), expected);
}

#[test]
fn conditions_on_one_key_are_alternatives_and_on_two_must_both_hold() {
    let at = |own, cwd, input| thread(json!({"id": uuid(own), "cwd": cwd}), input);
    let trace = at(1, "/home/kim/shop", 1) + &at(2, r"C:\farm", 20) + &at(3, "/srv", 300);
    let (second, third) = (format!("thread={}", uuid(2)), format!("thread={}", uuid(3)));
    for (conditions, expected) in [
        (&["project=~/shop"][..], json!({"main": 1})),
        (&["project=/home/kim/shop/"], json!({"main": 1})),
        (&[r"project=C:\farm", "project=/srv"], json!({"main": 320})),
        (&["project=/srv", &third, "model=null"], json!({"main": 300})),
        (&["project=/srv", &second], json!({})),
    ] {
        let flags: Vec<_> = conditions.iter().flat_map(|it| ["--where", it]).collect();
        assert_eq!(
            inputs_by(&[&["role"], &flags[..]].concat(), &trace),
            expected,
            "{conditions:?}"
        );
    }
}

/// A call with one request at each time, of 1, 10, 100... input tokens.
fn requests_at(times: &[&str]) -> String {
    let mut rollout = Rollout::new().start("a");
    for (power, time) in (0..).zip(times) {
        rollout = rollout.request(10u64.pow(power), 0, 0);
        rollout.records.last_mut().unwrap()["timestamp"] = json!(time);
    }
    // The call begins with its first request.
    rollout.records[1]["timestamp"] = json!(times[0]);
    rollout.text()
}

#[test]
fn days_months_and_dates_are_local() {
    // In this zone 29 March has 23 hours.
    let trace = requests_at(&[
        "2026-03-28T22:59:59.999Z",
        "2026-03-28T23:00:00.000Z",
        "2026-03-29T21:59:59.999Z",
        "2026-03-29T22:00:00.000Z",
        "2026-03-31T22:00:00.000Z",
    ]);
    let groups = |args: &[&str]| {
        let args = [&["--group"], args].concat();
        by_group(&run_in_zone("CET-1CEST,M3.5.0,M10.5.0/3", &args, &trace).lines(), "input_tokens")
    };
    let days =
        json!({"2026-03-28": 1, "2026-03-29": 110, "2026-03-30": 1_000, "2026-04-01": 10_000});
    assert_eq!(groups(&["day"]), days);
    assert_eq!(groups(&["month"]), json!({"2026-03": 1_111, "2026-04": 10_000}));
    for (since, until, input) in [
        ("2026-03-29", "2026-03-30", 110),
        ("2026-03-29T00:00:01", "2026-03-30 00:01", 1_100),
        ("2026-03-28T23:00:00Z", "2026-03-30T06:00:00+08:00", 110),
    ] {
        assert_eq!(groups(&["role", "--since", since, "--until", until]), json!({"main": input}));
    }
}

#[test]
fn a_time_ago_counts_back_from_now_and_leaves_out_what_has_no_time() {
    let ago = |hours: u64| {
        format!("{:.3}", jiff::Timestamp::now() - std::time::Duration::from_secs(hours * 3_600))
    };
    let trace =
        requests_at(&[&ago(400), &ago(100), &ago(2)]) + &jsonl(&[turn(&[], usage(5_000, 0, 0))]);
    for (flag, time, input) in
        [("--since", "5h", 100), ("--since", "7d", 110), ("--until", "1w", 1)]
    {
        assert_eq!(inputs_by(&["role", flag, time], &trace), json!({"main": input}), "{time}");
    }
}

#[test]
fn delegated_usage_is_counted_once_under_its_own_role() {
    let folder = fixture("recordings/0.177.3/subagent-exec");
    let truth: Value =
        serde_json::from_slice(&fs::read(format!("{folder}/truth.json")).unwrap()).unwrap();
    let billed = |is_main: bool| -> u64 {
        let threads = truth["threads"].as_array().unwrap().iter();
        let threads = threads.filter(|thread| thread["parent_thread_id"].is_null() == is_main);
        let turns = threads.flat_map(|thread| thread["turns"].as_array().unwrap());
        turns.map(|turn| turn["usage"]["input_tokens"].as_u64().unwrap()).sum()
    };
    let expected = json!({"main": billed(true), "subagent": billed(false)});
    let exec = format!("{folder}/exec.jsonl");
    let stored = run(&["--sessions", &folder, &exec], "").stdout;
    let rollouts = recorded("0.177.3/subagent-exec", "rollout");
    let [first, second] = [1, 2].map(|place| rollouts[place].to_str().unwrap());
    for inputs in [
        &[&folder[..]][..],
        &["--sessions", &folder, &exec],
        &["-"],
        &["--sessions", &folder, "-"],
        &["-", first, second],
        &[second, "-"],
    ] {
        assert_eq!(inputs_by(&[&["role"], inputs].concat(), &stored), expected, "{inputs:?}");
        let by_origin = summed(&[&["--group", "origin"], inputs].concat(), &stored);
        assert_eq!(sum(&by_origin, "input_tokens"), Some((billed(true) + billed(false)) as f64));
    }
}

#[test]
fn a_usage_error_says_what_would_do() {
    for (args, hint) in [
        (&["--group", "dya"][..], "day, week, month, model"),
        (&["--group", "day,"], "label.KEY"),
        (&["--group", "label."], "label.KEY"),
        (&["--group", "day", "--by", "item"], "together"),
        (&["--since", "7d"], "--group"),
        (&["--by", "request", "--where", "model=m"], "--group"),
        (&["--group", "day", "--where", "orgin=sed"], "origin"),
        (&["--group", "day", "--where", "model"], "KEY=VALUE"),
        (&["--group", "day", "--since", "yesterday"], "2026-01-31"),
        (&["--group", "day", "--until", "2026-02-30"], "2026-01-31"),
        (&["--group", "day", "--since", "99999y"], "2026-01-31"),
        (&["--what-if", "tool_output_token_limit=1"], "--by saving"),
        (&["--by", "saving", "--what-if", "polling=1"], "tool_output_token_limit"),
        (&["--by", "saving", "--what-if", "project_doc_max_bytes=-1"], "SETTING=N"),
        (&["--group", "day", "--where", "project=/srv", "--preview", "0"], "hides the project"),
        (&["diff", "only"], "OLD and NEW"),
    ] {
        let ran = run(args, "");
        assert_eq!(
            (ran.status, ran.stdout.as_str(), ran.stderr.lines().count()),
            (2, "", 1),
            "{args:?}"
        );
        assert!(ran.stderr.contains(hint), "{args:?}: {}", ran.stderr);
    }
}

#[test]
fn no_figure_or_time_is_too_extreme_to_sum() {
    let most = u64::MAX;
    let mut rollout = Rollout::new().model("gpt-6.3-astra").start("a").prompt("go");
    for (step, last) in
        [(most, 0, most), (1, most, 0), (most, most, 1), (0, 0, 5), (most - 1, 1, most)]
            .into_iter()
            .enumerate()
    {
        let id = step.to_string();
        rollout = rollout.command(&id, "cat a").output(&id, &"x".repeat(20_000));
        rollout = rollout.token_count(usage(step as u64 + 1, 0, 0), usage(last.0, last.1, last.2));
    }
    let times = requests_at(&[
        "9999-12-30T22:00:00Z",
        "0000-01-01T00:00:00Z",
        "-009999-01-02T01:59:59Z",
        "never",
    ]);
    let trace = rollout.text() + &times;
    for keys in ["day,month", "origin,path"] {
        assert_eq!(
            sum(&summed(&["--group", keys], &trace), "output_tokens"),
            Some(2.0 * most as f64)
        );
    }
    let limit = format!("model_auto_compact_token_limit={most}");
    assert!(!summed(&["--by", "saving", "--what-if", &limit], &trace).is_empty());
    assert!(!summed(&["--by", "saving"], &trace).is_empty());
    assert!(!summed(&["--by", "item"], &trace).is_empty());
}
