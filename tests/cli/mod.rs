//! The command line.

mod command_line;
mod gates;
mod hook;
mod manual;
mod messages;
