//! Running the commands that sum, and checking their figures.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Ran, program, project, run_by};

/// A path below `tests/fixtures`.
pub fn fixture(path: &str) -> String {
    project("tests/fixtures").join(path).to_str().unwrap().to_owned()
}

/// The lines of a run that must succeed, though it may warn, as of a model with no price.
#[track_caller]
pub fn summed(args: &[&str], stdin: impl AsRef<[u8]>) -> Vec<Value> {
    let ran = run_by(args, stdin, usize::MAX);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    ran.lines()
}

/// Runs ctxtrace as a process of its own, in a time zone. `stdin` has to fit in a pipe.
pub fn run_in_zone(zone: &str, args: &[&str], stdin: &str) -> Ran {
    let mut command = program();
    command.args(args).env("TZ", zone).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let status = output.status.code().unwrap().try_into().unwrap();
    Ran { status, stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// The sum of a field over the lines that know it, or `None` if none does.
pub fn sum(lines: &[Value], field: &str) -> Option<f64> {
    lines.iter().filter_map(|line| line[field].as_f64()).reduce(|a, b| a + b)
}

/// An object with `field` under each group's values, which are in the order of their keys' names.
pub fn by_group(groups: &[Value], field: &str) -> Value {
    let name = |line: &Value| {
        let values = line["group"].as_object().unwrap().values();
        values.map(|value| value.as_str().unwrap_or("null")).collect::<Vec<_>>().join(" ")
    };
    let table: Value = groups.iter().map(|line| (name(line), line[field].clone())).collect();
    assert_eq!(table.as_object().unwrap().len(), groups.len(), "a group has two lines");
    table
}

#[track_caller]
pub fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    let is_near = actual.as_f64().is_some_and(|actual| (actual - expected).abs() <= tolerance);
    assert!(is_near, "{actual} is not within {tolerance} of {expected}");
}

#[track_caller]
pub fn assert_dollars(actual: &Value, expected: f64) {
    assert_near(actual, expected, 1e-9);
}

/// An entry of a file of prices, in dollars for a million tokens.
pub fn rates(uncached: f64, cached: f64, output: f64) -> Value {
    json!({"uncached_input_tokens": uncached, "cached_input_tokens": cached, "output_tokens": output})
}
