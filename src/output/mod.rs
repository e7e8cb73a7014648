//! The JSON lines. `docs/manual.md` describes every field.

mod lines;
mod parts;
mod writer;

pub use lines::{Heading, write_snapshot};
