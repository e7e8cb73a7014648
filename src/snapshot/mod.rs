//! What is known of a call before it is made: its labels, and the sizes of what it was given.

mod measure;

use std::collections::BTreeMap;

pub use measure::{prompt_bytes, schema_bytes};

/// The caller's own words: a label or a path. It is printed as it is, unlike text from a trace.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Given(pub String);

#[derive(Clone, Default)]
pub struct Snapshot {
    pub labels: BTreeMap<Given, Given>,
    pub input_text_bytes: Option<u64>,
    pub output_schema_bytes: Option<u64>,
    pub workspace: Option<Workspace>,
}

/// A folder that is missing is `None`.
#[derive(Clone)]
pub struct Workspace {
    pub input: Option<Folder>,
    pub prompt: Option<Folder>,
}

#[derive(Clone, Default)]
pub struct Folder {
    pub files: u64,
    pub bytes: u64,
    pub largest: Vec<File>,
}

#[derive(Clone)]
pub struct File {
    /// Relative to its folder.
    pub path: Given,
    pub bytes: u64,
}
