//! A rollout's call while it is being read: its items, its requests, and how it stands.

use std::mem;
use std::rc::Rc;

use super::tools::{Answered, Tools};
use crate::account::books::Books;
use crate::account::context::{Attribution, Category};
use crate::account::{Call, Status, Tracked};
use crate::codex::rollout::{Input, Origin, ToolOutput};
use crate::codex::{Item, ItemType, Name, Outcome, Usage};
use crate::json::Word;

#[derive(Clone, Copy, PartialEq)]
pub enum Opener {
    Marker,
    /// Migration invents markers, and leaves each prompt ahead of the previous call's end.
    MigratedMarker,
    /// The release writes no markers.
    Prompt,
}

impl Opener {
    pub fn marker(turn_id: Option<&Name>) -> Opener {
        let is_invented = turn_id.is_some_and(|id| id.as_bytes().starts_with(b"rollout-"));
        if is_invented { Opener::MigratedMarker } else { Opener::Marker }
    }
}

/// The latest thing that the conversation did.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Nothing,
    Prompted,
    Working,
    Replied,
}

pub struct Draft {
    pub call: Box<Call>,
    pub opener: Option<Opener>,
    pub is_inherited: bool,
    /// The size of the prompt by its display copy, for a call whose prompt is not an item.
    pub shown_prompt_bytes: Option<u64>,
    pub tools: Tools,
    stage: Stage,
    /// The latest item, if it is a reply with no display copy: it may be a compaction's summary.
    unshown_reply: Option<Item>,
    /// A display copy has come ahead of its reply.
    next_reply_is_shown: bool,
}

impl Draft {
    pub fn new(call: Box<Call>, is_inherited: bool) -> Draft {
        Draft {
            call,
            opener: None,
            is_inherited,
            shown_prompt_bytes: None,
            stage: Stage::Nothing,
            tools: Tools::default(),
            unshown_reply: None,
            next_reply_is_shown: false,
        }
    }

    /// False while this holds only what trails the previous call or precedes the next.
    pub fn is_call(&self) -> bool {
        self.opener.is_some() || self.stage != Stage::Nothing
    }

    pub fn has_start_marker(&self) -> bool {
        matches!(self.opener, Some(Opener::Marker | Opener::MigratedMarker))
    }

    /// Whether the model has done nothing yet.
    pub fn is_silent(&self) -> bool {
        matches!(self.stage, Stage::Nothing | Stage::Prompted)
    }

    /// Whether no call is under way, as far as can be told without an end marker.
    pub fn is_done(&self) -> bool {
        !self.is_call() || (self.stage == Stage::Replied && !self.has_start_marker())
    }

    pub fn status_without_marker(&self, unended: Status) -> Status {
        if self.is_done() { Status::Ended(Outcome::Completed) } else { unended }
    }

    pub fn input(&mut self, input: Input, attribution: &mut Attribution, books: &mut Books) {
        if input.origin == Origin::User {
            self.stage = Stage::Prompted;
        }
        let item = self.track(input.item, Some(input.origin.into()), books);
        attribution.add(&item, input.volume, books);
        self.settle(item, books);
    }

    pub fn request(&mut self, usage: &Usage, model: &Option<Name>) {
        if self.is_silent() {
            self.stage = Stage::Working;
        }
        self.call.add_request(usage);
        if self.call.model != *model {
            self.call.model.clone_from(model);
        }
    }

    pub fn reply(
        &mut self,
        item: Item,
        is_commentary: bool,
        attribution: &mut Attribution,
        books: &mut Books,
    ) {
        self.settle_reply(books);
        self.stage = if is_commentary { Stage::Working } else { Stage::Replied };
        attribution.model_output(false);
        self.unshown_reply = Some(item);
        if mem::take(&mut self.next_reply_is_shown) {
            self.settle_reply(books);
        }
    }

    pub fn reply_shown(&mut self) {
        self.next_reply_is_shown = true;
    }

    pub fn model_output(&mut self, item: Item, attribution: &mut Attribution, books: &mut Books) {
        if self.is_silent() {
            self.stage = Stage::Working;
        }
        attribution.model_output(item.kind == ItemType::WebSearch);
        let category = if item.kind == ItemType::Reasoning {
            Category::Reasoning
        } else {
            Category::Assistant
        };
        let item = self.track(item, Some(category), books);
        self.settle(item, books);
    }

    pub fn bookkeeping(&mut self, item: Item, books: &mut Books) {
        let item = self.track(item, None, books);
        self.settle(item, books);
    }

    pub fn tool_call(
        &mut self,
        item: Item,
        polls: Option<u64>,
        at: Option<Word>,
        attribution: &mut Attribution,
        books: &mut Books,
    ) {
        self.stage = Stage::Working;
        attribution.model_output(false);
        let item = self.track_tool(item, books);
        if let Some(evicted) = self.tools.call(item, polls, at) {
            self.settle(evicted, books);
        }
    }

    pub fn tool_output(
        &mut self,
        output: ToolOutput,
        attribution: &mut Attribution,
        books: &mut Books,
    ) {
        let answered = self.tools.answer(&output).unwrap_or_else(|| {
            let (orphan, is_counted) = self.tools.orphan(&output);
            if !is_counted {
                // The record of its call is lost, but the model must have made one.
                attribution.model_output(false);
            }
            Answered { item: self.track_tool(orphan, books), is_counted }
        });
        attribution.add(&answered.item, output.volume, books);
        if let Some(evicted) = self.tools.keep(answered) {
            self.settle_tool(evicted, books);
        }
    }

    pub fn compaction(
        &mut self,
        has_summary: bool,
        attribution: &mut Attribution,
        books: &mut Books,
    ) {
        if let Some(summary) =
            self.unshown_reply.as_mut().filter(|_| has_summary && !self.next_reply_is_shown)
        {
            summary.kind = ItemType::Other;
            self.stage = Stage::Working;
        }
        self.settle_reply(books);
        attribution.compact(!self.is_inherited, books);
    }

    /// Ends this call and gives its summary. The draft goes on as `next`.
    pub fn end(&mut self, next: Box<Call>, is_inherited: bool, books: &mut Books) -> Box<Call> {
        self.settle_reply(books);
        while let Some(tool) = self.tools.close_oldest() {
            self.settle_tool(tool, books);
        }
        while let Some(tool) = self.tools.give_up() {
            self.settle(tool.item.clone(), books);
            self.call.pending.push(tool);
        }
        self.call.input_text_bytes = self.call.tally.user_text_bytes.or(self.shown_prompt_bytes);
        let next = Draft { tools: mem::take(&mut self.tools), ..Draft::new(next, is_inherited) };
        mem::replace(self, next).call
    }

    fn track(&mut self, item: Item, category: Option<Category>, books: &mut Books) -> Rc<Tracked> {
        self.settle_reply(books);
        let item = books.track(item, (!self.is_inherited).then_some(self.call.number));
        item.cost.update(|cost| cost.in_category(category));
        item
    }

    fn track_tool(&mut self, item: Item, books: &mut Books) -> Rc<Tracked> {
        let is_command = item.kind == ItemType::CommandExecution;
        self.track(
            item,
            Some(if is_command { Category::CommandOutput } else { Category::ToolOutput }),
            books,
        )
    }

    fn settle_reply(&mut self, books: &mut Books) {
        if let Some(reply) = self.unshown_reply.take() {
            let item = self.track(reply, Some(Category::Assistant), books);
            self.settle(item, books);
        }
    }

    /// Counts an item whose size is final.
    fn settle(&mut self, item: Rc<Tracked>, books: &mut Books) {
        self.call.tally.add(&item);
        books.release(item);
    }

    fn settle_tool(&mut self, tool: Answered, books: &mut Books) {
        if tool.is_counted {
            self.call.tally.add_uncounted(&tool.item);
            books.release(tool.item);
        } else {
            self.settle(tool.item, books);
        }
    }
}
