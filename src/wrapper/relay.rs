//! Passing the command's input and output on, while reading them.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::process::ChildStdin;

use super::Child;
use crate::platform::{self, Blocking};

/// A reader of the command's stdout that also copies it to our stdout. Each chunk is copied at the
/// start of the next read. The wrapper therefore records an event before its caller sees that
/// event, and yet no chunk is held while waiting for more output.
pub struct Relay<'a> {
    child: &'a Child,
    /// The command's stdout. It is dropped when reading ends, so that a command that is still
    /// writing gets a broken pipe instead of blocking.
    output: Option<PipeReader>,
    held: Vec<u8>,
    /// The error from writing to our stdout, after which no more output is passed on.
    write_error: Option<io::Error>,
    /// How many more bytes to read. It is set to the amount waiting in the pipe when the command
    /// exits or a write fails. Reading to the end of the pipe instead could block for as long as
    /// any process that inherited it is running.
    last_bytes: Option<u64>,
}

impl<'a> Relay<'a> {
    pub fn new(child: &'a Child, output: PipeReader) -> Self {
        Relay { child, output: Some(output), held: Vec::new(), write_error: None, last_bytes: None }
    }

    /// Returns an error if some output could not be passed on, unless the reason is that our caller
    /// stopped reading.
    pub fn finish(self) -> io::Result<()> {
        let is_unwanted = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset)
        };
        self.write_error.filter(|error| !is_unwanted(error)).map_or(Ok(()), Err)
    }

    fn pass_on(&mut self) {
        if self.write_error.is_none() {
            // Stop waiting to write once the command has been ended by a signal, since the caller
            // that sent it may never read again.
            let gives_up = || self.child.is_interrupted() && self.child.has_exited();
            self.write_error = platform::write_stdout(&self.held, gives_up).err();
        }
        self.held.clear();
    }

    /// Waits for output or for the command's exit. Returns how many bytes are left to read once the
    /// command has exited or a write has failed, and `None` while more output may come.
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

/// A reader of our stdin that also copies it to the command's stdin. Like [`Relay`], it copies each
/// chunk at the start of the next read, so the wrapper handles a message before the command has all
/// of it. Dropping it closes the command's stdin.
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
