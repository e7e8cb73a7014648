//! `hook`: run by Codex, to show what a call cost and to refuse a prompt that is over budget.

use super::budget::{Breach, Gate};
use super::job::Job;
use crate::account::{Settings, Wants};
use crate::codex::home::FileName;
use crate::codex::hook::{self, HookEvent, HookInput};
use crate::join::Matcher;
use crate::model::{Call, Status, Summary, Thread};
use crate::sum::Threads;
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
    let (thread, call) = read_thread(job, input, settings)?;
    let mut call = call?;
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
    let (thread, _) =
        read_thread(job, input, settings).filter(|(thread, _)| thread.spend.usage.is_some())?;
    let mut line = Vec::new();
    lines::write_line(&*thread, &mut line);
    let line = serde_json::from_slice(&line).ok()?;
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

/// Returns the hook's thread and its current call. An ephemeral thread has no rollout, and nor does
/// a new one at its first prompt.
fn read_thread(
    job: &mut Job,
    input: &HookInput,
    settings: &Settings,
) -> Option<(Box<Thread>, Option<Box<Call>>)> {
    let rollout = input.rollout.clone().filter(|path| path.is_file())?;
    let mut index = job.index();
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
    for path in &files {
        let outcome = read::summarise_file(path, &settings, &mut |summary| {
            if let Summary::Call(call) = &summary
                && (input.turn_id.is_none()
                    || call.turn_id.is_none()
                    || call.turn_id == input.turn_id)
            {
                current = Some(call.clone());
            }
            threads.add(summary, &mut |ended| thread = Some(ended));
        });
        if let Err(error) = outcome {
            job.console.error(format_args!("{}: {error}", path.display()));
            return None;
        }
    }
    threads.finish(&mut |ended| thread = Some(ended));
    Some((thread?, current))
}
