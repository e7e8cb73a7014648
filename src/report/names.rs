//! The names that a page shows for categories, items and the values of keys.

use super::columns::fit;
use crate::model::{Carried, Category, ItemSummary, ItemType};
use crate::redact::{self, Printable};

pub fn category(category: Category) -> &'static str {
    match category {
        Category::Baseline => "Codex's baseline",
        Category::Instructions => "instructions",
        Category::AgentsMd => "AGENTS.md",
        Category::Skills => "skills",
        Category::User => "prompts",
        Category::Assistant => "the model's output",
        Category::Reasoning => "reasoning",
        Category::CommandOutput => "command output",
        Category::ToolOutput => "tool output",
        Category::WebSearch => "web search",
        Category::Compaction => "compacted history",
        Category::Unexplained => "unexplained",
    }
}

/// Returns a name or a path in at most `room` columns.
pub fn brief(name: &str, room: usize) -> String {
    fit(&redact::tilde(name), room)
}

/// Returns the value of a key for display, with the home folder as `~`, or `(none)` if missing.
pub fn value(value: &Option<Printable>) -> String {
    value.as_ref().map_or("(none)".into(), |value| redact::tilde(value.as_str()).into())
}

/// Joins the first few of `count` entries, and says how many more there are.
pub fn list(first: impl IntoIterator<Item = String>, count: usize) -> String {
    let mut entries = Vec::from_iter(first);
    if count > entries.len() {
        entries.push(format!("and {} more", count - entries.len()));
    }
    entries.join(", ")
}

pub fn item(item: &ItemSummary) -> String {
    let kind = item.kind.as_str().replace('_', " ");
    match (&item.preview, &item.name) {
        (Some(_), _) if item.kind == ItemType::CommandExecution => value(&item.preview),
        (Some(_), _) => format!("{kind}: {}", value(&item.preview)),
        (None, Some(tool)) => tool.to_string(),
        (None, None) => kind,
    }
}

/// Returns the name of an item in the context: its preview if it is a command's output, and
/// otherwise its origin and file where those are known.
pub fn carried(it: &Carried) -> String {
    match (&it.origin, &it.path) {
        _ if it.category == Category::CommandOutput && it.item.preview.is_some() => item(&it.item),
        (Some(origin), Some(path)) if origin != path => format!("{origin} {path}"),
        (Some(origin), _) => origin.to_string(),
        (None, _) if it.category == Category::AgentsMd => category(it.category).into(),
        (None, _) => item(&it.item),
    }
}

/// Returns the name of a file or a project without its folder.
pub fn last_name(path: &Printable) -> &str {
    path.as_str().rsplit(['/', '\\']).next().unwrap_or_default()
}
