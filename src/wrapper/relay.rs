//! The command's stdout, on its way to ours.

use std::io::{self, PipeReader, Read};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionread, retry_on_intr, write};
use rustix::pipe::PIPE_BUF;
use rustix::stdio::stdout;

use super::Child;

/// How long a caller that has ended the command by a signal may leave its last output unread.
const PATIENCE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

/// A reader that passes each chunk on when it is asked for the next. So whatever its user does
/// about an event is done before the caller sees that event, and no chunk waits for more output.
pub struct Relay<'a> {
    child: &'a Child,
    /// Closed at its end, so that a command that is still writing learns that nobody reads.
    output: Option<PipeReader>,
    held: Vec<u8>,
    is_caller_gone: bool,
    /// Once the command has exited or the caller has gone: what is left of what was in the pipe
    /// then. To wait for the pipe's end would be to wait for any process that has inherited it.
    last_bytes: Option<u64>,
}

impl<'a> Relay<'a> {
    pub fn new(child: &'a Child, output: PipeReader) -> Self {
        Relay {
            child,
            output: Some(output),
            held: Vec::new(),
            is_caller_gone: false,
            last_bytes: None,
        }
    }

    /// Never blocks in a write, where it could not notice that the caller has given up.
    fn pass_on(&self) -> Result<(), Errno> {
        let mut rest = &self.held[..];
        while !rest.is_empty() {
            let is_given_up = self.child.is_interrupted() && self.child.has_exited();
            let mut room = [PollFd::from_borrowed_fd(stdout(), PollFlags::OUT)];
            if retry_on_intr(|| poll(&mut room, Some(&PATIENCE)))? > 0 {
                match write(stdout(), &rest[..rest.len().min(PIPE_BUF)]) {
                    Err(Errno::AGAIN | Errno::INTR) => {}
                    written => rest = &rest[written?..],
                }
            } else if is_given_up {
                return Err(Errno::TIMEDOUT);
            }
        }
        Ok(())
    }

    /// Waits for output or for the command's exit. True if more output may yet be written.
    fn await_output(&self, output: &PipeReader) -> Result<bool, Errno> {
        let mut either =
            [output, &self.child.lifeline].map(|pipe| PollFd::new(pipe, PollFlags::IN));
        retry_on_intr(|| poll(&mut either, None))?;
        Ok(!self.child.has_exited())
    }
}

impl Read for Relay<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.is_caller_gone = self.is_caller_gone || self.pass_on().is_err();
        self.held.clear();
        let Some(output) = &self.output else { return Ok(0) };
        if self.last_bytes.is_none() && (self.is_caller_gone || !self.await_output(output)?) {
            self.last_bytes = Some(ioctl_fionread(output)?);
        }
        let count = output.take(self.last_bytes.unwrap_or(u64::MAX)).read(buffer)?;
        self.last_bytes = self.last_bytes.map(|bytes| bytes - count as u64);
        self.held.extend_from_slice(&buffer[..count]);
        self.output.take_if(|_| count == 0);
        Ok(count)
    }
}
