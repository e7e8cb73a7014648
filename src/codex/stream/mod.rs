//! What applications see of Codex: SDK Turns, the events of `codex exec --json`, and the messages
//! of `codex app-server`. All three become the same
//! [`StreamEvent`](crate::model::event::StreamEvent)s.

mod app_server;
mod exec;
mod items;
mod messages;
mod old_exec;

pub use app_server::AppServer;
pub use exec::{Exec, ExecEvent, TURN};
pub use items::{is_item_type, read_item, status};
pub use messages::{Message, each_message, read_seconds};
pub use old_exec::OldMessage;
