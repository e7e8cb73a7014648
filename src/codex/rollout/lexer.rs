//! A lenient lexer for JSON and JavaScript, either of which may have been cut short.

use crate::codex::excerpt::MAX_EXCERPT_BYTES;
use crate::shell::bytes::{ByteSet, search};

static NAME: ByteSet = ByteSet::alphanumeric_and(b"_$");
static SPECIAL_IN_TEXT: ByteSet = ByteSet::of(b"\"'`\\\n");

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Name(&'a [u8]),
    /// The inside of a string literal, still escaped.
    Text {
        written: &'a [u8],
        closed: bool,
    },
    Symbol(u8),
}

#[derive(Clone)]
pub struct Lexer<'a>(pub &'a [u8]);

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let rest = self.0;
            let (token, len) = match *rest.first()? {
                ..=b' ' => (None, 1),
                b'/' if matches!(rest[1..], [b'/' | b'*', ..]) => (None, comment_len(rest)),
                b'"' | b'\'' | b'`' => text(rest),
                symbol if !NAME.has(symbol) => (Some(Token::Symbol(symbol)), 1),
                _ => {
                    let name = NAME.prefix(rest);
                    (Some(Token::Name(name)), name.len())
                }
            };
            self.0 = &rest[len..];
            if token.is_some() {
                return token;
            }
        }
    }
}

#[cold]
fn comment_len(comment: &[u8]) -> usize {
    let end: &[u8] = if comment.starts_with(b"//") { b"\n" } else { b"*/" };
    search(comment, 0, end).map_or(comment.len(), |at| at + end.len())
}

/// Reads the string literal at the start of `rest`. Returns its token and the number of bytes
/// consumed.
fn text(rest: &[u8]) -> (Option<Token<'_>>, usize) {
    let quote = rest[0];
    let mut at = 1;
    loop {
        at = SPECIAL_IN_TEXT.seek(rest, at);
        match rest.get(at) {
            None => return (Some(Token::Text { written: &rest[1..], closed: false }), rest.len()),
            Some(b'\\') => at += 2,
            Some(&byte) if byte == quote => {
                return (Some(Token::Text { written: &rest[1..at], closed: true }), at + 1);
            }
            // Only a backtick string can span lines. So the opening quote did not start a string
            // (it is probably inside a regular expression), and is skipped.
            Some(b'\n') if quote != b'`' => return (None, 1),
            Some(_) => at += 1,
        }
    }
}

/// Decodes a string literal, up to a little over [`MAX_EXCERPT_BYTES`].
pub fn unescape(mut written: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(written.len().min(MAX_EXCERPT_BYTES));
    while text.len() <= MAX_EXCERPT_BYTES {
        let (plain, rest) =
            written.split_at(memchr::memchr(b'\\', written).unwrap_or(written.len()));
        text.extend_from_slice(plain);
        let [_, letter, ..] = *rest else { break };
        if let Some((character, len)) = numeric_escape(rest) {
            text.extend(character.encode_utf8(&mut [0; 4]).bytes());
            written = &rest[len..];
            continue;
        }
        text.push(match letter {
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'b' | b'f' | b'v' => b' ',
            other => other,
        });
        written = &rest[2..];
    }
    text
}

/// Decodes a `\xNN`, a `\u{N}`, a `\uNNNN` or a surrogate pair. Returns the character and the
/// length of the escape.
fn numeric_escape(escape: &[u8]) -> Option<(char, usize)> {
    let hex = |digits: &[u8]| u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    match escape[1..] {
        [b'x', ..] => Some((char::from_u32(hex(escape.get(2..4)?)?)?, 4)),
        [b'u', b'{', ..] => {
            let end = escape.iter().take(10).position(|&byte| byte == b'}')?;
            Some((char::from_u32(hex(&escape[3..end])?)?, end + 1))
        }
        [b'u', ..] => {
            let units = escape
                .chunks_exact(6)
                .map_while(|unit| Some(hex(unit.strip_prefix(b"\\u")?)? as u16));
            let character =
                char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
            Some((character, 6 * character.len_utf16()))
        }
        _ => None,
    }
}
