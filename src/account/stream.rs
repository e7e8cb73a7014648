//! The accountant for streams, which are the events that an application receives from Codex. A
//! stream shows each call's items, but says little about the individual requests.

use std::cmp::Reverse;
use std::sync::Arc;

use super::items::{Describer, OpenItem, project};
use super::tally::TallyBuilder;
use super::{Outbox, Settings};
use crate::bounded::{Recent, RecentMap};
use crate::model::event::{AgentSettings, CallEnd, CallId, CallStart, Item, StreamEvent};
use crate::model::{
    Call, Counter, Delegate, Delegated, ItemLine, MAX_PENDING, Name, Pending, Role, Scope,
    Snapshot, Source, Spend, Status, Summary, Usage, UsageBasis,
};
use crate::redact::Printable;

/// The most item lines that are held back until their thread's id is known. Beyond this limit, the
/// lines are sent without the id.
const MAX_WAITING_ITEMS: usize = 4096;
/// The most running tool calls whose full commands are kept in memory. Any further command is
/// reduced to its preview and description at once.
const MAX_UNDESCRIBED: usize = 32;
/// The most subagents whose usage is kept for one call. Beyond this limit the list is dropped, and
/// the usage can only be found in the subagents' rollouts.
const MAX_SUBAGENTS: usize = 256;
/// The number of threads whose running total is kept.
const MAX_THREADS: usize = 4096;

/// Builds a summary of each call in a stream. Several calls can be in progress at once.
pub struct Streams<'a> {
    settings: &'a Settings,
    describer: Describer,
    open: Vec<(CallId, Box<OpenCall>)>,
    calls: u64,
    items: u64,
    totals: RunningTotals,
}

/// A call whose events are still being read.
#[derive(Default)]
struct OpenCall {
    /// The summary so far. Its `number` is 0 until the event that starts the call has been read.
    call: Box<Call>,
    snapshot: Option<Snapshot>,
    tally: TallyBuilder<OpenItem>,
    running: Recent<OpenItem, MAX_PENDING>,
    waiting_lines: Vec<ItemLine>,
    /// The usage of each subagent so far, or `None` if the stream does not report all the work that
    /// the call delegated.
    subagents: Option<Vec<Delegate>>,
}

/// The last usage total of each thread. An SDK reports only a thread's running total, so a call's
/// own usage is the difference between its total and the previous total.
#[derive(Default)]
pub struct RunningTotals(RecentMap<Printable, Box<LastTotal>, MAX_THREADS>);

struct LastTotal {
    total: Usage,
    /// Whether a call has ended without reporting usage since `total` was recorded. The next
    /// difference then includes that call's tokens too.
    has_gap: bool,
    /// Whether this thread reports each call's own usage instead of a running total. That is
    /// assumed once two totals differ in a way that further requests could not cause.
    is_per_call: bool,
}

impl<'a> Streams<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let describer = Describer::new(settings, None);
        Streams {
            settings,
            describer,
            open: Vec::new(),
            calls: 0,
            items: 0,
            totals: RunningTotals::default(),
        }
    }

    pub fn add(&mut self, id: CallId, event: StreamEvent, out: &mut Outbox) {
        let mut open = match self.open.iter().position(|(open, _)| *open == id) {
            Some(place) => self.open.swap_remove(place).1,
            None if matches!(event, StreamEvent::Dropped) => return,
            None => Box::new(OpenCall {
                tally: TallyBuilder::new(self.settings.top),
                ..OpenCall::default()
            }),
        };
        match event {
            StreamEvent::Started(start) => self.start(&mut open, *start, out),
            StreamEvent::ItemStarted(item) => open.start_item(item, &self.describer),
            StreamEvent::ItemCompleted(item) => self.complete_item(&mut open, item, out),
            StreamEvent::Request(usage) => {
                let cost = self.spend(&open.call.scope, *usage).cost;
                open.call.add_request(&usage, cost);
            }
            StreamEvent::DelegatedRequest { thread_id, settings, usage } => {
                let scope = self.with_settings(Scope::default(), &settings);
                let spend = self.spend(&scope, *usage);
                let thread_id = Some(thread_id.redacted());
                if let Some(parts) = &mut open.subagents {
                    Delegate { thread_id, role: Some(Role::Subagent), model: scope.model, spend }
                        .add_to(parts);
                }
                open.subagents.take_if(|parts| parts.len() > MAX_SUBAGENTS);
            }
            StreamEvent::DelegatedUnseen => open.subagents = None,
            StreamEvent::Ended(end) => return self.end(*open, *end, out),
            StreamEvent::Dropped => return,
        }
        self.open.push((id, open));
    }

    /// If a snapshot announced a call that never came, sends that call as failed.
    pub fn fail_announced_call(&mut self, out: &mut Outbox) {
        if out.announced.is_some() {
            self.calls += 1;
            let call = Call {
                number: self.calls,
                scope: out.scope(),
                status: Status::Failed,
                ..Call::default()
            };
            out.send_call(Box::new(call), None);
        }
    }

    fn start(&mut self, open: &mut OpenCall, start: CallStart, out: &mut Outbox) {
        let thread_id = start.thread_id.map(|id| id.redacted());
        let mut scope = Scope {
            source: start.source,
            role: Some(if start.task_id.is_some() { Role::Subagent } else { Role::Main }),
            task_id: start.task_id.map(|id| id.redacted()).or(thread_id.clone()),
            thread_id,
            ..out.scope()
        };
        if let Some(labels) = &start.labels {
            scope.labels = out.snapshot().labels_under(labels);
        }
        let scope = self.with_settings(scope, &start.settings);
        if self.settings.wants.threads {
            out.enter(&scope, false);
        }
        if !open.waiting_lines.is_empty() {
            let scope = Arc::new(scope.clone());
            for line in open.waiting_lines.drain(..) {
                out.send(Summary::Item(Box::new(ItemLine { scope: scope.clone(), ..line })));
            }
        }
        self.calls += 1;
        open.call.number = self.calls;
        open.call.scope = scope;
        open.snapshot = start.snapshot;
        open.subagents = start.reports_subagents.then(Vec::new);
    }

    fn with_settings(&self, scope: Scope, settings: &AgentSettings) -> Scope {
        let shown = |name: &Option<Name>| name.as_ref().map(Name::redacted);
        Scope {
            project: settings.folder.as_deref().filter(|_| self.settings.shows_paths).map(project),
            model: shown(&settings.model),
            effort: shown(&settings.effort),
            service_tier: shown(&settings.service_tier),
            ..scope
        }
    }

    fn spend(&self, scope: &Scope, usage: Usage) -> Spend {
        let tariff = self.settings.prices.tariff(scope);
        Spend::of_request(usage, tariff.and_then(|tariff| tariff.request_cost(&usage)))
    }

    fn complete_item(&mut self, open: &mut OpenCall, item: Item, out: &mut Outbox) {
        let started = open.place_of(&item).and_then(|place| open.running.remove(place));
        let mut item = OpenItem::new(item, None, None);
        // Old releases of Codex give the command's text only in the event that starts it, so the
        // completed item takes the text from there.
        if let Some(mut started) = started.filter(|_| !item.has_actions()) {
            item.name_after(&mut started);
        }
        if self.settings.wants.items {
            self.send_line(open, &mut item, out);
        }
        self.items += 1;
        open.tally.count(&item.item);
        open.tally.measure(&item.item);
        open.tally.largest.offer((Reverse(item.item.bytes), self.items), || item);
    }

    /// Sends the line for a completed item. If the call has not started yet, its thread is still
    /// unknown, so the line is held back until then.
    fn send_line(&self, open: &mut OpenCall, item: &mut OpenItem, out: &mut Outbox) {
        let has_started = open.call.number > 0;
        item.owner = Some(match open.waiting_lines.last() {
            _ if has_started => (open.call.number, Arc::new(open.call.scope.clone())),
            Some(line) => (line.call, line.scope.clone()),
            None => {
                let scope =
                    Scope { source: Some(Source::Sdk), role: Some(Role::Main), ..out.scope() };
                (self.calls + 1, Arc::new(scope))
            }
        });
        open.waiting_lines.extend(item.line(&self.describer).map(|line| *line));
        if has_started || open.waiting_lines.len() > MAX_WAITING_ITEMS {
            for line in open.waiting_lines.drain(..) {
                out.send(Summary::Item(Box::new(line)));
            }
        }
    }

    fn end(&mut self, mut open: OpenCall, end: CallEnd, out: &mut Outbox) {
        let mut call = open.call;
        for mut tool in open.running.drain(..) {
            call.pending.push(Pending { item: tool.summary(None, &self.describer), since: None });
        }
        call.input_text_bytes = open.tally.user_text_bytes;
        call.tally = open.tally.take(|mut item| item.summary(None, &self.describer));
        call.end_with(end);
        call.sdk_usage = call.links.running_total;
        call.links.is_first_total =
            call.scope.thread_id.as_ref().is_some_and(|id| !self.totals.0.contains_key(id));
        if call.spend.usage.is_none()
            && let Some((usage, basis)) = self.totals.step(&call)
        {
            self.settings.prices.set_usage(&mut call, usage, basis);
        }
        // Some releases of Codex show that subagents ran, but not which call their requests belong
        // to. The delegated usage is then reported as unknown, and not as zero.
        let parts =
            open.subagents.filter(|parts| !(call.tally.has_subagents() && parts.is_empty()));
        call.delegated = parts.map(|parts| Box::new(Delegated::of(parts)));
        out.send_call(call, open.snapshot);
    }
}

impl OpenCall {
    fn start_item(&mut self, item: Item, describer: &Describer) {
        // Only an item with an id is tracked as running, since the id is what matches the item to
        // its completion.
        if item.kind.awaits_result() && item.id.is_some() && self.place_of(&item).is_none() {
            let mut item = OpenItem::new(item, None, None);
            if self.running.len() >= MAX_UNDESCRIBED {
                item.shrink(describer);
            }
            self.running.push(item);
        }
    }

    fn place_of(&self, item: &Item) -> Option<usize> {
        self.running.iter().position(|running| running.item.id == item.id)
    }
}

impl RunningTotals {
    /// Returns a call's own usage, as far as its thread's running totals show it.
    pub fn step(&mut self, call: &Call) -> Option<(Usage, UsageBasis)> {
        let thread_id = call.scope.thread_id.as_ref();
        let last = thread_id.and_then(|id| self.0.get_mut(id));
        let Some(total) = call.sdk_usage.filter(|total| !total.is_zero()) else {
            last?.has_gap = true;
            return None;
        };
        let mut next = LastTotal { total, has_gap: false, is_per_call: false };
        let mut own = (total, UsageBasis::Reported);
        if let Some(last) = last {
            match total.since(&last.total).filter(|_| !last.is_per_call) {
                Some(step) if last.has_gap => own = (step, UsageBasis::DeltaAfterGap),
                Some(step) => own = (step, UsageBasis::Delta),
                // The total did not grow from the previous total. Normally that means that the
                // thread reports usage per call. After a call without usage it proves nothing,
                // because a call that overflows the context fails and restarts the total.
                None => {
                    let is_comparable = !last.has_gap && last.total.get(Counter::Input).is_some();
                    next.is_per_call = last.is_per_call || is_comparable;
                }
            }
        }
        if let Some(id) = thread_id {
            self.0.put(id.clone(), Box::new(next));
        }
        Some(own)
    }
}
