//! What the SDK and `codex exec --json` give: items, the events around them, and whole Turns.

use super::item::MAX_SUBJECT_BYTES;
use super::{Item, ItemType, Name, Outcome, Size, Subject, TokenCount, Usage, content};
use crate::json::{Result, Scanner, Word};
use crate::redact;

pub enum Event {
    ThreadStarted(Option<Name>),
    TurnStarted,
    /// An item that has not finished yet.
    ItemStarted(Item),
    ItemCompleted(Item),
    TurnEnded(Outcome, Option<Usage>),
    Other,
    /// The rest come from releases up to 0.42, whose streams may have no end marker.
    RunStarted {
        thread_id: Option<Name>,
        model: Option<Name>,
    },
    Prompt {
        text_bytes: u64,
    },
    Request(Usage),
    TokenCount(Option<TokenCount>),
    FatalError,
}

/// A Turn, less its items, which were handed on as they passed.
pub struct Turn {
    pub thread_id: Option<Name>,
    /// `None` if it was saved before it had ended.
    pub outcome: Option<Outcome>,
    /// The thread's running total.
    pub usage: Option<Usage>,
    /// Only the Python SDK gives these.
    pub turn_id: Option<Name>,
    pub started_at: Option<Word>,
    pub ended_at: Option<Word>,
}

/// Python may write the status as `TurnStatus.interrupted`.
pub(super) fn outcome(status: &[u8]) -> Option<Outcome> {
    match status.strip_prefix(b"TurnStatus.").unwrap_or(status) {
        b"failed" | b"error" => Some(Outcome::Failed),
        b"aborted" | b"interrupted" | b"cancelled" | b"canceled" => Some(Outcome::Aborted),
        b"in_progress" | b"inProgress" | b"incomplete" | b"open" => None,
        _ => Some(Outcome::Completed),
    }
}

/// The Python SDK's types are in camel case, and a few have other names.
fn item_type(written: &[u8]) -> ItemType {
    let mut name = Vec::with_capacity(written.len() + 4);
    for &letter in written {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push(b'_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    match &name[..] {
        b"assistant_message" => ItemType::AgentMessage,
        b"collab_agent_tool_call" => ItemType::CollabToolCall,
        b"dynamic_tool_call" => ItemType::ToolCall,
        name => ItemType::listed(name).unwrap_or_else(|| ItemType::Unlisted(redact::name(written))),
    }
}

#[derive(Default)]
struct Fields {
    root: Option<Item>,
    kind: Option<ItemType>,
    id: Option<Name>,
    server: Option<Name>,
    tool: Option<Name>,
    command: Option<Subject>,
    query: Option<(Subject, u64)>,
    text_bytes: Option<u64>,
    content_bytes: u64,
    printed_bytes: Option<u64>,
    result_bytes: Option<u64>,
    exit_code: Option<i64>,
}

pub(super) fn read_item(json: &mut Scanner) -> Result<Item> {
    read_wrapped_item(json, true)
}

/// Pydantic wraps each item as `{"root": ...}`.
fn read_wrapped_item(json: &mut Scanner, may_be_wrapped: bool) -> Result<Item> {
    json.peek()?;
    let line = json.line();
    let mut fields = Fields::default();
    let ((), bytes) = json.sized(|json| fields.read(json, may_be_wrapped))?;
    Ok(match fields.root.take() {
        Some(root) if fields.kind.is_none() => root,
        _ => fields.into_item(Size { line, bytes, ..Size::default() }),
    })
}

impl Fields {
    fn read(&mut self, json: &mut Scanner, may_be_wrapped: bool) -> Result<()> {
        let mut members = json.object();
        while let Some(key) = members.next(json)? {
            match key {
                b"root" if may_be_wrapped => self.root = Some(read_wrapped_item(json, false)?),
                b"type" | b"item_type" => self.kind = json.word()?.map(|name| item_type(&name)),
                b"content" => self.content_bytes = content::text_bytes(json)?,
                b"id" => self.id = Name::read(json)?,
                b"server" => self.server = Name::read(json)?,
                b"tool" => self.tool = Name::read(json)?,
                b"command" => self.command = json.text(MAX_SUBJECT_BYTES)?.map(Subject::command),
                b"query" => self.query = Subject::read_query(json)?,
                b"text" => self.text_bytes = json.text_bytes()?,
                b"aggregated_output" | b"aggregatedOutput" => {
                    self.printed_bytes = json.text_bytes()?
                }
                b"result" => {
                    let read_content = |json: &mut Scanner| content::text_bytes(json).map(Some);
                    self.result_bytes = json.member(b"content", read_content)?;
                }
                b"exit_code" | b"exitCode" => self.exit_code = json.number()?.whole(),
                _ => json.skip()?,
            }
        }
        Ok(())
    }

    /// Only the fields of the item's own type are believed: an unknown item's `command` is payload.
    fn into_item(self, size: Size) -> Item {
        let mut item = Item::new(self.kind.unwrap_or(ItemType::Other), self.id, size);
        match item.kind {
            ItemType::AgentMessage => item.size.text_bytes = self.text_bytes.unwrap_or(0),
            ItemType::UserMessage => item.size.text_bytes = self.content_bytes,
            ItemType::CommandExecution => {
                item.subject = self.command;
                item.size.output_bytes = self.printed_bytes;
                item.size.exit_code = self.exit_code;
            }
            ItemType::WebSearch => {
                if let Some((query, bytes)) = self.query {
                    (item.subject, item.size.text_bytes) = (Some(query), bytes);
                }
            }
            ItemType::McpToolCall => {
                item.subject = Subject::mcp_tool_named(&self.server, &self.tool);
                item.size.output_bytes = self.result_bytes;
            }
            _ => {}
        }
        Item { name: self.tool, ..item }
    }
}
