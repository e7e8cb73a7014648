//! Every payload field that matters, gathered before the payload's type is known.

mod meaning;

use super::Header;
use super::message::{self, Parts};
use super::tool_call::{Action, Arguments};
use super::tool_output::Output;
use crate::codex::Name;
use crate::codex::usage::{Info, Reported};
use crate::json::{Result, Scanner, Word};

#[derive(Default)]
pub struct Payload {
    pub kind: Option<Word>,
    pub id: Option<Name>,
    pub thread_id: Option<Name>,
    pub timestamp: Option<Word>,
    pub usage: Reported,
    pub message_bytes: Option<u64>,
    pub model: Option<Name>,
    turn_id: Option<Name>,
    response_id: Option<Name>,
    effort: Option<Name>,
    call_id: Option<Name>,
    name: Option<Name>,
    namespace: Option<Name>,
    header: Option<Box<Header>>,
    role: Option<Word>,
    parts: Parts,
    part_kinds: Vec<Option<Word>>,
    arguments: Option<Arguments>,
    action: Option<Action>,
    output: Option<Output>,
    info: Info,
    window_tokens: Option<u64>,
    schema_bytes: Option<u64>,
    tools_bytes: Option<u64>,
    process_id: Option<u64>,
    undone_turns: Option<u64>,
    has_error: bool,
    is_commentary: bool,
    shows_reply: bool,
}

impl Payload {
    #[inline(never)]
    pub fn read(&mut self, json: &mut Scanner) -> Result<()> {
        let mut members = json.object();
        while let Some(key) = members.next_of(
            &[b"type", b"call_id", b"info", b"rate_limits", b"content", b"turn_id"],
            json,
        )? {
            self.read_member(key, json)?;
        }
        Ok(())
    }

    /// Reads one of these fields at the top level of a record that has no envelope.
    #[inline(never)]
    pub fn read_bare_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<()> {
        self.read_member(key, json)
    }

    #[inline(always)]
    fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<()> {
        let is = |word: Option<Word>, wanted: &[u8]| word.as_deref() == Some(wanted);
        match key {
            b"type" => json.word_into(&mut self.kind)?,
            b"id" => Name::read_into(&mut self.id, json)?,
            b"thread_id" | b"threadId" => Name::read_into(&mut self.thread_id, json)?,
            b"turn_id" => Name::read_into(&mut self.turn_id, json)?,
            b"response_id" => Name::read_into(&mut self.response_id, json)?,
            b"model" => Name::read_into(&mut self.model, json)?,
            b"thread_settings" => self.model = json.member(b"model", Name::read)?,
            b"effort" => Name::read_into(&mut self.effort, json)?,
            b"final_output_json_schema" => self.schema_bytes = json.size_unless_null()?,
            b"model_context_window" => self.window_tokens = json.number()?.whole(),
            b"num_turns" => self.undone_turns = json.number()?.whole(),
            b"error" => self.has_error = json.size_unless_null()?.is_some(),
            b"usage" => self.usage.read_flat_or_total(json)?,
            b"info" => self.info.read(json)?,
            b"message" => self.message_bytes = json.text_bytes()?,
            b"item" => self.shows_reply = is(json.member(b"type", Scanner::word)?, b"AgentMessage"),

            b"role" => self.role = json.word()?,
            b"phase" => self.is_commentary = is(json.word()?, b"commentary"),
            b"content" => self.parts = Parts::read(json, is(self.role, b"assistant"))?,
            b"internal_chat_message_metadata_passthrough" => {
                let kinds = json.member(b"content_item_kinds", message::read_kinds)?;
                self.part_kinds = kinds.unwrap_or_default();
            }
            b"call_id" => Name::read_into(&mut self.call_id, json)?,
            b"name" => Name::read_into(&mut self.name, json)?,
            b"namespace" => Name::read_into(&mut self.namespace, json)?,
            b"arguments" | b"input" => self.arguments = Arguments::read(json, self.name.as_ref())?,
            b"action" => self.action = Some(Action::read(json)?),
            b"output" => self.output = Some(Output::read(json)?),
            b"process_id" => {
                self.process_id =
                    json.word()?.and_then(|id| str::from_utf8(&id).ok()?.parse().ok());
            }
            b"tools" => self.tools_bytes = json.size_unless_null()?,

            b"timestamp" => self.timestamp = json.word()?,
            b"cli_version" => self.header_mut().cli_version = Name::read(json)?,
            b"originator" => self.header_mut().originator = Name::read(json)?,
            b"forked_from_id" => self.header_mut().forked_from = Name::read(json)?,
            b"history_base" => {
                self.header_mut().has_history_base = json.size_unless_null()?.is_some()
            }
            b"subagent_history_start_ordinal" => {
                self.header_mut().own_history_ordinal = json.number()?.whole();
            }
            b"parent_thread_id" => self.note_spawner(Name::read(json)?),
            b"source" => self.note_spawner(json.member(b"subagent", |json| {
                json.member(b"thread_spawn", |json| json.member(b"parent_thread_id", Name::read))
            })?),
            _ => json.skip()?,
        }
        Ok(())
    }

    fn header_mut(&mut self) -> &mut Header {
        self.header.get_or_insert_default()
    }

    fn note_spawner(&mut self, thread: Option<Name>) {
        if thread.is_some() {
            self.header_mut().spawned_by = thread;
        }
    }
}
