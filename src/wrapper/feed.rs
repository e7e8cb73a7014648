//! Our stdin, on its way to the command's.

use std::io::{self, Read, Write};
use std::process::ChildStdin;

use crate::platform::{self, Blocking};

/// A reader that passes each chunk on when it is asked for the next. So whatever its user does
/// about a message is done before the command has all of it. To drop it ends the command's input.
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
