//! A reader that shows whether a result depends on how the reads fall.

use std::io::{self, Read};

pub const READ_SIZES: [usize; 4] = [1, 2, 7, 65_536];

/// Gives its bytes at most so many at a time.
pub struct Trickle<'a>(pub &'a [u8], pub usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let limit = buffer.len().min(self.1);
        self.0.read(&mut buffer[..limit])
    }
}
