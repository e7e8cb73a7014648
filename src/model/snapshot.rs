//! What is known of a call before it is made: its labels, and the sizes of what it was given.

use std::sync::Arc;

use super::scope::Labels;
use crate::redact::Printable;

#[derive(Clone, Default)]
pub struct Snapshot {
    pub labels: Labels,
    pub recorded_at: Option<Printable>,
    pub input_text_bytes: Option<u64>,
    pub output_schema_bytes: Option<u64>,
    pub workspace: Option<Arc<Workspace>>,
}

impl Snapshot {
    /// Takes from `defaults` whatever this does not say.
    pub fn or(self, defaults: &Snapshot) -> Snapshot {
        let labels = defaults.labels.iter().chain(self.labels.iter());
        Snapshot {
            labels: Arc::new(labels.map(|(key, value)| (key.clone(), value.clone())).collect()),
            recorded_at: self.recorded_at.or_else(|| defaults.recorded_at.clone()),
            input_text_bytes: self.input_text_bytes.or(defaults.input_text_bytes),
            output_schema_bytes: self.output_schema_bytes.or(defaults.output_schema_bytes),
            workspace: self.workspace.or_else(|| defaults.workspace.clone()),
        }
    }
}

/// A folder that is missing is `None`.
#[derive(Default)]
pub struct Workspace {
    pub input: Option<Folder>,
    pub prompt: Option<Folder>,
}

#[derive(Default)]
pub struct Folder {
    pub files: u64,
    pub bytes: u64,
    pub largest: Vec<File>,
}

#[derive(Default)]
pub struct File {
    /// Relative to its folder.
    pub path: Printable,
    pub bytes: u64,
}
