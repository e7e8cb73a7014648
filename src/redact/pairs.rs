//! Finds a secret name and what joins it to a value: `A=x`, `"a": "x"`, `<a>x`.

use super::layer::Layer;
use super::names::{self, Secret};
use super::values::{self, Joint, Pair};
use crate::shell::bytes::{BLANK, ByteSet, IDENTIFIER, LETTER, NAME, Span};
use crate::shell::bytes::{byte_at, byte_before, is_escape_letter, is_listed, tail};
use crate::shell::{Piece, Pieces};

static NAME_CLOSERS: ByteSet = ByteSet::of(b"\\`'\"]");

static JOINT_START: ByteSet = ByteSet::of(b"=:%>");

pub fn find(layer: &Layer, hidden: &mut Vec<Span>) {
    let text = layer.text;
    if JOINT_START.seek(text, 0) == text.len() {
        return;
    }
    let mut pieces = Pieces::new(text, 0).peekable();
    let mut at = NAME.seek(text, 0);
    while at < text.len() {
        let alphabet = if text[..at].ends_with(b"${") { &IDENTIFIER } else { &NAME };
        let name = at + usize::from(is_escape_letter(text, at))..alphabet.skip(text, at + 1);
        at = name.end;
        if let Some((pair, joint_at)) = pair_at(layer, name) {
            while pieces.next_if(|(_, span)| span.end <= joint_at).is_some() {}
            if pieces.peek().is_some_and(|&(piece, _)| belongs_here(text, piece, &pair)) {
                at = values::read(layer, &pair, hidden);
            }
        }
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
fn pair_at(layer: &Layer, name: Span) -> Option<(Pair, usize)> {
    let text = layer.text;
    let closed = NAME_CLOSERS.skip(text, name.end);
    let at = BLANK.skip(text, closed);
    let word = &text[name.clone()];
    let (joint, len) = if let Some(joint) = joint_at(text, &name, at) {
        joint
    } else {
        let has_attribute =
            is_tag(&text[..name.start]) && byte_at(text, NAME.skip(text, at)) == b'=';
        (closed == name.end && at > closed && has_attribute).then_some((Joint::Tag, 0))?
    };
    let is_spaced = at > closed;
    // `TOKEN= make` assigns nothing.
    let is_tight = joint == Joint::Equals && !is_spaced && len == 1 && layer.is_script();
    let value = if is_tight { at + len } else { BLANK.skip(text, at + len) };
    let secret = match joint {
        // Windows programs take `/p:x`.
        Joint::Colon if word == b"p" && text[..name.start].ends_with(b" /") => Secret::Password,
        Joint::Equals | Joint::Default => names::mentions(word)?,
        Joint::Colon if closed > name.end => names::mentions(word)?,
        Joint::Colon | Joint::Tag => names::ends_in(word)?,
    };
    let is_parameter = matches!(byte_before(text, name.start), b'?' | b'&' | b'#');
    let is_signed_url = is_parameter && is_listed(b"key sig", word);
    let secret = if is_signed_url { Secret::Token } else { secret };
    Some((Pair { name, secret, joint, is_spaced, value }, if len == 0 { closed } else { at }))
}

/// The joint at `at`, which follows `name`, and its length.
fn joint_at(text: &[u8], name: &Span, at: usize) -> Option<(Joint, usize)> {
    let before = &text[..name.start];
    Some(match text[at..] {
        [b':', b'-' | b'=', ..] if before.ends_with(b"${") => (Joint::Default, 2),
        [b'-' | b'=', ..] if before.ends_with(b"${") => (Joint::Default, 1),
        [b':', b':', ..] | [b':', b'/', b'/', ..] => return None,
        // `$PWD:/app`, `${TOKEN:0:4}` and `http://auth:8080`.
        [b':', ..] if matches!(before, [.., b'$'] | [.., b'$', b'{'] | [.., b'/', b'/']) => {
            return None;
        }
        [b'=', b'=' | b'~', b' ' | b'=', ..] => return None,
        [b':' | b'?' | b'+', b'=', ..] | [b'=', b'>' | b'=', ..] => (Joint::Equals, 2),
        [b'=', ..] => (Joint::Equals, 1),
        [b'%', b'3', b'D' | b'd', ..] => (Joint::Equals, 3),
        [b':', ..] => (Joint::Colon, 1),
        [b'>', ..] if is_tag(before) => (Joint::Tag, 1),
        _ => return None,
    })
}

/// `<password>` or `<wsse:Password>`.
fn is_tag(before: &[u8]) -> bool {
    let prefix_len = before
        .strip_suffix(b":")
        .map_or(0, |before| 1 + before.iter().rev().take_while(|&&byte| LETTER.has(byte)).count());
    before[..before.len() - prefix_len].ends_with(b"<")
}
