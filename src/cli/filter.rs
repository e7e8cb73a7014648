//! The filter: traces in, and a JSON line out for each call, request, item or thread.

use super::job::{self, Job};
use super::options::LineKind;
use super::printer::Printer;
use crate::account::{Settings, Wants};
use crate::codex::Contents;
use crate::join::Matcher;
use crate::model::Summary;
use crate::read::{self, Progress};
use crate::sum::Threads;

pub fn run(job: &mut Job, settings: &Settings) {
    let options = job.options;
    let by = options.by.unwrap_or(LineKind::Call);
    let by_thread = by == LineKind::Thread;
    let shows_calls = by == LineKind::Call || by_thread;
    let wants = Wants {
        requests: by == LineKind::Request,
        items: by == LineKind::Item,
        threads: by_thread,
        file_stats: by_thread,
        ..Wants::default()
    };
    // Request lines and item lines have no ranked lists.
    let settings =
        Settings { wants, top: if shows_calls { settings.top } else { 0 }, ..settings.clone() };
    let inputs = read::inputs_for_filter(&options.operands, by_thread, &mut |it| {
        job.console.warn(format_args!("{it}"))
    });
    let mut matcher = Matcher::new(job.index(), &settings);
    let mut printer = Printer::new(&options.budgets);
    let mut threads = Threads::new(settings.top);
    // These two are about the current input.
    let mut earlier_lines = 0;
    let mut has_stored_calls = false;

    job.read(&inputs, &settings, &mut |input, progress, console| match progress {
        Progress::Summary(mut summary) => {
            if let Summary::Call(call) = &mut summary {
                let is_stored = call.stored_line.is_some();
                has_stored_calls |= is_stored;
                if shows_calls
                    && !call.links.is_from_rollout
                    && (!is_stored || options.sessions.is_some())
                {
                    matcher.complete(call);
                }
            }
            match summary {
                _ if by_thread => threads
                    .add(summary, &mut |thread| printer.print(&*thread, Some(input), console)),
                Summary::Call(call) if shows_calls => {
                    printer.print_call(&call, options.changes_stored_lines(), input, console)
                }
                Summary::Request(request) => printer.print(&*request, Some(input), console),
                Summary::Item(item) => printer.print(&*item, Some(input), console),
                _ => {}
            }
        }
        Progress::BeforeRead(_) => printer.flush(console),
        Progress::CaughtUp => job::follow(&mut matcher, &progress, console),
        Progress::Ended(ref outcome) => {
            job::follow(&mut matcher, &progress, console);
            threads.end_input(&mut |thread| printer.print(&*thread, Some(input), console));
            printer.flush(console);
            let gave_nothing =
                matches!(outcome, Ok(Contents::Records)) && printer.lines == earlier_lines;
            let name = input.name();
            if gave_nothing && by == LineKind::Request {
                console.warn(format_args!(
                    "{name}: no request is recorded here; rollouts record them, from 0.34 on"
                ));
            } else if gave_nothing && by == LineKind::Item && has_stored_calls {
                console.warn(format_args!(
                    "{name}: call lines hold no item lines; read their rollouts"
                ));
            }
            earlier_lines = printer.lines;
            has_stored_calls = false;
        }
    });
    threads.finish(&mut |thread| printer.print(&*thread, inputs.last(), job.console));
    printer.finish(job.console);
    if by != LineKind::Item || printer.lines > 0 {
        super::sums::name_unused_prices(&settings.prices, job.console);
    }
}
