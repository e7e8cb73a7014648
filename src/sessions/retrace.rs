//! The requests and charges of matched calls, for the commands that sum.
//!
//! They are too many to keep until a call is asked for. So the matches are gathered, and their
//! rollouts are then read once more.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;

use crate::account::{Settings, Wants};
use crate::model::{Labels, RequestRun, Scope, Summary};
use crate::redact::Printable;
use crate::trace;

/// Matches that wait. Past it their rollouts are read, and later ones may read them again.
const MAX_WAITING: usize = 16_384;

/// Where a call is recorded.
pub struct Place {
    pub file: PathBuf,
    pub thread: Printable,
    pub call: u64,
}

/// The labels and the task of the call that some requests were made for.
type Purpose = (Labels, Option<Printable>);

pub struct Retrace {
    settings: Settings,
    /// By rollout and thread, the calls that are wanted.
    waiting: BTreeMap<(PathBuf, Printable), HashMap<u64, Purpose>>,
    calls: usize,
}

impl Retrace {
    pub fn new(settings: &Settings) -> Retrace {
        let wants = Wants { requests: true, charges: settings.wants.charges, ..Wants::default() };
        let settings = Settings {
            wants,
            top: 0,
            preview_chars: 0,
            has_period_per_call: true,
            ..settings.clone()
        };
        Retrace { settings, waiting: BTreeMap::new(), calls: 0 }
    }

    /// `made_for` is the scope of the call that was matched.
    pub fn add(&mut self, Place { file, thread, call }: Place, made_for: &Scope) {
        let purpose = (made_for.labels.clone(), made_for.task_id.clone());
        self.waiting.entry((file, thread)).or_default().insert(call, purpose);
        self.calls += 1;
    }

    pub fn leave_out(&mut self, threads: &HashSet<Printable>) {
        self.waiting.retain(|(_, thread), _| !threads.contains(thread));
    }

    pub fn is_full(&self) -> bool {
        self.calls >= MAX_WAITING
    }

    /// Gives them under their calls' labels.
    pub fn run(&mut self, take: &mut dyn FnMut(Summary)) -> io::Result<()> {
        self.calls = 0;
        for ((file, thread), calls) in mem::take(&mut self.waiting) {
            // Consecutive summaries share a period, and so do their relabelled ones.
            let mut latest: Option<(Arc<RequestRun>, Arc<RequestRun>)> = None;
            let read = trace::summarise_file(&file, &self.settings, &mut |mut summary| {
                let run = match &mut summary {
                    Summary::Request(request) => &mut request.run,
                    Summary::Charge(charge) => &mut charge.run,
                    _ => return,
                };
                let is_own = run.scope.thread_id.as_ref() == Some(&thread);
                let Some(purpose) = calls.get(&run.call).filter(|_| is_own) else { return };
                latest.take_if(|(read, _)| !Arc::ptr_eq(read, run));
                let relabel = || {
                    let (labels, task_id) = purpose.clone();
                    let task_id = task_id.or_else(|| run.scope.task_id.clone());
                    let scope = Scope { labels, task_id, ..run.scope.clone() };
                    (run.clone(), Arc::new(RequestRun { scope, ..**run }))
                };
                *run = latest.get_or_insert_with(relabel).1.clone();
                take(summary);
            });
            read.map_err(|error| io::Error::other(format!("{}: {error}", file.display())))?;
        }
        Ok(())
    }
}
