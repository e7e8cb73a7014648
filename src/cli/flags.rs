//! The one table of commands and flags. The parser, each command's help, the man page and the
//! completions are all made from it.

use std::ffi::OsStr;

use super::options::Command::{self, *};
use super::options::Options;
use super::values::{self, Parsed};

pub struct CommandInfo {
    pub command: Command,
    /// Empty for the filter.
    pub name: &'static str,
    pub operands: &'static str,
    pub summary: &'static str,
    pub about: &'static str,
}

pub const COMMANDS: [CommandInfo; 6] = [
    CommandInfo {
        command: Filter,
        name: "",
        operands: "[PATH...]",
        summary: "traces in, one JSON line per call out",
        about:
            "It reads Codex SDK Turns, `codex exec --json` events, rollouts and its own call lines.
A PATH is a file, or a folder of rollouts. With none, or with -, it reads stdin.

  ctxtrace < rollout.jsonl | jq -c '{call, cost_usd, top: .top_items[0]}'
  ctxtrace --group origin,path --since 30d ~/.codex | head
  ctxtrace --max cost_usd=0.5 run/trace",
    },
    CommandInfo {
        command: Report,
        name: "report",
        operands: "[PATH...]",
        summary: "what it cost and what to change, for a person",
        about: "With no PATH it reads stdin, or the Codex home if stdin is a terminal.

  ctxtrace report --since 7d
  ctxtrace report --group day,model ~/.codex",
    },
    CommandInfo {
        command: Diff,
        name: "diff",
        operands: "OLD NEW",
        summary: "two runs side by side",
        about: "OLD and NEW are each anything that report reads. A change is in percent.

  ctxtrace diff --group label.step --max change.input_tokens=20 baseline/trace run/trace",
    },
    CommandInfo {
        command: Now,
        name: "now",
        operands: "[PATH | THREAD_ID]",
        summary: "what a live session's context holds",
        about:
            "With no argument it takes the main thread last written to, in this folder's project if
there is one. A new session's file can be minutes late.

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
        about: "The command's input and output pass unchanged, and run exits as it did.

  ctxtrace run --label step=plan -- codex exec --json \"...\"",
    },
];

pub struct Flag {
    pub name: &'static str,
    /// What its value is called, which also says how a shell completes it. Empty if it takes none.
    pub value: &'static str,
    pub commands: &'static [Command],
    pub help: &'static str,
    pub apply: fn(&mut Options, &OsStr) -> Parsed<()>,
}

/// A row is `name VALUE [commands] help`, and what the value does to the options.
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
    "by" "KIND" [Filter] "One line per call (default), request, item, thread or saving"
        options.by = Some(values::view(value)?);
    "group" "KEYS" [Filter, Report, Diff] "Sum over all inputs by these keys, such as day,model or origin,path"
        values::add_keys(&mut options.keys, value)?;
    "since" "T" [Filter, Report, Diff] "Only requests from T: a local date, a timestamp, or a time ago such as 7d"
        options.since = Some(values::time(value)?);
    "until" "T" [Filter, Report, Diff] "Only requests before T"
        options.until = Some(values::time(value)?);
    "where" "KEY=VALUE" [Filter, Report, Diff] "Only requests with that value of a key; repeatable"
        options.conditions.push(values::condition(value)?);
    "what-if" "SETTING=N" [Filter, Report] "Try this value of a Codex setting for the savings; repeatable"
        options.what_if.push(values::what_if(value)?);
    "prices" "FILE" [Filter, Report, Diff, Now, Run] "Prices that replace the built-in ones of the models that it names"
        options.prices = Some(value.into());
    "top" "N" [Filter, Report, Diff, Now, Snapshot, Run] "Entries in each ranked list (default 5, at most 1000)"
        options.top = Some(values::count(value)?);
    "preview" "N" [Filter, Report, Diff, Now, Run] "Characters in a preview (default 120, at most 1000); 0 hides paths too"
        options.preview_chars = Some(values::count(value)?);
    "label" "KEY=VALUE" [Filter, Report, Snapshot, Run] "Add a label to every line; repeatable"
        options.labels.extend([values::label(value)?]);
    "workspace" "DIR" [Filter, Snapshot, Run] "Measure DIR/input/ and DIR/prompt/"
        options.workspace = Some(value.into());
    "prompt" "FILE" [Filter, Snapshot, Run] "Measure the call's input text"
        options.prompt = Some(value.into());
    "schema" "FILE" [Filter, Snapshot, Run] "Measure the call's output schema"
        options.schema = Some(value.into());
    "sessions" "DIR" [Filter, Report, Diff, Now, Run] "The folder of rollouts, in which threads are looked up and SDK calls completed"
        options.sessions = Some(value.into());
    "max" "FIELD=N" [Filter, Diff] "Fail if a line's FIELD is over N or is no number; repeatable"
        options.budgets.push(values::budget(value)?);
    "strict" "" [Filter, Report, Diff] "Fail if a line of the input is skipped"
        options.strict = true;
    "jobs" "N" [Filter, Report, Diff] "Threads that read (default: the cores)"
        options.jobs = Some(values::jobs(value)?);
    "json" "" [Diff] "Print JSON lines in place of the table"
        options.json = true;
    "html" "" [Report] "Print one HTML page in place of the text"
        options.html = true;
    "out" "FILE" [Run] "Where to append (default: trace/context-trace.json in the workspace)"
        options.out = Some(value.into());
};

pub fn of(command: Command) -> impl Iterator<Item = &'static Flag> {
    FLAGS.iter().filter(move |flag| flag.commands.contains(&command))
}

impl CommandInfo {
    /// `ctxtrace report`.
    pub fn invocation(&self) -> String {
        format!("ctxtrace {}", self.name).trim_end().into()
    }

    pub fn usage(&self) -> String {
        format!("{} [OPTIONS] {}", self.invocation(), self.operands).trim_end().into()
    }
}
