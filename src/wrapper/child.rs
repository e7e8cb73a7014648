//! The command, from its start to its exit.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, PipeReader};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::Builder;

use super::RUN_VARIABLE;
use super::relay::Feed;
use crate::platform::{self, ChildGuard};

/// What becomes of stdin. A terminal is always inherited.
pub enum Stdin {
    Inherited,
    Counted,
    /// Stdin is passed on as this function reads it.
    Watched(Box<dyn FnOnce(Feed) + Send>),
}

pub struct Child {
    /// Nothing is written to this pipe. It ends when the command has exited, which `poll` can wait for.
    pub(super) lifeline: PipeReader,
    exit_status: Arc<OnceLock<u8>>,
    stdin_bytes: Arc<OnceLock<u64>>,
    is_interrupted: Arc<AtomicBool>,
}

impl Child {
    /// Starts the command, and returns it with its stdout.
    pub fn start(
        program: &OsStr,
        arguments: &[OsString],
        stdin: Stdin,
    ) -> io::Result<(Child, PipeReader)> {
        let (lifeline, alive) = io::pipe()?;
        let (output, stdout) = io::pipe()?;
        let is_piped = !matches!(stdin, Stdin::Inherited) && !io::stdin().is_terminal();
        let input = if is_piped { Stdio::piped() } else { Stdio::inherit() };
        let child = Child {
            lifeline,
            exit_status: Arc::default(),
            stdin_bytes: Arc::default(),
            is_interrupted: Arc::default(),
        };
        let mut command = platform::command(program);
        command.args(arguments).env_remove(RUN_VARIABLE).stdin(input).stdout(stdout);
        let (mut process, guard) = ChildGuard::spawn(&mut command, child.is_interrupted.clone())?;

        let total = child.stdin_bytes.clone();
        match (process.stdin.take().map(Feed::new), stdin) {
            (Some(feed), Stdin::Watched(watch)) => _ = Builder::new().spawn(move || watch(feed))?,
            (Some(feed), _) => _ = Builder::new().spawn(move || count(feed, &total))?,
            // Codex takes no prompt from a terminal.
            (None, Stdin::Counted) => _ = total.set(0),
            (None, _) => {}
        }
        let exit_status = child.exit_status.clone();
        Builder::new().spawn(move || {
            let code = process.wait().ok().and_then(platform::exit_code);
            // The guard goes first: once the status is set, this process may exit.
            guard.release();
            exit_status.get_or_init(|| code.and_then(|code| code.try_into().ok()).unwrap_or(255));
            drop(alive);
        })?;
        Ok((child, output))
    }

    /// Returns the exit status, or 128 plus the signal that ended the command.
    pub fn wait(&self) -> u8 {
        *self.exit_status.wait()
    }

    pub fn has_exited(&self) -> bool {
        self.exit_status.get().is_some()
    }

    /// A command that handles an interruption may exit with 0, and has not succeeded.
    pub fn has_succeeded(&self) -> bool {
        self.exit_status.get() == Some(&0) && !self.is_interrupted()
    }

    /// Returns whether the caller has sent a signal that is forwarded.
    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::SeqCst)
    }

    /// Returns the size of stdin, if it was counted, once all of it has gone through.
    pub fn stdin_bytes(&self) -> Option<u64> {
        self.stdin_bytes.get().copied()
    }
}

/// Sets `total` before the command can see the end of its input, and so before it can answer.
fn count(mut feed: Feed, total: &OnceLock<u64>) {
    if let Ok(bytes) = io::copy(&mut feed, &mut io::sink()) {
        total.get_or_init(|| bytes);
    }
}
