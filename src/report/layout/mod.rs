//! The summary as text. A section that the input cannot fill is left out.

mod advice;
mod context;
mod figures;
mod lists;
mod overview;
mod page;

use super::Summary;
use super::entries::Item;
use super::summary::Totals;
use crate::codex::{Counter, Tokens};
use page::{BELOW_WIDTH, Page};

/// Each is followed by an empty line.
const SECTIONS: [fn(&Layout, &mut Page); 9] = [
    overview::write,
    advice::write,
    context::categories,
    lists::costliest_items,
    lists::largest_items,
    context::growth_and_cache,
    lists::costliest_spenders,
    lists::failed_calls,
    lists::pending_tools,
];

struct Layout<'a> {
    summary: &'a Summary,
    totals: &'a Totals,
    title: &'a str,
    has_sessions: bool,
}

impl Summary {
    /// `title` names what was read, and `has_sessions` says whether `--sessions` was given.
    pub fn page(&self, title: &str, has_sessions: bool) -> String {
        if self.totals.calls == 0 {
            return "No calls so far.\n".into();
        }
        let layout = Layout { summary: self, totals: &self.totals, title, has_sessions };
        let mut page = Page::default();
        for section in SECTIONS {
            section(&layout, &mut page);
            page.end_section();
        }
        page.finish()
    }
}

impl Layout<'_> {
    fn input(&self) -> Option<Tokens> {
        self.totals.usage?.get(Counter::Input)
    }

    fn share_of_input(&self, tokens: Tokens) -> Option<f64> {
        figures::ratio(tokens, self.input()?)
    }
}

/// `FILE:LINE`. A long path loses its start, since the end is what finds a rollout.
fn place(Item { file, line, .. }: &Item) -> Option<String> {
    file.is_trace.then(|| page::tail(&format!("{}:{line}", file.name), BELOW_WIDTH))
}
