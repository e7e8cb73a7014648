//! Decodes records that have no rollout envelope (`{"timestamp", "type", "payload"}`): the SDKs'
//! Turn objects, `codex exec --json` events, items of the oldest rollouts, and ctxtrace's own
//! lines. Most have no `type`, so each is recognised by its keys once all of them have been read.

use std::sync::Arc;

use super::Checked;
use super::content::Failure;
use super::counters::Counters;
use super::envelope::Decoded;

use super::rollout::{Common, Output, Payload, SessionMeta, Stamp, Undecided};
use super::stream::{self, ExecEvent, OldMessage, TURN};
use crate::json::{Result, Scanner, ShortText};
use crate::lines::{self, FORMAT_VERSION, Stored};
use crate::model::event::{AgentSettings, CallEnd, CallStart, Item, StreamEvent};
use crate::model::{Category, Labels, Links, Name, Refusal, Source, Status};
use crate::redact::{self, Printable};

/// The size limit for one of ctxtrace's own lines. No release has written a longer line, even with
/// the largest `--top` and `--preview`.
const MAX_OWN_LINE_BYTES: usize = 32 << 20;
const MAX_TURN_LABELS: usize = 1000;
const MAX_LABEL_BYTES: usize = 1024;

/// The format of the previous record. Some records have no distinctive keys, and are accepted only
/// when they follow a record of the same format.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum PreviousFormat {
    #[default]
    Other,
    /// A rollout of Codex 0.29 or earlier, whose items have no envelope, timestamps or usage.
    Bare,
    Exec,
}

/// The values collected from a record whose format is not yet known.
#[derive(Default)]
pub struct Unenveloped {
    common: Common,
    usage: Counters,
    failure: Option<Failure>,
    turn: TurnFields,
    exec: ExecFields,
    /// The fields of an item in a bare rollout (see [`PreviousFormat::Bare`]). The two flags below
    /// note the keys that identify such a rollout's header and its other records.
    bare_item: Option<Box<Undecided>>,
    has_instructions: bool,
    has_record_type: bool,
    /// The `v` and the `kind` of one of ctxtrace's own lines.
    version: Option<u64>,
    kind: Option<ShortText>,
    /// Set when a key shows that the record is in a known but unsupported format, such as a hook's
    /// input.
    refusal: Option<Refusal>,
}

#[derive(Default)]
struct TurnFields {
    has_items: bool,
    /// Whether any element of `items` is an object, or `None` if the list is empty.
    has_object_item: Option<bool>,
    /// Whether the Turn has a duration, which shows that it comes from the Python SDK.
    has_duration: bool,
    status: Option<ShortText>,
    started_at: Option<Printable>,
    completed_at: Option<Printable>,
    labels: Option<Labels>,
}

#[derive(Default)]
struct ExecFields {
    item: Option<Item>,
    message: Option<Box<OldMessage>>,
    session_id: Option<Name>,
    prompt_bytes: Option<u64>,
    has_workdir: bool,
}

impl Unenveloped {
    #[inline(never)]
    pub fn read_member(
        &mut self,
        key: &[u8],
        json: &mut Scanner,
        previous: PreviousFormat,
        out: &mut Output,
    ) -> Result<()> {
        match key {
            b"duration_ms" | b"durationMs" => self.turn.has_duration = true,
            b"instructions" => self.has_instructions = true,
            b"record_type" => self.has_record_type = true,
            b"workdir" => self.exec.has_workdir = true,
            b"method" => self.refusal = Some(Refusal::AppServer),
            b"hook_event_name" => self.refusal = Some(Refusal::HookInput),
            // ctxtrace's own lines start with `v`, or with `agent_message_bytes` if their keys have
            // been sorted. Such a line is parsed from a copy, so let the copy grow.
            b"v" | b"agent_message_bytes" => json.set_copy_limit(MAX_OWN_LINE_BYTES),
            b"item" | b"items" => json.stop_copy(),
            _ => {}
        }
        match key {
            b"item" => self.exec.item = Some(stream::read_item(json)?),
            b"msg" => self.exec.message = Some(OldMessage::read(json)?),
            b"session_id" => self.exec.session_id = Name::read(json)?,
            b"prompt" => self.exec.prompt_bytes = json.text_bytes()?,
            b"items" => self.read_items(json, out)?,
            b"usage" => self.usage.read_flat_or_total(json)?,
            b"error" => self.failure = Failure::read(json)?,
            b"status" => self.turn.status = json.short_text()?,
            b"started_at" | b"startedAt" => self.turn.started_at = read_time(json)?,
            b"completed_at" | b"completedAt" => self.turn.completed_at = read_time(json)?,
            b"labels" if self.version.is_none() => self.turn.labels = Some(read_labels(json)?),
            b"v" => self.version = json.whole()?,
            b"kind" => self.kind = json.short_text()?,
            _ if self.common.read_member(key, json)? => {}
            _ if previous == PreviousFormat::Bare => {
                self.bare_item.get_or_insert_default().read_member(key, json)?
            }
            _ => json.skip()?,
        }
        Ok(())
    }

    /// Reads the `items` of what may be an SDK Turn. A Turn can be of any size, so each item is
    /// sent on at once, before the record is known to be valid. Items left over from an earlier,
    /// invalid record are dropped first.
    fn read_items(&mut self, json: &mut Scanner, out: &mut Output) -> Result<()> {
        self.turn.has_items = json.peek()? == b'[';
        out.stream(TURN, StreamEvent::Dropped);
        let mut items = json.array();
        while items.next(json)? {
            let is_object = json.peek()? == b'{';
            self.turn.has_object_item = self.turn.has_object_item.max(Some(is_object));
            out.stream(TURN, StreamEvent::ItemCompleted(stream::read_item(json)?));
        }
        Ok(())
    }

    pub fn is_turn(&self) -> bool {
        self.turn.has_items
    }

    pub fn message_type(&self) -> Option<ShortText> {
        self.exec.message.as_ref()?.kind
    }

    /// Decides what the record is, now that all its keys have been read. `kind` is the record's
    /// `type`. Returns `None` for an exec event that carries nothing ctxtrace needs.
    pub fn decide(
        mut self,
        kind: Option<ShortText>,
        stamp: Stamp,
        bytes: u64,
        json: &mut Scanner,
        previous: &mut PreviousFormat,
    ) -> Checked<Option<Decoded>> {
        // A to-do list also has `items`, and can appear at the top level when the record around it
        // is damaged. It must not be mistaken for a Turn.
        if self.is_turn() && kind.as_deref() != Some(b"todo_list") {
            return Ok(Some(Decoded::Exec(self.into_turn()?)));
        }
        if let (Some(FORMAT_VERSION), Some(kind)) = (self.version, self.kind) {
            return Ok(Some(match lines::read_line(&kind, json.take_copy())? {
                Stored::Call(call) => Decoded::Stored(call),
                Stored::Snapshot(snapshot) => Decoded::Snapshot(snapshot),
            }));
        }
        if let Some(event) = self.exec_event(kind.as_deref(), *previous == PreviousFormat::Exec)? {
            *previous = PreviousFormat::Exec;
            return Ok((!matches!(event, ExecEvent::Other)).then_some(Decoded::Exec(event)));
        }
        let mut payload = match kind {
            None if self.common.id.is_some() && stamp.at.is_some() && self.has_instructions => {
                Payload::Header(Box::new(SessionMeta::bare(self.common.id, stamp.at)))
            }
            None if self.has_record_type => Payload::Other,
            Some(_) if *previous == PreviousFormat::Bare => {
                let item = self.bare_item.unwrap_or_default();
                item.decide_bare(Common { kind, ..self.common }, stamp.line, bytes)?
            }
            _ => return Err(self.refusal.unwrap_or(Refusal::Foreign)),
        };
        if let Payload::Inputs { inputs, opens_call } = &mut payload {
            *opens_call = inputs.iter().any(|input| input.category == Category::User);
        }
        *previous = PreviousFormat::Bare;
        Ok(Some(Decoded::Rollout(Stamp { line: stamp.line, ..Stamp::default() }, payload)))
    }

    fn into_turn(self) -> Checked<ExecEvent> {
        let turn = self.turn;
        if turn.has_object_item == Some(false) {
            return Err(Refusal::FlatItems);
        }
        let start = CallStart {
            source: Some(Source::Sdk),
            thread_id: self.common.thread_id,
            settings: AgentSettings { model: self.common.model, ..AgentSettings::default() },
            labels: turn.labels,
            ..CallStart::default()
        };
        let mut end = CallEnd {
            status: stream::status(turn.status.as_deref().unwrap_or_default()),
            links: Links { running_total: self.usage.checked()?, ..Links::default() },
            ..CallEnd::default()
        };
        // Trust these keys only from the Python SDK. The TypeScript SDK does not write them, so
        // there they were added by the application and could mean anything.
        if turn.has_duration {
            end.turn_id = self.common.id;
            end.started_at = turn.started_at;
            end.ended_at = turn.completed_at;
            end.error = self.failure.and_then(|failure| failure.code);
        }
        Ok(ExecEvent::Turn(Box::new(start), Box::new(end)))
    }

    /// Interprets the record as an event of `codex exec --json`, or returns `None` if it is not
    /// one. `among_events` is true if the previous record was such an event.
    fn exec_event(
        &mut self,
        kind: Option<&[u8]>,
        among_events: bool,
    ) -> Checked<Option<ExecEvent>> {
        use ExecEvent::*;
        let (common, exec) = (&mut self.common, &mut self.exec);
        let total = || self.usage.checked().map(|total| total.map(Box::new));
        let event = match (kind, exec.item.take(), exec.message.take()) {
            (None, _, Some(message)) if message.kind.is_some() && common.id.is_some() => {
                message.into_event()?
            }
            (None, ..) if exec.has_workdir && common.model.is_some() => {
                UnmarkedRun { thread_id: None, model: common.model.take() }
            }
            (None, ..) => {
                let prompt = exec.prompt_bytes.filter(|_| among_events && self.refusal.is_none());
                return Ok(prompt.map(|text_bytes| Prompt { text_bytes }));
            }
            (Some(b"thread.started"), ..) => ThreadStarted(common.thread_id.take()),
            (Some(b"turn.started"), ..) => TurnStarted,
            (Some(b"item.started" | b"item.updated"), Some(item), _) => ItemStarted(item),
            (Some(b"item.completed"), Some(item), _) => ItemCompleted(item),
            (Some(b"turn.completed"), ..) => TurnEnded(Status::Completed, total()?, None),
            (Some(b"turn.failed"), ..) => TurnEnded(Status::Failed, total()?, self.failure.take()),
            (Some(b"session.created"), ..) if exec.session_id.is_some() => {
                UnmarkedRun { thread_id: exec.session_id.take(), model: None }
            }
            (Some(b"error"), ..) if common.message_bytes.is_some() => Other,
            (Some(kind), ..) if among_events && kind.contains(&b'.') => Other,
            (Some(_), ..) => return Ok(None),
        };
        Ok(Some(event))
    }
}

/// Reads a timestamp, or the Python SDK's seconds since 1970.
fn read_time(json: &mut Scanner) -> Result<Option<Printable>> {
    if json.peek()? == b'"' {
        return Ok(json.short_text()?.map(|written| redact::name(&written)));
    }
    stream::read_seconds(json)
}

/// Reads the labels that an application has added to a Turn. Labels whose values are not strings
/// are left out.
fn read_labels(json: &mut Scanner) -> Result<Labels> {
    let read_value =
        |json: &mut Scanner| Ok(json.text(MAX_LABEL_BYTES)?.map(|it| redact::label(it.head)));
    let entries = json.entries(MAX_TURN_LABELS, MAX_LABEL_BYTES, read_value)?.into_iter();
    Ok(Arc::new(entries.filter_map(|(key, value)| Some((redact::label(&key), value?))).collect()))
}
