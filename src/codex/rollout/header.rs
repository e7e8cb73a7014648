//! `session_meta`: whose thread this is.

use std::mem;

use super::decoder::decoder;
use crate::json::{Result, Scanner};
use crate::model::event::{Event, Header};
use crate::model::{Name, Role};

/// The first release whose turns have ids, and so the first whose forks have a boundary. Shape
/// cannot tell that in one pass: a recent fork of an old thread starts just as an old fork does.
const FIRST_WITH_TURN_IDS: (u32, u32) = (0, 100);

#[derive(Default)]
pub struct SessionMeta(Header);

decoder! {
    SessionMeta: |meta, json| {
        b"timestamp" => meta.0.created_at = json.short_text()?,
        b"cli_version" => meta.0.cli_version = Name::read(json)?,
        b"originator" => meta.0.originator = Name::read(json)?,
        b"session_id" => meta.0.root = Name::read(json)?,
        b"forked_from_id" => meta.0.forked_from = Name::read(json)?,
        b"parent_thread_id" => meta.note_spawner(Name::read(json)?),
        b"source" => _ = json.member(b"subagent", |json| meta.read_subagent(json).map(Some))?,
        b"history_base" => meta.0.history_is_elsewhere = json.size_unless_null()?.is_some(),
        b"subagent_history_start_ordinal" => meta.0.own_history_ordinal = json.number()?.whole(),
        b"base_instructions" => {
            meta.0.base_instruction_bytes = json.member(b"text", Scanner::text_bytes)?.unwrap_or(0)
        },
        b"dynamic_tools" => meta.0.tool_definition_bytes = json.size_unless_null()?.unwrap_or(0),
    }
    |_, common, _| {
        let mut header = mem::take(&mut meta.0);
        let by_link = if header.spawned_by.is_some() { Role::Subagent } else { Role::Main };
        let release = header.cli_version.as_deref().and_then(release);
        header.marks_own_turns = release.is_some_and(|release| release >= FIRST_WITH_TURN_IDS);
        (header.id, header.role) = (common.id.take(), header.role.or(Some(by_link)));
        header.folder = common.folder.take();
        Event::Header(Box::new(header))
    }
}

impl SessionMeta {
    fn note_spawner(&mut self, thread: Option<Name>) {
        self.0.spawned_by = thread.or(self.0.spawned_by.take());
    }

    /// `"review"`, `{"other": "guardian"}` or `{"thread_spawn": {...}}`.
    fn read_subagent(&mut self, json: &mut Scanner) -> Result<()> {
        let mut kind = None;
        match json.peek()? {
            b'n' => return json.skip(),
            b'"' => kind = json.short_text()?,
            _ => {
                let mut members = json.object();
                while let Some(key) = members.next(json)? {
                    match key {
                        b"other" => kind = json.short_text()?,
                        _ => self.note_spawner(json.member(b"parent_thread_id", Name::read)?),
                    }
                }
            }
        }
        self.0.role = Some(match kind.as_deref() {
            Some(b"review") => Role::Review,
            Some(b"guardian") => Role::ApprovalReview,
            _ => Role::Subagent,
        });
        Ok(())
    }
}

fn release(version: &[u8]) -> Option<(u32, u32)> {
    let mut numbers = str::from_utf8(version).ok()?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}
