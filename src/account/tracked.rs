//! An item while its figures can still change.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use super::context::Cost;
use crate::codex::{Item, ItemType, Name, Size, Subject};
use crate::redact::Printable;
use crate::snapshot::Snapshot;

/// Most items never reach a ranked list, so redaction waits until a preview is printed. A subject
/// that holds more memory than this is redacted at once, which keeps every table of items small.
const MAX_WAITING_SUBJECT: usize = 256;

/// Shared by its call, which may still add a tool's output to it, and by the context, which counts
/// how often it is sent. Each has a hold on the item until it has no more to add.
pub struct Tracked {
    /// Its place among all items of the input.
    pub order: u64,
    /// Its call's number and snapshot, if it gets a line of its own. Inherited history gets none.
    pub call: Option<(u64, Rc<Snapshot>)>,
    pub kind: ItemType,
    pub id: Option<Name>,
    pub name: Option<Name>,
    pub size: Cell<Size>,
    pub cost: Cell<Cost>,
    largest_record: Cell<u64>,
    subject: Option<Subject>,
    preview: OnceCell<Printable>,
    preview_chars: usize,
    holds: Cell<u32>,
}

impl Tracked {
    pub(super) fn new(
        item: Item,
        order: u64,
        call: Option<(u64, Rc<Snapshot>)>,
        preview_chars: usize,
    ) -> Tracked {
        let Item { kind, id, name, subject, size } = item;
        let mut subject = subject.filter(|_| preview_chars > 0);
        let preview = match subject.take_if(|subject| subject.weight() > MAX_WAITING_SUBJECT) {
            Some(long) => OnceCell::from(long.preview(preview_chars)),
            None => OnceCell::new(),
        };
        Tracked {
            order,
            call,
            kind,
            id,
            name,
            size: Cell::new(size),
            cost: Cell::default(),
            largest_record: Cell::new(size.bytes),
            subject,
            preview,
            preview_chars,
            holds: Cell::new(1),
        }
    }

    pub fn preview(&self) -> Option<&Printable> {
        match &self.subject {
            Some(subject) => Some(self.preview.get_or_init(|| subject.preview(self.preview_chars))),
            None => self.preview.get(),
        }
    }

    /// Takes the preview of an earlier record of the same item, if this one has none.
    pub(super) fn inherit_preview(&self, earlier: &Tracked) {
        if self.subject.is_none()
            && let Some(preview) = earlier.preview()
        {
            self.preview.get_or_init(|| preview.clone());
        }
    }

    /// Adds a tool's output. The item's line is that of its largest record.
    pub(super) fn add_output(&self, output: Size) {
        let mut size = self.size.get();
        if output.bytes > self.largest_record.get() {
            self.largest_record.set(output.bytes);
            size.line = output.line;
        }
        size.bytes += output.bytes;
        size.output_bytes = output.output_bytes.map(|bytes| bytes + size.output_bytes.unwrap_or(0));
        if self.kind == ItemType::CommandExecution {
            size.exit_code = output.exit_code.or(size.exit_code);
        }
        self.size.set(size);
    }

    pub(super) fn hold(&self) {
        self.holds.update(|holds| holds + 1);
    }

    pub(super) fn is_shared(&self) -> bool {
        self.holds.get() > 1
    }

    /// True if that was the last hold.
    pub(super) fn release(&self) -> bool {
        self.holds.update(|holds| holds - 1);
        self.holds.get() == 0
    }
}
