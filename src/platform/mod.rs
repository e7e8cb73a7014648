//! Everything that differs between Linux, macOS and Windows. `unix` and `windows` have the same
//! public items.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io::{self, ErrorKind, Read, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

const FIRST_PAUSE: Duration = Duration::from_micros(50);
const MAX_PAUSE: Duration = Duration::from_millis(20);
/// How long [`peek_stdin`] waits for input. The peek is meant to detect a hook's input, which Codex
/// writes as soon as it has started the hook, so a short wait is enough.
const PEEK_PATIENCE: Duration = Duration::from_millis(500);

/// Returns the first bytes that are waiting on stdin, or nothing if none come soon.
pub fn peek_stdin() -> Vec<u8> {
    let (send, peeked) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        let mut start = vec![0; 64 << 10];
        let count = peek(&mut start).unwrap_or(0);
        start.truncate(count);
        send.send(start)
    });
    peeked.recv_timeout(PEEK_PATIENCE).unwrap_or_default()
}

/// On Linux, enlarges the pipe on stdin to 1 MiB. With the default 64 KiB, the writer and the
/// reader keep waiting for each other. Does nothing if stdin is not a pipe or cannot be enlarged.
pub fn widen_stdin() {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdin(), 1 << 20);
}

/// Makes reads and writes block on a stream that the parent process has made non-blocking, as Node
/// does with its pipes.
///
/// An operation that would block is retried after a pause. Polling is not possible, because `T`
/// need not have a file descriptor. Clearing the non-blocking flag would affect every process that
/// shares the stream.
pub struct Blocking<T>(pub T);

impl<T: Read> Read for Blocking<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        when_ready(|| self.0.read(buffer))
    }
}

impl<T: Write> Write for Blocking<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        when_ready(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        when_ready(|| self.0.flush())
    }
}

fn when_ready<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut pause = FIRST_PAUSE;
    loop {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(pause),
            result => return result,
        }
        pause = MAX_PAUSE.min(pause * 2);
    }
}
