//! What the SDK and `codex exec --json` give: items, the events around them, and whole Turns.

use super::item::MAX_SUBJECT_BYTES;
use super::{Item, ItemType, Name, Outcome, Size, Subject, Usage, content};
use crate::json::{Result, Scanner};

pub enum Event {
    ThreadStarted(Option<Name>),
    TurnStarted,
    /// An item that has not finished yet.
    ItemStarted(Item),
    ItemCompleted(Item),
    TurnEnded(Outcome, Option<Usage>),
    Other,
}

/// A Turn, less its items, which were handed on as they passed.
pub struct Turn {
    pub thread_id: Option<Name>,
    pub outcome: Outcome,
    /// The thread's running total.
    pub usage: Option<Usage>,
}

pub(super) fn outcome(status: Option<&[u8]>) -> Outcome {
    match status {
        Some(b"failed") => Outcome::Failed,
        Some(b"aborted" | b"interrupted") => Outcome::Aborted,
        _ => Outcome::Completed,
    }
}

#[derive(Default)]
struct Fields {
    kind: Option<ItemType>,
    id: Option<Name>,
    server: Option<Name>,
    tool: Option<Name>,
    command: Option<Subject>,
    query: Option<(Subject, u64)>,
    text_bytes: Option<u64>,
    printed_bytes: Option<u64>,
    result_bytes: Option<u64>,
    exit_code: Option<i64>,
}

pub(super) fn read_item(json: &mut Scanner) -> Result<Item> {
    json.peek()?;
    let line = json.line();
    let mut fields = Fields::default();
    let ((), bytes) = json.sized(|json| fields.read(json))?;
    Ok(fields.into_item(Size { line, bytes, ..Size::default() }))
}

impl Fields {
    fn read(&mut self, json: &mut Scanner) -> Result<()> {
        let mut members = json.object()?;
        while let Some(key) = members.next(json)? {
            match &*key {
                b"type" => self.kind = json.word()?.map(|name| ItemType::named(&name)),
                b"id" => self.id = Name::read(json)?,
                b"server" => self.server = Name::read(json)?,
                b"tool" => self.tool = Name::read(json)?,
                b"command" => self.command = json.text(MAX_SUBJECT_BYTES)?.map(Subject::command),
                b"query" => {
                    let query = json.text(MAX_SUBJECT_BYTES)?;
                    self.query = query.map(|text| (Subject::query(text), text.bytes));
                }
                b"text" => self.text_bytes = json.text_bytes()?,
                b"aggregated_output" => self.printed_bytes = json.text_bytes()?,
                b"result" => {
                    let read_content = |json: &mut Scanner| content::text_bytes(json).map(Some);
                    self.result_bytes = json.member(b"content", read_content)?;
                }
                b"exit_code" => self.exit_code = json.number()?.whole(),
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
                if let (Some(server), Some(tool)) = (&self.server, &self.tool) {
                    item.subject = Some(Subject::mcp_tool(server.as_bytes(), tool.as_bytes()));
                }
                item.size.output_bytes = self.result_bytes;
            }
            _ => {}
        }
        Item { name: self.tool, ..item }
    }
}
