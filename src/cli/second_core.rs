//! One large file, read in stages that run at once: one thread decodes its records while this one
//! accounts for them. If it is compressed, one more expands it.

use std::io::{self, Cursor, Read, Seek};
use std::mem;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, Scope};

use crate::account::{Accounts, Settings};
use crate::codex::{Contents, Records};
use crate::model::Summary;
use crate::model::event::Record;
use crate::{input, trace};

/// A smaller file is read before a thread would pay for itself. A compressed one holds more.
const MIN_PLAIN_BYTES: u64 = 4 << 20;
const MIN_COMPRESSED_BYTES: u64 = 256 << 10;
/// What one stage collects before it hands it on, and how many of those may be on their way.
const BATCH_BYTES: usize = 124 << 10;
const IN_FLIGHT: usize = 4;

pub fn helps(path: &Path) -> bool {
    let least = if input::is_compressed(path) { MIN_COMPRESSED_BYTES } else { MIN_PLAIN_BYTES };
    path.metadata().is_ok_and(|file| file.len() >= least)
}

/// `on_read` is told how much more of the file has been read, and says whether to go on.
pub fn summarise(
    path: &Path,
    settings: &Settings,
    on_read: &dyn Fn(u64) -> bool,
    take: &mut dyn FnMut(Summary),
) -> io::Result<Contents> {
    let mut file = &input::open(path)?;
    thread::scope(|scope| {
        let (send, batches) = mpsc::sync_channel(IN_FLIGHT);
        let decoder = thread::Builder::new().spawn_scoped(scope, move || {
            let text = match input::is_compressed(path) {
                true => Box::new(Expanded::start(file, scope)?),
                false => input::decode(file)?,
            };
            send_records(trace::records(text, settings), &send)
        })?;
        let mut accounts = Accounts::new(settings, Some(trace::name_of(path)), take);
        let mut position = 0;
        for batch in batches {
            let now = file.stream_position().unwrap_or(position);
            if !on_read(now - mem::replace(&mut position, now)) {
                break;
            }
            batch.into_iter().for_each(|record| accounts.add(record));
        }
        accounts.finish();
        decoder.join().unwrap_or_else(|_| Err(io::Error::other("the decoding thread failed")))
    })
}

/// Until they end or are no longer wanted.
fn send_records(mut records: Records, batches: &SyncSender<Vec<Record>>) -> io::Result<Contents> {
    let new_batch = || Vec::with_capacity(BATCH_BYTES.div_ceil(size_of::<Record>()));
    let (mut batch, mut bytes, mut is_wanted) = (new_batch(), 0, true);
    while is_wanted
        && records.next(&mut |record| {
            bytes += size_of::<Record>() + record.weight();
            batch.push(record);
            if bytes >= BATCH_BYTES {
                (bytes, is_wanted) =
                    (0, batches.send(mem::replace(&mut batch, new_batch())).is_ok());
            }
        })
    {}
    _ = batches.send(batch);
    records.close()
}

/// The text of a file that another thread expands.
struct Expanded {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
}

impl Expanded {
    fn start<'a>(file: impl Read + Send + 'a, scope: &'a Scope<'a, '_>) -> io::Result<Expanded> {
        let (send, chunks) = mpsc::sync_channel(IN_FLIGHT);
        let expand = move || send_text(file, &send).or_else(|error| send.send(Err(error)));
        thread::Builder::new().spawn_scoped(scope, expand)?;
        Ok(Expanded { chunks, current: Cursor::default() })
    }
}

impl Read for Expanded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = Cursor::new(self.chunks.recv().unwrap_or(Ok(Vec::new()))?);
        }
        self.current.read(buffer)
    }
}

/// Until it ends or is no longer wanted. What came before an error goes ahead of it.
fn send_text(file: impl Read, chunks: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut text = input::decode(file)?;
    loop {
        let mut chunk = Vec::with_capacity(BATCH_BYTES);
        let read = text.by_ref().take(BATCH_BYTES as u64).read_to_end(&mut chunk);
        if chunk.is_empty() || chunks.send(Ok(chunk)).is_err() || read.is_err() {
            return read.map(drop);
        }
    }
}
