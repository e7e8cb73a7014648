//! The report of many threads, and its bound of 80 lines.

use super::page::*;
use crate::support::Scratch;
use crate::support::build::{Rollout, exec_run, jsonl, turn, usage};
use serde_json::{Value, json};

const RECORDINGS: &str = "tests/fixtures/recordings";

fn one_request(header: Value, model: &str, input: u64) -> String {
    begun(header, model).reply("done").request(input, 0, 0).end().text()
}

#[test]
fn a_folder_reads_the_same_with_any_jobs() {
    for form in [&["--top=40"][..], &["--html"], &["--group=origin,path"], &[]] {
        let page = |jobs| report(&[form, &["--jobs", jobs, RECORDINGS]].concat(), "");
        assert_eq!(page("1"), page("4"));
    }
    let page = report(&["--top", "40", RECORDINGS], "");
    assert_eq!(section(&page, "Costliest tasks").len(), 1 + 40 + 1);
    assert!(!page.contains("Largest items"), "only 0.25.0 lacks requests, and it has no usage");
}

#[test]
fn models_are_named_by_their_share_and_no_path_follows_a_row() {
    let scratch = Scratch::new();
    for n in 1..=20 {
        let (model, input) = if n == 20 { ("zebra".into(), 9000) } else { (format!("a{n}"), n) };
        let header = json!({"id": thread_id(n), "cwd": format!("/{}/app{n}", "deep/".repeat(30))});
        scratch.write(&format!("rollout-{n}.jsonl"), one_request(header, &model, input));
    }
    let page = report(&[&scratch.path("")], "");
    let first_task = format!("{} 2026-01-01 app20 98% 9,000", thread_id(20));
    assert_says(
        &page,
        &["By model zebra 9,000 tokens, a19 19", "/app20 9,000 tokens", &first_task],
    );
    let rows: String = page.lines().filter(|line| !line.starts_with(ARROW)).collect();
    assert_lacks(&rows, &["rollout-", "deep/deep/deep/"]);
}

#[test]
fn a_task_is_charged_for_its_subagents() {
    let scratch = Scratch::new();
    let spawn = json!({"subagent": {"thread_spawn": {"parent_thread_id": thread_id(1)}}});
    for (n, source, input) in [(1, json!("cli"), 1000), (2, spawn, 5000), (3, json!("cli"), 4000)] {
        let header = json!({"id": thread_id(n), "source": source});
        scratch.write(&format!("rollout-{n}.jsonl"), one_request(header, "m", input));
    }
    let rows = format!(
        "{} 2026-01-01 $0.60 60% 6,000 $0.50 {} 2026-01-01 $0.40 40% 4,000",
        thread_id(1),
        thread_id(3)
    );
    assert_says(&priced(&["report", &scratch.path("")], ""), &[&rows, "3 threads"]);
}

/// Every habit and setting would save something, and it compacts, fails and leaves tools open.
fn wasteful(number: u64) -> String {
    let header = json!({"id": thread_id(number), "cwd": format!("/{}{number}", "長".repeat(80))});
    let (mut rollout, mut size) = (begun(header, "m").request(5000, 0, 0), 5000);
    for step in 0..40 {
        let (id, file) = (format!("c{step}"), format!("{}/{}.rs", "長".repeat(60), step % 8));
        let command = if step < 30 { format!("cat {file}") } else { format!("tool{step}") };
        rollout = rollout.command(&id, &command).request(size, size - 1000, 0);
        rollout = rollout.output(&id, &"x".repeat(16_000));
        size += 4000;
    }
    for id in ["w1", "w2", "w3"] {
        let poll = rollout.call(id, "wait_agent", json!({})).request(size, 0, 0);
        rollout = poll.output(id, "not yet");
    }
    let rollout = rollout.record("compacted", json!({"message": "summary"})).request(6000, 0, 0);
    let failed = json!({"type": "task_complete", "error": {"message": "no"}});
    let rollout = rollout.command("lost", &"z".repeat(200)).event(failed);
    let rollout = (0..5).fold(rollout, |it: Rollout, n| {
        it.start(&format!("t{n}")).reply("done").request(6000, 6000, 0).end()
    });
    today(&rollout.wait(80_000).start("z").command("open", &format!("ls {}", "y".repeat(200))))
}

#[test]
fn the_worst_case_fits_80_lines_with_the_money_on_the_first_screen() {
    let scratch = Scratch::new();
    let mut files: Vec<_> =
        (1..=6).map(|n| scratch.write(&format!("rollout-{n}.jsonl"), wasteful(n))).collect();
    let long = "v".repeat(150);
    for n in 0..8 {
        let labels = ["a", "b", "c"].map(|key| format!("--label={key}{long}={n}{long}"));
        let mut events = exec_run("sdk", &[], usage(1000, 0, 1));
        events.extend(exec_run("sdk", &[], usage(3000, 0, 2)));
        events.extend([turn(&[], Value::Null), turn(&[], json!({"input_tokens": 7}))]);
        let lines = call_lines(&labels.each_ref().map(String::as_str), &jsonl(&events));
        files.push(scratch.write(&format!("{n}.json"), lines + "{\"torn\n"));
    }
    let files: Vec<_> = files.iter().map(String::as_str).collect();
    for inputs in [&files[..], &files[..6], &files[..1]] {
        let page = priced(&[&["report"], inputs].concat(), "");
        assert!(page.lines().count() <= 80, "{page}");
        assert!(section(&page, "What to change").len() >= 1 + 2 * 3 + 2, "{page}");
        let first_screen = page.lines().take(24).collect::<Vec<_>>().join("\n");
        assert_says(
            &first_screen,
            &["Cost $", "upper bound", "Where the money went", "cat (reads files) $"],
        );
        assert_says(&page, &["By file", "Costliest", "(^)", "Failed", "awaiting approval"]);
    }
    assert_says(&report(&files[..6], ""), &["y… (since 20", "22:16), and "]);
    let unbounded = priced(&[&["report", "--top=5"], &files[..]].concat(), "");
    assert!(unbounded.lines().count() > 80, "this is not the worst case:\n{unbounded}");
    assert!(report(&[RECORDINGS], "").lines().count() <= 80);
}

/// Each command reads a file of its own, and its output of 100 tokens is sent once.
#[test]
fn the_coarse_tables_stay_exact_when_the_table_of_files_overflows() {
    let scratch = Scratch::new();
    for thread in 0..34 {
        let mut rollout = begun(json!({"id": thread_id(thread), "cwd": "/p"}), "m");
        for file in 0..1000 {
            let program = if file % 4 == 0 { "head" } else { "cat" };
            rollout =
                rollout.command(&format!("c{file}"), &format!("{program} {thread}/{file}.rs"));
        }
        rollout = rollout.request(1000, 0, 0);
        for file in 0..1000 {
            rollout = rollout.output(&format!("c{file}"), &"x".repeat(330));
        }
        let rollout = rollout.reply("done").request(101_000, 1000, 0).end();
        scratch.write(&format!("rollout-{thread}.jsonl"), rollout.text());
    }
    let page = priced(&["report", &scratch.path("")], "");
    assert_says(&page, &["cat (reads files) $255.00 74% 2.55M 25.5k", "head (reads files) $85.00"]);
    assert_says(&section(&page, "By file").join("\n"), &["too many groups"]);
    assert_eq!(page.matches("too many groups").count(), 1, "{page}");
}
