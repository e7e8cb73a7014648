//! Opens a trace and decodes it to UTF-8, whether it is plain, UTF-16 or compressed with zstd.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::Timestamp;

use crate::codex::home;

/// The base-2 logarithm of the largest zstd window that is accepted: 128 MiB, as for the `zstd`
/// command. Codex uses 2 MiB.
const MAX_WINDOW_LOG: u32 = 27;
/// How far from the end of a file `last_record_time` looks for the start of the last record.
const MAX_TAIL_BYTES: u64 = 256 << 10;
/// How many bytes are examined to recognise a format. A tar archive's signature ends last, here.
const HEAD_BYTES: u64 = 262;

/// The formats that are refused with a hint. Each row has the offset and bytes of the format's
/// signature, its name, and a command that unpacks it.
const ARCHIVES: [(usize, &[u8], &str, &str); 7] = [
    (0, b"\x1f\x8b", "gzip", "gzip -dc"),
    (0, b"BZh", "bzip2", "bzip2 -dc"),
    (0, b"\xfd7zXZ", "xz", "xz -dc"),
    (0, b"\x04\x22\x4d\x18", "lz4", "lz4 -dc"),
    (0, b"PK\x03\x04", "zip", "unzip -p"),
    (0, b"7z\xbc\xaf", "7z", "7z e -so"),
    (257, b"ustar", "tar", "tar -xOf"),
];

/// Opens a file. If a rollout is missing, its compressed or plain counterpart is tried, since Codex
/// may have converted it after the folder was listed.
pub fn open(path: &Path) -> io::Result<File> {
    File::open(path).or_else(|error| match error.kind() {
        io::ErrorKind::NotFound if home::is_rollout(path) => {
            File::open(home::other_form(path)).map_err(|_| error)
        }
        _ => Err(error),
    })
}

/// Returns the time of a rollout's last record, without parsing the other records. The file's
/// modification time would mislead, since Codex rewrites old files, and Windows does not update the
/// time of a file that is open.
pub fn last_record_time(path: &Path) -> Option<Timestamp> {
    let mut file = open(path).ok()?;
    let mut tail = vec![b'\n'];
    if home::is_compressed(path) {
        let mut text = decode(file).ok()?;
        // Only the last line is kept, because a large buffer costs more than the decompression.
        while text.by_ref().take(16 << 10).read_to_end(&mut tail).ok()? > 0 {
            let last_line = memchr::memrchr(b'\n', tail.trim_ascii_end()).unwrap_or(0);
            tail.drain(..last_line.max(tail.len().saturating_sub(MAX_TAIL_BYTES as usize)));
        }
        return home::last_timestamp(&tail);
    }
    // Most last records are short, so a short tail is tried first.
    let size = file.metadata().ok()?.len();
    [4096, MAX_TAIL_BYTES].into_iter().find_map(|wanted| {
        let count = wanted.min(size);
        // A record is recognised by the newline before it. If the tail is the whole file, put a
        // newline in front, so that the first record can be found too.
        let start = usize::from(count == size);
        tail.resize(start + count as usize, 0);
        tail[..start].fill(b'\n');
        file.seek(SeekFrom::Start(size - count)).ok()?;
        file.read_exact(&mut tail[start..]).ok()?;
        home::last_timestamp(&tail)
    })
}

/// Returns the text of `source` as UTF-8, decompressed if it is zstd.
pub fn decode<'a>(source: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let (head, source) = peek(source)?;
    // These bytes start a zstd frame, or the skippable frame with which `pzstd` begins.
    if let [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] = head[..] {
        let mut decoder = zstd::Decoder::new(source)?;
        decoder.window_log_max(MAX_WINDOW_LOG)?;
        let (head, source) = peek(Zstd(decoder))?;
        return text(&head, source);
    }
    text(&head, source)
}

fn text<'a>(head: &[u8], source: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let is_marked =
        |offset: usize, mark| head.get(offset..).is_some_and(|rest| rest.starts_with(mark));
    match ARCHIVES.iter().find(|&&(offset, mark, ..)| is_marked(offset, mark)) {
        Some((.., name, command)) => Err(io::Error::other(format!(
            "{name} data is not read; use `{command} FILE | ctxtrace`"
        ))),
        None => Ok(Box::new(
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source),
        )),
    }
}

/// Returns the first bytes of `source`, and a reader that still yields all of it. To avoid waiting
/// on a live source, this reads as little as it can: one byte if that looks like JSON, and
/// otherwise up to the first newline or `HEAD_BYTES`.
fn peek(source: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut source = BufReader::new(source);
    let mut head = Vec::new();
    source.by_ref().take(1).read_to_end(&mut head)?;
    if !matches!(head[..], [] | [b'{' | b'[' | b'\n']) {
        source.by_ref().take(HEAD_BYTES - 1).read_until(b'\n', &mut head)?;
    }
    Ok((head.clone(), io::Cursor::new(head).chain(source)))
}

/// Wraps the zstd decoder so that its errors mention zstd. Its own messages, such as "incomplete
/// frame", would not tell the user what failed.
struct Zstd<R>(R);

impl<R: Read> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("the zstd data is truncated"),
            kind => io::Error::new(kind, format!("zstd: {error}")),
        })
    }
}
