//! The obvious way to read a rollout, which `make bench` times beside ctxtrace: `read_until` and
//! serde_json. It prints each turn's token sums, from the file given or from stdin.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use serde::{Deserialize, Serialize};

const BUFFER_BYTES: usize = 1 << 20;

/// Only the fields that are needed, so that serde_json skips the rest without allocating.
#[derive(Deserialize)]
struct Record<'a> {
    #[serde(borrow)]
    payload: Event<'a>,
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: Option<&'a str>,
    info: Option<Info>,
}

#[derive(Deserialize)]
struct Info {
    last_token_usage: Usage,
}

#[derive(Default, PartialEq, Deserialize, Serialize)]
struct Usage {
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
}

impl Usage {
    fn add(&mut self, request: &Self) {
        self.input_tokens = self.input_tokens.saturating_add(request.input_tokens);
        self.cached_input_tokens =
            self.cached_input_tokens.saturating_add(request.cached_input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(request.output_tokens);
    }

    fn end_turn(&mut self, out: &mut impl Write) -> io::Result<()> {
        if *self == Self::default() {
            return Ok(());
        }
        serde_json::to_writer(&mut *out, &std::mem::take(self))?;
        writeln!(out)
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
        match serde_json::from_slice(&line).map(|record: Record| record.payload) {
            Ok(Event { r#type: Some("token_count"), info: Some(info) }) => {
                turn.add(&info.last_token_usage)
            }
            Ok(Event { r#type: Some("task_complete"), .. }) => turn.end_turn(&mut out)?,
            _ => {}
        }
        line.clear();
    }
    turn.end_turn(&mut out)?;
    out.flush()
}
