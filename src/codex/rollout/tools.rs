//! Recognises Codex's tools, and works out the item type and the action of each tool call.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::arguments::{self, Argument, Arguments};
use super::lexer::unescape;
use crate::codex::excerpt::{self, Excerpt, MAX_PATH_BYTES};
use crate::json::match_bytes;
use crate::model::ItemType;
use crate::model::event::{Action, MAX_STEPS};
use crate::redact::Unredacted;

/// How many bytes of a tool call's arguments or script are kept and searched.
pub const MAX_ARGUMENT_BYTES: usize = 64 * 1024;

/// At most this many files of one patch are noted.
const MAX_PATCHED_FILES: usize = 16;

static APPLY: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"apply"));
static FILE: LazyLock<Finder> = LazyLock::new(|| Finder::new(b" File: "));

pub enum Tool<'a> {
    /// Runs the command in its arguments.
    Shell,
    /// Runs JavaScript that calls other tools. Codex calls this code mode.
    Script,
    /// Writes to a running command, or only asks it for more output.
    Stdin,
    /// Polls a running script, identified by its `cell_id` argument. In older releases, the tool of
    /// this name has no such argument and waits for a subagent.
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
    /// Identifies a tool by its namespace and name. The namespace is checked first, because an MCP
    /// tool may share its name with a built-in tool such as `exec` or `shell`.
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

    /// Returns the item type for a tool call that uses this tool with these arguments.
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

    /// If the tool call polls a running command or script, returns the session id that it polls.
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
            Tool::ViewImage => {
                named(b"view_image", arguments.get(b"path").and_then(Argument::text))
            }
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

/// Hashes the `cell_id` of a running script to a session id, so that scripts can be tracked like
/// running commands. The id is negative, so it cannot collide with a command's.
pub fn session_of_cell(cell: &[u8]) -> i64 {
    cell.iter().fold(0i64, |hash, &byte| hash.wrapping_mul(257).wrapping_add(byte.into()))
        | i64::MIN
}

/// Returns each tool that a script calls, with its arguments.
pub fn steps(script: &[u8]) -> impl Iterator<Item = (Tool<'_>, Arguments<'_>)> {
    let step = move |(name, written)| (Tool::named(None, name), Arguments { written, script });
    arguments::tools(script).take(MAX_STEPS).map(step)
}

pub fn command(arguments: Arguments) -> Action {
    let mut command = None;
    let mut folder = None;
    for argument in arguments.iter() {
        match argument.key {
            b"cmd" | b"command" => command = command.or_else(|| argument.excerpt()),
            b"workdir" => folder = argument.text(),
            _ => {}
        }
        if command.is_some() && folder.is_some() {
            break;
        }
    }
    match command {
        Some(excerpt) if is_patch(&excerpt.text) => patch_in(arguments.script),
        Some(Excerpt { text, cut }) => Action::Command { text, cut, folder },
        None => Action::UnknownCommand,
    }
}

/// Finds the files that a patch changes. The patch is either bare, or inside a string of JSON or
/// JavaScript, where it is still escaped.
pub fn patch_in(text: &[u8]) -> Action {
    const VERBS: [&[u8]; 3] = [b"*** Update", b"*** Add", b"*** Delete"];
    let is_quoted = !text.trim_ascii_start().starts_with(b"***");
    let ends_line = |text: &[u8]| text.ends_with(b"\n") || (is_quoted && text.ends_with(br"\n"));
    let mut paths = Vec::new();
    for at in FILE.find_iter(text) {
        if VERBS.into_iter().find_map(|verb| text[..at].strip_suffix(verb)).is_some_and(ends_line)
            && let Some(path) = first_line(&text[at + FILE.needle().len()..], is_quoted)
            && !paths.contains(&path)
        {
            paths.push(path);
        }
        if paths.len() == MAX_PATCHED_FILES {
            break;
        }
    }
    Action::Patch { paths, cut: text.len() == MAX_ARGUMENT_BYTES }
}

/// Returns the first line of `text`, trimmed, if it is no longer than a path may be.
fn first_line(text: &[u8], is_quoted: bool) -> Option<Vec<u8>> {
    let text = &text[..text.len().min(MAX_PATH_BYTES)];
    let line = |text: &[u8]| Some(text[..memchr::memchr(b'\n', text)?].trim_ascii().to_vec());
    match memchr::memchr(b'\\', text).filter(|_| is_quoted) {
        // The first escape is usually the `\n` that ends the line, so only decode up to there.
        Some(at) if text[at..].starts_with(br"\n") => line(&unescape(&text[..at + 2])),
        Some(_) => line(&unescape(text)),
        None => line(text),
    }
}

/// Returns whether a shell command is really `apply_patch`. Old models send patches this way, and
/// Codex applies them itself without running a command.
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
