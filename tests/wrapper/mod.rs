//! `ctxtrace run`.

mod app_server;
mod exec;
