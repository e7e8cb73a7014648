//! Items whose figures can still change, and what they are called.

mod describe;
mod open;
mod paths;
mod table;

pub use describe::{Describer, Description, redact_again};
pub use open::OpenItem;
pub use paths::project;
pub use table::{ItemId, Items, Part};
