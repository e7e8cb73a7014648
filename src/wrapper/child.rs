//! Starts the wrapped command, feeds its stdin, and waits for it to exit.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, PipeReader};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::Builder;

use super::RUN_VARIABLE;
use super::relay::Feed;
use crate::platform::{self, ChildGuard};

/// How the command gets its stdin. If stdin is a terminal, it is always inherited.
pub enum Stdin {
    Inherited,
    /// Stdin is passed on to the command, and its bytes are counted to measure the prompt.
    Counted,
    /// Stdin is passed on to the command as the given function reads it.
    Watched(Box<dyn FnOnce(Feed) + Send>),
}

pub struct Child {
    /// A pipe that carries no data, and is closed when the command exits. It lets one `poll` wait
    /// for either output or the exit.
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
            // Stdin is a terminal, from which Codex reads no prompt, so the prompt's size there is
            // 0.
            (None, Stdin::Counted) => _ = total.set(0),
            (None, _) => {}
        }
        let exit_status = child.exit_status.clone();
        Builder::new().spawn(move || {
            let code = process.wait().ok().and_then(platform::exit_code);
            // Release the guard before setting the status, because this process may exit as soon as
            // the status is set.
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

    /// Returns whether the command exited with 0 and was not interrupted. A command that handles a
    /// signal may exit with 0 without having finished.
    pub fn has_succeeded(&self) -> bool {
        self.exit_status.get() == Some(&0) && !self.is_interrupted()
    }

    /// Returns whether the wrapper has received a signal that it forwards to the command.
    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::SeqCst)
    }

    /// Returns the size of stdin, if it was counted, once all of it has gone through.
    pub fn stdin_bytes(&self) -> Option<u64> {
        self.stdin_bytes.get().copied()
    }
}

/// Passes stdin on to the command, and stores its length in `total`. The length is stored before
/// the command's input is closed, so it is known by the time the command answers.
fn count(mut feed: Feed, total: &OnceLock<u64>) {
    if let Ok(bytes) = io::copy(&mut feed, &mut io::sink()) {
        total.get_or_init(|| bytes);
    }
}
