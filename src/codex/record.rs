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

/// The items of what may turn out to be a Turn.
pub enum TurnItem {
    /// Any items before this one belonged to something else.
    Begin,
    Next(Item),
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

pub(super) type Recognised = std::result::Result<Record, Refusal>;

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
    /// Reads one object. A Turn may be of any size, so its items go to `turn_item` as they pass.
    pub fn read(
        &mut self,
        json: &mut Scanner,
        turn_item: &mut dyn FnMut(TurnItem),
    ) -> Result<Recognised> {
        self.shape = Shape::default();
        let mut envelope = Envelope { line: json.line(), ..Envelope::default() };
        let mut payload = Payload::default();
        let ((), bytes) =
            json.sized(|json| self.gather(json, &mut envelope, &mut payload, turn_item))?;
        Ok(self.recognise(&mut envelope, &mut payload, bytes))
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
        turn_item: &mut dyn FnMut(TurnItem),
    ) -> Result<()> {
        let mut members = json.object()?;
        while let Some(key) = members.next(json)? {
            match &*key {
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
                    if !envelope.rest.get_or_insert_default().read_member(key, json, turn_item)? {
                        payload.read_member(key, json)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn recognise(
        &mut self,
        envelope: &mut Envelope,
        payload: &mut Payload,
        bytes: u64,
    ) -> Recognised {
        let Envelope { line, timestamp, ordinal, .. } = *envelope;
        let kind = self.shape.outer;
        let kind = kind.as_deref();
        let is_turn = envelope.rest.as_ref().is_some_and(|rest| rest.has_items);
        if let (Some(kind), Some(bytes), false) = (kind, envelope.payload_bytes, is_turn) {
            let event = payload.event(kind, line, bytes)?;
            if timestamp.is_none() && event.is_none() {
                return Err(Refusal::Foreign);
            }
            self.format = Format::Other;
            let event = event.unwrap_or(rollout::Event::Other);
            return Ok(Record::Rollout(rollout::Entry {
                line,
                at: timestamp,
                ordinal,
                is_bare: false,
                event,
            }));
        }
        let mut rest = envelope.rest.take().unwrap_or_default();
        if is_turn {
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
