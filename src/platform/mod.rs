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
/// Codex writes a hook's input as soon as it has started the hook.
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

/// A pipe holds 64 KiB by default, which makes its writer and its reader take turns. It is no error
/// if stdin is not a pipe, or may not grow.
pub fn widen_stdin() {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdin(), 1 << 20);
}

/// Waits on a stream that the caller has made non-blocking, as Node does with its pipes.
///
/// It tries again after a pause. Any stream can be given, so there is no descriptor to poll, and
/// clearing the flag would change it for every process that shares the stream.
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
