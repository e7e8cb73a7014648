//! Which request sends each item first.
//!
//! A tool's output belongs to the request after the one that made the call. Releases write a
//! request's usage before its items, between them and their outputs, or after the outputs, so the
//! order of lines alone does not say which request that is.

use std::cmp::Reverse;
use std::mem;
use std::rc::Rc;

use super::ledger::{Category, Newcomer};
use crate::account::Tracked;
use crate::codex::Tokens;

/// Items that await their first request. Past it the smaller half lose their names.
const MAX_ARRIVALS: usize = 1024;

/// Nameless once it has been pooled with the rest of its category.
pub type Arrival = Newcomer<Option<Rc<Tracked>>>;

#[derive(Default)]
pub struct Arrivals {
    /// For the request whose usage comes next.
    next: Vec<Arrival>,
    /// For the request after that.
    later: Vec<Arrival>,
    response: Response,
}

#[derive(Default, PartialEq)]
enum Response {
    #[default]
    NotBegun,
    /// Its items have begun, and its usage is still to come.
    Unbilled { hosted_search: bool },
    /// Its usage came first, so the model's items that follow are its own.
    Billed,
}

impl Arrivals {
    /// Adds `tokens` to an item that waits already, as for a second output of one tool call.
    pub fn enlarge(&mut self, item: &Rc<Tracked>, tokens: Tokens) -> bool {
        let is_same =
            |new: &&mut Arrival| new.item.as_ref().is_some_and(|other| Rc::ptr_eq(other, item));
        self.queue().iter_mut().rfind(is_same).map(|new| new.tokens += tokens).is_some()
    }

    /// Adds an item, and gives those that had to give up their names to make room.
    pub fn push(
        &mut self,
        item: Rc<Tracked>,
        category: Category,
        tokens: Tokens,
    ) -> Vec<Rc<Tracked>> {
        self.queue().push(Newcomer { category, tokens, item: Some(item) });
        if self.next.len() + self.later.len() <= MAX_ARRIVALS {
            return Vec::new();
        }
        pool_smallest(if self.next.len() > self.later.len() {
            &mut self.next
        } else {
            &mut self.later
        })
    }

    fn queue(&mut self) -> &mut Vec<Arrival> {
        if matches!(self.response, Response::Unbilled { .. }) {
            &mut self.later
        } else {
            &mut self.next
        }
    }

    pub fn model_output(&mut self, is_hosted_search: bool) {
        match &mut self.response {
            Response::NotBegun => {
                self.response = Response::Unbilled { hosted_search: is_hosted_search }
            }
            Response::Unbilled { hosted_search } => *hosted_search |= is_hosted_search,
            Response::Billed => {}
        }
    }

    /// A request is about to be made. If the one before never reported usage, it never will.
    pub fn begin_request(&mut self) {
        self.next.append(&mut self.later);
        self.response = Response::NotBegun;
    }

    /// Lends `enter` what is new in the request whose usage has come, and whether it searched.
    pub fn bill<T>(&mut self, enter: impl FnOnce(&mut Vec<Arrival>, bool) -> T) -> T {
        let result =
            enter(&mut self.next, self.response == Response::Unbilled { hosted_search: true });
        self.next.clear();
        mem::swap(&mut self.next, &mut self.later);
        let had_items = matches!(self.response, Response::Unbilled { .. });
        self.response = if had_items { Response::NotBegun } else { Response::Billed };
        result
    }

    /// Removes the items from `first_order` on, which will never be sent, and the nameless ones.
    pub fn withdraw(&mut self, first_order: u64) -> impl Iterator<Item = Rc<Tracked>> {
        self.begin_request();
        let is_withdrawn =
            move |new: &mut Arrival| new.item.as_ref().is_none_or(|item| item.order >= first_order);
        self.next.extract_if(.., is_withdrawn).filter_map(|new| new.item)
    }
}

/// Pools the smaller half of `queue` by category, and gives the items that were in it.
#[cold]
fn pool_smallest(queue: &mut Vec<Arrival>) -> Vec<Rc<Tracked>> {
    queue.sort_by_key(|new| (new.item.is_none(), Reverse(new.tokens)));
    let named = queue.len() / 2;
    let mut nameless = Vec::new();
    for Newcomer { category, tokens, item } in queue.split_off(named) {
        nameless.extend(item);
        match queue[named..].iter_mut().find(|pool| pool.category == category) {
            Some(pool) => pool.tokens += tokens,
            None => queue.push(Newcomer { category, tokens, item: None }),
        }
    }
    nameless
}
