//! `ctxtrace now`: which thread it takes, and what it says of it.

use std::fs;

use super::page::*;
use crate::support::Scratch;
use crate::support::build::{THREAD, exec_run, jsonl, usage};
use serde_json::{Value, json};

/// The name of thread `number` says that it began in that hour.
fn write(home: &Scratch, number: u64, project: &str, source: Value, minutes_ago: u64) {
    let id = thread_id(number);
    fs::create_dir_all(home.0.join(project)).unwrap();
    let folder = fs::canonicalize(home.0.join(project)).unwrap();
    let rollout = begun(json!({"id": id, "cwd": folder, "source": source}), "m");
    let rollout = rollout.wait(60 * (100 - minutes_ago)).request(900, 0, 0);
    home.write(
        &format!("sessions/rollout-2026-01-01T{number:02}-00-00-{id}.jsonl"),
        rollout.text(),
    );
}

fn home() -> Scratch {
    let home = Scratch::new();
    let spawn = json!({"subagent": {"thread_spawn": {"parent_thread_id": thread_id(1)}}});
    write(&home, 1, "app", json!("cli"), 20);
    write(&home, 2, "site", json!("cli"), 10);
    write(&home, 3, "app", json!("cli"), 30);
    write(&home, 4, "app", spawn, 1);
    home
}

#[test]
fn it_takes_the_main_thread_last_written_to_in_this_project_or_else_in_any() {
    let home = home();
    for (folder, expected) in [("app", 1), ("app/src", 1), ("site", 2), ("application", 2)] {
        fs::create_dir_all(home.0.join(folder)).unwrap();
        let page = checked(outcome(command(&home, &["now"]).current_dir(home.0.join(folder))));
        assert_says(&page, &[&format!("Thread {}", thread_id(expected)), "can be minutes late"]);
    }
}

#[test]
fn a_session_in_this_folder_comes_before_a_later_one_above_it() {
    let home = home();
    write(&home, 5, "app/web", json!("cli"), 60);
    let page = checked(outcome(command(&home, &["now"]).current_dir(home.0.join("app/web"))));
    assert_says(&page, &[&format!("Thread {}", thread_id(5))]);
}

#[test]
fn the_next_request_is_priced_at_the_model_that_will_get_it() {
    let page = priced(&["now", "-"], &two_calls().start("c").model("unlisted").text());
    assert_says(&page, &["$1.75 so far", "at an unknown price"]);
}

#[test]
fn a_thread_id_names_any_thread() {
    let home = home();
    for id in [3, 4].map(thread_id) {
        let page = checked(outcome(&mut command(&home, &["now", &id])));
        assert_says(&page, &[&format!("Thread {id}")]);
    }
    for (home, args) in [(home, &["now", "nobody"][..]), (Scratch::new(), &["now"])] {
        let ran = outcome(&mut command(&home, args));
        assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
        assert_says(&ran.stderr, &["can be minutes late"]);
    }
}

#[test]
fn it_shows_the_size_the_items_and_the_price_of_the_next_request() {
    assert_says(
        &priced(&["now", "-"], &two_calls().text()),
        &[
            "request 4 at 2026-01-01 01:00",
            "$1.75 so far",
            // 200,000 is 95% of the model's window, and Codex compacts at 90% of that.
            "Context 8,000 tokens, 4.2% of the 189k or so",
            // The last request's 8,000 tokens, and its 50 of output, which are new.
            "about 8,050 input tokens: $0.09 with the cache, $0.81 without",
            "make 4,000 50% 3 8 ls 1,000 13% 2 11",
            "command output 5,000",
        ],
    );
    assert_says(&checked(ran(&["now", "-"], &two_calls().text())), &["at an unknown price"]);
}

#[test]
fn what_was_compacted_away_is_not_shown() {
    let compacted = two_calls().start("c").record("compacted", json!({"message": "summary"}));
    let page = priced(&["now", "-"], &compacted.text());
    assert_says(&page, &["Next smaller: the context has been compacted"]);
    assert_lacks(&page, &["make"]);
    let later = compacted.command("c3", "pwd").request(3100, 0, 0).output("c3", &"x".repeat(800));
    let later = later.reply("done").request(3300, 3100, 0).text();
    let page = priced(&["now", "-"], &later);
    assert_says(&page, &["pwd 200"]);
    assert_lacks(&page, &["make"]);
    assert_says(&report(&[], &later), &["12.0k 4,000 3"]);
}

#[test]
fn a_running_tool_is_shown_below_all_that_stays() {
    let waiting = two_calls().start("c").command("c3", "sleep 90");
    let page = priced(&["now", "-"], &waiting.text());
    let last = page.lines().last().unwrap();
    assert_says(last, &["running or awaiting approval since 2026-01-01 01:00: sleep 90"]);
    for ended in [waiting.clone().output("c3", ""), waiting.end()] {
        assert_lacks(&priced(&["now", "-"], &ended.text()), &["running"]);
    }
}

#[test]
fn it_says_why_it_has_no_request_to_show() {
    for text in [String::new(), begun(json!({"id": THREAD}), "m").text()] {
        assert_says(&priced(&["now", "-"], &text), &["no request has been recorded yet"]);
    }
    let events = jsonl(&exec_run(THREAD, &[], usage(9, 0, 1)));
    assert_says(&priced(&["now", "-"], &events), &["only a rollout records requests"]);
}

#[test]
fn a_stored_window_of_any_length_is_shown() {
    let reading = json!({
        "limit": "codex",
        "window_minutes": 9_000_000_000_000_000_000u64,
        "used_percent": 42,
        "resets_at": "2026-01-01T00:00:00Z",
    });
    let line = json!({"v": 1, "kind": "call", "call": 1, "thread_id": THREAD, "quota": [reading]});
    assert_says(&checked(ran(&["now", "-"], &jsonl(&[line]))), &["was 42% used"]);
}
