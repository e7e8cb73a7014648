//! The costliest calls and items.

use std::sync::Arc;

use jiff::Timestamp;

use super::bill::Bill;
use super::selection::{Selection, Spender};
use crate::bounded::{Capped, Sum};
use crate::model::{
    Amount, Call, Carried, Charge, Figures, MAX_STORED_TOKENS, Money, RequestRun, Scope, Status,
    Summary, Tokens, digest,
};
use crate::redact::Printable;

/// How many calls, and how many items, are tracked within one thread beyond those that must be
/// kept. When a table is full, its cheaper half is forgotten.
const MAX_RANKED: usize = 16_384;

/// One call in the ranking. Its figures cover only the tokens that are selected.
#[derive(Default)]
pub struct CallEntry {
    pub scope: Arc<Scope>,
    pub number: u64,
    pub task: Option<Printable>,
    pub figures: Figures,
    /// When the call began. This and the fields below are filled in only if the start or the end of
    /// the call is selected.
    pub began: Option<Timestamp>,
    pub status: Option<Status>,
    pub error: Option<Printable>,
    pub prompt_bytes: Option<u64>,
    pub workspace_bytes: Option<Tokens>,
}

/// One item, or one step of a script, in the ranking. Its amount covers only selected tokens.
#[derive(Default)]
pub struct ItemEntry {
    pub scope: Arc<Scope>,
    pub task: Option<Printable>,
    pub amount: Amount,
    pub origin: Option<Printable>,
    pub path: Option<Printable>,
    pub described: Option<Box<Carried>>,
    /// Whether the amount may be too low. Stored lines list only their costliest items, so a sum
    /// over those lists can miss some calls that sent this item.
    pub is_lower_bound: bool,
}

impl Sum for CallEntry {
    type Size = (Money, Tokens);

    fn add(&mut self, other: &CallEntry) {
        self.figures.add(&other.figures);
    }

    fn size(&self) -> (Money, Tokens) {
        self.figures.size()
    }
}

impl Sum for ItemEntry {
    type Size = (Money, Tokens);

    fn add(&mut self, other: &ItemEntry) {
        self.amount.add(&other.amount);
    }

    fn size(&self) -> (Money, Tokens) {
        self.amount.size()
    }
}

/// The costliest calls and items. They are summed from the same requests, charges and lumps as the
/// bill, so they agree with it under any selection. Between threads, the cheap ones are dropped.
pub struct Rankings {
    /// The number of calls, and of items, that must be kept.
    needed: usize,
    /// The keys are a digest of the thread, and the call's number.
    calls: Capped<(u64, u64), CallEntry>,
    /// The keys are a digest of the rollout, and [`Charge::part`].
    items: Capped<(u64, u64), ItemEntry>,
    /// The run of requests that was seen last. The three fields below cache the current scope, and
    /// the digests of its thread and of its rollout.
    run: Option<Arc<RequestRun>>,
    scope: Arc<Scope>,
    thread: u64,
    rollout: u64,
}

impl Rankings {
    pub fn new(needed: usize) -> Rankings {
        Rankings {
            needed,
            calls: Capped::new(2 * needed + MAX_RANKED),
            items: Capped::new(2 * needed + MAX_RANKED),
            run: None,
            scope: Arc::default(),
            thread: 0,
            rollout: 0,
        }
    }

    /// Adds a summary to the rankings. `bill` holds the selection, and must have been given the
    /// same summary first.
    pub fn add(&mut self, summary: &Summary, is_selected: bool, bill: &mut Bill) {
        match summary {
            Summary::Charge(charge) => self.add_charge(charge, is_selected, bill.selects_items),
            _ if !is_selected => {}
            Summary::Request(request) => {
                self.enter_run(&request.run);
                self.call(request.call).figures.add(&request.figures());
            }
            Summary::Lump(lump) => {
                self.enter(lump.scope.clone());
                if !bill.selects_items {
                    return self.call(lump.call).figures.add(&lump.figures);
                }

                for (item, share) in &lump.shares {
                    if bill.selection.meets_conditions(Spender::of_lump(lump), Some(item)) {
                        self.call(lump.call).figures.add(share);
                    }
                }
            }
            Summary::Call(call) => self.add_call(call, &mut bill.selection),
            _ => {}
        }
    }

    /// Returns the calls and the items that have some usage, the costliest first.
    pub fn finish(self, selection: &Selection) -> (Vec<CallEntry>, Vec<ItemEntry>) {
        let calls = self.calls.finish().0.into_iter().filter(|(_, it)| it.figures.input.is_some());
        let items =
            self.items.finish().0.into_iter().filter(|(_, it)| it.size() > (Money::ZERO, 0));
        (
            calls
                .map(|(_, call)| CallEntry { task: selection.task(&call.scope), ..*call })
                .collect(),
            items
                .map(|(_, item)| ItemEntry { task: selection.task(&item.scope), ..*item })
                .collect(),
        )
    }

    fn enter_run(&mut self, run: &Arc<RequestRun>) {
        if !self.run.as_ref().is_some_and(|latest| Arc::ptr_eq(latest, run)) {
            self.enter(run.scope.clone());
            self.run = Some(run.clone());
        }
    }

    fn enter(&mut self, scope: Scope) {
        let thread = scope.thread_digest();
        if thread != self.thread {
            self.calls.shed(self.needed);
            self.items.shed(self.needed);
        }
        self.run = None;
        self.thread = thread;
        self.rollout = digest((thread, &scope.file));
        self.scope = Arc::new(scope);
    }

    /// Returns the entry of a call of the current thread.
    fn call(&mut self, number: u64) -> &mut CallEntry {
        let entry = self.calls.entry((self.thread, number));
        entry.scope = self.scope.clone();
        entry.number = number;
        entry
    }

    /// Adds a charge to its item's entry. An unselected charge adds no cost, but its description is
    /// still taken, since the item's earlier charges may have been selected.
    fn add_charge(&mut self, charge: &Charge, is_selected: bool, selects_items: bool) {
        if !is_selected && charge.described.is_none() {
            return;
        }
        self.enter_run(&charge.run);
        if is_selected && selects_items {
            self.call(charge.run.call).figures.add(&charge.figures());
        }
        let Some(part) = charge.part else { return };
        let entry = self.items.entry((self.rollout, part.get()));
        if is_selected {
            entry.amount.add(&charge.amount());
            entry.scope = self.scope.clone();
            entry.origin.clone_from(&charge.origin);
            entry.path.clone_from(&charge.path);
        }
        // A tool call has two parts, its arguments and its result. Keep the description of the part
        // with more tokens.
        let tokens = |described: &Option<Box<Carried>>| described.as_ref().map(|it| it.tokens);
        if tokens(&charge.described) > tokens(&entry.described) {
            entry.described.clone_from(&charge.described);
        }
    }

    fn add_call(&mut self, call: &Call, selection: &mut Selection) {
        self.enter(call.scope.clone());
        let folders = call.workspace.iter().flat_map(|all| [&all.input, &all.prompt]).flatten();
        let entry = self.call(call.number);
        entry.began = call.began();
        entry.status = Some(call.status);
        entry.error = call.error.clone();
        entry.prompt_bytes = call.input_text_bytes;
        entry.workspace_bytes = folders.map(|it| Tokens::from(it.bytes)).reduce(|a, b| a + b);

        if !call.links.has_requests {
            // This call's entry is now final, so cheap entries can be dropped. Waiting for the
            // thread to end could fill the table, since it may have any number of calls.
            self.calls.shed(self.needed);
            self.add_listed_items(call, selection);
        }
    }

    /// Ranks the items that a stored line lists as its costliest. A stored line has no charges, so
    /// that list is all that is known of its items.
    fn add_listed_items(&mut self, call: &Call, selection: &mut Selection) {
        let Some(context) = &call.context else { return };
        self.enter(Scope { file: context.file.clone(), ..call.scope.clone() });
        let spender = Spender::of_call(call);
        for listed in &context.top {
            if selection.meets_conditions(spender, Some(&listed.keys())) {
                let part = digest((listed.item.line, listed.tokens));
                let entry = self.items.entry((self.rollout, part));
                let input = listed.carried_tokens().clamp(-MAX_STORED_TOKENS, MAX_STORED_TOKENS);
                entry.amount.add(&Amount { input, cost: None });
                entry.scope = self.scope.clone();
                entry.described = Some(Box::new(listed.clone()));
                entry.is_lower_bound = true;
            }
        }
    }
}
