//! Sends records on to the accounting, or holds them back until a later record has been read.
//!
//! Codex writes three facts only after the requests that they belong to: the service tier of a
//! thread's first call, the fact that a compaction ran on the previous model, and the quota reading
//! of a response. While a translator waits for one of these facts, records queue up here. The
//! translator then inserts or corrects an event, so that the accounting learns each fact before it
//! counts the requests concerned.

use crate::model::Warning;
use crate::model::event::{CallId, Event, Record, StreamEvent};

/// The most memory that held records may use. Beyond it, they are sent on without the awaited fact.
const MAX_HELD_BYTES: usize = 2 << 20;

/// What the held records are waiting for.
#[derive(Clone, Copy)]
pub enum Wait {
    Tier,
    TurnContext,
    Reading,
}

pub struct Output<'a> {
    take: &'a mut dyn FnMut(Record),
    held: Vec<Record>,
    held_bytes: usize,
    /// For each [`Wait`] in progress, the index in `held` of the first record held for it.
    waits: [Option<usize>; 3],
    is_holding: bool,
}

impl<'a> Output<'a> {
    pub fn new(take: &'a mut dyn FnMut(Record)) -> Self {
        Output { take, held: Vec::new(), held_bytes: 0, waits: [None; 3], is_holding: false }
    }

    #[inline(always)]
    pub fn send(&mut self, record: Record) {
        if self.is_holding { self.hold(record) } else { (self.take)(record) }
    }

    #[inline(always)]
    pub fn event(&mut self, event: Event) {
        self.send(Record::Transcript(event));
    }

    pub fn stream(&mut self, call: CallId, event: StreamEvent) {
        self.send(Record::Stream(call, event));
    }

    pub fn warn(&mut self, line: u64, warning: Warning) {
        self.send(Record::Warning { line, warning });
    }

    /// Starts to queue records instead of sending them, because a fact that they need comes later
    /// in the file. [`Self::end_wait`] releases them.
    pub fn begin_wait(&mut self, wait: Wait) {
        self.waits[wait as usize].get_or_insert(self.held.len());
        self.is_holding = true;
    }

    #[inline]
    pub fn is_waiting(&self, wait: Wait) -> bool {
        self.waits[wait as usize].is_some()
    }

    /// Returns the records that have been held since the wait began.
    pub fn held_for(&mut self, wait: Wait) -> &mut [Record] {
        let start = self.waits[wait as usize].unwrap_or(self.held.len());
        &mut self.held[start..]
    }

    /// Ends a wait, and inserts the `awaited` event before the records that were held for it. Once
    /// no wait remains, all held records are sent.
    #[inline]
    pub fn end_wait(&mut self, wait: Wait, awaited: Option<Event>) {
        let Some(start) = self.waits[wait as usize].take() else {
            if let Some(event) = awaited {
                self.event(event);
            }
            return;
        };
        if let Some(event) = awaited {
            self.held.insert(start, Record::Transcript(event));
            for later in self.waits.iter_mut().flatten().filter(|later| **later >= start) {
                *later += 1;
            }
        }
        if self.waits == [None; 3] {
            self.end_all_waits();
        }
    }

    pub fn end_all_waits(&mut self) {
        self.waits = [None; 3];
        self.is_holding = false;
        self.held_bytes = 0;
        for record in self.held.drain(..) {
            (self.take)(record);
        }
    }

    #[inline(never)]
    fn hold(&mut self, record: Record) {
        self.held_bytes += weight(&record);
        self.held.push(record);
        if self.held_bytes > MAX_HELD_BYTES {
            self.end_all_waits();
        }
    }
}

/// Estimates the memory that a held record uses. Sizes are doubled to allow for a `Vec`'s spare
/// capacity.
fn weight(record: &Record) -> usize {
    let text = match record {
        Record::Transcript(Event::ToolCall(call, _)) => call.item.actions.weight(),
        Record::Transcript(Event::ModelOutput(item)) => item.actions.weight(),
        Record::Transcript(Event::Input(input)) => input.item.actions.weight(),
        Record::Transcript(Event::ScriptStep(action, _)) => action.weight(),
        Record::Transcript(Event::Compacted { kept, .. }) => 2 * size_of_val(&kept[..]),
        _ => 0,
    };
    2 * size_of::<Record>() + text
}
