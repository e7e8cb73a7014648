//! The JSON lines, as output and as input.

mod schema;
mod stored;
