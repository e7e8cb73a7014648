//! The whole filter, in every view: no panic, bounded memory, valid output, and sums that hold.
#![no_main]

#[allow(dead_code)]
#[path = "../../support/trickle.rs"]
mod trickle;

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
        let ran = run(view, data, usize::MAX);
        if view == "thread" {
            assert_eq!(ran, run(view, data, 1 + data.len() % 67), "it depends on the reads");
        }
        assert!(ran.0 <= 2 && ran.2.lines().all(|line| line.starts_with("ctxtrace: ")));
        let lines = ran.1.lines().map(|line| serde_json::from_str(line).unwrap());
        lines.inspect(|line| check_line(line, view)).collect::<Vec<_>>()
    });
    let input = |line: &Value| match &line["usage"] {
        Value::Null => Some(0),
        usage => tokens(&usage["input_tokens"]),
    };
    let total = |lines: &[Value]| lines.iter().map(input).sum::<Option<i128>>();
    if let (Some(by_call), Some(by_thread)) = (total(&calls), total(&threads)) {
        assert_eq!(by_call, by_thread);
    }
    let from_rollouts: Vec<_> =
        calls.into_iter().filter(|call| call["source"] == "rollout").collect();
    if let (Some(by_call), Some(by_request)) = (total(&from_rollouts), total(&requests)) {
        assert_eq!(by_call, by_request);
    }
});

fn run(view: &str, data: &[u8], read_size: usize) -> (u8, String, String) {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let status = ctxtrace::run(["--by", view], Trickle(data, read_size), &mut stdout, &mut stderr);
    // A vector that grows holds its old bytes and its new ones for a moment.
    let output = 2 * (stdout.capacity() + stderr.capacity());
    assert!(HEAP.peak_usage() <= before + output + MAX_HEAP_BYTES);
    (status, String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

/// `None` for null, and for a sum too large for serde_json to read exactly.
fn tokens(value: &Value) -> Option<i128> {
    value.as_number()?.as_i128()
}

fn check_line(line: &Value, view: &str) {
    assert!(line["v"] == 1 && line["kind"] == view);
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
