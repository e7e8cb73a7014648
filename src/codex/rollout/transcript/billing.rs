//! Translates a thread's requests, and the settings that they were made with.

use super::Transcript;
use crate::codex::counters::TokenCount;
use crate::codex::rollout::Stamp;
use crate::codex::rollout::output::{Output, Wait};
use crate::codex::rollout::turn::TurnContext;
use crate::codex::rollout::usage::{RateLimits, UsageRecord};
use crate::model::event::{Billed, Event, Record};
use crate::model::{Counter, Name, Warning};

impl Transcript {
    pub(super) fn turn_context(&mut self, context: TurnContext, out: &mut Output) {
        // A request between a call's start marker and its `turn_context` is a compaction. Codex
        // runs that compaction on the previous model but records the new one, so correct the held
        // requests.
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

    pub(super) fn settings_applied(
        &mut self,
        model: Option<Name>,
        tier: Option<Name>,
        out: &mut Output,
    ) {
        if out.is_waiting(Wait::Tier) {
            let from_the_start = Event::SettingsChanged { model: None, service_tier: tier.clone() };
            out.end_wait(Wait::Tier, Some(from_the_start));
        }
        self.applied_model.clone_from(&model);
        out.event(Event::SettingsChanged { model, service_tier: tier });
    }

    pub(super) fn note_window(&mut self, tokens: Option<u64>, out: &mut Output) {
        if let Some(tokens) = tokens.filter(|_| tokens != self.window_tokens) {
            self.window_tokens = Some(tokens);
            out.event(Event::ContextWindow(tokens));
        }
    }

    pub(super) fn token_count(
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

    pub(super) fn usage_record(&mut self, record: UsageRecord, stamp: &Stamp, out: &mut Output) {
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
