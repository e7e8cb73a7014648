//! Whose tokens they are, and what a call was given before it was made.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::digest;
use super::name::named;
use crate::redact::Printable;

pub type Labels = Arc<BTreeMap<Printable, Printable>>;

/// Everything that a request can be selected or grouped by, apart from its time and its call.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// The kind of trace. It is `None` if a snapshot announced a call and Codex never started.
    pub source: Option<Source>,
    /// The file that was read, or `None` for stdin.
    pub file: Option<Printable>,
    pub labels: Labels,
    pub thread_id: Option<Printable>,
    pub project: Option<Printable>,
    pub repository: Option<Printable>,
    pub branch: Option<Printable>,
    pub role: Option<Role>,
    pub task_id: Option<Printable>,
    pub model: Option<Printable>,
    pub effort: Option<Printable>,
    pub service_tier: Option<Printable>,
    pub plan: Option<Printable>,
    /// The PATH argument under which the file was read.
    #[serde(skip)]
    pub input: Option<Printable>,
    /// The reset time of each quota window that the tokens count against.
    #[serde(skip)]
    pub windows: Vec<Timestamp>,
}

impl Scope {
    /// Returns whether the call originally came from a rollout. This is also true of a stored line
    /// that was made from one.
    pub fn is_rollout(&self) -> bool {
        self.source == Some(Source::Rollout)
    }

    /// Returns a digest that tells threads apart. A thread that has no id is known by its file.
    pub fn thread_digest(&self) -> u64 {
        digest(self.thread_id.as_ref().or(self.file.as_ref()))
    }

    /// Returns whether the thread is known to work for another one.
    pub fn is_child(&self) -> bool {
        self.role.is_some_and(|role| role != Role::Main)
    }
}

named! { Source {
        Sdk = "sdk",
        Exec = "exec",
        Rollout = "rollout",
    }
}

named! {
    Role {
        Main = "main",
        Subagent = "subagent",
        Review = "review",
        ApprovalReview = "approval_review",
    }
}

/// What is known of a call before it is made: its labels, and the sizes of what it is given.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    pub labels: Labels,
    pub recorded_at: Option<Printable>,
    pub input_text_bytes: Option<u64>,
    pub output_schema_bytes: Option<u64>,
    pub workspace: Option<Arc<Workspace>>,
}

impl Snapshot {
    /// Returns this snapshot, with any missing field or label taken from `defaults`.
    pub fn or(self, defaults: &Snapshot) -> Snapshot {
        Snapshot {
            labels: defaults.labels_under(&self.labels),
            recorded_at: self.recorded_at.or_else(|| defaults.recorded_at.clone()),
            input_text_bytes: self.input_text_bytes.or(defaults.input_text_bytes),
            output_schema_bytes: self.output_schema_bytes.or(defaults.output_schema_bytes),
            workspace: self.workspace.or_else(|| defaults.workspace.clone()),
        }
    }

    /// Returns this snapshot's labels merged with `own`. Where both have a key, `own` wins.
    pub fn labels_under(&self, own: &Labels) -> Labels {
        let mut labels = self.labels.clone();
        for (key, value) in own.iter() {
            Arc::make_mut(&mut labels).insert(key.clone(), value.clone());
        }
        labels
    }
}

/// The sizes of the `input` and `prompt` folders that a call was given. A folder that is missing is
/// `None`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Workspace {
    pub input: Option<Folder>,
    pub prompt: Option<Folder>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Folder {
    pub files: u64,
    pub bytes: u64,
    pub largest: Vec<File>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    /// The path is relative to the folder that was measured.
    pub path: Printable,
    pub bytes: u64,
}
