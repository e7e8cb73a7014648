//! What a payload says, once all its fields are in.

use super::Payload;
use crate::codex::rollout::tool_call::{self, Arguments};
use crate::codex::rollout::tool_output::Output;
use crate::codex::rollout::{Event, Input, Origin, ToolOutput, TurnContext, UsageRecord, Volume};
use crate::codex::usage::BadCounter;
use crate::codex::{Item, ItemType, Outcome, Size, Subject};

impl Payload {
    pub fn knows(record_type: &[u8]) -> bool {
        matches!(
            record_type,
            b"response_item"
                | b"event_msg"
                | b"session_meta"
                | b"compacted"
                | b"turn_context"
                | b"token_usage_record"
        )
    }

    /// A bad counter is damage only in a record that is read for its counters.
    #[inline]
    pub fn check_counters(&self, record_type: &[u8]) -> Result<(), BadCounter> {
        let is_damaged = (record_type == b"token_usage_record" && self.usage.is_no_request())
            || (self.kind.as_deref() == Some(b"token_count") && self.info.is_damaged());
        if is_damaged { Err(BadCounter) } else { Ok(()) }
    }

    /// What a record of this `record_type` says, `bytes` being the payload's compact length.
    #[inline(always)]
    pub fn event(&mut self, record_type: &[u8], kind: &[u8], line: u64, bytes: u64) -> Event {
        match record_type {
            b"response_item" => self.response_item(kind, line, bytes),
            b"event_msg" => self.event_message(kind),
            b"session_meta" => self.header(),
            b"compacted" => Event::Compacted { has_summary: self.message_bytes > Some(0) },
            b"turn_context" => Event::TurnContext(TurnContext {
                turn_id: self.turn_id.take(),
                model: self.model.take(),
                effort: self.effort.take(),
                schema_bytes: self.schema_bytes,
            }),
            b"token_usage_record" => self.usage.get().map_or(Event::Other, |usage| {
                Event::UsageRecord(UsageRecord {
                    thread_id: self.thread_id.take(),
                    response_id: self.response_id.take(),
                    model: self.model.take(),
                    usage,
                })
            }),
            _ => Event::Other,
        }
    }

    pub fn header(&mut self) -> Event {
        let mut header = self.header.take().unwrap_or_default();
        (header.id, header.created_at) = (self.id.take(), self.timestamp);
        Event::Header(header)
    }

    fn event_message(&mut self, kind: &[u8]) -> Event {
        match kind {
            b"token_count" => Event::TokenCount(self.info.get()),
            b"task_started" | b"turn_started" => Event::TurnStarted {
                turn_id: self.turn_id.take(),
                window_tokens: self.window_tokens,
            },
            b"task_complete" | b"turn_complete" => {
                let outcome = if self.has_error { Outcome::Failed } else { Outcome::Completed };
                Event::TurnEnded { turn_id: self.turn_id.take(), outcome }
            }
            b"turn_aborted" => {
                Event::TurnEnded { turn_id: self.turn_id.take(), outcome: Outcome::Aborted }
            }
            b"user_message" => Event::PromptShown { text_bytes: self.message_bytes.unwrap_or(0) },
            b"agent_message" => Event::ReplyShown,
            b"item_completed" if self.shows_reply => Event::ReplyShown,
            b"exec_command_end" => match (self.call_id.take(), self.process_id) {
                (Some(call_id), Some(session)) => Event::SessionShown { call_id, session },
                _ => Event::Other,
            },
            b"entered_review_mode" => Event::ReviewStarted,
            b"thread_rolled_back" => Event::RolledBack { turns: self.undone_turns.unwrap_or(0) },
            b"thread_settings_applied" => Event::SettingsApplied {
                thread_id: self.thread_id.take(),
                model: self.model.take(),
            },
            _ => Event::Other,
        }
    }

    pub fn response_item(&mut self, kind: &[u8], line: u64, bytes: u64) -> Event {
        let size = Size { line, bytes, ..Size::default() };
        let id = self.id.take();
        let injected = |id, label: &[u8], origin, volume| {
            let subject = Some(Subject::label(label));
            let item = Item { subject, ..Item::new(ItemType::InjectedContext, id, size) };
            Event::Inputs(vec![Input { item, origin, volume }])
        };
        let definitions = Volume { text_bytes: self.tools_bytes.unwrap_or(0), parts: 1, images: 0 };
        match kind {
            b"message" if self.role.as_deref() == Some(b"assistant") => {
                let size = Size { text_bytes: self.parts.volume().text_bytes, ..size };
                let item = Item::new(ItemType::AgentMessage, id, size);
                Event::Reply { item, is_commentary: self.is_commentary }
            }
            b"message" => {
                let from_user = self.role.as_deref() == Some(b"user");
                Event::Inputs(self.parts.split(from_user, &self.part_kinds, id, line))
            }
            b"agent_message" => {
                injected(id, b"inter_agent_message", Origin::OtherAgent, self.parts.volume())
            }
            b"additional_tools" => injected(id, kind, Origin::Instructions, definitions),
            b"reasoning" => Event::ModelOutput(Item::new(ItemType::Reasoning, id, size)),
            b"image_generation_call" => Event::ModelOutput(Item::new(ItemType::ToolCall, id, size)),
            b"web_search_call" => {
                Event::ModelOutput(self.action.take().unwrap_or_default().web_search(id, size))
            }
            b"local_shell_call" => {
                let action = self.action.take().unwrap_or_default();
                Event::ToolCall {
                    item: action.local_shell(self.call_id.take().or(id), size),
                    polls: None,
                }
            }
            b"function_call" | b"custom_tool_call" | b"tool_search_call" => {
                let name = self.name.take();
                let (kind, subject) = tool_call::identify(
                    self.namespace.as_ref(),
                    name.as_ref(),
                    self.arguments.as_ref(),
                );
                let is_poll = kind == ItemType::CommandExecution && subject.is_none();
                let polls =
                    self.arguments.as_ref().filter(|_| is_poll).and_then(Arguments::session);
                Event::ToolCall {
                    item: Item { kind, id: self.call_id.take().or(id), name, subject, size },
                    polls,
                }
            }
            b"function_call_output" | b"custom_tool_call_output" | b"tool_search_output" => {
                let Output { volume, exit_code, session } = self.output.take().unwrap_or(Output {
                    volume: definitions,
                    exit_code: None,
                    session: None,
                });
                let size = Size { output_bytes: Some(volume.text_bytes), exit_code, ..size };
                let (call_id, tool) = (self.call_id.take(), self.name.take());
                Event::ToolOutput(ToolOutput { call_id, tool, session, size, volume })
            }
            _ => Event::Bookkeeping(Item::new(ItemType::Other, id, size)),
        }
    }
}
