//! Text that Codex puts into messages on its own account, and how to know it.

use super::Origin::{self, *};

/// A kind of injected text.
pub struct Marker {
    /// How the text starts, in lower case.
    start: &'static str,
    /// Its name in `content_item_kinds`, where releases that write those have one.
    pub kind: &'static str,
}

const MARKERS: &[Marker] = &[
    marker("# agents.md instructions", "agents_md.instructions"),
    marker("<user_instructions>", "agents_md.instructions"),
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
    marker("another language model started", "compaction.summary"),
];

/// The kind of a developer or system message that has no marker.
pub const UNMARKED: &str = "developer.instructions";

const ORIGINS: &[(&str, Origin)] = &[
    ("user.", User),
    ("agents_md.", AgentsMd),
    ("skills.", Skills),
    ("host_skills.", Skills),
    ("multi_agent.subagent_notification", OtherAgent),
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

pub fn origin_of(kind: &[u8]) -> Origin {
    let known = ORIGINS.iter().find(|(prefix, _)| kind.starts_with(prefix.as_bytes()));
    known.map_or(Instructions, |&(_, origin)| origin)
}

/// The name in a text that starts `<skill><name>...</name>`.
pub fn skill_name(text: &[u8]) -> Option<&[u8]> {
    let name = text.trim_ascii_start().strip_prefix(b"<skill>")?;
    let name = name.trim_ascii_start().strip_prefix(b"<name>")?;
    Some(&name[..memchr::memchr(b'<', name)?])
}
