//! `ctxtrace report`: its figures against recorded truth, and its page against hostile text.

use std::fs;

use crate::support::build::{Rollout, THREAD, command_item, exec_run, jsonl, turn, usage};
use crate::support::random::Random;
use crate::support::{Scratch, project, recorded, run_by};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

/// The page of a run that must succeed, checked to be fit for a terminal.
#[track_caller]
fn report(args: &[&str], stdin: &str) -> String {
    let ran = run_by(&[&["report"], args].concat(), stdin, 4096);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    for line in ran.stdout.split('\n') {
        assert!(line.width() <= 100, "too wide: {line}");
        assert!(!line.contains(char::is_control), "{line:?}");
        assert!(!line.contains(['\u{202e}', '\u{2066}', '\u{2028}']), "{line:?}");
    }
    ran.stdout
}

/// Asserts that the page has each phrase, however it is spaced and wrapped.
#[track_caller]
fn assert_says(page: &str, phrases: &[&str]) {
    let words = page.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(words.contains(phrase), "no {phrase:?} in:\n{page}");
    }
}

#[track_caller]
fn section<'a>(page: &'a str, title: &str) -> Vec<&'a str> {
    page.split("\n\n").find(|section| section.starts_with(title)).expect(page).lines().collect()
}

fn call_lines(args: &[&str], stdin: &str) -> String {
    run_by(args, stdin, 4096).stdout
}

fn path(relative: &str) -> String {
    project(relative).to_str().unwrap().into()
}

fn recording(name: &str, prefix: &str) -> String {
    fs::read_to_string(&recorded(name, prefix)[0]).unwrap()
}

/// `make` adds 4,000 tokens, which three requests send. Then `ls` adds 1,000, which two send.
/// The last request comes after an hour, and finds nothing of the 8,000 before it in the cache.
fn two_calls() -> Rollout {
    let first = Rollout::new().start("a").prompt("go").command("c1", "make").request(3000, 0, 0);
    let first = first.output("c1", &"x".repeat(16_000)).command("c2", "ls").request(7000, 3000, 0);
    let first = first.output("c2", &"x".repeat(4000)).reply("done").request(8000, 7000, 0).end();
    first.wait(3600).start("b").reply("done").request(8000, 0, 50).end()
}

#[test]
fn a_rollout_is_explained() {
    assert_says(
        &report(&[], &two_calls().text()),
        &[
            "2 calls, 4 requests, 2026-01-01 00:00 to 01:00 UTC",
            "Input 26,000 tokens: 10,000 cached (38%), 16,000 uncached Output 50 tokens What",
            "sent 3 times, is 46% of the input: make <stdin>:7",
            "50% of the uncached input is cache misses: after a long pause",
            &format!("command output 14.0k 54% {} ", "█".repeat(27)),
            "make 4,000 3 12.0k 46% 7 ls 1,000 2 2,000 7.7% 10",
            "first 3,000 tokens, peak 8,000 of 200k, last 8,000 ▄▇██",
            "1 miss billed 8,000 tokens",
            "likely causes: a pause 8,000",
            "call 1 18.0k 8,000 0 3 2 call 2 8,000 8,000 50 1",
        ],
    );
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
            &[
                &format!("Input {input} tokens: {cached} cached"),
                &format!(") {} uncached Output {} tokens", input - cached, sum("output_tokens")),
            ],
        );
    }
}

#[test]
fn the_sample_fits_a_screen_and_is_the_one_in_the_docs() {
    let page = report(&[], &fs::read_to_string(project("examples/rollout.jsonl")).unwrap());
    assert!(page.lines().count() < 40);
    let docs = fs::read_to_string(project("docs/report.md")).unwrap();
    assert!(docs.contains(&page.replace("<stdin>", "examples/rollout.jsonl")), "{page}");
}

#[test]
fn top_and_preview_apply_and_secrets_stay_hidden() {
    let sample = path("examples/rollout.jsonl");
    let all = report(&["--top", "100", &sample], "");
    assert!(all.contains("PGPASSWORD=[redacted] psql") && !all.contains("plum"));
    let brief = report(&["--top", "2", "--preview", "0", &sample], "");
    assert_eq!(section(&brief, "Costliest items").len(), 3);
    assert_eq!(section(&brief, "Costliest calls").len(), 3);
    assert!(
        !brief.contains("pytest") && !report(&["--top", "0", &sample], "").contains("Costliest")
    );

    let token = format!("ghp_{}", "a1B2".repeat(9));
    let edited = json!({"v": 1, "kind": "call", "model": token, "thread_id": token, "started_at": token,
                        "top_items": [{"type": token, "name": token}, {"preview": format!("echo {token}")}]});
    let page = report(&[], &jsonl(&[edited]));
    assert!(page.contains("echo [redacted]") && !page.contains("a1B2"), "{page}");
}

#[test]
fn call_lines_add_up_to_the_rollouts_report() {
    let sample = fs::read_to_string(project("examples/rollout.jsonl")).unwrap();
    let flags = ["--top", "100", "--preview", "50"];
    let direct = report(&flags, &sample);
    let restored = report(&flags, &call_lines(&flags, &sample));
    for title in ["<stdin>", "Where the input went", "Costliest calls"] {
        assert_eq!(section(&restored, title), section(&direct, title));
    }
    let restored = restored.replace('≥', "");
    for row in section(&direct, "Costliest items") {
        assert_says(&restored, &[&row.split_whitespace().collect::<Vec<_>>().join(" ")]);
    }
    assert_says(&restored, &["Context by call: first 8,341 tokens"]);
}

#[test]
fn an_item_that_a_call_does_not_list_is_a_lower_bound() {
    let third = two_calls().start("c").command("c3", "find").request(8050, 8000, 0);
    let third =
        third.output("c3", &"x".repeat(40_000)).reply("done").request(18_050, 8000, 0).end();
    let page = report(&[], &call_lines(&["--top", "1"], &third.text()));
    assert_says(&page, &["make 4,000 ≥3 ≥12.0k", "sent at least 3 times", "marks a lower bound"]);
    assert!(!report(&[], &call_lines(&["--top", "1"], &two_calls().text())).contains('≥'));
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
            "Input 3,000 tokens: 900 cached (30%), 2,100 uncached",
            "The usage of 1 call is the SDK's own. In a resumed thread that is a running total",
            "The usage of 1 call is inferred",
            &format!("cat big 5,{} 1 3", item.to_string().len() - 5000),
            "Add --sessions",
            "call 2 step=fix 2,000 1,100 20 call 1 step=fix 1,000 1,000 10",
        ],
    );
    for absent in ["request", "Cache", "Context", "Where the input went", "reasoning"] {
        assert!(!page.contains(absent), "{page}");
    }
}

#[test]
fn what_is_unknown_is_never_zero() {
    let page = report(&[], &jsonl(&[turn(&[], Value::Null)]));
    assert!(page.contains("1 call is unknown") && !page.contains('0'), "{page}");
    let turns = [turn(&[], json!({"input_tokens": 7})), turn(&[], usage(5, 1, 2))];
    let phrases = ["12 tokens; how many were cached is unknown", "call 1 7 unknown unknown"];
    assert_says(&report(&[], &jsonl(&turns)), &phrases);
}

#[test]
fn sessions_complete_sdk_calls_and_call_lines_alike() {
    let folder = path("tests/fixtures/recordings/0.177.3/basic");
    let events = recording("0.177.3/basic", "exec");
    let rollout = report(&[], &recording("0.177.3/basic", "rollout"));
    for input in [call_lines(&[], &events), events] {
        let page = report(&["--sessions", &folder], &input);
        assert_eq!(section(&page, "Where the input"), section(&rollout, "Where the input"));
        assert_says(&page, &["7 requests", "b709-4066a1c64c7b.jsonl:"]);
        assert!(!page.contains("--sessions"));
    }
}

#[test]
fn a_wrappers_calls_are_numbered_by_their_place() {
    let line =
        |step, input| call_lines(&["--label", step], &jsonl(&[turn(&[], usage(input, 0, 1))]));
    let page = report(&["--label", "run=7"], &(line("step=plan", 10) + &line("step=fix", 20)));
    assert_says(&page, &["call 2 run=7 step=fix 20 20 1 call 1 run=7 step=plan 10 10 1"]);
}

#[test]
fn compactions_are_marked_and_a_negative_remainder_keeps_its_sign() {
    let rollout = Rollout::new().start("a").prompt("go").request(7000, 0, 0).request(5000, 4000, 0);
    let rollout = rollout.record("compacted", json!({"message": "summary"})).request(7000, 0, 0);
    let page = report(&[], &rollout.end().text());
    assert_says(&page, &["unexplained -2,000 -11%", "1 compaction (^)"]);
    assert_eq!(section(&page, "Context")[1..3], ["  █▆█", "    ^"]);
}

#[test]
fn failures_and_pending_tools_are_listed() {
    let failures = report(&["--top", "2"], &recording("0.177.3/failure", "rollout"));
    assert_says(&failures, &["5 calls (3 failed)", "Failed calls (2 of 3)"]);
    let waiting = Rollout::new().start("a").prompt("go").command("c", "rm -r build");
    let phrase =
        "Tools running or awaiting approval since call line rm -r build 2026-01-01 00:00 1 5";
    assert_says(&report(&[], &waiting.text()), &[phrase]);
    let ended = report(&[], &waiting.end().text());
    assert!(ended.contains("Tools left unanswered") && !ended.contains("approval"));
}

#[test]
fn a_folder_ranks_threads_and_reads_the_same_with_any_jobs() {
    let folder = path("tests/fixtures/recordings");
    let page = report(&["--jobs", "1", "--top", "40", &folder], "");
    assert_eq!(page, report(&["--jobs", "4", "--top", "40", &folder], ""));
    assert_eq!(section(&page, "Costliest threads").len(), 1 + 2 * 40);
    assert!(!page.contains("Largest items"), "only 0.25.0 lacks requests, and it has no usage");
}

#[test]
fn totals_stay_exact_past_every_table() {
    let runs = (1..=1000).flat_map(|n| exec_run(&format!("t{n}"), &[], usage(n, 0, 1)));
    let phrases = ["1,000 threads, 1,000 calls", "Input 500,500 tokens", "output call 1000 1,000"];
    assert_says(&report(&[], &jsonl(&runs.collect::<Vec<_>>())), &phrases);
}

#[test]
fn a_long_path_keeps_its_end_and_wide_text_lines_up() {
    let scratch = Scratch::new();
    let rollout = two_calls().text().replace("make", &"表".repeat(90));
    let file = scratch.write(&format!("{}/\u{1b}[2J/rollout-7.jsonl", "長".repeat(70)), rollout);
    let page = report(&[&file], "");
    assert_says(&page, &["長/\u{fffd}[2J/rollout-7.jsonl:7"]);
    let widths: Vec<_> = section(&page, "Costliest items").iter().map(|row| row.width()).collect();
    assert_eq!(widths, vec![widths[0]; 4]);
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
            _ if random.below(30) == 0 => *value = Value::Null,
            Value::Object(map) => map.values_mut().for_each(|value| edit(value, random)),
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
    let lines = crate::support::parse_lines(&call_lines(&["--label", "k=v"], &text));
    let mut random = Random(7);
    for _ in 0..100 {
        let mut lines = lines.clone();
        for line in &mut lines {
            edit(line, &mut random);
            *line = if line.is_null() { json!({}) } else { line.take() };
            (line["v"], line["kind"]) = (json!(1), json!("call"));
        }
        assert_says(&report(&[], &jsonl(&lines)), &["3 calls"]);
    }
}

#[test]
fn empty_input_is_no_error() {
    assert_eq!(report(&[], ""), "");
    assert_eq!(report(&[], &Rollout::new().text()), "No calls so far.\n");
    let ran = run_by(&["report"], "hello\n", 4096);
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
        ["7 calls (1 failed, 1 open)", "155,613 tokens", "step=analysis", "step=never-started"];
    assert_says(&page, &calls);
    assert_says(
        &page,
        &["seq -f 'row %04g: one apple, two pears' 200", "echo begin; sleep 4; echo end"],
    );
}
