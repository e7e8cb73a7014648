//! Applies the position rules to a text, then to each quoted word in it, and so on inwards.
//!
//! Taking off one level of quoting at a time tells each rule where a value really ends, be it in
//! a header, in a script given to `ssh`, or in JSON inside JSON.

use super::arguments::{self, Arguments};
use super::layer::{Kind, Layer};
use super::{code, pairs, stdin, urls};
use crate::shell::bytes::{ByteSet, Span};
use crate::shell::{self, Command, Pieces, Syntax};

/// Text under more levels of quoting than this is hidden unread.
const MAX_DEPTH: usize = 8;

/// A word with none of these has no parts for a rule to find.
static STRUCTURE: ByteSet = ByteSet::of(b" \t\n=:>('\"");

pub fn find(layer: &Layer, depth: usize, hidden: &mut Vec<Span>) {
    if depth > MAX_DEPTH {
        return hidden.push(0..layer.text.len());
    }
    if layer.kind == Kind::Code {
        code::find_strings(layer, hidden);
    }
    pairs::find(layer, hidden);
    urls::find(layer, hidden);
    let (mut arguments, mut pipeline) = (Arguments::default(), stdin::Pipeline::default());
    let mut pieces = Pieces::new(layer.text, 0);
    let syntax = if layer.is_script() { Syntax::ScriptAndComments } else { Syntax::Data };
    while let Some(command) = Command::read(&mut pieces, syntax) {
        let kind = arguments::kind(layer, &command.words);
        arguments.advance(layer, &command, kind, hidden);
        pipeline.advance(layer, &command, hidden);
        descend(layer, &command, kind, depth + 1, hidden);
    }
    pipeline.finish(layer, hidden);
}

fn descend(layer: &Layer, command: &Command, kind: Kind, depth: usize, hidden: &mut Vec<Span>) {
    let mut find_mapped = |inner: Layer, to_outer: &dyn Fn(Span) -> Span| {
        let mut found = Vec::new();
        find(&inner, depth, &mut found);
        hidden.extend(found.into_iter().filter(|span| !span.is_empty()).map(to_outer));
    };
    let (words, mut script) = (&command.words, None);
    for (index, word) in words.iter().chain(&command.inputs).chain(&command.outputs).enumerate() {
        if word.is_quoted && STRUCTURE.seek(&word.text, 0) < word.text.len() {
            let kind = match *script.get_or_insert_with(|| shell::inner_script(words)) {
                Some(script) if script == index => Kind::Script,
                _ if kind == Kind::Data && code::is_code(words, index) => Kind::Code,
                _ => kind,
            };
            let is_last = word.source_of(0..word.text.len()).end == layer.text.len();
            let expands = kind == Kind::Script || layer.expands_in(word);
            let is_open_ended = layer.is_open_ended && is_last;
            let inner = Layer { text: &word.text, kind, expands, is_open_ended };
            find_mapped(inner, &|span| word.source_of(span));
        }
    }
    for substitution in &command.substitutions {
        let Span { start, end } = shell::inside(layer.text, substitution);
        let stands_for_file = layer.text[substitution.start] == b'<';
        let is_open_ended = stands_for_file || layer.is_open_ended && end == layer.text.len();
        let text = &layer.text[start..end];
        let inner = Layer { text, kind: Kind::Script, is_open_ended, ..*layer };
        find_mapped(inner, &|span| start + span.start..start + span.end);
    }
}
