//! Appending to a trace that other wrappers append to at the same time.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

/// Past this many tries the line is appended without the lock, at the risk of one blank line.
const MAX_LOCK_TRIES: usize = 1000;
const LOCK_PAUSE: Duration = Duration::from_millis(2);

/// Adds `line` in one write, on a line of its own even if the last writer was cut short.
pub fn append(path: &Path, line: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::options().read(true).append(true).create(true).open(path)?;
    // Without the lock, a line that is still being written could be taken for a torn one.
    for _ in 0..MAX_LOCK_TRIES {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => thread::sleep(LOCK_PAUSE),
            Ok(()) | Err(TryLockError::Error(_)) => break,
        }
    }
    let mut last_byte = [b'\n'];
    if let Some(offset) = file.metadata()?.len().checked_sub(1) {
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut last_byte)?;
    }
    let mend: &[u8] = if last_byte == [b'\n'] { b"" } else { b"\n" };
    file.write_all(&[mend, line].concat())
}
