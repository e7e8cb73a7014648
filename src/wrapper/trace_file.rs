//! Where a call's line goes, and appending it to a trace that other wrappers append to as well.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{self, Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::codex::home::TRACE_FILE;
use crate::lines;
use crate::model::Call;

/// How many times to try for the trace's lock. After that the line is appended without it, which at
/// worst adds a blank line.
const MAX_LOCK_TRIES: usize = 1000;
const LOCK_PAUSE: Duration = Duration::from_millis(2);
const TRACE_FOLDER: &str = "trace";

/// Returns the run folder, which holds the trace and is measured as the workspace, for a Codex that
/// works in `folder`. That is `folder` itself, unless it is named `work` and its parent holds
/// `input/` or `prompt/`, in which case it is the parent.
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

/// Appends a call's line to the trace in a single write. If the file ends partway through a line,
/// because an earlier writer was cut short, a newline is written first.
pub fn append(path: &Path, call: &Call) -> io::Result<()> {
    create_folder(path)?;
    let mut file = File::options().read(true).append(true).create(true).open(path)?;
    // Take the lock, or another wrapper's unfinished write could be mistaken for a cut-off line.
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

/// Creates the trace's folder if it is missing, with an `.ignore` file in it. Without that file,
/// the agent's own searches with `rg` would find the trace and feed it back into the context.
fn create_folder(trace: &Path) -> io::Result<()> {
    let Some(folder) = trace.parent().filter(|it| !it.as_os_str().is_empty() && !it.exists())
    else {
        return Ok(());
    };
    fs::create_dir_all(folder)?;
    let name = trace.file_name().filter(|_| !folder.ends_with(TRACE_FOLDER));
    fs::write(folder.join(".ignore"), format!("{}\n", name.unwrap_or("*".as_ref()).display()))
}
