//! Running a command that prints a page, and reading it.

use std::fs::{self, File};
use std::process::Command;

use crate::support::build::{Rollout, THREAD};
use crate::support::{Ran, Scratch, program, project, recorded, run_by};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

/// Of the model `m`, in dollars a million: a cent for each 100 new tokens.
pub const PRICES: &str =
    r#"{"m": {"uncached_input_tokens": 100, "cached_input_tokens": 10, "output_tokens": 1000}}"#;

/// This starts a line that holds a command, which is never cut.
pub const ARROW: &str = "  → ";

/// The binary in UTC, with `scratch` as its Codex home, and the project as its folder.
pub fn command(scratch: &Scratch, args: &[&str]) -> Command {
    let mut command = program();
    command.args(args).env("TZ", "UTC").env("CODEX_HOME", &scratch.0).current_dir(project(""));
    command
}

pub fn outcome(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Ran { status: output.status.code().unwrap() as u8, stdout, stderr }
}

pub fn ran(args: &[&str], stdin: &str) -> Ran {
    let scratch = Scratch::new();
    let stdin = File::open(scratch.write("stdin", stdin)).unwrap();
    // The advice names the home, so it must be the same in every run. This one does not exist.
    outcome(command(&scratch, args).env("CODEX_HOME", "/home/no-such-user/.codex").stdin(stdin))
}

/// The output of a run that must succeed, checked to be fit for a terminal unless it is markup.
#[track_caller]
pub fn checked(ran: Ran) -> String {
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    for line in ran.stdout.split('\n') {
        let may_be_wide = line.starts_with(ARROW)
            || ran.stdout.starts_with(['<', '#']) && !ran.stdout.starts_with("<stdin>");
        assert!(line.width() <= 100 || may_be_wide, "too wide: {line}");
        assert!(!line.contains(char::is_control), "{line:?}");
        assert!(!line.contains(['\u{202e}', '\u{2066}', '\u{2028}']), "{line:?}");
    }
    ran.stdout
}

#[track_caller]
pub fn report(args: &[&str], stdin: &str) -> String {
    checked(ran(&[&["report"], args].concat(), stdin))
}

/// The page of any command, at [`PRICES`].
#[track_caller]
pub fn priced(args: &[&str], stdin: &str) -> String {
    let scratch = Scratch::new();
    checked(ran(&[args, &["--prices", &scratch.write("prices", PRICES)]].concat(), stdin))
}

/// Asserts that the page has each phrase, however it is spaced and wrapped.
#[track_caller]
pub fn assert_says(page: &str, phrases: &[&str]) {
    let words = page.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(words.contains(phrase), "no {phrase:?} in:\n{page}");
    }
}

#[track_caller]
pub fn assert_lacks(page: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(!page.contains(phrase), "{phrase:?} is in:\n{page}");
    }
}

#[track_caller]
pub fn section<'a>(page: &'a str, title: &str) -> Vec<&'a str> {
    page.split("\n\n").find(|section| section.starts_with(title)).expect(page).lines().collect()
}

pub fn call_lines(args: &[&str], stdin: &str) -> String {
    run_by(args, stdin, 4096).stdout
}

pub fn recording(name: &str, prefix: &str) -> String {
    fs::read_to_string(&recorded(name, prefix)[0]).unwrap()
}

pub fn thread_id(number: u64) -> String {
    format!("{}{number:012}", &THREAD[..24])
}

/// A rollout in the midst of its first call.
pub fn begun(header: Value, model: &str) -> Rollout {
    let rollout = Rollout::default().header(header).start("a");
    rollout.record("turn_context", json!({"model": model})).prompt("go")
}

/// `make` adds 4,000 tokens, which three requests send. Then `ls` adds 1,000, which two send.
/// The last request comes after an hour, and finds nothing of the 8,000 before it in the cache.
pub fn two_calls() -> Rollout {
    let first = begun(json!({"id": THREAD}), "m").command("c1", "make").request(3000, 0, 0);
    let first = first.output("c1", &"x".repeat(16_000)).command("c2", "ls").request(7000, 3000, 0);
    let first = first.output("c2", &"x".repeat(4000)).reply("done").request(8000, 7000, 0).end();
    first.wait(3600).start("b").reply("done").request(8000, 0, 50).end()
}

/// As if it had been written today.
pub fn today(rollout: &Rollout) -> String {
    rollout.text().replace("2026-01-01", &jiff::Timestamp::now().strftime("%F").to_string())
}
