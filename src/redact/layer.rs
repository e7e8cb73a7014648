//! A text with some levels of quoting taken off, and what is known of who reads it.

use crate::shell::ShellWord;
use crate::shell::bytes::{IDENTIFIER, Span, flips, is_listed, search};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A shell reads it.
    Script,
    /// A program in another language, as given to `python -c`.
    Code,
    /// What `rg` or the like looks for.
    Pattern,
    /// A search query, or an argument of an everyday program: a commit message, a test's name.
    Prose,
    /// Anything else: a header, JSON, a connection string.
    Data,
}

#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub text: &'a [u8],
    pub kind: Kind,
    /// Whether `$NAME` is a variable here.
    pub expands: bool,
    /// Whether the last command may feed one that is out of sight.
    pub is_open_ended: bool,
}

impl Layer<'_> {
    pub fn is_script(&self) -> bool {
        self.kind == Kind::Script
    }

    /// Where `word` lies from its byte `from` on, unless that part is empty or only a reference.
    pub fn value_in(&self, word: &ShellWord, from: usize) -> Option<Span> {
        let value = word.text.get(from..).filter(|value| !value.is_empty())?;
        let is_reference = self.expands_in(word) && is_reference(value);
        (!is_reference).then(|| word.source_of(from..word.text.len()))
    }

    /// Quotes only stop expansion if it is a shell that reads them.
    pub fn expands_in(&self, word: &ShellWord) -> bool {
        self.expands && !(self.is_script() && word.has_literal_dollar)
    }
}

/// Whether `value` is made of variables alone, or is a path below one.
pub fn is_reference(mut value: &[u8]) -> bool {
    while let Some(len) = variable_len(value) {
        value = match &value[len..] {
            [] | b"\\n" | [b'/', ..] => return true,
            [b':' | b'.' | b'-' | b' ', rest @ ..] => rest,
            rest => rest,
        };
    }
    false
}

fn variable_len(text: &[u8]) -> Option<usize> {
    let closed_by = |closer: &[u8]| search(text, 1, closer).map(|at| at + closer.len());
    let (start, len) = match text {
        [b'$', b'?' | b'@' | b'*', ..] => return Some(2),
        [b'$', b'{', b'{', ..] => return closed_by(b"}}"),
        [b'$', b'{', ..] => (2, closed_by(b"}")?),
        [b'%', ..] => (1, closed_by(b"%")?),
        [b'$', _, _, _, b':', ..] if is_listed(b"env", &text[1..4]) => {
            (5, IDENTIFIER.skip(text, 5))
        }
        [b'$', ..] => (1, IDENTIFIER.skip(text, 1)),
        _ => return None,
    };
    let name = IDENTIFIER.prefix(&text[start..]);
    let has_no_default =
        matches!(text[start + name.len()..len], [] | [_] | [b':', b'-', b'}'] | [b':', b'?', ..]);
    // `$ecr3tW0rd` is more likely a password that its author forgot to quote.
    let is_random = flips(name) > 2 && name.iter().any(u8::is_ascii_lowercase);
    (!name.is_empty() && has_no_default && !is_random).then_some(len)
}
