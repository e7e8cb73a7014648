//! Each kind of line, field by field. Unknown is `null`, never 0.

use super::parts::{self, ContextOf, SdkUsage};
use super::writer::{Map, Object};
use crate::account::context::Misses;
use crate::account::{Call, Finding, Request, Source, Thread, Tracked};
use crate::codex::{Counter, Name, Usage};
use crate::snapshot::{Given, Snapshot};

/// Fields may be added within a version. None is removed, and none changes its meaning.
const FORMAT_VERSION: u64 = 1;

/// What all lines of one input share.
pub struct Heading<'a> {
    pub file: Option<Given>,
    /// What the command line says of every call.
    pub defaults: &'a Snapshot,
}

impl Heading<'_> {
    /// Appends the line for `finding`, if it is of a kind that has one.
    pub fn write_line(&self, finding: &Finding, out: &mut Vec<u8>) {
        match finding {
            Finding::Call(call) => line(out, "call", |line| self.call(line, call)),
            Finding::Request(request) => line(out, "request", |line| self.request(line, request)),
            Finding::Item { source, thread_id, item } => {
                line(out, "item", |line| self.item(line, *source, thread_id, item))
            }
            Finding::Thread(thread) => line(out, "thread", |line| self.thread(line, thread)),
            Finding::CallLine { .. } | Finding::Warning { .. } => {}
        }
    }

    fn origin(
        &self,
        line: &mut Object,
        source: Option<Source>,
        snapshot: &Snapshot,
        thread_id: &Option<Name>,
    ) {
        line.field("source", source);
        line.field("file", &self.file);
        line.field("labels", Map(|| snapshot.labels.iter()));
        line.field("thread_id", thread_id);
    }

    fn call(&self, line: &mut Object, call: &Call) {
        line.field("call", call.number);
        self.origin(line, call.source, &call.snapshot, &call.thread_id);
        line.field("turn_id", &call.turn_id);
        line.field("model", &call.model);
        line.field("started_at", call.started_at);
        line.field("ended_at", call.ended_at);
        line.field("recorded_at", call.snapshot.recorded_at);
        line.field("status", call.status);
        line.field("input_text_bytes", call.input_text_bytes);
        line.field("output_schema_bytes", call.output_schema_bytes);
        line.field("workspace", &call.snapshot.workspace);
        line.field("usage", call.usage);
        line.field("usage_basis", call.usage_basis);
        line.field("sdk_usage", call.sdk_usage.map(SdkUsage));
        line.field("requests", call.requests);
        parts::tally(line, &call.tally);
        line.field("pending_tool_calls", parts::pending(&call.pending, Some(call.status)));
        line.field(
            "context",
            call.context.as_deref().map(|context| ContextOf(context, &self.file)),
        );
        line.field("cache", cache(call.context.as_ref().map(|context| context.misses), call.usage));
        line.field("skipped_lines", call.skipped_lines);
    }

    fn request(&self, line: &mut Object, request: &Request) {
        let step = &request.step;
        self.origin(line, Some(Source::Rollout), &request.snapshot, &request.thread_id);
        line.field("call", request.call);
        line.field("request", step.request);
        line.field("line", request.line);
        line.field("at", request.at);
        line.field("model", &request.model);
        line.field("usage", request.usage);
        line.field("added_tokens", step.added_tokens);
        line.field(
            "missed_tokens",
            step.knows_miss.then(|| step.miss.map_or(0, |miss| miss.tokens)),
        );
        line.field("miss_cause", step.miss.map(|miss| miss.cause));
        line.field("held_tokens", step.held);
    }

    fn item(&self, line: &mut Object, source: Source, thread_id: &Option<Name>, item: &Tracked) {
        let (call, snapshot) =
            item.call.as_ref().map(|(call, snapshot)| (call, &**snapshot)).unzip();
        self.origin(line, Some(source), snapshot.unwrap_or(self.defaults), thread_id);
        line.field("call", call);
        parts::item(line, item);
        if source == Source::Rollout {
            let cost = item.cost.get();
            line.field("category", cost.category);
            line.field("tokens", cost.tokens);
            line.field("times_sent", cost.times_sent);
            line.field("carried_tokens", cost.carried_tokens);
        }
    }

    fn thread(&self, line: &mut Object, thread: &Thread) {
        let snapshot = thread.snapshot.as_deref().unwrap_or(self.defaults);
        self.origin(line, Some(thread.source), snapshot, &thread.id);
        line.field("cli_version", &thread.header.cli_version);
        line.field("originator", &thread.header.originator);
        line.field("parent_thread_id", thread.header.parent());
        line.field("calls", thread.calls);
        line.field("inherited_calls", thread.inherited_calls);
        line.field("status", thread.status);
        line.field("started_at", thread.started_at);
        line.field("ended_at", thread.ended_at);
        line.field("input_text_bytes", thread.input_text_bytes);
        line.field("output_schema_bytes", thread.output_schema_bytes);
        line.field("usage", thread.usage);
        line.field("requests", thread.requests);
        parts::tally(line, &thread.tally);
        line.field("pending_tool_calls", parts::pending(&thread.pending, thread.status));
        line.field(
            "context",
            thread.context.as_deref().map(|context| ContextOf(context, &self.file)),
        );
        line.field("cache", cache(thread.misses, thread.usage));
        line.field("file_stats", &thread.file_stats);
    }
}

fn line(out: &mut Vec<u8>, kind: &'static str, fields: impl FnOnce(&mut Object)) {
    Object::write(out, |line| {
        line.field("v", FORMAT_VERSION);
        line.field("kind", kind);
        fields(line);
    });
    out.push(b'\n');
}

/// Misses are unknown where cached tokens are.
fn cache(misses: Option<Misses>, usage: Option<Usage>) -> Option<Misses> {
    usage?.get(Counter::Cached).and(misses)
}

pub fn write_snapshot(snapshot: &Snapshot, out: &mut Vec<u8>) {
    line(out, "snapshot", |line| {
        line.field("labels", Map(|| snapshot.labels.iter()));
        line.field("recorded_at", snapshot.recorded_at);
        line.field("input_text_bytes", snapshot.input_text_bytes);
        line.field("output_schema_bytes", snapshot.output_schema_bytes);
        line.field("workspace", &snapshot.workspace);
    });
}
