//! Which records are a thread's own, and which were copied from the thread that it forked from.

use crate::codex::Name;
use crate::codex::rollout::{Event, Header, Stamp};
use crate::json::Word;

/// Ancestors whose headers are known again if they recur. Past it, one starts a new thread.
const MAX_ANCESTORS: usize = 64;
/// The first release whose turns have ids, and so the first whose forks have a boundary.
const FIRST_WITH_TURN_IDS: (u32, u32) = (0, 100);

pub struct Lineage {
    pub header: Header,
    header_written_at: Option<Word>,
    ancestors: Vec<Option<Name>>,
    /// There has been nothing but headers so far.
    in_headers: bool,
    has_turn_markers: bool,
    inherited: bool,
}

/// The end of inherited history.
#[derive(PartialEq)]
pub enum Boundary {
    Marked,
    /// Nothing will mark it, so every call has to be counted.
    Unmarked,
}

impl Lineage {
    pub fn new(header: Header, written_at: Option<Word>) -> Lineage {
        let inherited = header.forked_from.is_some() && !header.has_history_base;
        Lineage {
            header,
            header_written_at: written_at,
            ancestors: Vec::new(),
            in_headers: true,
            has_turn_markers: false,
            inherited,
        }
    }

    pub fn is_inherited(&self) -> bool {
        self.inherited
    }

    /// Whether a further header is part of this file: an ancestor's, copied in directly after the
    /// file's own, or a known one that Codex wrote again later. Any other starts another file.
    pub fn includes(&self, other: &Header, written_at: Option<Word>) -> bool {
        // Timestamps of one format sort as text.
        let is_no_newer = other.created_at.as_deref() <= self.header.created_at.as_deref();
        let is_known = other.id == self.header.id || self.ancestors.contains(&other.id);
        // A copy is stamped anew, unlike the header of an older file that was joined on.
        let is_ancestor =
            self.inherited || written_at.as_deref() >= self.header_written_at.as_deref();
        let may_copy = self.in_headers && !self.header.has_history_base && written_at.is_some();
        let is_copied = may_copy && is_ancestor && other.id != self.header.id;
        let is_restated = is_known && written_at.as_deref() > self.header_written_at.as_deref();
        is_no_newer && (is_copied || is_restated)
    }

    /// Takes note of the next record, and says if it is the first after the inherited ones.
    #[inline]
    pub fn follow(&mut self, stamp: &Stamp, event: &Event) -> Option<Boundary> {
        if let Event::Header(other) = event {
            if self.in_headers && other.id != self.header.id && self.ancestors.len() < MAX_ANCESTORS
            {
                self.ancestors.push(other.id.clone());
                self.inherited = true;
                self.header.forked_from =
                    self.header.forked_from.take().or_else(|| other.id.clone());
            }
            return None;
        }
        self.in_headers = false;
        self.has_turn_markers |= matches!(event, Event::TurnStarted { .. });
        let boundary = self.inherited.then(|| self.boundary_at(stamp, event)).flatten();
        self.inherited &= boundary.is_none();
        boundary
    }

    fn boundary_at(&self, stamp: &Stamp, event: &Event) -> Option<Boundary> {
        let own_id = self.header.id.as_ref();
        let names_own_thread = |id: &Option<Name>| id.is_some() && id.as_ref() == own_id;
        if stamp.ordinal.zip(self.header.own_history_ordinal).is_some_and(|(this, own)| this >= own)
        {
            return Some(Boundary::Marked);
        }
        let is_own = match event {
            Event::SettingsApplied { thread_id, .. } => names_own_thread(thread_id),
            Event::UsageRecord(record) => names_own_thread(&record.thread_id),
            Event::TurnStarted { turn_id, .. } => {
                match (creation_time(turn_id.as_ref()), creation_time(own_id)) {
                    (Some(turn), Some(thread)) => turn >= thread,
                    _ => return self.predates_turn_ids().then_some(Boundary::Unmarked),
                }
            }
            Event::PromptShown { .. } if !self.has_turn_markers => {
                return self.predates_turn_ids().then_some(Boundary::Unmarked);
            }
            _ => false,
        };
        is_own.then_some(Boundary::Marked)
    }

    /// The one question that shape cannot answer in a single pass: a recent fork of an old thread
    /// starts just as an old fork does, and shows its boundary only at the end of the history.
    fn predates_turn_ids(&self) -> bool {
        let release = self.header.cli_version.as_ref().and_then(|version| {
            let mut numbers = str::from_utf8(version.as_bytes()).ok()?.split('.').map(str::parse);
            Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
        });
        release.is_none_or(|release| release < FIRST_WITH_TURN_IDS)
    }
}

/// The Unix milliseconds of a version 7 UUID, as hex digits that sort in time order.
fn creation_time(id: Option<&Name>) -> Option<&[u8]> {
    let id = id?.as_bytes();
    (id.len() == 36 && id[13..15] == *b"-7").then(|| &id[..13])
}
