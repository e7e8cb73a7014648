//! The JSON-RPC messages of `codex app-server`, in either direction.

use std::io::{self, Read};

use jiff::Timestamp;

use super::counters::Counters;
use super::{excerpt, sdk};
use crate::json::{Result, Scanner, ShortText, Stream};
use crate::model::Name;
use crate::model::event::{Item, TokenCount};
use crate::model::message::{Message, ServerEvent, ThreadSettings};

/// A line that starts so ends a torn message.
const MESSAGE_STARTS: &[&[u8]] = &[br#"{"method":"#, br#"{"id":"#];

/// Hands on each message about a thread, or `None` for a line that is damaged. No byte beyond a
/// message is read until `take` has returned.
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
    let (mut method, mut body) = (None, Body::default());
    let mut members = json.object();
    while let Some(key) = members.next(json)? {
        match key {
            b"method" => method = Name::read(json)?,
            b"params" | b"result" => body.read(json)?,
            _ => json.skip()?,
        }
    }
    Ok(body.into_message(method.as_deref()))
}

/// A message's `params` or `result`. Its `method` may come later.
#[derive(Default)]
struct Body {
    thread_id: Option<Name>,
    turn_id: Option<Name>,
    thread: Option<Thread>,
    turn: Turn,
    settings: ThreadSettings,
    schema_bytes: Option<u64>,
    item: Option<Item>,
    last: Counters,
    total: Counters,
}

#[derive(Default)]
struct Thread {
    id: Option<Name>,
    settings: ThreadSettings,
    is_child: bool,
    is_ephemeral: bool,
}

#[derive(Default)]
struct Turn {
    id: Option<Name>,
    root_id: Option<Name>,
    status: Option<ShortText>,
    started_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
}

impl Body {
    fn read(&mut self, json: &mut Scanner) -> Result<()> {
        let mut members = json.object();
        while let Some(key) = members.next(json)? {
            match key {
                b"threadId" => self.thread_id = Name::read(json)?,
                b"turnId" => self.turn_id = Name::read(json)?,
                b"thread" => self.thread = json.fields(Thread::default(), Thread::read_member)?,
                b"turn" => _ = json.fields(&mut self.turn, |it, key, json| it.read(key, json))?,
                b"threadSettings" => {
                    json.fields(&mut self.settings, |it, key, json| read_setting(it, key, json))?;
                }
                b"outputSchema" => self.schema_bytes = json.size_unless_null()?,
                b"item" => self.item = Some(sdk::read_item(json)?),
                b"tokenUsage" => {
                    json.fields((), |(), key, json| match key {
                        b"last" => self.last.read(json),
                        b"total" => self.total.read(json),
                        _ => json.skip(),
                    })?;
                }
                _ => read_setting(&mut self.settings, key, json)?,
            }
        }
        Ok(())
    }

    /// A reply has no `method`.
    fn into_message(mut self, method: Option<&[u8]>) -> Option<Message> {
        let Turn { id, root_id, status, started_at, ended_at } = self.turn;
        let event = match method {
            None | Some(b"thread/started") => {
                let Thread { id, settings, is_child, is_ephemeral } = self.thread?;
                self.thread_id = id;
                ServerEvent::Opened { settings: self.settings.or(settings), is_child, is_ephemeral }
            }
            Some(b"turn/start" | b"review/start" | b"thread/compact/start") => {
                ServerEvent::TurnRequested {
                    folder: self.settings.folder,
                    schema_bytes: self.schema_bytes,
                }
            }
            Some(b"thread/settings/updated") => ServerEvent::SettingsChanged(self.settings),
            Some(b"turn/started") => {
                ServerEvent::TurnStarted { root_turn_id: root_id, at: started_at }
            }
            Some(b"item/started") => ServerEvent::ItemStarted(self.item?),
            Some(b"item/completed") => ServerEvent::ItemCompleted(self.item?),
            Some(b"item/autoApprovalReview/started") => ServerEvent::ApprovalReview,
            Some(b"thread/tokenUsage/updated") => {
                let (total, last) = (self.total.checked().ok()??, self.last.of_request().ok()?);
                ServerEvent::TokenCount(TokenCount { total, last, window_tokens: None })
            }
            Some(b"turn/completed") => {
                let status = sdk::status(status.as_deref().unwrap_or_default());
                ServerEvent::TurnEnded { status, at: ended_at }
            }
            Some(_) => return None,
        };
        Some(Message { thread_id: self.thread_id?, turn_id: id.or(self.turn_id), event })
    }
}

impl Thread {
    fn read_member(&mut self, key: &[u8], json: &mut Scanner) -> Result<()> {
        match key {
            b"id" => self.id = Name::read(json)?,
            b"parentThreadId" => self.is_child = json.size_unless_null()?.is_some(),
            b"path" => self.is_ephemeral = json.size_unless_null()?.is_none(),
            _ => read_setting(&mut self.settings, key, json)?,
        }
        Ok(())
    }
}

impl Turn {
    fn read(&mut self, key: &[u8], json: &mut Scanner) -> Result<()> {
        match key {
            b"id" => self.id = Name::read(json)?,
            b"rootTurnId" => self.root_id = Name::read(json)?,
            b"status" => self.status = json.short_text()?,
            b"startedAt" => self.started_at = read_seconds(json)?,
            b"completedAt" => self.ended_at = read_seconds(json)?,
            _ => json.skip()?,
        }
        Ok(())
    }
}

fn read_setting(settings: &mut ThreadSettings, key: &[u8], json: &mut Scanner) -> Result<()> {
    match key {
        b"cwd" => settings.folder = excerpt::read_path(json)?,
        b"model" => settings.model = Name::read(json)?,
        b"effort" | b"reasoningEffort" => settings.effort = Name::read(json)?,
        b"serviceTier" => settings.service_tier = Name::read(json)?,
        _ => json.skip()?,
    }
    Ok(())
}

fn read_seconds(json: &mut Scanner) -> Result<Option<Timestamp>> {
    let seconds = json.number()?.whole::<u32>();
    Ok(seconds.and_then(|seconds| Timestamp::from_second(seconds.into()).ok()))
}
