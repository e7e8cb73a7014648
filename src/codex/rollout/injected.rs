//! Recognises the text that Codex itself injects into messages, such as AGENTS.md and skills.

use memchr::memmem;

use crate::json::Text;
use crate::model::Category::{self, *};
use crate::model::event::Action;

/// The opening text by which one kind of injected text is recognised.
pub struct Marker {
    /// How the text starts, in lower case.
    start: &'static str,
    /// The name that recent releases give to such text in `content_item_kinds`.
    pub kind: &'static str,
}

const MARKERS: &[Marker] = &[
    marker("# agents.md instructions", AGENTS_MD),
    marker("<user_instructions>", AGENTS_MD),
    marker("<environment_context>", "environments.environment_context"),
    marker("<skills_instructions>", "host_skills.instructions"),
    marker("<skill>", "skills.selected_skill_instructions"),
    marker("<plugins_instructions>", "plugins.instructions"),
    marker("<recommended_plugins>", "plugins.recommendations"),
    marker("<apps_instructions>", "apps.instructions"),
    marker("<permissions instructions>", "permissions.instructions"),
    marker("<collaboration_mode>", "collaboration_mode.instructions"),
    marker("<multi_agent_role>", "multi_agent.role_instructions"),
    marker("<multi_agent_mode>", "multi_agent.mode_instructions"),
    marker("<subagent_notification>", "multi_agent.subagent_notification"),
    marker("<model_switch>", "model_switch.instructions"),
    marker("<personality_spec>", "personality.instructions"),
    marker("<command_sessions>", "exec.command_sessions"),
    marker("<turn_aborted>", "generic.turn_aborted"),
    marker("<user_shell_command>", "shell.user_command"),
    marker("<user_action>", "review.user_action"),
    marker("<hook_prompt", "hooks.prompt"),
    marker("<goal_context>", "goal.context"),
    marker("<codex_internal_context", "codex.internal_context"),
    marker("another language model started", SUMMARY),
    marker("warning: apply_patch was requested", "tools.warning"),
    marker("warning: the maximum number of unified exec", "tools.warning"),
];

/// The kind of a developer or system message that has no marker.
pub const UNMARKED: &str = "developer.instructions";

const AGENTS_MD: &str = "agents_md.instructions";
pub const SUMMARY: &str = "compaction.summary";
pub const BASE_INSTRUCTIONS: &str = "model.base_instructions";
pub const TOOL_DEFINITIONS: &str = "additional_tools";

/// Maps a kind of text to its category. Each row has a prefix of the kind, the category, and the
/// origin to report (`None` reports the kind itself). The first row that matches is used.
const KINDS: &[(&str, Category, Option<&str>)] = &[
    ("user.goal", Instructions, None),
    ("user.", User, None),
    ("agents_md.", AgentsMd, Some("AGENTS.md")),
    ("skills.selected", Skills, None),
    ("skills.", Skills, Some("skills list")),
    ("host_skills.", Skills, Some("skills list")),
    ("multi_agent.subagent_notification", ToolOutput, None),
    ("inter_agent_message", ToolOutput, None),
    ("shell.user_command", CommandOutput, None),
    (SUMMARY, Instructions, Some("compaction summary")),
    (BASE_INSTRUCTIONS, Instructions, Some("base instructions")),
    (TOOL_DEFINITIONS, Instructions, Some("tool definitions")),
];

const fn marker(start: &'static str, kind: &'static str) -> Marker {
    Marker { start, kind }
}

pub fn marker_of(text: &[u8]) -> Option<&'static Marker> {
    let text = text.trim_ascii_start();
    let first = text.first()?.to_ascii_lowercase();
    MARKERS.iter().filter(|marker| marker.start.as_bytes()[0] == first).find(
        |Marker { start, .. }| {
            text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start.as_bytes()))
        },
    )
}

fn row_of(kind: &[u8]) -> Option<&'static (&'static str, Category, Option<&'static str>)> {
    KINDS.iter().find(|(prefix, ..)| kind.starts_with(prefix.as_bytes()))
}

pub fn category_of(kind: &[u8]) -> Category {
    row_of(kind).map_or(Instructions, |row| row.1)
}

pub fn action_of(kind: &[u8]) -> Action {
    let origin = row_of(kind).and_then(|row| row.2).map_or(kind, str::as_bytes);
    let path = (category_of(kind) == AgentsMd).then(|| origin.into());
    Action::Named { origin: origin.into(), preview: Some(kind.into()), path }
}

/// Returns how much of an AGENTS.md text comes from the project, or 0 for any other text.
///
/// Codex joins the global file in its home, a separator, and the project's files. Only the
/// project's part is subject to `project_doc_max_bytes`.
pub fn project_doc_bytes(text: Text, marker: Option<&Marker>) -> u64 {
    const SEPARATOR: &[u8] = b"\n\n--- project-doc ---\n\n";
    // Some releases append a list of skills. It does not count towards `project_doc_max_bytes`.
    const SKILLS: &[u8] = b"## Skills\nA skill is a set of local instructions";
    // A heading without `for FOLDER` after it means that there is only the global file.
    if marker.is_none_or(|marker| marker.kind != AGENTS_MD)
        || text.head.starts_with(b"# AGENTS.md instructions\n")
    {
        return 0;
    }
    let after = |part: &[u8]| Some(memmem::find(text.head, part)? + part.len());
    let start = after(SEPARATOR).or_else(|| after(b"<INSTRUCTIONS>\n")).unwrap_or(0);
    let project = &text.head[start..];
    match memmem::find(project, SKILLS) {
        Some(end) => end as u64,
        None => text.bytes - start as u64,
    }
}

/// Returns the skill in a text that starts `<skill><name>...</name><path>...</path>`.
pub fn skill(text: &[u8]) -> Option<Action> {
    let (name, rest) = element(text.trim_ascii_start().strip_prefix(b"<skill>")?, b"<name>")?;
    let path = rest.strip_prefix(b"</name>").and_then(|rest| element(rest, b"<path>"));
    Some(Action::Named {
        origin: [b"skill ", name].concat(),
        preview: Some(name.into()),
        path: path.map(|(path, _)| path.into()),
    })
}

/// Returns the text between `tag` and the next tag, and the rest from that tag on.
fn element<'a>(text: &'a [u8], tag: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let inside = text.trim_ascii_start().strip_prefix(tag)?;
    Some(inside.split_at(memchr::memchr(b'<', inside)?))
}
