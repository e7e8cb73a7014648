//! Finds a secret name and what joins it to a value: `A=x`, `"a": "x"`, `<a>x`, `PASSWORD 'x'`.

use super::Span;
use super::layer::Layer;
use super::names::{self, Secret};
use super::shapes;
use super::values::{self, Joint, Pair};
use crate::shell::bytes::{BLANK, ByteSet, IDENTIFIER, LETTER, Lexicon, NAME};
use crate::shell::bytes::{
    byte_at, byte_before, ends_with_any_case, is_escape_letter, is_listed, tail,
};
use crate::shell::{Piece, Pieces};

static NAME_CLOSERS: ByteSet = ByteSet::of(b"\\'\"]");

/// Words that a value may follow after nothing but a space.
static KEYWORDS: Lexicon = Lexicon::of("password passwd passphrase secret token bearer by as is");

/// The names just before the current one, nearest first.
type Recent<'a> = [&'a [u8]; 4];

pub fn find(layer: &Layer, hidden: &mut Vec<Span>) {
    let text = layer.text;
    let mut pieces = Pieces::new(text, 0).peekable();
    let mut recent: Recent = [b""; 4];
    let mut at = NAME.seek(text, 0);
    while at < text.len() {
        let alphabet = if text[..at].ends_with(b"${") { &IDENTIFIER } else { &NAME };
        let name = at + usize::from(is_escape_letter(text, at))..alphabet.skip(text, at + 1);
        at = name.end;
        if let Some((pair, joint_at)) = pair_at(layer, name.clone(), &recent) {
            while pieces.next_if(|(_, span)| span.end <= joint_at).is_some() {}
            if pieces.peek().is_some_and(|&(piece, _)| belongs_here(text, piece, &pair)) {
                at = values::read(layer, &pair, hidden);
            }
        }
        recent = [&text[name], recent[0], recent[1], recent[2]];
        at = NAME.seek(text, at);
    }
}

/// A pair inside quotes is left to the next layer, which knows where those quotes end. But where
/// the closing quote looks like the value's opening one, a stray quote has misled the splitter.
fn belongs_here(text: &[u8], joint: Piece, pair: &Pair) -> bool {
    match (joint, tail(text, pair.value)) {
        (Piece::Quoted(quote), [first, next, ..]) => {
            *first == quote && next.is_ascii_alphanumeric()
        }
        (Piece::Quoted(_) | Piece::Substitution, _) => false,
        _ => true,
    }
}

/// The pair that `name` begins, if any, and the position of its joint.
fn pair_at(layer: &Layer, name: Span, recent: &Recent) -> Option<(Pair, usize)> {
    let text = layer.text;
    let closed = NAME_CLOSERS.skip(text, name.end);
    let at = BLANK.skip(text, closed);
    let word = &text[name.clone()];
    let (joint, len) = if let Some(joint) = joint_at(text, &name, at) {
        joint
    } else if closed > name.end || at == closed {
        return None;
    } else if is_tag(&text[..name.start]) && byte_at(text, NAME.skip(text, at)) == b'=' {
        (Joint::Tag, 0)
    } else {
        (KEYWORDS.has(word) && follows_keyword(layer, word, at, recent))
            .then_some((Joint::Space, 0))?
    };
    let is_spaced = at > closed;
    // `TOKEN= make` assigns nothing.
    let is_tight = joint == Joint::Equals && !is_spaced && len == 1 && layer.is_script;
    let value = if is_tight { at + len } else { BLANK.skip(text, at + len) };
    let secret = match joint {
        Joint::Space => Secret::Password,
        _ if ends_with_any_case(word, b"value") && labels_secret(recent) => Secret::Password,
        Joint::Equals | Joint::Default => names::mentions(word)?,
        Joint::Colon if closed > name.end => names::mentions(word)?,
        Joint::Colon | Joint::Tag | Joint::Call => names::ends_in(word)?,
    };
    let is_parameter = matches!(byte_before(text, name.start), b'?' | b'&' | b'#');
    let is_signed_url = is_parameter && is_listed(b"key sig", word);
    let secret = if is_signed_url { Secret::Token } else { secret };
    Some((Pair { name, secret, joint, is_spaced, value }, if len == 0 { closed } else { at }))
}

/// The joint at `at`, which follows `name`, and its length.
fn joint_at(text: &[u8], name: &Span, at: usize) -> Option<(Joint, usize)> {
    let before = &text[..name.start];
    let string_follows = |len| values::opening_quote(text, BLANK.skip(text, at + len)).is_some();
    Some(match text[at..] {
        [b':', b'-' | b'=', ..] if before.ends_with(b"${") => (Joint::Default, 2),
        [b'-' | b'=', ..] if before.ends_with(b"${") => (Joint::Default, 1),
        [b':', b':', ..] | [b':', b'/', b'/', ..] => return None,
        // `$PWD:/app`, `${TOKEN:0:4}` and `http://auth:8080`.
        [b':', ..] if matches!(before, [.., b'$'] | [.., b'$', b'{'] | [.., b'/', b'/']) => {
            return None;
        }
        [b'=', b'=', b'=', ..] if string_follows(3) => (Joint::Equals, 3),
        [b'=', b'=' | b'~', b' ', ..] if !string_follows(2) => return None,
        [b':' | b'?' | b'+', b'=', ..] | [b'=', b'>' | b'=', ..] => (Joint::Equals, 2),
        [b'=', ..] => (Joint::Equals, 1),
        [b'%', b'3', b'D' | b'd', ..] => (Joint::Equals, 3),
        [b':', ..] => {
            annotation_len(&text[at..]).map_or((Joint::Colon, 1), |len| (Joint::Equals, len))
        }
        [b'>', ..] if is_tag(before) => (Joint::Tag, 1),
        [b',', ..] if at > name.end && is_first_argument(before) && string_follows(1) => {
            (Joint::Call, 1)
        }
        [b'(', ..] if at == name.end && string_follows(1) => (Joint::Call, 1),
        _ => return None,
    })
}

/// The length of `: str =` in `password: str = "x"`.
fn annotation_len(text: &[u8]) -> Option<usize> {
    let start = BLANK.skip(text, 1);
    let start = start + usize::from(byte_at(text, start) == b'&');
    let end = LETTER.skip(text, start);
    let is_type = is_listed(b"str string", &text[start..end]);
    (is_type && text[end..].starts_with(b" =")).then_some(end + 2)
}

/// `<password>` or `<wsse:Password>`.
fn is_tag(before: &[u8]) -> bool {
    let prefix_len = before
        .strip_suffix(b":")
        .map_or(0, |before| 1 + before.iter().rev().take_while(|&&byte| LETTER.has(byte)).count());
    before[..before.len() - prefix_len].ends_with(b"<")
}

fn is_first_argument(before: &[u8]) -> bool {
    before.iter().rev().find(|&&byte| !NAME_CLOSERS.has(byte) && byte != b' ') == Some(&b'(')
}

/// As in `{"name": "API_KEY", "value": "x"}`.
fn labels_secret([label, key, ..]: &Recent) -> bool {
    (ends_with_any_case(key, b"name") || ends_with_any_case(key, b"key"))
        && names::ends_in(label).is_some_and(|secret| secret != Secret::Doubtful)
}

/// Whether what stands at `value` is a secret, given only a keyword and a space before it.
fn follows_keyword(layer: &Layer, keyword: &[u8], value: usize, recent: &Recent) -> bool {
    let is = |word: &[u8], words| is_listed(words, word);
    let is_literal = !layer.is_script && values::opening_quote(layer.text, value).is_some();
    let next = NAME.prefix(&layer.text[value..]);
    let is_path = next.contains(&b'.') || byte_at(layer.text, value + next.len()) == b'/';
    let is_generated = !is_path && shapes::looks_generated(next);
    let is_netrc = is(recent[1], b"machine")
        || is(recent[1], b"login") && (is(recent[3], b"machine") || is(recent[2], b"default"));
    if is(keyword, b"by as") {
        let is_sql = is(recent[0], b"identified")
            && (is_literal || keyword == b"BY" || is(recent[2], b"user"));
        is_sql && next != b"PASSWORD" || is(recent[2], b"identified") && is_literal
    } else if is(keyword, b"is") {
        is(recent[0], b"password passphrase secret token key") && (is_literal || is_generated)
    } else if is(keyword, b"bearer") {
        shapes::looks_generated(next)
    } else if is(keyword, b"token") {
        is_generated && next.iter().any(u8::is_ascii_uppercase)
    } else {
        is_literal || is_generated || is_netrc
    }
}
