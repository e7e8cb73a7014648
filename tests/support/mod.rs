//! What the tests share: running ctxtrace, and building traces.

pub mod build;
pub mod ledger;
pub mod random;
pub mod reshape;
pub mod sums;
pub mod trickle;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use ctxtrace::Environment;
use serde_json::Value;
use trickle::{READ_SIZES, Trickle};

pub const BINARY: &str = env!("CARGO_BIN_EXE_ctxtrace");

/// A command whose Codex home does not exist, so that no test reads that of the person who runs it.
pub fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("CODEX_HOME", project("tests/fixtures/no-home")).env_remove("CODEX_THREAD_ID");
    command
}

/// The binary, for the tests that need a real process.
pub fn program() -> Command {
    isolated(BINARY)
}

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn lines(&self) -> Vec<Value> {
        parse_lines(&self.stdout)
    }
}

pub fn parse_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs ctxtrace once, giving it `stdin` at most `read_size` bytes at a time.
pub fn run_by(args: &[&str], stdin: impl AsRef<[u8]>, read_size: usize) -> Ran {
    run_with(&Environment::default(), args, stdin, read_size)
}

/// Runs ctxtrace once, with the folder `home` as its Codex home.
pub fn run_at_home(home: &Scratch, args: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
    let environment = Environment { codex_home: Some(home.0.clone()), ..Environment::default() };
    run_with(&environment, args, stdin, usize::MAX)
}

fn run_with(
    environment: &Environment,
    args: &[&str],
    stdin: impl AsRef<[u8]>,
    read_size: usize,
) -> Ran {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = ctxtrace::run(
        args,
        environment,
        Trickle(stdin.as_ref(), read_size),
        &mut stdout,
        &mut stderr,
    );
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status, stdout: text(stdout), stderr: text(stderr) }
}

/// Runs ctxtrace at every read size, and returns the result that they must all share. A trace from
/// the builder is also run with its keys sorted, which takes the decoders' other path.
#[track_caller]
pub fn run(args: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
    let [first, rest @ ..] = READ_SIZES.map(|size| run_by(args, &stdin, size));
    for other in rest {
        assert_eq!(other, first, "the result depends on how the reads fall");
    }
    if let Some(sorted) = build::with_sorted_keys(stdin.as_ref()) {
        assert_eq!(
            run_by(args, sorted, usize::MAX),
            first,
            "the result depends on the keys' order"
        );
    }
    first
}

/// The lines of a run that must succeed and say nothing.
#[track_caller]
pub fn lines(args: &[&str], stdin: impl AsRef<[u8]>) -> Vec<Value> {
    let ran = run(args, stdin);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    ran.lines()
}

/// The value at a JSON pointer in each line.
#[track_caller]
pub fn column(lines: &[Value], pointer: &str) -> Value {
    lines.iter().map(|line| line.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// Asserts that `actual` has what `expected` has. Objects may have more keys; all else is exact.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    fn narrowed(actual: &Value, like: &Value) -> Value {
        match (actual, like) {
            (Value::Object(actual), Value::Object(like)) if !like.is_empty() => like
                .iter()
                .filter_map(|(key, like)| Some((key.clone(), narrowed(actual.get(key)?, like))))
                .collect(),
            (Value::Array(actual), Value::Array(like)) if actual.len() == like.len() => {
                actual.iter().zip(like).map(|(actual, like)| narrowed(actual, like)).collect()
            }
            _ => actual.clone(),
        }
    }
    assert_eq!(narrowed(actual, &expected), expected);
}

/// A path relative to the project's root.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files of a recording, such as `0.177.3/basic`, whose names start with `prefix`, in order.
pub fn recorded(recording: &str, prefix: &str) -> Vec<PathBuf> {
    let folder = project("tests/fixtures/recordings").join(recording);
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.file_name().unwrap().to_str().unwrap().starts_with(prefix));
    paths.sort();
    paths
}

/// An empty folder that is removed afterwards.
pub struct Scratch(pub PathBuf);

impl Scratch {
    pub fn new() -> Scratch {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(&path).unwrap();
        Scratch(path)
    }

    pub fn path(&self, relative: &str) -> String {
        self.0.join(relative).to_str().unwrap().to_owned()
    }

    /// Writes a file, making its folders, and gives its path.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> String {
        fs::create_dir_all(self.0.join(relative).parent().unwrap()).unwrap();
        fs::write(self.0.join(relative), contents).unwrap();
        self.path(relative)
    }

    /// Files a copy of a rollout where Codex would, by the date in its name, and returns its path.
    pub fn add_session(&self, rollout: &Path) -> String {
        let name = rollout.file_name().unwrap().to_str().unwrap();
        let day = name["rollout-".len()..][..10].replace('-', "/");
        self.write(&format!("sessions/{day}/{name}"), fs::read(rollout).unwrap())
    }

    /// Files a built thread under the day that the builder's ids give, and returns its path.
    pub fn add_thread(&self, thread: &str, text: impl AsRef<[u8]>) -> String {
        self.write(&format!("sessions/2024/06/10/{}", build::file_name(thread)), text)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Every view of a trace on stdin. A check that must hold for all output goes through this list.
pub const EVERY_VIEW: [&[&str]; 17] = [
    &[],
    &["--by", "request"],
    &["--by", "item"],
    &["--by", "thread"],
    &["--by", "saving"],
    &["--by", "window"],
    &["--group", "day,model,effort,service_tier,project,repository,branch,role,task,thread,call"],
    &["--group", "category,origin,path"],
    &["report"],
    &["report", "--html"],
    &["report", "--markdown"],
    &["report", "--where", "category=command_output"],
    &["report", "--group", "origin,path"],
    &["diff", "--old", "role=main", "--new", "role=main", "--group", "origin,path"],
    &["diff", "--old", "role=main", "--new", "role=main", "--group", "origin,path", "--json"],
    &["now", "-"],
    &["now", "-", "--json"],
];
