//! `ctxtrace run`, with shell scripts standing in for Codex.
//!
//! No test sleeps to let something happen: each waits for the output that proves that it has.

#![cfg(unix)]

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};

use crate::support::build::{
    Rollout, THREAD, command_item, exec_run, file_name, jsonl, usage, uuid,
};
use crate::support::{BINARY, Scratch, assert_has, column, parse_lines};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty;
use serde_json::{Value, json};

const TRACE: &str = "trace/context-trace.json";
/// More than any pipe holds.
const HUGE: usize = 8 << 20;

/// A workspace in which `cat call` prints the events of a whole call, and `cat start` its first two.
struct Bench(Scratch);

impl Bench {
    fn new() -> Bench {
        let scratch = Scratch::new();
        let events = exec_run(THREAD, &[command_item("item_0", "ls", "a\n")], usage(30, 10, 3));
        scratch.write("call", jsonl(&events));
        scratch.write("start", jsonl(&events[..2]));
        Bench(scratch)
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.0.0).env("CODEX_HOME", self.0.path("home"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn wrap(&self, options: &[&str], script: &str) -> Command {
        self.command(BINARY, &[&["run"], options, &["--", "sh", "-c", script, "codex"]].concat())
    }

    fn start(&self, script: &str) -> Child {
        self.wrap(&[], script).stdin(Stdio::piped()).spawn().unwrap()
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path(path)).unwrap()
    }

    fn trace(&self) -> Vec<Value> {
        parse_lines(&self.read(TRACE))
    }

    #[track_caller]
    fn assert_one_call(&self, expected: Value) {
        assert_has(&self.trace().into(), json!([expected]));
    }

    /// A rollout of one old call, and then two that begin after any run of these tests.
    fn write_rollout(&self, sessions: &str) {
        let old = Rollout::new().start("old").prompt("a").request(20, 10, 2).end();
        let all = old.clone().start("first").prompt("bb").request(10, 0, 1).end();
        let all = all.start("second").prompt("ccc").request(500, 0, 5);
        let later = jsonl(&all.records[old.records.len()..]).replace("2026-", "2999-");
        let text = old.text().replace("2026-", "2020-") + &later;
        self.0.write(&format!("{sessions}/rollout-2020-{THREAD}.jsonl"), text);
    }
}

/// Gives stdout, after checking the exit status and that stderr is empty.
#[track_caller]
fn quietly(command: &mut Command, status: i32) -> Vec<u8> {
    let output = command.output().unwrap();
    assert_eq!(
        (output.status.code(), &*String::from_utf8_lossy(&output.stderr)),
        (Some(status), "")
    );
    output.stdout
}

/// Reads stdout up to the end of `text`, and no further.
#[track_caller]
fn expect(wrapper: &mut Child, text: &str) {
    let mut seen = vec![0; text.len()];
    wrapper.stdout.as_mut().unwrap().read_exact(&mut seen).unwrap();
    assert_eq!(String::from_utf8_lossy(&seen), text);
}

fn send(wrapper: &Child, signal: Signal) {
    kill_process(Pid::from_child(wrapper), signal).unwrap();
}

/// Waits with stdin and stdout still open.
fn exit_status(mut wrapper: Child) -> Option<i32> {
    let _stdin = wrapper.stdin.take();
    wrapper.wait().unwrap().code()
}

#[test]
fn a_call_is_recorded_with_the_workspace_as_it_was_before() {
    let bench = Bench::new();
    bench.0.write("input/ticket.md", "12345");
    let prompt = File::open(bench.0.write("p", "naïve")).unwrap();
    let script = "cat >input/seen; cat call; echo note >&2; exit 3";
    let output = bench.wrap(&["--label", "step=one"], script).stdin(prompt).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(3), &b"note\n"[..]));
    assert_eq!(output.stdout, bench.read("call").as_bytes());
    assert_eq!(bench.read("input/seen"), "naïve");
    bench.assert_one_call(json!({
        "source": "exec", "status": "completed", "labels": {"step": "one"}, "thread_id": THREAD,
        "input_text_bytes": 6, "usage": usage(30, 10, 3), "usage_basis": "reported",
        "workspace": {"input": {"files": 1, "bytes": 5}, "prompt": null},
        "top_items": [{"line": 3, "preview": "ls"}], "skipped_lines": 0,
    }));
}

#[test]
fn the_commands_flags_name_the_workspace_and_the_schema() {
    let spellings: [&[&str]; 6] = [
        &["--cd", "w", "--output-schema", "s"],
        &["--cd=w", "--output-schema=s"],
        &["-C", "w", "--output-schema", "s", "--cdx", "--output-schemas=x"],
        &["-Cw", "--output-schema", "s"],
        &["-Cx", "-C=w", "--output-schema", "s"],
        &["-Cw", "--output-schema", "s", "--", "-Cx"],
    ];
    for flags in spellings {
        let bench = Bench::new();
        bench.0.write("w/prompt/p", "abc");
        bench.0.write("s", "{ \"a\": 1 }\n");
        quietly(bench.wrap(&[], "rm s; cat call").args(flags), 0);
        let expected = json!({"output_schema_bytes": 7, "workspace": {"prompt": {"bytes": 3}}});
        assert_has(&parse_lines(&bench.read(&format!("w/{TRACE}")))[0], expected);
    }
}

#[test]
fn our_own_flags_win() {
    let bench = Bench::new();
    bench.0.write("w/input/i", "abcd");
    bench.0.write("s", "[ ]");
    let options = ["--workspace", "w", "--prompt", "s", "--schema", "s", "--out", "t"];
    let mut command = bench.wrap(&options, "cat");
    command.args(["-Cx", "--output-schema=start"]).stdin(File::open(bench.0.path("call")).unwrap());
    quietly(&mut command, 0);
    let expected = json!({"status": "completed", "input_text_bytes": 3, "output_schema_bytes": 2,
                          "workspace": {"input": {"bytes": 4}}});
    assert_has(&parse_lines(&bench.read("t"))[0], expected);
}

#[test]
fn a_schema_in_a_pipe_is_left_to_the_command() {
    let bench = Bench::new();
    let script = r#"echo {} | "$0" run -- sh -c "cat; exit 1" codex --output-schema /dev/stdin"#;
    assert_eq!(quietly(&mut bench.command("sh", &["-c", script, BINARY]), 1), b"{}\n");
    bench.assert_one_call(json!({"output_schema_bytes": null}));
}

#[test]
fn any_bytes_pass_both_ways() {
    let bench = Bench::new();
    // It starts as zstd does, which the filter would expand.
    let noise = (0..HUGE as u64).map(|n| (n.wrapping_mul(n) >> 7) as u8);
    let bytes: Vec<u8> = [0x28, 0xb5, 0x2f, 0xfd].into_iter().chain(noise).collect();
    let stdin = File::open(bench.0.write("noise", &bytes)).unwrap();
    assert!(quietly(bench.wrap(&[], "cat; exit 1").stdin(stdin), 1) == bytes);
    bench
        .assert_one_call(json!({"source": null, "status": "failed", "input_text_bytes": HUGE + 4}));
}

#[test]
fn log_lines_are_counted_in_silence() {
    let bench = Bench::new();
    quietly(&mut bench.wrap(&[], "echo starting; cat call; echo done"), 0);
    bench.assert_one_call(
        json!({"status": "completed", "skipped_lines": 1, "input_text_bytes": null}),
    );
}

#[test]
fn output_is_not_held_while_the_command_is_silent() {
    let bench = Bench::new();
    let pieces = ["text", "\n{", "\"type\":\"tu", "\\u00", "\n[", "\n"];
    let mut wrapper = bench.start("exec cat");
    for piece in pieces {
        wrapper.stdin.as_mut().unwrap().write_all(piece.as_bytes()).unwrap();
        expect(&mut wrapper, piece);
    }
    assert!(wrapper.wait().unwrap().success());
}

#[test]
fn the_line_is_there_before_the_closing_event_is() {
    let failed = r#"{"type":"turn.failed","error":{"message":"no"}}"#;
    for (event, status) in [(r#"{"type":"turn.completed"}"#, "completed"), (failed, "failed")] {
        let bench = Bench::new();
        let mut wrapper = bench.start(&format!("printf %s '{event}'; exec cat"));
        expect(&mut wrapper, event);
        wrapper.kill().unwrap();
        wrapper.wait().unwrap();
        bench.assert_one_call(json!({"status": status}));
    }
}

#[test]
fn an_early_exit_is_a_failed_call() {
    let cases = [
        ("exit 1", 1, Value::Null),
        ("cat start; exit 9", 9, "exec".into()),
        ("cat start; kill -KILL $$", 137, "exec".into()),
        ("cat start; exec >&-; exit 4", 4, "exec".into()),
    ];
    for (script, status, source) in cases {
        let bench = Bench::new();
        assert_eq!(exit_status(bench.start(script)), Some(status));
        bench.assert_one_call(json!({"status": "failed", "source": source, "usage": null}));
    }
}

#[test]
fn a_command_that_succeeds_without_a_call_leaves_no_line() {
    let hint = "ctxtrace: the command printed no Codex events: is --json missing?\n";
    let cases = [
        ("echo codex-cli 0.177.3", "--version", hint),
        ("echo '{\"answer\": 1}'", "exec", hint),
        ("true", "exec", hint),
        ("true", "--json", ""),
        ("head -n 1 start", "fork", ""),
    ];
    for (script, argument, stderr) in cases {
        let bench = Bench::new();
        let output = bench.wrap(&[], script).arg(argument).output().unwrap();
        assert!(output.status.success());
        assert_eq!(String::from_utf8_lossy(&output.stderr), stderr, "{script}");
        assert!(!bench.0.0.join(TRACE).exists(), "{script}");
    }
}

#[test]
fn the_prompt_is_what_codex_was_given() {
    // The size with no rollout, and with one that records 2 bytes.
    let cases = [
        ("exec --json", "1234567", json!([7, 7])),
        ("exec --model m -c a=b --skip-git-repo-check -", "1234567", json!([7, 7])),
        ("exec --json resume id --image i", "1234567", json!([7, 7])),
        ("exec resume --last", "1234567", json!([7, 7])),
        ("exec fork id -", "1234567", json!([7, 7])),
        ("exec --json naïve", "1234567", json!([null, 2])),
        ("exec --json naïve", "", json!([6, 2])),
        ("e -- --dash", "", json!([6, 2])),
        ("exec resume id word", "1234567", json!([4, 2])),
        ("exec resume --last word", "1234567", json!([4, 2])),
        ("exec review --base main", "1234567", json!([null, 2])),
        ("exec --unknown value word", "1234567", json!([null, 2])),
        ("some script", "1234567", json!([7, 2])),
    ];
    for (arguments, stdin, expected) in cases {
        let bench = Bench::new();
        for _ in 0..2 {
            let stdin = File::open(bench.0.write("p", stdin)).unwrap();
            let mut command = bench.wrap(&[], "cat >/dev/null; cat call");
            quietly(command.args(arguments.split(' ')).stdin(stdin), 0);
            bench.write_rollout("home/sessions");
        }
        assert_eq!(column(&bench.trace(), "/input_text_bytes"), expected, "{arguments}");
    }
}

#[test]
fn stdin_that_holds_no_prompt_is_left_to_the_command() {
    for arguments in ["exec resume id word", "exec review"] {
        let bench = Bench::new();
        let script = format!(r#"("$0" run -- sh -c 'exit 1' codex {arguments}; cat) <call"#);
        let unread = quietly(&mut bench.command("sh", &["-c", &script, BINARY]), 0);
        assert_eq!(unread, bench.read("call").as_bytes());
    }
}

#[test]
fn a_server_answers_each_request_before_the_next_is_sent() {
    let bench = Bench::new();
    let mut command = bench.wrap(&[], "exec cat");
    let mut wrapper = command.arg("app-server").stdin(Stdio::piped()).spawn().unwrap();
    for id in 0..200 {
        let message = format!("{}\n", json!({"id": id, "result": "x".repeat(id * 100)}));
        wrapper.stdin.as_mut().unwrap().write_all(message.as_bytes()).unwrap();
        expect(&mut wrapper, &message);
    }
    assert!(wrapper.wait().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error() {
    for script in ["cat call", "cat call; while :; do echo more; done"] {
        let bench = Bench::new();
        let full = File::create("/dev/full").unwrap();
        let output = bench.wrap(&[], script).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(output.stderr.starts_with(b"ctxtrace: cannot write the output: No space"));
        bench.assert_one_call(json!({"status": "completed"}));
    }
}

#[test]
fn a_variable_makes_it_stand_in_for_codex_and_goes_no_further() {
    let bench = Bench::new();
    let script = r#"echo "${CTXTRACE_RUN-unset} $*" >seen; cat call"#;
    let arguments = json!(["--label", "step=a \"b\"", "--", "sh", "-c", script, "codex"]);
    let mut command = bench.command(BINARY, &["exec", "--help"]);
    quietly(command.env("CTXTRACE_RUN", arguments.to_string()), 0);
    assert_eq!(bench.read("seen"), "unset exec --help\n");
    bench.assert_one_call(json!({"status": "completed", "labels": {"step": "a \"b\""}}));

    let output = command.env("CTXTRACE_RUN", "--label a=b").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(output.stderr.starts_with(b"ctxtrace: CTXTRACE_RUN takes a JSON array of strings"));
}

#[test]
fn a_command_that_cannot_start_is_recorded() {
    for program in ["./absent", "./call"] {
        let bench = Bench::new();
        let output = bench.command(BINARY, &["run", "--label=a=b", program]).output().unwrap();
        assert_eq!(output.status.code(), Some(127));
        assert!(output.stderr.starts_with(format!("ctxtrace: cannot start {program}").as_bytes()));
        bench.assert_one_call(json!({"status": "failed", "source": null, "labels": {"a": "b"}}));
    }
}

#[test]
fn signals_are_forwarded() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        // Under `nohup` or `&`, the tests themselves may have been told to ignore it.
        let probe = format!("kill -{} $$", signal.as_raw());
        if Command::new("sh").args(["-c", &probe]).status().unwrap().success() {
            continue;
        }
        let bench = Bench::new();
        let mut wrapper = bench.start("exec cat start -");
        expect(&mut wrapper, &bench.read("start"));
        send(&wrapper, signal);
        assert_eq!(exit_status(wrapper), Some(128 + signal.as_raw()));
        bench.assert_one_call(json!({"status": "aborted", "thread_id": THREAD}));
    }
}

#[test]
fn a_command_that_handles_a_signal_has_the_last_word() {
    let cases = [("cat call", 5, "completed"), (":", 5, "aborted"), (":", 0, "aborted")];
    for (handler, code, status) in cases {
        let bench = Bench::new();
        let script = format!("trap '{handler}; exit {code}' TERM; echo; while :; do sleep 1; done");
        let mut wrapper = bench.start(&script);
        expect(&mut wrapper, "\n");
        send(&wrapper, Signal::TERM);
        assert_eq!(exit_status(wrapper), Some(code));
        bench.assert_one_call(json!({"status": status}));
    }
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let bench = Bench::new();
    let script = r#"trap '' HUP; exec "$0" run -- sh -c 'kill -HUP $$; cat call'"#;
    quietly(&mut bench.command("sh", &["-c", script, BINARY]), 0);
    bench.assert_one_call(json!({"status": "completed"}));
}

#[test]
fn killing_the_wrapper_leaves_no_orphan() {
    let bench = Bench::new();
    let wait = "for second in 1 2 3 4 5 6 7 8 9; do sleep $second >&- 2>&- & wait; done";
    let mut wrapper = bench.start(&format!("trap 'echo ended >&2; exit' TERM; echo; {wait}"));
    expect(&mut wrapper, "\n");
    wrapper.kill().unwrap();
    assert_eq!(wrapper.wait_with_output().unwrap().stderr, b"ended\n");
}

#[test]
fn a_reader_that_goes_away_breaks_the_commands_pipe() {
    let bench = Bench::new();
    let mut wrapper = bench.start("cat start; while :; do echo more; done");
    expect(&mut wrapper, &bench.read("start"));
    wrapper.stdout = None;
    assert_eq!(exit_status(wrapper), Some(128 + Signal::PIPE.as_raw()));
    bench.assert_one_call(json!({"status": "failed", "thread_id": THREAD}));
}

#[test]
fn a_caller_that_stops_reading_can_still_end_the_call() {
    let bench = Bench::new();
    // The wrapper's stdout is full from the start, so that it has output that it cannot pass on.
    let (_unread, mut full) = UnixStream::pair().unwrap();
    full.set_nonblocking(true).unwrap();
    while full.write(&[0; 512]).is_ok() {}
    full.set_nonblocking(false).unwrap();
    let mut command = bench.wrap(&[], "cat start; read -r go; echo >&2; exec cat");
    let mut wrapper = command.stdin(Stdio::piped()).stdout(OwnedFd::from(full)).spawn().unwrap();
    wrapper.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    wrapper.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    send(&wrapper, Signal::TERM);
    assert_eq!(exit_status(wrapper), Some(143));
    bench.assert_one_call(json!({"status": "aborted", "thread_id": THREAD}));
}

#[test]
fn a_grandchild_that_keeps_stdout_is_not_waited_for() {
    for grandchild in ["cat <&3", "while echo more; do :; done"] {
        let bench = Bench::new();
        let mut wrapper = bench.start(&format!("cat start; exec 3<&0; {grandchild} & exit 6"));
        io::copy(wrapper.stdout.as_mut().unwrap(), &mut io::sink()).unwrap();
        assert_eq!(exit_status(wrapper), Some(6));
        bench.assert_one_call(json!({"status": "failed", "thread_id": THREAD}));
    }
}

#[test]
fn a_prompt_that_is_refused_breaks_the_callers_pipe_and_has_no_size() {
    let bench = Bench::new();
    let mut wrapper = bench.start("exec <&-; exec sleep 600");
    let refusal = wrapper.stdin.as_mut().unwrap().write_all(&vec![b'x'; HUGE]).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::BrokenPipe);
    send(&wrapper, Signal::TERM);
    assert_eq!(exit_status(wrapper), Some(143));
    bench.assert_one_call(json!({"input_text_bytes": null}));
}

#[test]
fn descriptors_that_do_not_block_lose_nothing() {
    let bench = Bench::new();
    let (ours, theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    let [stdin, stdout] = [theirs.try_clone().unwrap(), theirs].map(OwnedFd::from);
    let wrapper =
        bench.wrap(&[], "echo; cat >p; cat p").stdin(stdin).stdout(stdout).spawn().unwrap();
    let mut ours = BufReader::new(ours);
    ours.skip_until(b'\n').unwrap();
    ours.get_mut().write_all(&vec![b'x'; HUGE]).unwrap();
    ours.get_mut().shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(io::copy(&mut ours, &mut io::sink()).unwrap(), HUGE as u64);
    assert_eq!(exit_status(wrapper), Some(0));
}

#[test]
fn the_filter_waits_for_descriptors_that_do_not_block() {
    const CALLS: usize = 2000;
    let bench = Bench::new();
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    let [stdin, stdout] = [theirs.try_clone().unwrap(), theirs].map(OwnedFd::from);
    let filter = bench.command(BINARY, &[]).stdin(stdin).stdout(stdout).spawn().unwrap();
    let mut lines = BufReader::new(ours.try_clone().unwrap()).lines();
    // The first line shows that stdin has run dry. The rest are more than the socket holds.
    ours.write_all(bench.read("call").as_bytes()).unwrap();
    lines.next().unwrap().unwrap();
    ours.write_all("{\"type\":\"turn.completed\"}\n".repeat(CALLS).as_bytes()).unwrap();
    ours.shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(lines.count(), CALLS);
    assert_eq!(exit_status(filter), Some(0));
}

#[test]
fn a_terminal_on_stdin_is_inherited() {
    let master = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
    let terminal = File::open(pty::ptsname(&master, []).unwrap().to_str().unwrap()).unwrap();
    quietly(Bench::new().wrap(&[], "test -t 0 && cat call").stdin(terminal), 0);
}

#[test]
fn each_call_of_a_run_is_completed_from_its_own_part_of_the_rollout() {
    let bench = Bench::new();
    bench.write_rollout("home/sessions");
    let prompt = File::open(bench.0.write("p", "1234567")).unwrap();
    quietly(bench.wrap(&[], "cat >/dev/null; cat call start; exit 1").arg("exec").stdin(prompt), 1);
    let expected = json!([
        {"turn_id": "first", "status": "completed", "usage": usage(10, 0, 1), "input_text_bytes": 7,
         "usage_basis": "requests", "sdk_usage": usage(30, 10, 3)},
        {"turn_id": "second", "status": "failed", "usage": usage(500, 0, 5), "input_text_bytes": 3},
    ]);
    assert_has(&bench.trace().into(), expected);
}

#[test]
fn sessions_are_found_in_the_home_folder_or_where_the_flag_says() {
    for (options, sessions) in [(&[][..], ".codex/sessions"), (&["--sessions", "s"], "s")] {
        let bench = Bench::new();
        bench.write_rollout(sessions);
        quietly(bench.wrap(options, "cat start").env("CODEX_HOME", "").env("HOME", &bench.0.0), 0);
        bench.assert_one_call(json!({"turn_id": "first"}));
    }
}

#[test]
fn a_figure_that_cannot_be_measured_is_lost_alone() {
    let bench = Bench::new();
    bench.0.write("s", "{}");
    let output = bench.wrap(&["--prompt", "absent", "--schema", "s"], "cat call").output().unwrap();
    assert!(
        output.status.success() && output.stderr.starts_with(b"ctxtrace: cannot measure absent")
    );
    bench.assert_one_call(json!({"input_text_bytes": null, "output_schema_bytes": 2}));
}

#[test]
fn a_trace_that_cannot_be_written_never_fails_the_call() {
    let bench = Bench::new();
    let output = bench.wrap(&["--out", "call/t"], "cat call").output().unwrap();
    assert!(output.status.success() && output.stderr.starts_with(b"ctxtrace: cannot write call/t"));
    let (_, closed_pipe) = io::pipe().unwrap();
    let unheard = quietly(bench.wrap(&["--out", "call/t"], "cat call").stderr(closed_pipe), 0);
    let script = r#"ulimit -f 0; exec "$0" run -- cat call 2>&-"#;
    let limited = quietly(&mut bench.command("sh", &["-c", script, BINARY]), 0);
    assert_eq!([output.stdout, unheard, limited], [bench.read("call").as_bytes(); 3]);
}

#[test]
fn a_lock_that_is_never_released_does_not_stop_the_call() {
    let bench = Bench::new();
    let held = File::open(bench.0.write(TRACE, "")).unwrap();
    held.lock().unwrap();
    quietly(&mut bench.wrap(&[], "cat call"), 0);
    bench.assert_one_call(json!({"status": "completed"}));
}

#[test]
fn forty_wrappers_append_after_a_torn_line_and_lose_nothing() {
    let bench = Bench::new();
    bench.0.write(TRACE, "{\"torn");
    let (gate, opener) = io::pipe().unwrap();
    let labels: Vec<_> = (10..50).map(|number| format!("{number}").repeat(4000)).collect();
    let start = |label| {
        let mut command = bench.wrap(&["--label", &format!("n={label}")], "cat - call");
        command.stdin(gate.try_clone().unwrap()).spawn().unwrap()
    };
    let wrappers: Vec<_> = labels.iter().map(start).collect();
    drop(opener);
    assert!(wrappers.into_iter().all(|wrapper| exit_status(wrapper) == Some(0)));
    let mut lines = parse_lines(bench.read(TRACE).strip_prefix("{\"torn\n").unwrap());
    lines.sort_by_key(|line| line["labels"].to_string());
    assert!(column(&lines, "/labels/n") == json!(labels));
}

#[test]
fn a_line_that_cannot_be_written_to_its_trace_is_kept_in_the_codex_home() {
    let bench = Bench::new();
    bench.0.write("trace", "a file where the folder should be");
    let output = bench.wrap(&[], "cat call").output().unwrap();
    let kept = parse_lines(&bench.read("home/ctxtrace/context-trace.json"));
    assert_eq!(column(&kept, "/usage/input_tokens"), json!([30]));
    assert!(String::from_utf8(output.stderr).unwrap().contains("the line is in"));
}

#[test]
fn a_call_with_no_rollout_has_the_model_of_its_arguments_and_a_cost() {
    let bench = Bench::new();
    bench
        .wrap(&[], "cat call")
        .args(["exec", "--ephemeral", "--model", "gpt-5.5"])
        .output()
        .unwrap();
    // The list prices for a million tokens are $5 uncached, $0.50 cached and $30 of output.
    bench.assert_one_call(json!({"model": "gpt-5.5", "cost_usd": 0.000195}));
}

#[test]
fn a_codex_that_starts_in_the_work_folder_is_traced_in_the_run_folder() {
    for (folder, arguments) in [("work", &["exec"][..]), ("", &["exec", "--cd", "work"])] {
        let bench = Bench::new();
        bench.0.write("input/ticket.json", "{}");
        bench.0.write("work/notes", "");
        let mut command = bench.wrap(&[], &format!("cat {}", bench.0.path("call")));
        command.args(arguments).current_dir(bench.0.path(folder)).output().unwrap();
        bench.assert_one_call(json!({"workspace": {"input": {"files": 1, "bytes": 2}}}));
    }
}

#[test]
fn only_a_trace_folder_that_the_wrapper_made_is_hidden_from_searches() {
    let [new, existing] = [Bench::new(), Bench::new()];
    existing.0.write("trace/notes", "");
    for bench in [&new, &existing] {
        bench.wrap(&[], "cat call").output().unwrap();
    }
    assert_eq!(new.read("trace/.ignore"), "*\n");
    assert!(!existing.0.0.join("trace/.ignore").exists());
}

#[test]
fn a_subagent_that_outlives_its_parents_call_gets_a_line_of_its_own() {
    let bench = Bench::new();
    let later = |rollout: Rollout| rollout.text().replace("2026-", "2999-");
    let parent = Rollout::new().start("first").prompt("go").request(30, 10, 3).end();
    bench.0.write(&format!("home/sessions/{}", file_name(THREAD)), later(parent));
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": THREAD}}});
    let child =
        Rollout::default().header(json!({"id": uuid(1), "session_id": THREAD, "source": source}));
    let child = child
        .event(json!({"type": "task_started", "turn_id": "own", "root_turn_id": "first"}))
        .request(400, 0, 0);
    let path =
        bench.0.write(&format!("home/sessions/{}", file_name(&uuid(1))), later(child.clone()));
    bench.0.write("finished", later(child.request(600, 0, 0).end()));
    let script = format!("cat call; until [ -s {TRACE} ]; do sleep 0.01; done; cp finished {path}");
    bench.wrap(&["--label", "step=one"], &script).output().unwrap();
    let expected = json!([
        {"role": "main", "usage": {"input_tokens": 30}, "delegated": {"threads": 0}},
        {"role": "subagent", "task_id": THREAD, "usage": {"input_tokens": 1_000}, "labels": {"step": "one"}},
    ]);
    assert_has(&bench.trace().into(), expected);
    let groups = bench.command(BINARY, &["--group", "task", TRACE]).output().unwrap();
    let groups = parse_lines(str::from_utf8(&groups.stdout).unwrap());
    assert_has(&groups.into(), json!([{"input_tokens": 1_030, "calls": 1}]));
}
