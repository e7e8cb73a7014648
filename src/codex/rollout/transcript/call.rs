//! What is known of the call whose records are being read.

use crate::codex::rollout::output::Output;
use crate::codex::rollout::usage::RateLimits;
use crate::json::ShortText;
use crate::model::event::{CallEnd, Event, Input, Quota};
use crate::model::{Category, Status};

/// The state of the call being read. Records between two calls become part of the later call.
#[derive(Default)]
pub struct CallSoFar {
    pub end: CallEnd,
    pub opener: Option<Opener>,
    pub stage: Stage,
    pub started_at: Option<ShortText>,
    pub ended_at: Option<ShortText>,
    pub has_context: bool,
    pub has_request: bool,
    /// Whether the display copy of a reply has been read, and the reply itself is still to come.
    pub next_reply_is_shown: bool,
    /// Whether the latest item is a reply that was not shown to the user. If a compaction follows,
    /// that reply was its summary.
    pub has_unshown_reply: bool,
    /// The call's latest rate limits, and when they were written.
    pub limits: Option<(RateLimits, Option<ShortText>)>,
}

/// The kind of record that started a call: a start marker (`task_started`), or in rollouts without
/// markers, the prompt itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Opener {
    Marker,
    /// A start marker that Codex inserted later, when it converted an old rollout to the current
    /// format. In such a file, a call's prompt comes before the *previous* call's end marker, so
    /// waiting inputs must be kept for the next call when this call ends.
    LateMarker,
    Prompt,
}

/// How far the current call has got, judging by its most recent item.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Nothing,
    Prompted,
    Working,
    Replied,
}

impl CallSoFar {
    /// Returns whether a call has really begun. Returns false while only records between calls,
    /// such as settings, have been read.
    pub fn is_call(&self) -> bool {
        self.opener.is_some() || self.stage != Stage::Nothing
    }

    pub fn has_start_marker(&self) -> bool {
        matches!(self.opener, Some(Opener::Marker | Opener::LateMarker))
    }

    /// Returns whether the model has done nothing yet.
    pub fn is_silent(&self) -> bool {
        matches!(self.stage, Stage::Nothing | Stage::Prompted)
    }

    /// Returns whether no call is under way, as far as can be told without an end marker.
    pub fn is_done(&self) -> bool {
        !self.is_call() || (self.stage == Stage::Replied && !self.has_start_marker())
    }

    pub fn status_without_marker(&self, unended: Status) -> Status {
        if self.is_done() { Status::Completed } else { unended }
    }

    pub fn note_work(&mut self) {
        if self.is_silent() {
            self.stage = Stage::Working;
        }
    }

    /// Remembers the latest quota readings. A call's output line shows only the last reading of
    /// each quota window, so readings are sent only when the plan or the set of windows changes, or
    /// the call ends. The plan is sent at once, because the requests that follow need it.
    pub fn note_limits(&mut self, limits: RateLimits, at: Option<ShortText>, out: &mut Output) {
        if !self.limits.as_ref().is_some_and(|(latest, _)| latest.has_same_meters(&limits)) {
            self.send_limits(out);
            out.event(Event::Quota(Quota { plan: limits.plan(), readings: Vec::new(), at: None }));
        }
        self.limits = Some((limits, at));
    }

    pub fn send_limits(&self, out: &mut Output) {
        if let Some((limits, at)) = &self.limits {
            out.event(Event::Quota(limits.to_quota(*at, false)));
        }
    }

    pub fn add_input(&mut self, input: Input, out: &mut Output) {
        if input.category == Category::User {
            self.stage = Stage::Prompted;
        }
        self.has_unshown_reply = false;
        out.event(Event::Input(input));
    }
}
