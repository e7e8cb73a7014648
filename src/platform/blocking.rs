//! Waiting on a stream that the caller has made non-blocking, as Node does with its pipes.

use std::io::{self, ErrorKind, Read, Write};
use std::thread;
use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_micros(50);
const MAX_PAUSE: Duration = Duration::from_millis(20);

/// Tries again after a pause. Any stream can be given, so there is no descriptor to poll; and to
/// clear the flag would change it for every process that shares the stream.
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
