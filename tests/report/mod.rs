//! The pages: their figures against recorded truth, and their layout against hostile text.

mod diff;
mod drill;
mod folder;
mod html;
mod markdown;
mod now;
mod page;
mod quota;
mod terminal;

use std::fs;

use crate::support::build::{Rollout, THREAD, command_item, exec_run, jsonl, turn, usage};
use crate::support::random::Random;
use crate::support::{Scratch, parse_lines, project, recorded};
use page::*;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

const SAMPLE: &str = "examples/rollout.jsonl";

#[test]
fn a_rollout_is_explained() {
    assert_says(
        &priced(&["report"], &two_calls().text()),
        &[
            "<stdin>, 2026-01-01 00:00 to 01:00 UTC",
            // 16,000 new, 10,000 cached and 50 of output: $1.60, $0.10 and $0.05.
            "Cost $1.75 at your prices Tokens 26,000 input (38% cached), 50 output",
            "2 calls, 4 requests",
            // 8,000 tokens at 90 dollars a million above the cached rate.
            "saves up to share Avoid cache misses after a pause $0.72 41%",
            "codex -c tool_output_token_limit=2000",
            "Cuts long results, above all of make.",
            "first line of ~/.codex/config.toml",
            "Each is an upper bound",
            // `make` is sent twice as new and once from the cache, and `ls` twice as new.
            "by origin (estimated) cost share input items make (builds) $0.84 48% 12.0k 1",
            "ls (lists files) $0.20 11% 2,000 1",
            "make $0.84 48% 12.0k 4,000 3 8",
            "ls $0.20 11% 2,000 1,000 2 11",
            "call 1 2026-01-01 00:00 $0.90 18.0k 0 3 2 call 2 2026-01-01 01:00 $0.85 8,000 50 1",
            "1 miss billed 8,000 tokens",
            "first 3,000 tokens, peak 8,000 of 200k, last 8,000 ▄▇██",
        ],
    );
}

#[test]
fn where_nothing_is_priced_it_speaks_in_tokens() {
    let page = report(&[], &two_calls().text());
    assert_says(&page, &["Cost unknown", "Where the input went", "make (builds) 46% 12.0k"]);
    assert!(section(&page, "What to change")[1].contains(" tokens "));
    assert_lacks(&page, &["$", "Avoid cache misses"]);
}

#[test]
fn advice_and_items_name_the_tool_and_the_file() {
    let rules = format!(
        "# AGENTS.md instructions for /p\n\n<INSTRUCTIONS>\n{}\n</INSTRUCTIONS>",
        "x".repeat(32_000)
    );
    let rollout = begun(json!({"id": THREAD}), "m").message("user", &[&rules]);
    let rollout = rollout.call("c", "lookup_pears", json!({})).request(9000, 0, 0);
    let rollout = rollout.output("c", &"x".repeat(36_000)).reply("done").request(18_000, 9000, 0);
    let page = priced(&["report"], &rollout.end().text());
    assert_says(
        &page,
        &["above all of lookup_pears.", "project_doc_max_bytes=8192", "project's AGENTS.md"],
    );
    assert_lacks(&page, &["tool call", "agents_md"]);
}

#[test]
fn every_value_that_is_asked_for_is_shown() {
    let values = [1000, 3000, 90_000].map(|it| format!("--what-if=tool_output_token_limit={it}"));
    let page =
        priced(&["report", "--top=1", &values[0], &values[1], &values[2]], &two_calls().text());
    assert_says(&page, &["limit=1000 $", "limit=3000 $", "limit=90000 $0.00 0% Do not set"]);
}

#[test]
fn a_selection_is_declared_and_counts_only_its_own_requests() {
    let text = two_calls().text();
    let page = priced(&["report", "--since", "2026-01-01T00:30:00Z"], &text);
    assert_says(&page, &["$0.85 at", "1 call, 1 request Note only what is selected is counted"]);
    for args in [&["--since=2027-01-01"][..], &["--where=model=x", "--group=day"]] {
        assert_says(&report(args, &text), &["No request is selected"]);
    }
}

#[test]
fn groups_have_a_total_and_one_number_of_decimals() {
    let page = priced(&["report", "--group", "origin"], &two_calls().text());
    assert_says(&page, &["make $0.84 48% 12,000", "total $1.75 100% 26,000 50", "an estimate"]);
    for amount in report(&["--group", "origin", SAMPLE], "").split('$').skip(1) {
        assert_eq!(amount.find(' '), Some("0.00".len()), "{amount}");
    }
}

#[test]
fn a_file_that_breaks_off_is_reported_as_far_as_it_goes() {
    let packed = fs::read(&recorded("0.177.3/compressed", "rollout")[0]).unwrap();
    let scratch = Scratch::new();
    let file = scratch.write("cut.jsonl.zst", [&packed[..], &packed[..40]].concat());
    let ran = ran(&["report", &file], "");
    assert_eq!(ran.status, 2);
    assert_says(&ran.stdout, &["Cost $", "leave out what could not be read"]);
}

#[test]
fn totals_are_those_that_the_server_billed() {
    for name in ["0.177.3/basic", "0.177.3/resume", "0.177.3/failure", "0.63.0/multi-turn"] {
        let truth: Value = serde_json::from_str(&recording(name, "truth")).unwrap();
        let turns = truth["threads"][0]["turns"].as_array().unwrap();
        let sum = |key| turns.iter().filter_map(|turn| turn["usage"][key].as_u64()).sum::<u64>();
        let (input, cached) = (sum("input_tokens"), sum("cached_input_tokens"));
        assert_says(
            &report(&[], &recording(name, "rollout")).replace(',', ""),
            &[&format!(
                "Tokens {input} input ({:.0}% cached) {} output",
                100.0 * cached as f64 / input as f64,
                sum("output_tokens")
            )],
        );
    }
}

#[test]
fn top_and_preview_apply_and_secrets_stay_hidden() {
    let all = report(&["--top", "100", SAMPLE], "");
    assert!(all.contains("PGPASSWORD=[redacted] psql") && !all.contains("plum"));
    let brief = report(&["--top", "2", "--preview", "0", SAMPLE], "");
    // Each has a heading and a command too.
    assert_eq!(section(&brief, "Costliest items").len(), 4);
    assert_eq!(section(&brief, "Costliest calls").len(), 4);
    assert_lacks(&brief, &["pytest -v", "invoices"]);
    assert_lacks(&report(&["--top", "0", SAMPLE], ""), &["Costliest", "Where", "What to change"]);

    let token = format!("ghp_{}", "a1B2".repeat(9));
    let edited = json!({"v": 1, "kind": "call", "model": token, "thread_id": token, "started_at": token,
                        "top_items": [{"type": token, "name": token}, {"preview": format!("echo {token}")}]});
    let page = report(&[], &jsonl(&[edited]));
    assert!(page.contains("echo [redacted]") && !page.contains("a1B2"), "{page}");
}

#[test]
fn call_lines_add_up_to_the_rollouts_report() {
    let sample = fs::read_to_string(project(SAMPLE)).unwrap();
    let flags = ["--top", "100", "--preview", "50"];
    let direct = report(&flags, &sample);
    let restored = report(&flags, &call_lines(&flags, &sample));
    let [own, stored] = [&direct, &restored].map(|page| section(page, "<stdin>"));
    let (cost, _) = own[1].split_once(" at ").unwrap();
    assert_eq!(stored, [own[0], &format!("{cost} as stored with the calls"), own[2], own[3]]);
    assert_eq!(section(&restored, "Costliest calls"), section(&direct, "Costliest calls"));
    // A stored line knows the tokens of its items, but not what they cost.
    assert_says(&direct, &["147k 9,801 15 14"]);
    assert_says(
        &restored,
        &["pytest -v ≥147k 9,801 ≥15 14", "Context first 8,341 tokens", "no rollout"],
    );
}

#[test]
fn an_item_that_a_call_does_not_list_is_a_lower_bound() {
    let third = two_calls().start("c").command("c3", "find").request(8050, 8000, 0);
    let third =
        third.output("c3", &"x".repeat(40_000)).reply("done").request(18_050, 8000, 0).end();
    let page = report(&[], &call_lines(&["--top", "1"], &third.text()));
    assert_says(&page, &["≥12.0k 4,000 ≥3", "marks a lower bound"]);
    assert_lacks(&report(&[], &third.text()), &["≥"]);
}

#[test]
fn absurd_items_of_a_stored_line_do_not_wrap_their_sum() {
    let item = json!({"line": 1, "tokens": 1e23, "times_sent": u64::MAX});
    let context = json!({"top": [item, item]});
    let line = json!({"v": 1, "kind": "call", "usage": usage(5, 0, 1), "context": context});
    // Each of the two counts as 2^80, the most that a stored line can state.
    assert_says(&report(&[], &jsonl(&[line])), &["2.42e24"]);
}

#[test]
fn sdk_input_is_ranked_by_bytes_and_its_usage_is_qualified() {
    let item = command_item("i", "cat big", &"x".repeat(5000));
    let mut events = exec_run(THREAD, std::slice::from_ref(&item), usage(1000, 0, 10));
    events.extend(exec_run(THREAD, &[], usage(3000, 900, 30)));
    let page = report(&["--label", "step=fix"], &jsonl(&events));
    assert_says(
        &page,
        &[
            "Tokens 3,000 input (30% cached), 30 output",
            "the usage of 1 call is the SDK's own, which counts a resumed thread's earlier calls",
            "the usage of 1 call is inferred",
            &format!("cat big 5,{} 1 3", item.to_string().len() - 5000),
            "no rollout was found for 2 calls",
            "call 2 step=fix 2,000 20 call 1 step=fix 1,000 10",
        ],
    );
    assert_lacks(&page, &["request", "Cache", "Context", "Where the input went", "$"]);
}

#[test]
fn what_is_unknown_is_never_zero() {
    let page = report(&[], &jsonl(&[turn(&[], Value::Null)]));
    assert_says(&page, &["leave out 1 call with no recorded usage"]);
    assert_lacks(&page, &["0"]);
    let page = report(&[], &jsonl(&[turn(&[], json!({"input_tokens": 7}))]));
    assert_says(&page, &["7 input (how many were cached is unknown), unknown output"]);
}

#[test]
fn one_call_with_no_cached_counter_does_not_hide_the_rest() {
    let turns = [turn(&[], json!({"input_tokens": 7})), turn(&[], usage(5000, 4000, 2))];
    let phrases = ["5,007 input (80% cached, leaving out 7 that do not say)", "call 1 7 unknown"];
    assert_says(&report(&[], &jsonl(&turns)), &phrases);
}

#[test]
fn sessions_complete_sdk_calls_and_call_lines_alike() {
    let folder = "tests/fixtures/recordings/0.177.3/basic";
    let events = recording("0.177.3/basic", "exec");
    let rollout = report(&[], &recording("0.177.3/basic", "rollout"));
    for input in [call_lines(&[], &events), events] {
        let page = report(&["--sessions", folder], &input);
        assert_eq!(section(&page, "Where the money"), section(&rollout, "Where the money"));
        assert_says(&page, &["7 requests", "b709-4066a1c64c7b.jsonl"]);
        assert_lacks(&page, &["no rollout"]);
    }
}

#[test]
fn a_wrappers_calls_are_numbered_by_their_place() {
    let line =
        |step, input| call_lines(&["--label", step], &jsonl(&[turn(&[], usage(input, 0, 1))]));
    let page = report(&["--label", "run=7"], &(line("step=plan", 10) + &line("step=fix", 20)));
    assert_says(&page, &["call 2 run=7 step=fix 20 1 call 1 run=7 step=plan 10 1"]);
}

#[test]
fn compactions_are_marked_and_a_negative_remainder_keeps_its_sign() {
    let rollout = Rollout::new().start("a").prompt("go").request(7000, 0, 0).request(5000, 4000, 0);
    let rollout = rollout.record("compacted", json!({"message": "summary"})).request(7000, 0, 0);
    let page = report(&[], &rollout.end().text());
    assert_says(&page, &["unexplained -11% -2,000", "1 compaction (^)"]);
    assert_eq!(section(&page, "Cache")[2..], ["  █▆█", "    ^"]);
}

#[test]
fn failures_and_pending_tools_are_listed() {
    let failures = report(&["--top", "2"], &recording("0.177.3/failure", "rollout"));
    assert_says(
        &failures,
        &[
            "5 calls (3 failed)",
            "Failed call 4 (context_window_exceeded), call 3 (internal_server_error), and 1 more",
        ],
    );
    let waiting = Rollout::new().start("a").prompt("go").command("c", "rm -r build");
    let page = report(&[], &today(&waiting.clone().wait(86_000).command("d", "make")));
    assert_says(&page, &["Running or awaiting approval make (since 20"]);
    for text in [waiting.text().replace("2026", "2020"), today(&waiting.end())] {
        let page = report(&[], &text);
        assert_says(&page, &["Left unanswered rm -r build (since 20"]);
        assert_lacks(&page, &["approval"]);
    }
}

#[test]
fn totals_stay_exact_past_every_table() {
    let runs = (1..=1000).flat_map(|n| exec_run(&format!("t{n}"), &[], usage(n, 0, 1)));
    let phrases = ["1,000 threads, 1,000 calls", "Tokens 500,500 input", "input t1000 0.2% 1,000"];
    assert_says(&report(&[], &jsonl(&runs.collect::<Vec<_>>())), &phrases);
}

#[test]
fn a_long_path_keeps_its_end_and_wide_text_lines_up() {
    let scratch = Scratch::new();
    let rollout = two_calls().text().replace("make", &"表".repeat(90));
    let file = scratch.write(&format!("{}/\u{1b}[2J/rollout-7.jsonl", "長".repeat(70)), rollout);
    let page = report(&[&file], "");
    assert_says(&page, &["…/\u{fffd}[2J/rollout-7.jsonl, 2026"]);
    let widths: Vec<_> = section(&page, "Costliest items").iter().map(|row| row.width()).collect();
    assert_eq!(widths[..4], [widths[0]; 4]);
}

#[test]
fn no_edit_of_a_call_line_breaks_the_page() {
    fn edit(value: &mut Value, random: &mut Random) {
        let pieces = [
            "\u{1b}[31m",
            "\r\n\t",
            "\u{9b}",
            "\u{202e}\u{2066}\u{2028}",
            "表",
            "e\u{301}",
            "👩‍👩‍👧",
            "❤️",
            "a, ",
        ];
        match value {
            Value::Object(map) => {
                // A line with a field of the wrong type is skipped, and would test nothing here.
                let fixed = ["kind", "v", "source", "status", "role", "usage_basis", "category"];
                let optional =
                    "model thread_id cost_usd usage context cache started_at preview origin file";
                for (key, value) in map.iter_mut().filter(|(key, _)| !fixed.contains(&key.as_str()))
                {
                    if optional.split(' ').any(|it| it == key) && random.below(10) == 0 {
                        *value = Value::Null;
                    }
                    edit(value, random);
                }
            }
            Value::Array(list) => list.iter_mut().for_each(|value| edit(value, random)),
            Value::Number(_) => *value = random.pick(&[0, 1, u32::MAX.into(), i64::MAX]).into(),
            _ if !value.is_string() || random.below(2) == 0 => {}
            _ => {
                *value =
                    (0..random.below(90)).map(|_| random.pick(&pieces)).collect::<String>().into()
            }
        }
    }
    let text = two_calls().start("c").command("c3", "sleep 9").text();
    let lines = parse_lines(&call_lines(&["--label", "k=v"], &text));
    let mut random = Random(7);
    for _ in 0..100 {
        let mut lines = lines.clone();
        for line in &mut lines {
            edit(line, &mut random);
        }
        assert_says(&report(&["--strict"], &jsonl(&lines)), &["Read "]);
        assert_lacks(&report(&["--html"], &jsonl(&lines)), &["NaN", "inf%", ":inf"]);
    }
}

#[test]
fn empty_input_is_no_error() {
    for input in [String::new(), Rollout::new().text()] {
        assert_eq!(report(&[], &input), "<stdin>\nNo calls so far.\n");
    }
    let ran = ran(&["report"], "hello\n");
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
}

/// The fixture is frozen. Every later release must read all of it.
#[test]
fn a_context_trace_of_format_1_opens_whole() {
    let page = report(
        &["--strict", project("tests/fixtures/context-trace-v1.json").to_str().unwrap()],
        "",
    );
    // The tokens are those billed in `sdk-two-calls`, `resume` and the first request of `approval`.
    let calls =
        ["7 calls (1 failed, 1 open)", "155,613 input", "step=analysis", "step=never-started"];
    assert_says(&page, &calls);
    // Its contexts and its items are read too.
    assert_says(&page, &["by category", "command output", "peak 14.6k of 258k"]);
    let file = fs::read_to_string(project("tests/fixtures/context-trace-v1.json")).unwrap();
    let alone: String = file.lines().map(|line| report(&["--strict"], line)).collect();
    assert_says(&alone, &["seq -f [redacted] 200", "echo [redacted]; sleep 4; echo "]);
}
