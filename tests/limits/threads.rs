//! A thread costs CPU time that no count of instructions shows, so one plain file must start none.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use crate::support::{Scratch, program, project};

/// Returns how many threads the program has when its first output arrives. Its output is far more
/// than a pipe holds, so it is still reading then.
fn threads_while_reading(args: &[&str]) -> usize {
    let mut child = program().args(args).stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let threads = fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count();
    assert!(child.try_wait().unwrap().is_none());
    child.kill().unwrap();
    child.wait().unwrap();
    threads
}

#[test]
fn one_plain_file_starts_no_thread() {
    let rollout = fs::read(project("examples/rollout.jsonl")).unwrap();
    let large = rollout.repeat((16 << 20) / rollout.len());
    let scratch = Scratch::new();
    let [one, other] = ["one.jsonl", "other.jsonl"].map(|name| scratch.write(name, &large));
    assert_eq!(threads_while_reading(&[&one]), 1);
    assert_eq!(threads_while_reading(&["--jobs", "2", &one]), 1);
    assert!(threads_while_reading(&["--jobs", "2", &one, &other]) > 1);
}
