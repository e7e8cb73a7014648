//! Passing the command's input and output on, while reading them.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::process::ChildStdin;

use super::Child;
use crate::platform::{self, Blocking};

/// The command's stdout, on its way to ours. It passes each chunk on when it is asked for the next.
/// So an event is dealt with before the caller sees that event, and no chunk waits for more output.
pub struct Relay<'a> {
    child: &'a Child,
    /// The pipe is closed at its end, so that a command that is still writing learns that nobody reads.
    output: Option<PipeReader>,
    held: Vec<u8>,
    /// Why nothing more can be passed on.
    write_error: Option<io::Error>,
    /// The bytes that are left of those that were in the pipe when the command exited or a write
    /// failed. Waiting for the pipe's end instead would wait for any process that has inherited it.
    last_bytes: Option<u64>,
}

impl<'a> Relay<'a> {
    pub fn new(child: &'a Child, output: PipeReader) -> Self {
        Relay { child, output: Some(output), held: Vec::new(), write_error: None, last_bytes: None }
    }

    /// Fails if output was lost for any reason but that its reader has gone.
    pub fn finish(self) -> io::Result<()> {
        let is_unwanted = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset)
        };
        self.write_error.filter(|error| !is_unwanted(error)).map_or(Ok(()), Err)
    }

    fn pass_on(&mut self) {
        if self.write_error.is_none() {
            // A caller that has ended the command by a signal may never read its last output.
            let gives_up = || self.child.is_interrupted() && self.child.has_exited();
            self.write_error = platform::write_stdout(&self.held, gives_up).err();
        }
        self.held.clear();
    }

    /// Waits for output or for the command's exit. Returns `None` while more output may come.
    fn await_last_bytes(&self, output: &PipeReader) -> io::Result<Option<u64>> {
        if self.write_error.is_some() {
            return Ok(platform::unread_bytes(output).or(Some(0)));
        }
        platform::await_either([output, &self.child.lifeline])?;
        Ok(if self.child.has_exited() { platform::unread_bytes(output) } else { None })
    }
}

impl Read for Relay<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.pass_on();
        let Some(output) = &self.output else { return Ok(0) };
        if self.last_bytes.is_none() {
            self.last_bytes = self.await_last_bytes(output)?;
        }
        let count = output.take(self.last_bytes.unwrap_or(u64::MAX)).read(buffer)?;
        self.last_bytes = self.last_bytes.map(|bytes| bytes - count as u64);
        self.held.extend_from_slice(&buffer[..count]);
        self.output.take_if(|_| count == 0);
        Ok(count)
    }
}

/// Our stdin, on its way to the command's. Like [`Relay`], it passes each chunk on when it is asked
/// for the next, so a message is dealt with before the command has all of it. Dropping it ends the
/// command's input.
pub struct Feed {
    command: ChildStdin,
    held: Vec<u8>,
}

impl Feed {
    pub(super) fn new(command: ChildStdin) -> Feed {
        Feed { command, held: Vec::new() }
    }
}

impl Read for Feed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.command.write_all(&self.held).inspect_err(|_| platform::close_stdin())?;
        self.held.clear();
        let count = Blocking(io::stdin()).read(buffer)?;
        self.held.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}
