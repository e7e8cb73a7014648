//! `codex exec --json` up to 0.42: `{"id", "msg"}` lines that carry Codex's internal events.

use super::rollout::Argv;
use super::sdk::Event;
use super::usage::{BadCounter, Info, Reported};
use super::{Item, ItemType, Name, Outcome, Size, Subject};
use crate::json::{Result, Scanner, Word};

/// A `msg`.
#[derive(Default)]
pub struct Message {
    pub kind: Option<Word>,
    size: Size,
    call_id: Option<Name>,
    tool: Option<Name>,
    subject: Option<Subject>,
    stream_bytes: [u64; 2],
    counters: Reported,
    info: Info,
}

impl Message {
    pub fn read(json: &mut Scanner) -> Result<Box<Message>> {
        let mut message = Box::<Message>::default();
        message.size.line = json.line();
        message.size.bytes = json.sized(|json| message.read_members(json))?.1;
        Ok(message)
    }

    fn read_members(&mut self, json: &mut Scanner) -> Result<()> {
        let mut members = json.object();
        while let Some(key) = members.next(json)? {
            match key {
                b"type" => self.kind = json.word()?,
                b"call_id" => self.call_id = Name::read(json)?,
                b"command" => self.subject = Argv::read(json)?,
                b"query" => {
                    if let Some((query, bytes)) = Subject::read_query(json)? {
                        (self.subject, self.size.text_bytes) = (Some(query), bytes);
                    }
                }
                b"invocation" => self.read_invocation(json)?,
                b"message" => self.size.text_bytes = json.text_bytes()?.unwrap_or(0),
                b"aggregated_output" => self.size.output_bytes = json.text_bytes()?,
                b"stdout" => self.stream_bytes[0] = json.text_bytes()?.unwrap_or(0),
                b"stderr" => self.stream_bytes[1] = json.text_bytes()?.unwrap_or(0),
                b"exit_code" => self.size.exit_code = json.number()?.whole(),
                b"info" => self.info.read(json)?,
                key => self.counters.read_member(key, json)?,
            }
        }
        Ok(())
    }

    fn read_invocation(&mut self, json: &mut Scanner) -> Result<()> {
        let mut server = None;
        let mut members = json.object();
        while let Some(key) = members.next(json)? {
            match key {
                b"server" => server = Name::read(json)?,
                b"tool" => self.tool = Name::read(json)?,
                _ => json.skip()?,
            }
        }
        self.subject = Subject::mcp_tool_named(&server, &self.tool);
        Ok(())
    }

    pub fn into_event(mut self) -> std::result::Result<Event, BadCounter> {
        use Event::{ItemCompleted, ItemStarted};
        use ItemType::*;
        let kind = self.kind;
        Ok(match kind.as_deref().unwrap_or_default() {
            b"task_started" => Event::TurnStarted,
            b"task_complete" => Event::TurnEnded(Outcome::Completed, None),
            b"turn_aborted" => Event::TurnEnded(Outcome::Aborted, None),
            b"error" => Event::FatalError,
            b"token_count" => match self.counters.checked()? {
                Some(usage) => Event::Request(usage),
                None if self.info.is_damaged() => return Err(BadCounter),
                None => Event::TokenCount(self.info.get()),
            },
            b"agent_message" => ItemCompleted(self.into_item(AgentMessage)),
            b"agent_reasoning" => ItemCompleted(self.into_item(Reasoning)),
            b"plan_update" => ItemCompleted(self.into_item(TodoList)),
            b"exec_command_begin" => ItemStarted(self.into_item(CommandExecution)),
            b"exec_command_end" => {
                self.size.output_bytes.get_or_insert(self.stream_bytes.iter().sum());
                ItemCompleted(self.into_item(CommandExecution))
            }
            b"patch_apply_begin" => ItemStarted(self.into_item(FileChange)),
            b"patch_apply_end" => ItemCompleted(self.into_item(FileChange)),
            b"mcp_tool_call_begin" => ItemStarted(self.into_item(McpToolCall)),
            b"mcp_tool_call_end" => ItemCompleted(self.into_item(McpToolCall)),
            b"web_search_begin" => ItemStarted(self.into_item(WebSearch)),
            b"web_search_end" => ItemCompleted(self.into_item(WebSearch)),
            _ => Event::Other,
        })
    }

    fn into_item(self, kind: ItemType) -> Item {
        Item { kind, id: self.call_id, name: self.tool, subject: self.subject, size: self.size }
    }
}
