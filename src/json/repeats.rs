//! Remembers objects and arrays that have been checked. Codex repeats its settings and its rate
//! limits all through a file, and comparing is many times quicker than parsing.

use super::window::Block;

const SLOTS: usize = 32;
/// Only values of these lengths are kept. A shorter value is quick to parse, and a longer one is
/// mostly text.
const LENGTHS: std::ops::Range<usize> = 96..2048;

/// A hash table, by a value's first 16 bytes. Each slot holds the latest value that fell in it.
#[derive(Default)]
pub struct Repeats([Vec<u8>; SLOTS]);

impl Repeats {
    /// Remembers `valid`, which must be valid and compact JSON.
    #[inline]
    pub fn note(&mut self, valid: &[u8]) {
        // A repeat may differ in its digits, but the digits of a `\u` escape decide its decoded
        // length. So a value with an escape is not kept.
        if LENGTHS.contains(&valid.len())
            && let Some(block) = valid.first_chunk()
            && memchr::memchr(b'\\', valid).is_none()
        {
            valid.clone_into(&mut self.0[slot(block)]);
        }
    }

    /// Returns the length of the value that `text` starts with, if it repeats a known one.
    #[inline]
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let block = text.first_chunk()?;
        let known = &self.0[slot(block)];
        let text = text.get(..known.len()).filter(|_| known.starts_with(&block[..16]))?;
        (text == known || differs_only_in_later_digits(known, text)).then_some(known.len())
    }
}

fn slot(block: &Block) -> usize {
    let [first, second] = [0, 1].map(|index| u64::from_le_bytes(block.as_chunks().0[index]));
    ((first ^ second).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOTS.ilog2())) as usize
}

/// Reports whether the texts differ only in digits that follow another digit, which cannot make
/// valid JSON invalid. A number's first digit could, by becoming a leading zero.
fn differs_only_in_later_digits(known: &[u8], text: &[u8]) -> bool {
    let may_vary = |bytes: [&u8; 3]| bytes.iter().fold(true, |all, it| all & it.is_ascii_digit());
    let pairs = known[1..].iter().zip(&text[1..]).zip(known);
    // Unlike `all`, `fold` has no early exit, so the compiler can vectorise it.
    pairs.fold(true, |so_far, ((a, b), before)| so_far & ((a == b) | may_vary([before, a, b])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_that_keeps_a_value_valid_is_a_repeat() {
        let value = |last: &str| format!(r#"{{"padding":"{}","last":{last}}}"#, "x".repeat(100));
        let mut repeats = Repeats::default();
        repeats.note(value("120").as_bytes());
        let find = |text: String| repeats.find(text.as_bytes());
        for like in ["120", "199"] {
            assert_eq!(find(value(like) + ",1"), Some(value(like).len()));
        }
        for unlike in ["020", "12", "1200", "12x", "1,0"] {
            assert_eq!(find(value(unlike) + ",1"), None);
        }
        assert_eq!(find(value("120").replace('}', "")), None);
    }
}
