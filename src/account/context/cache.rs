//! Cache misses: tokens that were sent before, and were billed as new all the same.

use crate::account::Named;
use crate::codex::{Name, Tokens};
use crate::json::Word;
use crate::time;

/// The cache trails the context by up to this much even when it works.
const ORDINARY_LAG: Tokens = 2048;
const IDLE_MILLIS: i64 = 10 * 60 * 1000;

/// What a request is made with. A change of either empties the cache.
#[derive(Clone, Default, PartialEq)]
pub struct Conditions {
    pub model: Option<Name>,
    pub effort: Option<Name>,
}

impl Conditions {
    pub fn switch_model(&mut self, model: Option<Name>) {
        self.model = model.or(self.model.take());
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MissCause {
    Compaction,
    ModelChanged,
    EffortChanged,
    Idle,
    ReasoningDropped,
    Unknown,
}

impl Named for MissCause {
    const NAMES: &[(Self, &str)] = &[
        (Self::Compaction, "compaction"),
        (Self::ModelChanged, "model_changed"),
        (Self::EffortChanged, "effort_changed"),
        (Self::Idle, "idle"),
        (Self::ReasoningDropped, "reasoning_dropped"),
        (Self::Unknown, "unknown"),
    ];
}

/// A sum of misses.
#[derive(Clone, Copy, Default)]
pub struct Misses {
    pub count: u64,
    pub tokens: Tokens,
}

impl Misses {
    pub fn add(&mut self, other: Misses) {
        self.count += other.count;
        self.tokens += other.tokens;
    }
}

#[derive(Clone, Copy)]
pub struct Miss {
    pub tokens: Tokens,
    /// A hint: the first cause that fits.
    pub cause: MissCause,
}

/// One request, as the cache sees it.
pub struct Lookup<'a> {
    /// The input less hosted search results, which are never sent twice.
    pub reusable: Tokens,
    pub cached: Option<Tokens>,
    pub conditions: &'a Conditions,
    pub at: Option<Word>,
    pub after_compaction: bool,
    pub dropped_reasoning: bool,
}

/// The previous request.
#[derive(Default)]
pub struct Cache {
    reusable: Tokens,
    conditions: Conditions,
    at: Option<Word>,
}

impl Cache {
    pub fn look_up(&mut self, request: &Lookup) -> Option<Miss> {
        let missed = request.cached.map(|cached| self.reusable.min(request.reusable) - cached);
        let miss = missed.filter(|&tokens| tokens > ORDINARY_LAG);
        let miss = miss.map(|tokens| Miss { tokens, cause: self.cause(request) });
        (self.reusable, self.at) = (request.reusable, request.at);
        if self.conditions != *request.conditions {
            self.conditions = request.conditions.clone();
        }
        miss
    }

    fn cause(&self, request: &Lookup) -> MissCause {
        let millis = |at: Option<Word>| time::parse_millis(&at?);
        let pause = millis(request.at).zip(millis(self.at)).map(|(now, then)| now - then);
        let (before, now) = (&self.conditions, request.conditions);
        let causes = [
            (request.after_compaction, MissCause::Compaction),
            (before.model.is_some() && before.model != now.model, MissCause::ModelChanged),
            (before.model.is_some() && before.effort != now.effort, MissCause::EffortChanged),
            (pause > Some(IDLE_MILLIS), MissCause::Idle),
            (request.dropped_reasoning, MissCause::ReasoningDropped),
        ];
        causes.into_iter().find(|&(fits, _)| fits).map_or(MissCause::Unknown, |(_, cause)| cause)
    }
}
