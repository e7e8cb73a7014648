//! The tests that run ctxtrace whole. They are one binary, whose modules mirror those of `src/`.

mod account;
mod cli;
mod codex;
mod join;
mod limits;
mod lines;
mod prices;
mod read;
mod redact;
mod report;
mod sum;
mod support;
mod wrapper;
