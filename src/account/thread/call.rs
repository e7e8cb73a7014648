//! Collects the items of the call that is being read, and adds each to the tally and the context.

use std::cmp::Reverse;
use std::mem;

use super::tools::{Answered, Tools, Unanswered};
use crate::account::Wants;
use crate::account::context::{Attribution, UnsentPart};
use crate::account::items::{ItemId, Items, Part};
use crate::account::tally::TallyBuilder;
use crate::json::ShortText;
use crate::model::event::{Input, Item, ToolCall, ToolOutput};
use crate::model::{Call, Category, Counter, ItemLine, ItemType, Pending};
use crate::redact::{self, Printable};

/// What the model has done so far in its current response. This is tracked to find requests that
/// were spent only on waiting for a running command or script.
#[derive(Clone, Copy, Default)]
enum ResponseWork {
    #[default]
    Nothing,
    OnlyWaited(ItemId),
    Worked,
}

/// Builds the current call. Items that come between two calls become part of the second.
pub struct CallBuilder {
    pub call: Box<Call>,
    pub items: Items,
    pub tools: Tools,
    pub attribution: Attribution,
    /// Whether Codex lets every tool's output exceed its limit by a fifth, and not only a script's.
    pub outputs_have_slack: bool,
    tally: TallyBuilder<ItemId>,
    response: ResponseWork,
    /// The latest item, if it is a reply from the model. The reply is not tallied yet, because a
    /// compaction may follow and show that it was really the compaction's summary.
    last_reply: Option<ItemId>,
}

impl CallBuilder {
    pub fn new(items: Items, attribution: Attribution, top: usize) -> CallBuilder {
        CallBuilder {
            call: Box::default(),
            items,
            tools: Tools::default(),
            attribution,
            outputs_have_slack: false,
            tally: TallyBuilder::new(top),
            response: ResponseWork::Nothing,
            last_reply: None,
        }
    }

    pub fn input(&mut self, input: Input) {
        let item = self.add_to_context(input);
        self.tally_item(item);
    }

    /// Ends the current response. If the model did nothing in it but wait for something to finish,
    /// returns the tool call with which it waited.
    pub fn end_response(&mut self) -> Option<ItemId> {
        match mem::take(&mut self.response) {
            ResponseWork::OnlyWaited(item) => Some(item),
            ResponseWork::Nothing | ResponseWork::Worked => None,
        }
    }

    pub fn origin(&mut self, item: ItemId) -> Option<Printable> {
        self.items.description(Part { item, step: None }).origin.clone()
    }

    pub fn reply(&mut self, item: Item) {
        let bytes = item.text_bytes;
        let item = self.add(item, Some(Category::Assistant));
        self.attribution.model_output(Some((item, bytes)), false);
        self.last_reply = Some(item);
    }

    pub fn model_output(&mut self, item: Item) {
        let is_search = item.kind == ItemType::WebSearch;
        let is_reasoning = item.kind == ItemType::Reasoning;
        if is_reasoning {
            self.attribution.note_reasoning(item.text_bytes);
        }
        // The response's output tokens are shared among its items by size. An item that is neither
        // reasoning nor a search is a generated image, whose size says nothing about its tokens.
        let bytes = if is_reasoning || is_search { item.bytes } else { 0 };
        let category = if is_reasoning { Category::Reasoning } else { Category::Assistant };
        let item = self.add(item, Some(category));
        self.attribution.model_output(Some((item, bytes)), is_search);
        if !is_reasoning {
            self.response = ResponseWork::Worked;
        }
        self.tally_item(item);
    }

    /// Tallies an item that has no place in the model's context.
    pub fn bookkeeping(&mut self, item: Item) {
        let item = self.add(item, None);
        self.tally_item(item);
    }

    pub fn tool_call(&mut self, call: ToolCall, since: Option<ShortText>) {
        let item = self.add_tool(call.item);
        self.items[item].is_script = call.is_script;
        self.attribution.model_output(Some((item, call.argument_bytes)), false);
        self.response = match self.response {
            ResponseWork::Nothing | ResponseWork::OnlyWaited(_) if call.is_wait => {
                ResponseWork::OnlyWaited(item)
            }
            _ => ResponseWork::Worked,
        };
        if let Some(oldest) =
            self.tools.call(Unanswered { item, since }, call.polls, &mut self.items)
        {
            self.tally_item(oldest);
        }
    }

    /// Adds a tool's output to the item of the tool call that it answers, and to the context. An
    /// output that matches no tool call becomes an item of its own.
    pub fn tool_output(&mut self, output: ToolOutput) {
        let tool = self.tools.answer(&output, &mut self.items).unwrap_or_else(|| {
            let (orphan, is_counted) = self.tools.orphan(&output);
            if !is_counted {
                // The trace has no record of the tool call that this output answers, but the model
                // must have written one.
                self.attribution.model_output(None, false);
            }
            Answered { item: self.add_tool(orphan), is_counted }
        });
        let open = &mut self.items[tool.item];
        let is_further = open.item.output_bytes.is_some();
        open.add_output(&output);
        let category = open.category.unwrap_or_default();
        let has_slack = open.is_script || self.outputs_have_slack;
        let mut step_sizes = Vec::new();
        if open.is_script && !is_further {
            let ran = self.tools.take_script_steps();
            if !ran.is_empty() || !output.printed.is_empty() {
                step_sizes = open.step_sizes(ran, &output.printed);
                self.items.note_growth(tool.item);
            }
        }
        let part = Part { item: tool.item, step: None };
        let bytes = output.volume.text_bytes;
        let text = UnsentPart { part, bytes, trimmable_bytes: bytes, has_slack, is_further };
        self.attribution.add_output(text, category, output.volume, &step_sizes);
        if let Some(oldest) = self.tools.keep(tool) {
            self.tally_tool(oldest);
        }
    }

    /// Handles a compaction: empties the context, and puts back the items that Codex `kept`. Those
    /// items were reported when they first appeared, so they get no second tally or line.
    pub fn compaction(&mut self, last_reply_is_summary: bool, is_own: bool, kept: Vec<Input>) {
        if let Some(summary) = self.last_reply.filter(|_| last_reply_is_summary) {
            self.items[summary].item.kind = ItemType::Other;
        }
        self.tally_reply();
        self.attribution.compact(is_own, &mut self.items);
        for input in kept {
            let item = self.add_to_context(input);
            self.items[item].owner = None;
        }
    }

    /// Ends the call, and returns it with its items and its context.
    pub fn end(&mut self, wants: Wants) -> Box<Call> {
        self.tally_reply();
        self.response = ResponseWork::Nothing;
        while let Some(tool) = self.tools.close_oldest() {
            self.tally_tool(tool);
        }
        let mut call = mem::take(&mut self.call);
        while let Some(Unanswered { item, since }) = self.tools.give_up(&self.items) {
            self.tally_item(item);
            let since = since.map(|at| redact::name(&at));
            call.pending.push(Pending { item: self.items.summary(item), since });
        }
        call.input_text_bytes = self.tally.user_text_bytes;
        if wants.no_item_lists && call.spend.usage.is_some() {
            self.tally.largest.clear();
        }
        call.tally = self.tally.take(|item| self.items.summary(item));
        if let Some((context, misses)) = self.attribution.end_call(&mut self.items) {
            let knows_cached = call.spend.usage.is_some_and(|it| it.get(Counter::Cached).is_some());
            call.context = Some(context);
            call.cache = knows_cached.then_some(misses);
        }
        call
    }

    /// Finishes the items that nothing refers to any more, and passes their output lines to `take`.
    pub fn sweep(&mut self, take: impl FnMut(Box<ItemLine>)) {
        let waited =
            if let ResponseWork::OnlyWaited(item) = self.response { Some(item) } else { None };
        let own = self.tally.largest.iter().copied().chain(self.last_reply).chain(waited);
        self.items.sweep(own.chain(self.tools.ids()).chain(self.attribution.ids()), take);
    }

    #[inline]
    fn add(&mut self, item: Item, category: Option<Category>) -> ItemId {
        self.tally_reply();
        self.items.add(item, category)
    }

    fn add_to_context(&mut self, mut input: Input) -> ItemId {
        let item = self.add(mem::take(&mut input.item), Some(input.category));
        self.attribution.add_input(item, &input);
        item
    }

    fn add_tool(&mut self, item: Item) -> ItemId {
        let is_command = item.kind == ItemType::CommandExecution;
        let category = if is_command { Category::CommandOutput } else { Category::ToolOutput };
        self.add(item, Some(category))
    }

    fn tally_reply(&mut self) {
        if let Some(reply) = self.last_reply.take() {
            self.tally_item(reply);
        }
    }

    /// Adds to the tally an item whose size is final.
    fn tally_item(&mut self, item: ItemId) {
        self.tally_tool(Answered { item, is_counted: false });
    }

    fn tally_tool(&mut self, Answered { item: id, is_counted }: Answered) {
        let item = &self.items[id].item;
        if !is_counted {
            self.tally.count(item);
        }
        self.tally.measure(item);
        self.tally.largest.offer((Reverse(item.bytes), id.order), || id);
    }
}
