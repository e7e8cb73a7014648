//! What Codex sends to a hook on stdin, and what a hook may answer.
//!
//! The input holds the prompt, the last reply and the output of tools. None of that is kept.

use std::io::Read;
use std::path::PathBuf;

use serde::Serialize;

use crate::json::{Result, Scanner, each_member};
use crate::model::Name;
use crate::redact::Printable;

const EVENT_KEY: &[u8] = b"hook_event_name";
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum HookEvent {
    /// A call has ended. The rollout already holds all of the call's usage, but Codex has not yet
    /// written the record that marks its end.
    Stop,
    PromptSubmitted,
    Other,
}

pub struct HookInput {
    pub event: HookEvent,
    pub rollout: Option<PathBuf>,
    pub thread_id: Option<Printable>,
    pub turn_id: Option<Printable>,
}

impl HookInput {
    /// Parses a hook's JSON input. Returns `None` if `text` is anything else.
    pub fn read(text: impl Read) -> Option<HookInput> {
        let mut event = None;
        let mut rollout = None;
        let mut thread_id = None;
        let mut turn_id = None;
        let mut read = |json: &mut Scanner| -> Result<()> {
            each_member!(json, |key| match key {
                EVENT_KEY => event = json.short_text()?,
                b"session_id" => thread_id = Name::read(json)?,
                b"turn_id" => turn_id = Name::read(json)?,
                b"transcript_path" => {
                    let path = json.text(MAX_PATH_BYTES)?;
                    rollout = path.map(|it| String::from_utf8_lossy(it.head).into_owned());
                }
                _ => json.skip()?,
            });
            Ok(())
        };
        read(&mut Scanner::new(text)).ok()?;
        let event = match event.as_deref()? {
            b"Stop" => HookEvent::Stop,
            b"UserPromptSubmit" => HookEvent::PromptSubmitted,
            _ => HookEvent::Other,
        };
        Some(HookInput {
            event,
            rollout: rollout.map(PathBuf::from),
            thread_id: thread_id.map(|id| id.redacted()),
            turn_id: turn_id.map(|id| id.redacted()),
        })
    }
}

/// Returns whether `start` is the start of a hook's input.
pub fn is_input(start: &[u8]) -> bool {
    let mut has_event = false;
    // `start` may end in the middle of the JSON, so ignore errors: finding the key is enough.
    let _ = Scanner::new(start).member(EVENT_KEY, |json| {
        has_event = true;
        json.short_text()
    });
    has_event
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Reply {
    Message { system_message: String },
    Refusal { decision: &'static str, reason: String },
}

impl Reply {
    /// Returns a reply whose `text` Codex shows to the user, but does not send to the model.
    pub fn message(text: String) -> Reply {
        Reply::Message { system_message: text }
    }

    /// Returns a reply that makes Codex reject the prompt without sending a request to the model.
    pub fn refusal(reason: String) -> Reply {
        Reply::Refusal { decision: "block", reason }
    }
}
