//! Telling a record that goes on in the next line from a torn one with another after it.
//!
//! Both can be valid JSON for a long way, so this goes by how the next line starts.

use super::ShortText;
use super::window::Window;

/// White space that may stand between a pretty-printed record's brace and its first key.
const MAX_INDENT: usize = 64;

pub struct OpenRecord {
    pub first_key: Option<ShortText>,
    /// Of its opening brace.
    pub column: u64,
    /// One of its lines has started to the right of that.
    pub is_indented: bool,
    record_starts: &'static [&'static [u8]],
}

impl OpenRecord {
    pub fn new(record_starts: &'static [&'static [u8]]) -> OpenRecord {
        OpenRecord { first_key: None, column: 0, is_indented: false, record_starts }
    }

    /// Whether the line whose first token is at the cursor, in `column`, starts another record.
    pub fn is_torn_at(&mut self, window: &mut Window, column: u64) -> bool {
        self.is_indented |= column > self.column;
        if window.current() != b'{' || column > self.column {
            return false;
        }
        let is_space = |byte: u8| byte.is_ascii_whitespace();
        let key_at = match (self.is_indented, column) {
            (true, _) => {
                1 + (1..=MAX_INDENT)
                    .take_while(|&at| window.ahead(at).is_some_and(is_space))
                    .count()
            }
            (false, 0) => 1,
            (false, _) => return false,
        };
        let quoted = |key: &ShortText| [b"\"", &key[..], b"\""].concat();
        self.first_key.is_some_and(|key| window.has_at(key_at, &quoted(&key)))
            || self.record_starts.iter().any(|start| window.has_at(0, start))
    }
}
