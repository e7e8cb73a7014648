//! Objects and arrays that have been checked before. Codex repeats its settings and its rate limits
//! all through a file, and comparing is many times quicker than parsing.

use super::window::Block;

const SLOTS: usize = 32;
/// A shorter one is as quickly parsed, and a longer one is mostly text.
const LENGTHS: std::ops::Range<usize> = 96..2048;

/// The latest of each beginning.
#[derive(Default)]
pub struct Repeats([Vec<u8>; SLOTS]);

impl Repeats {
    /// Keeps `valid`, which is compact JSON.
    #[inline]
    pub fn note(&mut self, valid: &[u8]) {
        // The digits of an escape decide its length, so those could not vary.
        if LENGTHS.contains(&valid.len())
            && let Some(block) = valid.first_chunk()
            && memchr::memchr(b'\\', valid).is_none()
        {
            valid.clone_into(&mut self.0[slot(block)]);
        }
    }

    /// The length of the value that `text` starts with, if it is like a known one.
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

/// After a digit, any digit is as valid as another. The first could become a leading zero.
fn differs_only_in_later_digits(known: &[u8], text: &[u8]) -> bool {
    let may_vary = |bytes: [&u8; 3]| bytes.iter().fold(true, |all, it| all & it.is_ascii_digit());
    let pairs = known[1..].iter().zip(&text[1..]).zip(known);
    // Not `all`: a loop with no early exit is vectorised.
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
