//! `hook`: run by Codex, to show what a call cost and to refuse a prompt that is over budget.

use std::path::PathBuf;

use serde_json::Value;

use super::budget::{Breach, Budget, Gate};
use super::job::Job;
use super::now;
use crate::account::{Settings, Wants};
use crate::codex::home::FileName;
use crate::codex::hook::{HookEvent, HookInput, Reply};
use crate::join::{Index, Matcher};
use crate::model::{Call, Money, Status, Summary, Thread};
use crate::sum::{LiveThread, Threads};
use crate::{lines, read, report, wrapper};

/// What the rollout says of the hook's thread.
struct HookThread {
    thread: Box<Thread>,
    /// The call that the hook is run for.
    call: Option<Box<Call>>,
    /// The same thread as a `LiveThread`, which can add up the cost with that of the subagents.
    live: LiveThread,
}

pub fn run(job: &mut Job) {
    let input =
        if job.environment.stdin_is_terminal { None } else { HookInput::read(&mut *job.stdin) };
    let Some(input) = input else {
        return job
            .console
            .error("stdin is not the input of a Codex hook; see 'ctxtrace hook --help'");
    };
    let reply = match input.event {
        HookEvent::Stop => at_stop(job, &input),
        HookEvent::PromptSubmitted if !job.options.budgets.is_empty() => at_prompt(job, &input),
        _ => None,
    };
    if let Some(reply) = reply {
        let mut line = Vec::new();
        lines::write_json(&reply, &mut line);
        job.console.print(&line);
    }
}

/// Returns the message about the call that has just ended, and appends its line to `--out`.
fn at_stop(job: &mut Job, input: &HookInput) -> Option<Reply> {
    let Some(HookThread { thread, call: Some(mut call), .. }) = read_thread(job, input) else {
        let message = "ctxtrace: no rollout records this call, so its cost is unknown.";
        return Some(Reply::message(message.into()));
    };
    // The call looks open only because Codex writes its end marker after this hook has returned.
    if call.status == Status::Open {
        call.status = Status::Completed;
    }
    Matcher::new(job.index(), job.settings).add_delegated(&mut call);
    if let Some(out) = &job.options.out
        && let Err(error) = wrapper::append(out, &call)
    {
        job.console.error(format!("cannot write {}: {error}", out.display()));
        return None;
    }
    Some(Reply::message(report::after_call(&call, &thread)))
}

/// Checks the thread's line against the budgets. Returns `None` if there is nothing to say.
fn at_prompt(job: &mut Job, input: &HookInput) -> Option<Reply> {
    let HookThread { thread, mut live, .. } =
        read_thread(job, input).filter(|read| read.thread.spend.usage.is_some())?;
    let mut line = Vec::new();
    lines::write_line(&*thread, &mut line);
    let mut line: Value = serde_json::from_slice(&line).ok()?;
    // A thread line has no `total_cost_usd`. Add one, so that a budget can cover the subagents.
    now::add_subagents(&mut live, &mut job.index(), job.settings);
    line["total_cost_usd"] = live.total_cost().map(Money::printed_dollars).into();
    verdict(&line, &job.options.budgets)
}

/// Returns the hook's reply for a thread's line. The prompt is refused only if a budget is
/// exceeded; a budget that cannot be checked gives just a message.
fn verdict(line: &Value, budgets: &[Budget]) -> Option<Reply> {
    let mut doubts = Vec::new();
    for mut gate in budgets.iter().map(Gate::new) {
        match gate.check(line) {
            Err(breach @ Breach::Over(..)) => {
                return Some(Reply::refusal(format!(
                    "ctxtrace: this thread's {breach}. Start a new thread, or raise --max."
                )));
            }
            Err(breach) => doubts.push(breach.to_string()),
            Ok(()) => doubts.extend(gate.doubt(1)),
        }
    }
    (!doubts.is_empty()).then(|| Reply::message(format!("ctxtrace: {}", doubts.join("; "))))
}

/// Reads the thread that the hook is run for. Returns `None` if its rollout cannot be read or does
/// not exist, as for an ephemeral thread or a new one at its first prompt.
fn read_thread(job: &mut Job, input: &HookInput) -> Option<HookThread> {
    let wants =
        Wants { threads: true, file_stats: input.event != HookEvent::Stop, ..Wants::default() };
    let settings = Settings { wants, ..job.settings.clone() };
    let mut threads = Threads::new(settings.top);
    let mut thread = None;
    let mut own_call = None;
    let mut live = LiveThread::default();
    for path in files_of(input, &mut job.index())? {
        let outcome = read::summarise_file(&path, &settings, &mut |summary| {
            if let Summary::Call(call) = &summary {
                // Pick the call with the hook's turn id. If the hook's input or the calls have no
                // turn id, this ends up with the last call.
                let turns = input.turn_id.as_ref().zip(call.turn_id.as_ref());
                if turns.is_none_or(|(wanted, turn)| wanted == turn) {
                    own_call = Some(call.clone());
                }
                live.add(Summary::Call(call.clone()));
            }
            threads.add(summary, &mut |ended| thread = Some(ended));
        });
        if let Err(error) = outcome {
            job.console.error(format!("{}: {error}", path.display()));
            return None;
        }
    }
    threads.finish(&mut |ended| thread = Some(ended));
    Some(HookThread { thread: thread?, call: own_call, live })
}

/// Returns the files to read for the hook's thread, the oldest first. Usually that is just its
/// rollout, but undoing turns makes Codex continue the thread in a new file.
fn files_of(input: &HookInput, index: &mut Index) -> Option<Vec<PathBuf>> {
    let named = input.rollout.clone().filter(|path| path.is_file());
    let rollout = named.or_else(|| index.files_of(input.thread_id.as_ref()?).pop())?;
    let mut files = Vec::new();
    if FileName::of(&rollout).is_some_and(|name| name.is_continuation()) {
        files = index.history_of(&read::thread_of(&rollout)?);
        files.retain(|path| path.file_name() < rollout.file_name());
    }
    files.push(rollout);
    Some(files)
}
