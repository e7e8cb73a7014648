//! What is read when no path is given and stdin is a terminal.

#![cfg(unix)]

use std::fs::File;

use super::page::*;
use crate::support::{Ran, Scratch};
use rustix::pty;
use serde_json::json;

fn typed(home: &Scratch, args: &[&str]) -> Ran {
    let master = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
    let terminal = File::open(pty::ptsname(&master, []).unwrap().to_str().unwrap()).unwrap();
    outcome(command(home, args).stdin(terminal))
}

#[test]
fn the_report_reads_the_codex_home_and_its_archive() {
    let home = Scratch::new();
    for (n, folder) in [(1, "sessions/2026/01/01"), (2, "archived_sessions"), (4, "other")] {
        let rollout = begun(json!({"id": thread_id(n)}), "m").request(n * 100, 0, 0);
        home.write(&format!("{folder}/rollout-{n}.jsonl"), rollout.end().text());
    }
    assert_says(&checked(typed(&home, &["report"])), &["Tokens 300 input", "2 threads"]);
    // A job that has no stdin, such as one of cron's, is given /dev/null.
    assert_says(&checked(outcome(&mut command(&home, &["report"]))), &["Tokens 300 input"]);
    let piped = outcome(command(&home, &["report"]).stdin(std::process::Stdio::piped()));
    assert_says(&checked(piped), &["No calls so far."]);
}

#[test]
fn the_filter_shows_its_usage_and_does_not_wait() {
    let ran = typed(&Scratch::new(), &[]);
    assert_eq!(ran.status, 2);
    assert_says(&(ran.stdout + &ran.stderr), &["ctxtrace [OPTIONS] [PATH...]", "is a terminal"]);
}
