//! Detects cache misses and their likely causes. A miss is when tokens that were sent before are
//! billed as uncached all the same.

use std::sync::Arc;

use jiff::SignedDuration;

use crate::json::ShortText;
use crate::model::{DEFAULT_TIER, Miss, MissCause, RequestRun, Scope, Tokens, same_tier, time};

/// Even a working cache leaves up to this many repeated tokens uncached, so only a larger shortfall
/// counts as a miss.
const ORDINARY_LAG: Tokens = 2048;
/// The first GPT version (major, minor) whose cache lasts half an hour. Earlier models keep their
/// cache for about ten minutes.
const FIRST_WITH_LONG_CACHE: (u32, u32) = (5, 6);

/// The facts about one request that are needed to detect a miss and to find its cause.
pub struct Lookup<'a> {
    /// The input tokens that could be cached. Web search results are left out, because the provider
    /// may or may not keep them.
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
    /// Whether a `configuration_update` has changed the reasoning effort since the previous
    /// request. A change made that way keeps the cache, so it is not blamed for a miss.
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

    /// Returns the likely cause of a miss. If several causes apply, the first in the list is
    /// chosen.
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

/// Reports whether the service tier changed between two requests. Going from an unknown tier to a
/// known tier is not a change, because a thread may record its tier only after it has begun.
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
