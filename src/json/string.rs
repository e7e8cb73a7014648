//! Measures strings as they pass, and keeps them only up to a limit that the caller names.

use super::escape::fault_in_string;
use super::kernel::{self, STEP_BYTES};
use super::{Fault, Result, Scanner, ShortText};

/// The most bytes of one string that are kept, whatever limit the caller asks for.
const MAX_CAPTURE_BYTES: usize = 64 * 1024;

/// The start of a string (`head`) and the length of the whole string (`bytes`), after decoding.
#[derive(Clone, Copy, Default)]
pub struct Text<'a> {
    pub head: &'a [u8],
    pub bytes: u64,
}

impl Text<'_> {
    pub fn is_cut(&self) -> bool {
        (self.head.len() as u64) < self.bytes
    }
}

/// Each of the public readers skips a value that is not a string, and returns `None` for it.
impl Scanner<'_> {
    /// Returns a string's length as decoded UTF-8.
    #[inline]
    pub fn text_bytes(&mut self) -> Result<Option<u64>> {
        self.at_string()?.then(|| self.measure_string()).transpose()
    }

    pub fn short_text(&mut self) -> Result<Option<ShortText>> {
        self.quick_short_text().map_or_else(|| self.any_short_text(), |short| Ok(Some(short)))
    }

    /// Works like [`Self::short_text`], but writes in place, which is quicker on the hottest paths.
    #[inline(always)]
    pub fn short_text_into(&mut self, slot: &mut Option<ShortText>) -> Result<()> {
        match self.quick_short_text() {
            Some(short) => *slot = Some(short),
            None => *slot = self.any_short_text()?,
        }
        Ok(())
    }

    /// Reads the next value if it is a short string with no escape, and leaves any other unread.
    #[inline(always)]
    pub fn quick_short_text(&mut self) -> Option<ShortText> {
        let len = self.short_string().filter(|_| !self.may_be_watched())?;
        let short = ShortText::from_block(&self.window.block()[1..], len);
        self.window.advance(len + 2);
        Some(short)
    }

    /// Returns a string's length and its first `limit` bytes, which may end inside a character.
    #[inline]
    pub fn text(&mut self, limit: usize) -> Result<Option<Text<'_>>> {
        self.at_string()?.then(|| self.capture_string(limit)).transpose()
    }

    /// Returns the last few bytes that were consumed, with their escapes undecoded. A caller can
    /// use them to see how a string ended when only its start was captured.
    pub fn raw_tail(&self) -> &[u8] {
        self.window.behind()
    }

    /// Returns the length of the string at the cursor if, like most, it is short and has no escape.
    #[inline(always)]
    fn short_string(&self) -> Option<usize> {
        let block = self.window.block();
        let len = (block[0] == b'"').then(|| kernel::probe(&block[1..]))?;
        (block[1 + len] == b'"').then_some(len)
    }

    /// Reports whether the string at the cursor could start with the prefix given to
    /// `Stream::watch`. Only the first byte is checked, and an escape or the end of the buffer
    /// counts as a match.
    #[inline(always)]
    fn may_be_watched(&self) -> bool {
        let first = self.window.block()[1];
        self.watched
            .is_some_and(|(prefix, _)| prefix.starts_with(&[first]) || matches!(first, b'\\' | 0))
    }

    #[inline(always)]
    fn at_string(&mut self) -> Result<bool> {
        if self.peek()? == b'"' { Ok(true) } else { self.skip().map(|()| false) }
    }

    #[inline(never)]
    fn any_short_text(&mut self) -> Result<Option<ShortText>> {
        Ok(self.text(ShortText::MAX_BYTES)?.map(|text| ShortText::new(text.head)))
    }

    #[inline(always)]
    pub(super) fn measure_string(&mut self) -> Result<u64> {
        if self.may_be_watched() {
            return self.capture_string(0).map(|text| text.bytes);
        }
        if let Some(len) = self.short_string() {
            self.window.advance(len + 2);
            return Ok(len as u64);
        }
        self.window.advance(1);
        self.rest_of_string()
    }

    #[inline(never)]
    fn capture_string(&mut self, limit: usize) -> Result<Text<'_>> {
        let watched = self.watched.filter(|_| self.may_be_watched());
        let needed = watched.map_or(limit, |(prefix, _)| limit.max(prefix.len()));
        self.window.advance(1);
        let (captured, bytes) = self.capture_rest(needed)?;
        let head = &self.capture[..captured];
        if let Some((prefix, total)) = &mut self.watched
            && head.starts_with(prefix)
        {
            *total += bytes;
        }
        Ok(Text { head: &head[..captured.min(limit)], bytes })
    }

    pub(super) fn rest_of_key(&mut self) -> Result<ShortText> {
        self.capture_rest(ShortText::MAX_BYTES)
            .map(|(len, _)| ShortText::from_block(&self.capture, len))
    }

    /// Measures the string whose opening quote has been consumed.
    #[inline(never)]
    pub(super) fn rest_of_string(&mut self) -> Result<u64> {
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

    /// Decodes up to `limit` bytes of the string whose opening quote has been consumed, and skips
    /// the rest. Returns the number of bytes captured, and the decoded length of the whole string.
    #[inline(always)]
    fn capture_rest(&mut self, limit: usize) -> Result<(usize, u64)> {
        let limit = limit.min(MAX_CAPTURE_BYTES);
        if self.capture.len() < limit + STEP_BYTES {
            self.capture.resize(limit + STEP_BYTES, 0);
        }
        let mut len = 0;
        while len < limit {
            let room = &mut self.capture[len..limit - 1 + STEP_BYTES];
            let run = self.kernel.decode(self.window.padded(), room);
            self.window.advance(run.written);
            len += run.decoded;
            if self.window.current() == b'\\' {
                let character = self.escape()?;
                len += character.encode_utf8(&mut self.capture[len..]).len();
            } else if self.closes_string()? {
                return Ok((len.min(limit), len as u64));
            }
        }
        Ok((limit, len as u64 + self.rest_of_string()?))
    }

    /// Handles the byte at which the kernel stopped. Returns true after consuming a closing quote,
    /// and false if the string continues. The buffer is refilled if it has run out.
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
}
