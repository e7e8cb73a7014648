//! The text of `ctxtrace diff`.

use super::page::*;
use crate::support::Scratch;
use crate::support::build::{THREAD, jsonl, turn, usage};
use serde_json::{Value, json};

fn diff(args: &[&str], old: &str, new: &str) -> String {
    let scratch = Scratch::new();
    priced(&[&["diff", &scratch.write("old", old), &scratch.write("new", new)], args].concat(), "")
}

fn steps(run: &str, steps: &[(&str, u64)]) -> String {
    let line = |(step, input): &(&str, u64)| {
        let labels = [format!("step={step}"), format!("run={run}")];
        let turn = jsonl(&[turn(&[], usage(*input, 0, 10))]);
        call_lines(&["--label", &labels[0], "--label", &labels[1], "--label=app=x"], &turn)
    };
    steps.iter().map(line).collect()
}

/// Each command prints so many tokens, which one request sends as new.
fn commands(commands: &[(&str, u64)]) -> String {
    let mut rollout = begun(json!({"id": THREAD, "cwd": "/p"}), "m");
    rollout = commands.iter().fold(rollout, |it, (text, _)| it.command(text, text));
    rollout = commands.iter().fold(rollout.request(1000, 0, 0), |it, (text, tokens)| {
        it.output(text, &"x".repeat(4 * *tokens as usize))
    });
    let input = 1000 + commands.iter().map(|it| it.1).sum::<u64>();
    rollout.reply("done").request(input, 1000, 0).end().text()
}

#[test]
fn a_step_that_grew_shows_though_the_total_fell() {
    let old = steps("1", &[("analyse", 8000), ("tidy", 1000), ("lint", 500)]);
    let page = diff(&[], &old, &steps("2", &[("analyse", 6000), ("tidy", 1500), ("sign", 100)]));
    assert_says(
        &page,
        &[
            "Total 9,500 7,600 -20% -20% By label.step analyse 8,000 6,000 -25%",
            "tidy 1,000 1,500 +50%",
            "lint 500 0 gone",
            "sign 0 100 new",
            "Output old 30, new 30 (0%)",
            "In OLD, no rollout was found for 3 calls",
        ],
    );
    assert_lacks(&page, &["label.run", "label.app", "By category", "$"]);
}

#[test]
fn rollouts_are_compared_by_category_origin_and_path() {
    let old = commands(&[("cat a.rs", 4000), ("make", 2000), ("ls", 100), ("date", 500)]);
    let new = commands(&[("cat a.rs", 1000), ("make", 3000), ("tree", 200), ("date", 500)]);
    let page = diff(&["--top=2"], &old, &new);
    assert_says(
        &page,
        &[
            "Total 8,600 6,700 -22% $0.77 $0.58 -25%",
            "By category (estimated) command_output 6,600 4,700 -29% $0.66 $0.47 -29%",
            // Results that arrive together share the measured rise, so their tokens are not exact.
            "By origin (estimated) cat",
            "$0.40 $0.10 -75% make",
            "$0.20 $0.30",
            "more; new: tree; gone: ls By path (estimated) a.rs",
        ],
    );
    assert_lacks(&page, &["date", "--sessions"]);
    assert_says(
        &diff(&["--group=origin", "--top=1"], &old, &new),
        &["cat", "make", "ls", "tree", "date"],
    );
}

#[test]
fn it_shows_only_what_both_sides_can_tell() {
    let [old, new] = [2000, 3000].map(|tokens| commands(&[("make", tokens)]));
    let page = diff(&[], &call_lines(&[], &old), &new);
    assert_says(&page, &["command_output 2,000 3,000 +50%", "origins and files are partial"]);
    assert_says(&page, &["By origin (estimated) make 2,000 3,000 +50%?"]);
    assert_lacks(&page, &["new?", "gone"]);
    assert_says(&diff(&[], "", &new), &["OLD has no calls."]);
}

#[test]
fn a_change_across_a_gap_is_shown_and_marked_and_only_the_gate_refuses_it() {
    let old = steps("1", &[("tidy", 2000)]);
    let new = steps("1", &[("tidy", 1000)]) + &jsonl(&[turn(&[], Value::Null)]);
    let phrases = ["Total 2,000 1,000 -50%? -50%?", "? marks", "In NEW, the sums leave out 1 call"];
    assert_says(&diff(&[], &old, &new), &phrases);
    let scratch = Scratch::new();
    let gated =
        ran(&["diff", "--max=change.input_tokens=0", &scratch.write("old", old), "-"], &new);
    assert_eq!(gated.status, 1);
    assert_says(&gated.stdout, &phrases);
}

#[test]
fn two_weeks_are_compared_in_all_and_per_call() {
    let first = begun(json!({"id": THREAD}), "m").request(1000, 0, 0).end();
    let rollout = first.wait(7 * 86_400).exchange("b", 1500).exchange("c", 1500);
    let weeks = ["diff", "--old=week=2026-W01", "--new=week=2026-w02", "-"];
    let phrases = [
        "OLD week=2026-W01, NEW week=2026-w02",
        "per call Total 1,000 3,000 +200% $0.100 $0.300 +200% +50%",
        "Calls old 1, new 2 (input per call +50%)",
    ];
    assert_says(&priced(&weeks, &rollout.text()), &phrases);
}
