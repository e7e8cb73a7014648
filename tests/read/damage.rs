//! A damaged line costs that line alone, and says so once.

use std::fs;

use crate::support::build::{Rollout, THREAD, command_item, exec_run, jsonl, turn, usage};
use crate::support::random::Random;
use crate::support::reshape::{inside_strings, pretty, without};
use crate::support::trickle::READ_SIZES;
use crate::support::{Ran, assert_has, column, lines, recorded, run, run_by};
use serde_json::{Value, json};

const SNAPSHOT: &str = r#"{"v":1,"kind":"snapshot","labels":{"step":"two"},"input_text_bytes":7}"#;

/// One of each format.
fn recordings() -> [String; 7] {
    [
        ("0.177.3/tools", "rollout"),
        ("0.63.0/multi-turn", "rollout"),
        ("0.25.0/basic", "rollout"),
        ("0.177.3/tools", "exec"),
        ("0.98.0/tools", "exec"),
        ("0.25.0/retry", "exec"),
        ("0.177.3/sdk-resume", "turns"),
    ]
    .map(|(recording, file)| fs::read_to_string(&recorded(recording, file)[0]).unwrap())
}

/// Small enough to tear at every byte. The to-do list has an `items` array, as a Turn has.
fn small_traces() -> [String; 3] {
    let todo =
        json!({"id": "t", "type": "todo_list", "items": [{"text": "a", "completed": false}]});
    let items = [command_item("c", "echo \"é\"", "🍎\u{1}\\\n"), todo];
    let rollout = Rollout::new().start("1").prompt("é").command("c", "ls").request(90, 0, 9);
    [
        rollout.output("c", "🍎\n").reply("done").request(120, 64, 5).end().text(),
        jsonl(&exec_run(THREAD, &items, usage(90, 0, 9))),
        jsonl(&[turn(&items, usage(90, 0, 9)), turn(&[], usage(7, 0, 1))]),
    ]
}

/// The text before a record, the record without its line end, and the text from the record on.
fn records(trace: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let starts = [0].into_iter().chain(trace.match_indices('\n').map(|(end, _)| end + 1));
    starts.zip(trace.lines()).map(|(start, record)| (&trace[..start], record, &trace[start..]))
}

fn result(ran: &Ran) -> Vec<Value> {
    without(&["line", "skipped_lines"], ran.lines())
}

/// `damage`, between `before` and `after`, changes nothing but for one report of the line it starts on.
#[track_caller]
fn assert_costs_one_line(before: &str, damage: &[u8], after: &str, read_size: usize) {
    let clean = run_by(&[], [before, after].concat(), usize::MAX);
    let ran = run_by(&[], [before.as_bytes(), damage, after.as_bytes()].concat(), read_size);
    let case = format!("{}\nthen {:.60}\n{}", damage.escape_ascii(), after, ran.stderr);
    assert_eq!((ran.status, result(&ran)), (0, result(&clean)), "{case}");
    let report = format!("ctxtrace: <stdin>:{}: skipped: ", before.lines().count() + 1);
    assert!(ran.stderr.starts_with(&report) && ran.stderr.lines().count() == 1, "{case}");
    let skipped = ran.lines().into_iter().map(|line| line["skipped_lines"].as_u64());
    assert_eq!(skipped.sum::<Option<u64>>(), Some(1), "{case}");
}

#[test]
fn a_record_torn_at_a_random_byte_and_written_again() {
    let mut random = Random(5);
    for trace in recordings() {
        let records: Vec<_> = records(&trace).collect();
        for _ in 0..100 {
            let (before, record, after) = random.pick(&records);
            let torn = &record.as_bytes()[..1 + random.below(record.len() - 1)];
            let line_end: &[u8] = random.pick(&[b"\n", b"\r\n"]);
            let read_size = random.pick(&READ_SIZES);
            assert_costs_one_line(before, &[torn, line_end].concat(), after, read_size);
        }
    }
}

/// Tears each record of the small traces at each byte that `is_tried`, and writes it again.
fn tear_everywhere(is_tried: fn(inside_string: bool) -> bool, then: &[u8]) {
    for trace in small_traces() {
        for (before, record, after) in records(&trace) {
            let inside = inside_strings(record);
            for cut in (1..record.len()).filter(|&cut| is_tried(inside[cut])) {
                let damage = [&record.as_bytes()[..cut], then].concat();
                assert_costs_one_line(before, &damage, after, READ_SIZES[cut % READ_SIZES.len()]);
            }
        }
    }
}

#[test]
fn a_tear_at_every_byte() {
    tear_everywhere(|_| true, b"\n");
}

#[test]
fn a_record_fused_onto_a_torn_string_is_recovered() {
    tear_everywhere(|inside_string| inside_string, b"");
}

#[test]
fn zeros_in_place_of_the_end_of_a_record() {
    tear_everywhere(|_| true, &[0; 70]);
}

#[test]
fn a_run_of_zeros_between_records() {
    for trace in small_traces() {
        for (before, _, after) in records(&trace) {
            assert_costs_one_line(before, &vec![0; 300_000], after, usize::MAX);
            assert_costs_one_line(before, b"\0\0\0\n", after, 1);
        }
    }
}

/// The next record need not be of the torn one's kind: a killed run is followed by the next's snapshot.
#[test]
fn a_tear_does_not_swallow_a_record_with_another_first_key() {
    let next = format!("{SNAPSHOT}\n{}", jsonl(&[turn(&[], usage(7, 0, 1))]));
    for trace in small_traces() {
        for record in trace.lines() {
            for cut in 1..record.len() {
                assert_costs_one_line("", &[&record.as_bytes()[..cut], b"\n"].concat(), &next, 7);
            }
        }
    }
}

#[test]
fn a_tear_in_a_pretty_record_costs_that_record() {
    for trace in small_traces() {
        let clean = result(&run(&[], &trace));
        for (before, record, after) in records(&trace) {
            let [before, record, after] = [before, record, after].map(|json| pretty(json, "  "));
            for cut in 1..record.len() {
                let torn = &record.as_bytes()[..cut];
                let ran =
                    run_by(&[], [before.as_bytes(), torn, b"\n", after.as_bytes()].concat(), 7);
                let outcome = (result(&ran), ran.stderr.lines().count());
                assert_eq!(outcome, (clean.clone(), 1), "{}\n{}", torn.escape_ascii(), ran.stderr);
            }
        }
    }
}

#[test]
fn no_part_of_a_damaged_line_is_taken_for_a_record() {
    let [_, exec, _] = small_traces();
    let (before, _, after) = records(&exec).nth(3).unwrap();
    for damage in [
        "{\"type\":\"item.completed\",\"item\"{\"id\":\"t\",\"type\":\"todo_list\",\"items\":[]}}\n",
        "{\"type\":\"item.comp\0\0\0\0{\"id\":\"t\",\"type\":\"todo_list\",\"items\":[]}}\n",
    ] {
        assert_costs_one_line(before, damage.as_bytes(), after, 1);
    }
}

#[test]
fn an_unfinished_last_line_is_ordinary() {
    for trace in small_traces() {
        let (before, last, _) = records(&trace).last().unwrap();
        let clean = lines(&[], before);
        for cut in 1..last.len() {
            assert_eq!(lines(&["--strict"], &trace.as_bytes()[..before.len() + cut]), clean);
        }
    }
}

#[test]
fn unknown_types_and_keys_are_no_damage() {
    let [rollout, exec, _] = small_traces();
    let unknown = [
        (rollout, r#"{"timestamp":"2026-01-01T00:00:00.000Z","type":"new","payload":[1]}"#),
        (exec, r#"{"type":"turn.paused","why":{}}"#),
    ];
    for (trace, record) in unknown {
        let changed =
            trace.replacen('\n', &format!("\n{record}\n"), 1).replace("}\n", ",\"new\":[{}]}\n");
        let ran = run(&["--strict"], changed);
        assert_eq!((ran.status, result(&ran)), (0, result(&run(&[], trace))));
    }
}

#[test]
fn a_bad_counter_is_damage() {
    let bad =
        ["-1", "12.5", "1e-1", "18446744073709551616", "1e400", "\"12\"", "true", "[]", "NaN"];
    for trace in small_traces() {
        let (before, record, after) =
            records(&trace).find(|(_, record, _)| record.contains("\"input_tokens\":90")).unwrap();
        for (counter, good) in
            [("input_tokens", 90), ("cached_input_tokens", 0), ("output_tokens", 9)]
        {
            for value in bad {
                let [good, bad] = [&good.to_string(), value].map(|n| format!("\"{counter}\":{n}"));
                let damage = record.replacen(&good, &bad, 1) + "\n";
                assert_costs_one_line(before, damage.as_bytes(), after, 2);
            }
        }
    }
}

#[test]
fn a_request_without_its_input_is_not_a_request_of_0() {
    let counters = || json!({"input_tokens": null, "output_tokens": 2});
    let trace = Rollout::new().start("1").reply("ok").token_count(counters(), counters()).end();
    assert_eq!(column(&run(&[], trace.text()).lines(), "/context/last_tokens"), json!([null]));
}

#[test]
fn a_whole_number_may_be_spelled_in_any_way() {
    for trace in small_traces() {
        for spelling in ["90.0", "9e1", "0.9E+2", "9000e-2"] {
            let respelled = trace.replace("_tokens\":90", &format!("_tokens\":{spelling}"));
            assert_ne!(respelled, trace);
            assert_eq!(lines(&[], respelled), lines(&[], &trace));
        }
    }
}

#[test]
fn sums_do_not_wrap() {
    let most = || usage(u64::MAX, 0, u64::MAX);
    let mut rollout = Rollout::new().start("1").prompt("go");
    for id in ["a", "b", "c"] {
        let record = json!({"thread_id": THREAD, "response_id": id, "usage": most()});
        rollout = rollout.command(id, "ls").record("token_usage_record", record).output(id, "out");
    }
    let sum = format!("\"usage\":{{\"input_tokens\":{},", 3 * u128::from(u64::MAX));
    for view in ["call", "thread"] {
        let ran = run(&["--by", view], rollout.text());
        assert!(ran.stdout.contains(&sum), "{ran:?}");
    }
}

#[test]
fn strict_fails_on_any_damage_and_prints_the_same() {
    let [.., turns] = small_traces();
    let bad_counter = r#"{"items":[],"usage":{"input_tokens":-1}}"#;
    let too_deep = format!("{{\"a\":{}", "[".repeat(2000));
    for damage in
        ["{\"items\":[", "{\"it", "\0", "private", "{\"private\":1}", bad_counter, &too_deep]
    {
        for trace in [format!("{damage}\n{turns}"), format!("{turns}{damage}\n")] {
            let (lenient, strict) = (run(&[], &trace), run(&["--strict"], &trace));
            assert_eq!((lenient.status, lenient.lines().len()), (0, 2), "{damage}");
            assert!(!lenient.stderr.contains("private"));
            assert_eq!(strict, Ran { status: 1, ..lenient }, "{damage}");
        }
    }
}

#[test]
fn skipped_lines_are_counted_since_the_previous_line() {
    let turn = turn(&[], usage(7, 0, 1));
    let ran = run(&[], format!("a\nb\n{turn}\n{turn}\n{{\"a{{\"b{{\"c\n{turn}\n"));
    assert_eq!(column(&ran.lines(), "/skipped_lines"), json!([2, 0, 1]));
}

#[test]
fn invalid_utf8_is_measured_and_not_skipped() {
    let item =
        b"{\"type\":\"command_execution\",\"id\":\"\xff\",\"command\":\"ls \xc3\",\"\xfe\":0,\
                 \"aggregated_output\":\"\xf0\x9f\x8d \x80\xed\xa0\x80\"}";
    let calls = lines(&["--strict"], [b"{\"items\":[", &item[..], b"]}"].concat());
    let top = json!({"id": "\u{fffd}", "preview": "ls \u{fffd}", "bytes": item.len()});
    assert_has(&calls.into(), json!([{"command_output_bytes": 8, "top_items": [top]}]));
}

#[test]
fn a_damaged_turn_prints_none_of_the_items_that_waited_for_its_end() {
    let items: Vec<_> = (0..4_096).map(|id| command_item(&id.to_string(), "ls", "")).collect();
    let whole = turn(&items, usage(1, 0, 1)).to_string();
    let trace = format!("{}\n{whole}\n", whole.replace("\"4095\"", "oops"));
    let ran = run_by(&["--by", "item"], trace, usize::MAX);
    assert_eq!(column(&ran.lines(), "/line"), json!(vec![2; 4_096]));
}

#[test]
fn of_two_types_in_a_payload_the_leading_one_counts() {
    let payload = r#"{"type":"token_count","type":"task_started"}"#;
    let trace = format!(r#"{{"timestamp":"t","type":"event_msg","payload":{payload}}}"#);
    let by_record = &lines(&["--by", "thread"], &trace)[0]["file_stats"]["by_record"];
    assert_eq!(*by_record, json!({"event_msg/token_count": trace.len()}));
}
