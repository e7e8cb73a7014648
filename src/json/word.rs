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

    /// The word, or its head, and whatever fills the rest.
    #[inline(always)]
    pub fn padded<const N: usize>(&self) -> [u8; N] {
        const { assert!(N <= Word::MAX_BYTES) };
        self.bytes.as_chunks().0[0]
    }

    /// The first `len` bytes of `block`. Copying a fixed number of them is quicker than `len`.
    #[inline(always)]
    pub(super) fn from_block(block: &[u8], len: usize) -> Word {
        Word { bytes: *block.first_chunk().expect("a block is longer than a word"), len }
    }
}

impl PartialEq for Word {
    #[inline]
    fn eq(&self, other: &Word) -> bool {
        self.len == other.len && **self == **other
    }
}

impl Deref for Word {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

/// A `match` on byte strings that compares eight bytes at a time or more. Rust's own compares one.
macro_rules! by_word {
    (match $word:ident {
        $($($text:literal)|+ $(if $guard:expr)? => $arm:expr,)*
        _ => $otherwise:expr,
    }) => {
        match () {
            $(() if ($($word == $text)||+) $(&& $guard)? => $arm,)*
            () => $otherwise,
        }
    };
}

pub(crate) use by_word;
