//! A Codex home as it really is: with an archive, links, copies and compressed files.

use std::fs;
use std::io::{self, Read};

use crate::support::build::*;
use crate::support::sums::*;
use crate::support::*;
use serde_json::{Value, json};

/// A thread whose call number N has N thousand input tokens.
fn thread(calls: u64) -> String {
    (1..=calls).fold(Rollout::new(), |it, n| it.exchange(&n.to_string(), n * 1_000)).text()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 3).unwrap()
}

fn inputs(args: &[&str], stdin: &str) -> Value {
    column(&lines(args, stdin), "/usage/input_tokens")
}

#[test]
fn an_archived_copy_counts_once() {
    assert_eq!(inputs(&[&fixture("cases/archived-copy")], ""), json!([1_000, 2_000]));
}

#[test]
fn of_two_copies_the_longer_counts_wherever_it_lies_and_however_it_is_kept() {
    for [longer, shorter] in [["sessions", "archived_sessions"], ["archived_sessions", "sessions"]]
    {
        for compressed in ["neither", longer, shorter] {
            let home = Scratch::new();
            for (folder, text) in [(longer, thread(2)), (shorter, thread(1))] {
                let path = format!("{folder}/{}", file_name(THREAD));
                match folder == compressed {
                    true => home.write(&format!("{path}.zst"), zstd(&text)),
                    false => home.write(&path, text),
                };
            }
            assert_eq!(inputs(&[&home.path("")], ""), json!([1_000, 2_000]));
        }
    }
}

#[test]
fn a_file_beside_its_compressed_self_counts_once() {
    let home = Scratch::new();
    home.write(&file_name(THREAD), thread(2));
    home.write(&format!("{}.zst", file_name(THREAD)), zstd(&thread(1)));
    assert_eq!(inputs(&[&home.path("")], ""), json!([1_000, 2_000]));
}

#[cfg(unix)]
#[test]
fn linked_folders_are_followed_and_each_rollout_counts_once() {
    use std::os::unix::fs::symlink;
    let scratch = Scratch::new();
    let file = scratch.write(&format!("disk/2026/{}", file_name(THREAD)), thread(1));
    scratch.write("home/config.toml", "");
    symlink(scratch.path("disk"), scratch.path("home/sessions")).unwrap();
    assert_eq!(inputs(&[&scratch.path("home")], ""), json!([1_000]));

    symlink(scratch.path("disk"), scratch.path("home/archived_sessions")).unwrap();
    symlink(scratch.path("home"), scratch.path("disk/2026/loop")).unwrap();
    symlink(scratch.path("nowhere"), scratch.path("home/broken")).unwrap();
    symlink(&file, scratch.path("home/rollout-latest.jsonl")).unwrap();
    fs::hard_link(&file, scratch.path(&format!("home/{}", file_name(THREAD)))).unwrap();
    assert_eq!(inputs(&[&scratch.path("home")], ""), json!([1_000]));
}

/// An empty stdin that does something when it is read.
struct Meanwhile<F>(Option<F>);

impl<F: FnOnce()> Read for Meanwhile<F> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().into_iter().for_each(|deed| deed());
        Ok(0)
    }
}

#[test]
fn a_file_may_be_compressed_or_expanded_between_the_listing_and_the_read() {
    let plain = (file_name(THREAD), thread(2).into_bytes());
    let compressed = (format!("{}.zst", plain.0), zstd(&thread(2)));
    for (before, after) in [(&plain, &compressed), (&compressed, &plain)] {
        let home = Scratch::new();
        let listed = home.write(&before.0, &before.1);
        let stdin = Meanwhile(Some(|| {
            home.write(&after.0, &after.1);
            fs::remove_file(&listed).unwrap();
        }));
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let status = ctxtrace::run(
            ["-", &home.path("")],
            &Default::default(),
            stdin,
            &mut stdout,
            &mut stderr,
        );
        let calls = parse_lines(str::from_utf8(&stdout).unwrap());
        assert_eq!((status, calls.len(), stderr.len()), (0, 2, 0));
        assert!(!fs::exists(&listed).unwrap());
    }
}

#[test]
fn sessions_are_looked_for_in_the_archive_too() {
    let home = Scratch::new();
    home.write("sessions/2026/empty", "");
    home.write(&format!("archived_sessions/{}.zst", file_name(THREAD)), zstd(&thread(1)));
    let exec = jsonl(&exec_run(THREAD, &[], usage(1_000, 0, 0)));
    for folder in ["sessions", "sessions/", ""] {
        let calls = lines(&["--sessions", &home.path(folder)], &exec);
        assert_eq!(column(&calls, "/usage_basis"), json!(["requests"]), "{folder}");
    }
}

#[test]
fn the_sums_keep_what_a_truncated_file_gave_before_its_error() {
    let (home, rest) = (Scratch::new(), zstd(&thread(3)[thread(2).len()..]));
    let cut = [&zstd(&thread(2)), &rest[..rest.len() / 2]].concat();
    let path = home.write(&format!("{}.zst", file_name(THREAD)), cut);
    let ran = run(&["--group", "thread", &path], "");
    assert_eq!((ran.status, sum(&ran.lines(), "input_tokens")), (2, Some(3_000.0)));
    let ran = run(&["report", &path], "");
    assert_eq!(ran.status, 2);
    assert!(ran.stdout.contains("2 calls") && ran.stderr.contains("truncated"), "{ran:?}");
}
