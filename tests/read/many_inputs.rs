//! Many inputs: in a folder, joined by `cat`, cut by `tail`, and read at once by `--jobs`.

use std::fs;
use std::io::{self, Write};

use crate::support::build::{Rollout, jsonl, turn, usage};
use crate::support::random::Random;
use crate::support::reshape::{VIEWS, without};
use crate::support::{Ran, Scratch, assert_has, column, lines, project, recorded, run_by};
use serde_json::{Value, json};

const JOBS: [&str; 4] = ["2", "3", "16", "1000"];

fn rollout(thread: &str) -> String {
    let header = Rollout::default().header(json!({"id": thread}));
    header.start("1").prompt("go").reply("done").request(90, 0, 9).end().text()
}

fn run(args: &[&str]) -> Ran {
    run_by(args, "", 1)
}

#[test]
fn a_folder_gives_its_rollouts_in_path_order() {
    let scratch = Scratch::new();
    for (path, thread) in [
        ("2026/02/rollout-a.jsonl", "fourth"),
        ("2026/01/rollout-c.jsonl", "third"),
        ("2026/01/rollout-c.jsonl.zst", "the older copy"),
        ("2026/01/rollout-b.jsonl.zst", "second"),
        ("2025/rollout-folder.jsonl/rollout-z.jsonl", "first"),
        ("2026/history.jsonl", "another name"),
        ("2026/rollout-d.jsonl.tmp", "another ending"),
    ] {
        let text = rollout(thread).into_bytes();
        let is_zstd = path.ends_with(".zst");
        scratch.write(path, if is_zstd { zstd::encode_all(&text[..], 3).unwrap() } else { text });
    }
    scratch.write("2026/rollout-empty.jsonl", "");
    let calls = lines(&[&scratch.path("")], "");
    assert_eq!(column(&calls, "/thread_id"), json!(["first", "second", "third", "fourth"]));
    assert_eq!(calls[1]["file"], scratch.path("2026/01/rollout-b.jsonl.zst"));
}

#[test]
fn a_folder_without_rollouts_says_so() {
    let ran = run(&[&Scratch::new().path("")]);
    assert_eq!((ran.status, ran.stdout.as_str()), (0, ""));
    assert!(ran.stderr.contains("no rollout-*.jsonl"), "{ran:?}");
}

#[cfg(unix)]
#[test]
fn links_to_files_are_read_and_no_loop_or_pipe_is_entered() {
    use std::os::unix::fs::symlink;
    let scratch = Scratch::new();
    let target = scratch.write("elsewhere.jsonl", rollout("linked"));
    symlink(target, scratch.path("rollout-a.jsonl")).unwrap();
    symlink("nowhere", scratch.path("rollout-b.jsonl")).unwrap();
    symlink(".", scratch.path("loop")).unwrap();
    let pipe = std::process::Command::new("mkfifo").arg(scratch.path("rollout-c.jsonl")).status();
    assert!(pipe.unwrap().success());
    scratch.write("rollout-d.jsonl", rollout("last"));
    let ran = run(&[&scratch.path("")]);
    assert_eq!((ran.status, column(&ran.lines(), "/thread_id")), (2, json!(["linked", "last"])));
    assert!(ran.stderr.contains("rollout-b.jsonl: ") && ran.stderr.lines().count() == 1, "{ran:?}");
}

/// Every plain rollout that was recorded: all releases, forks, subagents and killed runs.
fn recorded_rollouts() -> Vec<String> {
    let threads = run(&["--by", "thread", project("tests/fixtures/recordings").to_str().unwrap()]);
    let files = threads.lines().into_iter().map(|line| line["file"].as_str().unwrap().to_owned());
    let files: Vec<_> = files.filter(|file| file.ends_with(".jsonl")).collect();
    assert!(files.len() > 40);
    files
}

#[track_caller]
fn assert_cat_equals_operands(files: &[String]) {
    let joined: Vec<u8> = files.iter().flat_map(|file| fs::read(file).unwrap()).collect();
    for view in VIEWS {
        let options = ["--by", view];
        let operands: Vec<_> =
            options.into_iter().chain(files.iter().map(String::as_str)).collect();
        let [apart, together] =
            [run(&operands), run_by(&options, &joined, usize::MAX)].map(|ran| {
                let text = ran.stdout.replace("\"open\"", "\"incomplete\"");
                let text = text.replace("running_or_awaiting_approval", "unanswered");
                without(&["file", "line"], crate::support::parse_lines(&text))
            });
        for (apart, together) in apart.iter().zip(&together) {
            assert_eq!(together, apart, "by {view}");
        }
        assert_eq!(together.len(), apart.len(), "by {view}");
    }
}

#[test]
fn cat_equals_operands_in_any_order() {
    let (mut files, mut random) = (recorded_rollouts(), Random(5));
    assert_cat_equals_operands(&files);
    files.reverse();
    assert_cat_equals_operands(&files);
    for _ in 0..3 {
        files.sort_by_cached_key(|_| random.next());
        assert_cat_equals_operands(&files);
    }
}

#[test]
fn cat_equals_operands_for_a_file_given_twice() {
    let twice: Vec<_> =
        recorded_rollouts().into_iter().flat_map(|file| [file.clone(), file]).collect();
    assert_cat_equals_operands(&twice);
}

/// A session that was opened and never used has only its header, which adopts no parent by `cat`.
#[test]
fn cat_equals_operands_after_a_file_that_is_only_a_header() {
    let scratch = Scratch::new();
    let unused = Rollout::default().wait(60).header(json!({"id": "unused"})).text();
    assert_cat_equals_operands(&[scratch.write("a", unused), scratch.write("b", rollout("older"))]);
}

#[test]
fn a_rollout_that_starts_in_the_middle_gives_what_it_can() {
    let whole = Rollout::new().start("1").prompt("one").command("a", "ls").request(100, 0, 10);
    let cut = whole.records.len();
    let whole = whole.output("a", "12345").reply("done").request(150, 100, 5).end();
    let whole = whole.start("2").prompt("again").reply("ok").request(170, 150, 7).end();
    let tail = jsonl(&whole.records[cut..]);
    let expected = json!([
        {"thread_id": null, "started_at": null, "input_text_bytes": null, "status": "completed",
         "usage": usage(150, 100, 5), "requests": 1, "agent_message_bytes": 4},
        {"thread_id": null, "turn_id": "2", "input_text_bytes": 5, "usage": usage(170, 150, 7)},
    ]);
    assert_has(&lines(&[], &tail).into(), expected);
    assert_eq!(column(&lines(&["--by", "request"], &tail), "/added_tokens"), json!([null, 20]));
}

#[test]
fn every_tail_of_a_recording_gives_its_last_requests_and_no_others() {
    for recording in
        ["0.177.3/resume", "0.145.0/compaction-local", "0.63.0/multi-turn", "0.47.0/resume"]
    {
        let trace = fs::read_to_string(&recorded(recording, "rollout")[0]).unwrap();
        let usages = |text: &str| -> Vec<Value> {
            let requests = run_by(&["--by", "request"], text, usize::MAX).lines();
            requests.iter().map(|request| request["usage"].clone()).collect()
        };
        let whole = lines(&["--by", "request"], &trace);
        let all = usages(&trace);
        for (cut, (end, _)) in trace.trim_end().match_indices('\n').enumerate() {
            let kept =
                whole.iter().filter(|request| request["line"].as_u64() > Some(cut as u64 + 1));
            let (kept, tail) = (kept.count(), usages(&trace[end..]));
            // The request that the cut falls in may be lost, or be known from its second record.
            assert!(
                all.ends_with(&tail) && tail.len().abs_diff(kept) <= 1,
                "{recording} after {cut}"
            );
        }
    }
}

/// A large file ahead of small ones, of which some are damaged, unreadable or as large.
fn uneven_folder() -> Scratch {
    let scratch = Scratch::new();
    let large = jsonl(&[turn(&[], usage(9, 0, 1))]).repeat(8000);
    for index in 0..60 {
        let contents = match index {
            0 | 1 | 30 => large.clone().into_bytes(),
            _ if index % 7 == 0 => b"\x1f\x8b".into(),
            _ => format!("log\n{}", rollout(&index.to_string())).into_bytes(),
        };
        scratch.write(&format!("rollout-{index:02}.jsonl"), contents);
    }
    scratch
}

#[test]
fn any_number_of_jobs_gives_the_same_result() {
    let scratch = uneven_folder();
    let (folder, missing) = (scratch.path(""), scratch.path("missing"));
    let with = |jobs| run(&["--jobs", jobs, "--max", "usage.input_tokens=50", &missing, &folder]);
    let serial = with("1");
    assert_eq!((serial.status, serial.stdout.lines().count()), (2, 3 * 8000 + 49));
    assert_eq!(serial.stderr.matches("gzip data").count(), 8);
    for jobs in JOBS {
        assert!(with(jobs) == serial, "--jobs {jobs}");
    }
}

/// A pipe whose reader leaves after so many bytes.
struct Head(Vec<u8>, usize);

impl Write for Head {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.1 - self.0.len() {
            0 => Err(io::ErrorKind::BrokenPipe.into()),
            room => self.0.write(&bytes[..room.min(bytes.len())]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_closed_pipe_ends_quietly_for_any_number_of_jobs() {
    let scratch = uneven_folder();
    let (folder, missing) = (scratch.path(""), scratch.path("missing"));
    // Only what had failed before the pipe closed counts.
    for (operands, status) in [([&folder, &missing], 0), ([&missing, &folder], 2)] {
        for room in [0, 1_000_000] {
            let with = |jobs| {
                let (mut stdout, mut stderr) = (Head(Vec::new(), room), Vec::new());
                let args = ["--jobs", jobs, operands[0], operands[1]];
                (
                    ctxtrace::run(args, &Default::default(), io::empty(), &mut stdout, &mut stderr),
                    stdout.0,
                    stderr,
                )
            };
            let serial = with("1");
            assert_eq!(
                (serial.0, serial.1.len(), serial.2.is_empty()),
                (status, room, status == 0)
            );
            assert!(JOBS.into_iter().all(|jobs| with(jobs) == serial));
        }
    }
}
