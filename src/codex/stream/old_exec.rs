//! `codex exec --json` up to 0.42: `{"id", "msg"}` lines that carry Codex's internal events.

use super::ExecEvent;
use crate::codex::counters::{Counters, Info};
use crate::codex::excerpt;
use crate::json::{Result, Scanner, ShortText, each_member};
use crate::model::event::Item;
use crate::model::{ItemType, Name, Refusal, Status};

/// The `msg` of one line.
#[derive(Default)]
pub struct OldMessage {
    pub kind: Option<ShortText>,
    item: Item,
    stream_bytes: [u64; 2],
    counters: Counters,
    info: Info,
}

impl OldMessage {
    pub fn read(json: &mut Scanner) -> Result<Box<OldMessage>> {
        let mut message = Box::<OldMessage>::default();
        message.item.line = json.line();
        message.item.bytes = json.sized(|json| message.read_members(json))?.1;
        Ok(message)
    }

    fn read_members(&mut self, json: &mut Scanner) -> Result<()> {
        each_member!(json, |key| match key {
            b"type" => self.kind = json.short_text()?,
            b"call_id" => self.item.id = Name::read(json)?,
            b"command" => self.item.actions = excerpt::read_command(json)?.into(),
            b"query" => {
                if let Some((query, bytes)) = excerpt::read_query(json)? {
                    self.item.actions = Some(query).into();
                    self.item.text_bytes = bytes;
                }
            }
            b"invocation" => self.read_invocation(json)?,
            b"message" => self.item.text_bytes = json.text_bytes()?.unwrap_or(0),
            b"aggregated_output" => self.item.output_bytes = json.text_bytes()?,
            b"stdout" => self.stream_bytes[0] = json.text_bytes()?.unwrap_or(0),
            b"stderr" => self.stream_bytes[1] = json.text_bytes()?.unwrap_or(0),
            b"exit_code" => self.item.exit_code = json.whole()?,
            b"info" => self.info.read(json)?,
            key => self.counters.read_member(key, json)?,
        });
        Ok(())
    }

    fn read_invocation(&mut self, json: &mut Scanner) -> Result<()> {
        let mut server = None;
        each_member!(json, |key| match key {
            b"server" => server = Name::read(json)?,
            b"tool" => self.item.name = Name::read(json)?,
            _ => json.skip()?,
        });
        let names = server.as_ref().zip(self.item.name.as_ref());
        self.item.actions = names.map(|(server, tool)| excerpt::mcp_tool(server, tool)).into();
        Ok(())
    }

    pub fn into_event(mut self) -> std::result::Result<ExecEvent, Refusal> {
        use ExecEvent::*;
        use ItemType::*;
        let kind = self.kind;
        Ok(match kind.as_deref().unwrap_or_default() {
            b"task_started" => TurnStarted,
            b"task_complete" => TurnEnded(Status::Completed, None, None),
            b"turn_aborted" => TurnEnded(Status::Aborted, None, None),
            b"error" => FatalError,
            b"token_count" => match self.counters.checked()? {
                Some(usage) => Request(Box::new(usage)),
                None => TokenCount(self.info.checked()?.map(Box::new)),
            },
            b"agent_message" => ItemCompleted(self.into_item(AgentMessage)),
            b"agent_reasoning" => ItemCompleted(self.into_item(Reasoning)),
            b"plan_update" => ItemCompleted(self.into_item(TodoList)),
            b"exec_command_begin" => ItemStarted(self.into_item(CommandExecution)),
            b"exec_command_end" => {
                self.item.output_bytes.get_or_insert(self.stream_bytes.iter().sum());
                ItemCompleted(self.into_item(CommandExecution))
            }
            b"patch_apply_begin" => ItemStarted(self.into_item(FileChange)),
            b"patch_apply_end" => ItemCompleted(self.into_item(FileChange)),
            b"mcp_tool_call_begin" => ItemStarted(self.into_item(McpToolCall)),
            b"mcp_tool_call_end" => ItemCompleted(self.into_item(McpToolCall)),
            b"web_search_begin" => ItemStarted(self.into_item(WebSearch)),
            b"web_search_end" => ItemCompleted(self.into_item(WebSearch)),
            _ => ExecEvent::Other,
        })
    }

    fn into_item(self, kind: ItemType) -> Item {
        Item { kind, ..self.item }
    }
}
