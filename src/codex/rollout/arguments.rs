//! Finding the command in a tool call's arguments, which are JSON or, in code mode, JavaScript.
//!
//! One lenient lexer serves both, since either may have been cut short.

use crate::codex::Subject;
use crate::codex::item::MAX_SUBJECT_BYTES;
use crate::json::{Result, Scanner};
use crate::redact::Unredacted;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Name(&'a [u8]),
    /// The inside of a string literal, still escaped.
    Text {
        written: &'a [u8],
        closed: bool,
    },
    Symbol(u8),
}

#[derive(Clone)]
struct Lexer<'a>(&'a [u8]);

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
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
                    let end = closing_quote(inside, quote);
                    let written = &inside[..end.unwrap_or(inside.len())];
                    let len = end.map_or(rest.len(), |end| end + 2);
                    (Some(Token::Text { written, closed: end.is_some() }), len)
                }
                [symbol, ..] => match rest.iter().take_while(is_name).count() {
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

fn closing_quote(inside: &[u8], quote: u8) -> Option<usize> {
    let backslashes_before =
        |at: usize| inside[..at].iter().rev().take_while(|&&b| b == b'\\').count();
    memchr::memchr_iter(quote, inside).find(|&at| backslashes_before(at) % 2 == 0)
}

/// The first tool that a script calls, and the script from that call's arguments on.
pub fn first_tool(script: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut lexer = Lexer(script);
    lexer.find(|&token| token == Token::Name(b"tools"))?;
    let name = match (lexer.next()?, lexer.next()?) {
        (Token::Symbol(b'.'), Token::Name(name)) => name,
        (Token::Symbol(b'['), Token::Text { written, .. }) => written,
        _ => return None,
    };
    lexer.find(|&token| token == Token::Symbol(b'('));
    Some((name, lexer.0))
}

/// The `cmd` or `command` of the object at the start of `arguments`.
pub fn command(arguments: &[u8], script: &[u8]) -> Option<Subject> {
    let mut lexer = Lexer(arguments);
    let mut previous = lexer.next().filter(|&token| token == Token::Symbol(b'{'))?;
    let mut depth = 1;
    while depth > 0 {
        let token = lexer.next()?;
        match token {
            Token::Symbol(b'{' | b'[' | b'(') => depth += 1,
            Token::Symbol(b'}' | b']' | b')') => depth -= 1,
            Token::Name(key @ (b"cmd" | b"command"))
            | Token::Text { written: key @ (b"cmd" | b"command"), .. }
                if depth == 1 && matches!(previous, Token::Symbol(b'{' | b',')) =>
            {
                return match (lexer.next()?, lexer.clone().next()) {
                    (Token::Symbol(b':'), Some(Token::Name(name))) => variable(name, script),
                    (Token::Symbol(b':'), _) => literal(lexer),
                    _ => variable(key, script),
                };
            }
            _ => {}
        }
        previous = token;
    }
    None
}

/// The number after the first `session_id` key.
pub fn session(source: &[u8]) -> Option<u64> {
    let mut lexer = Lexer(source);
    lexer.find(|token| {
        matches!(token, Token::Name(b"session_id") | Token::Text { written: b"session_id", .. })
    })?;
    match (lexer.next()?, lexer.next()?) {
        (Token::Symbol(b':'), Token::Name(digits)) => str::from_utf8(digits).ok()?.parse().ok(),
        _ => None,
    }
}

/// The literal that `script` first assigns to `name`.
fn variable(name: &[u8], script: &[u8]) -> Option<Subject> {
    let mut lexer = Lexer(script);
    loop {
        lexer.find(|&token| token == Token::Name(name))?;
        if lexer.next()? == Token::Symbol(b'=') {
            return literal(lexer);
        }
    }
}

/// A string, or an array of them. Whatever is computed from it afterwards counts as cut off.
fn literal(mut lexer: Lexer) -> Option<Subject> {
    match lexer.next()? {
        Token::Text { written, closed } => {
            let mut script = unescape(written);
            let cut = !closed
                || script.len() > MAX_SUBJECT_BYTES
                || lexer.next() == Some(Token::Symbol(b'+'));
            script.truncate(MAX_SUBJECT_BYTES);
            Some(Subject { text: Unredacted::Script(script), cut })
        }
        Token::Symbol(b'[') => {
            let mut argv = Argv::default();
            loop {
                match lexer.next() {
                    Some(Token::Text { written, .. }) => argv.push(unescape(written)),
                    Some(Token::Symbol(b',')) => {}
                    end => {
                        argv.cut |= end != Some(Token::Symbol(b']'));
                        return argv.into_subject();
                    }
                }
            }
        }
        _ => None,
    }
}

/// Decodes a string literal, up to a little over [`MAX_SUBJECT_BYTES`].
fn unescape(mut written: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(written.len().min(MAX_SUBJECT_BYTES));
    while text.len() <= MAX_SUBJECT_BYTES {
        let (plain, rest) =
            written.split_at(memchr::memchr(b'\\', written).unwrap_or(written.len()));
        text.extend_from_slice(plain);
        let [_, letter, ..] = *rest else { break };
        let units: Vec<u16> = rest.chunks_exact(6).map_while(code_unit).collect();
        if units.is_empty() {
            text.push(match letter {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                b'b' | b'f' => b' ',
                other => other,
            });
        }
        text.extend(String::from_utf16_lossy(&units).bytes());
        written = &rest[(6 * units.len()).max(2)..];
    }
    text
}

fn code_unit(escape: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(escape.strip_prefix(b"\\u")?).ok()?, 16).ok()
}

/// The words of a command, up to [`MAX_SUBJECT_BYTES`] in all.
#[derive(Default)]
pub struct Argv {
    words: Vec<Vec<u8>>,
    bytes: usize,
    cut: bool,
}

impl Argv {
    pub fn read(json: &mut Scanner) -> Result<Option<Subject>> {
        let mut argv = Argv::default();
        let mut elements = json.array();
        while elements.next(json)? {
            if let Some(word) = json.text(MAX_SUBJECT_BYTES + 1)? {
                argv.push(word.head.to_vec());
            }
        }
        Ok(argv.into_subject())
    }

    fn push(&mut self, mut word: Vec<u8>) {
        let room = MAX_SUBJECT_BYTES.saturating_sub(self.bytes);
        self.cut |= word.len() > room || room == 0;
        if room > 0 {
            word.truncate(room);
            self.bytes += word.len() + 1;
            self.words.push(word);
        }
    }

    fn into_subject(self) -> Option<Subject> {
        let Argv { words, cut, .. } = self;
        (!words.is_empty()).then_some(Subject { text: Unredacted::Argv(words), cut })
    }
}
