//! `ctxtrace run`: runs a command, passes its input, output and signals through unchanged, and
//! appends a line to the trace for each call that the command makes.
//!
//! This uses the process's real stdin, stdout and signals. The calling thread relays the output.
//! Other threads pass stdin on, forward signals and wait for the command's exit.

mod child;
mod exec;
mod relay;
mod server;
mod trace_file;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, io};

use jiff::Timestamp;

pub use trace_file::append;

use crate::account::Settings;
use crate::bounded::Recent;
use crate::codex::arguments::CodexFlags;
use crate::join::{Index, Match, Matcher};
use crate::model::{Call, Labels, Scope, Source, Status};
use child::{Child, Stdin};
use relay::Relay;

/// The environment variable that holds the arguments of `run` as a JSON array. It serves an SDK
/// that lets the user choose the program to run, but not its arguments. The command does not
/// inherit the variable, or else a `ctxtrace` that the agent ran would start another Codex.
const RUN_VARIABLE: &str = "CTXTRACE_RUN";
const CANNOT_START: u8 = 127;
/// How many ended calls are remembered, so that subagents that outlived them can be recorded when
/// the command exits.
const MAX_PARENTS: usize = 1024;

/// Returns the arguments to insert before the process's own: `run` and the contents of
/// [`RUN_VARIABLE`], or nothing if that is not set.
pub fn leading_arguments() -> Result<Vec<OsString>, String> {
    let Some(json) = env::var_os(RUN_VARIABLE).filter(|json| !json.is_empty()) else {
        return Ok(Vec::new());
    };
    let arguments: Vec<String> = serde_json::from_slice(json.as_encoded_bytes())
        .map_err(|_| format!("{RUN_VARIABLE} takes a JSON array of strings"))?;
    Ok(["run".into()].into_iter().chain(arguments).map(OsString::from).collect())
}

pub struct Request {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub workspace: Option<PathBuf>,
    pub out: Option<PathBuf>,
    /// Where a line goes if it cannot be written to its trace.
    pub fallback: Option<PathBuf>,
    pub index: Index,
    pub settings: Settings,
}

/// Returns the command's exit status, or an error if its output could not be passed on.
pub fn run(request: Request, warn: &mut dyn FnMut(String)) -> io::Result<u8> {
    let Request { command, workspace, out, fallback, index, settings } = request;
    let mut flags = CodexFlags::among(&command[1..]);
    let workspace =
        workspace.or_else(|| flags.workspace.take().map(|it| trace_file::run_folder(&it)));
    let matcher = Matcher::new(index, &settings);
    let mut recorder = Recorder { out, fallback, matcher, parents: Recent::default(), warn };
    if flags.is_app_server {
        server::run(&command, workspace, &settings, &mut recorder)
    } else {
        let workspace = workspace.unwrap_or_else(|| trace_file::run_folder(Path::new("")));
        exec::run(&command, flags, &workspace, settings, &mut recorder)
    }
}

/// Starts the command, and lets `follow` read its output. Returns the exit status that `follow`
/// returns, or `None` if the command cannot start.
fn relay(
    command: &[OsString],
    stdin: Stdin,
    recorder: &mut Recorder,
    follow: impl FnOnce(&mut Relay, &Child, &mut Recorder) -> u8,
) -> io::Result<Option<u8>> {
    match Child::start(&command[0], &command[1..], stdin) {
        Ok((child, output)) => {
            let mut relay = Relay::new(&child, output);
            let exit_status = follow(&mut relay, &child, recorder);
            relay.finish().map(|()| Some(exit_status))
        }
        Err(error) => {
            (recorder.warn)(format!("cannot start {}: {error}", command[0].display()));
            Ok(None)
        }
    }
}

/// Completes each call that has ended from its rollout, and appends its line.
struct Recorder<'a> {
    out: Option<PathBuf>,
    fallback: Option<PathBuf>,
    matcher: Matcher,
    parents: Recent<Parent, MAX_PARENTS>,
    warn: &'a mut dyn FnMut(String),
}

/// A call that is already in the trace file. It is remembered because its subagents may still be
/// running, and will then need lines of their own.
struct Parent {
    recorded: Match,
    source: Option<Source>,
    labels: Labels,
    workspace: PathBuf,
}

impl Recorder<'_> {
    /// Completes a call from its rollout, in which it must have begun at `since` or later. While
    /// Codex `is_running`, an unfinished subagent is left out, since it gets its own line later.
    fn complete(&mut self, call: &mut Call, since: Timestamp, is_running: bool) -> Option<Match> {
        self.matcher.index().refresh();
        self.matcher.search.since = Some(since);
        self.matcher.leaves_out_open_children = is_running;
        let found = self.matcher.complete(call)?;
        for child in &found.children {
            self.matcher.note_written(child.key);
        }
        Some(found)
    }

    /// Appends a call's line to the trace. If `recorded` gives the call's match in its rollout, the
    /// call is remembered so that `finish` can look for subagents that outlived it.
    fn append(&mut self, call: &Call, recorded: Option<Match>, workspace: &Path) {
        let trace = self.out.clone().unwrap_or_else(|| trace_file::default_trace(workspace));
        if let Err(error) = append(&trace, call) {
            // An SDK hides the wrapper's warnings, so save the line in the fallback file, or it
            // would be lost unnoticed.
            let kept = self.fallback.as_ref().filter(|fallback| append(fallback, call).is_ok());
            let kept =
                kept.map(|it| format!("; the line is in {}", it.display())).unwrap_or_default();
            (self.warn)(format!("cannot write {}: {error}{kept}", trace.display()));
        }
        if let Some(recorded) = recorded.filter(|recorded| recorded.has_children) {
            let Scope { source, labels, .. } = call.scope.clone();
            self.parents.push(Parent { recorded, source, labels, workspace: workspace.to_owned() });
        }
    }

    /// Appends a line for each call of a subagent that is in no line yet. This is called once the
    /// command has exited, with the outcome of reading its output.
    fn finish<T>(&mut self, read: io::Result<T>) {
        if let Err(error) = read {
            (self.warn)(format!("cannot read the command's output: {error}"));
        }
        self.matcher.index().refresh();
        while let Some(parent) = self.parents.pop_front() {
            for mut call in self.matcher.unwritten_children(&parent.recorded) {
                call.scope.source = parent.source;
                call.scope.file = None;
                call.scope.labels = parent.labels.clone();
                if !call.has_ended() {
                    call.status = Status::Aborted;
                }
                if call.spend.usage.is_some() {
                    self.append(&call, None, &parent.workspace);
                }
            }
        }
    }
}
