//! `ctxtrace run`: standing between a command and its caller, so that neither can tell, and appending
//! a line to the trace for each call that the command makes.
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

/// This variable holds the arguments of `run` as a JSON array, for an SDK that takes a program's path
/// and no arguments for it. The command does not inherit it, or else a `ctxtrace` that the agent ran
/// would start another Codex.
const RUN_VARIABLE: &str = "CTXTRACE_RUN";
const CANNOT_START: u8 = 127;
/// The number of ended calls whose subagents are looked at again when the command exits.
const MAX_PARENTS: usize = 1024;

/// Returns what goes ahead of the process's own arguments, which is nothing unless [`RUN_VARIABLE`]
/// is set.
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

/// A call whose line has been written, and whose subagents may still be at work.
struct Parent {
    recorded: Match,
    source: Option<Source>,
    labels: Labels,
    workspace: PathBuf,
}

impl Recorder<'_> {
    /// Completes a call that began at `since` or later. While Codex `is_running`, a subagent that
    /// has not finished is left out, since it will get a line of its own.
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

    /// `recorded` is the call's match, if its rollouts are to be looked at again at the exit.
    fn append(&mut self, call: &Call, recorded: Option<Match>, workspace: &Path) {
        let trace = self.out.clone().unwrap_or_else(|| trace_file::default_trace(workspace));
        if let Err(error) = append(&trace, call) {
            // Under an SDK nobody sees a warning, so the line must be kept somewhere.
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
