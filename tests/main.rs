//! The tests that run ctxtrace whole, as one binary with a module for each subject.

mod app_server;
mod attribution;
mod calls;
mod command_line;
mod damage;
mod delegated;
mod flags;
mod folders;
mod limits;
mod privacy;
mod recordings;
mod report;
mod saved;
mod schema;
mod sessions;
mod snapshots;
mod support;
mod usage;
mod wrapper;
mod writers;
