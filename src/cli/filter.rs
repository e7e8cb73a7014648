//! The filter: traces in, and a JSON line out for each call, request, item or thread.

use std::mem;

use super::console::Console;
use super::job::{self, Job};
use super::options::{LineKind, Options};
use super::printer::Printer;
use crate::account::{Settings, Wants};
use crate::codex::Contents;
use crate::join::Matcher;
use crate::model::Summary;
use crate::read::{self, Input, Progress};
use crate::sum::Threads;

struct Filter<'a> {
    options: &'a Options,
    by: LineKind,
    matcher: Matcher,
    printer: Printer<'a>,
    threads: Threads,
    /// The number of lines that were printed before the current input began.
    earlier_lines: u64,
    /// Whether the current input has any of ctxtrace's own call lines.
    has_stored_calls: bool,
}

pub fn run(job: &mut Job) {
    let options = job.options;
    let by = options.by.unwrap_or(LineKind::Call);
    let by_thread = by == LineKind::Thread;
    let wants = Wants {
        requests: by == LineKind::Request,
        items: by == LineKind::Item,
        threads: by_thread,
        file_stats: by_thread,
        ..Wants::default()
    };
    // Request lines and item lines have no ranked lists.
    let top = if wants.requests || wants.items { 0 } else { job.settings.top };
    let settings = Settings { wants, top, ..job.settings.clone() };
    let inputs =
        read::inputs_for_filter(&options.operands, by_thread, &mut |it| job.console.warn(it));
    let mut filter = Filter {
        options,
        by,
        matcher: Matcher::new(job.index(), &settings),
        printer: Printer::new(&options.budgets),
        threads: Threads::new(top),
        earlier_lines: 0,
        has_stored_calls: false,
    };
    job.read(&inputs, &settings, &mut |input, progress, console| {
        job::follow(&mut filter.matcher, &progress, console);
        match progress {
            Progress::Summary(summary) => filter.add(summary, input, console),
            Progress::BeforeRead(_) => filter.printer.flush(console),
            Progress::Ended(outcome) => filter.end_input(input, outcome.ok(), console),
            Progress::CaughtUp => {}
        }
    });
    let Filter { mut threads, mut printer, .. } = filter;
    threads.finish(&mut |thread| printer.print(&*thread, inputs.last(), job.console));
    printer.finish(job.console);
    if by != LineKind::Item || printer.lines > 0 {
        super::sums::name_unused_prices(job);
    }
}

impl Filter<'_> {
    fn add(&mut self, mut summary: Summary, input: &Input, console: &mut Console) {
        let Filter { options, by, printer, .. } = self;
        if let Summary::Call(call) = &mut summary {
            let is_stored = call.stored_line.is_some();
            self.has_stored_calls |= is_stored;
            // Look for a stored line's rollout only if the user gave `--sessions`.
            let may_gain =
                !call.links.is_from_rollout && (!is_stored || options.sessions.is_some());
            if may_gain && matches!(by, LineKind::Call | LineKind::Thread) {
                self.matcher.complete(call);
            }
        }
        match summary {
            _ if *by == LineKind::Thread => {
                self.threads.add(summary, &mut |it| printer.print(&*it, Some(input), console));
            }
            Summary::Call(call) if *by == LineKind::Call => {
                printer.print_call(&call, options.changes_stored_lines(), input, console);
            }
            Summary::Request(request) => printer.print(&*request, Some(input), console),
            Summary::Item(item) => printer.print(&*item, Some(input), console),
            _ => {}
        }
    }

    /// Prints the input's last lines. If the input had records but gave no line of the kind asked
    /// for, this also prints a warning that explains why.
    fn end_input(&mut self, input: &Input, contents: Option<Contents>, console: &mut Console) {
        let printer = &mut self.printer;
        self.threads.end_input(&mut |thread| printer.print(&*thread, Some(input), console));
        printer.flush(console);
        let gave_no_line = mem::replace(&mut self.earlier_lines, printer.lines) == printer.lines;
        let had_stored_calls = mem::take(&mut self.has_stored_calls);
        let reason = match self.by {
            LineKind::Request => "no request is recorded here; rollouts record them, from 0.34 on",
            LineKind::Item if had_stored_calls => {
                "call lines hold no item lines; read their rollouts"
            }
            _ => return,
        };
        if gave_no_line && matches!(contents, Some(Contents::Records)) {
            console.warn(format!("{}: {reason}", input.name()));
        }
    }
}
