//! Everything that differs between Linux, macOS and Windows. `unix` and `windows` have the same
//! items.

mod blocking;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::env;
use std::path::PathBuf;

pub use blocking::Blocking;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// `CODEX_HOME`, else `.codex` in the home folder, which on Windows is the user's profile.
pub fn codex_home() -> Option<PathBuf> {
    let named = env::var_os("CODEX_HOME").filter(|home| !home.is_empty());
    named.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".codex")))
}

/// A pipe holds 64 KiB by default, which has writer and reader take turns. It is no error if stdin
/// is not a pipe, or may not grow.
pub fn widen_stdin() {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdin(), 1 << 20);
}
