//! Where a call's line goes, and appending it to a trace that other wrappers append to as well.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{self, Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::codex::home::TRACE_FILE;
use crate::lines;
use crate::model::Call;

/// After this many tries the line is appended without the lock, at the risk of one blank line.
const MAX_LOCK_TRIES: usize = 1000;
const LOCK_PAUSE: Duration = Duration::from_millis(2);
const TRACE_FOLDER: &str = "trace";

/// Returns the run folder of a Codex that works in `folder`. That is the folder itself, unless it is
/// the `work/` of a folder that also holds `input/` or `prompt/`.
pub fn run_folder(folder: &Path) -> PathBuf {
    let real =
        path::absolute(Path::new(".").join(folder)).and_then(fs::canonicalize).unwrap_or_default();
    let is_run_folder =
        |parent: &&Path| ["input", "prompt"].iter().any(|name| parent.join(name).is_dir());
    let parent = real.parent().filter(|_| real.ends_with("work")).filter(is_run_folder);
    parent.unwrap_or(folder).to_owned()
}

pub fn default_trace(run_folder: &Path) -> PathBuf {
    run_folder.join(TRACE_FOLDER).join(TRACE_FILE)
}

/// Appends a call's line in one write, on a line of its own even if the last writer was cut short.
pub fn append(path: &Path, call: &Call) -> io::Result<()> {
    create_folder(path)?;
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
    let mut line = if last_byte == [b'\n'] { Vec::new() } else { vec![b'\n'] };
    lines::write_line(call, &mut line);
    file.write_all(&line)
}

/// A new folder gets an `.ignore` file. Otherwise the agent's own searches with `rg` would find the
/// trace, and feed it back into the context.
fn create_folder(trace: &Path) -> io::Result<()> {
    let Some(folder) = trace.parent().filter(|it| !it.as_os_str().is_empty() && !it.exists())
    else {
        return Ok(());
    };
    fs::create_dir_all(folder)?;
    let name = trace.file_name().filter(|_| !folder.ends_with(TRACE_FOLDER));
    fs::write(folder.join(".ignore"), format!("{}\n", name.unwrap_or("*".as_ref()).display()))
}
