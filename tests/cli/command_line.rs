//! Flags, exit statuses and pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use crate::support::build::*;
use crate::support::*;
use serde_json::{Value, json};

fn one_turn() -> String {
    jsonl(&[turn(&[command_item("a", "ls", "")], usage(100, 40, 1))])
}

#[test]
fn empty_input_is_success() {
    for input in ["", "\n \r\n"] {
        assert_eq!(lines(&[], input), [] as [Value; 0]);
    }
}

#[test]
fn input_with_nothing_recognised_says_what_was_expected() {
    for input in ["plain text\n", "{\"a\": 1}", "[]", "{\"items\": [{\"type\": \"reas"] {
        let ran = run(&[], input);
        assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
        assert!(
            ran.stderr.lines().last().unwrap().contains("expected a Codex SDK Turn"),
            "{input}"
        );
    }
}

#[test]
fn operands_are_read_in_order_and_one_that_fails_stops_nothing() {
    let scratch = Scratch::new();
    let (file, missing) = (scratch.write("a.json", one_turn()), scratch.path("missing"));
    let ran = run(&[&file, &missing, "-", "--", &file], one_turn());
    assert_eq!(column(&ran.lines(), "/file"), json!([file, null, file]));
    assert_eq!(column(&ran.lines(), "/call"), json!([1, 1, 1]));
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.starts_with(&format!("ctxtrace: {missing}: No such file")));
}

#[test]
fn a_usage_error_is_one_line_that_names_the_flag() {
    for args in [
        &["--nope"][..],
        &["--top", "1001"],
        &["--preview", "x"],
        &["--by", "turn"],
        &["--label", "bare"],
        &["--max", "a=b"],
        &["--jobs", "0"],
        &["--top"],
        &["--out", "x"],
    ] {
        let ran = run(args, one_turn());
        assert_eq!((ran.status, ran.stdout.as_str(), ran.stderr.lines().count()), (2, "", 1));
        assert!(ran.stderr.contains(args[0]) && ran.stderr.contains("--help"), "{}", ran.stderr);
    }
}

#[test]
fn help_shows_a_pipeline_and_the_version_is_the_crates() {
    assert!(run(&["--help"], "junk").stdout.contains("| jq"));
    assert_eq!(run(&["-V"], "junk").stdout, format!("ctxtrace {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn diagnostics_are_capped_and_every_skipped_line_is_counted() {
    let ran = run(&[], "junk\n".repeat(500) + &one_turn().repeat(2));
    assert_eq!((ran.status, column(&ran.lines(), "/skipped_lines")), (0, json!([500, 0])));
    let diagnostics: Vec<_> = ran.stderr.lines().collect();
    assert_eq!(
        diagnostics[19..],
        ["ctxtrace: <stdin>:20: skipped: not a JSON object", "ctxtrace: 480 more not shown"]
    );
}

#[test]
fn a_budget_passes_only_if_it_was_checked_and_held() {
    let unchanged = run(&[], one_turn()).stdout;
    for (budget, complaint) in [
        ("usage.uncached_input_tokens=60", None),
        ("item_counts.web_search=0", None),
        ("top_items.0.output_bytes=0", None),
        (
            "usage.uncached_input_tokens=59",
            Some("call 1: usage.uncached_input_tokens is 60, over the budget of 59"),
        ),
        ("item_counts.command_execution=0", Some("is 1, over")),
        ("usage.uncahced_input_tokens=99", Some("cannot be checked")),
        ("usage.reasoning_output_tokens=99", Some("cannot be checked")),
        ("context.held_tokens.skills=99", Some("cannot be checked")),
        ("status=99", Some("cannot be checked")),
    ] {
        let ran = run(&["--max", budget], one_turn());
        assert_eq!((ran.status, &ran.stdout), (complaint.is_some().into(), &unchanged), "{budget}");
        assert!(
            complaint.map_or(ran.stderr.is_empty(), |words| ran.stderr.contains(words)),
            "{}",
            ran.stderr
        );
    }
    let ran = run(&["--max", "requests=1"], "");
    assert!(ran.status == 1 && ran.stderr.contains("no line to check"));
}

fn spawn(args: &[&str], stdout: Stdio) -> std::process::Child {
    program()
        .args(args)
        .stdin(Stdio::piped())
        .stdout(stdout)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn each_line_shows_while_the_input_is_still_open() {
    let rollout = Rollout::new().start("a").reply("hi").request(9, 0, 1);
    for (view, input) in
        [("request", rollout.text()), ("call", rollout.end().text()), ("call", one_turn())]
    {
        let mut child = spawn(&["--by", view], Stdio::piped());
        child.stdin.as_ref().unwrap().write_all(input.trim_end().as_bytes()).unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(stdout.next()));
        let line = receiver.recv_timeout(Duration::from_secs(60)).unwrap().unwrap().unwrap();
        assert_eq!(parse_lines(&line)[0]["kind"], view);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let mut child = spawn(&[], Stdio::piped());
    drop(child.stdout.take());
    let mut stdin = child.stdin.take().unwrap();
    assert!(
        (0..1_000_000).any(|_| stdin.write_all(one_turn().as_bytes()).is_err()),
        "it never stopped reading"
    );
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let child = spawn(&[], std::fs::File::create("/dev/full").unwrap().into());
    child.stdin.as_ref().unwrap().write_all(one_turn().as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .starts_with("ctxtrace: cannot write the output: No space")
    );
}

#[test]
fn an_absent_category_is_0_and_a_misspelt_one_fails() {
    let rollout = Rollout::new().start("a").request(9, 0, 1).text();
    let status =
        |category| run(&["--max", &format!("context.held_tokens.{category}=0")], &rollout).status;
    assert_eq!([status("command_output"), status("comand_output")], [0, 1]);
}

#[test]
fn a_budget_is_checked_to_the_end_though_no_one_reads_the_lines() {
    let inputs = std::iter::repeat_n(1, 2_000).chain([9]);
    let turns: Vec<_> = inputs.map(|input| turn(&[], usage(input, 0, 1))).collect();
    let scratch = Scratch::new();
    let file = scratch.write("turns.jsonl", jsonl(&turns));
    for (budget, status) in [("usage.input_tokens=8", 1), ("usage.input_tokens=9", 0)] {
        let mut command = program();
        command.args(["--max", budget, &file]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        drop(child.stdout.take());
        assert_eq!(child.wait().unwrap().code(), Some(status));
    }
}

#[cfg(unix)]
#[test]
fn stdin_and_stdout_may_be_non_blocking() {
    use std::os::{fd::OwnedFd, unix::net::UnixStream};
    let [(mut input, stdin), (output, stdout)] = [(); 2].map(|()| UnixStream::pair().unwrap());
    [&stdin, &stdout].iter().for_each(|end| end.set_nonblocking(true).unwrap());
    let [stdin, stdout] = [stdin, stdout].map(OwnedFd::from);
    let mut child = program().stdin(stdin).stdout(stdout).spawn().unwrap();
    let line = jsonl(&[turn(&[], usage(1, 0, 1))]);
    let mut output = BufReader::new(output).lines();
    // Once it has answered, its next read finds nothing. Then the answers outgrow the socket.
    input.write_all(line.as_bytes()).unwrap();
    assert!(output.next().is_some());
    input.write_all(line.repeat(1_000).as_bytes()).unwrap();
    drop(input);
    assert_eq!(output.map(Result::unwrap).count(), 1_000);
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[cfg(unix)]
#[test]
fn a_label_that_is_not_utf8_is_told_so() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let label = OsStr::from_bytes(b"step=\xff");
    let output = program().arg("--label").arg(label).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("UTF-8"));
}
