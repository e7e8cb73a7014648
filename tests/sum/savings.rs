//! `--by saving`: against the same work run again, and against sums done by hand.

use std::fs;

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

fn saving(change: &str, args: &[&str], trace: &str) -> Value {
    let savings = summed(&[&["--by", "saving"], args].concat(), trace);
    savings.into_iter().find(|line| line["change"] == change).unwrap_or_default()
}

/// A thread at $8 for a million input tokens, $0.40 if they are cached, and $40 for output.
fn priced() -> Rollout {
    Rollout::new().model("gpt-6.3-astra").start("a")
}

#[test]
fn each_setting_saves_within_a_tenth_of_what_a_second_run_did() {
    for (release, run, setting, value) in [
        ("0.120.0", "output-2000", "tool_output_token_limit", 2_000),
        ("0.177.3", "output-2000", "tool_output_token_limit", 2_000),
        ("0.177.3-direct", "output-2000", "tool_output_token_limit", 2_000),
        ("0.177.3", "compact-50000", "model_auto_compact_token_limit", 50_000),
        ("0.177.3", "doc-4096", "project_doc_max_bytes", 4_096),
    ] {
        let billed = |run: &str| {
            let ledger =
                fs::read_to_string(fixture(&format!("savings/{release}/{run}/ledger.jsonl")));
            let usages = column(&parse_lines(&ledger.unwrap()), "/usage");
            sum(usages.as_array().unwrap(), "input_tokens").unwrap()
        };
        let base = fixture(&format!("savings/{release}/base"));
        let line = saving(setting, &["--what-if", &format!("{setting}={value}"), &base], "");
        let saved = billed("base") - billed(run);
        assert_eq!(line["value"], value);
        assert_near(&line["input_tokens"], saved, saved / 10.0);
    }
}

#[test]
fn savings_come_largest_first_each_with_its_share_of_the_cost() {
    let base = fixture("savings/0.177.3/base");
    let all = sum(&lines(&[&base], ""), "cost_usd").unwrap();
    let savings = lines(&["--by", "saving", &base], "");
    let costs: Vec<_> = savings.iter().map(|line| line["cost_usd"].as_f64().unwrap()).collect();
    assert!(costs.len() >= 3 && costs.is_sorted_by(|a, b| a >= b), "{costs:?}");
    savings
        .iter()
        .zip(costs)
        .for_each(|(line, cost)| assert_near(&line["share"], cost / all, 1e-6));
}

#[test]
fn a_change_that_saves_nothing_has_a_line_only_if_it_was_asked_for() {
    let trace = priced().prompt("hello").request(1_000, 0, 5).end().text();
    assert_eq!(json!(lines(&["--by", "saving"], &trace)), json!([]));
    let asked = ["--what-if", "project_doc_max_bytes=0", "--what-if", "project_doc_max_bytes=9"];
    let nothing = |value| json!({"value": value, "input_tokens": 0, "cost_usd": 0, "share": 0});
    let savings = lines(&[&["--by", "saving"], &asked[..]].concat(), &trace);
    assert_has(&json!(savings), json!([nothing(0), nothing(9)]));
}

#[test]
fn compaction_is_replayed_for_each_thread_by_itself() {
    let sizes = [10_000, 60_000, 61_000, 62_000];
    let trace = sizes.into_iter().fold(priced(), |it, size| it.request(size, 0, 0)).end().text();
    // The second request is paid once more, for a summary, and from there on 42,000 tokens are gone.
    let input = 3 * 42_000 - 60_000;
    let cost = (input as f64 * 8.0 - 8_000.0 * 40.0) / 1e6;
    for threads in [1, 2] {
        let limit = ["--what-if", "model_auto_compact_token_limit=50000"];
        let all: String = (0..threads).map(|n| trace.replace(THREAD, &uuid(n as u64))).collect();
        let line = saving("model_auto_compact_token_limit", &limit, &all);
        assert_eq!(line["input_tokens"], threads * input);
        assert_dollars(&line["cost_usd"], threads as f64 * cost);
    }
}

#[test]
fn a_cache_miss_costs_what_was_paid_above_the_cached_rate() {
    let rollout = priced().request(10_000, 0, 0).request(11_000, 9_984, 0).wait(3_600);
    let trace = rollout.request(12_000, 1_000, 0).request(13_000, 9_000, 0).text();
    let line = saving("cache_misses", &[], &trace);
    assert_has(&line, json!({"value": null, "input_tokens": 13_000, "largest": "idle"}));
    assert_dollars(&line["cost_usd"], 13_000.0 * (8.0 - 0.4) / 1e6);
    let selected = saving("cache_misses", &["--since", "2026-01-01T01:00:06Z"], &trace);
    assert_eq!(selected["input_tokens"], 3_000);
}

#[test]
fn polling_costs_the_requests_that_did_nothing_else() {
    const RUNNING: &str = "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n";
    let write = |it: Rollout, id, chars| {
        it.call(id, "write_stdin", json!({"session_id": 7, "chars": chars}))
    };
    let work = |start: Rollout| {
        let rollout = start.command("a", "cargo test").request(1_000, 0, 10).output("a", RUNNING);
        let rollout = write(rollout, "b", "").request(2_000, 1_000, 10).output("b", RUNNING);
        let rollout = write(rollout, "c", "").request(3_000, 2_000, 10).output("c", RUNNING);
        let rollout = write(rollout, "d", "y\n").request(4_000, 3_000, 10).output("d", RUNNING);
        let rollout = write(rollout, "e", "").command("f", "ls").request(5_000, 4_000, 10);
        rollout.output("e", "").output("f", "").reply("Done.").request(5_000, 5_000, 10).text()
    };
    let line = saving("polling", &[], &work(priced()));
    assert_has(&line, json!({"input_tokens": 5_000, "largest": "cargo test"}));
    assert_dollars(&line["cost_usd"], (2_000.0 * 8.0 + 3_000.0 * 0.4 + 20.0 * 40.0) / 1e6);
    // With no price, the share is of the input.
    let line = saving("polling", &[], &work(Rollout::new().start("a")));
    assert_has(&line, json!({"input_tokens": 5_000, "cost_usd": null, "share": 0.25}));
}

#[test]
fn rereading_costs_the_reads_of_what_the_context_still_holds() {
    // Each output is 1,000 tokens, and the second is sent twice: first as new, then from the cache.
    let rereading = |first: &str, between: fn(Rollout) -> Rollout, second: &str| {
        let text = "x".repeat(3_960);
        let rollout = priced().command("a", first).request(1_000, 0, 0).output("a", &text);
        let rollout = between(rollout.reply("So.").request(2_000, 1_000, 0));
        let rollout = rollout.command("b", second).request(2_000, 2_000, 0).output("b", &text);
        let trace = rollout.reply("So.").request(3_000, 2_000, 0).request(3_000, 3_000, 0).text();
        saving("rereading", &[], &trace)
    };
    let line = rereading("cat a.py", |it| it, "sed -n 5,9p ./a.py");
    assert_has(&line, json!({"input_tokens": 2_000, "largest": "a.py"}));
    assert_dollars(&line["cost_usd"], 1_000.0 * (8.0 + 0.4) / 1e6);

    assert_eq!(rereading("cat a.py", |it| it, "cat b.py"), Value::Null);
    assert_eq!(rereading("sed -n 1,4p a.py", |it| it, "sed -n 5,9p a.py"), Value::Null);
    let changes: [fn(Rollout) -> Rollout; 5] = [
        |it| it.record("compacted", json!({"message": "So far."})),
        |it| it.end().event(json!({"type": "thread_rolled_back", "num_turns": 1})).start("b"),
        |it| it.command("p", "sed -i s/a/b/ a.py").output("p", ""),
        |it| {
            it.command(
                "p",
                "apply_patch <<'E'\n*** Begin Patch\n*** Update File: a.py\n*** End Patch\nE",
            )
            .output("p", "")
        },
        |it| {
            let patch =
                "*** Begin Patch\n*** Update File: b.py\n*** Update File: a.py\n*** End Patch";
            it.call("p", "apply_patch", json!({"input": patch})).output("p", "")
        },
    ];
    for (number, change) in changes.into_iter().enumerate() {
        assert_eq!(rereading("cat a.py", change, "cat a.py"), Value::Null, "change {number}");
    }
}

#[test]
fn calls_with_no_rollout_are_said_to_be_left_out() {
    let ran = run(&["--by", "saving"], jsonl(&[turn(&[], usage(1_000, 0, 1))]));
    assert!(
        ran.status == 0
            && ran.stdout.is_empty()
            && ran.stderr.contains("no rollout was found for 1 call"),
        "{ran:?}"
    );
}

#[test]
fn a_thread_that_starts_large_goes_on_from_a_usual_start_after_a_compaction() {
    let trace =
        (0..3).fold(priced(), |trace, n| trace.reply("ok").request(150_000 + n * 10_000, 0, 0));
    // One request of 150,000 writes the summary, and then three of 40,000, 50,000 and 60,000.
    let saved = saving("model_auto_compact_token_limit", &[], &trace.text());
    assert_eq!(saved["input_tokens"], 480_000 - 150_000 - 150_000);
}

#[test]
fn a_read_that_failed_is_not_held_against_the_next() {
    let failed = "Wall time: 0 seconds\nProcess exited with code 1\nOutput:\nNo such file";
    let rollout = priced().command("a", "cat a.py").request(1_000, 0, 0).output("a", failed);
    let rollout = rollout.command("b", "cat a.py").request(1_020, 1_000, 0);
    let rollout = rollout.output("b", &"x".repeat(4_000)).reply("So.").request(2_020, 1_020, 0);
    assert_eq!(saving("rereading", &[], &rollout.text()), Value::Null);
}

#[test]
fn a_result_that_was_cut_to_the_limit_is_not_cut_again() {
    let cut = |tokens: u64| {
        let rollout = priced().command("a", "make").request(1_000, 0, 0);
        let rollout = rollout.output("a", &"x".repeat(4 * tokens as usize)).reply("So.");
        saving("tool_output_token_limit", &[], &rollout.request(1_000 + tokens, 0, 0).text())
    };
    assert_eq!(cut(2_200), Value::Null);
    assert_near(&cut(3_000)["input_tokens"], 1_000.0, 50.0);
}

#[test]
fn only_the_projects_part_of_agents_md_is_cut() {
    let recorded = fixture("cases/global-agents-md");
    assert_eq!(saving("project_doc_max_bytes", &[&recorded], ""), Value::Null);

    let saved = |heading: &str, parts: &[&str]| {
        let text =
            format!("# AGENTS.md instructions{heading}\n\n<INSTRUCTIONS>\n{}", parts.concat());
        let rollout = priced().message("user", &[&text]).prompt("hello").reply("So.");
        let trace = rollout.request(30_000, 0, 0).text();
        saving("project_doc_max_bytes", &[], &trace)["input_tokens"].clone()
    };
    // This is 4,300 bytes, or 1,000 tokens, over the limit.
    let long = &"x".repeat(8_192 + 4_300);
    let separator = "\n\n--- project-doc ---\n\n";
    assert_near(&saved(" for /app", &[long]), 1_000.0, 2.0);
    assert_near(&saved(" for /app", &[long, separator, long]), 1_000.0, 2.0);
    assert_eq!(saved(" for /app", &[long, separator, "Short."]), Value::Null);
    assert_eq!(saved("", &[long]), Value::Null);
    let skills = "Short.\n\n## Skills\nA skill is a set of local instructions";
    assert_eq!(saved(" for /app", &[skills, long]), Value::Null);
}

/// Two requests of 100,000 uncached tokens to gpt-5.5, for $1.25 at priority and $0.50 at default.
fn in_two_tiers() -> String {
    let rollout = Rollout::new().model("gpt-5.5").tier(Some("priority")).exchange("a", 100_000);
    rollout.tier(Some("default")).exchange("b", 100_000).text()
}

#[test]
fn the_default_tier_is_tried_unasked_after_a_dearer_one() {
    let line = saving("service_tier", &[], &in_two_tiers());
    assert_has(&line, json!({"value": "default", "input_tokens": 0, "cost_usd": 0.75}));
    for tier in [None, Some("flex")] {
        let trace = Rollout::new().model("gpt-5.5").tier(tier).exchange("a", 100_000).text();
        assert_eq!(saving("service_tier", &[], &trace), Value::Null);
    }
}

#[test]
fn another_model_or_tier_prices_the_same_requests_again() {
    // A million tokens cost $2.50 in gpt-5.5's flex tier. At gpt-5.4 they cost $5 and $2.50.
    for (change, name, saved) in [
        ("service_tier", "flex", 1.75 - 0.5),
        ("service_tier", "fast", 1.75 - 2.5),
        ("model", "gpt-5.4", 1.75 - 0.75),
        ("model", "gpt-5.5", 0.0),
    ] {
        let line = saving(change, &["--what-if", &format!("{change}={name}")], &in_two_tiers());
        assert_eq!(line["value"], name);
        assert_dollars(&line["cost_usd"], saved);
    }
}

#[test]
fn a_model_or_tier_with_no_price_is_an_error() {
    for what_if in ["model=homemade", "service_tier=flux"] {
        for view in ["--by=saving", "report"] {
            let ran = run(&[view, "--what-if", what_if], in_two_tiers());
            assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
            assert!(ran.stderr.contains(&format!("no price for {what_if}")), "{ran:?}");
        }
    }
}

#[test]
fn each_cause_of_a_miss_is_advised_on_with_its_own_amount() {
    let rollout = priced().request(50_000, 0, 0).wait(3_600).request(50_000, 0, 0);
    let trace = rollout.request(50_000, 25_000, 0).text();
    let page = run(&["report"], &trace).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    // A million missed tokens cost $7.60 more than cached ones.
    for advice in ["misses after a pause $0.38", "misses of unknown cause $0.19"] {
        assert!(page.contains(advice), "{page}");
    }
    assert_dollars(&saving("cache_misses", &[], &trace)["cost_usd"], 0.57);
}

#[test]
fn the_advice_names_the_config_file_in_codex_home() {
    let scratch = Scratch::new();
    let trace = scratch.write("trace.jsonl", in_two_tiers());
    let ran = program().args(["report", &trace]).env("CODEX_HOME", "/srv/agent").output().unwrap();
    let page = String::from_utf8(ran.stdout).unwrap();
    assert!(page.contains(r#"codex -c service_tier="default""#), "{page}");
    assert!(page.contains("first line of /srv/agent/config.toml"), "{page}");
}
