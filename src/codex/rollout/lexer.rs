//! A lenient lexer for JSON and JavaScript, either of which may have been cut short.

use crate::codex::excerpt::MAX_EXCERPT_BYTES;
use crate::shell::bytes::ByteSet;

static NAME: ByteSet = ByteSet::alphanumeric_and(b"_$");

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

    #[inline]
    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let rest = self.0.trim_ascii_start();
            let past = |end: &[u8]| {
                memchr::memmem::find(rest, end).map_or(rest.len(), |at| at + end.len())
            };
            let (token, len) = match *rest {
                [] => return None,
                [b'/', b'/', ..] => (None, past(b"\n")),
                [b'/', b'*', ..] => (None, past(b"*/")),
                [quote @ (b'"' | b'\'' | b'`'), ref inside @ ..] => {
                    match end_of_text(inside, quote).map(|end| (end, inside[end])) {
                        // Only a template spans lines, so this quote is part of a regular expression.
                        Some((_, b'\n')) => (None, 1),
                        Some((end, _)) => {
                            (Some(Token::Text { written: &inside[..end], closed: true }), end + 2)
                        }
                        None => (Some(Token::Text { written: inside, closed: false }), rest.len()),
                    }
                }
                [symbol, ..] => match NAME.skip(rest, 0) {
                    0 => (Some(Token::Symbol(symbol)), 1),
                    len => (Some(Token::Name(&rest[..len])), len),
                },
            };
            self.0 = &rest[len..];
            if token.is_some() {
                return token;
            }
        }
    }
}

/// Returns the position of the closing quote, or of a line end that shows this is not a string.
fn end_of_text(inside: &[u8], quote: u8) -> Option<usize> {
    let line_end = if quote == b'`' { quote } else { b'\n' };
    memchr::memchr2_iter(quote, line_end, inside).find(|&at| {
        let backslashes = inside[..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
        backslashes == 0 || (backslashes % 2 == 0 && inside[at] == quote)
    })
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

/// Returns the character of a `\xNN`, a `\u{N}`, or one or two `\uNNNN`, and the escape's length.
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
