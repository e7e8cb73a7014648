//! Sets of bytes and of words, built at compile time, and small helpers for byte strings.

/// A range of bytes in a text.
pub type Span = std::ops::Range<usize>;

/// A set of bytes, held as a table.
pub struct ByteSet([bool; 256]);

pub static BLANK: ByteSet = ByteSet::of(b" \t");
pub static LETTER: ByteSet = ByteSet::of(b"").with(b'a', b'z').with(b'A', b'Z');
pub static DIGIT: ByteSet = ByteSet::of(b"0123456789");
pub static IDENTIFIER: ByteSet = ByteSet::alphanumeric_and(b"_");
/// The bytes that make up a name such as `--db.api_key`. Most API tokens use only these too.
pub static NAME: ByteSet = ByteSet::alphanumeric_and(b"_-.");

impl ByteSet {
    pub const fn of(members: &[u8]) -> Self {
        let mut set = Self([false; 256]);
        let mut index = 0;
        while index < members.len() {
            set.0[members[index] as usize] = true;
            index += 1;
        }
        set
    }

    pub const fn alphanumeric_and(members: &[u8]) -> Self {
        Self::of(members).with(b'a', b'z').with(b'A', b'Z').with(b'0', b'9')
    }

    const fn with(mut self, mut first: u8, last: u8) -> Self {
        while first <= last {
            self.0[first as usize] = true;
            first += 1;
        }
        self
    }

    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }

    /// Returns the first position at or after `from` that holds no member, or else the end.
    pub fn skip(&self, text: &[u8], from: usize) -> usize {
        self.end_of_run(text, from, true)
    }

    /// Returns the first position at or after `from` that holds a member, or else the end.
    pub fn seek(&self, text: &[u8], from: usize) -> usize {
        self.end_of_run(text, from, false)
    }

    #[inline(always)]
    fn end_of_run(&self, text: &[u8], mut at: usize, of_members: bool) -> usize {
        // Taking four bytes at a time is faster, because the text's length is checked less often.
        while let Some(bytes) = tail(text, at).first_chunk::<4>() {
            if let Some(index) = bytes.iter().position(|&byte| self.has(byte) != of_members) {
                return at + index;
            }
            at += 4;
        }
        while at < text.len() && self.has(text[at]) == of_members {
            at += 1;
        }
        at
    }

    /// Reports whether every byte of `text` is a member.
    pub fn spans(&self, text: &[u8]) -> bool {
        self.skip(text, 0) == text.len()
    }

    /// Reports whether any byte of `text` is a member.
    pub fn is_in(&self, text: &[u8]) -> bool {
        self.seek(text, 0) < text.len()
    }

    /// Returns the first run of at least `min_len` bytes of this set, starting at or after `from`.
    ///
    /// The search tests `min_len` bytes backwards from their end, and on finding a byte that is not
    /// in the set it restarts just after that byte. So it skips most bytes of ordinary text.
    pub fn long_run(&self, text: &[u8], mut from: usize, min_len: usize) -> Option<Span> {
        loop {
            match text.get(from..from + min_len)?.iter().rposition(|&byte| !self.has(byte)) {
                Some(gap) => from += gap + 1,
                None => return Some(from..self.skip(text, from + min_len)),
            }
        }
    }

    /// Returns the members that `text` ends with.
    pub fn suffix<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[text.iter().rposition(|&byte| !self.has(byte)).map_or(0, |at| at + 1)..]
    }

    /// Returns the members that `text` starts with.
    pub fn prefix<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[..self.skip(text, 0)]
    }
}

/// A set of words that is built at compile time, and ignores ASCII case. It must have fewer than
/// `SLOTS` words.
pub struct Lexicon<const SLOTS: usize = 128> {
    words: &'static [u8],
    /// A hash table of each word's start and length. A word whose slot is taken uses the next one.
    slots: [(u16, u8); SLOTS],
}

impl<const SLOTS: usize> Lexicon<SLOTS> {
    /// Builds the set from words that are separated by single spaces.
    pub const fn of(words: &'static str) -> Self {
        let words = words.as_bytes();
        let mut slots = [(0, 0); SLOTS];
        let mut start = 0;
        let mut end = 0;
        let mut count = 0;
        while end < words.len() {
            end += 1;
            if end == words.len() || words[end] == b' ' {
                count += 1;
                assert!(count < SLOTS, "a search ends at an empty slot");
                let mut slot = Self::slot(words[start], words[end - 1], end - start);
                while slots[slot].1 != 0 {
                    slot = (slot + 1) % SLOTS;
                }
                slots[slot] = (start as u16, (end - start) as u8);
                start = end + 1;
            }
        }
        Self { words, slots }
    }

    #[inline]
    pub fn has(&self, word: &[u8]) -> bool {
        let slot = Self::slot_of(word);
        self.uses(slot) && self.has_from(slot, word)
    }

    /// Reports whether `slot` is occupied. If it is not, no word that hashes to it is in the set.
    pub const fn uses(&self, slot: usize) -> bool {
        self.slots[slot].1 != 0
    }

    /// Returns the slot at which the search for `word` starts.
    #[inline]
    pub fn slot_of(word: &[u8]) -> usize {
        Self::slot(byte_at(word, 0), byte_before(word, word.len()), word.len())
    }

    fn has_from(&self, mut slot: usize, word: &[u8]) -> bool {
        while let (start, len @ 1..) = self.slots[slot % SLOTS] {
            let listed = &self.words[start.into()..][..len.into()];
            let is_same = |(a, b): (&u8, &u8)| a == b || a.eq_ignore_ascii_case(b);
            if listed.len() == word.len() && listed.iter().zip(word).all(is_same) {
                return true;
            }
            slot += 1;
        }
        false
    }

    /// Hashes a word by its first byte, its last byte and its length. Only the low five bits of
    /// each byte are used, so that upper and lower case hash alike.
    const fn slot(first: u8, last: u8, len: usize) -> usize {
        (first as usize % 32 * 37 + last as usize % 32 * 5 + len * 27) % SLOTS
    }
}

/// Splits a list of words at its spaces.
pub fn listed(words: &[u8]) -> impl Iterator<Item = &[u8]> {
    words.split(|&byte| byte == b' ')
}

/// Reports whether the space-separated list `words` contains `word`, ignoring case. For a long
/// list, a [`Lexicon`] is faster.
pub fn is_listed(words: &[u8], word: &[u8]) -> bool {
    listed(words).any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Returns the byte at `at`, or 0 outside the text.
pub fn byte_at(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

pub fn byte_before(text: &[u8], at: usize) -> u8 {
    byte_at(text, at.wrapping_sub(1))
}

pub fn tail(text: &[u8], from: usize) -> &[u8] {
    text.get(from..).unwrap_or_default()
}

/// Returns the first position at or after `from` where `needle` starts.
pub fn search(text: &[u8], from: usize, needle: &[u8]) -> Option<usize> {
    let mut starts = memchr::memchr_iter(needle[0], tail(text, from)).map(|at| from + at);
    starts.find(|&at| text[at..].starts_with(needle))
}

/// Reports whether the byte at `at` is the letter of an escape that is spelled out in the text:
/// `\n`, `\r` or `\t`. Such a letter is not part of the word that follows it.
pub fn is_escape_letter(text: &[u8], at: usize) -> bool {
    byte_before(text, at) == b'\\' && matches!(byte_at(text, at), b'n' | b'r' | b't')
}

/// Counts the places where a capital follows a small letter, or a letter meets a digit. Ordinary
/// words have few of them, and random text has many.
pub fn flips(text: &[u8]) -> usize {
    let is_flip = |pair: &&[u8]| match (pair[0], pair[1]) {
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (b'0'..=b'9', other) | (other, b'0'..=b'9') => other.is_ascii_alphabetic(),
        _ => false,
    };
    text.windows(2).filter(is_flip).count()
}
