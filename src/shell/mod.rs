//! Splits a command line into words, and works out which programs it runs and which file it uses.
//!
//! One lenient grammar serves both POSIX shells and PowerShell, because a trace seldom says which
//! of them ran. Splitting never fails: any bytes give some words.
//!
//! The module `pieces` cuts the text by its quoting, `word` joins pieces into words, and `command`
//! groups words into commands. The table in `programs` says what is known about each well-known
//! program. Both `effect` and the redactor are built on these modules.

mod bodies;
pub mod bytes;
mod command;
mod effect;
mod files;
mod invocation;
mod lines;
mod pieces;
mod programs;
mod scripts;
mod statements;
#[cfg(test)]
mod tests;
mod word;

pub use bodies::bodies;
pub use command::{Command, Redirection};
pub use effect::effect;
pub use invocation::{after_set_up, is_cmdlet, program_name, subcommands};
pub use pieces::{Pieces, inside};
pub use programs::{Kind, kind_of, purpose};
pub use scripts::without_wrapper;
pub use statements::after_keywords;
pub use word::{ShellWord, join, quote, without_last_word};
