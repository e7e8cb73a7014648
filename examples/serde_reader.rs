//! The obvious way to read a rollout, which `make bench` times beside ctxtrace: `read_until` and
//! serde_json. It prints each turn's token sums, from the file given or from stdin.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use serde_json::{Value, json};

const BUFFER_BYTES: usize = 1 << 20;

#[derive(Default, PartialEq)]
struct Usage {
    input: u64,
    cached: u64,
    output: u64,
}

impl Usage {
    fn add(&mut self, request: &Value) {
        let counter = |name: &str| request[name].as_u64().unwrap_or(0);
        self.input = self.input.saturating_add(counter("input_tokens"));
        self.cached = self.cached.saturating_add(counter("cached_input_tokens"));
        self.output = self.output.saturating_add(counter("output_tokens"));
    }

    fn end_turn(&mut self, out: &mut impl Write) -> io::Result<()> {
        if *self == Self::default() {
            return Ok(());
        }
        let Self { input, cached, output } = std::mem::take(self);
        let sums =
            json!({"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output});
        writeln!(out, "{sums}")
    }
}

fn main() -> io::Result<()> {
    let source: Box<dyn Read> = match std::env::args_os().nth(1) {
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(io::stdin()),
    };
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, source);
    let mut out = BufWriter::new(io::stdout().lock());
    let mut turn = Usage::default();
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line)? > 0 {
        let record: Value = serde_json::from_slice(&line).unwrap_or_default();
        let event = &record["payload"];
        match event["type"].as_str() {
            Some("token_count") => turn.add(&event["info"]["last_token_usage"]),
            Some("task_complete") => turn.end_turn(&mut out)?,
            _ => {}
        }
        line.clear();
    }
    turn.end_turn(&mut out)?;
    out.flush()
}
