//! Process and pipe handling for Linux and macOS. The wrapped command receives this process's
//! signals and does not outlive it, and pipes are polled so that the wrapper cannot get stuck.

use std::ffi::{OsStr, c_int};
use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::Builder;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionread, retry_on_intr, write};
use rustix::pipe::PIPE_BUF;
use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
use rustix::stdio::{dup2_stdin, stdout};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

pub fn command(program: &OsStr) -> Command {
    Command::new(program)
}

/// Returns the status as a shell reports it, which is 128 plus the signal if one ended the command.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| 128 + signal))
}

/// Terminates the wrapped command if this process ends before the command does.
pub struct ChildGuard {
    watchdog: Option<Child>,
    is_released: Arc<AtomicBool>,
}

impl ChildGuard {
    /// Starts `command`, and forwards SIGINT, SIGTERM and SIGHUP to it. `is_interrupted` is set
    /// when this process receives one of those signals.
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

    /// Stops forwarding signals, and stops the watchdog. Call this once the command has exited,
    /// because its process id may then be reused by an unrelated process.
    pub fn release(self) {
        self.is_released.store(true, Ordering::SeqCst);
        if let Some(mut watchdog) = self.watchdog {
            let _ = watchdog.kill().and_then(|()| watchdog.wait());
        }
    }
}

/// Starts a shell that terminates the command if this process dies, even by SIGKILL, which cannot
/// be caught and forwarded. The shell waits on a pipe that closes when this process ends. It then
/// sends SIGTERM rather than SIGKILL, so that npm's launcher can pass the signal on to the real
/// Codex.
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

const FORWARDED: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];
/// Linux's `si_code` for a signal sent by the kernel and not by a process, as when Ctrl-C is
/// pressed.
const SI_KERNEL: c_int = 0x80;

struct Signals {
    caught: SignalsInfo<WithRawSiginfo>,
    /// Whether a signal has been caught. The signal handler sets this flag directly, because a
    /// command that received the same signal may exit before the forwarding thread runs.
    has_caught: Arc<AtomicBool>,
}

impl Signals {
    /// Installs the signal handlers, and calls `start` to start the command.
    ///
    /// A signal that this process ignores, as under `nohup`, must stay ignored in the command, and
    /// installing a handler first would undo that. Where the system reports which signals are
    /// ignored, the others are caught before the command starts. Elsewhere, all are caught just
    /// after it starts.
    fn around<T>(
        has_caught: Arc<AtomicBool>,
        start: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<(Signals, T)> {
        // Give these two signals a handler that has no effect. If SIGCHLD were ignored, the
        // command's exit status would be lost. SIGXFSZ would kill this process when the trace
        // reaches the file size limit.
        for harmless in [SIGCHLD, SIGXFSZ] {
            flag::register(harmless, Arc::new(AtomicBool::new(false)))?;
        }
        let signals = Signals { caught: SignalsInfo::new([0; 0])?, has_caught };
        let ignored = ignored_mask();
        ignored.map_or(Ok(()), |mask| signals.catch_all_but(mask))?;
        let started = start()?;
        if ignored.is_none() {
            signals.catch_all_but(0)?;
        }
        Ok((signals, started))
    }

    /// Forwards each signal that is caught to the command. This never returns.
    fn forward(mut self, command: Pid, is_running: impl Fn() -> bool) {
        for caught in &mut self.caught {
            // Ctrl-C in a terminal signals the whole process group, so the command may have this
            // SIGINT already. Do not send another, which a program may take as an order to quit at
            // once.
            let has_it_already = (caught.si_signo, caught.si_code) == (SIGINT, SI_KERNEL)
                && getpgid(Some(command)) == Ok(getpgrp());
            if let Some(signal) = Signal::from_named_raw(caught.si_signo)
                && !has_it_already
                && is_running()
            {
                // Sending fails only if the command has just exited, so the error can be ignored.
                let _ = kill_process(command, signal);
            }
        }
    }

    fn catch_all_but(&self, mask: u64) -> io::Result<()> {
        for signal in FORWARDED.into_iter().filter(|signal| mask & (1 << (signal - 1)) == 0) {
            self.caught.add_signal(signal)?;
            flag::register(signal, self.has_caught.clone())?;
        }
        Ok(())
    }
}

/// Returns a bit mask of the signals that this process ignores, with signal 1 in the lowest bit.
/// Returns `None` on systems without `/proc`, such as macOS.
fn ignored_mask() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}

/// How long [`write_stdout`] waits for room in stdout before it checks again whether to give up.
const PATIENCE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

/// Writes all of `bytes` to stdout, polling before each write so that it cannot get stuck. If
/// `gives_up` returns true and stdout then stays full for [`PATIENCE`], fails with `BrokenPipe`.
pub fn write_stdout(mut bytes: &[u8], gives_up: impl Fn() -> bool) -> io::Result<()> {
    while !bytes.is_empty() {
        let is_last_try = gives_up();
        let mut room = [PollFd::from_borrowed_fd(stdout(), PollFlags::OUT)];
        if retry_on_intr(|| poll(&mut room, Some(&PATIENCE)))? > 0 {
            match write(stdout(), &bytes[..bytes.len().min(PIPE_BUF)]) {
                Err(Errno::AGAIN | Errno::INTR) => {}
                written => bytes = &bytes[written?..],
            }
        } else if is_last_try {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
    }
    Ok(())
}

/// Waits until one of the pipes has bytes or has ended.
pub fn await_either(pipes: [&PipeReader; 2]) -> io::Result<()> {
    let mut either = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN));
    retry_on_intr(|| poll(&mut either, None))?;
    Ok(())
}

pub fn unread_bytes(pipe: &PipeReader) -> Option<u64> {
    ioctl_fionread(pipe).ok()
}

/// Closes stdin by replacing it with `/dev/null`, so that its writer sees a broken pipe instead of
/// blocking.
pub fn close_stdin() {
    let _ = File::open("/dev/null").map(dup2_stdin);
}

pub fn stdin_is_null() -> bool {
    let device = |path| fs::metadata(path).map(|file| file.rdev()).ok();
    device("/dev/stdin").is_some_and(|stdin| Some(stdin) == device("/dev/null"))
}

/// Reads from stdin without consuming it, because a shell loop that runs ctxtrace may still need
/// that input. This works for a file, and on Linux for a pipe. Any other input is consumed.
pub fn peek(buffer: &mut [u8]) -> io::Result<usize> {
    let mut stdin = File::from(rustix::io::dup(io::stdin())?);
    #[cfg(target_os = "linux")]
    {
        let (mut copy, writer) = io::pipe()?;
        if rustix::pipe::tee(&stdin, writer, buffer.len(), rustix::pipe::SpliceFlags::empty())
            .is_ok()
        {
            return copy.read(buffer);
        }
    }
    let count = stdin.read(buffer)?;
    let _ = stdin.seek_relative(-(count as i64));
    Ok(count)
}
