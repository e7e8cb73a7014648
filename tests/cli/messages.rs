//! No command does nothing in silence.

use std::process::Stdio;

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::json;

fn trace() -> String {
    Rollout::new().model("gpt-5.5").exchange("a", 12_345).text()
}

#[cfg(unix)]
#[test]
fn a_report_with_stdin_on_dev_null_reads_the_home() {
    let home = Scratch::new();
    home.add_thread(THREAD, trace());
    let output = program()
        .args(["report", "--group", "model"])
        .env("CODEX_HOME", &home.0)
        .stdin(Stdio::null())
        .output()
        .unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("gpt-5.5"));
}

#[test]
fn a_price_for_no_model_in_the_input_is_named() {
    let folder = Scratch::new();
    let prices = json!({"gpt-5.5": rates(1.0, 1.0, 1.0), "gpt-55": rates(1.0, 1.0, 1.0)});
    let prices = folder.write("prices.json", prices.to_string());
    for view in [&[][..], &["--group", "day"], &["report"]] {
        let ran = run(&[view, &["--prices", &prices]].concat(), trace());
        assert_eq!(ran.stderr, "ctxtrace: --prices: no model in the input is called gpt-55\n");
    }
}

#[test]
fn a_rollout_in_a_format_that_a_walk_skips_is_named() {
    let folder = Scratch::new();
    folder.write(&file_name(THREAD), trace());
    folder.write(&(file_name(&uuid(2)) + ".gz"), b"\x1f\x8b\x08");
    for view in [&[][..], &["--group", "day"]] {
        let ran = run(&[view, &[&folder.path("")]].concat(), "");
        assert!(ran.lines().len() == 1 && ran.stderr.contains(".gz"), "{ran:?}");
    }
}

#[test]
fn a_time_zone_that_is_not_known_is_a_usage_error() {
    let ran = run_in_zone("Europe/Berlinn", &["--group", "day", &fixture("cases/goal.jsonl")], "");
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
    assert!(ran.stderr.contains("Europe/Berlinn"), "{ran:?}");
}

#[test]
fn a_selection_that_matches_nothing_names_what_is_there() {
    let ran = run(&["--group", "day", "--where", "model=gpt-5.4"], trace());
    assert!(ran.stdout.is_empty() && ran.stderr.contains("some values are gpt-5.5"), "{ran:?}");
}
