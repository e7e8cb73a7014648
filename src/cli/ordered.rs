//! Several jobs at once, whose messages arrive as if they had been done in turn.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{io, mem, thread};

/// Messages held back for each worker. Past it, all but the worker on the earliest job wait.
const BUFFER_BYTES: usize = 2 * 1024 * 1024;
/// What a worker collects before it hands anything over.
const BATCH_BYTES: usize = 64 * 1024;

/// `work` does one job, and sends each message with its weight. `take` says whether to go on, and
/// so does the function that sends.
pub fn in_order<J, M: Send>(
    jobs: impl Iterator<Item = J> + Send,
    workers: usize,
    work: impl Fn(J, &mut dyn FnMut(M, usize) -> bool) + Sync,
    take: impl FnMut(M) -> bool,
) -> io::Result<()> {
    let queue =
        Queue { state: Mutex::default(), changed: Condvar::new(), limit: workers * BUFFER_BYTES };
    let jobs = Mutex::new(jobs.enumerate());
    let worker = || {
        while let Some((index, job)) = queue.claim(&jobs) {
            let mut batch = Batch::default();
            work(job, &mut |message, bytes| {
                batch.messages.push(message);
                batch.bytes += bytes;
                batch.bytes < BATCH_BYTES || queue.put(index, mem::take(&mut batch))
            });
            queue.put(index, Batch { is_last: true, ..batch });
        }
    };
    thread::scope(|scope| {
        let started: Vec<_> =
            (0..workers).map(|_| thread::Builder::new().spawn_scoped(scope, worker)).collect();
        started.into_iter().reduce(|any, next| any.or(next)).transpose()?;
        queue.deliver(take);
        Ok(())
    })
}

struct Batch<M> {
    messages: Vec<M>,
    bytes: usize,
    /// Its job is done.
    is_last: bool,
}

impl<M> Default for Batch<M> {
    fn default() -> Self {
        Batch { messages: Vec::new(), bytes: size_of::<Self>(), is_last: false }
    }
}

struct State<M> {
    /// What waits for each job that has been claimed, the earliest first.
    jobs: VecDeque<VecDeque<Batch<M>>>,
    /// The index of the earliest.
    first: usize,
    bytes: usize,
    all_claimed: bool,
    is_stopped: bool,
}

impl<M> Default for State<M> {
    fn default() -> Self {
        State { jobs: VecDeque::new(), first: 0, bytes: 0, all_claimed: false, is_stopped: false }
    }
}

struct Queue<M> {
    state: Mutex<State<M>>,
    changed: Condvar,
    limit: usize,
}

impl<M> Queue<M> {
    fn when(&self, is_ready: impl Fn(&State<M>) -> bool) -> MutexGuard<'_, State<M>> {
        let waits = |state: &mut State<M>| !state.is_stopped && !is_ready(state);
        self.changed.wait_while(lock(&self.state), waits).unwrap_or_else(PoisonError::into_inner)
    }

    fn claim<J>(&self, jobs: &Mutex<impl Iterator<Item = J>>) -> Option<J> {
        let mut jobs = lock(jobs);
        let mut state = self.when(|state| state.bytes <= self.limit);
        let claimed = jobs.next().filter(|_| !state.is_stopped);
        if claimed.is_some() {
            state.jobs.push_back(VecDeque::new());
        } else {
            state.all_claimed = true;
            self.changed.notify_all();
        }
        claimed
    }

    /// False if nothing more is wanted.
    fn put(&self, index: usize, batch: Batch<M>) -> bool {
        // Only the earliest job's messages make room, so they must get through a full queue.
        let is_urgent = |state: &State<M>| state.first == index && state.jobs[0].is_empty();
        let mut state = self.when(|state| state.bytes <= self.limit || is_urgent(state));
        if !state.is_stopped {
            let position = index - state.first;
            state.bytes += batch.bytes;
            state.jobs[position].push_back(batch);
            if position == 0 {
                self.changed.notify_all();
            }
        }
        !state.is_stopped
    }

    fn deliver(&self, mut take: impl FnMut(M) -> bool) {
        while let Some(batch) = self.next_batch() {
            if !batch.messages.into_iter().all(&mut take) {
                lock(&self.state).is_stopped = true;
                return self.changed.notify_all();
            }
        }
    }

    fn next_batch(&self) -> Option<Batch<M>> {
        let mut state =
            self.when(|state| state.jobs.front().map_or(state.all_claimed, |it| !it.is_empty()));
        let batch = state.jobs.front_mut()?.pop_front()?;
        if batch.is_last {
            state.jobs.pop_front();
            state.first += 1;
        }
        let was_full = state.bytes > self.limit;
        state.bytes -= batch.bytes;
        if was_full {
            self.changed.notify_all();
        }
        Some(batch)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
