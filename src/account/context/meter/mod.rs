//! A name and a price for every token of a thread.
//!
//! Each token is in a named part of an item or in its category's pool. All old tokens of a request
//! cost the same, so a part's cost follows from two readings of one running sum, and a request does
//! no work for the parts that it merely sends again.

mod pools;
mod rates;
mod rereads;

use std::cmp::Reverse;
use std::mem;
use std::sync::Arc;

use super::ledger::{self, Addition};
use super::unsent::Unsent;
use crate::account::items::{ItemId, Items, Part};
use crate::bounded::Top;
use crate::model::event::Header;
use crate::model::{
    ByCategory, Carried, Category, Charge, Counter, ItemType, Money, RequestRun, Tokens, Trimmable,
    Usage,
};
use pools::Pools;
use rates::TokenRates;
use rereads::Rereads;

/// Named parts that the model was given, that it wrote, and that it reasoned. Past its bound, the
/// smallest eighth of a list go to their pools.
const MAX_PARTS: [usize; 3] = [4096, 4096, 1024];
const GIVEN: usize = 0;
const WRITTEN: usize = 1;
const REASONED: usize = 2;
/// Items of one response that share its output.
const MAX_WRITTEN: usize = 1024;

/// A named part of the context.
struct HeldPart {
    part: Part,
    category: Category,
    tokens: Tokens,
    /// The number of the request that first sent it, or that wrote it.
    request: u64,
    /// The thread's requests before the one that first sent it.
    requests_before: u64,
    /// The meter's reading when it was last charged.
    charged: MeterReading,
    /// What it still owes beyond the price of old tokens.
    output: Tokens,
    surcharge: Money,
    counts_item: bool,
    trimmable: Option<Trimmable>,
    is_reread: bool,
}

#[derive(Clone, Copy, Default)]
struct MeterReading {
    requests: u64,
    /// What one token has cost that was old in all of them.
    old_token: Money,
}

/// A response: its items with their lengths, and once it is billed, its tokens.
#[derive(Default)]
struct ResponseOutput {
    items: Vec<(ItemId, u64)>,
    words: Tokens,
    reasoning: Tokens,
    rate: Money,
}

pub struct Meter {
    /// Ready to be sent on. `None` if only the items' own costs are wanted.
    pub charges: Option<Vec<Charge>>,
    /// Each in the order of its parts' requests.
    held: [Vec<HeldPart>; 3],
    named_tokens: ByCategory,
    pools: Pools,
    rereads: Rereads,
    run: Option<Arc<RequestRun>>,
    now: MeterReading,
    /// Its items may still follow its usage, so its output is shared out only at the next request.
    billed: ResponseOutput,
    unbilled: ResponseOutput,
}

impl Meter {
    pub fn new(header: Option<&Header>, makes_charges: bool) -> Meter {
        Meter {
            charges: makes_charges.then(Vec::new),
            held: Default::default(),
            named_tokens: ByCategory::default(),
            pools: Pools::new(header),
            rereads: Rereads::default(),
            run: None,
            now: MeterReading::default(),
            billed: ResponseOutput::default(),
            unbilled: ResponseOutput::default(),
        }
    }

    /// An item repeats the header's instructions, so they are no part of the baseline.
    pub fn note_instructions_item(&mut self) {
        self.pools.instruction_tokens = 0;
    }

    /// The thread has a history of which its file shows too little.
    pub fn note_inherited_history(&mut self) {
        self.pools.has_unseen_history = true;
    }

    /// A compaction follows. If the last response has no item that holds its words, they were the
    /// summary.
    pub fn note_summary(&mut self) {
        if self.billed.items.is_empty() {
            self.pools.add_output(
                Category::Compaction,
                mem::take(&mut self.billed.words),
                self.billed.rate,
            );
        }
    }

    pub fn compact(&mut self) {
        self.pools.compact();
    }

    pub fn note_written(&mut self, item: ItemId, bytes: u64, is_billed: bool) {
        let response = if is_billed { &mut self.billed } else { &mut self.unbilled };
        if response.items.len() < MAX_WRITTEN {
            response.items.push((item, bytes));
        }
    }

    /// With no request on record, nothing shows that the item went unsent.
    pub fn note_unsent(&self, item: ItemId, items: &mut Items) {
        if let Some(run) = &self.run {
            items[item].cost.add_sent(None, 0);
            items[item].cost.money.add(run.tariff.map(|_| Money::ZERO));
        }
    }

    /// A response that has reported no usage by now never will.
    pub fn begin_request(&mut self) {
        self.unbilled.items.clear();
    }

    /// Settles what belongs to the request before the one that is about to be billed.
    pub fn begin_bill(
        &mut self,
        run: &Arc<RequestRun>,
        dropped_reasoning: bool,
        items: &mut Items,
    ) {
        self.share_output(items);
        if dropped_reasoning {
            self.remove(REASONED, 0, items);
        }
        if !self.run.as_ref().is_some_and(|current| Arc::ptr_eq(current, run)) {
            self.end_run(items);
            self.run = Some(run.clone());
        }
    }

    /// `held` is the request's input, of which `additions` are new.
    pub fn bill(
        &mut self,
        usage: &Usage,
        held: &ByCategory,
        additions: &[Unsent],
        items: &mut Items,
    ) {
        let item_of = |new: &Unsent| new.item.map(|text| text.part.item);
        additions
            .chunk_by(|a, b| item_of(a) == item_of(b))
            .for_each(|one| self.add_given(one, items));

        let requests = self.now.requests;
        let first_new = self
            .held
            .each_ref()
            .map(|list| list.partition_point(|it| it.requests_before < requests));
        let new_parts = self.held.iter().zip(first_new).flat_map(|(list, first)| &list[first..]);
        let new_tokens = new_parts.map(|new| new.tokens).sum::<Tokens>()
            + self.pools.refill(held, &self.named_tokens);
        let tariff = self.run.as_ref().and_then(|run| run.tariff.as_ref());
        let rates =
            tariff.map(|tariff| TokenRates::of(usage, new_tokens, tariff)).unwrap_or_default();
        for new in self.held.iter_mut().zip(first_new).flat_map(|(list, first)| &mut list[first..])
        {
            new.surcharge += (rates.new - rates.old).times(new.tokens);
        }
        self.pools.bill(&rates);
        self.now =
            MeterReading { requests: requests + 1, old_token: self.now.old_token + rates.old };

        mem::swap(&mut self.billed, &mut self.unbilled);
        self.billed.reasoning = usage[Counter::Reasoning].min(usage[Counter::Output]);
        self.billed.words = usage[Counter::Output] - self.billed.reasoning;
        self.billed.rate = rates.output;
        (0..self.held.len()).for_each(|list| self.make_room(list, items));
    }

    /// Removes what came after the thread's first `requests`.
    pub fn remove_after(&mut self, requests: u64, items: &mut Items) {
        self.share_output(items);
        (0..self.held.len()).for_each(|list| self.remove(list, requests, items));
        self.rereads = Rereads::default();
    }

    /// Charges all that has been used so far.
    pub fn end_run(&mut self, items: &mut Items) {
        let mut lists = mem::take(&mut self.held);
        lists.iter_mut().flatten().for_each(|held| self.charge(held, items));
        self.held = lists;
        if let Some(run) = &self.run {
            let pooled = self.pools.charge(run);
            self.charges.iter_mut().for_each(|charges| charges.extend_from_slice(&pooled));
        }
    }

    /// The largest of the parts that the last request sent.
    pub fn largest(&self, top: usize, items: &mut Items) -> Vec<Carried> {
        let requests = self.now.requests;
        let sent =
            self.held[..REASONED].iter().flatten().filter(|it| it.requests_before < requests);
        let largest = Top::of(top, sent, |held| (Reverse(held.tokens), held.part));
        let describe = |it: &HeldPart| {
            items.carried(it.part, it.category, it.tokens, requests - it.requests_before)
        };
        largest.into_iter().map(describe).collect()
    }

    pub fn ids(&self) -> impl Iterator<Item = ItemId> {
        let written = self.billed.items.iter().chain(&self.unbilled.items).map(|&(item, _)| item);
        self.held.iter().flatten().map(|held| held.part.item).chain(written)
    }

    /// `parts` are those of one item.
    fn add_given(&mut self, parts: &[Unsent], items: &mut Items) {
        let narrow = |number: Tokens| u32::try_from(number).unwrap_or(u32::MAX);
        let whole_tokens = narrow(parts.iter().map(|new| new.tokens).sum());
        for &Addition { category, tokens, item } in parts {
            let Some(text) = item else { continue };
            let trimmable = text.trimmable_bytes.map(|bytes| Trimmable {
                tokens: whole_tokens,
                bytes: narrow(bytes.into()),
                has_slack: text.has_slack,
            });
            let owner = &items[text.part.item];
            let has_failed = owner.item.exit_code.is_some_and(|code| code != 0);
            let is_fresh_read = !(text.is_further || owner.is_poll || has_failed);
            let description = self.charges.is_some().then(|| items.description(text.part));
            let counts_item =
                !text.is_further && !description.as_ref().is_some_and(|it| it.is_patch);
            let is_reread = description
                .is_some_and(|description| self.rereads.note(&description, is_fresh_read));
            let held = self.new_part(text.part, category, tokens, self.now.requests + 1);
            self.hold(GIVEN, HeldPart { counts_item, trimmable, is_reread, ..held });
        }
    }

    /// Shares the last response's output among the items that it wrote, by their length.
    fn share_output(&mut self, items: &mut Items) {
        let mut response = mem::take(&mut self.billed);
        for (list, category, output) in [
            (WRITTEN, Category::Assistant, response.words),
            (REASONED, Category::Reasoning, response.reasoning),
        ] {
            let mut shares = Vec::new();
            for &(item, bytes) in &response.items {
                if (items[item].item.kind == ItemType::Reasoning) == (list == REASONED) {
                    let steps = items.written_steps(item);
                    let weight = Tokens::from(bytes / steps.len().max(1) as u64) + 1;
                    let steps =
                        steps.iter().copied().map(Some).chain(steps.is_empty().then_some(None));
                    shares.extend(steps.map(|step| (Part { item, step }, weight)));
                }
            }
            if shares.is_empty() {
                self.pools.add_output(category, output, response.rate);
            }
            let all = shares.iter().map(|share| share.1).sum();
            ledger::share(output, all, shares.iter_mut().map(|share| &mut share.1));
            for (part, tokens) in shares {
                // A tool call is counted with its output, but a patch with its own text.
                let counts_item = items[part.item].category == Some(category)
                    || (self.charges.is_some() && items.description(part).is_patch);
                let held = self.new_part(part, category, tokens, self.now.requests);
                let surcharge = response.rate.times(tokens);
                self.hold(list, HeldPart { output: tokens, surcharge, counts_item, ..held });
            }
        }
        response.items.clear();
        self.billed.items = response.items;
    }

    fn new_part(&self, part: Part, category: Category, tokens: Tokens, request: u64) -> HeldPart {
        HeldPart {
            part,
            category,
            tokens,
            request,
            requests_before: self.now.requests,
            charged: self.now,
            output: 0,
            surcharge: Money::ZERO,
            counts_item: false,
            trimmable: None,
            is_reread: false,
        }
    }

    fn hold(&mut self, list: usize, held: HeldPart) {
        self.named_tokens[held.category] += held.tokens;
        self.held[list].push(held);
    }

    fn remove(&mut self, list: usize, kept_requests: u64, items: &mut Items) {
        let kept = self.held[list].partition_point(|held| held.request <= kept_requests);
        let mut parts = mem::take(&mut self.held[list]);
        for mut held in parts.drain(kept..) {
            self.release(&mut held, items);
            if list == GIVEN {
                let times = self.now.requests - held.requests_before;
                items[held.part.item].cost.add_sent(Some(held.tokens), times);
            }
        }
        self.held[list] = parts;
    }

    fn make_room(&mut self, list: usize, items: &mut Items) {
        if self.held[list].len() <= MAX_PARTS[list] {
            return;
        }
        let rank = |held: &HeldPart| (Reverse(held.tokens), held.part);
        let mut ranks: Vec<_> = self.held[list].iter().map(rank).collect();
        let first_out = *ranks.select_nth_unstable(MAX_PARTS[list] / 8 * 7).1;
        let evicted: Vec<_> =
            self.held[list].extract_if(.., |held| rank(held) >= first_out).collect();
        for mut held in evicted {
            self.release(&mut held, items);
            self.pools.adopt(held.category, held.tokens);
            items[held.part.item].cost.lose_track((list == GIVEN).then_some(held.tokens));
        }
    }

    fn release(&mut self, held: &mut HeldPart, items: &mut Items) {
        self.charge(held, items);
        self.named_tokens[held.category] -= held.tokens;
    }

    fn charge(&mut self, held: &mut HeldPart, items: &mut Items) {
        let Some(run) = &self.run else { return };
        let then = mem::replace(&mut held.charged, self.now);
        let input = held.tokens.saturating_mul((self.now.requests - then.requests).into());
        let cost = (self.now.old_token - then.old_token).times(held.tokens)
            + mem::take(&mut held.surcharge);
        let cost = run.tariff.map(|_| cost);
        items[held.part.item].cost.money.add(cost);
        if let Some(charges) = &mut self.charges {
            let (origin, path) = items.origin_and_path(held.part);
            charges.push(Charge {
                run: run.clone(),
                category: held.category,
                origin,
                path,
                input,
                output: mem::take(&mut held.output),
                cost,
                counts_item: mem::take(&mut held.counts_item),
                trimmable: held.trimmable,
                is_reread: held.is_reread,
            });
        }
    }
}
