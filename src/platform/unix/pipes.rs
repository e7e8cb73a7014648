//! Using pipes without being stuck on one.

use std::fs::File;
use std::io::{self, PipeReader};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionread, retry_on_intr, write};
use rustix::pipe::PIPE_BUF;
use rustix::stdio::{dup2_stdin, stdout};

/// How long output may lie unread before the writer asks whether to give up.
const PATIENCE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

/// Never blocks in a write, where it could not give up. To give up is a broken pipe.
pub fn write_stdout(mut bytes: &[u8], gives_up: impl Fn() -> bool) -> io::Result<()> {
    while !bytes.is_empty() {
        let is_last_try = gives_up();
        let mut room = [PollFd::from_borrowed_fd(stdout(), PollFlags::OUT)];
        if retry_on_intr(|| poll(&mut room, Some(&PATIENCE)))? > 0 {
            match write(stdout(), &bytes[..bytes.len().min(PIPE_BUF)]) {
                Err(Errno::AGAIN | Errno::INTR) => {}
                written => bytes = &bytes[written?..],
            }
        } else if is_last_try {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
    }
    Ok(())
}

/// Waits until one of the pipes has bytes or has ended.
pub fn await_either(pipes: [&PipeReader; 2]) -> io::Result<()> {
    let mut either = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN));
    retry_on_intr(|| poll(&mut either, None))?;
    Ok(())
}

pub fn unread_bytes(pipe: &PipeReader) -> Option<u64> {
    ioctl_fionread(pipe).ok()
}

/// Tells whoever is writing to stdin that nobody reads it.
pub fn close_stdin() {
    let _ = File::open("/dev/null").map(dup2_stdin);
}
