//! The items of the SDKs and of `codex exec --json`.

use crate::codex::content;
use crate::codex::excerpt;
use crate::json::{Result, Scanner, each_member, match_bytes};
use crate::model::event::{Action, Item};
use crate::model::{ItemType, Name, Status};
use crate::redact;

/// Parses a turn's status. Python may write it with the enum's name, as in
/// `TurnStatus.interrupted`.
pub fn status(written: &[u8]) -> Status {
    match written.strip_prefix(b"TurnStatus.").unwrap_or(written) {
        b"failed" | b"error" => Status::Failed,
        b"aborted" | b"interrupted" | b"cancelled" | b"canceled" => Status::Aborted,
        b"in_progress" | b"inProgress" | b"incomplete" | b"open" => Status::Incomplete,
        _ => Status::Completed,
    }
}

/// Returns whether `name`, a key of a line's `item_counts`, is an item type that Codex is known to
/// write.
pub fn is_item_type(name: &str) -> bool {
    const UNLISTED: &str = "error subAgentActivity imageView imageGeneration plan sleep hookPrompt \
        functionCallOutput enteredReviewMode exitedReviewMode contextCompaction";
    ItemType::listed(name.as_bytes()).is_some() || UNLISTED.split(' ').any(|known| known == name)
}

/// Parses an item's type. The Python SDK writes types in camel case, and a few types have
/// alternative names.
fn item_type(written: &[u8]) -> ItemType {
    match &content::snake_case(written)[..] {
        b"assistant_message" => ItemType::AgentMessage,
        b"collab_agent_tool_call" => ItemType::CollabToolCall,
        b"dynamic_tool_call" => ItemType::ToolCall,
        name => ItemType::listed(name)
            .unwrap_or_else(|| ItemType::Unlisted(redact::name(written).into())),
    }
}

#[derive(Default)]
struct Fields {
    root: Option<Item>,
    kind: Option<ItemType>,
    id: Option<Name>,
    server: Option<Name>,
    tool: Option<Name>,
    command: Option<Action>,
    query: Option<(Action, u64)>,
    /// The paths of the first two changed files, which is enough to tell one file from several.
    changed: Vec<Option<Vec<u8>>>,
    text_bytes: Option<u64>,
    content_bytes: u64,
    printed_bytes: Option<u64>,
    result_bytes: Option<u64>,
    exit_code: Option<i64>,
}

pub fn read_item(json: &mut Scanner) -> Result<Item> {
    read_wrapped_item(json, true)
}

/// Reads an item. If `may_be_wrapped` is set, also accepts `{"root": ITEM}`, which is how the
/// Python SDK's Pydantic models are serialised.
fn read_wrapped_item(json: &mut Scanner, may_be_wrapped: bool) -> Result<Item> {
    json.peek()?;
    let line = json.line();
    let mut fields = Fields::default();
    let ((), bytes) = json.sized(|json| fields.read(json, may_be_wrapped))?;
    Ok(match fields.root.take() {
        Some(root) if fields.kind.is_none() => root,
        _ => fields.into_item(line, bytes),
    })
}

impl Fields {
    fn read(&mut self, json: &mut Scanner, may_be_wrapped: bool) -> Result<()> {
        each_member!(json, |key| match_bytes! { match key {
            b"root" if may_be_wrapped => self.root = Some(read_wrapped_item(json, false)?),
            b"type" | b"item_type" => self.kind = json.short_text()?.map(|name| item_type(&name)),
            b"content" => self.content_bytes = content::text_bytes(json)?,
            b"id" => self.id = Name::read(json)?,
            b"server" => self.server = Name::read(json)?,
            b"tool" => self.tool = Name::read(json)?,
            b"command" => self.command = excerpt::read_command(json)?,
            b"changes" => {
                self.changed = json.list(2, |json| json.member(b"path", excerpt::read_path))?
            },
            b"query" => self.query = excerpt::read_query(json)?,
            b"text" => self.text_bytes = json.text_bytes()?,
            b"aggregated_output" | b"aggregatedOutput" => {
                self.printed_bytes = json.text_bytes()?
            },
            b"result" => {
                let read_content = |json: &mut Scanner| content::text_bytes(json).map(Some);
                self.result_bytes = json.member(b"content", read_content)?;
            },
            b"exit_code" | b"exitCode" => self.exit_code = json.whole()?,
            _ => json.skip()?,
        }});
        Ok(())
    }

    /// Builds the item, using only the fields that its type is known to have. In an unknown type of
    /// item, a field such as `command` could hold private text, which must not reach a preview.
    fn into_item(self, line: u64, bytes: u64) -> Item {
        let kind = self.kind.unwrap_or_default();
        let mut item = Item { kind, id: self.id, line, bytes, ..Item::default() };
        match item.kind {
            ItemType::AgentMessage => item.text_bytes = self.text_bytes.unwrap_or(0),
            ItemType::UserMessage => item.text_bytes = self.content_bytes,
            ItemType::CommandExecution => {
                item.actions = self.command.into();
                item.output_bytes = self.printed_bytes;
                item.exit_code = self.exit_code;
            }
            ItemType::FileChange => {
                let paths = self.changed.into_iter().flatten().collect();
                item.actions = Some(Action::Patch { paths, cut: false }).into();
            }
            ItemType::WebSearch => {
                let (query, bytes) = self.query.unzip();
                item.actions = query.into();
                item.text_bytes = bytes.unwrap_or(0);
            }
            ItemType::McpToolCall => {
                let names = self.server.as_ref().zip(self.tool.as_ref());
                item.actions = names.map(|(server, tool)| excerpt::mcp_tool(server, tool)).into();
                item.output_bytes = self.result_bytes;
            }
            _ => {}
        }
        Item { name: self.tool, ..item }
    }
}
