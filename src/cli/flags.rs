//! The one table of commands and flags. The parser, each command's help, the man page and the
//! completions are all made from it.

use std::ffi::OsStr;

use super::options::Command::{self, *};
use super::options::{Format, Options};
use super::values::{self, Parsed};

pub struct CommandInfo {
    pub command: Command,
    /// The subcommand's name. It is empty for the filter, which runs when no subcommand is given.
    pub name: &'static str,
    pub operands: &'static str,
    pub summary: &'static str,
    pub about: &'static str,
}

pub static COMMANDS: [CommandInfo; 7] = [
    CommandInfo {
        command: Filter,
        name: "",
        operands: "[PATH...]",
        summary: "traces in, one JSON line per call out",
        about: "It reads Codex SDK Turns, `codex exec --json` events, rollouts and its own call lines.
A PATH is a file, a folder of rollouts or a Codex home. With none, or with -, it reads stdin.

  codex exec --json \"...\" | ctxtrace | jq -c '{cost_usd, top: .context.top[0]}'
  ctxtrace report --since 7d                         # what the last week cost, and why
  ctxtrace --group month,model ~/.codex | jq -c '[.group[], .cost_usd]'
  ctxtrace --by window --since 1d ~/.codex           # what used the quota
  ctxtrace --max total_cost_usd=0.5 run/trace        # a budget for each call",
    },
    CommandInfo {
        command: Report,
        name: "report",
        operands: "[TASK_ID | PATH...]",
        summary: "what it cost and what to change, for a person",
        about: "With no PATH it reads the Codex home, or stdin if something is piped in.
A TASK_ID is the start of a task's id, as the report shows it.

  ctxtrace report --where month=2026-11
  ctxtrace report --since 7d --where origin=rg
  ctxtrace report --group day,model",
    },
    CommandInfo {
        command: Diff,
        name: "diff",
        operands: "OLD NEW",
        summary: "two runs, or two selections, side by side",
        about: "OLD and NEW are each a PATH. With --old and --new, it compares two selections of the
same PATHs, or of the Codex home. A change is in percent.

  ctxtrace diff --old week=2026-W49 --new week=2026-W50
  ctxtrace diff --group label.step --max change_per_call.cost_usd=20 baseline/trace run/trace",
    },
    CommandInfo {
        command: Now,
        name: "now",
        operands: "[PATH | THREAD_ID]",
        summary: "a live session's context, cost and quota",
        about: "With no argument it takes the thread that runs it, or else the latest main thread,
in this folder's project if there is one. A new session's file can be minutes late.

  watch ctxtrace now",
    },
    CommandInfo {
        command: Snapshot,
        name: "snapshot",
        operands: "",
        summary: "one line about a call about to be made",
        about: "In a stream, the line belongs to the next call.

  { ctxtrace snapshot --prompt p.txt; codex exec --json - <p.txt; } | ctxtrace",
    },
    CommandInfo {
        command: Run,
        name: "run",
        operands: "-- COMMAND...",
        summary: "run Codex, and append a line for each call",
        about: "The command's input and output pass unchanged, and run exits as the command did.

  ctxtrace run --label step=plan -- codex exec --json \"...\"",
    },
    CommandInfo {
        command: Hook,
        name: "hook",
        operands: "",
        summary: "run by Codex, to show each call's cost",
        about: "At Stop it shows what the call cost. At UserPromptSubmit, --max refuses the prompt if the
thread's line is over the budget. It never exits with 2. Put this in hooks.json in the Codex home:

  {\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"ctxtrace hook\"}]}]}}",
    },
];

pub fn filter() -> &'static CommandInfo {
    &COMMANDS[0]
}

pub struct Flag {
    pub name: &'static str,
    /// The name of the flag's value in the help, such as `FILE`. It also decides how shells
    /// complete the value, and is empty for a flag that takes none.
    pub value: &'static str,
    pub commands: &'static [Command],
    pub help: &'static str,
    pub apply: fn(&mut Options, &OsStr) -> Parsed<()>,
}

/// Each row has a flag's name, its value, its commands, its help, and what it does to the options.
macro_rules! flags {
    (|$options:ident, $given:ident| $($name:literal $value:literal $commands:tt $help:literal $apply:expr;)*) => {
        &[$(Flag {
            name: $name,
            value: $value,
            commands: &$commands,
            help: $help,
            apply: |$options, $given| {
                let _ = $given;
                $apply;
                Ok(())
            },
        }),*]
    };
}

pub const FLAGS: &[Flag] = flags! { |options, value|
    "by" "KIND" [Filter] "One line per call (default), request, item, thread, saving or window"
        options.by = Some(values::one_of(value)?);
    "group" "KEYS" [Filter, Report, Diff] "Sum over all inputs by these keys, such as day,model or origin,path"
        values::add_keys(&mut options.keys, value)?;
    "since" "T" [Filter, Report, Diff] "Only requests from T: a local date, a timestamp, or a time ago such as 7d"
        options.since = Some(values::time(value)?);
    "until" "T" [Filter, Report, Diff] "Only requests before T"
        options.until = Some(values::time(value)?);
    "where" "KEY=VALUE" [Filter, Report, Diff] "Only the tokens with that value of a key; repeatable"
        options.conditions.push(values::condition(value)?);
    "old" "KEY=VALUE" [Diff] "Select the old side; repeatable"
        options.sides[0].push(values::condition(value)?);
    "new" "KEY=VALUE" [Diff] "Select the new side; repeatable"
        options.sides[1].push(values::condition(value)?);
    "what-if" "SETTING=VALUE" [Filter, Report] "Try this value of a Codex setting for the savings; repeatable"
        options.what_if.push(values::what_if(value)?);
    "prices" "FILE" [Filter, Report, Diff, Now, Run, Hook] "Prices that replace the built-in ones of the models that it names"
        options.prices = Some(value.into());
    "top" "N" [Filter, Report, Diff, Now, Snapshot, Run, Hook] "Entries in each ranked list (default 5, at most 1000); also limits --group"
        options.top = Some(values::count(value)?);
    "preview" "N" [Filter, Report, Diff, Now, Run, Hook] "Characters in a preview (default 120, at most 1000); 0 hides paths too"
        options.preview_chars = Some(values::count(value)?);
    "label" "KEY=VALUE" [Filter, Report, Snapshot, Run, Hook] "Add a label to every line; repeatable"
        options.labels.extend([values::label(value)?]);
    "workspace" "DIR" [Filter, Snapshot, Run] "Measure DIR/input/ and DIR/prompt/"
        options.workspace = Some(value.into());
    "prompt" "FILE" [Filter, Snapshot, Run] "Measure the input text of the call"
        options.prompt = Some(value.into());
    "schema" "FILE" [Filter, Snapshot, Run] "Measure the output schema of the call"
        options.schema = Some(value.into());
    "sessions" "DIR" [Filter, Report, Diff, Now, Run, Hook] "Where to look for rollouts (default: the Codex home)"
        options.sessions = Some(value.into());
    "no-sessions" "" [Filter, Report, Diff, Now, Run, Hook] "Do not look for rollouts"
        options.no_sessions = true;
    "max" "FIELD=N" [Filter, Diff, Hook] "Fail if FIELD is over N, or is no number, on any line; repeatable"
        options.budgets.push(values::budget(value)?);
    "strict" "" [Filter, Report, Diff] "Fail if a line of the input is skipped"
        options.strict = true;
    "jobs" "N" [Filter, Report, Diff] "Files read at once (default: the cores)"
        options.jobs = Some(values::jobs(value)?);
    "json" "" [Diff, Now] "Print JSON lines in place of the page"
        options.formats.push(Format::Json);
    "html" "" [Report] "Print one HTML page in place of the text"
        options.formats.push(Format::Html);
    "markdown" "" [Report, Diff] "Print Markdown in place of the text"
        options.formats.push(Format::Markdown);
    "out" "FILE" [Run, Hook] "Where to append the lines (for run, the default is trace/context-trace.json)"
        options.out = Some(value.into());
    "generate" "WHAT" [Filter] "Print the man page or completions: man, bash, zsh or fish"
        options.generate = Some(values::one_of(value)?);
};

impl CommandInfo {
    pub fn flags(&self) -> impl Iterator<Item = &'static Flag> {
        FLAGS.iter().filter(|flag| flag.commands.contains(&self.command))
    }

    /// Returns the words that start the command, such as `ctxtrace report`.
    pub fn invocation(&self) -> String {
        format!("ctxtrace {}", self.name).trim_end().into()
    }

    pub fn usage(&self) -> String {
        format!("{} [OPTIONS] {}", self.invocation(), self.operands).trim_end().into()
    }
}
