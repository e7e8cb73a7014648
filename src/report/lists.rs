//! The lists of single things: calls, items, and what went wrong.

use jiff::SignedDuration;

use super::columns::clip;
use super::document::{Block, Row, Table};
use super::figures::{minute, short};
use super::{Report, names};
use crate::model::{Call, Carried, Figures, Gap, Key, Named, Scope, Status};
use crate::sum::{CallEntry, ItemEntry, Unanswered};

/// A tool call that has had no result for longer than this is no longer shown as running.
const MAX_WAIT: SignedDuration = SignedDuration::from_hours(24);

impl Report<'_> {
    fn has_several_threads(&self) -> bool {
        self.survey.highlights.threads.len() > 1
    }

    /// Returns whether an application has told its calls apart, by labels or by their workspaces.
    pub(super) fn has_described_calls(&self) -> bool {
        let mut labels = self.survey.totals.labels.iter().map(|label| Key::Label(label.clone()));
        labels.any(|label| self.groups(&label).count() > 1)
            || self.survey.calls.iter().any(|call| call.workspace_bytes.is_some())
    }

    /// Returns a name for a call: its number and its labels. In a report on several threads, a call
    /// with no labels gets its thread's id instead, since numbers repeat across threads.
    fn call_name(&self, scope: &Scope, number: u64) -> String {
        let labels: String =
            scope.labels.iter().map(|(key, value)| format!(" {key}={value}")).collect();
        match &scope.thread_id {
            Some(thread) if labels.is_empty() && self.has_several_threads() => {
                format!("{}#{number}", self.short_id(thread))
            }
            _ => format!("call {number}{labels}"),
        }
    }

    pub(super) fn calls<'a>(&self, calls: impl Iterator<Item = &'a CallEntry>) -> Table {
        // If the report has only one call, its row would repeat the totals, so it is shown only if
        // it has labels.
        let is_one_of_several = self.survey.calls.len() > 1;
        let calls: Vec<_> =
            calls.filter(|it| is_one_of_several || !it.scope.labels.is_empty()).collect();
        let is_described = self.has_described_calls();
        let row = |call: &&CallEntry| {
            let name = self.call_name(&call.scope, call.number);
            let name = match (call.status, &call.error) {
                (None | Some(Status::Completed), _) => name,
                (Some(status), None) => format!("({}) {name}", status.name()),
                (Some(status), Some(error)) => format!("({}: {error}) {name}", status.name()),
            };
            let began = call.began.filter(|_| !is_described).map(|at| minute(at, &self.page.zone));
            let Figures { cost, input, output, requests, .. } = call.figures;
            let counts =
                [input, output, requests, call.prompt_bytes.map(Into::into), call.workspace_bytes];
            Row::new(
                name,
                [began, self.dollars(cost)].into_iter().chain(counts.map(|it| it.map(short))),
            )
        };
        let command = calls.first().filter(|_| is_one_of_several).and_then(|call| {
            let thread = call.scope.thread_id.as_ref()?;
            self.command.selecting(&Key::Call, &format!("{thread}#{}", call.number))
        });
        let headings = [
            "Costliest calls",
            "began",
            "cost",
            "input",
            "output",
            "requests",
            "prompt bytes",
            "workspace bytes",
        ];
        Table { name_columns: 2, command, ..Table::new(headings, calls.iter().map(row)) }
    }

    pub(super) fn items<'a>(&self, items: impl Iterator<Item = &'a ItemEntry>) -> Table {
        let items: Vec<_> = items.collect();
        let is_bound = |item: &ItemEntry| item.is_lower_bound && self.survey.calls.len() > 1;
        let row = |item: &&ItemEntry| {
            let [cost, share, total] = self.cells(&item.amount.figures());
            let Some(described) = &item.described else {
                let named = Carried {
                    origin: item.origin.clone(),
                    path: item.path.clone(),
                    ..Carried::default()
                };
                return Row::new(names::carried(&named), [cost, share, total]);
            };
            // Work out how often the item was sent from its summed tokens. `times_sent` will not
            // do: a selection may cover only some of the requests, and a stored line counts only
            // those of its own call.
            let sent = item.amount.input.checked_div(described.tokens).unwrap_or(0);
            let sent =
                if item.is_lower_bound { sent } else { sent.min(described.times_sent.into()) };
            let bounded =
                |figure: String| if is_bound(item) { format!("≥{figure}") } else { figure };
            let sizes =
                [short(described.tokens), bounded(short(sent)), described.item.line.to_string()];
            Row::new(
                names::carried(described),
                [cost, share, total.map(bounded)].into_iter().chain(sizes.map(Some)),
            )
        };
        let place = items.first().and_then(|it| it.scope.file.as_ref().zip(it.described.as_ref()));
        let command =
            place.and_then(|(file, first)| self.command.record(file.as_str(), first.item.line));
        let file = place.filter(|_| command.is_none()).map(|(file, _)| names::last_name(file));
        let headings =
            ["Costliest items (estimated)", "cost", "share", "input", "tokens", "sent", "line"];
        Table { command, ..Table::new(headings, items.iter().map(row)) }
            .note_if(
                items.iter().any(|item| is_bound(item)),
                "≥ marks a lower bound: a stored line lists only its own costliest items.",
            )
            .note_if(file.is_some(), format!("The first is in {}", file.unwrap_or_default()))
    }

    /// Returns the table of the largest items by bytes. Bytes are only a substitute for tokens, so
    /// the table is empty if any tokens could be traced to a category.
    pub(super) fn largest_items(&self) -> Table {
        let rows = if self.groups(&Key::Category).next().is_some() { 0 } else { self.rows };
        let rows = self.survey.highlights.largest_items.iter().take(rows).map(|(item, call)| {
            Row::new(
                names::item(item),
                [short(item.bytes), call.to_string(), item.line.to_string()].map(Some),
            )
        });
        Table::new(["Largest items (tokens unknown)", "bytes", "call", "line"], rows)
    }

    /// Returns the block on problems: the latest failed calls, the tool calls that have no result,
    /// and notes on how reliable the breakdown is.
    pub(super) fn troubles(&self) -> Block {
        let highlights = &self.survey.highlights;
        let failure = |call: &Call| {
            let cause = call.error.as_ref().map(|error| format!(" ({})", clip(error.as_str(), 32)));
            clip(&self.call_name(&call.scope, call.number), 40) + &cause.unwrap_or_default()
        };
        let failed = highlights.failed_calls.iter().map(failure).collect();
        let failures = highlights.by_status.get(&Status::Failed).map_or(0, |&count| count as usize);
        let mut waiting = Vec::new();
        let mut unanswered = Vec::new();
        for Unanswered { item, since, is_open } in highlights.pending_tools.iter() {
            let is_recent =
                since.is_none_or(|since| self.page.now.duration_since(since) < MAX_WAIT);
            let since = since.map(|since| format!(" (since {})", minute(since, &self.page.zone)));
            let entry = clip(&names::item(item), 32) + &since.unwrap_or_default();
            if *is_open && is_recent {
                waiting.push(entry);
            } else if !self.has_several_threads() {
                unanswered.push(entry);
            }
        }
        let list = |count: usize, entries: Vec<String>| {
            (count > 0 && self.rows > 0)
                .then(|| names::list(entries.into_iter().take(self.rows), count))
        };
        let lists = [
            ("Failed", list(failures, failed)),
            ("Running or awaiting approval", list(waiting.len(), waiting)),
            ("Left unanswered", list(unanswered.len(), unanswered)),
        ];
        // `TooManyGroups` is left out here, because the table that overflowed has its own note.
        let doubts = self
            .survey
            .totals
            .gaps
            .describe(|gap| !gap.affects_total() && gap != Gap::TooManyGroups);
        Block::facts(lists.into_iter().chain(doubts.into_iter().map(|doubt| ("Note", Some(doubt)))))
    }
}
