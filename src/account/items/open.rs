//! One item while its figures can still change.
//!
//! Most items are never printed, so nothing is parsed or redacted until it is asked for.

use std::borrow::Cow;
use std::mem;
use std::sync::Arc;

use super::describe::{Describer, Description, redact_again};
use crate::model::event::{Action, Item, ToolOutput};
use crate::model::{Category, ItemCost, ItemLine, ItemSummary, ItemType, Name, Scope};
use crate::redact::Printable;

/// Steps of one script that are told apart.
const MAX_STEPS: usize = 32;
/// Codex cuts what one command of a script returns to about this many bytes.
const MAX_STEP_BYTES: u64 = 40_000;

/// A call's number, and whose it is.
pub type Owner = (u64, Arc<Scope>);

#[derive(Default)]
pub struct OpenItem {
    pub item: Item,
    pub category: Option<Category>,
    /// `None` if it gets no line of its own, as in inherited history.
    pub owner: Option<Owner>,
    pub cost: ItemCost,
    pub is_script: bool,
    pub is_poll: bool,
    /// Its output has been divided among its steps.
    pub is_split: bool,
    largest_record: u64,
    /// They take the place of the item's actions, once those have been read.
    steps: Vec<Step>,
}

/// One action. It is dropped once all that it tells has been kept.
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

    /// Like [`Self::new`], in the place of one that has been cleared.
    #[inline(always)]
    pub fn open(&mut self, item: Item, category: Option<Category>, owner: Option<Owner>) {
        (self.largest_record, self.category, self.owner) = (item.bytes, category, owner);
        (self.cost, self.is_script, self.is_poll, self.is_split) = Default::default();
        self.item = item;
    }

    /// The item's line is that of its largest record.
    pub fn add_output(&mut self, output: &ToolOutput) {
        let item = &mut self.item;
        if output.bytes > self.largest_record {
            (self.largest_record, item.line) = (output.bytes, output.line);
        }
        item.bytes += output.bytes;
        *item.output_bytes.get_or_insert(0) += output.volume.text_bytes;
        if item.kind == ItemType::CommandExecution {
            item.exit_code = output.exit_code.or(item.exit_code);
        }
    }

    /// Its first step only polls `command`, and is named after that.
    pub fn name_after(&mut self, command: &mut OpenItem) {
        self.is_poll = true;
        let steps = self.steps();
        steps.splice(..steps.len().min(1), command.steps().iter().cloned());
        steps.truncate(MAX_STEPS);
    }

    pub fn has_actions(&mut self) -> bool {
        !self.steps().is_empty()
    }

    /// How much of a script's output each step printed. Empty if the trace does not tell.
    ///
    /// `ran` are the commands that Codex showed it running, and `printed` the parts of its output.
    pub fn step_sizes(&mut self, ran: Vec<(Action, u64)>, printed: &[u64]) -> Vec<u64> {
        let steps = self.steps();
        let is_computed = steps.iter().any(|it| matches!(it.action, Some(Action::UnknownCommand)));
        let commands = steps.iter().filter(|step| step.is_command()).count();
        let mut sizes = printed.to_vec();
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

    /// The steps that the model's words are charged to. Empty for the item as a whole.
    pub fn written_steps(&mut self, describer: &Describer) -> Vec<u8> {
        if !self.is_script || self.steps().len() < 2 {
            return Vec::new();
        }
        let all = 0..self.steps.len() as u8;
        let is_patch = |&step: &u8| self.steps[usize::from(step)].description(describer).is_patch;
        let patches: Vec<u8> = all.clone().filter(is_patch).collect();
        if patches.is_empty() && self.is_split { all.collect() } else { patches }
    }

    /// What one step did, or else all of them.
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

    /// Its origin, and its path if paths are shown.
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
        let (id, name) = (self.item.id.as_ref(), self.item.name.as_ref());
        let (kind, id, name) =
            (self.item.kind.clone(), id.map(Name::redacted), name.map(Name::redacted));
        ItemSummary { kind, id, name, line, bytes, output_bytes, exit_code, preview }
    }

    /// Its line, if it gets one.
    pub fn line(&mut self, describer: &Describer) -> Option<Box<ItemLine>> {
        let (call, scope) = self.owner.take()?;
        let (origin, path) = self.origin_and_path(None, describer);
        let (item, category, cost) = (self.summary(None, describer), self.category, self.cost);
        Some(Box::new(ItemLine { scope, call, item, origin, path, category, cost }))
    }

    /// About how much memory its text from the trace holds.
    pub fn weight(&self) -> usize {
        let actions = self.steps.iter().filter_map(|step| step.action.as_ref());
        self.item.actions.weight() + actions.map(Action::weight).sum::<usize>()
    }

    /// Frees its text.
    pub fn clear(&mut self) {
        if !self.item.actions.is_empty() || self.steps.capacity() > 0 {
            (self.item.actions, self.steps) = Default::default();
        }
    }

    /// Describes it now, so that its text can go.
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

    /// The step asked for, or else all but those that are quiet beside another.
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
