//! Each kind of line. Those that are read again have their fields in [`super::objects`].

use super::objects::{self, Members};
use super::write::{Fields, Map, Object, Value};
use crate::model::{
    Call, Difference, Figures, FileStats, Group, ItemLine, Key, Request, Saving, Scope, Snapshot,
    Source, Thread,
};
use crate::redact::Printable;

/// Fields may be added within a version. None is removed, and none changes its meaning.
pub const FORMAT_VERSION: u64 = 1;

pub trait Line {
    /// Appends the line, with its line end.
    fn write_line(&self, out: &mut Vec<u8>);
}

/// A group or a difference, with the keys that its values belong to.
pub struct Keyed<'a, T>(pub &'a [Key], pub &'a T);

/// Implements [`Line`] for each type as a line of that kind with the given fields.
macro_rules! lines {
    ($($kind:literal for $type:ty: |$value:pat_param, $line:ident| $fields:block)*) => {$(
        impl Line for $type {
            fn write_line(&self, out: &mut Vec<u8>) {
                let $value = self;
                Object::write(out, |$line| {
                    $line.field("v", FORMAT_VERSION);
                    $line.field("kind", $kind);
                    $fields
                });
                out.push(b'\n');
            }
        }
    )*};
}

lines! {
    "call" for Call: |call, line| { call.write_members(line) }
    "snapshot" for Snapshot: |snapshot, line| { snapshot.write_members(line) }
    "request" for Request: |request, line| {
        let scope = &request.run.scope;
        whose(line, scope);
        line.field("call", request.call);
        line.field("request", request.number);
        line.field("line", request.line);
        line.field("at", &request.at);
        task(line, scope);
        line.field("model", &scope.model);
        line.field("effort", &scope.effort);
        line.field("service_tier", &scope.service_tier);
        line.field("usage", request.usage);
        line.field("cost_usd", request.cost);
        line.field("added_tokens", request.added_tokens);
        let missed = request.miss.map_or(0, |miss| miss.tokens);
        line.field("missed_tokens", request.knows_miss.then_some(missed));
        line.field("miss_cause", request.miss.map(|miss| miss.cause));
        line.field("held_tokens", request.held);
    }
    "item" for ItemLine: |item, line| {
        whose(line, &item.scope);
        line.field("call", item.call);
        item.item.write_members(line);
        line.field("origin", &item.origin);
        line.field("path", &item.path);
        if item.scope.source == Some(Source::Rollout) {
            line.field("category", item.category);
            line.field("tokens", item.cost.tokens());
            line.field("times_sent", item.cost.times_sent());
            line.field("carried_tokens", item.cost.carried_tokens());
        }
        line.field("cost_usd", item.cost.money.known());
    }
    "thread" for Thread: |thread, line| {
        let rollout = thread.rollout.as_deref();
        whose(line, &thread.scope);
        task(line, &thread.scope);
        line.field("cli_version", rollout.map(|it| &it.cli_version));
        line.field("originator", rollout.map(|it| &it.originator));
        line.field("parent_thread_id", rollout.map(|it| &it.parent_thread_id));
        line.field("calls", thread.calls);
        line.field("inherited_calls", rollout.map(|it| it.inherited_calls));
        line.field("status", thread.status);
        line.field("started_at", &thread.started_at);
        line.field("ended_at", &thread.ended_at);
        line.field("input_text_bytes", thread.input_text_bytes);
        line.field("output_schema_bytes", thread.output_schema_bytes);
        line.field("usage", thread.usage);
        line.field("requests", thread.requests);
        line.field("cost_usd", thread.cost.known());
        thread.tally.write_members(line);
        line.field("pending_tool_calls", objects::pending(&thread.pending, thread.status));
        line.field("context", rollout.map(|it| &it.context));
        line.field("cache", thread.cache());
        line.field("file_stats", file_stats(&thread.file_stats));
    }
    "group" for Keyed<'_, Group>: |Keyed(keys, Group { values, figures }), line| {
        line.field("group", group(keys, values));
        line.field("cost_usd", figures.cost);
        line.field("input_tokens", figures.input);
        line.field("cached_input_tokens", figures.cached);
        line.field("output_tokens", figures.output);
        line.field("requests", figures.requests);
        line.field("items", figures.items);
        line.field("unpriced_tokens", figures.unpriced_tokens);
        line.field("calls_without_usage", figures.calls_without_usage);
    }
    "saving" for Saving: |saving, line| {
        line.field("change", saving.remedy);
        line.field("value", &saving.value);
        line.field("input_tokens", saving.input);
        line.field("cost_usd", saving.cost);
        line.field("share", saving.share.map(|share| (share * 1e6).round() / 1e6));
        line.field("largest", &saving.largest);
    }
    "diff" for Keyed<'_, Difference>: |Keyed(keys, difference), line| {
        let [old, new] = difference.sides();
        line.field("group", group(keys, &difference.values));
        line.field("old", side(old));
        line.field("new", side(new));
        line.field("change", Fields(|change| {
            change.field("input_tokens", difference.input_change());
            change.field("output_tokens", difference.output_change());
            change.field("cost_usd", difference.cost_change());
        }));
    }
}

fn whose(line: &mut Object, scope: &Scope) {
    line.field("source", scope.source);
    line.field("file", &scope.file);
    line.field("labels", &scope.labels);
    line.field("thread_id", &scope.thread_id);
}

fn task(line: &mut Object, scope: &Scope) {
    line.field("project", &scope.project);
    line.field("role", scope.role);
    line.field("task_id", &scope.task_id);
}

fn file_stats(stats: &FileStats) -> impl Value {
    Fields(|object| {
        object.field("bytes", stats.total.bytes);
        object.field("lines", stats.total.lines);
        object.field("longest_line_bytes", stats.total.longest_line_bytes);
        object.field("image_bytes", stats.total.watched_bytes);
        object.field("by_record", &stats.by_record);
    })
}

fn group(keys: &[Key], values: &[Option<Printable>]) -> impl Value {
    Map(move || keys.iter().map(Key::name).zip(values))
}

fn side(figures: Figures) -> impl Value {
    Fields(move |side| {
        side.field("input_tokens", figures.input);
        side.field("output_tokens", figures.output);
        side.field("cost_usd", figures.cost);
    })
}

/// A line that has been written before, less its line end.
pub struct Written<'a>(pub &'a [u8]);

impl Line for Written<'_> {
    fn write_line(&self, out: &mut Vec<u8>) {
        out.extend(self.0.iter().chain(b"\n"));
    }
}
