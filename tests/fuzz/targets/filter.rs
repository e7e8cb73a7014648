//! The whole filter, in every view: no panic, bounded memory, valid output, and sums that hold.
#![no_main]

#[allow(dead_code)]
#[path = "../../support/trickle.rs"]
mod trickle;

use std::collections::HashSet;

use peak_alloc::PeakAlloc;
use serde_json::Value;
use trickle::Trickle;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;
const MAX_HEAP_BYTES: usize = 8 << 20;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // A few bytes of zstd can stand for gigabytes, which would only time the fuzzer out.
    if matches!(data, [0x28, 0xb5, 0x2f, 0xfd, ..] | [_, 0x2a, 0x4d, 0x18, ..]) {
        return;
    }
    let [calls, requests, _, threads] = ["call", "request", "item", "thread"].map(|view| {
        let ran = run(&["--by", view], data, usize::MAX);
        if view == "thread" {
            let trickled = run(&["--by", view], data, 1 + data.len() % 67);
            assert_eq!(ran, trickled, "it depends on the reads");
        }
        checked_lines(&ran.1, view)
    });
    let input = |line: &Value| match &line["usage"] {
        Value::Null => Some(0),
        usage => tokens(&usage["input_tokens"]),
    };
    let total = |lines: &[Value]| lines.iter().map(input).sum::<Option<i128>>();
    if let (Some(by_call), Some(by_thread)) = (total(&calls), total(&threads)) {
        // A thread counts a call once, even if the input has it twice.
        let ids: HashSet<_> = calls.iter().map(|call| call["thread_id"].to_string()).collect();
        let may_repeat = ids.len() < calls.len();
        assert!(by_call == by_thread || (may_repeat && by_call > by_thread));
    }
    let from_rollouts: Vec<_> =
        calls.into_iter().filter(|call| call["source"] == "rollout").collect();
    if let (Some(by_call), Some(by_request)) = (total(&from_rollouts), total(&requests)) {
        assert_eq!(by_call, by_request);
    }

    // The law: every grouping holds the same tokens.
    let sums = ["model,day", "task,role", "category", "origin,path"].map(|keys| {
        let groups = checked_lines(&run(&["--group", keys], data, usize::MAX).1, "group");
        let sum = |field| groups.iter().map(|it| known_tokens(&it[field])).sum::<Option<i128>>();
        [sum("input_tokens"), sum("output_tokens")]
    });
    for column in [0, 1] {
        let known: Vec<i128> = sums.iter().filter_map(|sums| sums[column]).collect();
        assert!(known.iter().all(|sum| *sum == known[0]), "{sums:?}");
    }
    checked_lines(&run(&["--by", "saving"], data, usize::MAX).1, "saving");
    checked_lines(&run(&["--by", "window"], data, usize::MAX).1, "window");
    for view in [&["report"][..], &["report", "--html"], &["report", "--markdown"], &["now", "-"]] {
        let (_, page, _) = run(view, data, usize::MAX);
        assert!(page.chars().all(|character| character == '\n' || !character.is_control()));
    }
});

fn checked_lines(printed: &str, kind: &str) -> Vec<Value> {
    let lines = printed.lines().map(|line| serde_json::from_str(line).unwrap());
    lines.inspect(|line| check_line(line, kind)).collect()
}

fn run(args: &[&str], data: &[u8], read_size: usize) -> (u8, String, String) {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let status = ctxtrace::run(
        args,
        &Default::default(),
        Trickle(data, read_size),
        &mut stdout,
        &mut stderr,
    );
    // A vector that grows holds its old bytes and its new ones for a moment.
    let output = 2 * (stdout.capacity() + stderr.capacity());
    assert!(HEAP.peak_usage() <= before + output + MAX_HEAP_BYTES);
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(status <= 2 && stderr.lines().all(|line| line.starts_with("ctxtrace: ")));
    (status, stdout, stderr)
}

/// `None` for null, and for a sum too large for serde_json to read exactly.
fn tokens(value: &Value) -> Option<i128> {
    value.as_number()?.as_i128()
}

/// What is unknown adds nothing to a sum.
fn known_tokens(value: &Value) -> Option<i128> {
    if value.is_null() { Some(0) } else { tokens(value) }
}

fn check_line(line: &Value, kind: &str) {
    assert!(line["v"] == 1 && line["kind"] == kind);
    let (context, input) = (&line["context"], &line["usage"]["input_tokens"]);
    for (parts, whole) in [
        (&context["held_tokens"], &context["last_tokens"]),
        (&line["held_tokens"], input),
        (&context["carried_tokens"], input),
        (&line["file_stats"]["by_record"], &line["file_stats"]["bytes"]),
    ] {
        let sum: Option<i128> =
            parts.as_object().and_then(|parts| parts.values().map(tokens).sum());
        if let (Some(sum), Some(whole)) = (sum, tokens(whole)) {
            assert_eq!(whole, sum, "{line}");
        }
    }
}
