//! Records with no rollout envelope: Turns, exec events, bare items and ctxtrace's own lines.
//! Most have no `type`, so each is known by its keys once all of them are in.

use jiff::Timestamp;

use super::counters::Counters;
use super::old_exec::Message;
use super::rollout::{Common, Undecided};
use super::sdk;
use crate::json::{Result, Scanner, ShortText};
use crate::lines::StoredLine;
use crate::model::event::{Event, Header, Item, Record, SdkEvent, Stamp, Turn};
use crate::model::{Category, Name, Named, Refusal, Role, Status, time};
use crate::redact::{self, Printable};

/// Some records look like any JSON, and are known only by the record before them.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum PreviousFormat {
    #[default]
    Other,
    /// The rollouts of 0.29 and earlier, which have no events, times or usage.
    Bare,
    Exec,
}

#[derive(Default)]
pub struct Unenveloped {
    common: Common,
    usage: Counters,
    item: Option<Item>,
    message: Option<Box<Message>>,
    session_id: Option<Name>,
    prompt_bytes: Option<u64>,
    status: Option<ShortText>,
    started_at: Option<Printable>,
    completed_at: Option<Printable>,
    stored: Option<Box<StoredLine>>,
    bare_item: Option<Box<Undecided>>,
    has_items: bool,
    /// `None` if there are no items.
    has_object_item: Option<bool>,
    has_duration: bool,
    has_instructions: bool,
    has_record_type: bool,
    has_workdir: bool,
    has_method: bool,
}

type Decided<T> = std::result::Result<T, Refusal>;

impl Unenveloped {
    #[inline(never)]
    pub fn read_member(
        &mut self,
        key: &[u8],
        json: &mut Scanner,
        previous: PreviousFormat,
        take: &mut dyn FnMut(Record),
    ) -> Result<()> {
        let mut note = |flag: &mut bool| json.skip().map(|()| *flag = true);
        match key {
            b"duration_ms" | b"durationMs" => note(&mut self.has_duration)?,
            b"instructions" => note(&mut self.has_instructions)?,
            b"record_type" => note(&mut self.has_record_type)?,
            b"workdir" => note(&mut self.has_workdir)?,
            b"method" => note(&mut self.has_method)?,
            b"finalResponse" | b"final_response" => json.skip()?,
            b"item" => self.item = Some(sdk::read_item(json)?),
            b"items" => self.read_items(json, take)?,
            b"usage" => self.usage.read_flat_or_total(json)?,
            b"msg" => self.message = Some(Message::read(json)?),
            b"session_id" => self.session_id = Name::read(json)?,
            b"prompt" => self.prompt_bytes = json.text_bytes()?,
            b"status" => self.status = json.short_text()?,
            b"started_at" | b"startedAt" => self.started_at = read_time(json)?,
            b"completed_at" | b"completedAt" => self.completed_at = read_time(json)?,
            _ if self.common.read_member(key, json)? => {}
            _ if previous == PreviousFormat::Bare && self.stored.is_none() && key != b"v" => {
                self.bare_item.get_or_insert_default().read_member(key, json)?
            }
            _ => self.stored.get_or_insert_default().read_member(key, json)?,
        }
        Ok(())
    }

    fn read_items(&mut self, json: &mut Scanner, take: &mut dyn FnMut(Record)) -> Result<()> {
        self.has_items = json.peek()? == b'[';
        take(Record::Sdk(SdkEvent::TurnItemsBegin));
        let mut items = json.array();
        while items.next(json)? {
            self.has_object_item = self.has_object_item.max(Some(json.peek()? == b'{'));
            take(Record::Sdk(SdkEvent::TurnItem(sdk::read_item(json)?)));
        }
        Ok(())
    }

    pub fn is_turn(&self) -> bool {
        self.has_items
    }

    pub fn message_type(&self) -> Option<ShortText> {
        self.message.as_ref()?.kind
    }

    /// `None` for an exec event that says nothing of use.
    pub fn decide(
        mut self,
        kind: Option<ShortText>,
        stamp: Stamp,
        bytes: u64,
        previous: &mut PreviousFormat,
    ) -> Decided<Option<Record>> {
        // A to-do list has `items` too, and may stand alone as a piece of a damaged record.
        if self.has_items && kind.as_deref() != Some(b"todo_list") {
            return Ok(Some(Record::Sdk(SdkEvent::Turn(Box::new(self.into_turn()?)))));
        }
        if let Some(event) = self.exec_event(kind.as_deref(), *previous == PreviousFormat::Exec)? {
            *previous = PreviousFormat::Exec;
            return Ok((!matches!(event, SdkEvent::Other)).then_some(Record::Sdk(event)));
        }
        let mut event = match kind {
            None if self.common.id.is_some() && stamp.at.is_some() && self.has_instructions => {
                let (id, created_at) = (self.common.id, stamp.at);
                let role = Some(Role::Main);
                Event::Header(Box::new(Header { id, created_at, role, ..Header::default() }))
            }
            None if self.has_record_type => Event::Other,
            Some(_) if *previous == PreviousFormat::Bare => {
                let item = self.bare_item.unwrap_or_default();
                item.decide_bare(Common { kind, ..self.common }, stamp.line, bytes)?
            }
            _ => return self.into_stored().map(Some),
        };
        if let Event::Inputs { inputs, opens_call } = &mut event {
            *opens_call = inputs.iter().any(|input| input.category == Category::User);
        }
        *previous = PreviousFormat::Bare;
        Ok(Some(Record::Rollout(Stamp { at: None, ordinal: None, ..stamp }, event)))
    }

    fn into_turn(self) -> Decided<Turn> {
        if self.has_object_item == Some(false) {
            return Err(Refusal::FlatItems);
        }
        // On a Turn of the other SDK these keys are the caller's own, and could mean anything.
        let from_python = self.has_duration;
        Ok(Turn {
            thread_id: self.common.thread_id,
            status: sdk::status(self.status.as_deref().unwrap_or_default()),
            usage: self.usage.checked()?,
            turn_id: self.common.id.filter(|_| from_python),
            started_at: self.started_at.filter(|_| from_python),
            ended_at: self.completed_at.filter(|_| from_python),
        })
    }

    /// `None` if it is no exec event.
    fn exec_event(&mut self, kind: Option<&[u8]>, among_events: bool) -> Decided<Option<SdkEvent>> {
        use SdkEvent::*;
        let common = &mut self.common;
        let event = match (kind, self.item.take(), self.message.take()) {
            (None, _, Some(message)) if message.kind.is_some() && common.id.is_some() => {
                return message.into_event().map(Some);
            }
            (None, ..) if self.has_workdir && common.model.is_some() => {
                UnmarkedRun { thread_id: None, model: common.model.take() }
            }
            (None, ..) => {
                let prompt = self.prompt_bytes.filter(|_| among_events);
                return Ok(prompt.map(|text_bytes| Prompt { text_bytes }));
            }
            (Some(b"thread.started"), ..) => ThreadStarted(common.thread_id.take()),
            (Some(b"turn.started"), ..) => TurnStarted,
            (Some(b"item.started" | b"item.updated"), Some(item), _) => ItemStarted(item),
            (Some(b"item.completed"), Some(item), _) => ItemCompleted(item),
            (Some(b"turn.completed"), ..) => TurnEnded(Status::Completed, self.usage.checked()?),
            (Some(b"turn.failed"), ..) => TurnEnded(Status::Failed, self.usage.checked()?),
            (Some(b"session.created"), ..) if self.session_id.is_some() => {
                UnmarkedRun { thread_id: self.session_id.take(), model: None }
            }
            (Some(kind), ..) => {
                let is_error = kind == b"error" && common.message_bytes.is_some();
                return Ok((is_error || (among_events && kind.contains(&b'.'))).then_some(Other));
            }
        };
        Ok(Some(event))
    }

    fn into_stored(self) -> Decided<Record> {
        let mut line = self.stored.unwrap_or_default();
        match line.kind() {
            Some(b"snapshot") => return Ok(Record::Snapshot(Box::new(line.into_snapshot()))),
            Some(b"call") => {}
            Some(_) => return Err(Refusal::OwnOutput),
            None if self.has_method => return Err(Refusal::AppServer),
            None => return Err(Refusal::Foreign),
        }
        // These keys were read before it was known whose they are.
        let (call, redacted) = (&mut line.call, |name: Option<Name>| Some(name?.redacted()));
        call.scope.thread_id = redacted(self.common.thread_id);
        call.scope.model = redacted(self.common.model);
        call.turn_id = redacted(self.common.turn_id);
        call.status = self.status.and_then(|name| Status::from_name(&name)).unwrap_or_default();
        (call.usage, call.started_at) = (self.usage.checked()?, self.started_at);
        Ok(Record::Stored(Box::new(line.call), line.has_cost_key))
    }
}

/// A timestamp, or the Python SDK's Unix seconds.
fn read_time(json: &mut Scanner) -> Result<Option<Printable>> {
    if json.peek()? == b'"' {
        return Ok(json.short_text()?.map(|written| redact::name(&written)));
    }
    let seconds = json.number()?.whole::<u32>();
    Ok(seconds.and_then(|seconds| Timestamp::from_second(seconds.into()).ok()).map(time::written))
}
