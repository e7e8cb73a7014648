//! The summary of one item.

use crate::redact::Printable;

#[derive(Clone, Default)]
pub struct ItemSummary {
    pub kind: ItemType,
    pub id: Option<Printable>,
    /// The tool's name.
    pub name: Option<Printable>,
    /// That of its largest record.
    pub line: u64,
    /// As compact JSON.
    pub bytes: u64,
    /// The decoded text of a tool's result.
    pub output_bytes: Option<u64>,
    pub exit_code: Option<i64>,
    pub preview: Option<Printable>,
}

impl ItemSummary {
    /// About how much memory it holds, with the entry that it is part of.
    pub fn weight(&self) -> usize {
        2 * size_of::<Self>() + self.preview.as_ref().map_or(0, |text| text.as_bytes().len())
    }
}

/// An item's type, in the SDK's words.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum ItemType {
    AgentMessage,
    CollabToolCall,
    CommandExecution,
    FileChange,
    InjectedContext,
    McpToolCall,
    #[default]
    Other,
    Reasoning,
    TodoList,
    ToolCall,
    UserMessage,
    WebSearch,
    /// An SDK item of any other type, which is counted under its own name.
    Unlisted(Box<Printable>),
}

impl ItemType {
    const LISTED: [ItemType; 12] = [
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
