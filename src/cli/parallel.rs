//! `--jobs`: several files read at once, and printed as if they had been read in turn.

use std::collections::VecDeque;
use std::fmt::Arguments;
use std::io::{self, Read};
use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use super::args::Options;
use super::console::{Console, Severity};
use super::inputs::{self, Input};

/// Output held back for each worker. Past it, all but the worker on the earliest file wait.
const BUFFER_BYTES: usize = 2 * 1024 * 1024;
/// What a worker collects before it hands anything over.
const PARCEL_BYTES: usize = 64 * 1024;
/// What a message or an input costs beyond its text, so that their number is bounded too.
const OVERHEAD_BYTES: usize = 128;
const MAX_WORKERS: usize = 256;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// Gives every input to `read`, on as many threads as help. True if `read` was true of any.
pub fn read_all(
    options: &Options,
    stdin: &mut dyn Read,
    console: &mut dyn Console,
    read: impl Fn(Input, &mut dyn Read, &mut dyn Console) -> bool + Sync,
) -> bool {
    let any = AtomicBool::new(false);
    let mut inputs = inputs::named_by(options);
    match workers_for(options) {
        1 => {
            while let Some(input) = inputs.next().filter(|_| !console.is_closed()) {
                any.fetch_or(read(input, stdin, console), Relaxed);
            }
        }
        workers => in_order(inputs, workers, console, |input, console| {
            any.fetch_or(read(input, &mut io::empty(), console), Relaxed);
        }),
    }
    any.into_inner()
}

/// One, unless there are several inputs and none is a pipe, whose lines must show as they come.
fn workers_for(options: &Options) -> usize {
    let is_live = |path: &Path| {
        path.as_os_str() == "-"
            || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
    };
    if inputs::named_by(options).nth(1).is_none()
        || options.operands.iter().map(Path::new).any(is_live)
    {
        return 1;
    }
    let jobs =
        options.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    inputs::named_by(options).take(jobs.min(MAX_WORKERS)).count()
}

fn in_order(
    inputs: impl Iterator<Item = Input> + Send,
    workers: usize,
    console: &mut dyn Console,
    work: impl Fn(Input, &mut dyn Console) + Sync,
) {
    let exchange = Exchange { limit: workers * BUFFER_BYTES, ..Exchange::default() };
    let inputs = Mutex::new(inputs.enumerate());
    let worker = || {
        while let Some((index, input)) = exchange.claim(&inputs) {
            let mut outbox = Outbox { exchange: &exchange, index, parcel: Parcel::default() };
            work(input, &mut outbox);
            outbox.send(true);
        }
    };
    thread::scope(|scope| {
        let started: Vec<_> =
            (0..workers).map(|_| thread::Builder::new().spawn_scoped(scope, worker)).collect();
        match started.into_iter().reduce(|any, next| any.or(next)) {
            Some(Err(error)) => {
                console.complain(Severity::Error, format_args!("cannot start a thread: {error}"))
            }
            _ => exchange.deliver(console),
        }
    });
}

enum Message {
    Lines(Vec<u8>),
    Complaint(Severity, String),
}

#[derive(Default)]
struct Parcel {
    messages: Vec<Message>,
    bytes: usize,
    /// Its input has been read to the end.
    is_last: bool,
}

#[derive(Default)]
struct Queue {
    /// What waits to be printed for each input that has been claimed, the earliest first.
    parcels: VecDeque<Parcel>,
    /// The index of the earliest.
    first: usize,
    bytes: usize,
    all_claimed: bool,
}

#[derive(Default)]
struct Exchange {
    queue: Mutex<Queue>,
    changed: Condvar,
    limit: usize,
    bytes_read: AtomicU64,
    is_closed: AtomicBool,
}

impl Exchange {
    /// Locks the queue once it has room, or once `is_urgent`.
    fn with_room(&self, is_urgent: impl Fn(&Queue) -> bool) -> MutexGuard<'_, Queue> {
        let is_full = |queue: &mut Queue| queue.bytes > self.limit && !is_urgent(queue);
        self.changed.wait_while(lock(&self.queue), is_full).unwrap_or_else(PoisonError::into_inner)
    }

    fn claim(
        &self,
        inputs: &Mutex<impl Iterator<Item = (usize, Input)>>,
    ) -> Option<(usize, Input)> {
        let mut inputs = lock(inputs);
        let claimed = inputs.next().filter(|_| !self.is_closed.load(Relaxed));
        let mut queue = self.with_room(|_| false);
        if claimed.is_some() {
            queue.parcels.push_back(Parcel::default());
        } else {
            queue.all_claimed = true;
            self.changed.notify_all();
        }
        claimed
    }

    /// Prints each input's messages in turn, until all inputs are done.
    fn deliver(&self, console: &mut dyn Console) {
        while let Some(parcel) = self.next_parcel() {
            console.note_read(self.bytes_read.swap(0, Relaxed));
            for message in parcel.messages {
                match message {
                    _ if console.is_closed() => self.is_closed.store(true, Relaxed),
                    Message::Lines(lines) => console.print(&lines),
                    Message::Complaint(severity, text) => {
                        console.complain(severity, format_args!("{text}"))
                    }
                }
            }
        }
    }

    /// The parcel is empty if there has been none for a while.
    fn next_parcel(&self) -> Option<Parcel> {
        let is_idle = |queue: &mut Queue| {
            queue.parcels.front().map_or(!queue.all_claimed, |parcel| parcel.bytes == 0)
        };
        let waited = self.changed.wait_timeout_while(lock(&self.queue), PROGRESS_INTERVAL, is_idle);
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let Some(parcel) = queue.parcels.front_mut().map(mem::take) else {
            return (!queue.all_claimed).then(Parcel::default);
        };
        if parcel.is_last {
            queue.parcels.pop_front();
            queue.first += 1;
        }
        queue.bytes -= parcel.bytes;
        self.changed.notify_all();
        Some(parcel)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A worker's console for one input.
struct Outbox<'a> {
    exchange: &'a Exchange,
    index: usize,
    parcel: Parcel,
}

impl Outbox<'_> {
    fn push(&mut self, bytes: usize, message: Message) {
        self.parcel.messages.push(message);
        self.parcel.bytes += bytes + OVERHEAD_BYTES;
        if self.parcel.bytes >= PARCEL_BYTES {
            self.send(false);
        }
    }

    fn send(&mut self, is_last: bool) {
        let Parcel { mut messages, bytes, .. } = mem::take(&mut self.parcel);
        let bytes = bytes + OVERHEAD_BYTES;
        // Only the earliest input's lines make room, so they must get through a full queue.
        let mut queue = self
            .exchange
            .with_room(|queue| queue.first == self.index && queue.parcels[0].bytes == 0);
        queue.bytes += bytes;
        let position = self.index - queue.first;
        let waiting = &mut queue.parcels[position];
        waiting.messages.append(&mut messages);
        (waiting.bytes, waiting.is_last) = (waiting.bytes + bytes, is_last);
        if position == 0 {
            self.exchange.changed.notify_all();
        }
    }
}

impl Console for Outbox<'_> {
    fn print(&mut self, lines: &[u8]) {
        self.push(lines.len(), Message::Lines(lines.to_vec()));
    }

    fn complain(&mut self, severity: Severity, message: Arguments) {
        let text = message.to_string();
        self.push(text.len(), Message::Complaint(severity, text));
    }

    fn note_read(&mut self, bytes: u64) {
        self.exchange.bytes_read.fetch_add(bytes, Relaxed);
    }

    fn is_closed(&self) -> bool {
        self.exchange.is_closed.load(Relaxed)
    }
}
