//! Input past each named bound ends as the manual says, through the real binary, in little memory.
#![cfg(target_os = "linux")]

mod confined;
mod memory;
mod tables;
mod text;
mod threads;
