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
//! # The order in which the methods are called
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

/// Indices into `Meter::held`, which has three lists of parts: what the model was given (such as
/// prompts and tool outputs), what it wrote, and its reasoning.
const GIVEN: usize = 0;
const WRITTEN: usize = 1;
const REASONED: usize = 2;
/// The most parts in each list. Beyond the limit, the smallest eighth of the parts lose their
/// names, and their tokens are counted in their category's pool.
const MAX_PARTS: [usize; 3] = [4096, 4096, 1024];
/// The most items of one response among which its output tokens are divided.
const MAX_WRITTEN: usize = 1024;

/// An item, or one step of a script, that is in the context and is being charged for.
struct HeldPart {
    part: Part,
    category: Category,
    tokens: Tokens,
    /// The number of the request that first sent this part, or whose response wrote it.
    request: u64,
    /// How many requests the thread had made before this part was first sent.
    requests_before: u64,
    /// The meter's reading when this part was last charged.
    charged: MeterReading,
    /// The output tokens that the model spent writing this part. They are reset to 0 once charged.
    output: Tokens,
    /// The cost that the meter's reading does not cover: writing this part, and the higher price of
    /// sending it for the first time. It is reset to 0 once charged.
    surcharge: Money,
    /// The sum of this part's charges so far.
    spent: Money,
    /// Whether the part's next charge is the one that counts its item, so that sums count it once.
    counts_item: bool,
    trimmable: Option<Trimmable>,
    is_reread: bool,
}

/// The meter's state after some number of requests.
#[derive(Clone, Copy, Default)]
struct MeterReading {
    requests: u64,
    /// What it would have cost to send one old (previously sent) token in each of those requests.
    old_token: Money,
}

/// What the model wrote in one response: the items with their sizes in bytes and, once the usage is
/// known, the output tokens (`words` and `reasoning`) and the price of each.
#[derive(Default)]
struct ResponseOutput {
    items: Vec<(ItemId, u64)>,
    words: Tokens,
    reasoning: Tokens,
    rate: Money,
}

/// Works out what each item of a thread cost. The module's header has a worked example.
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
    /// The last response whose usage has been read. More of its items may follow in the trace, so
    /// its output tokens are divided among the items only at the next request.
    billed: ResponseOutput,
    /// The current response, whose usage has not been read yet.
    unbilled: ResponseOutput,
    /// The costs of the costliest parts so far. Describing a part is slow, so only a part that
    /// enters this list is described. If this is `None`, every part is described.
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

    /// Notes that the base instructions appear in the trace as an item. They are then charged to
    /// that item, and no longer estimated as a share of the baseline.
    pub fn note_instructions_item(&mut self) {
        self.pools.instruction_tokens = 0;
    }

    /// Notes that the thread has inherited a history that its file does not show in full.
    pub fn note_inherited_history(&mut self) {
        self.pools.has_unseen_history = true;
    }

    /// Charges and removes every part, for a compaction. If the last response has no items, it was
    /// the request for the summary, so its output is charged to the compaction.
    pub fn compact(&mut self, items: &mut Items) {
        if self.billed.items.is_empty() {
            let summary = mem::take(&mut self.billed.words);
            self.pools.add_output(Category::Compaction, summary, self.billed.rate);
        }
        self.remove_after(0, items);
        self.pools.compact();
    }

    /// Notes an item that the model wrote. `is_billed` is true if the usage of the item's response
    /// came before the item in the trace.
    pub fn note_written(&mut self, item: ItemId, bytes: u64, is_billed: bool) {
        let response = if is_billed { &mut self.billed } else { &mut self.unbilled };
        if response.items.len() < MAX_WRITTEN {
            response.items.push((item, bytes));
        }
    }

    /// Records that an item was never sent, and so cost nothing to send. If the thread has recorded
    /// no request, the item's cost is left unknown instead.
    pub fn note_unsent(&self, item: ItemId, items: &mut Items) {
        if let Some(run) = &self.run {
            items[item].cost.add_sent(None, 0);
            items[item].cost.money.add(run.tariff.map(|_| Money::ZERO));
        }
    }

    /// Notes that a new request is starting. If the previous response has reported no usage, it
    /// never will, so its items are forgotten.
    pub fn begin_request(&mut self) {
        self.unbilled.items.clear();
    }

    /// Prepares for [`Self::bill`]: divides the previous response's output among its items, and
    /// removes what the provider `dropped`. If `run` is not the current run (the same `Arc`), the
    /// current run is charged and ended.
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

    /// Starts to meter the `parts` of one item that was sent to the model, such as a tool's output.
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
                // A tool call has two parts, the text that the model wrote and the output, and only
                // one may count the item. The output does so, except for a patch.
                let counts_item = items[part.item].category == Some(category)
                    || (self.charges.is_some() && items.description(part).is_patch);
                let held = self.new_part(part, category, tokens, self.now.requests);
                let surcharge = response.rate.times(tokens);
                self.hold(list, HeldPart { output: tokens, surcharge, counts_item, ..held });
            }
        }
        // Put the emptied vector back, so that the next response does not have to allocate one.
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

    /// Charges and removes the parts in `list` that came after the thread's first `kept_requests`.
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

    /// Makes the last charge for a part that is leaving the meter. If the part is among the
    /// costliest so far, its description is attached to that charge.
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
