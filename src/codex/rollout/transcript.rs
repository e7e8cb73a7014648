//! Translates the records of one thread's rollout into plain events.
//!
//! The hard part is where calls begin and end. From release 0.100 on, markers say so. Before that,
//! the display copy of a prompt opens a call, and nothing closes it. In both eras a prompt can be
//! written *ahead of* the record that opens its call, so inputs that arrive outside a marked call
//! wait here until the model answers them or another call begins.

use std::mem;
use std::ops::Range;

use super::header::Release;
use super::lineage::Lineage;
use super::output::{Output, Wait};
use super::turn::{TurnContext, TurnEnd, TurnKind};
use super::usage::{RateLimits, UsageRecord};
use super::{Payload, SessionMeta, Stamp};
use crate::bounded::Recent;
use crate::codex::counters::TokenCount;
use crate::codex::requests::Requests;
use crate::json::ShortText;
use crate::model::event::{Billed, CallEnd, Event, Input, Quota, Record, ToolOutput};
use crate::model::{Category, Counter, Name, Status, Warning};
use crate::redact;

/// The number of inputs that can wait for their call. Further ones join the current call.
const MAX_WAITING_INPUTS: usize = 256;
/// These releases record the service tier, but first write it at a thread's second call.
const RELEASES_WITH_LATE_TIER: Range<Release> = (0, 145)..(0, 163);

#[derive(Default)]
pub struct Transcript {
    lineage: Lineage,
    requests: Requests,
    call: CallSoFar,
    waiting: Vec<Input>,
    waiting_since: Option<ShortText>,
    /// The input began inside this thread, and no call has begun or ended yet.
    began_midway: bool,
    review: Review,
    /// The accounting was last told that the events are inherited.
    is_inherited: bool,
    own_calls: u64,
    model_has_spoken: bool,
    window_tokens: Option<u64>,
    /// The models that the last `turn_context` and the last change of settings named.
    context_model: Option<Name>,
    applied_model: Option<Name>,
    /// The ids of the tool calls that start a subagent.
    spawns: Recent<Name, 256>,
    wants_windows: bool,
}

/// The call that is being read. Records that come between two calls become part of the second.
#[derive(Default)]
struct CallSoFar {
    end: CallEnd,
    opener: Option<Opener>,
    stage: Stage,
    started_at: Option<ShortText>,
    ended_at: Option<ShortText>,
    has_context: bool,
    has_request: bool,
    /// A display copy has come ahead of its reply.
    next_reply_is_shown: bool,
    /// The latest item is a reply with no display copy, so it may be a compaction's summary.
    has_unshown_reply: bool,
    /// The call's latest rate limits, and when they were written.
    limits: Option<(RateLimits, Option<ShortText>)>,
}

/// What opened a call.
#[derive(Clone, Copy, PartialEq)]
enum Opener {
    Marker,
    /// A migration added the marker, and left the prompt ahead of the previous call's end.
    LateMarker,
    Prompt,
}

/// The latest thing that the conversation did.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Nothing,
    Prompted,
    Working,
    Replied,
}

/// A review shows its prompt twice, which must not make two calls.
#[derive(Default, PartialEq)]
enum Review {
    #[default]
    None,
    Started,
    PromptShown,
}

impl CallSoFar {
    /// Returns false while this holds only what trails the previous call or precedes the next.
    fn is_call(&self) -> bool {
        self.opener.is_some() || self.stage != Stage::Nothing
    }

    fn has_start_marker(&self) -> bool {
        matches!(self.opener, Some(Opener::Marker | Opener::LateMarker))
    }

    /// Returns whether the model has done nothing yet.
    fn is_silent(&self) -> bool {
        matches!(self.stage, Stage::Nothing | Stage::Prompted)
    }

    /// Returns whether no call is under way, as far as can be told without an end marker.
    fn is_done(&self) -> bool {
        !self.is_call() || (self.stage == Stage::Replied && !self.has_start_marker())
    }

    fn status_without_marker(&self, unended: Status) -> Status {
        if self.is_done() { Status::Completed } else { unended }
    }

    fn note_work(&mut self) {
        if self.is_silent() {
            self.stage = Stage::Working;
        }
    }

    /// A call's line shows only the last reading of each meter, so readings are held back until
    /// other meters appear or the call ends. The plan is sent at once, because requests need it.
    fn note_limits(&mut self, limits: RateLimits, at: Option<ShortText>, out: &mut Output) {
        if !self.limits.as_ref().is_some_and(|(latest, _)| latest.has_same_meters(&limits)) {
            self.send_limits(out);
            out.event(Event::Quota(Quota { plan: limits.plan(), readings: Vec::new(), at: None }));
        }
        self.limits = Some((limits, at));
    }

    fn send_limits(&self, out: &mut Output) {
        if let Some((limits, at)) = &self.limits {
            out.event(Event::Quota(limits.to_quota(*at, false)));
        }
    }

    fn add_input(&mut self, input: Input, out: &mut Output) {
        if input.category == Category::User {
            self.stage = Stage::Prompted;
        }
        self.has_unshown_reply = false;
        out.event(Event::Input(input));
    }
}

impl Transcript {
    /// Starts a thread. Unless `first` is a header, the input has begun in the middle of one.
    pub fn start(
        stamp: &Stamp,
        first: Payload,
        wants_windows: bool,
        out: &mut Output,
    ) -> Box<Self> {
        let (mut meta, first) = match first {
            Payload::Header(meta) => (meta, None),
            other => (Box::<SessionMeta>::default(), Some(other)),
        };
        out.event(Event::ThreadStarted(first.is_none().then(|| meta.take_header())));
        if meta.release.is_some_and(|release| RELEASES_WITH_LATE_TIER.contains(&release)) {
            out.begin_wait(Wait::Tier);
        }
        let mut transcript = Box::new(Transcript {
            requests: Requests::new(meta.history_is_elsewhere),
            lineage: Lineage::new(*meta, stamp.at),
            began_midway: first.is_some(),
            wants_windows,
            ..Transcript::default()
        });
        transcript.report_inheritance(out);
        if let Some(payload) = first {
            transcript.add(stamp, payload, out);
        }
        transcript
    }

    /// Returns whether this record is the first of another file.
    #[inline]
    pub fn is_ended_by(&self, stamp: &Stamp, payload: &Payload) -> bool {
        matches!(payload, Payload::Header(meta) if !self.lineage.includes(meta, stamp.at))
    }

    pub fn note_skipped_line(&mut self) {
        self.requests.excuse_gap();
    }

    pub fn add(&mut self, stamp: &Stamp, payload: Payload, out: &mut Output) {
        if let Some(boundary) = self.lineage.follow(stamp, &payload) {
            if let Some((line, warning)) = boundary.warning {
                out.warn(line, warning);
            }
            self.end_call(Status::Incomplete, out);
        }
        let at = stamp.at;
        match payload {
            Payload::Header(_) => self.report_inheritance(out),
            Payload::TurnStarted(turn) => {
                let is_late = turn.kind == TurnKind::MarkedAfterwards;
                let opener = if is_late { Opener::LateMarker } else { Opener::Marker };
                self.begin_call(opener, turn.turn_id, at, out);
                self.call.end.links.root_turn_id = turn.root_turn_id.map(|id| id.redacted());
                self.note_window(turn.window_tokens, out);
            }
            Payload::TurnEnded(end) => return self.end_marker(end, at, out),
            Payload::PromptShown { text_bytes } => self.prompt_shown(text_bytes, at, out),
            Payload::Inputs { inputs, opens_call } => self.inputs(inputs, opens_call, at, out),
            Payload::TurnContext(context) => self.turn_context(context, out),
            // This may come long after a call's last record, so it must not move the call's end.
            Payload::SettingsApplied { model, service_tier, .. } => {
                return self.settings_applied(model, service_tier, out);
            }
            Payload::ReviewStarted => {
                self.review = Review::Started;
                self.call.end.links.is_review |= self.call.has_start_marker();
                return;
            }
            Payload::TokenCount(count, limits) => self.token_count(count, limits, stamp, out),
            Payload::UsageRecord(record) => self.usage_record(*record, stamp, out),
            Payload::Compacted { has_summary, kept } => self.compacted(has_summary, kept, out),
            Payload::ReplyShown => self.call.next_reply_is_shown = true,
            Payload::Reply { item, is_commentary } => {
                self.note_model_output(out);
                self.call.stage = if is_commentary { Stage::Working } else { Stage::Replied };
                self.call.has_unshown_reply = !mem::take(&mut self.call.next_reply_is_shown);
                out.event(Event::Reply(item));
            }
            Payload::ToolCall(call) => {
                self.note_model_output(out);
                self.call.stage = Stage::Working;
                if let (Some(b"spawn_agent"), Some(id)) = (call.item.name.as_deref(), &call.item.id)
                {
                    self.spawns.push(id.clone());
                }
                out.event(Event::ToolCall(call, at));
            }
            Payload::Plain(event) => {
                match &event {
                    Event::ModelOutput(_) => {
                        self.note_model_output(out);
                        self.call.note_work();
                    }
                    Event::ToolOutput(output) => self.note_tool_output(output, out),
                    Event::EffortUpdated(_) | Event::Bookkeeping(_) => {
                        self.call.has_unshown_reply = false;
                    }
                    _ => {}
                }
                out.event(event);
            }
            Payload::GoalUpdated { .. } | Payload::Other => {}
        }
        if self.waiting.is_empty() && at.is_some() {
            self.call.ended_at = at;
        }
    }

    /// Ends the call that is under way, if one is. If it has not finished, its status is `unended`.
    pub fn interrupt(&mut self, unended: Status, out: &mut Output) {
        let has_waiting_prompt = self.waiting.iter().any(|it| it.category == Category::User);
        if self.call.is_done() && has_waiting_prompt {
            self.begin_call(Opener::Prompt, None, self.waiting_since, out);
        }
        if self.call.is_call() {
            self.accept_waiting(out);
            self.end_call(self.call.status_without_marker(unended), out);
        }
    }

    /// Ends the thread, which has no more records.
    pub fn finish(mut self, unended: Status, out: &mut Output) {
        self.interrupt(unended, out);
        if let Some(line) = self.lineage.doubt() {
            out.warn(line, Warning::DoubtfulInheritance);
        }
        out.event(Event::ThreadEnded { parent_id: self.lineage.meta.parent().cloned() });
        out.end_all_waits();
    }

    fn report_inheritance(&mut self, out: &mut Output) {
        let was_inherited = mem::replace(&mut self.is_inherited, self.lineage.is_inherited());
        if was_inherited || self.is_inherited {
            out.event(Event::Inherited(self.is_inherited));
        }
    }

    fn begin_call(
        &mut self,
        opener: Opener,
        turn_id: Option<Name>,
        at: Option<ShortText>,
        out: &mut Output,
    ) {
        if self.call.opener.is_some() || (self.began_midway && self.call.is_call()) {
            self.end_call(self.call.status_without_marker(Status::Incomplete), out);
        }
        if self.is_inherited != self.lineage.is_inherited() {
            self.report_inheritance(out);
        }
        self.began_midway = false;
        self.call.opener = Some(opener);
        self.call.started_at = at;
        self.call.has_context = false;
        self.call.end.links.is_review = self.review == Review::Started;
        if opener != Opener::Prompt {
            self.call.end.turn_id.clone_from(&turn_id);
        }
        out.event(Event::CallStarted { turn_id, at });
        self.accept_waiting(out);
    }

    fn end_marker(&mut self, marker: TurnEnd, at: Option<ShortText>, out: &mut Output) {
        if self.call.opener != Some(Opener::LateMarker) {
            self.accept_waiting(out);
        }
        if !self.call.is_call() {
            return;
        }
        let end = &mut self.call.end;
        // A review starts under the reviewer's turn id, and ends under its own.
        if end.turn_id.is_none() || end.links.is_review || marker.status != Status::Aborted {
            end.turn_id = marker.turn_id.or(end.turn_id.take());
        }
        if let Some(failure) = marker.failure {
            failure.note_in(end);
        }
        self.call.ended_at = at.or(self.call.ended_at);
        self.review = Review::None;
        self.end_call(marker.status, out);
    }

    fn end_call(&mut self, status: Status, out: &mut Output) {
        self.call.send_limits(out);
        let call = mem::take(&mut self.call);
        let is_call = call.is_call();
        let written = |at: Option<ShortText>| at.map(|at| redact::name(&at));
        let (started_at, ended_at) = (written(call.started_at), written(call.ended_at));
        let end = is_call.then(|| Box::new(CallEnd { status, started_at, ended_at, ..call.end }));
        out.event(Event::CallEnded(end));
        self.own_calls += u64::from(is_call && !self.is_inherited);
        self.began_midway = false;
        self.report_inheritance(out);
        out.end_wait(Wait::TurnContext, None);
        out.end_wait(Wait::Reading, None);
        if self.own_calls > 1 {
            out.end_wait(Wait::Tier, None);
        }
    }

    fn prompt_shown(&mut self, text_bytes: u64, at: Option<ShortText>, out: &mut Output) {
        // One release shows an image that the model asked for as a prompt with no text.
        let is_prompt = text_bytes > 0 || self.call.is_done();
        let is_echo = self.review == Review::PromptShown && self.call.is_silent();
        if is_prompt && !is_echo && !self.call.has_start_marker() {
            self.begin_call(Opener::Prompt, None, at, out);
        }
        let is_first_of_review = self.review == Review::Started;
        self.review = if is_first_of_review { Review::PromptShown } else { Review::None };
        self.call.end.prompt_bytes.get_or_insert(text_bytes);
    }

    fn inputs(
        &mut self,
        inputs: Vec<Input>,
        opens_call: bool,
        at: Option<ShortText>,
        out: &mut Output,
    ) {
        if self.call.opener == Some(Opener::Marker) && !opens_call {
            for input in inputs {
                self.call.add_input(input, out);
            }
            return;
        }
        self.waiting.extend(inputs);
        self.waiting_since = at;
        if opens_call {
            self.begin_call(Opener::Prompt, None, at, out);
        } else if self.waiting.len() > MAX_WAITING_INPUTS {
            self.accept_waiting(out);
        }
    }

    /// Adds the inputs that were waiting to the current call.
    #[inline]
    fn accept_waiting(&mut self, out: &mut Output) {
        if !self.waiting.is_empty() {
            self.call.ended_at = self.waiting_since;
            for input in self.waiting.drain(..) {
                self.call.add_input(input, out);
            }
        }
    }

    #[inline]
    fn note_model_output(&mut self, out: &mut Output) {
        self.accept_waiting(out);
        self.model_has_spoken = true;
        self.call.has_unshown_reply = false;
    }

    #[inline]
    fn note_tool_output(&mut self, output: &ToolOutput, out: &mut Output) {
        self.accept_waiting(out);
        self.model_has_spoken = true;
        if output.names_new_agent && self.spawns.contains(&output.call_id) {
            self.call.end.links.agents_started += 1;
        }
    }

    fn compacted(&mut self, has_summary: bool, kept: Vec<Input>, out: &mut Output) {
        self.accept_waiting(out);
        let has_unshown_reply = mem::take(&mut self.call.has_unshown_reply);
        let last_reply_is_summary =
            has_unshown_reply && has_summary && !self.call.next_reply_is_shown;
        if last_reply_is_summary {
            self.call.stage = Stage::Working;
        }
        out.event(Event::Compacted { last_reply_is_summary, kept });
    }
}

/// Requests, and the settings that they were made with.
impl Transcript {
    fn turn_context(&mut self, context: TurnContext, out: &mut Output) {
        // A request between a call's start and its context is a compaction. Codex makes that with
        // the previous model, although the request's own record names the new one.
        for record in out.held_for(Wait::TurnContext) {
            if let Record::Transcript(Event::Request(request)) = record {
                request.model.clone_from(&self.context_model);
            }
        }
        out.end_wait(Wait::TurnContext, None);
        if context.settings.model.is_some() {
            self.context_model.clone_from(&context.settings.model);
            self.applied_model = None;
        }
        let end = &mut self.call.end;
        end.turn_id = end.turn_id.take().or(context.turn_id);
        end.schema_bytes = end.schema_bytes.or(context.schema_bytes);
        self.call.has_context = true;
        let TurnContext { settings, outputs_have_slack, .. } = context;
        out.event(Event::RequestPrepared { settings, outputs_have_slack });
    }

    fn settings_applied(&mut self, model: Option<Name>, tier: Option<Name>, out: &mut Output) {
        if out.is_waiting(Wait::Tier) {
            let from_the_start = Event::SettingsChanged { model: None, service_tier: tier.clone() };
            out.end_wait(Wait::Tier, Some(from_the_start));
        }
        self.applied_model.clone_from(&model);
        out.event(Event::SettingsChanged { model, service_tier: tier });
    }

    fn note_window(&mut self, tokens: Option<u64>, out: &mut Output) {
        if let Some(tokens) = tokens.filter(|_| tokens != self.window_tokens) {
            self.window_tokens = Some(tokens);
            out.event(Event::ContextWindow(tokens));
        }
    }

    fn token_count(
        &mut self,
        count: Option<Box<TokenCount>>,
        limits: Option<RateLimits>,
        stamp: &Stamp,
        out: &mut Output,
    ) {
        let is_own = !self.lineage.is_inherited();
        match limits.filter(|_| is_own) {
            Some(limits) if !self.wants_windows => self.call.note_limits(limits, stamp.at, out),
            Some(limits) => {
                out.end_wait(Wait::Reading, Some(Event::Quota(limits.to_quota(stamp.at, true))));
            }
            None => out.end_wait(Wait::Reading, None),
        }

        let meaning = self.requests.token_count(count.as_deref(), self.model_has_spoken);
        let Some(count) = count else { return };
        self.note_window(count.window_tokens, out);
        self.call.end.links.running_total = Some(count.total);
        if meaning.follows_gap && is_own {
            out.warn(stamp.line, Warning::MissingRequests);
        }
        if let Some(usage) = meaning.request {
            if self.call.end.links.is_review && !self.call.has_request && is_own {
                out.warn(stamp.line, Warning::ReviewRecordedTwice);
            }
            let total_input = count.total.get(Counter::Input);
            let billed = Billed { usage, total_input, model: None, line: stamp.line, at: stamp.at };
            self.request(billed, stamp, out);
        }
    }

    fn usage_record(&mut self, record: UsageRecord, stamp: &Stamp, out: &mut Output) {
        if !self.requests.usage_record(&record, self.lineage.meta.id.as_ref()) {
            return;
        }
        let links = &mut self.call.end.links;
        if links.root_turn_id.is_none() {
            links.root_turn_id = record.root_turn_id.map(|id| id.redacted());
        }
        if self.wants_windows {
            out.end_wait(Wait::Reading, None);
            out.begin_wait(Wait::Reading);
        }
        let UsageRecord { usage, total_input, model, .. } = record;
        self.request(
            Billed { usage, total_input, model, line: stamp.line, at: stamp.at },
            stamp,
            out,
        );
    }

    fn request(&mut self, billed: Billed, stamp: &Stamp, out: &mut Output) {
        if !self.lineage.claims_request(stamp) {
            return;
        }
        if self.is_inherited {
            self.report_inheritance(out);
        }
        self.accept_waiting(out);
        self.call.note_work();
        self.call.has_request = true;
        if self.own_calls > 0 {
            out.end_wait(Wait::Tier, None);
        }
        let model = billed.model.as_ref().or(self.applied_model.as_ref());
        let is_new_model =
            model.zip(self.context_model.as_ref()).is_some_and(|(new, old)| new != old);
        if is_new_model && self.call.has_start_marker() && !self.call.has_context {
            out.begin_wait(Wait::TurnContext);
        }
        out.event(Event::Request(billed));
    }
}
