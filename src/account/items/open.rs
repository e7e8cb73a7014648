//! An item of a trace, kept while its size or its cost can still change.
//!
//! Most items are never printed, so nothing is parsed or redacted until it is asked for.

use std::borrow::Cow;
use std::mem;
use std::sync::Arc;

use super::describe::{Describer, Description, redact_again};
use crate::model::event::{Action, Actions, Item, MAX_STEPS, ToolOutput};
use crate::model::{Category, ItemCost, ItemLine, ItemSummary, ItemType, Name, Scope};
use crate::redact::Printable;

/// Codex cuts what one command of a script returns to about this many bytes.
const MAX_STEP_BYTES: u64 = 40_000;

/// The number and the scope of the call that an item belongs to.
pub type Owner = (u64, Arc<Scope>);

#[derive(Default)]
pub struct OpenItem {
    pub item: Item,
    pub category: Option<Category>,
    /// The call under which the item's output line is printed. It is `None` if the item gets no
    /// line, as in history that was inherited from a parent thread.
    pub owner: Option<Owner>,
    pub cost: ItemCost,
    pub is_script: bool,
    pub is_poll: bool,
    /// Whether the item is a script whose output has been divided among its steps.
    is_split: bool,
    /// The size of the largest record in this item, whose line number the item reports.
    largest_record: u64,
    /// The item's actions, such as its commands. They are moved here from `item.actions` when they
    /// are first needed.
    steps: Vec<Step>,
}

/// One action of an item, such as a command. Its preview and description are computed on first use.
/// To save memory, [`OpenItem::shrink`] computes both and drops the action itself.
#[derive(Clone)]
struct Step {
    action: Option<Action>,
    preview: Option<Option<Printable>>,
    description: Option<Description>,
}

impl Step {
    fn new(action: Action) -> Step {
        Step { action: Some(action), preview: None, description: None }
    }

    fn preview(&mut self, describer: &Describer) -> &Option<Printable> {
        self.preview.get_or_insert_with(|| describer.preview(self.action.as_ref()?))
    }

    fn description(&mut self, describer: &Describer) -> &mut Description {
        let describe =
            || self.action.as_ref().map(|it| describer.description(it)).unwrap_or_default();
        self.description.get_or_insert_with(describe)
    }

    fn is_command(&self) -> bool {
        matches!(self.action, Some(Action::Command { .. } | Action::UnknownCommand))
    }
}

impl OpenItem {
    #[inline]
    pub fn new(item: Item, category: Option<Category>, owner: Option<Owner>) -> OpenItem {
        OpenItem { largest_record: item.bytes, item, category, owner, ..OpenItem::default() }
    }

    /// Does what [`Self::new`] does, but reuses an item that has been cleared.
    #[inline(always)]
    pub fn open(&mut self, item: Item, category: Option<Category>, owner: Option<Owner>) {
        self.largest_record = item.bytes;
        self.category = category;
        self.owner = owner;
        self.cost = ItemCost::default();
        self.is_script = false;
        self.is_poll = false;
        self.is_split = false;
        self.item = item;
    }

    /// Adds a result to a tool call. The item takes the line number of its largest record.
    pub fn add_output(&mut self, output: &ToolOutput) {
        let item = &mut self.item;
        if output.bytes > self.largest_record {
            self.largest_record = output.bytes;
            item.line = output.line;
        }
        item.bytes += output.bytes;
        *item.output_bytes.get_or_insert(0) += output.volume.text_bytes;
        if item.kind == ItemType::CommandExecution {
            item.exit_code = output.exit_code.or(item.exit_code);
        }
    }

    /// Marks this item as a poll of the running `command`, and replaces its first step (the poll
    /// itself) with that command's steps. The output is then attributed to the command.
    pub fn name_after(&mut self, command: &mut OpenItem) {
        self.is_poll = true;
        let steps = self.steps();
        steps.splice(..steps.len().min(1), command.steps().iter().cloned());
        steps.truncate(MAX_STEPS);
    }

    pub fn has_actions(&mut self) -> bool {
        !self.steps().is_empty()
    }

    /// Returns the bytes that each step of a script printed, or an empty list if the output cannot
    /// be divided among the steps.
    ///
    /// `ran` lists the commands that Codex saw the script run, with the size of each one's output.
    /// `printed` has the size of each part of the script's own output.
    pub fn step_sizes(&mut self, ran: Vec<(Action, u64)>, printed: &[u64]) -> Vec<u64> {
        let steps = self.steps();
        let is_computed = steps.iter().any(|it| matches!(it.action, Some(Action::UnknownCommand)));
        let commands = steps.iter().filter(|step| step.is_command()).count();
        let mut sizes = printed.to_vec();
        // The commands that Codex saw replace those read from the script's source, if the script
        // built a command at run time or if the two lists match one for one.
        if !ran.is_empty() && (is_computed || (commands > 1 && ran.len() == commands)) {
            steps.retain(|step| !step.is_command());
            sizes = vec![0; steps.len()];
            for (action, bytes) in ran.into_iter().take(MAX_STEPS - steps.len()) {
                steps.push(Step::new(action));
                sizes.push(bytes.min(MAX_STEP_BYTES));
            }
        }
        self.is_split = sizes.len() > 1 && sizes.len() == self.steps.len();
        if self.is_split { sizes } else { Vec::new() }
    }

    /// Returns the steps that are charged for the output tokens which the model spent writing this
    /// script. They are the script's patches if it has any, or else all its steps if its output was
    /// divided among them. An empty list means that the item is charged as a whole.
    pub fn written_steps(&mut self, describer: &Describer) -> Vec<u8> {
        if !self.is_script || self.steps().len() < 2 {
            return Vec::new();
        }
        let all = 0..self.steps.len() as u8;
        let is_patch = |&step: &u8| self.steps[usize::from(step)].description(describer).is_patch;
        let patches: Vec<u8> = all.clone().filter(is_patch).collect();
        if patches.is_empty() && self.is_split { all.collect() } else { patches }
    }

    /// Describes one step, or the whole item if `step` is `None`.
    pub fn description(&mut self, step: Option<u8>, describer: &Describer) -> Cow<'_, Description> {
        let count = self.steps().len();
        let only = step.map(usize::from).filter(|&step| step < count).or((count == 1).then_some(0));
        if let Some(step) = only {
            return Cow::Borrowed(self.steps[step].description(describer));
        }
        if count > 0 {
            return Cow::Owned(match &mut self.naming_steps(step, describer)[..] {
                [only] => only.description(describer).clone(),
                named => {
                    Description::joined(named.iter().filter_map(|step| step.description.as_ref()))
                }
            });
        }
        Cow::Owned(match (&self.item.kind, self.category) {
            (ItemType::UserMessage, _) => Description::named("prompts"),
            (ItemType::AgentMessage, _) => Description::named("replies"),
            (ItemType::Reasoning, _) => Description::named("reasoning"),
            (ItemType::WebSearch, _) => Description::named("web search"),
            (ItemType::FileChange, _) => Description::named("apply_patch"),
            (ItemType::Other, Some(Category::Assistant)) => {
                Description::named("compaction summary")
            }
            _ => Description {
                origin: self.item.name.as_ref().map(Name::redacted),
                ..Description::default()
            },
        })
    }

    /// Returns the origin (the program or tool that produced the item), and the path of its file if
    /// the user asked for paths.
    pub fn origin_and_path(
        &mut self,
        step: Option<u8>,
        describer: &Describer,
    ) -> (Option<Printable>, Option<Printable>) {
        let description = self.description(step, describer);
        (
            description.origin.clone(),
            description.path.as_ref().filter(|_| describer.shows_paths).cloned(),
        )
    }

    pub fn summary(&mut self, step: Option<u8>, describer: &Describer) -> ItemSummary {
        let preview = match self.steps().as_mut_slice() {
            [] => None,
            [only] => only.preview(describer).clone(),
            _ => {
                let named = self.naming_steps(step, describer).into_iter();
                let mut previews: Vec<_> =
                    named.filter_map(|it| it.preview(describer).clone()).collect();
                previews.dedup();
                let joined = Printable::join(&previews, "; ", describer.preview_chars);
                joined.map(|it| redact_again(&self.item.kind, &it, describer.preview_chars))
            }
        };
        let Item { line, bytes, output_bytes, exit_code, .. } = self.item;
        let kind = self.item.kind.clone();
        let id = self.item.id.as_ref().map(Name::redacted);
        let name = self.item.name.as_ref().map(Name::redacted);
        ItemSummary { kind, id, name, line, bytes, output_bytes, exit_code, preview }
    }

    /// Returns the item's output line, or `None` if the item has no `owner` and so is not printed.
    pub fn line(&mut self, describer: &Describer) -> Option<Box<ItemLine>> {
        let (call, scope) = self.owner.take()?;
        let (origin, path) = self.origin_and_path(None, describer);
        let item = self.summary(None, describer);
        let OpenItem { category, cost, .. } = *self;
        Some(Box::new(ItemLine { scope, call, item, origin, path, category, cost }))
    }

    /// Returns roughly how much memory the item's text from the trace takes.
    pub fn weight(&self) -> usize {
        let actions = self.steps.iter().filter_map(|step| step.action.as_ref());
        self.item.actions.weight() + actions.map(Action::weight).sum::<usize>()
    }

    /// Frees the item's text.
    pub fn clear(&mut self) {
        if !self.item.actions.is_empty() || self.steps.capacity() > 0 {
            self.item.actions = Actions::default();
            self.steps = Vec::new();
        }
    }

    /// Describes the item now, and frees the text that the description was made from.
    pub fn shrink(&mut self, describer: &Describer) {
        for step in self.steps() {
            step.preview(describer);
            step.description(describer);
            step.action = None;
        }
    }

    #[inline]
    fn steps(&mut self) -> &mut Vec<Step> {
        if !self.item.actions.is_empty() {
            self.read_actions();
        }
        &mut self.steps
    }

    fn read_actions(&mut self) {
        let actions = mem::take(&mut self.item.actions).into_actions();
        self.steps.reserve_exact(actions.len());
        self.steps.extend(actions.into_iter().map(Step::new));
    }

    /// Returns the steps after which a preview or a description is named. If `step` is given, that
    /// is the only one. For the whole item, steps that print next to nothing (such as `cd`) are
    /// left out, unless all the steps are like that.
    fn naming_steps(&mut self, step: Option<u8>, describer: &Describer) -> Vec<&mut Step> {
        let steps = self.steps();
        if let Some(step) = step.map(usize::from).filter(|&step| step < steps.len()) {
            return vec![&mut steps[step]];
        }
        let loud =
            steps.iter_mut().map(|it| it.description(describer)).filter(|it| !it.is_quiet).count();
        let names =
            |it: &&mut Step| loud == 0 || it.description.as_ref().is_some_and(|it| !it.is_quiet);
        steps.iter_mut().filter(names).collect()
    }
}
