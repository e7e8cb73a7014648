//! Where the bytes come from: files, and folders of them.

mod folder;
pub mod measure;
mod text;

pub use folder::{Listing, TRACE_FILE, possible_threads, thread_of, with_archive};
pub use text::{decode, is_compressed, open};
