//! The top level of a record: which kind of trace it belongs to.

use super::rollout::{self, Payload};
use super::usage::BadCounter;
use super::{Item, Outcome, sdk};
use crate::json::{Result, Scanner, Word};

pub enum Record {
    Rollout(rollout::Entry),
    Exec(sdk::Event),
    Turn(sdk::Turn),
}

/// Why a well-formed object gave no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Foreign,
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

/// Reads the records of one input.
#[derive(Default)]
pub struct Reader {
    /// Among enveloped records, a bare item is a fragment of a damaged one.
    enveloped: bool,
    shape: Shape,
}

/// The top-level keys that tell the formats apart.
#[derive(Default)]
struct Envelope {
    line: u64,
    timestamp: Option<Word>,
    ordinal: Option<u64>,
    status: Option<Word>,
    item: Option<Item>,
    /// The compact length of `payload`.
    payload_bytes: Option<u64>,
    has_items: bool,
    has_instructions: bool,
    has_record_type: bool,
}

impl Reader {
    /// Reads one object. A Turn may be of any size, so its items go to `turn_item` as they pass.
    pub fn read(
        &mut self,
        json: &mut Scanner,
        turn_item: &mut impl FnMut(TurnItem),
    ) -> Result<std::result::Result<Record, Refusal>> {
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
        turn_item: &mut impl FnMut(TurnItem),
    ) -> Result<()> {
        let mut members = json.object()?;
        let mut has_bare_fields = false;
        while let Some(key) = members.next(json)? {
            match &*key {
                b"timestamp" => envelope.timestamp = json.word()?,
                b"type" => self.shape.outer = json.word()?,
                b"ordinal" => envelope.ordinal = json.number()?.whole(),
                b"payload" => {
                    if has_bare_fields || envelope.payload_bytes.is_some() {
                        *payload = Payload::default();
                    }
                    envelope.payload_bytes = Some(json.sized(|json| payload.read(json))?.1);
                    self.shape.inner = payload.kind;
                }
                b"item" => envelope.item = Some(sdk::read_item(json)?),
                b"items" => {
                    envelope.has_items = json.peek()? == b'[';
                    turn_item(TurnItem::Begin);
                    let mut items = json.array()?;
                    while items.next(json)? {
                        turn_item(TurnItem::Next(sdk::read_item(json)?));
                    }
                }
                b"status" => envelope.status = json.word()?,
                // Without an envelope, a record's own fields stand at the top level.
                _ if envelope.payload_bytes.is_none() => {
                    has_bare_fields = true;
                    envelope.has_instructions |= *key == *b"instructions";
                    envelope.has_record_type |= *key == *b"record_type";
                    payload.read_member(&key, json)?;
                }
                _ => json.skip()?,
            }
        }
        Ok(())
    }

    fn recognise(
        &mut self,
        envelope: &mut Envelope,
        payload: &mut Payload,
        bytes: u64,
    ) -> std::result::Result<Record, Refusal> {
        let kind = self.shape.outer.as_deref();
        let line = envelope.line;
        if let (Some(kind), Some(bytes)) = (kind, envelope.payload_bytes) {
            self.enveloped = true;
            let event = payload.event(kind, line, bytes)?;
            let Envelope { timestamp: at, ordinal, .. } = *envelope;
            return Ok(Record::Rollout(rollout::Entry {
                line,
                at,
                ordinal,
                is_bare: false,
                event,
            }));
        }
        if let Some(event) = exec_event(kind, envelope, payload)? {
            return Ok(Record::Exec(event));
        }
        if envelope.has_items {
            return Ok(Record::Turn(sdk::Turn {
                thread_id: payload.thread_id.take(),
                outcome: sdk::outcome(envelope.status.as_deref()),
                usage: payload.usage.checked()?,
            }));
        }
        let is_header =
            payload.id.is_some() && envelope.timestamp.is_some() && envelope.has_instructions;
        let event = match kind {
            None if is_header => {
                payload.timestamp = envelope.timestamp;
                payload.header()
            }
            None if envelope.has_record_type => rollout::Event::Other,
            Some(kind) if !self.enveloped && payload.looks_like_item() => {
                payload.response_item(kind, line, bytes)
            }
            _ => return Err(Refusal::Foreign),
        };
        self.enveloped = false;
        Ok(Record::Rollout(rollout::Entry { line, at: None, ordinal: None, is_bare: true, event }))
    }
}

/// The items of what may turn out to be a Turn.
pub enum TurnItem {
    /// Any items before this one belonged to something else.
    Begin,
    Next(Item),
}

fn exec_event(
    kind: Option<&[u8]>,
    envelope: &mut Envelope,
    payload: &mut Payload,
) -> std::result::Result<Option<sdk::Event>, BadCounter> {
    use sdk::Event;
    let Some(kind) = kind else { return Ok(None) };
    Ok(Some(match (kind, envelope.item.take()) {
        (b"thread.started", _) => Event::ThreadStarted(payload.thread_id.take()),
        (b"turn.started", _) => Event::TurnStarted,
        (b"item.started" | b"item.updated", Some(item)) => Event::ItemStarted(item),
        (b"item.completed", Some(item)) => Event::ItemCompleted(item),
        (b"turn.completed", _) => Event::TurnEnded(Outcome::Completed, payload.usage.checked()?),
        (b"turn.failed", _) => Event::TurnEnded(Outcome::Failed, payload.usage.checked()?),
        (b"error", _) if payload.message_bytes.is_some() => Event::Other,
        _ if kind.contains(&b'.') && !envelope.has_items => Event::Other,
        _ => return Ok(None),
    }))
}
