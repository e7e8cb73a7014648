//! The JSON lines, written and read. `docs/manual.md` describes every field.

mod kinds;
mod objects;
mod read;
mod stored;
mod write;

pub use kinds::{Keyed, Line, Written};
pub use stored::{StoredLine, read_call};
