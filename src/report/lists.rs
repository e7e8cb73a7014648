//! The ranked lists: items, calls, and what went wrong.

use jiff::SignedDuration;

use super::columns::clip;
use super::document::{Block, Row, Table};
use super::figures::{dollars, minute, percent, ratio, short};
use super::names;
use super::view::View;
use crate::model::{Named, Status};
use crate::redact::{self, Printable};
use crate::sum::{CallEntry, Listed, ToolEntry};

/// A tool that has had no result for longer than this is no longer waited for.
const MAX_WAIT: SignedDuration = SignedDuration::from_hours(24);

/// Over several threads, single items say less than origins and files do.
pub fn costliest_items(view: &View) -> Option<Block> {
    let highlights = &view.survey.highlights;
    let items = if view.has_several_threads() { Vec::new() } else { highlights.costliest_items() };
    let bound = if highlights.items_are_lower_bounds && highlights.calls > 1 { "≥" } else { "" };
    let rows = items.iter().map(|it| {
        let (times, total) = (short(it.times_sent), short(it.carried_tokens()));
        let share =
            view.total().input.and_then(|input| ratio(it.carried_tokens(), input)).map(percent);
        let sizes =
            [short(it.tokens), format!("{bound}{times}"), format!("{bound}{total}")].map(Some);
        Row::new(
            names::carried(it),
            sizes.into_iter().chain([share, Some(it.item.line.to_string())]),
        )
    });
    let place = lines_of(view, items.iter().map(|it| &it.file));
    Table::new(["Costliest items (estimated)", "tokens", "sent", "total", "of input", "line"], rows)
        .noting(place)
        .into_block()
}

/// Bytes only stand in for tokens, so this is left out where any tokens have been traced.
pub fn largest_items(view: &View) -> Option<Block> {
    let items = &view.survey.highlights.largest_items;
    let is_traced = view.survey.items.groups.iter().any(|group| group.values[0].is_some());
    let rows = items.iter().filter(|_| !is_traced).map(|Listed { what, call, .. }| {
        Row::new(
            names::item(what),
            [short(what.bytes), call.to_string(), what.line.to_string()].map(Some),
        )
    });
    let place = lines_of(view, items.iter().map(|it| &it.file));
    Table::new(["Largest items (tokens unknown)", "bytes", "call", "line"], rows)
        .noting(place)
        .into_block()
}

/// Says once where the line numbers of a list lead, unless the title has.
fn lines_of<'a>(view: &View, files: impl Iterator<Item = &'a Option<Printable>>) -> Option<String> {
    let mut files: Vec<_> = files.flatten().collect();
    files.dedup();
    match files[..] {
        [only] if redact::tilde(only.as_str()) == view.occasion.title => None,
        [only] => Some(format!("Lines are those of {}", names::file(only))),
        [first, ..] => Some(format!("The first is in {}", names::file(first))),
        [] => None,
    }
}

/// Of one thread, or of calls that no thread id links into tasks.
pub fn costliest_calls(view: &View) -> Option<Block> {
    let highlights = &view.survey.highlights;
    let has_more_to_say =
        |it: &Listed<CallEntry>| it.what.workspace_bytes.is_some() || !it.what.labels.is_empty();
    let is_shown = !view.has_several_threads()
        && (highlights.calls > 1 || highlights.costliest_calls.iter().any(has_more_to_say));
    let rows = highlights.costliest_calls.iter().filter(|_| is_shown).map(|call| {
        let CallEntry { figures, prompt_bytes, workspace_bytes, .. } = &call.what;
        let tokens = [
            figures.input,
            figures.output,
            figures.requests,
            prompt_bytes.map(Into::into),
            *workspace_bytes,
        ];
        Row::new(
            call_name(call),
            [figures.cost.map(dollars)].into_iter().chain(tokens.map(|it| it.map(short))),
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

fn call_name(Listed { what, call, .. }: &Listed<CallEntry>) -> String {
    let status = (what.status != Status::Completed).then(|| format!(" ({})", what.status.name()));
    format!("call {call}{}{}", status.unwrap_or_default(), names::labels(&what.labels))
}

/// The latest failures, and the tools that have no result.
pub fn troubles(view: &View) -> Option<Block> {
    let (highlights, occasion) = (&view.survey.highlights, view.occasion);
    let place = |file: &Option<Printable>| {
        let file = file.as_ref().filter(|_| view.has_several_threads());
        file.map(|file| format!(" in {}", names::file(file))).unwrap_or_default()
    };
    let failed = highlights.failed_calls.iter();
    let failed = failed
        .map(|it| format!("call {}{}{}", it.call, names::labels(&it.what.labels), place(&it.file)));
    let (mut waiting, mut unanswered) = (Vec::new(), Vec::new());
    for Listed { what: ToolEntry { item, status, since }, call, .. } in
        highlights.pending_tools.iter()
    {
        let is_recent = since.is_none_or(|since| occasion.now.duration_since(since) < MAX_WAIT);
        let since = since
            .map(|since| format!(", since {}", minute(since, &occasion.zone)))
            .unwrap_or_default();
        let entry = format!("{} (call {call}{since})", clip(&names::item(item), 40));
        if *status == Status::Open && is_recent {
            waiting.push(entry);
        } else if !view.has_several_threads() {
            unanswered.push(entry);
        }
    }
    let lists = [
        ("Failed", failed.collect()),
        ("Running or awaiting approval", waiting),
        ("Left unanswered", unanswered),
    ];
    let lists: Vec<_> = lists
        .into_iter()
        .filter(|it| !it.1.is_empty())
        .map(|(label, list)| (label.into(), list))
        .collect();
    (!lists.is_empty()).then_some(Block::Lists(lists))
}
