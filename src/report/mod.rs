//! The findings, laid out for a person. Nothing here does I/O or any accounting of its own.
//!
//! An [`Intake`] follows the threads of one input, and adds `entries` to the one [`Summary`], whose
//! size does not depend on the input. `layout` turns that into text.

mod entries;
mod intake;
mod layout;
mod summary;
mod thread;
mod timeline;
mod top;

pub use intake::Intake;
pub use summary::Summary;
