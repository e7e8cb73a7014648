//! Standing between a command and its caller, so that neither can tell.
//!
//! This uses the process's real stdin, stdout and signals. The calling thread relays the output.
//! Three others pass the prompt on, forward signals and wait for the command's exit.

mod child;
mod codex;
mod prompt;
mod relay;
mod signals;
mod trace_file;

pub use child::Child;
pub use codex::{CodexFlags, default_sessions};
pub use relay::Relay;
pub use trace_file::append;
