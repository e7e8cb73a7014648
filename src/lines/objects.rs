//! The call line, the snapshot line and the objects within them. Each field is named once, for both
//! writing and reading. Unknown is `null`, never 0.

use super::read::{self, MAX_ENTRIES, Parse};
use super::write::{Fields, List, Map, Object, Value};
use crate::json::{Result, Scanner, ShortText};
use crate::model::{
    ByCategory, Call, Carried, Category, Context, Counter, Delegate, Delegated, File, Folder,
    ItemSummary, MAX_PENDING, MissCause, Misses, Named, Pending, Remedy, Role, Snapshot, Source,
    Status, Tally, Tokens, Usage, UsageBasis, Workspace,
};

/// The fields of an object, which may be written among those of another.
pub trait Members {
    fn write_members(&self, object: &mut Object);

    /// Reads the value of `key` if it is one of the fields.
    fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<bool>;
}

/// Implements [`Members`], [`Value`] and [`Parse`] for each type from its fields, each of which is
///
/// - `always`, or `if_some`: written from a place and read into it;
/// - `derived`: only written;
/// - `custom`: written from one expression, and read by another;
/// - `among`: the fields of the object in a place.
macro_rules! objects {
    ($($type:ty: |$it:ident| { $($how:ident $key:literal: $from:expr $(=> $read:expr)?,)* })*) => {$(
        impl Members for $type {
            #[inline(always)]
            fn write_members(&self, object: &mut Object) {
                let $it = self;
                $(objects!(@write $how object $key $from);)*
            }

            fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<bool> {
                let $it = self;
                Ok($(objects!(@read $how key json $key $from $(=> $read)?))||*)
            }
        }

        impl Value for $type {
            fn write(&self, out: &mut Vec<u8>) {
                Object::write(out, |object| self.write_members(object));
            }
        }

        impl Parse for $type {
            fn parse(json: &mut Scanner) -> Result<Option<Self>> {
                json.fields(Self::default(), |it, key, json| {
                    if it.read_member(key, json)? { Ok(()) } else { json.skip() }
                })
            }
        }
    )*};
    (@write if_some $object:ident $key:literal $from:expr) => { $object.field_if($key, &$from) };
    (@write among $object:ident $key:literal $from:expr) => { $from.write_members($object) };
    (@write $how:ident $object:ident $key:literal $from:expr) => { $object.field($key, &$from) };
    (@read derived $($rest:tt)*) => { false };
    (@read among $found:ident $json:ident $key:literal $from:expr) => {
        $from.read_member($found, $json)?
    };
    (@read custom $found:ident $json:ident $key:literal $from:expr => $read:expr) => {
        $found == $key.as_bytes() && read_with($json, $read)?
    };
    (@read $how:ident $found:ident $json:ident $key:literal $from:expr) => {
        $found == $key.as_bytes() && read_with($json, |json| $from.replace_from(json))?
    };
}

fn read_with(json: &mut Scanner, read: impl FnOnce(&mut Scanner) -> Result<()>) -> Result<bool> {
    read(json).map(|()| true)
}

objects! {
    Call: |call| {
        always "call": call.number,
        always "source": call.scope.source,
        always "file": call.scope.file,
        always "labels": call.scope.labels,
        always "thread_id": call.scope.thread_id,
        always "turn_id": call.turn_id,
        always "project": call.scope.project,
        always "role": call.scope.role,
        always "task_id": call.scope.task_id,
        always "model": call.scope.model,
        always "effort": call.scope.effort,
        always "service_tier": call.scope.service_tier,
        always "started_at": call.started_at,
        always "ended_at": call.ended_at,
        always "recorded_at": call.recorded_at,
        always "status": call.status,
        always "input_text_bytes": call.input_text_bytes,
        always "output_schema_bytes": call.output_schema_bytes,
        always "workspace": call.workspace,
        always "usage": call.usage,
        always "usage_basis": call.usage_basis,
        custom "sdk_usage": call.sdk_usage.as_ref().map(as_reported) => |it| call.sdk_usage.replace_from(it),
        always "requests": call.requests,
        always "cost_usd": call.cost,
        always "delegated": call.delegated,
        among "": call.tally,
        custom "pending_tool_calls": pending(&call.pending, Some(call.status)) => |it| read_pending(call, it),
        always "context": call.context,
        always "cache": call.cache,
        always "skipped_lines": call.skipped_lines,
    }
    Snapshot: |snapshot| {
        always "labels": snapshot.labels,
        always "recorded_at": snapshot.recorded_at,
        always "input_text_bytes": snapshot.input_text_bytes,
        always "output_schema_bytes": snapshot.output_schema_bytes,
        always "workspace": snapshot.workspace,
    }
    Usage: |usage| {
        custom "input_tokens": usage.get(Counter::Input) => counter(usage, Counter::Input),
        custom "cached_input_tokens": usage.get(Counter::Cached) => counter(usage, Counter::Cached),
        derived "uncached_input_tokens": usage.uncached(),
        custom "cache_write_input_tokens": usage.get(Counter::CacheWrite) => counter(usage, Counter::CacheWrite),
        custom "output_tokens": usage.get(Counter::Output) => counter(usage, Counter::Output),
        custom "reasoning_output_tokens": usage.get(Counter::Reasoning) => counter(usage, Counter::Reasoning),
    }
    Delegated: |delegated| {
        always "threads": delegated.threads,
        always "usage": delegated.usage,
        always "cost_usd": delegated.cost,
        always "parts": delegated.parts,
    }
    Delegate: |part| {
        always "thread_id": part.thread_id,
        always "role": part.role,
        always "model": part.model,
        always "usage": part.usage,
        always "requests": part.requests,
        always "cost_usd": part.cost,
    }
    Tally: |tally| {
        custom "item_counts": Map(|| tally.counts.iter().map(|(kind, n)| (kind, n))) => |it| item_counts(tally, it),
        always "command_output_bytes": tally.command_output_bytes,
        always "agent_message_bytes": tally.agent_message_bytes,
        always "web_search_query_bytes": tally.web_search_query_bytes,
        always "serialized_item_bytes": tally.serialized_item_bytes,
        always "top_items": tally.largest,
    }
    ItemSummary: |item| {
        always "type": item.kind,
        if_some "id": item.id,
        if_some "name": item.name,
        always "line": item.line,
        always "bytes": item.bytes,
        if_some "output_bytes": item.output_bytes,
        if_some "exit_code": item.exit_code,
        if_some "preview": item.preview,
    }
    Pending: |tool| {
        always "type": tool.item.kind,
        if_some "id": tool.item.id,
        always "line": tool.item.line,
        if_some "preview": tool.item.preview,
        always "since": tool.since,
    }
    Context: |context| {
        always "file": context.file,
        always "window_tokens": context.window_tokens,
        always "first_tokens": context.first_tokens,
        derived "last_tokens": context.held.total(),
        always "peak_tokens": context.peak_tokens,
        always "compactions": context.compactions,
        always "held_tokens": context.held,
        always "carried_tokens": context.carried,
        always "top": context.top,
    }
    Carried: |carried| {
        always "type": carried.item.kind,
        always "category": carried.category,
        if_some "id": carried.item.id,
        if_some "name": carried.item.name,
        if_some "file": carried.file,
        always "line": carried.item.line,
        always "tokens": carried.tokens,
        always "times_sent": carried.times_sent,
        derived "carried_tokens": carried.carried_tokens(),
        if_some "preview": carried.item.preview,
        if_some "origin": carried.origin,
        if_some "path": carried.path,
    }
    Misses: |misses| {
        always "misses": misses.count,
        always "missed_tokens": misses.tokens,
    }
    Workspace: |workspace| {
        always "input": workspace.input,
        always "prompt": workspace.prompt,
    }
    Folder: |folder| {
        always "files": folder.files,
        always "bytes": folder.bytes,
        always "largest": folder.largest,
    }
    File: |file| {
        always "path": file.path,
        always "bytes": file.bytes,
    }
}

/// Implements [`Value`] and [`Parse`] for each enumeration as its values' names.
macro_rules! by_name {
    ($($type:ty),*) => {$(
        impl Value for $type {
            fn write(&self, out: &mut Vec<u8>) {
                self.name().write(out);
            }
        }

        impl Parse for $type {
            fn parse(json: &mut Scanner) -> Result<Option<Self>> {
                Ok(json.short_text()?.and_then(|name| Self::from_name(&name)))
            }
        }
    )*};
}

by_name!(Category, MissCause, Remedy, Role, Source, Status, UsageBasis);

impl Value for ByCategory {
    fn write(&self, out: &mut Vec<u8>) {
        Map(|| self.iter()).write(out);
    }
}

/// The SDK's own counters, with nothing derived from them.
fn as_reported(usage: &Usage) -> impl Value {
    Fields(|object| {
        object.field("input_tokens", usage.get(Counter::Input));
        object.field("cached_input_tokens", usage.get(Counter::Cached));
        object.field("cache_write_input_tokens", usage.get(Counter::CacheWrite));
        object.field("output_tokens", usage.get(Counter::Output));
        object.field("reasoning_output_tokens", usage.get(Counter::Reasoning));
    })
}

/// Codex writes a tool call before any approval dialog opens, and nothing while it waits. So no
/// trace can tell a running tool from one that awaits approval.
pub fn pending(tools: &[Pending], status: Option<Status>) -> impl Value {
    let state =
        if status == Some(Status::Open) { "running_or_awaiting_approval" } else { "unanswered" };
    List(move || {
        tools.iter().map(move |tool| {
            Fields(move |entry| {
                tool.write_members(entry);
                entry.field("state", state);
            })
        })
    })
}

fn read_pending(call: &mut Call, json: &mut Scanner) -> Result<()> {
    call.pending = json.list(MAX_PENDING, Pending::parse)?.into_iter().flatten().collect();
    Ok(())
}

fn counter(usage: &mut Usage, counter: Counter) -> impl FnOnce(&mut Scanner) -> Result<()> {
    move |json| Tokens::parse(json).map(|count| usage.set(counter, count.filter(|&it| it >= 0)))
}

fn item_counts(tally: &mut Tally, json: &mut Scanner) -> Result<()> {
    for (name, count) in json.entries(MAX_ENTRIES, ShortText::MAX_BYTES, u64::parse)? {
        tally.count(&read::item_type(&name), count.unwrap_or(0));
    }
    Ok(())
}
