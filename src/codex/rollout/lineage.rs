//! Which records are a thread's own, and which were copied or imported from another.

use std::cmp::Ordering;

use jiff::SignedDuration;

use super::header::Release;
use super::turn::{TurnKind, TurnStart};
use super::{Payload, SessionMeta, Stamp};
use crate::json::ShortText;
use crate::model::{Name, Role, Warning, time};

/// The first release whose turns have ids, and so the first whose forks have a boundary. The shape
/// of a file cannot show that in one pass, since a recent fork of an old thread starts like an old
/// fork.
const FIRST_WITH_TURN_IDS: Release = (0, 100);
/// The number of ancestors whose headers are recognised if they recur. The header of a further one
/// starts a new thread.
const MAX_ANCESTORS: usize = 64;
/// History is copied as the file is made. A record that is stamped later than this is no copy.
const COPYING_TIME: SignedDuration = SignedDuration::from_secs(5);

#[derive(Default)]
pub struct Lineage {
    pub meta: SessionMeta,
    header_written_at: Option<ShortText>,
    ancestors: Vec<Option<Name>>,
    /// There has been nothing but headers so far.
    in_headers: bool,
    has_turn_markers: bool,
    is_copied: bool,
    /// The current turn comes from another agent's session.
    is_imported: bool,
    /// The current turn is known to be older than the thread.
    is_proven: bool,
    /// The line of the first request that was left out with no proof that it is a copy, and whether
    /// any such request was written too late to be one.
    doubt: Option<(u64, bool)>,
}

/// The end of copied history.
pub struct Boundary {
    pub warning: Option<(u64, Warning)>,
}

impl Lineage {
    pub fn new(meta: SessionMeta, written_at: Option<ShortText>) -> Lineage {
        Lineage {
            is_copied: meta.forked_from.is_some() && !meta.history_is_elsewhere,
            meta,
            header_written_at: written_at,
            in_headers: true,
            ..Lineage::default()
        }
    }

    pub fn is_inherited(&self) -> bool {
        self.is_copied || self.is_imported
    }

    /// Returns whether a further header is part of this file: an ancestor's, copied in directly
    /// after the file's own, or a known one that Codex wrote again later. Any other starts another
    /// file.
    pub fn includes(&self, other: &SessionMeta, written_at: Option<ShortText>) -> bool {
        // Timestamps of one format sort as text.
        let is_no_newer = other.created_at.as_deref() <= self.meta.created_at.as_deref();
        let is_known = other.id == self.meta.id || self.ancestors.contains(&other.id);
        // A copy is stamped anew, unlike the header of an older file that was joined on.
        let is_ancestor =
            self.is_copied || written_at.as_deref() >= self.header_written_at.as_deref();
        let may_copy = self.in_headers && !self.meta.history_is_elsewhere && written_at.is_some();
        let is_copied = may_copy && is_ancestor && other.id != self.meta.id;
        // A reverted thread's next file starts with the same header, and says where its history is.
        let is_next_file = other.history_is_elsewhere;
        let is_restated = is_known && written_at.as_deref() > self.header_written_at.as_deref();
        is_no_newer && (is_copied || (is_restated && !is_next_file))
    }

    /// Takes note of the next record. Returns a boundary if it is the first after the copied ones.
    #[inline]
    pub fn follow(&mut self, stamp: &Stamp, payload: &Payload) -> Option<Boundary> {
        match payload {
            Payload::Header(other) => {
                self.note_ancestor(other);
                return None;
            }
            Payload::TurnStarted(turn) => self.begin_turn(turn),
            Payload::TurnEnded(_) => {
                self.is_imported = false;
                self.is_proven = false;
            }
            _ => {}
        }
        self.in_headers = false;
        if self.is_copied { self.boundary_at(stamp, payload) } else { None }
    }

    /// Returns whether a request that is recorded here is the thread's own.
    pub fn claims_request(&mut self, stamp: &Stamp) -> bool {
        self.is_imported = false;
        let has_ordinal = stamp.ordinal.and(self.meta.own_history_ordinal).is_some();
        if self.is_copied && !self.is_proven && !has_ordinal {
            let instant = |at: Option<ShortText>| time::parse(&at?);
            let age = instant(stamp.at).zip(instant(self.header_written_at));
            let is_late = age.is_some_and(|(now, made)| now.duration_since(made) > COPYING_TIME);
            self.doubt.get_or_insert((stamp.line, false)).1 |= is_late;
        }
        !self.is_copied
    }

    /// Returns the line from which requests were left out with no proof. Call it at the end of the
    /// file.
    pub fn doubt(&self) -> Option<u64> {
        self.doubt.map(|(line, _)| line)
    }

    fn note_ancestor(&mut self, other: &SessionMeta) {
        if self.in_headers && other.id != self.meta.id && self.ancestors.len() < MAX_ANCESTORS {
            self.ancestors.push(other.id.clone());
            self.is_copied = true;
            self.meta.forked_from = self.meta.forked_from.take().or_else(|| other.id.clone());
        }
    }

    fn begin_turn(&mut self, turn: &TurnStart) {
        let may_be_copy = !self.has_turn_markers && self.meta.role == Some(Role::Subagent);
        self.is_proven = (self.is_copied || may_be_copy) && self.is_older(turn) == Some(true);
        self.is_copied |= self.is_proven;
        self.has_turn_markers = true;
        self.is_imported = turn.kind == TurnKind::Imported;
    }

    /// Returns whether a turn began before the thread did, if its id or its start shows that.
    fn is_older(&self, turn: &TurnStart) -> Option<bool> {
        let made = |id: &Option<Name>| time::of_uuid(id.as_deref()?);
        if let Some((turn, thread)) = made(&turn.turn_id).zip(made(&self.meta.id)) {
            return Some(turn < thread);
        }
        match turn.started_at?.cmp(&time::parse(&self.meta.created_at?)?.as_second()) {
            // A subagent is spawned in the middle of a turn, and a user's fork after one.
            Ordering::Equal if self.meta.role == Some(Role::Subagent) => None,
            order => Some(order.is_lt()),
        }
    }

    fn boundary_at(&mut self, stamp: &Stamp, payload: &Payload) -> Option<Boundary> {
        let names_own_thread = |id: &Option<Name>| id.is_some() && *id == self.meta.id;
        let ordinals = stamp.ordinal.zip(self.meta.own_history_ordinal);
        let (is_own, may_be_own) = match payload {
            _ if ordinals.is_some_and(|(this, own)| this >= own) => (true, true),
            Payload::SettingsApplied { thread_id, .. } | Payload::GoalUpdated { thread_id } => {
                (names_own_thread(thread_id), false)
            }
            Payload::UsageRecord(record) => (names_own_thread(&record.thread_id), false),
            Payload::TurnStarted(turn) => {
                self.is_older(turn).map_or((false, true), |is_older| (!is_older, false))
            }
            Payload::PromptShown { .. } => (false, !self.has_turn_markers),
            _ => (false, false),
        };
        let warning = match is_own {
            true => {
                self.doubt.filter(|doubt| doubt.1).map(|it| (it.0, Warning::DoubtfulInheritance))
            }
            // Nothing will mark the boundary, so every call has to be counted.
            false if may_be_own && self.meta.release < Some(FIRST_WITH_TURN_IDS) => {
                Some((stamp.line, Warning::UnmarkedFork))
            }
            false => return None,
        };
        self.is_copied = false;
        self.doubt = None;
        Some(Boundary { warning })
    }
}
