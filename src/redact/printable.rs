//! Defines [`Printable`], the only type of text that the output code accepts. Text from a trace
//! therefore cannot be printed without passing through the redactor.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::shell::bytes::ByteSet;

const INLINE_BYTES: usize = 46;
/// These bytes need no escape in JSON: printable ASCII, except for `"` and `\`.
pub static PLAIN: ByteSet = ByteSet::alphanumeric_and(b" !#$%&'()*+,-./:;<=>?@[]^_`{|}~");

/// Text that has been through the redactor, or that never came from a trace. It is cheap to clone.
#[derive(Clone)]
pub struct Printable(Text);

#[derive(Clone)]
enum Text {
    /// Short ASCII that needs no escaping in JSON, as most ids, names and times are.
    Plain(u8, [u8; INLINE_BYTES]),
    Shared(Arc<str>),
}

impl Printable {
    /// Wraps text that did not come from a trace: the user's own words, or this program's.
    pub fn trusted(text: &str) -> Printable {
        if text.len() <= INLINE_BYTES && PLAIN.spans(text.as_bytes()) {
            Printable::plain(text.as_bytes())
        } else {
            Printable(Text::Shared(text.into()))
        }
    }

    /// Wraps `text`, which must be ASCII that needs no escaping.
    #[inline]
    pub(super) fn plain(text: &[u8]) -> Printable {
        let mut bytes = [0; INLINE_BYTES];
        match bytes.get_mut(..text.len()) {
            Some(start) => start.copy_from_slice(text),
            None => return Printable(Text::Shared(String::from_utf8_lossy(text).into())),
        }
        Printable(Text::Plain(text.len() as u8, bytes))
    }

    /// Joins `parts` and cuts the result to `max_chars` characters. Returns `None` for no parts.
    pub fn join(parts: &[Printable], separator: &str, max_chars: usize) -> Option<Printable> {
        let whole = match parts {
            [] => return None,
            [only] if only.as_bytes().len() <= max_chars => return Some(only.clone()),
            _ => parts.iter().map(Printable::as_str).collect::<Vec<_>>().join(separator),
        };
        Some(super::shorten(whole.as_bytes(), false, max_chars))
    }

    pub fn split(&self, separator: &str) -> impl Iterator<Item = Printable> {
        self.as_str().split(separator).map(Printable::trusted)
    }

    pub fn as_str(&self) -> &str {
        match &self.0 {
            Text::Plain(..) => str::from_utf8(self.as_bytes()).unwrap_or_default(),
            Text::Shared(text) => text,
        }
    }

    /// Returns the text if it is already known to need no escape in JSON.
    #[inline]
    pub fn as_plain(&self) -> Option<&[u8]> {
        matches!(self.0, Text::Plain(..)).then(|| self.as_bytes())
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Text::Plain(len, bytes) => &bytes[..usize::from(*len)],
            Text::Shared(text) => text.as_bytes(),
        }
    }
}

impl Default for Printable {
    fn default() -> Printable {
        Printable::plain(b"")
    }
}

impl PartialEq for Printable {
    fn eq(&self, other: &Printable) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl Eq for Printable {}

impl Ord for Printable {
    fn cmp(&self, other: &Printable) -> Ordering {
        self.as_bytes().cmp(other.as_bytes())
    }
}

impl PartialOrd for Printable {
    fn partial_cmp(&self, other: &Printable) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Printable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.as_bytes());
    }
}

impl fmt::Display for Printable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

impl fmt::Debug for Printable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}
