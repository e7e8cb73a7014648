//! What is known of a call before it is made: its labels, and the sizes of what it was given.

mod measure;

use std::collections::BTreeMap;
use std::path::Path;

use crate::json::Word;

pub use measure::{prompt_bytes, schema_bytes};

/// The caller's own words: a label or a path. It is printed as it is, unlike text from a trace.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Given(pub String);

impl Given {
    pub fn lossy(bytes: &[u8]) -> Given {
        Given(String::from_utf8_lossy(bytes).into())
    }

    pub fn path(path: &Path) -> Given {
        Given(path.to_string_lossy().into())
    }
}

#[derive(Clone, Default)]
pub struct Snapshot {
    pub labels: BTreeMap<Given, Given>,
    /// The only reading of a clock in any output.
    pub recorded_at: Option<Word>,
    pub input_text_bytes: Option<u64>,
    pub output_schema_bytes: Option<u64>,
    pub workspace: Option<Workspace>,
}

impl Snapshot {
    /// Takes from `defaults` whatever this does not say.
    pub fn or(self, defaults: &Snapshot) -> Snapshot {
        Snapshot {
            labels: defaults.labels.clone().into_iter().chain(self.labels).collect(),
            recorded_at: self.recorded_at.or(defaults.recorded_at),
            input_text_bytes: self.input_text_bytes.or(defaults.input_text_bytes),
            output_schema_bytes: self.output_schema_bytes.or(defaults.output_schema_bytes),
            workspace: self.workspace.or_else(|| defaults.workspace.clone()),
        }
    }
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

#[derive(Clone, Default)]
pub struct File {
    /// Relative to its folder.
    pub path: Given,
    pub bytes: u64,
}
