//! What all sources share within one input: the settings, the queue of findings, the threads.

use std::mem;
use std::rc::Rc;

use super::thread::Threads;
use super::{Call, Completer, Finding, Settings, Source, Tally, Thread, Tracked, Warning};
use crate::codex::{Item, Name};
use crate::json::Extent;
use crate::redact::Printable;
use crate::snapshot::Snapshot;

pub struct Books<'a> {
    pub settings: Settings,
    pub findings: Vec<Finding>,
    complete: Option<Completer<'a>>,
    /// What the command line says of every call.
    defaults: Rc<Snapshot>,
    /// A snapshot from the stream, which belongs to the next call to end.
    unclaimed: Option<Rc<Snapshot>>,
    /// The thread whose records are being read.
    source: Source,
    thread_id: Option<Name>,
    threads: Threads,
    items_seen: u64,
    /// Since the last call ended.
    skipped_lines: u64,
    last_skipped_line: u64,
}

impl<'a> Books<'a> {
    pub fn new(settings: &Settings, complete: Option<Completer<'a>>) -> Self {
        Books {
            settings: settings.clone(),
            complete,
            defaults: Rc::new(settings.snapshot.clone()),
            unclaimed: None,
            findings: Vec::new(),
            source: Source::Rollout,
            thread_id: None,
            threads: Threads::default(),
            items_seen: 0,
            skipped_lines: 0,
            last_skipped_line: 0,
        }
    }

    pub fn enter_thread(&mut self, source: Source, id: Option<Name>) {
        if self.settings.wants_threads {
            self.threads.enter(source, &id, self.settings.top, &mut self.findings);
        }
        (self.source, self.thread_id) = (source, id);
    }

    pub fn thread_id(&self) -> Option<&Name> {
        self.thread_id.as_ref()
    }

    /// Ends the current thread, with what `complete` adds to the sums of its calls.
    pub fn end_thread(&mut self, complete: impl FnOnce(&mut Thread)) {
        if let Some(mut thread) = self.threads.take_current() {
            complete(&mut thread);
            self.findings.push(Finding::Thread(thread));
        }
    }

    /// The snapshot of the call that is under way.
    pub fn snapshot(&self) -> &Rc<Snapshot> {
        self.unclaimed.as_ref().unwrap_or(&self.defaults)
    }

    pub fn has_unclaimed_snapshot(&self) -> bool {
        self.unclaimed.is_some()
    }

    pub fn expect_call(&mut self, snapshot: Snapshot) {
        self.unclaimed = Some(Rc::new(snapshot.or(&self.defaults)));
    }

    pub fn new_call(&self, number: u64) -> Box<Call> {
        let call = Call::new(number, self.defaults.clone(), self.new_tally());
        Box::new(Call { source: Some(self.source), thread_id: self.thread_id.clone(), ..call })
    }

    pub fn new_tally(&self) -> Tally {
        Tally::new(self.settings.top)
    }

    pub fn end_call(&mut self, mut call: Box<Call>) {
        if let Some(snapshot) = self.unclaimed.take() {
            call.snapshot = snapshot;
        }
        call.input_text_bytes = call.snapshot.input_text_bytes.or(call.input_text_bytes);
        call.output_schema_bytes = call.snapshot.output_schema_bytes.or(call.output_schema_bytes);
        call.skipped_lines = mem::take(&mut self.skipped_lines);
        if let (Some(Source::Sdk | Source::Exec), Some(complete)) =
            (call.source, &mut self.complete)
        {
            complete(&mut call);
        }
        if call.source.is_some() {
            self.threads.add_call(&call);
        }
        self.findings.push(Finding::Call(call));
    }

    /// The number of items so far, which is the `order` of the next.
    pub fn items_seen(&self) -> u64 {
        self.items_seen
    }

    /// Starts to follow an item, with one hold on it. `call` is `None` in inherited history.
    pub fn track(&mut self, item: Item, call: Option<u64>) -> Rc<Tracked> {
        self.items_seen += 1;
        let call = call
            .filter(|_| self.settings.wants_items)
            .map(|number| (number, self.snapshot().clone()));
        Rc::new(Tracked::new(item, self.items_seen - 1, call, self.settings.preview_chars))
    }

    /// Gives up one hold on an item. With the last, the item's figures are final.
    pub fn release(&mut self, item: Rc<Tracked>) {
        if item.release() && item.call.is_some() {
            let (source, thread_id) = (self.source, self.thread_id.clone());
            self.findings.push(Finding::Item { source, thread_id, item });
        }
    }

    pub fn warn(&mut self, line: u64, warning: Warning) {
        self.findings.push(Finding::Warning { line, warning });
    }

    pub fn skip_line(&mut self, line: u64, cause: Warning) {
        if mem::replace(&mut self.last_skipped_line, line) != line {
            self.skipped_lines += 1;
            self.warn(line, cause);
        }
    }

    pub fn record_extent(&mut self, record_type: Printable, extent: Extent) {
        self.threads.file_stats().add(record_type, extent);
    }

    pub fn finish(&mut self) {
        self.findings.extend(self.threads.drain().map(Finding::Thread));
    }
}
