//! Cache misses: tokens that were sent before, and were billed as new all the same.

use std::sync::Arc;

use jiff::SignedDuration;

use crate::json::ShortText;
use crate::model::{Miss, MissCause, RequestRun, Scope, Tokens, time};

/// The cache trails the context by up to this much even when it works.
const ORDINARY_LAG: Tokens = 2048;
/// From this generation of models on, an entry lasts half an hour. Before, about ten minutes.
const FIRST_WITH_LONG_CACHE: (u32, u32) = (5, 6);

/// One request, as the cache sees it.
pub struct Lookup<'a> {
    /// The input less hosted search results, which are never sent twice.
    pub reusable: Tokens,
    pub cached: Option<Tokens>,
    pub run: &'a Arc<RequestRun>,
    pub at: Option<ShortText>,
    pub after_compaction: bool,
    pub dropped_reasoning: bool,
}

/// The previous request.
#[derive(Default)]
pub struct Cache {
    reusable: Tokens,
    run: Option<Arc<RequestRun>>,
    at: Option<ShortText>,
    /// The effort has been changed since, in the way that keeps the cache.
    pub has_effort_update: bool,
}

impl Cache {
    pub fn look_up(&mut self, request: &Lookup) -> Option<Miss> {
        let missed = request.cached.map(|cached| self.reusable.min(request.reusable) - cached);
        let miss = missed.filter(|&tokens| tokens > ORDINARY_LAG);
        let miss = miss.map(|tokens| Miss { tokens, cause: self.cause(request) });
        (self.reusable, self.at, self.has_effort_update) = (request.reusable, request.at, false);
        if !self.run.as_ref().is_some_and(|run| Arc::ptr_eq(run, request.run)) {
            self.run = Some(request.run.clone());
        }
        miss
    }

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
            (tier(before) != tier(now), MissCause::ServiceTierChanged),
            (pause > Some(lifetime(now)), MissCause::Idle),
            (request.dropped_reasoning, MissCause::ReasoningDropped),
        ];
        causes.into_iter().find(|&(fits, _)| fits).map_or(MissCause::Unknown, |(_, cause)| cause)
    }
}

fn tier(scope: &Scope) -> &str {
    scope.service_tier.as_ref().map_or("default", |tier| tier.as_str())
}

fn lifetime(scope: &Scope) -> SignedDuration {
    let generation = || {
        let version = scope.model.as_ref()?.as_str().strip_prefix("gpt-")?.split('-').next()?;
        let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
        Some((major.parse().ok()?, minor.parse().ok()?))
    };
    SignedDuration::from_mins(if generation() >= Some(FIRST_WITH_LONG_CACHE) { 30 } else { 10 })
}
