//! Codex's traces, decoded into [`crate::model::event`]s. A release's quirks end here.

mod content;
mod counters;
mod envelope;
mod excerpt;
mod old_exec;
mod records;
mod rollout;
mod sdk;
mod unenveloped;

pub use records::{Contents, Records};
