//! What the scripted server billed in the recordings of `tests/fixtures/delegation`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{parse_lines, project};

pub fn folder(recording: &str) -> PathBuf {
    project("tests/fixtures/delegation").join(recording)
}

pub fn rollouts(recording: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder(recording)).unwrap().map(|entry| entry.unwrap().path());
    let is_rollout =
        |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with("rollout");
    paths.filter(is_rollout).collect::<BTreeSet<_>>().into_iter().collect()
}

/// What the line of each call of the `main` thread must have. No recording has a child at work
/// between two calls, so a child's request belongs to the call whose request came last.
pub fn bills(recording: &str, main: &Value) -> Vec<Value> {
    let ledger = parse_lines(&fs::read_to_string(folder(recording).join("ledger.jsonl")).unwrap());
    let mut calls: Vec<(Vec<&Value>, Vec<&Value>)> = Vec::new();
    for request in &ledger {
        let is_own = request["thread_id"] == *main;
        let turn = calls.last().and_then(|call| Some(&call.0.last()?["turn"]));
        if calls.is_empty() || (is_own && turn != Some(&request["turn"])) {
            calls.push(Default::default());
        }
        let (own, others) = calls.last_mut().unwrap();
        if is_own { own.push(request) } else { others.push(request) }
    }
    let bill = |(own, others): &(Vec<&Value>, Vec<&Value>)| {
        let threads: BTreeSet<_> = others.iter().map(|it| it["thread_id"].as_str()).collect();
        json!({
            "usage": (!own.is_empty()).then(|| sum(own)),
            "delegated": {"threads": threads.len(), "usage": sum(others)},
        })
    };
    calls.iter().map(bill).collect()
}

fn sum(requests: &[&Value]) -> Value {
    let of =
        |counter| requests.iter().map(|it| it["usage"][counter].as_u64().unwrap()).sum::<u64>();
    ["input_tokens", "cached_input_tokens", "output_tokens"]
        .map(|it| (it, of(it)))
        .into_iter()
        .collect()
}
