//! Remembers which requests a sum has counted, so that reading a second copy of a call adds only
//! the requests that the first copy lacked.
//!
//! Copies of a rollout differ only in where they stop. So it is enough to remember how many of each
//! call's requests have been counted. If one copy has a call's first three requests and another has
//! all five, whichever is read second adds nothing, or the last two.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::model::{CallKey, Labels};
use crate::redact::Printable;

/// The table of what has been counted for each call. The worker threads that read the inputs all
/// share one table, which takes a few dozen bytes for each call.
#[derive(Default)]
pub struct Claims(Mutex<HashMap<CallKey, Claim>>);

#[derive(Default)]
struct Claim {
    counted_requests: u32,
    is_wanted: bool,
    is_reported: bool,
    purpose: Option<Arc<Purpose>>,
}

/// What a call was made for: details, such as its labels, that the application's own trace records
/// and the rollout does not. They are copied onto the matching requests in the rollout.
#[derive(PartialEq)]
pub struct Purpose {
    pub labels: Labels,
    pub input: Option<Printable>,
    /// The task that delegated work belongs to. A subagent's own header may name only its parent.
    pub task_id: Option<Printable>,
    /// The service tier, if the application asked for a specific tier for this call.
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

    /// Claims the request with this `number` (from 1) in the call `key`. Returns whether the caller
    /// should count the request, which is false if it was claimed before, and the call's purpose.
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

    /// Claims the right to report a call. Returns true only the first time for each `key`, so that
    /// a call with several copies is reported once.
    pub fn claim_report(&self, key: CallKey) -> bool {
        !std::mem::replace(&mut self.lock().entry(key).or_default().is_reported, true)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<CallKey, Claim>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
