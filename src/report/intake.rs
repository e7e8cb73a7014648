//! The findings of one input, sorted by thread on their way to the summary.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::entries::File;
use super::summary::Summary;
use super::thread::OpenThread;
use crate::account::{Call, Finding, Source};
use crate::codex::Name;

/// Past it, the thread heard of longest ago is closed, and counts as another if it recurs.
const MAX_OPEN_THREADS: usize = 256;

pub struct Intake<'a> {
    summary: &'a Mutex<Summary>,
    file: File,
    calls: u64,
    /// The one heard of last is last.
    open: VecDeque<Box<OpenThread>>,
}

impl<'a> Intake<'a> {
    pub fn new(name: &str, summary: &'a Mutex<Summary>) -> Self {
        Intake { summary, file: File::trace(name), calls: 0, open: VecDeque::new() }
    }

    pub fn take(&mut self, finding: Finding) {
        match finding {
            Finding::Request(request) => {
                let mut thread = self.remove(&request.thread_id, true);
                thread.add_request(&request);
                self.keep(thread);
            }
            Finding::Call(call) => self.add_call(&call, &self.file.clone()),
            Finding::CallLine { mut call, file } => {
                // Each run of a wrapper numbers its call 1, so only its place here tells it apart.
                if call.source != Some(Source::Rollout) && file.is_none() {
                    call.number = self.calls + 1;
                }
                let here = File { is_trace: false, ..self.file.clone() };
                self.add_call(&call, &file.map_or(here, |file| File::trace(&file.0)));
            }
            Finding::Thread(thread) if thread.source == Source::Rollout => {
                self.remove(&thread.id, true).close(thread.context.as_deref(), &mut self.summary());
            }
            Finding::Thread(_) | Finding::Item { .. } | Finding::Warning { .. } => {}
        }
    }

    pub fn finish(self) {
        let mut summary = self.summary();
        summary.totals.inputs += u64::from(self.calls > 0);
        self.open.into_iter().for_each(|thread| thread.close(None, &mut summary));
    }

    fn add_call(&mut self, call: &Call, file: &File) {
        self.calls += 1;
        let mut thread = self.remove(&call.thread_id, call.source == Some(Source::Rollout));
        let mut summary = self.summary();
        summary.add_call(call, file);
        thread.add_call(call, file, summary.top);
        if thread.id.is_none() && !thread.is_rollout {
            // Nothing links SDK calls that have no thread id.
            return thread.close(None, &mut summary);
        }
        drop(summary);
        self.keep(thread);
    }

    /// The open thread of that id, or else a new one.
    fn remove(&mut self, id: &Option<Name>, is_rollout: bool) -> Box<OpenThread> {
        let known = self.open.iter().rposition(|it| it.id == *id && it.is_rollout == is_rollout);
        let known = known.and_then(|position| self.open.remove(position));
        known.unwrap_or_else(|| Box::new(OpenThread::new(id.clone(), is_rollout)))
    }

    fn keep(&mut self, thread: Box<OpenThread>) {
        if self.open.len() == MAX_OPEN_THREADS
            && let Some(oldest) = self.open.pop_front()
        {
            oldest.close(None, &mut self.summary());
        }
        self.open.push_back(thread);
    }

    fn summary(&self) -> MutexGuard<'a, Summary> {
        self.summary.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
