//! Finds values in a tool call's arguments, which are JSON or, in code mode, JavaScript.

use std::iter;

use super::lexer::{Lexer, Token, unescape};
use crate::codex::excerpt::{Argv, Excerpt, MAX_EXCERPT_BYTES};
use crate::redact::Unredacted;

/// The length of the longest separator accepted in `[...].join(separator)`, such as `" && "`.
const MAX_SEPARATOR_BYTES: usize = 16;

/// Finds each `tools.NAME(...)` or `tools["NAME"](...)` in a script. Yields the tool's name, and
/// the rest of the script after the opening parenthesis.
pub fn tools(script: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut lexer = Lexer(script);
    iter::from_fn(move || {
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
    })
}

/// The source text of one tool call's arguments (`written`), and the script in which any variables
/// that they use are defined.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub written: &'a [u8],
    pub script: &'a [u8],
}

/// One argument, with the first token of its value.
pub struct Argument<'a> {
    pub key: &'a [u8],
    first: Token<'a>,
    rest: Lexer<'a>,
    script: &'a [u8],
}

impl<'a> Arguments<'a> {
    /// Wraps the arguments of a tool call that the model made directly, outside any script.
    pub fn alone(written: &'a [u8]) -> Self {
        Arguments { written, script: written }
    }

    /// Returns the members of the object that the arguments start with.
    pub fn iter(self) -> impl Iterator<Item = Argument<'a>> {
        let mut lexer = Lexer(self.written);
        let mut token = lexer.next().filter(|&token| token == Token::Symbol(b'{'));
        let mut depth = 0;
        iter::from_fn(move || {
            loop {
                let previous = token?;
                match previous {
                    Token::Symbol(b'{' | b'[' | b'(') => depth += 1,
                    Token::Symbol(b'}' | b']' | b')') => depth -= 1,
                    _ => {}
                }
                token = if depth > 0 { lexer.next() } else { None };
                if let (1, Token::Symbol(b'{' | b',')) = (depth, previous)
                    && let Token::Name(key) | Token::Text { written: key, .. } = token?
                {
                    if lexer.clone().next()? == Token::Symbol(b':') {
                        token = lexer.nth(1);
                    }
                    // In the shorthand `{cmd}`, the key is also the value: a variable's name.
                    let (first, rest) = (token?, lexer.clone());
                    return Some(Argument { key, first, rest, script: self.script });
                }
            }
        })
    }

    pub fn get(self, key: &[u8]) -> Option<Argument<'a>> {
        self.iter().find(|argument| argument.key == key)
    }

    /// Returns the number or the string under `key`, as it is written.
    pub fn word(self, key: &[u8]) -> Option<&'a [u8]> {
        match self.get(key)?.first {
            Token::Name(word) | Token::Text { written: word, .. } => Some(word),
            Token::Symbol(_) => None,
        }
    }
}

impl Argument<'_> {
    /// Returns the argument's value if it is a literal, or a plain variable that was assigned a
    /// literal. Returns `None` for any other expression, because the strings in it may be data and
    /// not a command.
    pub fn excerpt(mut self) -> Option<Excerpt> {
        match self.first {
            Token::Name(name) if matches!(self.rest.next(), Some(Token::Symbol(b',' | b'}'))) => {
                variable(name, self.script)
            }
            first => literal(first, self.rest),
        }
    }

    /// Returns the value if it is a string and all of it is known.
    pub fn text(self) -> Option<Vec<u8>> {
        match self.excerpt()? {
            Excerpt { text: Unredacted::Script(text), cut: false } => Some(text),
            _ => None,
        }
    }
}

/// Returns the literal that `script` first assigns to `name`.
fn variable(name: &[u8], script: &[u8]) -> Option<Excerpt> {
    let mut lexer = Lexer(script);
    loop {
        lexer.find(|&token| token == Token::Name(name))?;
        if lexer.next()? == Token::Symbol(b'=') {
            return literal(lexer.next()?, lexer);
        }
    }
}

/// Reads a string, an array of words, or an array that is joined into a string.
fn literal(first: Token, mut lexer: Lexer) -> Option<Excerpt> {
    let mut argv = match first {
        Token::Text { written, closed } => return script(unescape(written), !closed, lexer),
        Token::Symbol(b'[') => Argv::default(),
        _ => return None,
    };
    loop {
        match lexer.next() {
            Some(Token::Text { written, .. }) => argv.push(unescape(written)),
            Some(Token::Symbol(b',')) => {}
            Some(Token::Symbol(b']')) => break,
            // The input was truncated inside the array. Treat what was read as a command's words,
            // provided that the first has no space and so could name a program.
            None if argv.words.first().is_some_and(|program| !program.contains(&b' ')) => {
                argv.cut = true;
                return argv.into_excerpt();
            }
            // The array holds something other than strings, so its value is unknown.
            _ => return None,
        }
    }
    // The next five tokens may be `.join("separator")`.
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
        _ => argv.into_excerpt(),
    }
}

/// Makes a command excerpt from the string `text`. `rest` is the code that follows the string. A
/// method call there, other than `trim`, could change the string, so the result is `None`. A `+`
/// there marks the excerpt as cut.
fn script(mut text: Vec<u8>, is_cut: bool, mut rest: Lexer) -> Option<Excerpt> {
    let is_continued = match rest.next() {
        Some(Token::Symbol(b'.')) if rest.next() != Some(Token::Name(b"trim")) => return None,
        next => next == Some(Token::Symbol(b'+')),
    };
    let cut = is_cut || is_continued || text.len() > MAX_EXCERPT_BYTES;
    text.truncate(MAX_EXCERPT_BYTES);
    Some(Excerpt { text: Unredacted::Script(text), cut })
}
