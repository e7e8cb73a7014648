//! The binary under `ulimit`, and how much memory it took.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::process::Stdio;
use std::thread;

use serde_json::Value;

use crate::support::{BINARY, Scratch, isolated};

/// The timeout is in processor time, so a busy machine cannot trip it.
const CONFINE: &str = r#"ulimit -v 65536 && ulimit -t 120 && exec "$@""#;
/// A thread's allocator reserves more addresses than that limit, and uses few of them.
const CONFINE_THREADS: &str = r#"ulimit -t 120 && exec "$@""#;
/// The pages of code that a release build maps. A build for tests is half as large again, and what
/// it maps beyond this says nothing of the program.
const RELEASE_CODE_KIB: u64 = 4352;
const KEPT_LINES: usize = 10_000;
/// More than a pipe and the reader's buffer hold: once it is written, all before it has been read.
const PADDING_BYTES: usize = 2 << 20;

pub struct Confined {
    pub status: Option<i32>,
    pub line_count: usize,
    last_lines: VecDeque<String>,
    pub stderr: String,
    pub peak_kib: u64,
}

impl Confined {
    /// The last [`KEPT_LINES`].
    pub fn lines(&self) -> Vec<Value> {
        self.last_lines.iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn clean_within(self, mib: u64) -> Confined {
        assert_eq!(self.stderr, "");
        self.within(mib)
    }

    #[track_caller]
    pub fn within(self, mib: u64) -> Confined {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        assert!(self.peak_kib <= mib * 1024, "a peak of {} KiB", self.peak_kib);
        self
    }
}

pub fn padding() -> Vec<u8> {
    vec![b' '; PADDING_BYTES]
}

/// `feed` ends with [`padding`], or the peak is read too early.
pub fn run_fed(args: &[&str], feed: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Confined {
    let scratch = Scratch::new();
    let mut child = isolated("sh")
        .args([
            "-c",
            if args.contains(&"--jobs") { CONFINE_THREADS } else { CONFINE },
            "sh",
            BINARY,
        ])
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(File::create(scratch.path("stderr")).unwrap())
        .spawn()
        .unwrap();
    let stdout = BufReader::with_capacity(1 << 16, child.stdout.take().unwrap());
    let process = child.id();
    let reader = thread::spawn(move || {
        let (mut kept, mut peak) = (VecDeque::new(), None);
        let keep = |(index, line): (usize, io::Result<String>)| {
            kept.push_back(line.unwrap());
            kept.drain(..kept.len().saturating_sub(KEPT_LINES));
            // While it has more to print than the pipe holds, it is still there to be asked.
            if index % 256 == 0 {
                peak = peak.max(peak_kib(process));
            }
        };
        (stdout.lines().enumerate().map(keep).count(), kept, peak)
    });
    let mut stdin = BufWriter::with_capacity(1 << 16, child.stdin.take().unwrap());
    // If it dies early, its status says more than a broken pipe would.
    let _ = feed(&mut stdin).and_then(|()| stdin.flush());
    let peak_reading = peak_kib(process);
    drop(stdin);
    let (line_count, last_lines, peak_printing) = reader.join().unwrap();
    Confined {
        status: child.wait().unwrap().code(),
        line_count,
        last_lines,
        stderr: fs::read_to_string(scratch.path("stderr")).unwrap(),
        peak_kib: peak_reading.max(peak_printing).unwrap_or(u64::MAX),
    }
}

/// `None` once the process has ended.
fn peak_kib(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib = |key| status.split_whitespace().skip_while(|&word| word != key).nth(1)?.parse().ok();
    let (peak, code): (u64, u64) = (kib("VmHWM:")?, kib("RssFile:")?);
    Some(peak - code.saturating_sub(RELEASE_CODE_KIB))
}

pub fn run(args: &[&str], trace: impl AsRef<[u8]>) -> Confined {
    run_fed(args, |stdin| {
        stdin.write_all(trace.as_ref()).and_then(|()| stdin.write_all(&padding()))
    })
}

/// The lines of a run that must succeed, say nothing, and stay within 8 MiB.
#[track_caller]
pub fn lines(args: &[&str], trace: impl AsRef<[u8]>) -> Vec<Value> {
    run(args, trace).clean_within(8).lines()
}

/// The pieces from 0 up to `count`, joined.
pub fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[track_caller]
pub fn sum(map: &Value) -> u64 {
    let counts = map.as_object().unwrap().values().map(|count| count.as_i64().unwrap());
    counts.sum::<i64>().try_into().unwrap()
}
