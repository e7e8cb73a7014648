//! Inline scripts, as in `python -c` and `psql -c`. Their strings are content, like a heredoc.

use super::layer::{Layer, is_reference};
use super::values;
use crate::shell::ShellWord;
use crate::shell::bytes::{ByteSet, Lexicon, Span};

static QUOTE: ByteSet = ByteSet::of(b"'\"`");
static BEFORE_CODE: Lexicon =
    Lexicon::of("-c -e -r -p -q --eval --execute --command --query --sql eval runner query");
/// These take a statement with no option before it.
static DATABASES: Lexicon = Lexicon::of("sqlite3 duckdb psql mysql mongosh");

pub fn is_code(words: &[ShellWord], index: usize) -> bool {
    let Some(word) = words.get(index).filter(|_| index > 0) else { return false };
    let option = word.text.split(|&byte| byte == b'=').next().unwrap_or_default();
    BEFORE_CODE.has(&words[index - 1].text)
        || BEFORE_CODE.has(option)
        || word.text.windows(2).any(|pair| matches!(pair, b"('" | b"(\""))
        || words[..index].iter().take(8).any(|word| DATABASES.has(word.program()))
}

pub fn find_strings(layer: &Layer, hidden: &mut Vec<Span>) {
    let text = layer.text;
    let mut at = QUOTE.seek(text, 0);
    while at < text.len() {
        let end = values::closing_quote(text, at..at + 1).unwrap_or(text.len());
        // A separator or a mode, such as `', '` or `'rb'`, is too short to be a secret.
        if end - at > 3 && !(layer.expands && is_reference(&text[at + 1..end])) {
            hidden.push(at + 1..end);
        }
        at = QUOTE.seek(text, end + 1);
    }
}
