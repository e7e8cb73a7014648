//! The meter gives every token of a thread a name and a price.
//!
//! Each token is in a named part of an item, or else in a pool (see `pools`). A context can hold
//! thousands of parts, and every request sends them all again, so the meter does not visit them at
//! each request. All the old tokens of one request cost the same. The meter keeps a running sum of
//! that price, and a part's cost is the difference of two readings, as with an electricity meter.
//!
//! # An example
//!
//! Suppose that an uncached token costs 10 and a cached one 1. A command prints 1,000 tokens, which
//! the second request sends first. In the fourth, half of the old tokens miss the cache.
//!
//! | Request | Price of an old token | Reading | The command's output |
//! |--:|--:|--:|---|
//! | 1 | 10 | 10 | |
//! | 2 | 1 | 11 | Notes the reading 10, and a surcharge of (10 − 1) × 1,000 for being new |
//! | 3 | 1 | 12 | Is not visited |
//! | 4 | 5.5 | 17.5 | Is not visited |
//!
//! When the output leaves the context, or the run of requests ends, it is charged
//! (17.5 − 10) × 1,000 + 9,000 = 16,500. That equals 10,000 + 1,000 + 5,500. Every part is charged
//! at the end of every run, so a [`Charge`] belongs wholly to one [`RequestRun`].
//!
//! # The order of calls
//!
//! For each request:
//!
//! 1. [`Meter::begin_request`], if the trace shows that a request is about to be made.
//! 2. [`Meter::note_written`] for each item of the response. Old releases record the usage first,
//!    and then this step comes last.
//! 3. [`Meter::begin_bill`], once the ledger has entered the usage. It shares the output of the
//!    *previous* response among its items, and ends the run if the request is in another one.
//! 4. [`Meter::bill`], which adds the new parts and advances the reading.
//!
//! Between requests, a rollback calls [`Meter::remove_after`] and a compaction [`Meter::compact`].
//! At the end of the thread come `remove_after(0)` and [`Meter::end_run`].

use std::cmp::Reverse;
use std::mem;
use std::sync::Arc;

use super::ledger::{self, Addition, Dropped};
use super::pools::{Pools, TokenRates};
use super::unsent::Unsent;
use crate::account::Wants;
use crate::account::items::{ItemId, Items, Part, Rereads};
use crate::bounded::Top;
use crate::model::event::Header;
use crate::model::{
    ByCategory, Carried, Category, Charge, Counter, ItemType, Money, RequestRun, Tokens, Trimmable,
    Usage,
};

/// The indices of the three lists of parts: what the model was given, wrote, and reasoned.
const GIVEN: usize = 0;
const WRITTEN: usize = 1;
const REASONED: usize = 2;
/// The limit of each list. Past it, the smallest eighth of the list's parts move to their pools.
const MAX_PARTS: [usize; 3] = [4096, 4096, 1024];
/// At most this many items of one response share its output.
const MAX_WRITTEN: usize = 1024;

/// A named part of the context.
struct HeldPart {
    part: Part,
    category: Category,
    tokens: Tokens,
    /// The number of the request that first sent it, or that wrote it.
    request: u64,
    /// How many requests the thread made before the one that first sent it.
    requests_before: u64,
    /// The meter's reading when it was last charged.
    charged: MeterReading,
    /// The output tokens that wrote it, until they have been charged.
    output: Tokens,
    /// What it cost beyond the price of old tokens, until that has been charged.
    surcharge: Money,
    /// The sum of its charges so far.
    spent: Money,
    counts_item: bool,
    trimmable: Option<Trimmable>,
    is_reread: bool,
}

#[derive(Clone, Copy, Default)]
struct MeterReading {
    requests: u64,
    /// The sum, over those requests, of the price of an old token.
    old_token: Money,
}

/// The items of a response with their lengths, and its output tokens once it has been billed.
#[derive(Default)]
struct ResponseOutput {
    items: Vec<(ItemId, u64)>,
    words: Tokens,
    reasoning: Tokens,
    rate: Money,
}

#[derive(Default)]
pub struct Meter {
    /// The charges that the caller has yet to take. It is `None` if only item lines are wanted.
    pub charges: Option<Vec<Charge>>,
    /// The three lists of parts, each in the order of the requests that brought them in.
    held: [Vec<HeldPart>; 3],
    named_tokens: ByCategory,
    pools: Pools,
    rereads: Rereads,
    run: Option<Arc<RequestRun>>,
    now: MeterReading,
    /// The last response that was billed. Its items may still follow its usage, so its output is
    /// shared among them only at the next request.
    billed: ResponseOutput,
    unbilled: ResponseOutput,
    /// The ranks of the costliest parts so far, which are described. With `None`, every part is.
    costliest: Option<Top<Reverse<(Money, Tokens)>, ()>>,
}

impl Meter {
    pub fn new(header: Option<&Header>, wants: Wants) -> Meter {
        Meter {
            charges: wants.charges.then(Vec::new),
            costliest: (wants.described_parts < usize::MAX)
                .then(|| Top::new(wants.described_parts)),
            pools: Pools::new(header),
            ..Meter::default()
        }
    }

    /// Notes that an item holds the header's instructions, so they are not part of the baseline.
    pub fn note_instructions_item(&mut self) {
        self.pools.instruction_tokens = 0;
    }

    /// Notes that the thread has inherited a history that its file does not show in full.
    pub fn note_inherited_history(&mut self) {
        self.pools.has_unseen_history = true;
    }

    /// Removes every part. If the last response has no items, its words were the summary.
    pub fn compact(&mut self, items: &mut Items) {
        if self.billed.items.is_empty() {
            let summary = mem::take(&mut self.billed.words);
            self.pools.add_output(Category::Compaction, summary, self.billed.rate);
        }
        self.remove_after(0, items);
        self.pools.compact();
    }

    /// Notes an item that the model wrote. `is_billed` means that its usage came ahead of it.
    pub fn note_written(&mut self, item: ItemId, bytes: u64, is_billed: bool) {
        let response = if is_billed { &mut self.billed } else { &mut self.unbilled };
        if response.items.len() < MAX_WRITTEN {
            response.items.push((item, bytes));
        }
    }

    /// Records that an item was never sent. In a thread with no requests, that stays unknown.
    pub fn note_unsent(&self, item: ItemId, items: &mut Items) {
        if let Some(run) = &self.run {
            items[item].cost.add_sent(None, 0);
            items[item].cost.money.add(run.tariff.map(|_| Money::ZERO));
        }
    }

    /// Forgets the items of a response that has reported no usage, because it now never will.
    pub fn begin_request(&mut self) {
        self.unbilled.items.clear();
    }

    /// Finishes with the previous request. A `run` that is another `Arc` ends the current run.
    pub fn begin_bill(&mut self, run: &Arc<RequestRun>, dropped: Dropped, items: &mut Items) {
        self.share_output(items);
        if dropped.reasoning {
            self.remove(REASONED, 0, items);
        }
        if dropped.search_results {
            self.pools.empty(Category::WebSearch);
        }
        if !self.run.as_ref().is_some_and(|current| Arc::ptr_eq(current, run)) {
            self.end_run(items);
            self.run = Some(run.clone());
        }
    }

    /// Bills a request. `held` is its input by category, of which `additions` are new.
    pub fn bill(
        &mut self,
        usage: &Usage,
        held: &ByCategory,
        additions: &[Unsent],
        items: &mut Items,
    ) {
        let item_of = |new: &Unsent| new.item.map(|text| text.part.item);
        for parts in additions.chunk_by(|a, b| item_of(a) == item_of(b)) {
            self.add_given(parts, items);
        }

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
        for list in [GIVEN, WRITTEN, REASONED] {
            self.make_room(list, items);
        }
    }

    /// Charges and removes the parts that came after the thread's first `requests`.
    pub fn remove_after(&mut self, requests: u64, items: &mut Items) {
        self.share_output(items);
        for list in [GIVEN, WRITTEN, REASONED] {
            self.remove(list, requests, items);
        }
        self.rereads = Rereads::default();
    }

    /// Charges every part and every pool for what it has used in the current run.
    pub fn end_run(&mut self, items: &mut Items) {
        let mut lists = mem::take(&mut self.held);
        for held in lists.iter_mut().flatten() {
            self.charge(held, items);
        }
        self.held = lists;
        if let (Some(run), Some(charges)) = (&self.run, &mut self.charges) {
            self.pools.charge(run, charges);
        }
    }

    /// Returns the largest of the parts that the last request sent.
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

    /// Starts to meter the `parts` of one item that the model was given.
    fn add_given(&mut self, parts: &[Unsent], items: &mut Items) {
        let narrow = |number: Tokens| u32::try_from(number).unwrap_or(u32::MAX);
        let whole_tokens = narrow(parts.iter().map(|new| new.tokens).sum());
        for &Addition { category, tokens, item } in parts {
            let Some(text) = item else { continue };
            let trimmable = (text.trimmable_bytes > 0).then(|| Trimmable {
                tokens: whole_tokens,
                bytes: narrow(text.bytes.into()),
                trimmable_bytes: narrow(text.trimmable_bytes.into()),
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
                    if steps.is_empty() {
                        shares.push((Part { item, step: None }, weight));
                    }
                    shares.extend(
                        steps.iter().map(|&step| (Part { item, step: Some(step) }, weight)),
                    );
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
        // The allocation is kept for the next response.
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
            spent: Money::ZERO,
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

    /// Moves the smallest parts of a list that is over its limit to their pools.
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
        let times = self.now.requests - held.requests_before;
        let rank = Reverse((held.spent, held.tokens.saturating_mul(times.into())));
        if let Some(last) = self.charges.as_mut().and_then(|charges| charges.last_mut())
            && self.costliest.as_mut().is_none_or(|top| top.offer(rank, || ()))
        {
            last.described =
                Some(items.carried(held.part, held.category, held.tokens, times).into());
        }
    }

    /// Charges a part for the requests since its last reading.
    fn charge(&mut self, held: &mut HeldPart, items: &mut Items) {
        let Some(run) = &self.run else { return };
        let then = mem::replace(&mut held.charged, self.now);
        let input = held.tokens.saturating_mul((self.now.requests - then.requests).into());
        let cost = (self.now.old_token - then.old_token).times(held.tokens)
            + mem::take(&mut held.surcharge);
        held.spent += cost;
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
                part: held.part.number(),
                described: None,
            });
        }
    }
}
