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

/// npm installs `codex` as `codex.cmd`, and the standard library looks only for `codex.exe`.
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

/// Ends a command if this process ends first. The system ends what is in the job when its
/// handle closes, as it does when an SDK terminates the wrapper.
pub struct ChildGuard(Option<Job>);

impl ChildGuard {
    /// `is_interrupted` is set by Ctrl-C, which the console gives to the command too.
    pub fn spawn(
        command: &mut Command,
        is_interrupted: Arc<AtomicBool>,
    ) -> io::Result<(Child, ChildGuard)> {
        let _ = ctrlc::set_handler(move || is_interrupted.store(true, Ordering::SeqCst));
        let child = command.spawn()?;
        let job = job_for(&child).ok();
        Ok((child, ChildGuard(job)))
    }

    /// The command has exited, and what it left running may go on.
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

/// A caller that stops reading ends the call by terminating the wrapper, so this may block.
pub fn write_stdout(bytes: &[u8], _gives_up: impl Fn() -> bool) -> io::Result<()> {
    let mut stdout = super::Blocking(io::stdout());
    stdout.write_all(bytes).and_then(|()| stdout.flush())
}

/// Leaves the waiting to the read that follows.
pub fn await_either(_pipes: [&PipeReader; 2]) -> io::Result<()> {
    Ok(())
}

pub fn unread_bytes(_pipe: &PipeReader) -> Option<u64> {
    None
}

/// Safe code cannot close stdin here, so it is drained: its writer must not wait for ever.
pub fn close_stdin() {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
}

pub fn stdin_is_null() -> bool {
    false
}

/// Safe code cannot look into a pipe here without consuming what it sees.
pub fn peek(buffer: &mut [u8]) -> io::Result<usize> {
    io::stdin().read(buffer)
}
