//! The command, from its start to its exit.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, PipeReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::Builder;

use rustix::process::Pid;

use super::prompt;
use super::signals::Signals;

pub struct Child {
    /// Nothing is written to it. It ends when the command has exited, which `poll` can wait for.
    pub(super) lifeline: PipeReader,
    exit_status: Arc<OnceLock<u8>>,
    prompt_bytes: Arc<OnceLock<u64>>,
    is_interrupted: Arc<AtomicBool>,
}

impl Child {
    /// Gives the command and its stdout. Stdin is inherited unless it is to be counted.
    pub fn start(
        program: &OsStr,
        arguments: &[OsString],
        counts_prompt: bool,
    ) -> io::Result<(Child, PipeReader)> {
        let ((lifeline, alive), (output, stdout)) = (io::pipe()?, io::pipe()?);
        let is_piped = counts_prompt && !io::stdin().is_terminal();
        let stdin = if is_piped { Stdio::piped() } else { Stdio::inherit() };
        let child = Child {
            lifeline,
            exit_status: Arc::default(),
            prompt_bytes: Arc::default(),
            is_interrupted: Arc::default(),
        };
        let (signals, mut process) = Signals::around(child.is_interrupted.clone(), || {
            Command::new(program).args(arguments).stdin(stdin).stdout(stdout).spawn()
        })?;
        let watchdog = start_watchdog(process.id());

        if let Some(stdin) = process.stdin.take() {
            let total = child.prompt_bytes.clone();
            Builder::new().spawn(move || prompt::pass_on(stdin, &total))?;
        }
        let (pid, exit_status) = (Pid::from_child(&process), child.exit_status.clone());
        Builder::new().spawn(move || signals.forward(pid, || exit_status.get().is_none()))?;
        let exit_status = child.exit_status.clone();
        Builder::new().spawn(move || {
            let status = process.wait().ok().and_then(as_a_shell_reports);
            // The watchdog goes first: once the status is set, this process may exit.
            let _ = watchdog.and_then(|mut dog| dog.kill().and_then(|()| dog.wait()));
            exit_status.get_or_init(|| status.unwrap_or(u8::MAX));
            drop(alive);
        })?;
        Ok((child, output))
    }

    /// Gives the exit status, or 128 plus the signal that ended the command.
    pub fn wait(&self) -> u8 {
        *self.exit_status.wait()
    }

    pub fn has_exited(&self) -> bool {
        self.exit_status.get().is_some()
    }

    /// Whether the caller has sent a signal that is forwarded.
    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::SeqCst)
    }

    /// The size of stdin, once all of it has gone through, unless it was empty.
    pub fn prompt_bytes(&self) -> Option<u64> {
        self.prompt_bytes.get().copied().filter(|&bytes| bytes > 0)
    }
}

/// SIGKILL cannot be forwarded. So a shell waits on a pipe that ends when this process does, and
/// then ends the command: with SIGTERM, which npm's launcher can pass on to the real Codex.
fn start_watchdog(command: u32) -> io::Result<process::Child> {
    Command::new("/bin/sh")
        .args(["-c", &format!("read -r line; kill {command}")])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

fn as_a_shell_reports(status: ExitStatus) -> Option<u8> {
    status.code().or(status.signal().map(|signal| 128 + signal))?.try_into().ok()
}
