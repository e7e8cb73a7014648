//! The way out for summaries. A call is given its snapshot as it leaves.

use std::mem;

use crate::model::{Call, Labels, Snapshot, Summary, Warning};

pub struct Outbox<'a> {
    take: &'a mut dyn FnMut(Summary),
    defaults: &'a Snapshot,
    /// A snapshot from the stream, which belongs to the next call to end.
    unclaimed: Option<Snapshot>,
    /// Since the last call ended.
    skipped_lines: u64,
    last_skipped_line: u64,
}

impl<'a> Outbox<'a> {
    pub fn new(defaults: &'a Snapshot, take: &'a mut dyn FnMut(Summary)) -> Self {
        Outbox { take, defaults, unclaimed: None, skipped_lines: 0, last_skipped_line: 0 }
    }

    pub fn send(&mut self, summary: Summary) {
        (self.take)(summary);
    }

    pub fn warn(&mut self, line: u64, warning: Warning) {
        self.send(Summary::Warning { line, warning });
    }

    pub fn skip_line(&mut self, line: u64, cause: Warning) {
        if mem::replace(&mut self.last_skipped_line, line) != line {
            self.skipped_lines += 1;
            self.warn(line, cause);
        }
    }

    pub fn expect_call(&mut self, snapshot: Snapshot) {
        self.unclaimed = Some(snapshot.or(self.defaults));
    }

    pub fn expects_call(&self) -> bool {
        self.unclaimed.is_some()
    }

    /// Those of the call that is under way.
    pub fn labels(&self) -> &Labels {
        &self.unclaimed.as_ref().unwrap_or(self.defaults).labels
    }

    pub fn send_call(&mut self, mut call: Box<Call>) {
        let snapshot = self.unclaimed.as_ref().unwrap_or(self.defaults);
        call.scope.labels = snapshot.labels.clone();
        call.recorded_at.clone_from(&snapshot.recorded_at);
        call.workspace.clone_from(&snapshot.workspace);
        call.input_text_bytes = snapshot.input_text_bytes.or(call.input_text_bytes);
        call.output_schema_bytes = snapshot.output_schema_bytes.or(call.output_schema_bytes);
        call.skipped_lines = mem::take(&mut self.skipped_lines);
        self.unclaimed = None;
        self.send(Summary::Call(call));
    }
}
