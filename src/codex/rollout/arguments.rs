//! Finding the command in a tool call's arguments, which are JSON or, in code mode, JavaScript.

use super::lexer::{Lexer, Token, unescape};
use crate::codex::Subject;
use crate::codex::item::MAX_SUBJECT_BYTES;
use crate::json::{Result, Scanner};
use crate::redact::Unredacted;

/// What joins the lines of a command is short, as `" && "` is.
const MAX_SEPARATOR_BYTES: usize = 16;

/// The first tool that a script calls, and the script from that call's arguments on.
pub fn first_tool(script: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut lexer = Lexer(script);
    let name = loop {
        lexer.find(|&token| token == Token::Name(b"tools"))?;
        let mut after = lexer.clone();
        if let (Token::Symbol(b'.'), Token::Name(name))
        | (Token::Symbol(b'['), Token::Text { written: name, .. }) =
            (after.next()?, after.next()?)
        {
            break name;
        }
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
                return if lexer.next()? == Token::Symbol(b':') {
                    value(lexer, script)
                } else {
                    variable(key, script)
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

/// A literal, or a variable that is used as it is. Any other expression may only mention data.
fn value(lexer: Lexer, script: &[u8]) -> Option<Subject> {
    let mut ahead = lexer.clone();
    match (ahead.next()?, ahead.next()) {
        (Token::Name(name), Some(Token::Symbol(b',' | b'}'))) => variable(name, script),
        _ => literal(lexer),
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

/// A string, an array of words, or an array that is joined into a string.
fn literal(mut lexer: Lexer) -> Option<Subject> {
    let mut argv = match lexer.next()? {
        Token::Text { written, closed } => return script(unescape(written), !closed, lexer),
        Token::Symbol(b'[') => Argv::default(),
        _ => return None,
    };
    loop {
        match lexer.next() {
            Some(Token::Text { written, .. }) => argv.push(unescape(written)),
            Some(Token::Symbol(b',')) => {}
            Some(Token::Symbol(b']')) => break,
            // Out of view, it may be joined, unless it starts as a command's words do.
            None if argv.words.first().is_some_and(|program| !program.contains(&b' ')) => {
                return Argv { cut: true, ..argv }.into_subject();
            }
            // What becomes of an array that is computed cannot be told.
            _ => return None,
        }
    }
    match [(); 5].map(|()| lexer.next()) {
        [
            Some(Token::Symbol(b'.')),
            Some(Token::Name(b"join")),
            _,
            Some(Token::Text { written, .. }),
            _,
        ] => {
            let separator =
                Some(unescape(written)).filter(|text| text.len() <= MAX_SEPARATOR_BYTES)?;
            script(argv.words.join(&separator[..]), argv.cut, lexer)
        }
        [Some(Token::Symbol(b'.')), ..] => None,
        _ => argv.into_subject(),
    }
}

/// `text` as a command, if nothing in what follows it, `rest`, makes it mere data.
fn script(mut text: Vec<u8>, is_cut: bool, mut rest: Lexer) -> Option<Subject> {
    let is_continued = match (rest.next(), rest.next()) {
        (Some(Token::Symbol(b'.')), method) if method != Some(Token::Name(b"trim")) => return None,
        (next, _) => next == Some(Token::Symbol(b'+')),
    };
    let cut = is_cut || is_continued || text.len() > MAX_SUBJECT_BYTES;
    text.truncate(MAX_SUBJECT_BYTES);
    Some(Subject { text: Unredacted::Script(text), cut })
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
