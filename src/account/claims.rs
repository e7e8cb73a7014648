//! Which requests a sum has counted already, so that a second copy of a call adds only what is new.
//!
//! Copies of a rollout differ only in where they stop. So it is enough to remember how many of each
//! call's requests have been counted. If one copy has a call's first three requests and another has
//! all five, whichever is read second adds nothing, or the last two.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::model::{CallKey, Labels};
use crate::redact::Printable;

/// The threads that read the inputs share this. It takes a few dozen bytes for each call.
#[derive(Default)]
pub struct Claims(Mutex<HashMap<CallKey, Claim>>);

#[derive(Default)]
struct Claim {
    counted_requests: u32,
    is_wanted: bool,
    is_reported: bool,
    purpose: Option<Arc<Purpose>>,
}

/// What an SDK call or a stored line knows of some recorded requests, and their rollout does not.
#[derive(PartialEq)]
pub struct Purpose {
    pub labels: Labels,
    pub input: Option<Printable>,
    /// This is set for delegated work, whose own header may name only its parent.
    pub task_id: Option<Printable>,
    /// This is set if the call asked for a tier of its own.
    pub service_tier: Option<Printable>,
}

impl Claims {
    /// Records what a call in a rollout was made for. If it `is_wanted`, its requests count even
    /// though its rollout is not among the inputs. Of two purposes, the one with more labels is
    /// kept.
    pub fn want(&self, key: CallKey, purpose: Arc<Purpose>, is_wanted: bool) {
        let mut claims = self.lock();
        let claim = claims.entry(key).or_default();
        claim.is_wanted |= is_wanted;
        if claim.purpose.as_ref().is_none_or(|known| known.labels.len() < purpose.labels.len()) {
            claim.purpose = Some(purpose);
        }
    }

    /// Claims a call's request of this `number`, from 1. Returns whether the request is to be
    /// counted, and what it was made for.
    pub(super) fn claim_request(
        &self,
        key: CallKey,
        number: u32,
        only_if_wanted: bool,
    ) -> (bool, Option<Arc<Purpose>>) {
        let mut claims = self.lock();
        if only_if_wanted && !claims.get(&key).is_some_and(|claim| claim.is_wanted) {
            return (false, None);
        }
        let claim = claims.entry(key).or_default();
        let is_new = number > claim.counted_requests;
        claim.counted_requests = claim.counted_requests.max(number);
        (is_new, claim.purpose.clone())
    }

    /// Returns whether an SDK call or a stored line has been matched to this call.
    pub fn has_purpose(&self, key: CallKey) -> bool {
        self.lock().get(&key).is_some_and(|claim| claim.purpose.is_some())
    }

    /// Returns true the first time that it is asked about a call, and false after that.
    pub fn claim_report(&self, key: CallKey) -> bool {
        !std::mem::replace(&mut self.lock().entry(key).or_default().is_reported, true)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<CallKey, Claim>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
