//! A command that gets this process's signals, and does not outlive it.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::Builder;

use rustix::process::Pid;

use super::signals::Signals;

pub fn command(program: &OsStr) -> Command {
    Command::new(program)
}

/// As a shell reports it: 128 plus the signal, if one ended the command.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| 128 + signal))
}

/// Ties a command's fate to that of this process.
pub struct ChildGuard {
    watchdog: Option<Child>,
    is_released: Arc<AtomicBool>,
}

impl ChildGuard {
    /// `is_interrupted` is set when the caller sends a signal that is forwarded.
    pub fn spawn(
        command: &mut Command,
        is_interrupted: Arc<AtomicBool>,
    ) -> io::Result<(Child, ChildGuard)> {
        let (signals, child) = Signals::around(is_interrupted, || command.spawn())?;
        let guard =
            ChildGuard { watchdog: start_watchdog(child.id()).ok(), is_released: Arc::default() };
        let (pid, is_released) = (Pid::from_child(&child), guard.is_released.clone());
        Builder::new()
            .spawn(move || signals.forward(pid, || !is_released.load(Ordering::SeqCst)))?;
        Ok((child, guard))
    }

    /// The command has exited, and its id may become another's.
    pub fn release(self) {
        self.is_released.store(true, Ordering::SeqCst);
        if let Some(mut watchdog) = self.watchdog {
            let _ = watchdog.kill().and_then(|()| watchdog.wait());
        }
    }
}

/// SIGKILL cannot be forwarded. So a shell waits on a pipe that ends when this process does, and
/// then ends the command: with SIGTERM, which npm's launcher can pass on to the real Codex.
fn start_watchdog(command: u32) -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", &format!("read -r line; kill {command}")])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}
