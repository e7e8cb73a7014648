//! Passing stdin on to the command, and counting it.

use std::fs::File;
use std::io::{self, Read};
use std::process::ChildStdin;
use std::sync::OnceLock;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::stdio::{dup2_stdin, stdin};

/// Sets `total` only if all of stdin went through, since the size of a part is no prompt's size.
/// It is set before the command can see the end of its input, and so before it can answer.
pub fn pass_on(mut command: ChildStdin, total: &OnceLock<u64>) {
    match io::copy(&mut BlockingStdin, &mut command) {
        Ok(bytes) => _ = total.set(bytes),
        // The command has closed its stdin. Closing ours tells whoever is writing to it.
        Err(_) => _ = File::open("/dev/null").map(dup2_stdin),
    }
}

/// Waits for input even if the caller has made the descriptor non-blocking.
struct BlockingStdin;

impl Read for BlockingStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match rustix::io::read(stdin(), &mut *buffer) {
                Err(Errno::AGAIN) => poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], None)?,
                count => return Ok(count?),
            };
        }
    }
}
