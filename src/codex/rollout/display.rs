//! Decodes the copies of items that Codex keeps for its own display. Only the few facts that the
//! items themselves lack are read.

use super::Payload;
use super::decoder::decoder;
use crate::codex::excerpt;
use crate::json::{Result, Scanner, each_member};
use crate::model::event::Event;

#[derive(Default)]
pub struct Notice;

decoder! {
    Notice usually [b"message", b"phase"]: |notice, json| {}
    |kind, common, _| match kind {
        b"user_message" => Payload::PromptShown { text_bytes: common.message_bytes.unwrap_or(0) },
        b"agent_message" => Payload::ReplyShown,
        b"entered_review_mode" => Payload::ReviewStarted,
        _ => Payload::GoalUpdated { thread_id: common.thread_id.take() },
    }
}

#[derive(Default)]
pub struct CommandShown {
    session: Option<u64>,
}

decoder! {
    CommandShown usually [
        b"call_id", b"process_id", b"turn_id", b"command", b"cwd", b"parsed_cmd", b"source",
        b"stdout", b"stderr", b"aggregated_output", b"exit_code", b"duration", b"formatted_output",
        b"status"
    ]: |shown, json| {
        b"process_id" => {
            shown.session = json.short_text()?.and_then(|id| str::from_utf8(&id).ok()?.parse().ok())
        },
    }
    |_, common, _| match (common.call_id.take(), shown.session) {
        (Some(call_id), Some(session)) => Payload::Plain(Event::StillRunning { call_id, session }),
        _ => Payload::Other,
    }
}

#[derive(Default)]
pub struct ItemShown(Option<Payload>);

decoder! {
    ItemShown usually [
        b"thread_id", b"turn_id", b"item", b"started_at_ms", b"completed_at_ms"
    ]: |shown, json| {
        b"item" => shown.0 = read_item(json)?,
    }
    |_, _, _| shown.0.take().unwrap_or(Payload::Other)
}

fn read_item(json: &mut Scanner) -> Result<Option<Payload>> {
    // Whether a script ran this command. Such a command has an id that starts with `exec-`, while a
    // command that the model ran directly has the id of its tool call.
    let mut is_step = None;
    let mut kind = None;
    let mut command = None;
    let mut printed = 0;
    each_member!(json, [b"type", b"id"], |key| match key {
        b"type" => json.short_text_into(&mut kind)?,
        b"id" => is_step = json.short_text()?.map(|id| id.starts_with(b"exec-")),
        b"command" if is_step != Some(false) => command = excerpt::read_command(json)?,
        b"aggregated_output" => printed = json.text_bytes()?.unwrap_or(0),
        _ => json.skip()?,
    });
    Ok(match (kind.as_deref(), command) {
        (Some(b"AgentMessage"), _) => Some(Payload::ReplyShown),
        (Some(b"EnteredReviewMode"), _) => Some(Payload::ReviewStarted),
        (Some(b"CommandExecution"), Some(command)) if is_step == Some(true) => {
            Some(Payload::Plain(Event::ScriptStep(command, printed)))
        }
        _ => None,
    })
}
