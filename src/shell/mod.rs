//! A command's words, and what they say about the programs that it runs and the file that it uses.
//!
//! One lenient grammar serves POSIX shells and PowerShell, since a trace seldom says which ran.
//! Any bytes split into something.

mod bodies;
pub mod bytes;
mod command;
mod effect;
mod pieces;
mod scripts;
mod word;

pub use bodies::bodies;
pub use command::{Command, Syntax, first_commands};
pub use effect::effect;
pub use pieces::{Piece, Pieces, inside};
pub use scripts::{inner_script, without_wrapper};
pub use word::{ShellWord, join, without_last_word};
