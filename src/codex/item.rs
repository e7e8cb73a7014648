//! What is kept of an item, whichever source it came from.

use super::Name;
use crate::json::{Result, Scanner, Text};
use crate::redact::{self, Printable, Unredacted};

/// Bytes kept of a command or a query: enough for the widest preview, with context for redaction.
pub const MAX_SUBJECT_BYTES: usize = 4096;

pub struct Item {
    pub kind: ItemType,
    pub id: Option<Name>,
    /// The tool's name.
    pub name: Option<Name>,
    pub subject: Option<Subject>,
    pub size: Size,
}

impl Item {
    pub fn new(kind: ItemType, id: Option<Name>, size: Size) -> Item {
        Item { kind, id, name: None, subject: None, size }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub line: u64,
    /// As compact JSON.
    pub bytes: u64,
    /// The decoded text of a prompt, a reply or a search query.
    pub text_bytes: u64,
    /// The decoded text of a tool's result.
    pub output_bytes: Option<u64>,
    pub exit_code: Option<i64>,
}

/// An item's type, in the SDK's words.
#[derive(Clone, PartialEq, Eq)]
pub enum ItemType {
    AgentMessage,
    CollabToolCall,
    CommandExecution,
    FileChange,
    InjectedContext,
    McpToolCall,
    Other,
    Reasoning,
    TodoList,
    ToolCall,
    UserMessage,
    WebSearch,
    /// An SDK item of any other type, which is counted under its own name.
    Unlisted(Printable),
}

impl ItemType {
    pub const LISTED: [ItemType; 12] = [
        Self::AgentMessage,
        Self::CollabToolCall,
        Self::CommandExecution,
        Self::FileChange,
        Self::InjectedContext,
        Self::McpToolCall,
        Self::Other,
        Self::Reasoning,
        Self::TodoList,
        Self::ToolCall,
        Self::UserMessage,
        Self::WebSearch,
    ];

    pub fn listed(name: &[u8]) -> Option<ItemType> {
        Self::LISTED.into_iter().find(|kind| kind.as_str().as_bytes() == name)
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::AgentMessage => "agent_message",
            Self::CollabToolCall => "collab_tool_call",
            Self::CommandExecution => "command_execution",
            Self::FileChange => "file_change",
            Self::InjectedContext => "injected_context",
            Self::McpToolCall => "mcp_tool_call",
            Self::Other => "other",
            Self::Reasoning => "reasoning",
            Self::TodoList => "todo_list",
            Self::ToolCall => "tool_call",
            Self::UserMessage => "user_message",
            Self::WebSearch => "web_search",
            Self::Unlisted(name) => name.as_str(),
        }
    }
}

/// What an item's preview is made from.
pub struct Subject {
    pub text: Unredacted,
    /// Whether `text` is only the head of something longer.
    pub cut: bool,
}

impl Subject {
    pub fn command(text: Text) -> Subject {
        Subject { text: Unredacted::Script(text.head.into()), cut: text.is_cut() }
    }

    /// A search query, and the length of all of it.
    pub fn read_query(json: &mut Scanner) -> Result<Option<(Subject, u64)>> {
        let subject =
            |text: Text| Subject { text: Unredacted::Prose(text.head.into()), cut: text.is_cut() };
        Ok(json.text(MAX_SUBJECT_BYTES)?.map(|text| (subject(text), text.bytes)))
    }

    pub fn label(label: &[u8]) -> Subject {
        Subject { text: Unredacted::Prose(label.into()), cut: false }
    }

    pub fn mcp_tool(server: &[u8], tool: &[u8]) -> Subject {
        Subject::label(&[server, b".", tool].concat())
    }

    pub fn mcp_tool_named(server: &Option<Name>, tool: &Option<Name>) -> Option<Subject> {
        Some(Subject::mcp_tool(server.as_ref()?.as_bytes(), tool.as_ref()?.as_bytes()))
    }

    /// About how much memory this holds.
    pub fn weight(&self) -> usize {
        match &self.text {
            Unredacted::Script(text) | Unredacted::Prose(text) => text.len(),
            Unredacted::Argv(words) => {
                words.iter().map(|word| size_of_val(word) + word.len()).sum()
            }
        }
    }

    pub fn preview(&self, max_chars: usize) -> Printable {
        redact::preview(&self.text, self.cut, max_chars)
    }
}
