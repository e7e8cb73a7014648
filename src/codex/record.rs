//! The top level of a record: which kind of trace it belongs to.

use super::rollout::{self, Payload};
use super::unenveloped::Unenveloped;
use super::usage::BadCounter;
use super::{Item, Name, OwnLine, Usage, sdk};
use crate::json::{Result, Scanner, Word};
use crate::snapshot::Snapshot;

pub enum Record {
    Rollout(rollout::Entry),
    Exec(sdk::Event),
    Turn(sdk::Turn),
    Snapshot(Box<Snapshot>),
    CallLine(Box<CallLine>),
}

/// A call line that ctxtrace wrote.
pub struct CallLine {
    pub thread_id: Option<Name>,
    pub model: Option<Name>,
    pub status: Option<Word>,
    pub usage: Option<Usage>,
    pub rest: OwnLine,
}

/// Takes what a [`Reader`] reads.
pub trait Sink {
    /// A whole record.
    fn record(&mut self, record: Record);

    /// An `items` array begins, in what may turn out to be a Turn.
    fn begin_turn(&mut self);

    /// A Turn may be of any size, so its items are handed on as they pass.
    fn turn_item(&mut self, item: Item);
}

/// Why a well-formed object gave no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Foreign,
    AppServer,
    OwnOutput,
    BadCounter,
}

impl From<BadCounter> for Refusal {
    fn from(_: BadCounter) -> Refusal {
        Refusal::BadCounter
    }
}

/// A record's `type`, and its payload's.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub outer: Option<Word>,
    pub inner: Option<Word>,
}

/// Some records look like any JSON, and are known only by the company that they keep.
#[derive(Clone, Copy, Default, PartialEq)]
enum Format {
    #[default]
    Other,
    Bare,
    Exec,
}

/// Reads the records of one input.
#[derive(Default)]
pub struct Reader {
    /// Of the record recognised last.
    format: Format,
    shape: Shape,
}

/// The top-level keys that tell the formats apart.
#[derive(Default)]
struct Envelope {
    line: u64,
    timestamp: Option<Word>,
    ordinal: Option<u64>,
    /// The compact length of `payload`.
    payload_bytes: Option<u64>,
    rest: Option<Box<Unenveloped>>,
}

impl Reader {
    /// Reads one object, and hands it to `sink` or says why not.
    #[inline]
    pub fn read(&mut self, json: &mut Scanner, sink: &mut impl Sink) -> Result<Option<Refusal>> {
        self.shape = Shape::default();
        let mut envelope = Envelope { line: json.line(), ..Envelope::default() };
        let mut payload = Payload::default();
        let ((), bytes) =
            json.sized(|json| self.gather(json, &mut envelope, &mut payload, sink))?;
        Ok(self.recognise(&mut envelope, &mut payload, bytes, sink).err())
    }

    /// The shape of the record read last.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    fn gather(
        &mut self,
        json: &mut Scanner,
        envelope: &mut Envelope,
        payload: &mut Payload,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let mut members = json.object();
        while let Some(key) = members.next(json)? {
            match key {
                b"timestamp" => envelope.timestamp = json.word()?,
                b"type" => self.shape.outer = json.word()?,
                b"ordinal" => envelope.ordinal = json.number()?.whole(),
                b"payload" if !envelope.rest.as_ref().is_some_and(|rest| rest.has_items) => {
                    if envelope.rest.is_some() || envelope.payload_bytes.is_some() {
                        *payload = Payload::default();
                    }
                    envelope.payload_bytes = Some(json.sized(|json| payload.read(json))?.1);
                    self.shape.inner = payload.kind;
                }
                _ if envelope.payload_bytes.is_some() && self.shape.outer.is_some() => {
                    json.skip()?
                }
                key => {
                    if !envelope.rest.get_or_insert_default().read_member(key, json, sink)? {
                        payload.read_member(key, json)?;
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn recognise(
        &mut self,
        envelope: &mut Envelope,
        payload: &mut Payload,
        bytes: u64,
        sink: &mut impl Sink,
    ) -> std::result::Result<(), Refusal> {
        let is_turn = envelope.rest.as_ref().is_some_and(|rest| rest.has_items);
        let (Some(kind), Some(bytes), false) = (&self.shape.outer, envelope.payload_bytes, is_turn)
        else {
            return self.unenveloped(envelope, payload, bytes).map(|record| sink.record(record));
        };
        payload.check_counters(kind)?;
        let Envelope { line, timestamp: at, ordinal, .. } = *envelope;
        let event = payload.event(kind, line, bytes);
        if at.is_none() && matches!(event, rollout::Event::Unknown) {
            return Err(Refusal::Foreign);
        }
        self.format = Format::Other;
        sink.record(Record::Rollout(rollout::Entry { line, at, ordinal, is_bare: false, event }));
        Ok(())
    }

    #[inline(never)]
    fn unenveloped(
        &mut self,
        envelope: &mut Envelope,
        payload: &mut Payload,
        bytes: u64,
    ) -> std::result::Result<Record, Refusal> {
        let Envelope { line, timestamp, .. } = *envelope;
        let kind = self.shape.outer;
        let kind = kind.as_deref();
        let mut rest = envelope.rest.take().unwrap_or_default();
        if rest.has_items {
            return Ok(Record::Turn(rest.into_turn(payload)?));
        }
        self.shape.inner = rest.message.as_ref().and_then(|message| message.kind);
        if let Some(event) = rest.exec_event(kind, payload, self.format == Format::Exec)? {
            self.format = Format::Exec;
            return Ok(Record::Exec(event));
        }
        let event = match kind {
            None if payload.id.is_some() && timestamp.is_some() && rest.has_instructions => {
                payload.timestamp = timestamp;
                payload.header()
            }
            None if rest.has_record_type => rollout::Event::Other,
            Some(kind) if self.format == Format::Bare => payload.response_item(kind, line, bytes),
            _ => return rest.into_own_line(payload),
        };
        self.format = Format::Bare;
        Ok(Record::Rollout(rollout::Entry { line, at: None, ordinal: None, is_bare: true, event }))
    }
}
