//! Short strings, held without an allocation.

use std::ops::Deref;

/// The first [`ShortText::MAX_BYTES`] of a string, stored inline. It is used for keys, type tags
/// and timestamps.
#[derive(Clone, Copy)]
pub struct ShortText {
    bytes: [u8; ShortText::MAX_BYTES],
    len: u8,
}

impl ShortText {
    /// The most bytes that are kept. Every key or tag that the decoders look for is shorter, so a
    /// string that was cut cannot be mistaken for one of them.
    pub const MAX_BYTES: usize = 48;
    pub const EMPTY: ShortText = ShortText { bytes: [0; ShortText::MAX_BYTES], len: 0 };

    pub fn new(text: &[u8]) -> ShortText {
        let len = text.len().min(ShortText::MAX_BYTES);
        let mut short = ShortText { len: len as u8, ..ShortText::EMPTY };
        short.bytes[..len].copy_from_slice(&text[..len]);
        short
    }

    /// Returns the first `N` bytes of the storage. Any bytes beyond the text's length are
    /// arbitrary.
    #[inline(always)]
    pub fn padded<const N: usize>(&self) -> [u8; N] {
        const { assert!(N <= ShortText::MAX_BYTES) };
        self.bytes.as_chunks().0[0]
    }

    /// Makes a text from the first `len` bytes of `block`. The whole storage is always filled from
    /// `block`, because a copy of fixed size is faster than a copy of `len` bytes.
    #[inline(always)]
    pub(super) fn from_block(block: &[u8], len: usize) -> ShortText {
        ShortText { bytes: *block.first_chunk().expect("a block is longer"), len: len as u8 }
    }
}

impl PartialEq for ShortText {
    #[inline]
    fn eq(&self, other: &ShortText) -> bool {
        **self == **other
    }
}

impl Deref for ShortText {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }
}

/// A faster `match` on byte strings. Rust compiles an ordinary `match` to compare one byte at a
/// time, whereas the `==` used here compares eight or more.
macro_rules! match_bytes {
    (match $short:ident {
        $($($text:literal)|+ $(if $guard:expr)? => $arm:expr,)*
        _ => $otherwise:expr,
    }) => {
        match () {
            $(() if ($($short == $text)||+) $(&& $guard)? => $arm,)*
            () => $otherwise,
        }
    };
}

pub(crate) use match_bytes;
