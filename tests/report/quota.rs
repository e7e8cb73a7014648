//! The report's section on a plan's quota.

use super::page::*;
use serde_json::json;

/// Its `quota.json` has the truth: from 5% to 100%, of which 15 points were used elsewhere, 22.8 by
/// the first task, and by the last 55.1, about 3 of them after the window was full.
const CASE: &str = "tests/fixtures/cases/quota";

#[test]
fn it_shows_what_used_the_window_and_how_to_look_inside() {
    let window = "window=2026-12-29T17:12:37Z";
    let row = [
        "5-hour 2026-12-29 17:12 2026-12-29 14:13 5% to 100% 15% $1.93 86",
        "Most went to 01a2c225-9559 project 52%, then 01a2c225-5aba project 22%",
        "list prices and not a bill",
    ];
    let page = report(&[CASE], "");
    assert_says(&page, &row);
    assert_says(&page, &["weekly 2027-01-02", "--where window=", "#12 (usage_limit_exceeded)"]);

    let inside = report(&[CASE, "--where", window], "");
    assert_says(&inside, &row);
    assert_says(&inside, &["Cost $1.93", "Costliest calls", "Costliest items"]);
    assert_lacks(&inside, &["weekly"]);
}

#[test]
fn it_is_left_out_without_readings_and_where_its_sums_are_not_the_reports() {
    assert_lacks(&priced(&["report"], &two_calls().text()), &["Quota", "not a bill"]);
    assert_lacks(&report(&[CASE, "--where=task=01a2c225-7c7d"], ""), &["Quota"]);
}

#[test]
fn a_window_with_no_jump_had_no_use_elsewhere() {
    let mut rollout = begun(json!({"id": thread_id(1)}), "m");
    for percent in 1..=15 {
        rollout = rollout.reply("done").request(1000, 0, 0);
        let window =
            json!({"used_percent": percent, "window_minutes": 300, "resets_at": 1_767_243_600});
        rollout.records.last_mut().unwrap()["payload"]["rate_limits"] = json!({"primary": window});
    }
    assert_says(&priced(&["report"], &rollout.end().text()), &["1% to 15% 0% $1.50 15"]);
}
