//! Standing between a command and its caller, so that neither can tell.
//!
//! This uses the process's real stdin, stdout and signals. The calling thread relays the output.
//! Others pass stdin on, forward signals and wait for the command's exit.

mod child;
mod codex;
mod feed;
mod prompt;
mod relay;
mod stand_in;
mod trace_file;

pub use child::{Child, Stdin};
pub use codex::CodexFlags;
pub use prompt::Prompt;
pub use relay::Relay;
pub use stand_in::leading_arguments;
pub use trace_file::append;
