//! The filter: traces in, a JSON line out for each call, request, item or thread.

use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use tempfile::SpooledTempFile;

use super::console::{Console, Severity};
use super::inputs;
use super::options::LineKind;
use super::printer::Printer;
use super::reading::{Job, Listener};
use crate::account::{Settings, Wants};
use crate::lines::{Line, Written};
use crate::model::{ItemLine, Summary};
use crate::sum::Threads;

/// Unconfirmed lines that wait in memory. Past it they go to a temporary file.
const MAX_UNCONFIRMED_BYTES: usize = 256 * 1024;

pub fn run(mut job: Job, settings: Settings) {
    let by = job.options.by.unwrap_or(LineKind::Call);
    let by_thread = by == LineKind::Thread;
    let (requests, items) = (by == LineKind::Request, by == LineKind::Item);
    let wants =
        Wants { requests, items, threads: by_thread, file_stats: by_thread, ..Wants::default() };
    let mut filter = Filter {
        by,
        printer: Printer::new(&job.options.budgets),
        threads: Threads::new(settings.top),
        unconfirmed: None,
        earlier_lines: 0,
        has_stored_calls: false,
        last_name: String::new(),
    };
    // These two views show no ranked list.
    let top = if requests || items { 0 } else { settings.top };
    job.read(
        inputs::named_by(&job.options.operands, by_thread),
        &Settings { wants, top, ..settings },
        &mut filter,
    );
    let Filter { mut printer, mut threads, last_name, .. } = filter;
    threads.finish(&mut |thread| printer.print(&*thread, Some(&last_name), job.console));
    printer.finish(job.console);
}

struct Filter<'a> {
    by: LineKind,
    printer: Printer<'a>,
    threads: Threads,
    /// The lines of a very long Turn's items, until it proves whole.
    unconfirmed: Option<BufWriter<SpooledTempFile>>,
    /// These two are about the current input.
    earlier_lines: u64,
    has_stored_calls: bool,
    last_name: String,
}

impl Listener for Filter<'_> {
    fn take(&mut self, summary: Summary, name: &str, console: &mut Console) {
        let printer = &mut self.printer;
        let held = match summary {
            _ if self.by == LineKind::Thread => {
                return self.threads.add(summary, &mut |thread| {
                    printer.print(
                        &*thread,
                        Some(thread.scope.file.as_ref().map_or(name, |it| it.as_str())),
                        console,
                    )
                });
            }
            Summary::Call(call) if self.by == LineKind::Call => {
                return printer.print(&*call, Some(name), console);
            }
            Summary::Call(call) => return self.has_stored_calls |= call.is_stored,
            Summary::Request(request) => return printer.print(&*request, Some(name), console),
            Summary::Item(item) => return printer.print(&*item, Some(name), console),
            Summary::UnconfirmedItem(item) => self.hold(&item),
            Summary::Confirmed(is_whole) => self.release(is_whole, name, console),
            _ => return,
        };
        if let Err(error) = held {
            console.complain(
                Severity::Error,
                format_args!("{name}: cannot hold a Turn's items: {error}"),
            );
        }
    }

    fn flush(&mut self, console: &mut Console) {
        self.printer.flush(console);
    }

    fn end_input(&mut self, name: &str, has_records: bool, console: &mut Console) {
        self.threads.end_input(&mut |thread| self.printer.print(&*thread, Some(name), console));
        let missing = match self.by {
            _ if !has_records || self.printer.lines > self.earlier_lines => None,
            LineKind::Request => {
                Some("no request is recorded here; rollouts record them, from 0.34 on")
            }
            LineKind::Item if self.has_stored_calls => {
                Some("call lines hold no item lines; read their rollouts")
            }
            _ => None,
        };
        missing
            .into_iter()
            .for_each(|it| console.complain(Severity::Warning, format_args!("{name}: {it}")));
        (self.earlier_lines, self.has_stored_calls) = (self.printer.lines, false);
        (self.unconfirmed, self.last_name) = (None, name.into());
    }
}

impl Filter<'_> {
    fn hold(&mut self, item: &ItemLine) -> io::Result<()> {
        let mut line = Vec::new();
        item.write_line(&mut line);
        let new = || BufWriter::new(SpooledTempFile::new(MAX_UNCONFIRMED_BYTES));
        self.unconfirmed.get_or_insert_with(new).write_all(&line)
    }

    fn release(&mut self, is_whole: bool, name: &str, console: &mut Console) -> io::Result<()> {
        let Some(held) = self.unconfirmed.take().filter(|_| is_whole) else { return Ok(()) };
        let mut held = held.into_inner()?;
        held.rewind()?;
        BufReader::new(held).split(b'\n').try_for_each(|line| {
            line.map(|line| self.printer.print(&Written(&line), Some(name), console))
        })
    }
}
