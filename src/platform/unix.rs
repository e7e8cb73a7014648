//! Linux and macOS: a command that gets this process's signals and does not outlive it, and pipes
//! on which the wrapper cannot get stuck.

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

/// Ends a command if this process ends first.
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

    /// The command has exited, so no more signals may go to its id, which another process may get.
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

const FORWARDED: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];
/// Linux's `si_code` for a signal that no process sent, such as that of Ctrl-C.
const SI_KERNEL: c_int = 0x80;

struct Signals {
    caught: SignalsInfo<WithRawSiginfo>,
    /// The handler itself sets this, because a command that got the signal too may exit before it is forwarded.
    has_caught: Arc<AtomicBool>,
}

impl Signals {
    /// Catches signals from the time that `start` starts the command, or earlier.
    ///
    /// A signal that is ignored, as under `nohup`, must be ignored in the command too, and catching
    /// it first would undo that. Where the system does not say which are, catching waits.
    fn around<T>(
        has_caught: Arc<AtomicBool>,
        start: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<(Signals, T)> {
        // If SIGCHLD were ignored, the exit status would be lost. SIGXFSZ would make a trace that
        // is too large to write fatal.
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
            // A terminal interrupts the whole process group, and a second SIGINT may mean more.
            let has_it_already = (caught.si_signo, caught.si_code) == (SIGINT, SI_KERNEL)
                && getpgid(Some(command)) == Ok(getpgrp());
            if let Some(signal) = Signal::from_named_raw(caught.si_signo)
                && !has_it_already
                && is_running()
            {
                // It fails only if the command has just exited.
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

/// Returns the signals that this process ignores, with signal 1 in the lowest bit.
fn ignored_mask() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}

/// How long output may lie unread before the writer asks whether to give up.
const PATIENCE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

/// Polls before each write, so that it can stop when `gives_up` says so. Stopping returns `BrokenPipe`.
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

/// Tells whoever is writing to stdin that nobody reads it.
pub fn close_stdin() {
    let _ = File::open("/dev/null").map(dup2_stdin);
}

pub fn stdin_is_null() -> bool {
    let device = |path| fs::metadata(path).map(|file| file.rdev()).ok();
    device("/dev/stdin").is_some_and(|stdin| Some(stdin) == device("/dev/null"))
}

/// Reads from stdin without consuming it, where the system allows that: from a file, and on Linux
/// from a pipe. A shell loop that runs ctxtrace may need what is there.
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
