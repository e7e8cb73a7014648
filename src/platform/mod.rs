//! Everything that differs between Linux, macOS and Windows. `unix` and `windows` have the same
//! items.

mod blocking;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use blocking::Blocking;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Whether stdin is `/dev/null`. It is never taken to be on Windows.
pub fn stdin_is_null() -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let device = |path| std::fs::metadata(path).map(|file| file.rdev()).ok();
        device("/dev/stdin").is_some_and(|stdin| Some(stdin) == device("/dev/null"))
    }
    #[cfg(not(unix))]
    false
}

/// A pipe holds 64 KiB by default, which has writer and reader take turns. It is no error if stdin
/// is not a pipe, or may not grow.
pub fn widen_stdin() {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdin(), 1 << 20);
}
