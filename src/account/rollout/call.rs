//! A rollout's call while it is being read: its items, and how it stands.

use std::cmp::Reverse;
use std::mem;

use super::tools::{Answered, Tools, Unanswered};
use crate::account::Wants;
use crate::account::context::{Attribution, SizedOutput};
use crate::account::items::{ItemId, Items, Part};
use crate::account::tally::TallyBuilder;
use crate::json::ShortText;
use crate::model::event::{Input, Item, ToolCall, ToolOutput};
use crate::model::{Call, Category, Counter, ItemLine, ItemType, Pending, Status};
use crate::redact::{self, Printable};

#[derive(Clone, Copy, PartialEq)]
pub enum Opener {
    Marker,
    /// It was added afterwards, and the prompt stands ahead of the previous call's end.
    LateMarker,
    /// The release writes no markers.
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

/// What the response that is under way has done.
#[derive(Clone, Copy, Default)]
enum ResponseWork {
    #[default]
    Nothing,
    OnlyWaited(ItemId),
    Worked,
}

/// What starts anew with each call.
#[derive(Default)]
pub struct CallState {
    pub opener: Option<Opener>,
    pub is_inherited: bool,
    pub started_at: Option<ShortText>,
    pub ended_at: Option<ShortText>,
    /// The size of the prompt by its display copy, for a call whose prompt is not an item.
    pub shown_prompt_bytes: Option<u64>,
    /// A display copy has come ahead of its reply.
    pub next_reply_is_shown: bool,
    stage: Stage,
    response: ResponseWork,
    /// The latest item, if it is a reply with no display copy: it may be a compaction's summary.
    unshown_reply: Option<ItemId>,
}

/// Between calls, it collects what the next one will take over.
pub struct CallBuilder {
    pub call: Box<Call>,
    pub state: CallState,
    pub items: Items,
    pub tools: Tools,
    pub attribution: Attribution,
    pub outputs_have_slack: bool,
    tally: TallyBuilder<ItemId>,
}

impl CallBuilder {
    pub fn new(items: Items, attribution: Attribution, top: usize) -> CallBuilder {
        let (call, state, tools) = Default::default();
        let tally = TallyBuilder::new(top);
        CallBuilder { call, state, items, tools, attribution, outputs_have_slack: false, tally }
    }

    /// False while this holds only what trails the previous call or precedes the next.
    pub fn is_call(&self) -> bool {
        self.state.opener.is_some() || self.state.stage != Stage::Nothing
    }

    pub fn has_start_marker(&self) -> bool {
        matches!(self.state.opener, Some(Opener::Marker | Opener::LateMarker))
    }

    /// Whether the model has done nothing yet.
    pub fn is_silent(&self) -> bool {
        matches!(self.state.stage, Stage::Nothing | Stage::Prompted)
    }

    /// Whether no call is under way, as far as can be told without an end marker.
    pub fn is_done(&self) -> bool {
        !self.is_call() || (self.state.stage == Stage::Replied && !self.has_start_marker())
    }

    pub fn status_without_marker(&self, unended: Status) -> Status {
        if self.is_done() { Status::Completed } else { unended }
    }

    pub fn input(&mut self, input: Input) {
        if input.category == Category::User {
            self.state.stage = Stage::Prompted;
        }
        let item = self.add_to_context(input);
        self.settle(item);
    }

    /// A request has been billed. Gives the item that it waited on, if it did nothing else.
    pub fn request(&mut self) -> Option<ItemId> {
        self.note_work();
        match mem::take(&mut self.state.response) {
            ResponseWork::OnlyWaited(item) => Some(item),
            ResponseWork::Nothing | ResponseWork::Worked => None,
        }
    }

    pub fn origin(&mut self, item: ItemId) -> Option<Printable> {
        self.items.description(Part { item, step: None }).origin.clone()
    }

    pub fn reply(&mut self, item: Item, is_commentary: bool) {
        let bytes = item.text_bytes;
        let item = self.add(item, Some(Category::Assistant));
        self.attribution.model_output(Some((item, bytes)), false);
        let state = &mut self.state;
        state.stage = if is_commentary { Stage::Working } else { Stage::Replied };
        state.unshown_reply = Some(item);
        if mem::take(&mut state.next_reply_is_shown) {
            self.settle_reply();
        }
    }

    pub fn model_output(&mut self, item: Item) {
        self.note_work();
        let (is_search, bytes) = (item.kind == ItemType::WebSearch, item.bytes);
        let is_reasoning = item.kind == ItemType::Reasoning;
        if is_reasoning {
            self.attribution.note_reasoning(item.text_bytes);
        }
        let item = self
            .add(item, Some(if is_reasoning { Category::Reasoning } else { Category::Assistant }));
        // An image's bytes say nothing of its tokens.
        self.attribution.model_output(
            Some((item, if is_reasoning || is_search { bytes } else { 0 })),
            is_search,
        );
        if !is_reasoning {
            self.state.response = ResponseWork::Worked;
        }
        self.settle(item);
    }

    pub fn bookkeeping(&mut self, item: Item) {
        let item = self.add(item, None);
        self.settle(item);
    }

    pub fn tool_call(&mut self, call: ToolCall, since: Option<ShortText>) {
        let item = self.add_tool(call.item);
        self.items[item].is_script = call.is_script;
        self.attribution.model_output(Some((item, call.argument_bytes)), false);
        self.state.stage = Stage::Working;
        self.state.response = match self.state.response {
            ResponseWork::Nothing | ResponseWork::OnlyWaited(_) if call.is_wait => {
                ResponseWork::OnlyWaited(item)
            }
            _ => ResponseWork::Worked,
        };
        if let Some(evicted) =
            self.tools.call(Unanswered { item, since }, call.polls, &mut self.items)
        {
            self.settle(evicted);
        }
    }

    pub fn tool_output(&mut self, output: ToolOutput) {
        let tool = self.tools.answer(&output, &mut self.items).unwrap_or_else(|| {
            let (orphan, is_counted) = self.tools.orphan(&output);
            if !is_counted {
                // The record of its call is lost, but the model must have made one.
                self.attribution.model_output(None, false);
            }
            Answered { item: self.add_tool(orphan), is_counted }
        });
        let open = &mut self.items[tool.item];
        let is_further = open.item.output_bytes.is_some();
        open.add_output(&output);
        self.call.agents_started +=
            u64::from(output.names_new_agent && open.item.name.as_deref() == Some(b"spawn_agent"));
        let (category, has_slack) =
            (open.category.unwrap_or_default(), open.is_script || self.outputs_have_slack);
        let mut step_sizes = Vec::new();
        if open.is_script && !is_further {
            let ran = self.tools.take_script_steps();
            if !ran.is_empty() || !output.printed.is_empty() {
                step_sizes = open.step_sizes(ran, &output.printed);
                self.items.note_growth(tool.item);
            }
        }
        let (item, volume, step_sizes) = (tool.item, output.volume, &step_sizes[..]);
        self.attribution.add_output(SizedOutput {
            item,
            category,
            volume,
            step_sizes,
            has_slack,
            is_further,
        });
        if let Some(evicted) = self.tools.keep(tool) {
            self.settle_tool(evicted);
        }
    }

    /// What it keeps has been counted as items already, and gets no lines again.
    pub fn compaction(&mut self, has_summary: bool, kept: Vec<Input>) {
        let state = &mut self.state;
        if let Some(summary) =
            state.unshown_reply.filter(|_| has_summary && !state.next_reply_is_shown)
        {
            self.items[summary].item.kind = ItemType::Other;
            state.stage = Stage::Working;
        }
        self.settle_reply();
        self.attribution.compact(!self.state.is_inherited, &mut self.items);
        for input in kept {
            let item = self.add_to_context(input);
            self.items[item].owner = None;
        }
    }

    /// Ends this call and gives its summary.
    pub fn end(&mut self, wants: Wants) -> Box<Call> {
        self.settle_reply();
        while let Some(tool) = self.tools.close_oldest() {
            self.settle_tool(tool);
        }
        let written = |at: Option<ShortText>| at.map(|at| redact::name(&at));
        while let Some(Unanswered { item, since }) = self.tools.give_up(&self.items) {
            self.settle(item);
            self.call
                .pending
                .push(Pending { item: self.items.summary(item), since: written(since) });
        }
        let (mut call, state) = (mem::take(&mut self.call), mem::take(&mut self.state));
        (call.started_at, call.ended_at) = (written(state.started_at), written(state.ended_at));
        call.input_text_bytes = self.tally.user_text_bytes.or(state.shown_prompt_bytes);
        if wants.only_thread_lists && call.usage.is_some() {
            self.tally.largest.drain().for_each(drop);
        }
        call.tally = self.tally.take(|item| self.items.summary(item));
        if let Some((context, misses)) = self.attribution.end_call(&mut self.items) {
            call.context = Some(context);
            call.cache = call.usage.and_then(|usage| usage.get(Counter::Cached)).and(Some(misses));
        }
        call
    }

    /// Ends the items that nothing refers to any more.
    pub fn sweep(&mut self, take: impl FnMut(Box<ItemLine>)) {
        let CallState { unshown_reply, response, .. } = self.state;
        let waited = if let ResponseWork::OnlyWaited(item) = response { Some(item) } else { None };
        let own = self.tally.largest.iter().copied().chain(unshown_reply).chain(waited);
        self.items.sweep(own.chain(self.tools.ids()).chain(self.attribution.ids()), take);
    }

    fn note_work(&mut self) {
        if self.is_silent() {
            self.state.stage = Stage::Working;
        }
    }

    #[inline]
    fn add(&mut self, item: Item, category: Option<Category>) -> ItemId {
        self.settle_reply();
        self.items.add(item, category)
    }

    fn add_to_context(&mut self, mut input: Input) -> ItemId {
        let item = self.add(mem::take(&mut input.item), Some(input.category));
        self.attribution.add_input(item, &input);
        item
    }

    fn add_tool(&mut self, item: Item) -> ItemId {
        let is_command = item.kind == ItemType::CommandExecution;
        self.add(
            item,
            Some(if is_command { Category::CommandOutput } else { Category::ToolOutput }),
        )
    }

    fn settle_reply(&mut self) {
        if let Some(reply) = self.state.unshown_reply.take() {
            self.settle(reply);
        }
    }

    /// Counts an item whose size is final.
    fn settle(&mut self, item: ItemId) {
        self.settle_tool(Answered { item, is_counted: false });
    }

    fn settle_tool(&mut self, Answered { item: id, is_counted }: Answered) {
        let item = &self.items[id].item;
        if !is_counted {
            self.tally.count(item);
        }
        self.tally.measure(item);
        self.tally.largest.offer((Reverse(item.bytes), id.order), || id);
    }
}
