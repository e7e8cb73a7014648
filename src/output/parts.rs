//! The objects and lists within a line.

use super::writer::{Fields, List, Map, Object, Value};
use crate::account::context::{ByCategory, Carried, Context, Misses};
use crate::account::{FileStats, Named, Pending, Status, Tally, Tracked};
use crate::codex::{Counter, Usage};
use crate::snapshot::{File, Folder, Given, Workspace};

pub fn tally(line: &mut Object, tally: &Tally) {
    line.field("item_counts", Map(|| tally.counts.iter().map(|(kind, count)| (kind, count))));
    line.field("command_output_bytes", tally.command_output_bytes);
    line.field("agent_message_bytes", tally.agent_message_bytes);
    line.field("web_search_query_bytes", tally.web_search_query_bytes);
    line.field("serialized_item_bytes", tally.serialized_item_bytes);
    line.field(
        "top_items",
        List(|| tally.largest.iter().map(|top| Fields(|entry| item(entry, top)))),
    );
}

pub fn item(entry: &mut Object, item: &Tracked) {
    let size = item.size.get();
    entry.field("type", &item.kind);
    entry.field_if("id", item.id.as_ref());
    entry.field_if("name", item.name.as_ref());
    entry.field("line", size.line);
    entry.field("bytes", size.bytes);
    entry.field_if("output_bytes", size.output_bytes);
    entry.field_if("exit_code", size.exit_code);
    entry.field_if("preview", item.preview());
}

/// Codex writes a tool call before any approval dialog opens, and nothing while it waits. So no
/// trace can tell a running tool from one that awaits approval.
pub fn pending(tools: &[Pending], status: Option<Status>) -> impl Value {
    let state =
        if status == Some(Status::Open) { "running_or_awaiting_approval" } else { "unanswered" };
    List(move || {
        tools.iter().map(move |Pending { item, since }| {
            Fields(move |entry| {
                entry.field("type", &item.kind);
                entry.field_if("id", item.id.as_ref());
                entry.field("line", item.size.get().line);
                entry.field_if("preview", item.preview());
                entry.field("since", since);
                entry.field("state", state);
            })
        })
    })
}

/// The SDK's own counters, with nothing derived from them.
pub struct SdkUsage(pub Usage);

/// A context, and the input that it was found in.
pub struct ContextOf<'a>(pub &'a Context, pub &'a Option<Given>);

fn counters(object: &mut Object, usage: &Usage, with_uncached: bool) {
    object.field("input_tokens", usage.get(Counter::Input));
    object.field("cached_input_tokens", usage.get(Counter::Cached));
    object.field_if("uncached_input_tokens", with_uncached.then(|| usage.uncached()));
    object.field("cache_write_input_tokens", usage.get(Counter::CacheWrite));
    object.field("output_tokens", usage.get(Counter::Output));
    object.field("reasoning_output_tokens", usage.get(Counter::Reasoning));
}

/// Implements [`Value`] for each type as an object with the given fields.
macro_rules! objects {
    ($($type:ty: |$value:pat_param, $object:ident| $fields:block)*) => {$(
        impl Value for $type {
            fn write(&self, out: &mut Vec<u8>) {
                let $value = self;
                Object::write(out, |$object| $fields);
            }
        }
    )*};
}

objects! {
    Usage: |usage, object| { counters(object, usage, true) }
    SdkUsage: |SdkUsage(usage), object| { counters(object, usage, false) }
    ContextOf<'_>: |ContextOf(context, file), object| {
        object.field("file", context.file.as_ref().or(file.as_ref()));
        object.field("window_tokens", context.window_tokens);
        object.field("first_tokens", context.first_tokens);
        object.field("last_tokens", context.held.total());
        object.field("peak_tokens", context.peak_tokens);
        object.field("compactions", context.compactions);
        object.field("held_tokens", context.held);
        object.field("carried_tokens", context.carried);
        object.field("top", List(|| context.costliest.iter()));
    }
    Carried: |carried, object| {
        let item = &carried.item;
        object.field("type", &item.kind);
        object.field("category", carried.category);
        object.field_if("id", item.id.as_ref());
        object.field_if("name", item.name.as_ref());
        object.field("line", item.size.get().line);
        object.field("tokens", carried.tokens);
        object.field("times_sent", carried.times_sent);
        object.field("carried_tokens", carried.carried_tokens());
        object.field_if("preview", item.preview());
    }
    Misses: |misses, object| {
        object.field("misses", misses.count);
        object.field("missed_tokens", misses.tokens);
    }
    ByCategory: |tokens, object| {
        tokens.iter().for_each(|(category, tokens)| object.field(category.name(), tokens));
    }
    FileStats: |stats, object| {
        object.field("bytes", stats.total.bytes);
        object.field("lines", stats.total.lines);
        object.field("longest_line_bytes", stats.total.longest_line_bytes);
        object.field("image_bytes", stats.total.watched_bytes);
        object.field("by_record", Map(|| stats.by_record.iter()));
    }
    Workspace: |workspace, object| {
        object.field("input", &workspace.input);
        object.field("prompt", &workspace.prompt);
    }
    Folder: |folder, object| {
        object.field("files", folder.files);
        object.field("bytes", folder.bytes);
        object.field("largest", List(|| folder.largest.iter()));
    }
    File: |file, object| {
        object.field("path", &file.path);
        object.field("bytes", file.bytes);
    }
}
