//! The JSON-RPC messages of `codex app-server`, in either direction.

use std::io::{self, Read};

use jiff::Timestamp;

use super::items;
use crate::codex::content::Failure;
use crate::codex::counters::{Info, TokenCount};
use crate::codex::excerpt;
use crate::json::{Result, Scanner, ShortText, Stream, each_member};
use crate::model::event::{AgentSettings, Item};
use crate::model::{Name, Status, time};
use crate::redact::Printable;

/// Byte sequences that begin a message. If a line starts with one of them while a message is still
/// open, that message was cut off, and reading resumes at the line.
const MESSAGE_STARTS: &[&[u8]] = &[br#"{"method":"#, br#"{"id":"#];

/// A message about one thread.
pub struct Message {
    pub(super) thread_id: Name,
    pub(super) turn_id: Option<Name>,
    pub(super) kind: MessageKind,
}

pub enum MessageKind {
    /// The client asks for a turn. This is the only kind that comes from the client.
    TurnRequested {
        settings: AgentSettings,
        schema_bytes: Option<u64>,
    },
    /// The client has started, resumed, forked or read the thread.
    Opened {
        settings: AgentSettings,
        is_child: bool,
    },
    /// The thread's settings have changed, with effect from the next turn.
    SettingsChanged(AgentSettings),
    /// A turn has started. For a subagent's turn, `root_id` is the main thread's turn that caused
    /// it. For any other turn, it is the turn's own id.
    TurnStarted {
        root_id: Option<Name>,
        at: Option<Printable>,
    },
    ItemStarted(Item),
    ItemCompleted(Item),
    TokenCount(TokenCount),
    /// The automatic approval reviewer has started to check an action. No message reports its
    /// usage.
    ApprovalReview,
    TurnEnded {
        status: Status,
        error: Option<Name>,
        at: Option<Printable>,
    },
}

impl Message {
    pub fn is_from_client(&self) -> bool {
        matches!(self.kind, MessageKind::TurnRequested { .. })
    }
}

/// Passes each message about a thread to `take`, or `None` for a line that is damaged. No byte
/// beyond a message is read until `take` has returned.
pub fn each_message(text: impl Read, mut take: impl FnMut(Option<Message>)) -> io::Result<()> {
    let mut stream = Stream::new(text, MESSAGE_STARTS);
    while stream.advance() {
        match stream.record(read_message) {
            Ok(Some(Some(message))) => take(Some(message)),
            Ok(_) => {}
            Err(_) => take(None),
        }
    }
    stream.close()
}

fn read_message(json: &mut Scanner) -> Result<Option<Message>> {
    let mut method = None;
    let mut body = Body::default();
    each_member!(json, |key| match key {
        b"method" => method = Name::read(json)?,
        b"params" | b"result" => body.read(json)?,
        _ => json.skip()?,
    });
    Ok(body.into_message(method.as_deref()))
}

/// The fields of a message's `params` or `result`. The fields for all kinds of message are
/// collected, because the `method` that says which are needed may come later.
#[derive(Default)]
struct Body {
    thread_id: Option<Name>,
    turn_id: Option<Name>,
    thread: Thread,
    turn: Turn,
    settings: AgentSettings,
    schema_bytes: Option<u64>,
    tier_for_turn: Option<Name>,
    item: Option<Item>,
    usage: Info,
}

#[derive(Default)]
struct Thread {
    id: Option<Name>,
    settings: AgentSettings,
    is_child: bool,
}

#[derive(Default)]
struct Turn {
    id: Option<Name>,
    root_id: Option<Name>,
    status: Option<ShortText>,
    failure: Option<Failure>,
    started_at: Option<Printable>,
    ended_at: Option<Printable>,
}

impl Body {
    fn read(&mut self, json: &mut Scanner) -> Result<()> {
        each_member!(json, |key| match key {
            b"threadId" => self.thread_id = Name::read(json)?,
            b"turnId" => self.turn_id = Name::read(json)?,
            b"thread" => each_member!(json, |key| self.thread.read_member(key, json)?),
            b"turn" => each_member!(json, |key| self.turn.read_member(key, json)?),
            b"threadSettings" =>
                each_member!(json, |key| read_setting(&mut self.settings, key, json)?),
            b"outputSchema" => self.schema_bytes = json.size_unless_null()?,
            b"serviceTierForTurn" => self.tier_for_turn = Name::read(json)?,
            b"item" => self.item = Some(items::read_item(json)?),
            b"tokenUsage" => self.usage.read(json)?,
            _ => read_setting(&mut self.settings, key, json)?,
        });
        Ok(())
    }

    /// Builds the message for `method`, or returns `None` if it is not one that ctxtrace uses. A
    /// response to a client's request has no `method`, and is used only if it describes a thread.
    fn into_message(mut self, method: Option<&[u8]>) -> Option<Message> {
        let Turn { id, root_id, status, failure, started_at, ended_at } = self.turn;
        let kind = match method {
            None | Some(b"thread/started") => {
                let Thread { id, settings, is_child } = self.thread;
                self.thread_id = id;
                MessageKind::Opened { settings: self.settings.or(settings), is_child }
            }
            Some(b"turn/start" | b"review/start" | b"thread/compact/start") => {
                // Prefer `serviceTierForTurn`. No other message or rollout records it, so it must
                // be taken here.
                let service_tier = self.tier_for_turn.or(self.settings.service_tier);
                let settings = AgentSettings { service_tier, ..self.settings };
                MessageKind::TurnRequested { settings, schema_bytes: self.schema_bytes }
            }
            Some(b"thread/settings/updated") => MessageKind::SettingsChanged(self.settings),
            Some(b"turn/started") => MessageKind::TurnStarted { root_id, at: started_at },
            Some(b"item/started") => MessageKind::ItemStarted(self.item?),
            Some(b"item/completed") => MessageKind::ItemCompleted(self.item?),
            Some(b"item/autoApprovalReview/started") => MessageKind::ApprovalReview,
            Some(b"thread/tokenUsage/updated") => {
                MessageKind::TokenCount(self.usage.checked().ok()??)
            }
            Some(b"turn/completed") => {
                let status = items::status(status.as_deref().unwrap_or_default());
                MessageKind::TurnEnded {
                    status,
                    error: failure.and_then(|it| it.code),
                    at: ended_at,
                }
            }
            Some(_) => return None,
        };
        Some(Message { thread_id: self.thread_id?, turn_id: id.or(self.turn_id), kind })
    }
}

impl Thread {
    fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<()> {
        match key {
            b"id" => self.id = Name::read(json)?,
            b"parentThreadId" => self.is_child = json.size_unless_null()?.is_some(),
            _ => read_setting(&mut self.settings, key, json)?,
        }
        Ok(())
    }
}

impl Turn {
    fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<()> {
        match key {
            b"id" => self.id = Name::read(json)?,
            b"rootTurnId" => self.root_id = Name::read(json)?,
            b"status" => self.status = json.short_text()?,
            b"error" => self.failure = Failure::read(json)?,
            b"startedAt" => self.started_at = read_seconds(json)?,
            b"completedAt" => self.ended_at = read_seconds(json)?,
            _ => json.skip()?,
        }
        Ok(())
    }
}

fn read_setting(settings: &mut AgentSettings, key: &[u8], json: &mut Scanner) -> Result<()> {
    match key {
        b"cwd" => settings.folder = excerpt::read_path(json)?,
        b"model" => settings.model = Name::read(json)?,
        b"effort" | b"reasoningEffort" => settings.effort = Name::read(json)?,
        b"serviceTier" => settings.service_tier = Name::read(json)?,
        _ => json.skip()?,
    }
    Ok(())
}

pub fn read_seconds(json: &mut Scanner) -> Result<Option<Printable>> {
    let seconds = json.whole::<u32>()?;
    Ok(seconds.and_then(|seconds| Timestamp::from_second(seconds.into()).ok()).map(time::written))
}
