//! Short strings, held without an allocation.

use std::ops::Deref;

/// A key, a tag or a timestamp: the first [`Word::MAX_BYTES`] of a string.
#[derive(Clone, Copy)]
pub struct Word {
    bytes: [u8; Word::MAX_BYTES],
    len: usize,
}

impl Word {
    /// Longer than any word that is looked for, so a word that was cut matches none of them.
    pub const MAX_BYTES: usize = 48;
    pub const EMPTY: Word = Word { bytes: [0; Word::MAX_BYTES], len: 0 };

    pub fn new(text: &[u8]) -> Word {
        let mut word = Word { len: text.len().min(Word::MAX_BYTES), ..Word::EMPTY };
        word.bytes[..word.len].copy_from_slice(&text[..word.len]);
        word
    }

    /// The first `len` bytes of `block`. Copying a fixed number of them is quicker than `len`.
    #[inline(always)]
    pub(super) fn from_block(block: &[u8], len: usize) -> Word {
        Word { bytes: *block.first_chunk().expect("a block is longer than a word"), len }
    }
}

impl Deref for Word {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}
