//! Codex's tools: which type of item a call of each is, and what it does.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::arguments::{self, Arguments};
use super::patch;
use crate::codex::excerpt;
use crate::json::match_bytes;
use crate::model::ItemType;
use crate::model::event::Action;
use crate::redact::Unredacted;

/// How far into a call's arguments, or its script, anything is looked for.
pub const MAX_ARGUMENT_BYTES: usize = 64 * 1024;
/// Tool calls of one script that are told apart.
pub const MAX_STEPS: usize = 32;

static APPLY: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"apply"));

pub enum Tool<'a> {
    /// Its arguments hold a command.
    Shell,
    /// Code mode: its input is JavaScript that calls other tools.
    Script,
    /// Writes to a running command, or only asks it for more output.
    Stdin,
    /// Polls a script if it is given a cell. Older releases used the name to wait for a subagent.
    Wait,
    Patch,
    ViewImage,
    Mcp {
        server: Option<&'a [u8]>,
        tool: &'a [u8],
    },
    Other {
        kind: ItemType,
        namespace: Option<&'a [u8]>,
        name: &'a [u8],
    },
}

impl<'a> Tool<'a> {
    /// The namespace is asked first, since an MCP tool may be called `exec` or `shell`.
    pub fn named(namespace: Option<&'a [u8]>, name: &'a [u8]) -> Tool<'a> {
        if let Some(namespace) = namespace.filter(|it| !matches!(*it, b"" | b"functions")) {
            return Tool::in_namespace(namespace, name);
        }
        let other = |kind| Tool::Other { kind, namespace: None, name };
        match_bytes! { match name {
            b"exec_command" | b"shell" | b"shell_command" | b"container.exec" | b"local_shell" => {
                Tool::Shell
            },
            b"exec" => Tool::Script,
            b"wait" => Tool::Wait,
            b"write_stdin" => Tool::Stdin,
            b"apply_patch" => Tool::Patch,
            b"view_image" => Tool::ViewImage,
            b"update_plan" => other(ItemType::TodoList),
            b"web.run" | b"web_search" => other(ItemType::WebSearch),
            b"spawn_agent" | b"wait_agent" | b"send_input" | b"resume_agent" | b"close_agent"
            | b"send_message" | b"followup_task" | b"interrupt_agent" | b"list_agents" => {
                other(ItemType::CollabToolCall)
            },
            _ => {
                let unprefixed = name.strip_prefix(b"mcp__").unwrap_or(name);
                let split = |at| (&unprefixed[..at], &unprefixed[at + 2..]);
                match memmem::find(unprefixed, b"__").map(split) {
                    Some((group, tool)) if name == b"web__run" || is_built_in(group) => {
                        Tool::in_namespace(group, tool)
                    }
                    Some((server, tool)) => Tool::Mcp { server: Some(server), tool },
                    None if unprefixed != name => Tool::Mcp { server: None, tool: unprefixed },
                    None => other(ItemType::ToolCall),
                }
            },
        }}
    }

    fn in_namespace(namespace: &'a [u8], name: &'a [u8]) -> Tool<'a> {
        let other = |kind| Tool::Other { kind, namespace: Some(namespace), name };
        match namespace.strip_prefix(b"mcp__") {
            Some(server) => {
                Tool::Mcp { server: Some(server.strip_suffix(b"__").unwrap_or(server)), tool: name }
            }
            None if is_collaboration(namespace) => {
                Tool::Other { kind: ItemType::CollabToolCall, namespace: None, name }
            }
            None if namespace == b"web" => other(ItemType::WebSearch),
            None => other(ItemType::ToolCall),
        }
    }

    pub fn needs_arguments(&self) -> bool {
        !matches!(self, Tool::Mcp { .. } | Tool::Other { .. })
    }

    /// A script is of the type of the first tool that it calls.
    pub fn item_type(&self, arguments: Arguments) -> ItemType {
        match self {
            Tool::Shell
                if APPLY.find(arguments.script).is_some()
                    && matches!(command(arguments), Action::Patch { .. }) =>
            {
                ItemType::FileChange
            }
            Tool::Shell | Tool::Stdin => ItemType::CommandExecution,
            Tool::Wait if arguments.word(b"cell_id").is_some() => ItemType::CommandExecution,
            Tool::Wait => ItemType::CollabToolCall,
            Tool::Patch => ItemType::FileChange,
            Tool::Mcp { .. } => ItemType::McpToolCall,
            Tool::Other { kind, .. } => kind.clone(),
            Tool::Script | Tool::ViewImage => ItemType::ToolCall,
        }
    }

    /// The session of the running command or script that it asks about.
    pub fn polls(&self, arguments: Arguments) -> Option<u64> {
        match self {
            Tool::Stdin => str::from_utf8(arguments.word(b"session_id")?).ok()?.parse().ok(),
            Tool::Wait => Some(session_of_cell(arguments.word(b"cell_id")?) as u64),
            _ => None,
        }
    }

    pub fn only_waits(&self, arguments: Arguments) -> bool {
        match self {
            Tool::Stdin => arguments.word(b"chars").is_none_or(<[u8]>::is_empty),
            Tool::Wait | Tool::Other { name: b"wait_agent" | b"sleep", .. } => true,
            _ => false,
        }
    }

    pub fn action(&self, arguments: Arguments) -> Action {
        let named =
            |origin: &[u8], path| Action::Named { origin: origin.into(), preview: None, path };
        match *self {
            Tool::Shell => command(arguments),
            Tool::Script => named(b"exec", None),
            Tool::Stdin => named(b"write_stdin", None),
            Tool::Wait => named(b"wait", None),
            Tool::Patch => patch_in(arguments.script),
            Tool::ViewImage => named(b"view_image", arguments.text(b"path")),
            Tool::Mcp { server: Some(server), tool } => excerpt::mcp_tool(server, tool),
            Tool::Mcp { server: None, tool } => excerpt::labelled(tool.into()),
            Tool::Other { namespace: None, name, .. } => named(name, None),
            Tool::Other { namespace: Some(namespace), name, .. } => {
                named(&[namespace, b".", name].concat(), None)
            }
        }
    }
}

fn is_built_in(namespace: &[u8]) -> bool {
    is_collaboration(namespace) || matches!(namespace, b"image_gen" | b"clock")
}

fn is_collaboration(namespace: &[u8]) -> bool {
    namespace == b"collaboration" || namespace.starts_with(b"multi_agent")
}

/// A script's cell as a session id. It is negative, so that it is no command's.
pub fn session_of_cell(cell: &[u8]) -> i64 {
    cell.iter().fold(0i64, |hash, &byte| hash.wrapping_mul(257).wrapping_add(byte.into()))
        | i64::MIN
}

/// Each tool that a script calls.
pub fn steps(script: &[u8]) -> impl Iterator<Item = (Tool<'_>, Arguments<'_>)> {
    let step = move |(name, written)| (Tool::named(None, name), Arguments { written, script });
    arguments::tools(script).take(MAX_STEPS).map(step)
}

fn command(arguments: Arguments) -> Action {
    match arguments.excerpt(&[b"cmd", b"command"]) {
        Some(excerpt) if is_patch(&excerpt.text) => patch_in(arguments.script),
        Some(excerpt) => excerpt.into_command(arguments.text(b"workdir")),
        None => Action::UnknownCommand,
    }
}

fn patch_in(text: &[u8]) -> Action {
    let is_bare = text.trim_ascii_start().starts_with(b"***");
    patch::action(text, !is_bare, text.len() == MAX_ARGUMENT_BYTES)
}

/// Old models send patches through the shell. Codex applies those itself, and runs no command.
pub fn is_patch(command: &Unredacted) -> bool {
    let program = match command {
        Unredacted::Script(script) | Unredacted::Prose(script) => Some(script),
        Unredacted::Argv(words) => match &words[..] {
            [_, flag, script] if flag == b"-lc" || flag == b"-c" => Some(script),
            words => words.first(),
        },
    };
    let first_word =
        program.and_then(|text| text.trim_ascii_start().split(u8::is_ascii_whitespace).next());
    matches!(first_word, Some(b"apply_patch" | b"applypatch"))
}
