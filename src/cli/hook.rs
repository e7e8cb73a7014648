//! `hook`: run by Codex, to show what a call cost and to refuse a prompt that is over budget.

use super::budget::{Breach, Gate};
use super::job::Job;
use super::now;
use crate::account::{Settings, Wants};
use crate::codex::home::FileName;
use crate::codex::hook::{self, HookEvent, HookInput};
use crate::join::Matcher;
use crate::model::{Call, Money, Status, Summary, Thread};
use crate::sum::{LiveThread, Threads};
use crate::{lines, read, report, wrapper};

pub fn run(job: &mut Job, settings: &Settings) {
    let input =
        if job.environment.stdin_is_terminal { None } else { HookInput::read(&mut *job.stdin) };
    let Some(input) = input else {
        return job.console.error(format_args!(
            "stdin is not the input of a Codex hook; see 'ctxtrace hook --help'"
        ));
    };
    let reply = match input.event {
        HookEvent::Stop => at_stop(job, &input, settings),
        HookEvent::PromptSubmitted if !job.options.budgets.is_empty() => {
            at_prompt(job, &input, settings)
        }
        _ => None,
    };
    if let Some(reply) = reply {
        let mut line = Vec::new();
        lines::write_json(&reply, &mut line);
        job.console.print(&line);
    }
}

fn at_stop(job: &mut Job, input: &HookInput, settings: &Settings) -> Option<hook::Reply> {
    let Some(HookThread { thread, call: Some(mut call), .. }) = read_thread(job, input, settings)
    else {
        let message = "ctxtrace: no rollout records this call, so its cost is unknown.";
        return Some(hook::Reply::message(message.into()));
    };
    // Codex writes the call's end marker only after this hook has returned.
    if call.status == Status::Open {
        call.status = Status::Completed;
    }
    Matcher::new(job.index(), settings).add_delegated(&mut call);
    if let Some(out) = &job.options.out
        && let Err(error) = wrapper::append(out, &call)
    {
        job.console.error(format_args!("cannot write {}: {error}", out.display()));
        return None;
    }
    Some(hook::Reply::message(report::after_call(&call, &thread)))
}

/// A budget that cannot be checked does not block the user.
fn at_prompt(job: &mut Job, input: &HookInput, settings: &Settings) -> Option<hook::Reply> {
    let HookThread { thread, mut live, .. } =
        read_thread(job, input, settings).filter(|read| read.thread.spend.usage.is_some())?;
    let mut line = Vec::new();
    lines::write_line(&*thread, &mut line);
    let mut line: serde_json::Value = serde_json::from_slice(&line).ok()?;
    // A thread's line has no total, but a budget should be able to include the subagents.
    now::add_subagents(&mut live, &mut job.index(), settings);
    line["total_cost_usd"] = live.total_cost().map(Money::printed_dollars).into();
    let mut doubts = Vec::new();
    for mut gate in job.options.budgets.iter().map(Gate::new) {
        match gate.check(&line) {
            Err(breach @ Breach::Over(..)) => {
                return Some(hook::Reply::refusal(format!(
                    "ctxtrace: this thread's {breach}. Start a new thread, or raise --max."
                )));
            }
            Err(breach) => doubts.push(breach.to_string()),
            Ok(()) => doubts.extend(gate.doubt(1)),
        }
    }
    (!doubts.is_empty()).then(|| hook::Reply::message(format!("ctxtrace: {}", doubts.join("; "))))
}

/// What the rollout says of the hook's thread.
struct HookThread {
    thread: Box<Thread>,
    /// The call that the hook is run for.
    call: Option<Box<Call>>,
    live: LiveThread,
}

/// Returns `None` for a thread with no rollout: an ephemeral one, or a new one at its first prompt.
fn read_thread(job: &mut Job, input: &HookInput, settings: &Settings) -> Option<HookThread> {
    let mut index = job.index();
    let named = input.rollout.clone().filter(|path| path.is_file());
    let rollout = named.or_else(|| index.files_of(input.thread_id.as_ref()?).pop())?;
    let mut files = Vec::new();
    if FileName::of(&rollout).is_some_and(|name| name.is_continuation()) {
        index.list_days(None, None);
        files = read::without_copies(index.files_of(&read::thread_of(&rollout)?));
        files.retain(|path| path.file_name() < rollout.file_name());
    }
    files.push(rollout);

    let wants =
        Wants { threads: true, file_stats: input.event != HookEvent::Stop, ..Wants::default() };
    let settings = Settings { wants, ..settings.clone() };
    let mut threads = Threads::new(settings.top);
    let mut thread = None;
    let mut current = None;
    let mut live = LiveThread::default();
    for path in &files {
        let outcome = read::summarise_file(path, &settings, &mut |summary| {
            if let Summary::Call(call) = &summary
                && (input.turn_id.is_none()
                    || call.turn_id.is_none()
                    || call.turn_id == input.turn_id)
            {
                current = Some(call.clone());
            }
            if let Summary::Call(call) = &summary {
                live.add(Summary::Call(call.clone()));
            }
            threads.add(summary, &mut |ended| thread = Some(ended));
        });
        if let Err(error) = outcome {
            job.console.error(format_args!("{}: {error}", path.display()));
            return None;
        }
    }
    threads.finish(&mut |ended| thread = Some(ended));
    Some(HookThread { thread: thread?, call: current, live })
}
