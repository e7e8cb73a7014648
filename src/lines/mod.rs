//! The JSON lines, and how they are written and read. `docs/reference.md` describes every field.
//!
//! Text from a trace cannot get out unredacted, because the types that hold it (`Name` and
//! `Unredacted`) cannot be serialised. Only `Printable` can.

mod fields;
mod read;
mod sums;
mod write;

pub use read::{Stored, pairs, read_line};
pub use sums::Keyed;
pub use write::{Line, write_json, write_line, write_over_stored};

/// The `v` field of every line. Within a version, fields may be added, but none is removed or
/// changes its meaning.
pub const FORMAT_VERSION: u64 = 1;
