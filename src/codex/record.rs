//! The top level of a record: which kind of trace it belongs to.

use super::rollout::{self, Payload, Stamp};
use super::unenveloped::Unenveloped;
use super::usage::BadCounter;
use super::{Item, Name, OwnLine, Usage, sdk};
use crate::json::{Result, Scanner, Word};
use crate::snapshot::Snapshot;

/// How records start, and nothing inside one does. A line that starts so ends a torn record.
pub const RECORD_STARTS: &[&[u8]] = &[
    br#"{"timestamp":""#,
    br#"{"record_type":"#,
    br#"{"type":"thread.started""#,
    br#"{"items":["#,
    br#"{"finalResponse":"#,
    br#"{"v":1,"kind":"#,
];

/// Any record but a rollout's.
pub enum Record {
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
    /// A whole record of a rollout.
    fn entry(&mut self, stamp: &Stamp, event: rollout::Event);

    /// Any other whole record.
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
    /// A Turn whose items are not objects.
    FlatItems,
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
    stamp: Stamp,
    /// The compact length of `payload`.
    payload_bytes: Option<u64>,
    rest: Option<Box<Unenveloped>>,
}

impl Envelope {
    #[inline(never)]
    fn read_other(
        &mut self,
        key: &[u8],
        json: &mut Scanner,
        payload: &mut Payload,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        if self.rest.get_or_insert_default().read_member(key, json, sink)? {
            Ok(())
        } else {
            payload.read_bare_member(key, json)
        }
    }
}

impl Reader {
    /// Reads one object, and hands it to `sink` or says why not.
    #[inline]
    pub fn read(&mut self, json: &mut Scanner, sink: &mut impl Sink) -> Result<Option<Refusal>> {
        self.shape = Shape::default();
        let mut envelope = Envelope::default();
        envelope.stamp.line = json.line();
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
        while let Some(key) =
            members.next_of(&[b"timestamp", b"type", b"payload", b"ordinal"], json)?
        {
            match key {
                b"timestamp" => json.word_into(&mut envelope.stamp.at)?,
                b"type" => json.word_into(&mut self.shape.outer)?,
                b"ordinal" => envelope.stamp.ordinal = json.number()?.whole(),
                b"payload" if !envelope.rest.as_ref().is_some_and(|rest| rest.has_items) => {
                    if envelope.rest.is_some() || envelope.payload_bytes.is_some() {
                        *payload = Payload::default();
                    }
                    envelope.payload_bytes = Some(json.sized(|json| payload.read(json))?.1);
                    self.shape.inner = payload.kind;
                }
                _ if envelope.payload_bytes.is_some()
                    && self.shape.outer.is_some()
                    && key != b"items" =>
                {
                    json.skip()?
                }
                key => envelope.read_other(key, json, payload, sink)?,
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
            return self.unenveloped(envelope, payload, bytes, sink);
        };
        payload.check_counters(kind)?;
        let Stamp { line, ref at, .. } = envelope.stamp;
        if at.is_none() && !Payload::knows(kind) {
            return Err(Refusal::Foreign);
        }
        self.format = Format::Other;
        let inner = self.shape.inner.as_deref().unwrap_or_default();
        sink.entry(&envelope.stamp, payload.event(kind, inner, line, bytes));
        Ok(())
    }

    #[inline(never)]
    fn unenveloped(
        &mut self,
        envelope: &mut Envelope,
        payload: &mut Payload,
        bytes: u64,
        sink: &mut dyn Sink,
    ) -> std::result::Result<(), Refusal> {
        let Stamp { line, at, .. } = envelope.stamp;
        let kind = self.shape.outer;
        let kind = kind.as_deref();
        let mut rest = envelope.rest.take().unwrap_or_default();
        // A to-do list has `items` too, and may stand alone as a piece of a damaged record.
        if rest.has_items && kind != Some(b"todo_list") {
            return rest.into_turn(payload).map(|turn| sink.record(Record::Turn(turn)));
        }
        self.shape.inner = rest.message.as_ref().and_then(|message| message.kind);
        if let Some(event) = rest.exec_event(kind, payload, self.format == Format::Exec)? {
            self.format = Format::Exec;
            sink.record(Record::Exec(event));
            return Ok(());
        }
        let event = match kind {
            None if payload.id.is_some() && at.is_some() && rest.has_instructions => {
                payload.timestamp = at;
                payload.header()
            }
            None if rest.has_record_type => rollout::Event::Other,
            Some(kind) if self.format == Format::Bare => payload.response_item(kind, line, bytes),
            _ => return rest.into_own_line(payload).map(|record| sink.record(record)),
        };
        self.format = Format::Bare;
        sink.entry(&Stamp { line, at: None, ordinal: None, is_bare: true }, event);
        Ok(())
    }
}
