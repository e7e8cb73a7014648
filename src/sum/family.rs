//! Which threads among the inputs work for another.

use std::collections::{HashMap, HashSet};

use crate::model::{Role, Scope};
use crate::redact::Printable;

/// Past it, a further thread's task is the one that its header names.
const MAX_CHILDREN: usize = 50_000;
/// Links followed. Codex allows a few levels, and damaged headers may form a circle.
const MAX_DEPTH: usize = 32;

#[derive(Default)]
pub struct Family {
    /// The task that each child's header names. In old releases that is only its parent.
    tasks: HashMap<Printable, Printable>,
    /// Tasks whose approval reviewer has been read.
    reviewed: HashSet<Printable>,
}

impl Family {
    pub fn note(&mut self, scope: &Scope) {
        if let (Some(thread), Some(task), Some(role)) =
            (&scope.thread_id, &scope.task_id, scope.role)
            && role != Role::Main
            && self.tasks.len() < MAX_CHILDREN
        {
            self.tasks.insert(thread.clone(), task.clone());
            self.reviewed.extend((role == Role::ApprovalReview).then(|| task.clone()));
        }
    }

    pub fn has_children(&self) -> bool {
        !self.tasks.is_empty()
    }

    pub fn task_of<'a>(&'a self, scope: &'a Scope) -> Option<&'a Printable> {
        Some(self.top(scope.task_id.as_ref().or(scope.thread_id.as_ref())?))
    }

    pub fn top<'a>(&'a self, thread: &'a Printable) -> &'a Printable {
        let chain = std::iter::successors(Some(thread), |&thread| self.tasks.get(thread));
        chain.take(MAX_DEPTH).last().unwrap_or(thread)
    }

    /// Whether the thread that did some delegated work has been read itself.
    pub fn has_read(&self, delegate: &Scope) -> bool {
        match &delegate.thread_id {
            Some(thread) => self.tasks.contains_key(thread),
            None => delegate.task_id.as_ref().is_some_and(|task| self.reviewed.contains(task)),
        }
    }
}
