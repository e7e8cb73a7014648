//! Traces, built record by record. Their keys come out in the order in which Codex writes them.

use serde_json::{Value, json};

pub const THREAD: &str = "01900000-0000-7000-8000-000000000001";

/// A version 7 UUID. That of a greater `time` is the younger.
pub fn uuid(time: u64) -> String {
    format!("01900000-{time:04x}-7000-8000-000000000001")
}

/// The name that Codex gives to a thread's file.
pub fn file_name(thread: &str) -> String {
    format!("rollout-2026-01-01T00-00-00-{thread}.jsonl")
}

pub fn jsonl(records: &[Value]) -> String {
    records.iter().map(|record| in_codex_order(record) + "\n").collect()
}

/// Codex writes these keys first, in this order. The decoders have a short path for that.
const LEADING_KEYS: [&str; 3] = ["timestamp", "ordinal", "type"];

fn in_codex_order(value: &Value) -> String {
    match value {
        Value::Array(elements) => {
            format!("[{}]", elements.iter().map(in_codex_order).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            let place = |key: &str| LEADING_KEYS.iter().position(|leading| *leading == key);
            members.sort_by_key(|(key, _)| place(key).unwrap_or(LEADING_KEYS.len()));
            let write = |(key, value)| format!("{}:{}", json!(key), in_codex_order(value));
            format!("{{{}}}", members.into_iter().map(write).collect::<Vec<_>>().join(","))
        }
        scalar => scalar.to_string(),
    }
}

/// The same records with all keys sorted, if `text` is Codex's records as [`jsonl`] writes them.
pub fn with_sorted_keys(text: &[u8]) -> Option<String> {
    let text = str::from_utf8(text).ok()?;
    let records: Vec<Value> =
        text.lines().map(serde_json::from_str).collect::<Result<_, _>>().ok()?;
    let is_built = jsonl(&records) == text && records.iter().all(|it| it.get("v").is_none());
    is_built.then(|| records.iter().map(|record| format!("{record}\n")).collect())
}

pub fn usage(input: u64, cached: u64, output: u64) -> Value {
    json!({"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output})
}

/// An SDK item.
pub fn command_item(id: &str, command: &str, output: &str) -> Value {
    json!({"id": id, "type": "command_execution", "command": command,
           "aggregated_output": output, "exit_code": 0, "status": "completed"})
}

pub fn turn(items: &[Value], usage: Value) -> Value {
    json!({"items": items, "finalResponse": "", "usage": usage})
}

/// The events of one `codex exec --json` run that completes.
pub fn exec_run(thread: &str, items: &[Value], usage: Value) -> Vec<Value> {
    let start =
        [json!({"type": "thread.started", "thread_id": thread}), json!({"type": "turn.started"})];
    let items = items.iter().map(|item| json!({"type": "item.completed", "item": item}));
    start
        .into_iter()
        .chain(items)
        .chain([json!({"type": "turn.completed", "usage": usage})])
        .collect()
}

/// A rollout whose records are one second apart, from 2026-01-01T00:00:00Z.
#[derive(Clone, Default)]
pub struct Rollout {
    pub records: Vec<Value>,
    seconds: u64,
    total: [u64; 3],
}

impl Rollout {
    pub fn new() -> Rollout {
        Rollout::default().header(json!({"id": THREAD}))
    }

    pub fn header(self, mut payload: Value) -> Rollout {
        payload["timestamp"] = payload.get("timestamp").cloned().unwrap_or(self.now().into());
        self.record("session_meta", payload)
    }

    /// The timestamp of the next record.
    pub fn now(&self) -> String {
        let first: jiff::Timestamp = "2026-01-01T00:00:00Z".parse().unwrap();
        format!("{:.3}", first + std::time::Duration::from_secs(self.seconds))
    }

    pub fn wait(mut self, seconds: u64) -> Rollout {
        self.seconds += seconds;
        self
    }

    pub fn record(mut self, kind: &str, payload: Value) -> Rollout {
        self.records.push(json!({"timestamp": self.now(), "type": kind, "payload": payload}));
        self.wait(1)
    }

    pub fn event(self, payload: Value) -> Rollout {
        self.record("event_msg", payload)
    }

    pub fn item(self, payload: Value) -> Rollout {
        self.record("response_item", payload)
    }

    pub fn start(self, turn_id: &str) -> Rollout {
        self.event(
            json!({"type": "task_started", "turn_id": turn_id, "model_context_window": 200_000}),
        )
    }

    pub fn model(self, model: &str) -> Rollout {
        self.record("turn_context", json!({"model": model}))
    }

    pub fn tier(self, tier: Option<&str>) -> Rollout {
        let settings = json!({"service_tier": tier});
        self.event(json!({"type": "thread_settings_applied", "thread_settings": settings}))
    }

    /// A whole call of one request, with no output and nothing cached.
    pub fn exchange(self, turn_id: &str, input: u64) -> Rollout {
        self.start(turn_id).prompt("hello").reply("hi").request(input, 0, 0).end()
    }

    pub fn end(self) -> Rollout {
        self.event(json!({"type": "task_complete"}))
    }

    pub fn message(self, role: &str, texts: &[&str]) -> Rollout {
        let content: Vec<_> =
            texts.iter().map(|text| json!({"type": "input_text", "text": text})).collect();
        self.item(json!({"type": "message", "role": role, "content": content}))
    }

    /// A prompt and its display copy.
    pub fn prompt(self, text: &str) -> Rollout {
        self.message("user", &[text]).event(json!({"type": "user_message", "message": text}))
    }

    /// A reply and its display copy.
    pub fn reply(self, text: &str) -> Rollout {
        self.event(json!({"type": "agent_message", "message": text})).message("assistant", &[text])
    }

    pub fn call(self, id: &str, tool: &str, arguments: Value) -> Rollout {
        self.item(json!({"type": "function_call", "name": tool, "arguments": arguments.to_string(),
                         "call_id": id, "status": "completed"}))
    }

    pub fn command(self, id: &str, command: &str) -> Rollout {
        self.call(id, "exec_command", json!({"cmd": command}))
    }

    pub fn output(self, id: &str, text: &str) -> Rollout {
        self.item(json!({"type": "function_call_output", "call_id": id, "output": text}))
    }

    /// The `token_count` of one more request.
    pub fn request(mut self, input: u64, cached: u64, output: u64) -> Rollout {
        self.total = [self.total[0] + input, self.total[1] + cached, self.total[2] + output];
        let total = usage(self.total[0], self.total[1], self.total[2]);
        self.token_count(total, usage(input, cached, output))
    }

    pub fn token_count(self, total: Value, last: Value) -> Rollout {
        self.event(json!({"type": "token_count", "info": {"total_token_usage": total, "last_token_usage": last}}))
    }

    pub fn text(&self) -> String {
        jsonl(&self.records)
    }
}
