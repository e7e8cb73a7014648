//! The ranked lists: items, calls, and what went wrong.

use jiff::SignedDuration;

use super::columns::clip;
use super::document::{Block, List, Row, Table};
use super::figures::{minute, percent, ratio, short};
use super::material::Material;
use super::names;
use crate::model::{Named, Status};
use crate::redact::{self, Printable};
use crate::sum::{CallEntry, Listed, ToolEntry};

/// A tool that has had no result for longer than this is no longer waited for.
const MAX_WAIT: SignedDuration = SignedDuration::from_hours(24);

/// Over several threads, single items say less than origins and files do. An item's count is
/// that of its whole thread, so it would not agree with a selection.
pub fn costliest_items(material: &Material) -> Option<Block> {
    let highlights = &material.survey.highlights;
    let is_shown = !material.has_several_threads() && !material.page.is_selective;
    let mut items = highlights.costliest_items();
    items.truncate(if is_shown { material.rows } else { 0 });
    let bound = if highlights.items_are_lower_bounds && highlights.calls > 1 { "≥" } else { "" };
    let rows = items.iter().map(|it| {
        let (times, total) = (short(it.times_sent), short(it.carried_tokens()));
        let share =
            material.total().input.and_then(|input| ratio(it.carried_tokens(), input)).map(percent);
        let sizes =
            [short(it.tokens), format!("{bound}{times}"), format!("{bound}{total}")].map(Some);
        Row::new(
            names::carried(it),
            sizes.into_iter().chain([share, Some(it.item.line.to_string())]),
        )
    });
    let place = lines_of(material, items.iter().map(|it| &it.file));
    let bounds = "≥ marks a lower bound: a stored line lists only its own costliest items.";
    Table::new(["Costliest items (estimated)", "tokens", "sent", "total", "of input", "line"], rows)
        .noting((!bound.is_empty()).then(|| bounds.into()))
        .noting(place)
        .into_block()
}

/// Bytes only stand in for tokens, so this is left out where any tokens have been traced.
pub fn largest_items(material: &Material) -> Option<Block> {
    let items = &material.survey.highlights.largest_items;
    let is_traced = material.survey.items.groups.iter().any(|group| group.values[0].is_some());
    let rows = items.iter().filter(|_| !is_traced).take(material.rows).map(
        |Listed { what, call, .. }| {
            Row::new(
                names::item(what),
                [short(what.bytes), call.to_string(), what.line.to_string()].map(Some),
            )
        },
    );
    let place = lines_of(material, items.iter().map(|it| &it.file));
    Table::new(["Largest items (tokens unknown)", "bytes", "call", "line"], rows)
        .noting(place)
        .into_block()
}

/// Says once where the line numbers of a list lead, unless the title has.
fn lines_of<'a>(
    material: &Material,
    files: impl Iterator<Item = &'a Option<Printable>>,
) -> Option<String> {
    let mut files: Vec<_> = files.flatten().collect();
    files.dedup();
    match files[..] {
        [only] if redact::tilde(only.as_str()) == material.page.title => None,
        [only] => Some(format!("Lines are those of {}", names::last_name(only))),
        [first, ..] => Some(format!("The first is in {}", names::last_name(first))),
        [] => None,
    }
}

/// In place of the tasks: of one thread, or of calls that an application has described.
pub fn costliest_calls(material: &Material) -> Option<Block> {
    let highlights = &material.survey.highlights;
    let calls = || highlights.costliest_calls.iter();
    let is_described = calls().any(|it| it.what.workspace_bytes.is_some())
        || material.survey.labels.iter().any(|table| table.groups.len() > 1);
    let has_more_to_say = highlights.calls > 1 || calls().any(|it| !it.what.labels.is_empty());
    let is_shown = is_described || (has_more_to_say && !material.has_several_threads());
    let rows = calls().filter(|_| is_shown).take(material.rows).map(|call| {
        let CallEntry { figures, prompt_bytes, workspace_bytes, status, .. } = &call.what;
        let status = (*status != Status::Completed).then(|| format!("({}) ", status.name()));
        let tokens = [
            figures.input,
            figures.output,
            figures.requests,
            prompt_bytes.map(Into::into),
            *workspace_bytes,
        ];
        Row::new(
            status.unwrap_or_default() + &call_name(material, call),
            [material.dollars(figures.cost)].into_iter().chain(tokens.map(|it| it.map(short))),
        )
    });
    Table::new(
        [
            "Costliest calls",
            "cost",
            "input",
            "output",
            "requests",
            "prompt bytes",
            "workspace bytes",
        ],
        rows,
    )
    .into_block()
}

/// A number alone does not tell the calls of several threads apart.
fn call_name(material: &Material, Listed { what, call, thread, .. }: &Listed<CallEntry>) -> String {
    let thread =
        thread.as_ref().filter(|_| what.labels.is_empty() && material.has_several_threads());
    let thread = thread.map(|thread| format!(" of {thread}")).unwrap_or_default();
    format!("call {call}{}{thread}", names::labels(&what.labels))
}

/// The latest failures, and the tools that have no result.
pub fn troubles(material: &Material) -> Option<Block> {
    let (highlights, page) = (&material.survey.highlights, material.page);
    let failed = highlights.failed_calls.iter().map(|it| clip(&call_name(material, it), 54));
    let failures = highlights.by_status.get(&Status::Failed).copied().unwrap_or(0);
    let unlisted = failures.saturating_sub(failed.len() as u64);
    let (mut waiting, mut unanswered) = (Vec::new(), Vec::new());
    for Listed { what: ToolEntry { item, status, since }, call, .. } in
        highlights.pending_tools.iter()
    {
        let is_recent = since.is_none_or(|since| page.now.duration_since(since) < MAX_WAIT);
        let since = since.map(|since| format!("since {}", minute(since, &page.zone)));
        let entry = format!(
            "{} ({})",
            clip(&names::item(item), 32),
            since.unwrap_or(format!("call {call}"))
        );
        if *status == Status::Open && is_recent {
            waiting.push(entry);
        } else if !material.has_several_threads() {
            unanswered.push(entry);
        }
    }
    let tools = |label, mut entries: Vec<String>| {
        let unlisted = entries.drain(page.top.min(entries.len())..).len() as u64;
        List { unlisted, ..List::new(label, entries) }
    };
    Block::lists([
        List { unlisted, ..List::new("Failed", failed.collect()) },
        tools("Running or awaiting approval", waiting),
        tools("Left unanswered", unanswered),
    ])
}
