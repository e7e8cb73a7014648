//! Strings: measured as they pass, and kept only up to a limit that the caller names.

use std::ops::Deref;

use super::kernel::{self, PROBE_BYTES};
use super::{Fault, Result, Scanner};

/// The head of a string and the length of the whole, both as decoded UTF-8.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub head: &'a [u8],
    pub bytes: u64,
}

impl Text<'_> {
    pub fn is_cut(&self) -> bool {
        (self.head.len() as u64) < self.bytes
    }
}

/// A key, a tag or a timestamp: the first [`Word::MAX_BYTES`] of a string, held inline.
#[derive(Clone, Copy)]
pub struct Word {
    bytes: [u8; Word::MAX_BYTES],
    len: usize,
}

impl Word {
    /// Longer than any word that is looked for, so a word that was cut matches none of them.
    pub const MAX_BYTES: usize = 48;

    pub fn new(text: &[u8]) -> Word {
        let head = &text[..text.len().min(Word::MAX_BYTES)];
        let mut bytes = [0; Word::MAX_BYTES];
        bytes[..head.len()].copy_from_slice(head);
        Word { bytes, len: head.len() }
    }
}

impl Deref for Word {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

/// Each of the public readers skips a value that is not a string, and gives `None` for it.
impl Scanner<'_> {
    /// A string's length as decoded UTF-8.
    #[inline]
    pub fn text_bytes(&mut self) -> Result<Option<u64>> {
        self.at_string()?.then(|| self.measure_string()).transpose()
    }

    #[inline]
    pub fn word(&mut self) -> Result<Option<Word>> {
        let word = self.at_string()?.then(|| {
            self.window.advance(1);
            self.rest_of_word()
        });
        word.transpose()
    }

    /// A string's length and its first `limit` bytes, which may end inside a character.
    pub fn text(&mut self, limit: usize) -> Result<Option<Text<'_>>> {
        self.at_string()?.then(|| self.capture_string(limit)).transpose()
    }

    /// The last few bytes read, as they were written: the tail of a string that was not kept.
    pub fn raw_tail(&self) -> &[u8] {
        self.window.behind()
    }

    #[inline(always)]
    fn at_string(&mut self) -> Result<bool> {
        if self.peek()? == b'"' { Ok(true) } else { self.skip().map(|()| false) }
    }

    #[inline(always)]
    pub(super) fn measure_string(&mut self) -> Result<u64> {
        if self.watched.is_some() {
            return self.capture_string(0).map(|text| text.bytes);
        }
        self.window.advance(1);
        self.rest_of_string()
    }

    fn capture_string(&mut self, limit: usize) -> Result<Text<'_>> {
        self.window.advance(1);
        let needed = self.watched.map_or(limit, |(prefix, _)| limit.max(prefix.len()));
        let bytes = self.capture_rest(needed)?;
        if let Some((prefix, total)) = &mut self.watched
            && self.captured.starts_with(prefix)
        {
            *total += bytes;
        }
        self.captured.truncate(limit);
        Ok(Text { head: &self.captured, bytes })
    }

    /// The length of the open string, if it is short and has no escape. Most are.
    #[inline(always)]
    fn short_string(&self) -> Option<usize> {
        let block: &[u8; PROBE_BYTES] = self.window.block();
        let len = kernel::probe(block);
        (block.get(len) == Some(&b'"')).then_some(len)
    }

    #[inline(always)]
    pub(super) fn rest_of_word(&mut self) -> Result<Word> {
        let Some(len) = self.short_string() else {
            return self.capture_rest(Word::MAX_BYTES).map(|_| Word::new(&self.captured));
        };
        let word = Word { bytes: *self.window.block(), len };
        self.window.advance(len + 1);
        Ok(word)
    }

    #[inline(always)]
    pub(super) fn rest_of_string(&mut self) -> Result<u64> {
        let Some(len) = self.short_string() else { return self.rest_of_long_string() };
        self.window.advance(len + 1);
        Ok(len as u64)
    }

    fn rest_of_long_string(&mut self) -> Result<u64> {
        let mut bytes = 0;
        loop {
            let run = self.kernel.run(self.window.padded());
            self.window.advance(run.written);
            bytes += run.decoded as u64;
            while self.window.current() == b'\\' {
                bytes += self.escape()?.len_utf8() as u64;
            }
            if self.closes_string()? {
                return Ok(bytes);
            }
        }
    }

    /// Captures `limit` bytes of the open string or a little more, and gives its whole length.
    fn capture_rest(&mut self, limit: usize) -> Result<u64> {
        self.captured.clear();
        let uncaptured = loop {
            if self.captured.len() >= limit {
                break self.rest_of_long_string()?;
            }
            // A copy of fixed size, trimmed afterwards, needs no call to `memcpy`.
            let block = self.window.block();
            let plain = kernel::probe(block);
            self.captured.extend_from_slice(block);
            self.captured.truncate(self.captured.len() - PROBE_BYTES + plain);
            self.window.advance(plain);
            if self.window.current() == b'\\' {
                let character = self.escape()?;
                self.captured.extend(character.encode_utf8(&mut [0; 4]).bytes());
            } else if self.closes_string()? {
                break 0;
            }
        };
        Ok(self.captured.len() as u64 + uncaptured)
    }

    /// Consumes the closing quote if that is what stopped a run. Otherwise the string goes on.
    #[inline(always)]
    fn closes_string(&mut self) -> Result<bool> {
        match self.window.current() {
            b'"' => {
                self.window.advance(1);
                Ok(true)
            }
            b' '.. => Ok(false),
            _ if self.window.is_drained() => {
                if self.window.refill() {
                    Ok(false)
                } else {
                    Err(Fault::Unfinished)
                }
            }
            byte => Err(fault_in_string(byte)),
        }
    }

    /// Decodes the escape at the cursor, and notes how much shorter it could have been written.
    #[inline]
    fn escape(&mut self) -> Result<char> {
        self.window.advance(1);
        let character = match self.window.ahead(0).ok_or(Fault::Unfinished)? {
            b'u' => return self.unicode_escape(),
            b'"' => '"',
            b'\\' => '\\',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'/' => {
                self.slack += 1;
                '/'
            }
            byte => return Err(fault_in_string(byte)),
        };
        self.window.advance(1);
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Result<char> {
        self.window.advance(1);
        let unit = match self.code_unit(0) {
            Ok(unit) => unit,
            Err(valid_digits) => {
                self.window.advance(valid_digits);
                return Err(self.window.ahead(0).map_or(Fault::Unfinished, fault_in_string));
            }
        };
        self.window.advance(4);
        if let Some(character) = char::from_u32(unit.into()) {
            self.slack += 6 - shortest_spelling(character);
            return Ok(character);
        }
        if self.window.ahead(0) == Some(b'\\')
            && self.window.ahead(1) == Some(b'u')
            && let Ok(low) = self.code_unit(2)
            && let Some(Ok(character)) = char::decode_utf16([unit, low]).next()
        {
            self.window.advance(6);
            self.slack += 12 - shortest_spelling(character);
            return Ok(character);
        }
        // Half a surrogate pair has no spelling but its escape.
        Ok(char::REPLACEMENT_CHARACTER)
    }

    /// The four hex digits at `distance`, or how many of them there are.
    #[inline]
    fn code_unit(&mut self, distance: usize) -> std::result::Result<u16, usize> {
        (0..4).try_fold(0, |unit, index| {
            let digit =
                self.window.ahead(distance + index).and_then(|b| char::from(b).to_digit(16));
            Ok(unit << 4 | digit.ok_or(index)? as u16)
        })
    }
}

fn shortest_spelling(character: char) -> u64 {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => 2,
        ..' ' => 6,
        _ => character.len_utf8() as u64,
    }
}

fn fault_in_string(byte: u8) -> Fault {
    if matches!(byte, b'\n' | b'\r' | 0) { Fault::Torn } else { Fault::Malformed }
}
