//! A call line turned back into a call, as far as a report needs it.

use std::cmp::Reverse;
use std::rc::Rc;

use super::books::Books;
use super::context::{ByCategory, Carried, Category, Context, Misses};
use super::{Finding, Named, Pending, Status};
use crate::codex::{CallLine, Listed, OwnContext, Tokens};
use crate::json::Word;

pub fn call(line: CallLine, books: &mut Books) -> Finding {
    let CallLine { thread_id, model, status, usage, rest } = line;
    let mut call = books.new_call(rest.call);
    (call.source, call.thread_id, call.model) = (named(rest.source), thread_id, model);
    (call.started_at, call.ended_at) = (rest.started_at, rest.ended_at);
    call.status = named(status).unwrap_or(Status::Incomplete);
    (call.usage, call.usage_basis, call.requests) = (usage, named(rest.usage_basis), rest.requests);
    call.input_text_bytes = rest.snapshot.input_text_bytes;
    call.sdk_usage = rest.sdk_usage;
    call.snapshot = Rc::new(rest.snapshot.or(&books.settings.snapshot));
    for Listed { item, .. } in rest.top_items {
        call.tally.rank(&books.track(item, None));
    }
    for Listed { item, since, .. } in rest.pending {
        call.pending.push(Pending { item: books.track(item, None), since });
    }
    let misses = Misses { count: rest.misses, tokens: rest.missed_tokens };
    call.context = rest.context.map(|written| context(written, misses, books));
    Finding::CallLine { call, file: rest.file }
}

fn context(written: OwnContext, misses: Misses, books: &mut Books) -> Box<Context> {
    let mut context = Context::new(books.settings.top);
    (context.file, context.window_tokens) = (written.file, written.window_tokens);
    (context.first_tokens, context.peak_tokens) = (written.first_tokens, written.peak_tokens);
    (context.held, context.carried) = (by_category(written.held), by_category(written.carried));
    (context.compactions, context.misses) = (written.compactions, misses);
    for Listed { item, category, tokens, times_sent, .. } in written.top {
        let category = named(category).unwrap_or(Category::Unexplained);
        let carried = Carried { item: books.track(item, None), category, tokens, times_sent };
        context
            .costliest
            .offer((Reverse(carried.carried_tokens()), carried.item.order), || carried);
    }
    context
}

fn by_category(entries: Vec<(Word, Tokens)>) -> ByCategory {
    let mut sums = ByCategory::default();
    for (name, tokens) in entries {
        sums[named(Some(name)).unwrap_or(Category::Unexplained)] += tokens;
    }
    sums
}

fn named<T: Named>(word: Option<Word>) -> Option<T> {
    T::from_name(&word?)
}
