//! Applies the position rules to a text, then to each quoted word in it, and so on inwards.
//!
//! Taking off one level of quoting at a time tells each rule where a value really ends, be it in
//! a header, in a script given to `ssh`, or in JSON inside JSON.

use super::{Span, pairs, programs, stdin, urls, values};
use crate::shell::bytes::ByteSet;
use crate::shell::{self, Command, Pieces, ShellWord, Syntax};

/// Text under more levels of quoting than this is hidden unread.
const MAX_DEPTH: usize = 8;

/// A word with none of these has no parts for a rule to find.
static STRUCTURE: ByteSet = ByteSet::of(b" \t\n=:>('\"");

#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub text: &'a [u8],
    /// Whether a shell reads this. Other text might be anything: a header, JSON, SQL, prose.
    pub is_script: bool,
    /// Whether `$NAME` is a variable here.
    pub expands: bool,
    /// Whether the last command may feed one that is out of sight.
    pub is_open_ended: bool,
    depth: usize,
}

impl<'a> Layer<'a> {
    pub fn outermost(text: &'a [u8], is_script: bool, cut: bool) -> Self {
        Self { text, is_script, expands: true, is_open_ended: cut, depth: 0 }
    }

    pub fn find(&self, hidden: &mut Vec<Span>) {
        if self.depth > MAX_DEPTH {
            return hidden.push(0..self.text.len());
        }
        pairs::find(self, hidden);
        urls::find(self, hidden);
        let mut pipeline = stdin::Pipeline::default();
        let mut pieces = Pieces::new(self.text, 0);
        let syntax = if self.is_script { Syntax::ScriptAndComments } else { Syntax::Data };
        while let Some(command) = Command::read(&mut pieces, syntax) {
            programs::find(self, &command.words, hidden);
            pipeline.advance(self, &command, hidden);
            self.descend(&command, hidden);
        }
        pipeline.finish(self, hidden);
    }

    /// Where `word` lies from its byte `from` on, unless that part is empty or only a reference.
    pub fn value_in(&self, word: &ShellWord, from: usize) -> Option<Span> {
        let value = word.text.get(from..).filter(|value| !value.is_empty())?;
        let is_reference = self.expands_in(word) && values::is_reference(value);
        (!is_reference).then(|| word.source_of(from..word.text.len()))
    }

    /// Quotes only stop expansion if it is a shell that reads them.
    pub fn expands_in(&self, word: &ShellWord) -> bool {
        self.expands && !(self.is_script && word.has_literal_dollar)
    }

    fn descend(&self, command: &Command, hidden: &mut Vec<Span>) {
        let mut script = None;
        for (index, word) in
            command.words.iter().chain(&command.inputs).chain(&command.outputs).enumerate()
        {
            if word.is_quoted && STRUCTURE.seek(&word.text, 0) < word.text.len() {
                let script = script.get_or_insert_with(|| shell::inner_script(&command.words));
                let is_script = *script == Some(index);
                let is_last = word.source_of(0..word.text.len()).end == self.text.len();
                let inner = Layer {
                    text: &word.text,
                    is_script,
                    expands: is_script || self.expands_in(word),
                    is_open_ended: self.is_open_ended && is_last,
                    depth: self.depth + 1,
                };
                inner.find_mapped(hidden, |span| word.source_of(span));
            }
        }
        for substitution in &command.substitutions {
            let Span { start, end } = shell::inside(self.text, substitution);
            let stands_for_file = self.text[substitution.start] == b'<';
            let inner = Layer {
                text: &self.text[start..end],
                is_script: true,
                expands: self.expands,
                is_open_ended: stands_for_file || self.is_open_ended && end == self.text.len(),
                depth: self.depth + 1,
            };
            inner.find_mapped(hidden, |span| start + span.start..start + span.end);
        }
    }

    fn find_mapped(&self, hidden: &mut Vec<Span>, to_outer: impl Fn(Span) -> Span) {
        let mut found = Vec::new();
        self.find(&mut found);
        hidden.extend(found.into_iter().filter(|span| !span.is_empty()).map(to_outer));
    }
}
