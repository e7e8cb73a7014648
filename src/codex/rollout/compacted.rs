//! `compacted`: the context is replaced.

use std::mem;

use super::decoder::{Common, Decoder, Place, decoder};
use super::message::Message;
use crate::json::{Result, Scanner};
use crate::model::event::{Event, Input};

/// Kept items that keep their names. Further ones count as the compaction's own.
const MAX_KEPT: usize = 1024;

#[derive(Default)]
pub struct Compacted {
    kept: Vec<Input>,
}

decoder! {
    Compacted: |compacted, json| {
        b"replacement_history" => compacted.kept = read_history(json)?,
    }
    |_, common, place| {
        compacted.kept.iter_mut().for_each(|input| input.item.line = place.line);
        let has_summary = common.message_bytes > Some(0);
        Event::Compacted { has_summary, kept: mem::take(&mut compacted.kept) }
    }
}

/// The summary is not among them: its size is what the next request leaves over.
fn read_history(json: &mut Scanner) -> Result<Vec<Input>> {
    let mut kept = Vec::new();
    let mut items = json.array();
    while items.next(json)? {
        let (mut message, mut common) = (Message::default(), Common::default());
        message.read_rest(&mut json.object(), &mut common, json)?;
        let (kind, place) = (common.kind, Place { line: 0, bytes: 0 });
        if let Some(kind @ (b"message" | b"agent_message" | b"additional_tools")) = kind.as_deref()
            && !message.is_summary()
            && let Ok(Event::Inputs { inputs, .. }) = message.finish(kind, &mut common, place)
        {
            kept.extend(inputs.into_iter().take(MAX_KEPT - kept.len()));
        }
    }
    Ok(kept)
}
