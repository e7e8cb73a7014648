//! Where the value of a secret name ends, and which values give nothing away.

use super::layer::{Kind, Layer, is_reference};
use super::names::Secret;
use crate::shell::ShellWord;
use crate::shell::bytes::{BLANK, ByteSet, LETTER, Lexicon, NAME, Span, byte_at, byte_before};
use crate::shell::bytes::{flips, is_escape_letter, listed, search, tail};

static BACKSLASH: ByteSet = ByteSet::of(b"\\");
static AFTER_STRING: ByteSet = ByteSet::of(b"\0 \t\r\n,;:)]}&|<>/");

static SCHEMES: Lexicon =
    Lexicon::of("bearer basic token digest negotiate ntlm oauth apikey api-key key bot");
static CONSTANTS: Lexicon = Lexicon::of("true false null none nil undefined");
/// Branches and image tags, which follow a colon.
static TAGS: Lexicon = Lexicon::of("main master latest");

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    Equals,
    Colon,
    /// `${NAME:-x}`
    Default,
    /// `<name>x</name>`
    Tag,
}

pub struct Pair {
    pub name: Span,
    pub secret: Secret,
    pub joint: Joint,
    /// Whether a space precedes the joint, as it does in source code.
    pub is_spaced: bool,
    /// Where the value starts.
    pub value: usize,
}

/// Hides the value of `pair` if need be, and returns where the search for names goes on.
pub fn read(layer: &Layer, pair: &Pair, hidden: &mut Vec<Span>) -> usize {
    let text = layer.text;
    let quote = opening_quote(text, pair.value).filter(|_| pair.joint != Joint::Tag);
    let first = quote.as_ref().map_or(pair.value, |quote| quote.end);
    let is_excused = match pair.secret {
        Secret::Doubtful => !is_key_like(&text[first..]),
        _ => quote.is_none() && is_mention(layer, pair),
    };
    if is_excused {
        return pair.name.end;
    }
    let start = if pair.secret == Secret::Password { first } else { after_scheme(text, first) };
    let end = match quote {
        Some(quote) => string_end(text, pair.value, quote),
        None => bare_end(layer, pair, start),
    };
    let value = text.get(start..end).unwrap_or_default();
    let is_reference = if layer.is_script() {
        let (word, _) =
            ShellWord::at(&text[..end], if first > pair.value { pair.value } else { start });
        layer.expands_in(&word) && is_reference(tail(&word.text, after_scheme(&word.text, 0)))
    } else {
        layer.expands && is_reference(value)
    };
    if !is_reference && !is_harmless(value) {
        hidden.push(start..end);
    }
    end.max(pair.name.end)
}

/// The quote that opens a string at `at`, with its backslashes but not a prefix such as `b` or `$`.
fn opening_quote(text: &[u8], at: usize) -> Option<Span> {
    let start = at + usize::from(b"$bfruNE".contains(&byte_at(text, at)));
    let mark = BACKSLASH.skip(text, start);
    matches!(byte_at(text, mark), b'\'' | b'"').then_some(start..mark + 1)
}

/// The next quote that is escaped to the same depth as the opening one.
pub fn closing_quote(text: &[u8], opening: Span) -> Option<usize> {
    let (mark, escapes) = (text[opening.end - 1], opening.len() - 1);
    let backslashes =
        |at| text[opening.end..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
    (opening.end..text.len())
        .find(|&at| text[at] == mark && backslashes(at) % (2 * escapes + 2) == escapes)
}

/// An unclosed string takes all the rest, and one that more is spliced onto the whole shell word.
fn string_end(text: &[u8], value: usize, quote: Span) -> usize {
    let escapes = quote.len() - 1;
    let Some(at) = closing_quote(text, quote) else { return text.len() };
    let is_spliced = escapes == 0 && !AFTER_STRING.has(byte_at(text, at + 1));
    if is_spliced { ShellWord::at(text, value).1.max(at) } else { at - escapes }
}

fn after_scheme(text: &[u8], start: usize) -> usize {
    let end = NAME.skip(text, start);
    let is_scheme = SCHEMES.has(&text[start..end]) && matches!(byte_at(text, end), 0 | b' ');
    if is_scheme { BLANK.skip(text, end) } else { start }
}

fn bare_end(layer: &Layer, pair: &Pair, start: usize) -> usize {
    let text = layer.text;
    let until = |closer: &[u8]| search(text, start + 1, closer).map(|at| at + closer.len());
    let past = |closer| until(closer).unwrap_or(text.len());
    let closed = match (pair.joint, byte_at(text, start)) {
        (Joint::Tag, _) => return search(text, start, b"</").unwrap_or(text.len()),
        (Joint::Default, _) => return search(text, start, b"}").unwrap_or(text.len()),
        (_, b'(') => past(b")"),
        (_, b'[') => past(b"]"),
        (_, b'{') => past(b"}"),
        (_, b'`') if !layer.is_script() => past(b"`"),
        (Joint::Colon, b'|' | b'>') if !layer.is_script() => return text.len(),
        _ => start,
    };
    if layer.is_script() {
        ShellWord::at(text, closed).1
    } else {
        field_end(text, pair, start, closed)
    }
}

/// Outside a script nothing says whether `&`, `;` or a space is part of a value. So it runs on
/// until another field begins, or, if its name stands in the middle of a sentence, until a space.
fn field_end(text: &[u8], pair: &Pair, start: usize, from: usize) -> usize {
    let before = &text[..pair.name.start];
    let indent = before.iter().rev().take_while(|&&byte| byte == b' ').count();
    let is_indented = matches!(
        before[..before.len() - indent],
        [] | [.., b'\n' | b';' | b'-'] | [.., b'\\', b'n']
    );
    let is_in_sentence = matches!(before.last(), Some(b' ' | b'(')) && !is_indented;
    let is_header = pair.secret == Secret::Header;
    let stops_at_space = !is_header && (is_in_sentence || text[start..].starts_with(b"$"));
    let is_end = |&at: &usize| match text[at] {
        b'\n' | b'\r' => true,
        b'\\' => {
            is_escape_letter(text, at + 1) && (at + 2 == text.len() || starts_field(text, at + 1))
        }
        b' ' | b'\t' if stops_at_space => true,
        b' ' | b'&' | b';' | b',' => !is_header && starts_field(text, at),
        _ => false,
    };
    let end = (from..text.len()).find(is_end).unwrap_or(text.len());
    let is_closer = |byte: &&u8| !before.is_empty() && b")]},;".contains(byte);
    let closers = text[from..end].iter().rev().take_while(is_closer).count();
    // The brace of `${NAME}` belongs to the value.
    end - closers + usize::from(closers > 0 && text[start..].starts_with(b"${"))
}

/// Whether a field such as `page=2` or `User Id=sa` follows the delimiter at `at`.
fn starts_field(text: &[u8], at: usize) -> bool {
    let start = at + 1 + usize::from(byte_at(text, at + 1) == b' ');
    let mut end = NAME.skip(text, start);
    if text[at] == b';' && byte_at(text, end) == b' ' {
        end = LETTER.skip(text, end + 1);
    }
    let is_joined = match tail(text, end) {
        [b'=', next, ..] => *next != b'=',
        [b':', ..] => text[at] == b',',
        _ => false,
    };
    is_joined && end > start && flips(&text[start..end]) < 2
}

/// A port, a line or a user's id.
pub fn is_small_number(word: &[u8]) -> bool {
    word.len() <= 5 && word.iter().all(u8::is_ascii_digit)
}

pub fn is_key_like(value: &[u8]) -> bool {
    let value = NAME.prefix(value);
    value.len() >= 12 && !value.contains(&b'.') && flips(value) >= 4
}

/// Whether an unquoted value is really a search pattern, an object or prose about the name.
fn is_mention(layer: &Layer, pair: &Pair) -> bool {
    let (text, value) = (layer.text, &layer.text[pair.value..]);
    let name = &text[pair.name.clone()];
    let word = NAME.prefix(value);
    let after = &value[word.len()..];
    let is_plain = |longest| word.len() <= longest && word.iter().all(u8::is_ascii_lowercase);
    let has_gap = byte_before(text, pair.value) == b' ';

    // A commit subject, a script name, a line number or a port: `token: fix expiry`, `auth:8080`.
    let is_label = || {
        let is_number = is_small_number(word);
        let is_sentence = has_gap && is_plain(10) && after.starts_with(b" ") && !SCHEMES.has(word);
        let is_topic =
            name == b"auth" && is_plain(8) && !after.starts_with(b":") && !SCHEMES.has(word);
        !word.is_empty() && ((is_number || TAGS.has(word)) && !has_gap || is_sentence || is_topic)
    };
    match pair.joint {
        // Attributes are hidden along with the text; `<token> ` in a usage line has neither.
        Joint::Tag => {
            !pair.is_spaced && !value.starts_with(b"<![") && (has_gap || value.starts_with(b"<"))
        }
        Joint::Colon if pair.secret != Secret::Password && is_label() => true,
        _ if layer.kind == Kind::Pattern => {
            word.is_empty() || (has_gap || !after.is_empty()) && flips(word) == 0
        }
        _ => !layer.is_script() && matches!(value, [b'{', b' ' | b'\n' | b'"' | b'\'' | b'\\', ..]),
    }
}

/// A switch, or the path of a file that holds the secret.
pub fn is_harmless(value: &[u8]) -> bool {
    let is_rooted = listed(b"/ ./ ../ ~/").any(|root| value.starts_with(root));
    let is_path = is_rooted
        && (value.len() < 6 || value[1..].iter().any(|byte| b"/.".contains(byte)))
        && value[1..].iter().all(|&byte| NAME.has(byte) || b"/:".contains(&byte))
        && flips(value) < 2;
    is_path || CONSTANTS.has(value) || value.iter().all(|byte| b",;)]} ".contains(byte))
}
