//! What `codex app-server` and its client say to each other about a thread.

use jiff::Timestamp;

use super::call::Status;
use super::event::{Item, TokenCount};
use super::name::Name;

pub struct Message {
    pub thread_id: Name,
    pub turn_id: Option<Name>,
    pub event: ServerEvent,
}

pub enum ServerEvent {
    /// The only one from the client. `folder` is where the turn is to work, if that changes.
    TurnRequested {
        folder: Option<Vec<u8>>,
        schema_bytes: Option<u64>,
    },
    /// The client has started, resumed, forked or read the thread.
    Opened {
        settings: ThreadSettings,
        is_child: bool,
        is_ephemeral: bool,
    },
    /// They hold from the next turn on.
    SettingsChanged(ThreadSettings),
    TurnStarted {
        /// The turn at the top of the chain that caused this one. An ordinary turn is its own.
        root_turn_id: Option<Name>,
        /// To the second.
        at: Option<Timestamp>,
    },
    ItemStarted(Item),
    ItemCompleted(Item),
    TokenCount(TokenCount),
    /// The approval reviewer is at work. Its usage is in no message.
    ApprovalReview,
    TurnEnded {
        status: Status,
        at: Option<Timestamp>,
    },
}

#[derive(Default)]
pub struct ThreadSettings {
    pub folder: Option<Vec<u8>>,
    pub model: Option<Name>,
    pub effort: Option<Name>,
    pub service_tier: Option<Name>,
}

impl ThreadSettings {
    /// Takes from `other` whatever this does not say.
    pub fn or(self, other: ThreadSettings) -> ThreadSettings {
        ThreadSettings {
            folder: self.folder.or(other.folder),
            model: self.model.or(other.model),
            effort: self.effort.or(other.effort),
            service_tier: self.service_tier.or(other.service_tier),
        }
    }
}
