//! A full table gives up detail, and never a total.

use serde_json::{Value, json};

use super::confined::{each, lines, sum};
use crate::support::build::{Rollout, THREAD, command_item, jsonl, turn, usage};
use crate::support::{Scratch, assert_has, column};

fn times(count: u64, rollout: Rollout, add: impl Fn(Rollout, &str) -> Rollout) -> Rollout {
    (0..count).fold(rollout, |rollout, n| add(rollout, &n.to_string()))
}

fn turn_of(thread: impl ToString, total: u64) -> String {
    jsonl(&[json!({"thread_id": thread.to_string(), "items": [], "usage": usage(total, 0, 0)})])
}

fn count(lines: &[Value], is_counted: impl Fn(&Value) -> bool) -> usize {
    lines.iter().filter(|line| is_counted(line)).count()
}

#[track_caller]
fn assert_sums_hold(call: &Value, last: u64, input: u64) {
    let context = &call["context"];
    assert_eq!([sum(&context["held_tokens"]), sum(&context["carried_tokens"])], [last, input]);
    assert_eq!(call["usage"]["input_tokens"], input);
}

#[test]
fn item_types_past_64_count_as_other() {
    let types = (0..1000).map(|n| format!("type_{n}")).chain(["reasoning".into()]);
    let items: Vec<_> = types.map(|name| json!({"type": name})).collect();
    let counts = &lines(&[], jsonl(&[turn(&items, Value::Null)]))[0]["item_counts"];
    assert_has(counts, json!({"type_63": 1, "other": 1000 - 64, "reasoning": 1}));
    assert_eq!(sum(counts), 1001);
}

#[test]
fn record_types_past_256_are_summed_as_other() {
    let trace = times(1000, Rollout::new(), |trace, n| trace.record(n, json!({}))).text();
    let stats = &lines(&["--by", "thread"], &trace)[0]["file_stats"];
    assert_eq!(stats["by_record"].as_object().unwrap().len(), 256 + 1);
    assert_eq!(sum(&stats["by_record"]), stats["bytes"]);
    let named: usize = trace.split_inclusive('\n').take(256).map(str::len).sum();
    assert_eq!(stats["by_record"]["other"], stats["bytes"].as_u64().unwrap() - named as u64);
}

#[test]
fn the_totals_of_4096_threads_are_remembered() {
    let trace = each(4097, |n| turn_of(n, 100)) + &turn_of(1, 130) + &turn_of(0, 130);
    let expected = json!([{"usage_basis": "delta", "usage": {"input_tokens": 30}},
                          {"usage_basis": "reported", "usage": {"input_tokens": 130}}]);
    assert_has(&lines(&[], trace)[4097..].into(), expected);
}

#[test]
fn a_thread_that_many_others_follow_is_printed_and_starts_anew() {
    let others = |from: usize, count| each(count, |n| turn_of(from + n, 100));
    let trace = others(0, 500) + &turn_of(1, 130) + &others(500, 1500) + &turn_of(0, 130);
    let mut threads = lines(&["--by", "thread"], trace);
    threads.retain(|thread| thread["thread_id"] == "0" || thread["thread_id"] == "1");
    assert_eq!(column(&threads, "/thread_id"), json!(["0", "1", "0"]));
    assert_eq!(column(&threads, "/usage/input_tokens"), json!([100, 130, 30]));
}

#[test]
fn item_lines_past_4096_do_not_wait_for_their_turns_thread_id() {
    for (items, early) in [(4096, 0), (4097, 4097), (4100, 4097)] {
        let record = json!({"items": vec![json!({"type": "reasoning"}); items], "thread_id": "t"});
        let printed = lines(&["--by", "item"], jsonl(&[record]));
        assert_eq!(
            (printed.len(), count(&printed, |item| item["thread_id"].is_null())),
            (items, early)
        );
    }
}

#[test]
fn the_latest_1024_pending_calls_are_listed() {
    let rollout = times(1500, Rollout::new().start("1"), |trace, id| trace.command(id, "ls"));
    let started =
        |n: usize| json!({"type": "item.started", "item": command_item(&n.to_string(), "ls", "")});
    for trace in [rollout.text(), each(1500, |n| jsonl(&[started(n)]))] {
        let pending = &lines(&[], trace)[0]["pending_tool_calls"];
        assert_eq!((pending.as_array().unwrap().len(), &pending[0]["id"]), (1024, &json!("476")));
    }
}

#[test]
fn a_call_that_is_no_longer_pending_still_counts_with_its_output() {
    let calls = times(1500, Rollout::new().start("1"), |trace, id| {
        trace.command(id, "ls").call(&format!("other-{id}"), "look_up", json!({}))
    });
    let trace =
        times(1500, calls, |trace, id| trace.output(id, "123").output(&format!("other-{id}"), "1"));
    let call = &lines(&[], trace.end().text())[0];
    assert_eq!(call["item_counts"], json!({"command_execution": 1500, "tool_call": 1500}));
    assert_eq!(call["command_output_bytes"], 1500 * 3);
}

#[test]
fn a_further_output_joins_one_of_the_latest_256_answered_calls() {
    let answered = times(257, Rollout::new().start("1"), |trace, id| {
        trace.command(id, "ls").output(id, "123")
    });
    let after = |id| lines(&[], answered.clone().output(id, "45").end().text()).remove(0);
    assert_has(&after("1"), json!({"command_output_bytes": 257 * 3 + 2}));
    assert_eq!(after("1")["item_counts"], json!({"command_execution": 257}));
    assert_eq!(after("0")["item_counts"], json!({"command_execution": 257, "tool_call": 1}));
}

#[test]
fn parts_of_a_message_past_256_are_pooled() {
    let parts = ["mine", "<environment_context>x</environment_context>"].repeat(500);
    let trace = Rollout::new().start("1").message("user", &parts).end();
    let bytes: usize = parts
        .iter()
        .map(|text| json!({"type": "input_text", "text": text}).to_string().len())
        .sum();
    let expected = json!([{"item_counts": {"user_message": 1, "injected_context": 128 + 1},
                           "input_text_bytes": 500 * 4, "serialized_item_bytes": bytes}]);
    assert_has(&lines(&[], trace.text()).into(), expected);
}

#[test]
fn inputs_past_256_join_the_current_call() {
    for (inputs, counts) in [(255, json!([null, 255])), (257, json!([257, null]))] {
        let first = Rollout::new().prompt("one").reply("done");
        let trace = times(inputs, first, |trace, text| trace.message("developer", &[text]));
        let calls = lines(&[], trace.prompt("two").reply("done").text());
        assert_eq!(column(&calls, "/item_counts/injected_context"), counts);
    }
}

#[test]
fn the_headers_of_64_ancestors_are_known_again() {
    let header = |trace: Rollout, id: &str| {
        trace.header(json!({"id": id, "timestamp": "2025-01-01T00:00:00.000Z"}))
    };
    let fork =
        times(65, Rollout::new(), header).start("01900000-0001-7000-8000-000000000001").end();
    let threads =
        |id| column(&lines(&["--by", "thread"], header(fork.clone(), id).text()), "/thread_id");
    assert_eq!([threads("63"), threads("64")], [json!([THREAD]), json!([THREAD, "64"])]);
}

#[test]
fn of_over_1024_items_new_to_one_request_the_smaller_half_have_no_tokens() {
    let trace =
        times(1025, Rollout::new().start("1"), |trace, text| trace.message("developer", &[text]));
    let trace = trace.reply("done").request(50_000, 0, 1).end().text();
    assert_sums_hold(&lines(&[], &trace)[0], 50_000, 50_000);
    let items = lines(&["--by", "item"], &trace);
    assert_eq!((items.len(), count(&items, |item| item["tokens"].is_u64())), (1026, 512));
}

#[test]
fn live_items_past_4096_are_printed_without_their_cost() {
    let mut trace = Rollout::new().start("1");
    for request in 1..=10 {
        trace = times(500, trace, |trace, text| trace.message("developer", &[text]));
        trace = trace.reply("ok").request(request * 10_000, 0, 1);
    }
    let trace = trace.end().text();
    assert_sums_hold(&lines(&[], &trace)[0], 100_000, 550_000);
    let mut items = lines(&["--by", "item"], &trace);
    items.retain(|item| item["tokens"].is_u64());
    let with_cost = count(&items, |item| item["times_sent"].is_u64());
    assert_eq!((items.len(), with_cost), (5000, 4096 / 8 * 7 + 500));
}

#[test]
fn a_rollback_undoes_64_calls_exactly() {
    let after_undoing = |calls: u64| {
        let call = |trace: Rollout, n: u64| {
            trace.start("t").prompt("go").reply("ok").request(1000 + 20 * n, 0, 10).end()
        };
        let trace = (0..100).fold(Rollout::new(), call);
        let trace = trace.event(json!({"type": "thread_rolled_back", "num_turns": calls}));
        let last = lines(&[], call(trace, 100 - calls).text()).remove(100);
        assert_sums_hold(&last, 1000 + 20 * (100 - calls), 1000 + 20 * (100 - calls));
        last["context"]["held_tokens"].clone()
    };
    assert_eq!(
        after_undoing(64),
        json!({"baseline": 996, "user": 4 + 36 * 10, "assistant": 36 * 10})
    );
    assert!(after_undoing(90)["unexplained"].is_i64(), "{}", after_undoing(90));
}

#[test]
fn sessions_are_found_in_any_order_of_threads_and_calls() {
    let scratch = Scratch::new();
    for thread in 0..20 {
        let header = Rollout::default().header(json!({"id": thread.to_string()}));
        let trace =
            times(200, header, |trace, id| trace.start(id).reply("ok").request(10, 0, 0).end());
        scratch.write(&format!("rollout-date-{thread}.jsonl"), trace.text());
    }
    let turn_ids =
        |trace: String| column(&lines(&["--sessions", &scratch.path("")], trace), "/turn_id");
    let in_rotation = each(40, |n| turn_of(n % 20, 10 + 10 * (n as u64 / 20)));
    assert_eq!(turn_ids(in_rotation), json!([["0"; 20], ["1"; 20]].concat()));
    let backwards = [2000, 1000, 10].map(|total| turn_of(0, total)).concat();
    assert_eq!(turn_ids(backwards), json!(["199", "99", "0"]));
}
