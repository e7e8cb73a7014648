//! A rollout's requests: which count, under what settings, and at what price.

use super::Rollout;
use crate::account::context::BilledRequest;
use crate::account::outbox::Outbox;
use crate::model::event::{Stamp, TokenCount, TurnContext, UsageRecord};
use crate::model::{
    Counter, Delegate, Name, Request, Role, Scope, Summary, Tokens, Usage, Warning,
};
use crate::redact;

impl Rollout<'_> {
    pub(super) fn turn_context(&mut self, context: TurnContext) {
        let names_model = context.model.is_some();
        self.runs.switch_model(context.model);
        self.runs.set(|scope| &mut scope.effort, context.effort);
        let call = &mut self.current.call;
        if call.scope.model.is_none() && names_model {
            take_settings(&mut call.scope, self.runs.scope());
        }
        if call.turn_id.is_none() {
            call.turn_id = context.turn_id.map(|id| id.redacted());
        }
        call.output_schema_bytes = call.output_schema_bytes.or(context.schema_bytes);
        context.folder.into_iter().for_each(|folder| self.current.items.move_to(folder));
        self.current.outputs_have_slack = context.outputs_have_slack;
        self.current.attribution.begin_request();
    }

    pub(super) fn token_count(
        &mut self,
        count: Option<TokenCount>,
        stamp: &Stamp,
        out: &mut Outbox,
    ) {
        let attribution = &mut self.current.attribution;
        let meaning = self.requests.token_count(count.as_ref(), attribution.has_seen_the_model);
        let Some(count) = count else { return };
        attribution.note_window(count.window_tokens);
        self.current.call.last_total = Some(count.total);
        if meaning.follows_gap && !self.lineage.is_inherited() {
            out.warn(stamp.line, Warning::MissingRequests);
        }
        if let Some(usage) = meaning.request {
            if self.current.call.is_review
                && self.current.call.requests.is_none()
                && !self.lineage.is_inherited()
            {
                out.warn(stamp.line, Warning::ReviewRecordedTwice);
            }
            self.request(&usage, count.total.get(Counter::Input), stamp, out);
        }
    }

    pub(super) fn usage_record(&mut self, record: UsageRecord, stamp: &Stamp, out: &mut Outbox) {
        if self.requests.usage_record(&record, self.lineage.header.id.as_ref()) {
            self.runs.switch_model(record.model);
            let call = &mut self.current.call;
            if call.root_turn_id.is_none() {
                call.root_turn_id = record.root_turn_id.map(|id| id.redacted());
            }
            self.request(&record.usage, record.total_input, stamp, out);
        }
    }

    pub(super) fn approval_review(&mut self, model: Option<Name>, usage: Usage) {
        let scope = Scope { model: model.map(|name| name.redacted()), ..Scope::default() };
        let cost = self.settings.prices.tariff(&scope).and_then(|it| it.request_cost(&usage));
        let sum = self.current.call.approval_reviews.get_or_insert_default();
        sum.add(&Delegate::of_request(usage, cost));
        (sum.role, sum.model) = (Some(Role::ApprovalReview), scope.model);
    }

    fn request(
        &mut self,
        usage: &Usage,
        total_input: Option<Tokens>,
        stamp: &Stamp,
        out: &mut Outbox,
    ) {
        if !self.lineage.claims_request(stamp) {
            return;
        }
        if self.current.state.is_inherited {
            self.relabel(out);
        }
        self.accept_waiting();
        let (current, call) = (&mut self.current, self.calls + 1);
        let waited_on = current.request();
        let run = self.runs.of(usage, stamp.at, call, self.settings);
        let cost = run.tariff.as_ref().and_then(|tariff| tariff.request_cost(usage));
        current.call.add_request(usage, cost);
        take_settings(&mut current.call.scope, &run.scope);
        let billed = BilledRequest { usage, total_input, run, at: stamp.at };
        let change = current.attribution.request(&billed, &mut current.items);
        if self.settings.wants.requests {
            out.send(Summary::Request(Box::new(Request {
                run: run.clone(),
                call,
                number: change.request,
                line: stamp.line,
                at: stamp.at.map(|at| redact::name(&at)),
                usage: *usage,
                cost,
                added_tokens: change.added_tokens,
                miss: change.miss,
                knows_miss: change.knows_miss,
                after_compaction: change.after_compaction,
                held: *current.attribution.held(),
                waited_for: waited_on.and_then(|item| current.origin(item)),
            })));
        }
        self.send_charges(out);
    }
}

fn take_settings(call: &mut Scope, request: &Scope) {
    call.model.clone_from(&request.model);
    call.effort.clone_from(&request.effort);
    call.service_tier.clone_from(&request.service_tier);
}
