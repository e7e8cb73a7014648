//! `--by window`, against a recorded meter whose true state is known.

use std::fs;

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

/// 2026-01-01T05:00:00Z.
const RESET: u64 = 1_767_243_600;

fn rollouts() -> Vec<String> {
    let entries = fs::read_dir(fixture("cases/quota")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path().to_str().unwrap().to_owned());
    paths.filter(|path| path.contains("rollout-")).collect()
}

/// Adds a request of $0.05 whose response brought this reading of the five-hour meter.
fn at_level(rollout: Rollout, percent: u64, resets_at: u64) -> Rollout {
    let mut rollout = rollout.request(10_000, 0, 0);
    let window = json!({"used_percent": percent, "window_minutes": 300, "resets_at": resets_at});
    rollout.records.last_mut().unwrap()["payload"]["rate_limits"] =
        json!({"primary": window, "plan_type": "plus"});
    rollout
}

fn windows_of(levels: impl IntoIterator<Item = u64>, model: &str) -> Vec<Value> {
    let start = Rollout::new().model(model).start("a");
    let rollout =
        levels.into_iter().fold(start, |it, level| at_level(it, level, RESET + level % 50));
    summed(&["--by", "window"], rollout.end().text())
}

#[test]
fn the_recorded_meter_is_explained_in_any_order_of_the_files() {
    let truth: Value =
        serde_json::from_slice(&fs::read(fixture("cases/quota/quota.json")).unwrap()).unwrap();
    let number = |value: &Value| value.as_f64().unwrap();
    let paths = rollouts();
    let [first, second] = [[0, 1, 2], [2, 0, 1]].map(|order| {
        summed(&[&["--by", "window"][..], &order.map(|it| paths[it].as_str())].concat(), "")
    });
    assert_eq!(first, second);
    let window = &first[0];
    assert_has(
        window,
        json!({"window_minutes": 300, "resets_at": "2026-12-29T17:12:37Z", "first_percent": 5, "used_percent": 100}),
    );
    let (rate, unseen) = (number(&truth["usd_per_percent"]), number(&truth["unseen_percent"]));
    assert_near(&window["usd_per_percent"], rate, rate * 0.05);
    assert_near(&window["unseen_percent"], unseen, unseen * 0.1);
    // The last task went on past 100, where the meter stops.
    let by_thread = truth["percent_by_thread"].as_object().unwrap();
    let past_full =
        number(&truth["first_percent"]) + unseen + by_thread.values().map(number).sum::<f64>()
            - 100.0;
    assert_eq!(window["tasks"].as_array().unwrap().len(), by_thread.len());
    for (place, (thread, percent)) in by_thread.iter().enumerate() {
        let task =
            window["tasks"].as_array().unwrap().iter().find(|it| it["task_id"] == *thread).unwrap();
        let is_last = place + 1 == by_thread.len();
        assert_near(&task["percent"], number(percent) - if is_last { past_full } else { 0.0 }, 1.0);
    }
}

#[test]
fn a_jump_that_the_requests_do_not_explain_was_used_elsewhere() {
    // Two requests at each level cost $0.10 a point. Those at 15 explain 1 of the 25 points to 40.
    let levels = (0..=15).chain(40..=45).flat_map(|level| [level, level]);
    let expected = json!({"usd_per_percent": 0.1, "unseen_percent": 24, "requests": 44, "plan": "plus", "tasks": [{"percent": 21}]});
    assert_has(&windows_of(levels, "gpt-5.5").into(), json!([expected]));
}

#[test]
fn a_reading_that_goes_backwards_adds_no_rise() {
    let expected = json!({"first_percent": 1, "used_percent": 21, "usd_per_percent": 0.1, "unseen_percent": 0});
    let levels = (2..=21).flat_map(|level| [level, level - 1]);
    assert_has(&windows_of([1, 1].into_iter().chain(levels), "gpt-5.5").into(), json!([expected]));
}

#[test]
fn a_rate_is_unknown_over_a_few_points_or_without_a_price() {
    let unknown =
        json!([{"usd_per_percent": null, "unseen_percent": null, "tasks": [{"percent": null}]}]);
    assert_has(&windows_of(1..=8, "gpt-5.5").into(), unknown.clone());
    assert_has(&windows_of(1..=40, "homemade").into(), unknown);
}

#[test]
fn where_window_selects_the_requests_of_that_window() {
    let start = Rollout::new().model("gpt-5.5").start("a").command("a", "rg pear");
    let first = at_level(at_level(start, 90, RESET), 91, RESET + 40).output("a", "pear");
    let trace = at_level(first, 0, RESET + 5 * 3_600).end().text();
    let windows = summed(&["--by", "window"], &trace);
    assert_eq!(column(&windows, "/requests"), json!([2, 1]));
    for window in &windows {
        let condition = format!("window={}", window["resets_at"].as_str().unwrap());
        for keys in ["model", "origin"] {
            let groups = summed(&["--group", keys, "--where", &condition], &trace);
            assert_near(&window["cost_usd"], sum(&groups, "cost_usd").unwrap(), 1e-9);
        }
    }
}

#[test]
fn an_old_release_gives_the_reset_in_seconds_from_its_record() {
    let mut rollout = Rollout::new().start("a").request(1, 0, 0);
    let window = json!({"used_percent": 7.0, "window_minutes": 299, "resets_in_seconds": 3_598});
    rollout.records.last_mut().unwrap()["payload"]["rate_limits"] = json!({"primary": window});
    let expected =
        json!([{"limit": "codex", "used_percent": 7, "resets_at": "2026-01-01T01:00:00Z"}]);
    assert_has(&lines(&[], rollout.end().text())[0]["quota"], expected);
}

#[test]
fn a_forks_copy_of_its_parents_readings_does_not_count() {
    let parent =
        at_level(Rollout::new().model("gpt-5.5").start(&uuid(1)).prompt("go"), 50, RESET).end();
    let header = json!({"id": uuid(9), "forked_from_id": THREAD, "cli_version": "0.146.0"});
    let mut fork = Rollout::default().wait(86_400).header(header);
    for mut copy in parent.records {
        copy["timestamp"] = fork.records[0]["timestamp"].clone();
        fork.records.push(copy);
    }
    let own = at_level(fork.wait(60).start(&uuid(10)).prompt("more"), 3, RESET + 86_400).end();
    assert_eq!(column(&summed(&["--by", "window"], own.text()), "/used_percent"), json!([3]));
}
