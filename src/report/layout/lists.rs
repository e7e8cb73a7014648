//! The ranked lists: items, calls and threads.

use super::figures::{exact, minute, percent, short};
use super::page::{self, BELOW_WIDTH, Page, Row};
use super::{Layout, place};
use crate::account::{Named, Status};
use crate::codex::Outcome;
use crate::report::entries::{File, Item, Spender};
use crate::report::top::Top;

const SPENDER_HEADINGS: [&str; 7] =
    ["input", "uncached", "output", "requests", "calls", "prompt bytes", "workspace bytes"];

pub fn costliest_items(layout: &Layout, page: &mut Page) {
    let items = &layout.summary.costliest_items;
    let rows = items.iter().map(|costly| {
        let bound = if costly.is_lower_bound { "≥" } else { "" };
        let total = costly.carried_tokens();
        let cells = [
            Some(short(costly.tokens)),
            Some(format!("{bound}{}", short(costly.times_sent))),
            Some(format!("{bound}{}", short(total))),
            layout.share_of_input(total).map(percent),
            Some(costly.item.line.to_string()),
        ];
        (&costly.item, cells)
    });
    let headings = ["tokens", "sent", "total", "share", "line"];
    item_table(layout, "Costliest items (estimated)", headings, rows.collect(), page);
    if items.iter().any(|costly| costly.is_lower_bound) {
        page.line("  ≥ marks a lower bound: a call lists only its own costliest items.");
    }
}

/// Bytes only stand in for tokens, so this is left out where all known tokens have been traced.
pub fn largest_items(layout: &Layout, page: &mut Page) {
    if layout.input().is_some_and(|input| input > 0 && input == layout.totals.carried.total()) {
        return;
    }
    let rows = layout.summary.largest_items.iter().map(|large| {
        let cells = [short(large.bytes), large.call.to_string(), large.item.line.to_string()];
        (&large.item, cells.map(Some))
    });
    let title = "Largest items (tokens unknown)";
    item_table(layout, title, ["bytes", "call", "line"], rows.collect(), page);
}

pub fn pending_tools(layout: &Layout, page: &mut Page) {
    for (title, tools) in [
        ("Tools running or awaiting approval", &layout.summary.waiting_tools),
        ("Tools left unanswered", &layout.summary.unanswered_tools),
    ] {
        let rows = tools.iter().map(|tool| {
            let (call, line) = (tool.call.to_string(), tool.item.line.to_string());
            (&tool.item, [tool.since.and_then(minute), Some(call), Some(line)])
        });
        item_table(layout, &counted(title, tools), ["since", "call", "line"], rows.collect(), page);
        page.end_section();
    }
}

fn item_table<const N: usize>(
    layout: &Layout,
    title: &str,
    headings: [&str; N],
    rows: Vec<(&Item, [Option<String>; N])>,
    page: &mut Page,
) {
    let is_one_file = rows.len() > 1 && rows.iter().all(|row| row.0.file == rows[0].0.file);
    let has_lost_lines = rows.iter().any(|(item, _)| !item.file.is_trace);
    let rows = rows.into_iter().map(|(item, cells)| {
        let exact_place = place(item).filter(|_| !is_one_file);
        let below = elsewhere(layout, &item.file).map(|file| exact_place.unwrap_or(file));
        Row { name: item.name.clone(), cells, below }
    });
    page.table(title, headings, rows);
    if has_lost_lines {
        page.line("  Lines are those of the stream that the call was first read from.");
    }
}

/// The file's name, unless the title has given it.
fn elsewhere(layout: &Layout, file: &File) -> Option<String> {
    (*file.name != *layout.title).then(|| page::tail(&file.name, BELOW_WIDTH))
}

/// Threads where there are several files of them, and otherwise calls.
pub fn costliest_spenders(layout: &Layout, page: &mut Page) {
    let (summary, totals) = (layout.summary, layout.totals);
    if totals.inputs > 1 && totals.threads > 1 {
        let rows = summary.costliest_threads.iter().map(|thread| {
            let name = [thread.started.and_then(minute), Some(thread.labels.clone())];
            let name: Vec<_> = name.into_iter().flatten().filter(|it| !it.is_empty()).collect();
            let name = if name.is_empty() { "thread".into() } else { name.join(" ") };
            spender_row(layout, thread, name, [Some(short(thread.calls)), None, None])
        });
        page.table("Costliest threads", SPENDER_HEADINGS, rows);
    } else if totals.calls > 1 || summary.costliest_calls.first().is_some_and(adds_to_totals) {
        calls(layout, "Costliest calls", &summary.costliest_calls, page);
    }
}

fn adds_to_totals(call: &Spender) -> bool {
    !call.labels.is_empty() || call.prompt_bytes.is_some() || call.workspace_bytes.is_some()
}

pub fn failed_calls(layout: &Layout, page: &mut Page) {
    let failed = &layout.summary.failed_calls;
    calls(layout, &counted("Failed calls", failed), failed, page);
}

fn calls(layout: &Layout, title: &str, calls: &Top<Spender>, page: &mut Page) {
    let rows = calls.iter().map(|call| {
        let is_usual = call.status == Status::Ended(Outcome::Completed).name();
        let status = if is_usual { String::new() } else { format!(" ({})", call.status) };
        let name = format!("call {}{status} {}", call.calls, call.labels);
        let sizes = [None, call.prompt_bytes.map(short), call.workspace_bytes.map(short)];
        spender_row(layout, call, name.trim_end().into(), sizes)
    });
    page.table(title, SPENDER_HEADINGS, rows);
}

fn spender_row(layout: &Layout, it: &Spender, name: String, own: [Option<String>; 3]) -> Row<7> {
    let [input, uncached, output] = [it.input, it.uncached, it.output].map(|n| n.map(short));
    let [calls, prompt, workspace] = own;
    let cells = [input, uncached, output, it.requests.map(short), calls, prompt, workspace];
    let thread = it.rollout_thread.as_ref().filter(|_| layout.totals.threads > 1);
    let thread = thread.map(|id| format!("thread {}", id.as_str()));
    Row { name, cells, below: elsewhere(layout, &it.file).or(thread) }
}

/// A title that says so if the list is cut short.
fn counted<T: Ord>(title: &str, list: &Top<T>) -> String {
    match list.iter().count() as u64 {
        shown if shown < list.offered => format!("{title} ({shown} of {})", exact(list.offered)),
        _ => title.into(),
    }
}
