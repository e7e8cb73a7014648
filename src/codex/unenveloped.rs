//! Records with no rollout envelope: Turns, exec events, and ctxtrace's own lines.

use super::old_exec::Message;
use super::rollout::Payload;
use super::sdk::{self, Event};
use super::usage::BadCounter;
use super::{CallLine, Item, Name, Outcome, OwnLine, Record, Refusal, Sink};
use crate::json::{Result, Scanner, Word};
use crate::time;

/// The top-level keys that a [`Payload`] does not know.
#[derive(Default)]
pub struct Unenveloped {
    item: Option<Item>,
    pub message: Option<Box<Message>>,
    session_id: Option<Name>,
    prompt_bytes: Option<u64>,
    status: Option<Word>,
    started_at: Option<Word>,
    completed_at: Option<Word>,
    own: OwnLine,
    pub has_items: bool,
    /// `None` if there are no items.
    has_object_item: Option<bool>,
    has_duration: bool,
    pub has_instructions: bool,
    pub has_record_type: bool,
    has_workdir: bool,
    has_method: bool,
}

impl Unenveloped {
    /// Reads the value of `key` if it is one of these fields.
    pub fn read_member(
        &mut self,
        key: &[u8],
        json: &mut Scanner,
        sink: &mut dyn Sink,
    ) -> Result<bool> {
        let mut note = |flag: &mut bool| json.skip().map(|()| *flag = true);
        match key {
            b"duration_ms" | b"durationMs" => note(&mut self.has_duration)?,
            b"instructions" => note(&mut self.has_instructions)?,
            b"record_type" => note(&mut self.has_record_type)?,
            b"workdir" => note(&mut self.has_workdir)?,
            b"method" => note(&mut self.has_method)?,
            b"item" => self.item = Some(sdk::read_item(json)?),
            b"items" => {
                self.has_items = json.peek()? == b'[';
                sink.begin_turn();
                let mut items = json.array();
                while items.next(json)? {
                    let is_object = json.peek()? == b'{';
                    self.has_object_item = self.has_object_item.max(Some(is_object));
                    sink.turn_item(sdk::read_item(json)?);
                }
            }
            b"msg" => self.message = Some(Message::read(json)?),
            b"session_id" => self.session_id = Name::read(json)?,
            b"prompt" => self.prompt_bytes = json.text_bytes()?,
            b"status" => self.status = json.word()?,
            b"started_at" | b"startedAt" => self.started_at = read_time(json)?,
            b"completed_at" | b"completedAt" => self.completed_at = read_time(json)?,
            _ => return self.own.read_member(key, json),
        }
        Ok(true)
    }

    pub fn into_turn(self, payload: &mut Payload) -> std::result::Result<sdk::Turn, Refusal> {
        if self.has_object_item == Some(false) {
            return Err(Refusal::FlatItems);
        }
        // On a Turn of the other SDK these keys are the caller's own, and could mean anything.
        let from_python = self.has_duration;
        Ok(sdk::Turn {
            thread_id: payload.thread_id.take(),
            outcome: sdk::outcome(self.status.as_deref().unwrap_or_default()),
            usage: payload.usage.checked()?,
            turn_id: payload.id.take().filter(|_| from_python),
            started_at: self.started_at.filter(|_| from_python),
            ended_at: self.completed_at.filter(|_| from_python),
        })
    }

    pub fn exec_event(
        &mut self,
        kind: Option<&[u8]>,
        payload: &mut Payload,
        among_events: bool,
    ) -> std::result::Result<Option<Event>, BadCounter> {
        let Some(kind) = kind else {
            return Ok(match (self.message.take(), self.prompt_bytes) {
                (Some(message), _) if message.kind.is_some() && payload.id.is_some() => {
                    Some(message.into_event()?)
                }
                _ if self.has_workdir && payload.model.is_some() => {
                    Some(Event::RunStarted { thread_id: None, model: payload.model.take() })
                }
                (_, Some(text_bytes)) if among_events => Some(Event::Prompt { text_bytes }),
                _ => None,
            });
        };
        Ok(Some(match (kind, self.item.take()) {
            (b"thread.started", _) => Event::ThreadStarted(payload.thread_id.take()),
            (b"turn.started", _) => Event::TurnStarted,
            (b"item.started" | b"item.updated", Some(item)) => Event::ItemStarted(item),
            (b"item.completed", Some(item)) => Event::ItemCompleted(item),
            (b"turn.completed", _) => {
                Event::TurnEnded(Outcome::Completed, payload.usage.checked()?)
            }
            (b"turn.failed", _) => Event::TurnEnded(Outcome::Failed, payload.usage.checked()?),
            (b"session.created", _) if self.session_id.is_some() => {
                Event::RunStarted { thread_id: self.session_id.take(), model: None }
            }
            (b"error", _) if payload.message_bytes.is_some() => Event::Other,
            _ if among_events && kind.contains(&b'.') => Event::Other,
            _ => return Ok(None),
        }))
    }

    pub fn into_own_line(self, payload: &mut Payload) -> std::result::Result<Record, Refusal> {
        match self.own.kind.as_deref().filter(|_| self.own.version == Some(1)) {
            Some(b"snapshot") => Ok(Record::Snapshot(Box::new(self.own.snapshot))),
            Some(b"call") => Ok(Record::CallLine(Box::new(CallLine {
                thread_id: payload.thread_id.take(),
                model: payload.model.take(),
                status: self.status,
                usage: payload.usage.checked()?,
                rest: OwnLine { started_at: self.started_at, ..self.own },
            }))),
            Some(_) => Err(Refusal::OwnOutput),
            None if self.has_method => Err(Refusal::AppServer),
            None => Err(Refusal::Foreign),
        }
    }
}

/// A timestamp, or the Python SDK's Unix seconds.
fn read_time(json: &mut Scanner) -> Result<Option<Word>> {
    if json.peek()? == b'"' {
        return json.word();
    }
    Ok(json
        .number()?
        .whole::<u32>()
        .and_then(|seconds| time::format_millis(i64::from(seconds) * 1000)))
}
