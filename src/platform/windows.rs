//! Windows, which has no signals to forward and cannot poll a pipe.

use std::env;
use std::ffi::OsStr;
use std::io::{self, PipeReader, Read, Write};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use win32job::{ExtendedLimitInfo, Job, JobError};

/// Builds a command for `program`, searching `PATH` for both `.exe` and `.cmd` files. npm installs
/// `codex` as `codex.cmd`, which the standard library would not find.
pub fn command(program: &OsStr) -> Command {
    let name = Path::new(program);
    let is_bare = name.file_stem() == Some(program);
    let found = env::var_os("PATH").filter(|_| is_bare).and_then(|folders| {
        env::split_paths(&folders)
            .flat_map(|folder| ["exe", "cmd"].map(|kind| folder.join(name).with_extension(kind)))
            .find(|path| path.is_file())
    });
    Command::new(found.as_deref().unwrap_or(name))
}

pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code()
}

/// Terminates the wrapped command if this process ends first, as when an SDK kills the wrapper. The
/// command is put in a job object, and Windows ends a job's processes when its handle closes.
pub struct ChildGuard(Option<Job>);

impl ChildGuard {
    /// Starts `command` in a job. Ctrl-C sets `is_interrupted`, and need not be forwarded, because
    /// the console sends it to the command too.
    pub fn spawn(
        command: &mut Command,
        is_interrupted: Arc<AtomicBool>,
    ) -> io::Result<(Child, ChildGuard)> {
        let _ = ctrlc::set_handler(move || is_interrupted.store(true, Ordering::SeqCst));
        let child = command.spawn()?;
        let job = job_for(&child).ok();
        Ok((child, ChildGuard(job)))
    }

    /// Lifts the job's limits once the command has exited, so that processes it left running are
    /// not killed.
    pub fn release(self) {
        if let Some(job) = self.0 {
            let _ = job.set_extended_limit_info(&ExtendedLimitInfo::new());
        }
    }
}

fn job_for(child: &Child) -> Result<Job, JobError> {
    let job = Job::create_with_limit_info(
        ExtendedLimitInfo::new().limit_kill_on_job_close().limit_breakaway_ok(),
    )?;
    job.assign_process(child.as_raw_handle() as isize)?;
    Ok(job)
}

/// Writes all of `bytes` to stdout. Blocking is acceptable here, because on Windows a parent that
/// stops reading also terminates the wrapper.
pub fn write_stdout(bytes: &[u8], _gives_up: impl Fn() -> bool) -> io::Result<()> {
    let mut stdout = super::Blocking(io::stdout());
    stdout.write_all(bytes).and_then(|()| stdout.flush())
}

/// Returns at once, because Windows cannot poll a pipe. The read that follows does the waiting.
pub fn await_either(_pipes: [&PipeReader; 2]) -> io::Result<()> {
    Ok(())
}

pub fn unread_bytes(_pipe: &PipeReader) -> Option<u64> {
    None
}

/// Reads and discards the rest of stdin, so that its writer does not block for ever. Closing stdin
/// on Windows would need `unsafe` code.
pub fn close_stdin() {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
}

pub fn stdin_is_null() -> bool {
    false
}

/// Reads the first bytes of stdin. Unlike the Unix version, this consumes them, because peeking at
/// a pipe on Windows would need `unsafe` code.
pub fn peek(buffer: &mut [u8]) -> io::Result<usize> {
    io::stdin().read(buffer)
}
