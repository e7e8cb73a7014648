//! Keeps a copy of the raw bytes that the scanner consumes, so that a whole record can be handed to
//! another parser afterwards.

use super::Scanner;

#[derive(Default)]
pub struct RecordCopy {
    /// The stream offset of the first byte that has not been copied yet. It is `None` if no copy is
    /// wanted, or if the copy outgrew `limit`.
    next: Option<u64>,
    limit: usize,
    bytes: Vec<u8>,
}

impl RecordCopy {
    /// Appends the part of `consumed` that has not been copied yet. `end` is the stream offset at
    /// which `consumed` ends. The window calls this just before it overwrites its buffer, so a
    /// record that lies within one read is copied only if [`Scanner::take_copy`] asks for it.
    pub fn save(&mut self, consumed: &[u8], end: u64) {
        let Some(next) = self.next else { return };
        let count = end.saturating_sub(next) as usize;
        let fits = count <= consumed.len() && self.bytes.len() + count <= self.limit;
        if fits {
            self.bytes.extend_from_slice(&consumed[consumed.len() - count..]);
        }
        self.next = fits.then_some(end.max(next));
    }
}

impl Scanner<'_> {
    /// Starts a copy at the cursor. The copy is given up if it grows past `limit` bytes.
    #[inline(always)]
    pub fn start_copy(&mut self, limit: usize) {
        self.window.copy.next = Some(self.window.offset());
        self.window.copy.limit = limit;
        self.window.copy.bytes.clear();
    }

    pub fn set_copy_limit(&mut self, limit: usize) {
        self.window.copy.limit = limit;
    }

    #[inline(always)]
    pub fn stop_copy(&mut self) {
        self.window.copy.next = None;
    }

    /// Returns the bytes from the start of the copy to the cursor, unless the copy was given up.
    pub fn take_copy(&mut self) -> Option<Vec<u8>> {
        self.window.save_copy();
        let copy = std::mem::take(&mut self.window.copy);
        copy.next.map(|_| copy.bytes)
    }
}
