//! The summary of one item, and what it cost.

use std::sync::Arc;

use serde::Deserialize;

use super::{Category, Cost, Scope, Tokens};
use crate::redact::Printable;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ItemSummary {
    #[serde(rename = "type")]
    pub kind: ItemType,
    pub id: Option<Printable>,
    /// The name of the tool that was called.
    pub name: Option<Printable>,
    /// The line of the item's largest record.
    pub line: u64,
    /// The item's length as compact JSON.
    pub bytes: u64,
    /// The length of a tool's result, as decoded text.
    pub output_bytes: Option<u64>,
    pub exit_code: Option<i64>,
    pub preview: Option<Printable>,
}

impl ItemSummary {
    /// Returns roughly how many bytes of memory this holds, with the list entry around it.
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

    /// Returns whether an item of this type is a tool call, which a result follows.
    pub fn awaits_result(&self) -> bool {
        use ItemType::*;
        matches!(self, CommandExecution | FileChange | McpToolCall | WebSearch | CollabToolCall)
    }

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

/// An item whose figures are final.
pub struct ItemLine {
    pub scope: Arc<Scope>,
    pub call: u64,
    pub item: ItemSummary,
    pub origin: Option<Printable>,
    pub path: Option<Printable>,
    pub category: Option<Category>,
    pub cost: ItemCost,
}

/// What one item cost its thread. The tokens count only what the model was given. The money also
/// covers what the model wrote.
#[derive(Clone, Copy, Default)]
pub struct ItemCost {
    pub money: Cost,
    // Flags say which of these numbers are known. Thousands of items are held at once, and an
    // `Option` would double the size of each number.
    tokens: Tokens,
    carried_tokens: Tokens,
    times_sent: u64,
    knows_tokens: bool,
    knows_times: bool,
}

impl ItemCost {
    pub fn tokens(&self) -> Option<Tokens> {
        self.knows_tokens.then_some(self.tokens)
    }

    pub fn times_sent(&self) -> Option<u64> {
        self.knows_times.then_some(self.times_sent)
    }

    pub fn carried_tokens(&self) -> Option<Tokens> {
        self.knows_times.then_some(self.carried_tokens)
    }

    /// Adds `tokens` that were sent to the model `times` times. An item can be added to more than
    /// once, because a tool call's output may arrive in pieces, over several requests.
    pub fn add_sent(&mut self, tokens: Option<Tokens>, times: u64) {
        self.knows_tokens |= tokens.is_some();
        self.tokens += tokens.unwrap_or(0);
        self.carried_tokens += tokens.unwrap_or(0).saturating_mul(times.into());
        self.times_sent = self.times_sent.max(times);
        self.knows_times = true;
    }

    /// Notes that the item is no longer tracked, so its cost is unknown. Its size is set to
    /// `tokens` unless it is known already.
    pub fn lose_track(&mut self, tokens: Option<Tokens>) {
        self.money.add(None);
        if let Some(tokens) = tokens.filter(|_| !self.knows_tokens) {
            self.tokens = tokens;
            self.knows_tokens = true;
        }
    }
}
