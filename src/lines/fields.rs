//! The fields of the lines about calls, requests, items and threads, in order. A figure that is
//! unknown is `null`, never 0.
//!
//! A few rarely written objects are not listed here. Their fields are exactly those of a type in
//! `model/`, so that type derives `Serialize` instead.

use serde::{Serialize, Serializer};

use super::write::{Line, List, Map, Nested, Object, Value, entries};
use crate::model::{
    ByCategory, Call, Carried, Context, Counter, FileStats, ItemLine, ItemSummary, Misses, Money,
    Pending, Reading, Request, Scope, Snapshot, Source, Status, Tally, Thread, Usage,
};
use crate::sum::LiveThread;

impl Line for Call {
    const KIND: &str = "call";
}

impl Object for Call {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out, "call" => self.number);
        thread_fields(&self.scope, out);
        entries!(out, "turn_id" => self.turn_id);
        task_fields(&self.scope, out);
        model_fields(&self.scope, out);
        entries!(out,
            "started_at" => self.started_at,
            "ended_at" => self.ended_at,
            "recorded_at" => self.recorded_at,
            "status" => self.status,
            "error" => self.error,
            "input_text_bytes" => self.input_text_bytes,
            "output_schema_bytes" => self.output_schema_bytes,
            "workspace" => self.workspace,
            "usage" => self.spend.usage,
            "usage_basis" => self.usage_basis,
            "sdk_usage" => self.sdk_usage.as_ref().map(|usage| Map(counters(usage, false))),
            "requests" => self.spend.requests,
            "cost_usd" => self.spend.cost,
            "delegated" => self.delegated,
            "total_cost_usd" => self.total_cost(),
        );
        self.tally.fields(out);
        entries!(out,
            "pending_tool_calls" => pending(&self.pending, Some(self.status)),
            "context" => self.context.as_deref().map(Nested),
            "cache" => self.cache.map(Nested),
            "repository" => self.scope.repository,
            "branch" => self.scope.branch,
            "plan" => self.scope.plan,
            "quota" => quota(&self.quota),
            "skipped_lines" => self.skipped_lines,
        );
    }
}

impl Line for Snapshot {
    const KIND: &str = "snapshot";
}

impl Object for Snapshot {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out,
            "labels" => Map(self.labels.iter()),
            "recorded_at" => self.recorded_at,
            "input_text_bytes" => self.input_text_bytes,
            "output_schema_bytes" => self.output_schema_bytes,
            "workspace" => self.workspace,
        );
    }
}

impl Line for Request {
    const KIND: &str = "request";
}

impl Object for Request {
    fn fields(&self, out: &mut Vec<u8>) {
        thread_fields(&self.run.scope, out);
        entries!(out, "call" => self.call, "request" => self.number);
        entries!(out, "line" => self.line, "at" => self.at);
        task_fields(&self.run.scope, out);
        model_fields(&self.run.scope, out);
        let missed_tokens = self.miss.map_or(0, |miss| miss.tokens);
        entries!(out,
            "usage" => self.usage,
            "cost_usd" => self.cost,
            "added_tokens" => self.added_tokens,
            "missed_tokens" => self.knows_miss.then_some(missed_tokens),
            "miss_cause" => self.miss.map(|miss| miss.cause),
            "held_tokens" => self.held,
        );
    }
}

impl Line for ItemLine {
    const KIND: &str = "item";
}

impl Object for ItemLine {
    fn fields(&self, out: &mut Vec<u8>) {
        thread_fields(&self.scope, out);
        entries!(out, "call" => self.call);
        self.item.fields(out);
        entries!(out, "origin" => self.origin, "path" => self.path);
        if self.scope.source == Some(Source::Rollout) {
            entries!(out,
                "category" => self.category,
                "tokens" => self.cost.tokens(),
                "times_sent" => self.cost.times_sent(),
                "carried_tokens" => self.cost.carried_tokens(),
            );
        }
        entries!(out, "cost_usd" => self.cost.money.known());
    }
}

impl Line for Thread {
    const KIND: &str = "thread";
}

impl Object for Thread {
    fn fields(&self, out: &mut Vec<u8>) {
        let rollout = self.rollout.as_deref();
        thread_fields(&self.scope, out);
        task_fields(&self.scope, out);
        entries!(out,
            "cli_version" => rollout.map(|it| &it.cli_version),
            "originator" => rollout.map(|it| &it.originator),
            "parent_thread_id" => rollout.map(|it| &it.parent_thread_id),
            "calls" => self.calls,
            "inherited_calls" => rollout.map(|it| it.inherited_calls),
            "status" => self.status,
            "started_at" => self.started_at,
            "ended_at" => self.ended_at,
            "input_text_bytes" => self.input_text_bytes,
            "output_schema_bytes" => self.output_schema_bytes,
            "usage" => self.spend.usage,
            "requests" => self.spend.requests,
            "cost_usd" => self.spend.cost,
        );
        self.tally.fields(out);
        entries!(out,
            "pending_tool_calls" => pending(&self.pending, self.status),
            "context" => rollout.and_then(|it| it.context.as_deref()).map(Nested),
            "cache" => self.cache().map(Nested),
            "repository" => self.scope.repository,
            "branch" => self.scope.branch,
            "plan" => self.scope.plan,
            "quota" => quota(&self.quota),
            "file_stats" => Nested(&self.file_stats),
        );
    }
}

impl Line for LiveThread {
    const KIND: &str = "now";
}

impl Object for LiveThread {
    fn fields(&self, out: &mut Vec<u8>) {
        let call = self.call.as_deref();
        let request = self.request.as_deref();
        let no_scope = Scope::default();
        let scope = call.map_or(&no_scope, |call| &call.scope);
        let [warm, cold] = self.next_cost().map_or([None; 2], |costs| costs.map(Some));
        let quota = self.quota.as_ref().map(|readings| {
            List(readings.iter().map(|reading| Nested((reading, self.quota_left(reading)))))
        });
        let held = self.rollout.iter().flat_map(|rollout| &rollout.held);
        thread_fields(scope, out);
        task_fields(scope, out);
        model_fields(scope, out);
        entries!(out,
            "call" => call.map(|it| it.number),
            "status" => call.map(|it| it.status),
            "request" => request.map(|it| it.number),
            "at" => request.map(|it| &it.at),
            "cost_usd" => self.own.cost,
            "total_cost_usd" => self.total_cost(),
            "context_tokens" => request.map(|it| it.usage[Counter::Input]),
            "window_tokens" => self.window_tokens(),
            "counted_tokens" => self.counted_tokens(),
            "compaction_tokens" => self.compaction_point(),
            "next_input_tokens" => self.next_input(),
            "next_cached_cost_usd" => warm,
            "next_uncached_cost_usd" => cold,
            "held_tokens" => request.map(|it| &it.held),
            "top" => List(held.map(Nested)),
            "pending_tool_calls" => pending(call.map_or(&[], |it| &it.pending), call.map(|it| it.status)),
            "plan" => scope.plan,
            "quota" => quota,
        );
    }
}

fn quota(readings: &Option<Vec<Reading>>) -> impl Value {
    readings.as_ref().map(|readings| List(readings.iter().map(Nested)))
}

impl Object for Reading {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out,
            "limit" => self.limit,
            "window_minutes" => self.window_minutes,
            "used_percent" => self.used_percent,
            "resets_at" => self.resets_at,
        );
    }
}

/// Writes a quota reading, followed by the estimated dollar value of the quota that is left.
impl Object for (&Reading, Option<Money>) {
    fn fields(&self, out: &mut Vec<u8>) {
        let (reading, left) = self;
        reading.fields(out);
        entries!(out, "left_usd" => left);
    }
}

fn thread_fields(scope: &Scope, out: &mut Vec<u8>) {
    entries!(out,
        "source" => scope.source,
        "file" => scope.file,
        "labels" => Map(scope.labels.iter()),
        "thread_id" => scope.thread_id,
    );
}

fn task_fields(scope: &Scope, out: &mut Vec<u8>) {
    entries!(out, "project" => scope.project, "role" => scope.role, "task_id" => scope.task_id);
}

fn model_fields(scope: &Scope, out: &mut Vec<u8>) {
    entries!(out,
        "model" => scope.model,
        "effort" => scope.effort,
        "service_tier" => scope.service_tier,
    );
}

impl Object for Tally {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out,
            "item_counts" => Map(self.counts.iter().map(|(kind, count)| (kind, count))),
            "command_output_bytes" => self.command_output_bytes,
            "agent_message_bytes" => self.agent_message_bytes,
            "web_search_query_bytes" => self.web_search_query_bytes,
            "serialized_item_bytes" => self.serialized_item_bytes,
            "top_items" => List(self.largest.iter().map(Nested)),
        );
    }
}

impl Object for ItemSummary {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out,
            "type" => self.kind,
            "id" if_known => self.id,
            "name" if_known => self.name,
            "line" => self.line,
            "bytes" => self.bytes,
            "output_bytes" if_known => self.output_bytes,
            "exit_code" if_known => self.exit_code,
            "preview" if_known => self.preview,
        );
    }
}

/// Lists the tool calls that have no result yet. In an open call, their state is
/// `running_or_awaiting_approval`, because a trace cannot tell the two apart: Codex writes the tool
/// call before it asks for approval, and writes nothing while it waits.
fn pending(tools: &[Pending], status: Option<Status>) -> impl Value {
    let is_open = status == Some(Status::Open);
    let state = if is_open { "running_or_awaiting_approval" } else { "unanswered" };
    List(tools.iter().map(move |tool| Nested((tool, state))))
}

impl Object for (&Pending, &'static str) {
    fn fields(&self, out: &mut Vec<u8>) {
        let (Pending { item, since }, state) = self;
        entries!(out,
            "type" => item.kind,
            "id" if_known => item.id,
            "line" => item.line,
            "preview" if_known => item.preview,
            "since" => since,
            "state" => state,
        );
    }
}

impl Object for Context {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out,
            "file" => self.file,
            "window_tokens" => self.window_tokens,
            "first_tokens" => self.first_tokens,
            "last_tokens" => self.held.total(),
            "peak_tokens" => self.peak_tokens,
            "compactions" => self.compactions,
            "held_tokens" => self.held,
            "carried_tokens" => self.carried,
            "top" => List(self.top.iter().map(Nested)),
        );
    }
}

impl Object for Carried {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out,
            "type" => self.item.kind,
            "category" => self.category,
            "id" if_known => self.item.id,
            "name" if_known => self.item.name,
            "file" if_known => self.file,
            "line" => self.item.line,
            "tokens" => self.tokens,
            "times_sent" => self.times_sent,
            "carried_tokens" => self.carried_tokens(),
            "preview" if_known => self.item.preview,
            "origin" if_known => self.origin,
            "path" if_known => self.path,
        );
    }
}

impl Object for FileStats {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out,
            "bytes" => self.total.bytes,
            "lines" => self.total.lines,
            "longest_line_bytes" => self.total.longest_line_bytes,
            "image_bytes" => self.total.watched_bytes,
            "by_record" => Map(self.by_record.iter()),
        );
    }
}

impl Object for Misses {
    fn fields(&self, out: &mut Vec<u8>) {
        entries!(out, "misses" => self.count, "missed_tokens" => self.tokens);
    }
}

impl Value for ByCategory {
    fn write(&self, out: &mut Vec<u8>) {
        Map(self.iter()).write(out);
    }
}

impl Value for Usage {
    fn write(&self, out: &mut Vec<u8>) {
        Map(counters(self, true)).write(out);
    }
}

impl Serialize for Usage {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(counters(self, true))
    }
}

/// Returns the name and value of each counter in `usage`. `with_uncached` adds the uncached input
/// tokens, which ctxtrace derives. They are left out of `sdk_usage`, which holds only the SDK's
/// figures.
fn counters(
    usage: &Usage,
    with_uncached: bool,
) -> impl Iterator<Item = (&'static str, Option<i128>)> + Clone {
    const UNCACHED: &str = "uncached_input_tokens";
    let all = [
        ("input_tokens", usage.get(Counter::Input)),
        ("cached_input_tokens", usage.get(Counter::Cached)),
        (UNCACHED, usage.uncached()),
        ("cache_write_input_tokens", usage.get(Counter::CacheWrite)),
        ("output_tokens", usage.get(Counter::Output)),
        ("reasoning_output_tokens", usage.get(Counter::Reasoning)),
    ];
    all.into_iter().filter(move |(name, _)| with_uncached || *name != UNCACHED)
}
