//! The entries of the report's lists. Text from a trace is redacted as it enters one.

use std::sync::Arc;

use super::timeline::Timeline;
use crate::account::context::Carried;
use crate::account::{Call, Named, Source, Tracked};
use crate::codex::{Counter, ItemType, Name, Tokens, Usage};
use crate::redact::Printable;
use crate::time;

/// Characters kept of a call's labels: more than a line can show.
const MAX_LABEL_CHARS: usize = 256;

/// Where a call can be looked up.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct File {
    pub name: Arc<str>,
    /// If not, it holds a call line, whose line numbers are those of a pipe that is gone.
    pub is_trace: bool,
}

impl File {
    pub fn trace(name: &str) -> File {
        File { name: name.into(), is_trace: true }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub file: File,
    pub line: u64,
    pub name: String,
    pub is_named_command: bool,
}

impl Item {
    pub fn new(item: &Tracked, file: &File) -> Item {
        let kind = item.kind.as_str().replace('_', " ");
        let is_command = item.kind == ItemType::CommandExecution;
        let name = match (item.preview(), item.name.as_ref().map(|tool| tool.redacted())) {
            (Some(preview), _) if is_command => preview.as_str().into(),
            (Some(preview), _) => format!("{kind}: {}", preview.as_str()),
            (None, Some(tool)) if tool.as_str() == "write_stdin" => {
                "a running command, polled by write_stdin".into()
            }
            (None, Some(tool)) => format!("{kind} ({})", tool.as_str()),
            (None, None) => kind,
        };
        let is_named_command = is_command && item.preview().is_some();
        Item { file: file.clone(), line: item.size.get().line, name, is_named_command }
    }
}

/// An item with what it cost its thread.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct CostlyItem {
    pub item: Item,
    pub tokens: Tokens,
    pub times_sent: u64,
    /// Calls that do not list it may have sent it too.
    pub is_lower_bound: bool,
}

impl CostlyItem {
    pub fn new(carried: &Carried, file: &File) -> CostlyItem {
        let Carried { tokens, times_sent, .. } = *carried;
        let item = Item::new(&carried.item, file);
        CostlyItem { item, tokens, times_sent, is_lower_bound: false }
    }

    pub fn carried_tokens(&self) -> Tokens {
        self.tokens.saturating_mul(self.times_sent.into())
    }
}

/// An item of a call whose tokens cannot be traced to its items.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct LargeItem {
    pub call: u64,
    pub item: Item,
    pub bytes: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct PendingItem {
    pub call: u64,
    pub item: Item,
    pub since: Option<i64>,
}

/// A call, or a thread of them.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spender {
    pub file: File,
    /// A call's number, or how many calls a thread has.
    pub calls: u64,
    /// Only a rollout numbers its calls by thread, so that it takes both to find one.
    pub rollout_thread: Option<Printable>,
    pub labels: String,
    pub status: &'static str,
    pub started: Option<i64>,
    pub prompt_bytes: Option<u64>,
    pub workspace_bytes: Option<i128>,
    pub requests: Option<u64>,
    pub input: Option<Tokens>,
    pub uncached: Option<Tokens>,
    pub output: Option<Tokens>,
}

impl Spender {
    pub fn call(call: &Call, file: &File) -> Spender {
        let labels = call.snapshot.labels.iter();
        let labels = labels.flat_map(|(key, value)| [" ", &key.0, "=", &value.0]);
        let folders = call.snapshot.workspace.iter().flat_map(|all| [&all.input, &all.prompt]);
        let thread = call.thread_id.as_ref().filter(|_| call.source == Some(Source::Rollout));
        let spender = Spender {
            file: file.clone(),
            calls: call.number,
            rollout_thread: thread.map(Name::redacted),
            labels: labels.flat_map(str::chars).skip(1).take(MAX_LABEL_CHARS).collect(),
            status: call.status.name(),
            started: started(call),
            prompt_bytes: call.input_text_bytes,
            workspace_bytes: folders.flatten().map(|one| one.bytes.into()).reduce(|a, b| a + b),
            ..Spender::default()
        };
        spender.spending(call.usage, call.requests)
    }

    pub fn spending(self, usage: Option<Usage>, requests: Option<u64>) -> Spender {
        let count = |counter| usage?.get(counter);
        let (input, output) = (count(Counter::Input), count(Counter::Output));
        Spender { requests, input, uncached: usage.and_then(|all| all.uncached()), output, ..self }
    }
}

/// In milliseconds since 1970. The SDK gives no times, but a snapshot does.
pub fn started(call: &Call) -> Option<i64> {
    time::parse_millis(&call.started_at.or(call.snapshot.recorded_at)?)
}

/// How a thread's context grew.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Growth {
    pub thread_id: Option<Printable>,
    pub timeline: Timeline,
    /// If not, the timeline has each call's peak.
    pub is_by_request: bool,
    pub first_tokens: Option<Tokens>,
    pub peak_tokens: Tokens,
    pub last_tokens: Tokens,
    pub window_tokens: Option<u64>,
    pub compactions: u64,
}
