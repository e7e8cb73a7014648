//! One large file on two threads. The other one does the slower early half of the work: it expands
//! a compressed file, and decodes a plain one.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{mem, thread};

use crate::account::{Accounts, Settings};
use crate::model::Summary;
use crate::source::Contents;
use crate::{input, trace};

/// A smaller file is read before a thread would pay for itself. A compressed one holds more.
const MIN_PLAIN_BYTES: u64 = 4 << 20;
const MIN_COMPRESSED_BYTES: u64 = 256 << 10;
const CHUNK_BYTES: usize = 124 << 10;
const BATCH_RECORDS: usize = 256;
/// Chunks or batches on their way between the threads.
const IN_FLIGHT: usize = 4;

/// Is told how much more of the file has been read, and says whether to go on.
type OnRead<'a> = &'a dyn Fn(u64) -> bool;

pub fn helps(path: &Path) -> bool {
    let least = if input::is_compressed(path) { MIN_COMPRESSED_BYTES } else { MIN_PLAIN_BYTES };
    path.metadata().is_ok_and(|file| file.len() >= least)
}

pub fn summarise(
    path: &Path,
    settings: &Settings,
    on_read: OnRead,
    take: &mut dyn FnMut(Summary),
) -> io::Result<Contents> {
    let file = input::open(path)?;
    let name = Some(trace::name_of(path));
    let mut position = 0;
    let mut goes_on = || {
        let now = (&file).stream_position().unwrap_or(position);
        on_read(now - mem::replace(&mut position, now))
    };
    thread::scope(|scope| {
        let file = &file;
        if input::is_compressed(path) {
            let (send, chunks) = mpsc::sync_channel(IN_FLIGHT);
            thread::Builder::new().spawn_scoped(scope, move || {
                expand(file, &send).or_else(|error| send.send(Err(error)))
            })?;
            return trace::summarise(
                Chunks { chunks, current: Cursor::default(), goes_on },
                name,
                settings,
                take,
            );
        }
        let (send, batches) = mpsc::sync_channel(IN_FLIGHT);
        let decoder = thread::Builder::new().spawn_scoped(scope, move || {
            let mut records = trace::records(input::decode(file)?, settings);
            let (mut has_more, mut is_wanted) = (true, true);
            while has_more && is_wanted {
                let (mut batch, mut weight) = (Vec::with_capacity(BATCH_RECORDS), 0);
                while has_more && is_wanted && batch.len() < BATCH_RECORDS && weight < CHUNK_BYTES {
                    has_more = records.next(&mut |record| {
                        weight += record.weight();
                        batch.push(record);
                        // One Turn may have any number of items.
                        if batch.len() > BATCH_RECORDS {
                            is_wanted = send.send(mem::take(&mut batch)).is_ok();
                        }
                    });
                }
                is_wanted = send.send(batch).is_ok();
            }
            records.close()
        })?;
        let mut accounts = Accounts::new(settings, name, take);
        batches
            .into_iter()
            .take_while(|_| goes_on())
            .flatten()
            .for_each(|record| accounts.add(record));
        accounts.finish();
        decoder.join().unwrap_or_else(|_| Err(io::Error::other("the decoding thread failed")))
    })
}

/// Sends the text until it ends or is no longer wanted. What came before an error goes ahead of it.
fn expand(file: &File, chunks: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut text = input::decode(file)?;
    loop {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        let read = text.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk);
        if chunk.is_empty() || chunks.send(Ok(chunk)).is_err() || read.is_err() {
            return read.map(drop);
        }
    }
}

struct Chunks<F> {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
    goes_on: F,
}

impl<F: FnMut() -> bool> Read for Chunks<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 && (self.goes_on)() {
            self.current = Cursor::new(self.chunks.recv().unwrap_or(Ok(Vec::new()))?);
        }
        self.current.read(buffer)
    }
}
