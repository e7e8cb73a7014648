//! Linux and macOS.

mod pipes;
mod process;
mod signals;

pub use pipes::{await_either, close_stdin, unread_bytes, write_stdout};
pub use process::{ChildGuard, command, exit_code};
