//! Tells a thread's own records from those that were copied or imported from another thread.
//!
//! The rollout of a fork or a subagent can begin with a copy of its parent's history, usage
//! included. Counting the copy would bill the parent's requests twice, so this module finds the
//! *boundary* at which the thread's own records begin.

use std::cmp::Ordering;

use jiff::SignedDuration;

use super::header::Release;
use super::turn::{TurnKind, TurnStart};
use super::{Payload, SessionMeta, Stamp};
use crate::json::ShortText;
use crate::model::{Name, Role, Warning, time};

/// The first release whose turns have ids, which are needed to find where a fork's copied history
/// ends. The release must be checked because the records alone are ambiguous: a recent fork of an
/// old thread starts exactly like a fork made by an old release.
const FIRST_WITH_TURN_IDS: Release = (0, 100);
/// How many ancestors' ids are remembered, so that their headers are recognised if they appear
/// again. A repeated header of any further ancestor is taken for the start of a new thread.
const MAX_ANCESTORS: usize = 64;
/// How long Codex may take to copy a parent's history into a new file. A record stamped more than
/// this long after the header is probably not a copy.
const COPYING_TIME: SignedDuration = SignedDuration::from_secs(5);

/// Tracks, record by record, whether a rollout is still in history inherited from another thread.
#[derive(Default)]
pub struct Lineage {
    pub meta: SessionMeta,
    header_written_at: Option<ShortText>,
    ancestors: Vec<Option<Name>>,
    /// Whether all the records so far have been headers.
    in_headers: bool,
    has_turn_markers: bool,
    is_copied: bool,
    /// Whether the current turn was imported from another agent's session.
    is_imported: bool,
    /// Whether the current turn is known to be older than this thread, which proves that it is a
    /// copy.
    is_proven: bool,
    /// Set when a request is left out as a copy without proof, so that the user can be warned.
    /// Holds the line of the first such request, and whether any of them came after
    /// [`COPYING_TIME`].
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

    /// Returns whether the header `other`, found after the first header, belongs to this same file.
    /// It does if it is an ancestor's header copied in right after the file's own, or a known
    /// header that Codex wrote again later. Any other header starts a new file in the input.
    pub fn includes(&self, other: &SessionMeta, written_at: Option<ShortText>) -> bool {
        // Timestamps all have the same format, so comparing them as text compares their times.
        let is_no_newer = other.created_at.as_deref() <= self.meta.created_at.as_deref();
        let is_known = other.id == self.meta.id || self.ancestors.contains(&other.id);
        // Codex gives a copied header a new timestamp. An older file that was merely concatenated
        // after this one still has its old timestamp.
        let is_ancestor =
            self.is_copied || written_at.as_deref() >= self.header_written_at.as_deref();
        let may_copy = self.in_headers && !self.meta.history_is_elsewhere && written_at.is_some();
        let is_copied = may_copy && is_ancestor && other.id != self.meta.id;
        // After turns are undone, the thread continues in a new file with the same header. That
        // header differs from a repeat in that it points to history in another file.
        let is_next_file = other.history_is_elsewhere;
        let is_restated = is_known && written_at.as_deref() > self.header_written_at.as_deref();
        is_no_newer && (is_copied || (is_restated && !is_next_file))
    }

    /// Updates the state for the next record. Returns a boundary if the copied history ends just
    /// before this record.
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

    /// Returns whether the request at `stamp` is the thread's own, and so should be counted. If it
    /// is treated as a copy without proof, remembers that for a later warning.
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

    /// Returns the line of the first request that was left out as a copy without proof. Call this
    /// at the end of the file, to warn that the end of the copied history was never found.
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

    /// Returns whether a turn began before this thread was created, or `None` if that cannot be
    /// told. Compares the times embedded in their UUIDs if possible, and their start times if not.
    fn is_older(&self, turn: &TurnStart) -> Option<bool> {
        let made = |id: &Option<Name>| time::of_uuid(id.as_deref()?);
        if let Some((turn, thread)) = made(&turn.turn_id).zip(made(&self.meta.id)) {
            return Some(turn < thread);
        }
        match turn.started_at?.cmp(&time::parse(&self.meta.created_at?)?.as_second()) {
            // Both began in the same second. For a user's fork, which is made between turns, the
            // turn is new. A subagent is spawned during its parent's turn, so the turn could belong
            // to either.
            Ordering::Equal if self.meta.role == Some(Role::Subagent) => None,
            order => Some(order.is_lt()),
        }
    }

    /// Returns a boundary if this record ends the copied history. Below, `is_own` means that the
    /// record is certainly the thread's own, and `may_be_own` that it could start the thread's own
    /// first call.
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
            // Forks made by old releases never mark the end of the copied history. Count every call
            // from here on, with a warning, so that the fork's own calls are not lost.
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
