//! Remembers objects and arrays that have been checked. Codex repeats its settings all through a
//! file, and comparing is many times quicker than parsing.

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
        if LENGTHS.contains(&valid.len())
            && let Some(block) = valid.first_chunk()
        {
            valid.clone_into(&mut self.0[slot(block)]);
        }
    }

    /// Returns the length of the value that `text` starts with, if it repeats a known one.
    #[inline]
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let known = &self.0[slot(text.first_chunk()?)];
        (!known.is_empty() && text.starts_with(known)).then_some(known.len())
    }
}

fn slot(block: &Block) -> usize {
    let [first, second] = [0, 1].map(|index| u64::from_le_bytes(block.as_chunks().0[index]));
    ((first ^ second).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOTS.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_bytes_are_a_repeat() {
        let value = |last: &str| format!(r#"{{"padding":"{}","last":{last}}}"#, "x".repeat(100));
        let mut repeats = Repeats::default();
        repeats.note(value("120").as_bytes());
        let find = |text: String| repeats.find(text.as_bytes());
        assert_eq!(find(value("120") + ",1"), Some(value("120").len()));
        for unlike in ["020", "12", "1200", "12x", "1,0"] {
            assert_eq!(find(value(unlike) + ",1"), None);
        }
        assert_eq!(find(value("120").replace('}', "")), None);
    }
}
