//! What every command has to work with, and the one loop that reads its inputs.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::Read;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Environment;
use super::console::{Console, Severity};
use super::options::{Format, Options};
use super::printer::Printer;
use super::progress::Meter;
use crate::account::{Settings, Wants};
use crate::codex::Contents;
use crate::join::{Index, Matcher, SumJoin};
use crate::lines::Line;
use crate::model::{Key, Refusal, Summary, Warning};
use crate::prices::Prices;
use crate::read::{self, Input, Progress};
use crate::redact;
use crate::report::{Document, PageOptions};
use crate::sum::Bill;

const EXPECTED: &str = "expected a Codex SDK Turn, `codex exec --json` events or a rollout file";

pub struct Job<'a, 'b> {
    pub options: &'a Options,
    /// The settings from the command line. Each command sets `wants` in a copy, to choose which
    /// summaries it receives.
    pub settings: &'a Settings,
    pub environment: &'a Environment,
    pub stdin: &'a mut dyn Read,
    pub console: &'a mut Console<'b>,
}

impl Job<'_, '_> {
    pub fn index(&self) -> Index {
        self.options.index(self.environment)
    }

    /// Returns settings that make the reader produce only the summaries that these bills need.
    pub fn settings_for<'a>(&self, bills: impl IntoIterator<Item = &'a Bill>) -> Settings {
        let mut wants =
            Wants { requests: true, threads: true, no_item_lists: true, ..Wants::default() };
        let mut calendar = None;
        for bill in bills {
            calendar = Some(bill.selection.calendar.clone());
            for key in bill.keys() {
                wants.charges |= key.is_of_items();
                wants.windows |= *key == Key::Window;
                wants.runs_by_window |= *key == Key::Window;
                wants.runs_by_call |= *key == Key::Call;
            }
        }
        Settings { wants, top: 0, preview_chars: 0, calendar, ..self.settings.clone() }
    }

    pub fn page(&self, title: &str) -> PageOptions {
        PageOptions {
            title: redact::tilde(title).into(),
            top: self.settings.top,
            is_selective: self.options.is_selective(),
            prices: match self.options.prices {
                Some(_) => "your prices".into(),
                None => format!("the list prices of {}", Prices::built_in_date()),
            },
            codex_home: self.environment.codex_home.clone(),
            zone: TimeZone::system(),
            now: Timestamp::now(),
        }
    }

    /// Prints a page in the format that was asked for.
    pub fn print_page(&mut self, document: &Document) {
        let page = match self.options.format() {
            Format::Html => document.html(),
            Format::Markdown => document.markdown(),
            Format::Text | Format::Json => document.text(),
        };
        self.console.print(page.as_bytes());
    }

    /// Checks all the lines against the budgets, and prints at most `limit` of them.
    pub fn print_lines(&mut self, lines: impl IntoIterator<Item: Line>, limit: Option<usize>) {
        let mut printer = Printer::new(&self.options.budgets);
        printer.max_printed = limit.map_or(u64::MAX, |limit| limit as u64);
        for line in lines {
            printer.print(&line, None, self.console);
        }
        printer.finish(self.console);
    }

    /// Returns the PATH arguments, or the Codex home if there are none and nothing is piped in.
    /// Returns `None`, after a warning, if that home does not exist.
    pub fn paths_or_home(&mut self) -> Option<Vec<OsString>> {
        let is_piped = !self.environment.stdin_is_terminal && !self.environment.stdin_is_null;
        let home = self.options.sessions.as_ref().or(self.environment.codex_home.as_ref());
        match home.filter(|_| self.options.operands.is_empty() && !is_piped) {
            Some(home) if home.is_dir() => Some(vec![home.into()]),
            Some(home) => {
                self.console
                    .warn(format_args!("no PATH is given, and there is no {}", home.display()));
                None
            }
            None => Some(self.options.operands.clone()),
        }
    }

    /// Reads each input to its end, and passes all its progress to `take`. Warnings and errors
    /// about the input are reported here.
    pub fn read(
        &mut self,
        inputs: &[Input],
        settings: &Settings,
        take: &mut dyn FnMut(&Input, Progress, &mut Console),
    ) {
        let Job { options, stdin, console, .. } = self;
        console.meter = Meter::on_terminal(|| inputs.iter().map(|input| input.size).sum());
        // `--strict` and `--max` must see all of the input, even after stdout has been closed.
        let is_checked = options.strict || !options.budgets.is_empty();
        // Do not report damage in a rollout that is read only to complete a matched call, since the
        // user did not name that file.
        let reports_damage = !settings.wants.only_wanted_calls;
        read::read_all(inputs, *stdin, settings, options.jobs(), &mut |input, progress| {
            if console.is_closed() && !is_checked {
                return false;
            }
            let mut error = None;
            match &progress {
                Progress::Summary(Summary::Warning {
                    warning: Warning::Refused(Refusal::HookInput),
                    ..
                }) => {
                    console.note_hook_input();
                }
                Progress::Summary(Summary::Warning { line, warning }) if reports_damage => {
                    let fails = options.strict
                        && matches!(warning, Warning::Damaged(_) | Warning::Refused(_));
                    let severity = if fails { Severity::Failure } else { Severity::Warning };
                    console.complain(severity, format_args!("{}:{line}: {warning}", input.name()));
                }
                Progress::BeforeRead(bytes) => console.note_read(*bytes),
                Progress::Ended(Err(cause)) => error = Some(cause.to_string()),
                Progress::Ended(Ok(Contents::NothingRecognised)) if !console.is_hook => {
                    error = Some(format!("nothing recognised; {EXPECTED}"));
                }
                _ => {}
            }
            take(input, progress, console);
            if let Some(error) = error {
                console.error(format_args!("{}: {error}", input.name()));
            }
            !console.is_closed() || is_checked
        });
    }

    /// Reads `paths` for a sum, and passes each call's tokens to `take` once. First come the SDK
    /// calls and stored lines, then the rollouts among the inputs, then the other rollouts of
    /// matched calls, and last the calls that were set aside. `join/` has an example.
    pub fn read_for_sum(
        &mut self,
        paths: &[OsString],
        settings: &Settings,
        take: &mut dyn FnMut(Summary),
    ) {
        let settings = Settings { claims: Some(Arc::default()), ..settings.clone() };
        let errors = self.console.errors();
        let (others, mut rollouts) = read::inputs_for_sum(paths, &mut |it| self.console.warn(it));
        let mut index = self.index();
        for (thread, path) in rollouts.iter().filter_map(|it| it.thread.clone().zip(it.path())) {
            index.add_given(thread, path);
        }
        let mut join = SumJoin::new(Matcher::new(index, &settings), &settings);
        join.has_several_inputs = others.len() + rollouts.len() > 1;
        self.read_into(&mut join, &others, &settings, take);

        let given: HashSet<_> = rollouts.iter().filter_map(Input::path).collect();
        let wanted = join.wanted_files.iter().filter(|&path| !given.contains(&**path));
        let mut wanted: Vec<_> = wanted.map(|path| Input::rollout_at(path.to_path_buf())).collect();
        // A rollout whose last record is older than `--since` cannot hold a selected request.
        let since = settings.calendar.as_ref().and_then(|calendar| calendar.since);
        if let Some(since) = since.filter(|_| !self.options.strict) {
            let may_matter = |input: &Input| {
                input.path().and_then(read::last_record_time).is_none_or(|last| last >= since)
            };
            rollouts.retain(may_matter);
            wanted.retain(may_matter);
        }
        self.read_into(&mut join, &rollouts, &settings, take);

        let wants = Wants { only_wanted_calls: true, threads: false, ..settings.wants };
        let for_wanted = Settings { wants, top: 0, ..settings.clone() };
        self.read(&wanted, &for_wanted, &mut |_, progress, _| match progress {
            Progress::Summary(Summary::Call(_) | Summary::Warning { .. }) => {}
            Progress::Summary(summary) => take(summary),
            _ => {}
        });

        if let Err(error) = join.finish(take) {
            self.console.error(format_args!("cannot use a temporary file: {error}"));
        }
        if self.console.errors() > errors {
            take(Summary::Warning { line: 0, warning: Warning::Unreadable });
        }
    }

    /// Reads `inputs`, and passes their summaries to `take` by way of the `join`.
    fn read_into(
        &mut self,
        join: &mut SumJoin,
        inputs: &[Input],
        settings: &Settings,
        take: &mut dyn FnMut(Summary),
    ) {
        self.read(inputs, settings, &mut |input, progress, console| match progress {
            Progress::Summary(summary) => join.add(summary, input, take),
            other => follow(&mut join.matcher, &other, console),
        });
    }
}

/// Tells the matcher when files may have changed, and when an input has ended.
#[inline]
pub fn follow(matcher: &mut Matcher, progress: &Progress, console: &mut Console) {
    match progress {
        Progress::CaughtUp => matcher.index().refresh(),
        Progress::Ended(_) => {
            if let Err(error) = matcher.end_input() {
                console.error(format_args!("cannot use a temporary file: {error}"));
            }
        }
        _ => {}
    }
}
