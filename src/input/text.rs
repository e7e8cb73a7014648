//! The ways that people save and compress a trace.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The largest zstd window, 128 MiB: the limit of the `zstd` command too. Codex's is 2 MiB.
const MAX_WINDOW_LOG: u32 = 27;
/// Enough to see the mark of a tar archive.
const HEAD_BYTES: u64 = 262;

/// An archive's mark and its offset, its name, and the command that unpacks it.
const ARCHIVES: [(usize, &[u8], &str, &str); 7] = [
    (0, b"\x1f\x8b", "gzip", "gzip -dc"),
    (0, b"BZh", "bzip2", "bzip2 -dc"),
    (0, b"\xfd7zXZ", "xz", "xz -dc"),
    (0, b"\x04\x22\x4d\x18", "lz4", "lz4 -dc"),
    (0, b"PK\x03\x04", "zip", "unzip -p"),
    (0, b"7z\xbc\xaf", "7z", "7z e -so"),
    (257, b"ustar", "tar", "tar -xOf"),
];

/// Opens a file. Codex may have compressed or expanded a rollout since it was listed.
pub fn open(path: &Path) -> io::Result<File> {
    let other_form = match path.extension().and_then(|extension| extension.to_str()) {
        Some("jsonl") => path.with_extension("jsonl.zst"),
        _ => path.with_extension(""),
    };
    File::open(path).or_else(|error| match error.kind() {
        io::ErrorKind::NotFound if is_rollout(path) => File::open(other_form).map_err(|_| error),
        _ => Err(error),
    })
}

pub fn is_rollout(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b"rollout-") && (name.ends_with(b".jsonl") || name.ends_with(b".jsonl.zst"))
}

pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// Gives the text of `source` as UTF-8, decompressed if it is zstd.
pub fn decode<'a>(source: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let (head, source) = peek(source)?;
    // A frame of data, or a skippable one such as `pzstd` starts with.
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

/// The first bytes, and a reader of everything. It waits for no more than it needs, since the source
/// may be live: JSON shows at the first byte, and no archive has a line end ahead of its mark.
fn peek(source: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut source = BufReader::new(source);
    let mut head = Vec::new();
    source.by_ref().take(1).read_to_end(&mut head)?;
    if !matches!(head[..], [] | [b'{' | b'[' | b'\n']) {
        source.by_ref().take(HEAD_BYTES - 1).read_until(b'\n', &mut head)?;
    }
    Ok((head.clone(), io::Cursor::new(head).chain(source)))
}

/// Says whose error it is: the decoder's own words are as bare as "incomplete frame".
struct Zstd<R>(R);

impl<R: Read> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("the zstd data is truncated"),
            kind => io::Error::new(kind, format!("zstd: {error}")),
        })
    }
}
