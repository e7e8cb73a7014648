//! Cache misses: tokens that were sent before, and were billed as new all the same.

use std::sync::Arc;

use jiff::SignedDuration;

use crate::json::ShortText;
use crate::model::{DEFAULT_TIER, Miss, MissCause, RequestRun, Scope, Tokens, same_tier, time};

/// The cache trails the context by up to this much even when it works.
const ORDINARY_LAG: Tokens = 2048;
/// From this generation of models on, the cache lasts half an hour. Earlier ones keep it for about
/// ten minutes.
const FIRST_WITH_LONG_CACHE: (u32, u32) = (5, 6);

/// One request, as the cache sees it.
pub struct Lookup<'a> {
    /// The input less hosted search results, which the provider may or may not keep.
    pub reusable: Tokens,
    pub cached: Option<Tokens>,
    pub run: &'a Arc<RequestRun>,
    pub at: Option<ShortText>,
    pub after_compaction: bool,
    pub dropped_reasoning: bool,
}

/// What the previous request left in the cache.
#[derive(Default)]
pub struct Cache {
    reusable: Tokens,
    run: Option<Arc<RequestRun>>,
    at: Option<ShortText>,
    /// The effort has since been changed by a `configuration_update`, which keeps the cache.
    pub has_effort_update: bool,
}

impl Cache {
    /// Returns the request's miss, if it had one, and remembers the request.
    pub fn look_up(&mut self, request: &Lookup) -> Option<Miss> {
        let missed = request.cached.map(|cached| self.reusable.min(request.reusable) - cached);
        let miss = missed.filter(|&tokens| tokens > ORDINARY_LAG);
        let miss = miss.map(|tokens| Miss { tokens, cause: self.cause(request) });
        self.reusable = request.reusable;
        self.at = request.at;
        self.has_effort_update = false;
        self.run = Some(request.run.clone());
        miss
    }

    /// Returns the first cause that fits.
    fn cause(&self, request: &Lookup) -> MissCause {
        let instant = |at: Option<ShortText>| time::parse(&at?);
        let pause =
            instant(request.at).zip(instant(self.at)).map(|(now, then)| now.duration_since(then));
        let now = &request.run.scope;
        let before = self.run.as_ref().map(|run| &run.scope);
        let before = before.filter(|scope| scope.model.is_some()).unwrap_or(now);
        let causes = [
            (request.after_compaction, MissCause::Compaction),
            (before.model != now.model, MissCause::ModelChanged),
            (before.effort != now.effort && !self.has_effort_update, MissCause::EffortChanged),
            (has_tier_changed(before, now), MissCause::ServiceTierChanged),
            (pause > Some(lifetime(now)), MissCause::Idle),
            (request.dropped_reasoning, MissCause::ReasoningDropped),
        ];
        causes.into_iter().find(|&(fits, _)| fits).map_or(MissCause::Unknown, |(_, cause)| cause)
    }
}

/// A thread may state its tier late, so a step from an unknown tier to a known one is no change.
fn has_tier_changed(before: &Scope, now: &Scope) -> bool {
    let tier = now.service_tier.as_ref().map_or(DEFAULT_TIER, |tier| tier.as_str());
    before.service_tier.as_ref().is_some_and(|before| !same_tier(before.as_str(), tier))
}

/// Returns how long the cache keeps an entry for the scope's model.
fn lifetime(scope: &Scope) -> SignedDuration {
    let generation = || {
        let model = scope.model.as_ref()?.as_str().to_ascii_lowercase();
        let version = model.split_once("gpt-")?.1.split('-').next()?;
        let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
        Some((major.parse().ok()?, minor.parse().ok()?))
    };
    SignedDuration::from_mins(if generation() >= Some(FIRST_WITH_LONG_CACHE) { 30 } else { 10 })
}
