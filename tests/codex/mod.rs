//! What each release of Codex and of its SDKs writes.

mod recordings;
mod usage;
mod writers;
