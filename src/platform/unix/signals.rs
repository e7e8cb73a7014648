//! Forwarding signals to the command.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

const FORWARDED: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];
/// Linux's `si_code` for a signal that no process sent, such as that of Ctrl-C.
const SI_KERNEL: c_int = 0x80;

pub struct Signals {
    caught: SignalsInfo<WithRawSiginfo>,
    /// Set by the handler itself: a command that got the signal too may exit before it is forwarded.
    has_caught: Arc<AtomicBool>,
}

impl Signals {
    /// Catches signals from the time that `start` starts the command, or earlier.
    ///
    /// A signal that is ignored, as under `nohup`, must be ignored in the command too, and catching
    /// it first would undo that. Where the system does not say which are, catching waits.
    pub fn around<T>(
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

    /// Never returns.
    pub fn forward(mut self, command: Pid, is_running: impl Fn() -> bool) {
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

/// The signals that this process ignores, signal 1 in the lowest bit.
fn ignored_mask() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
