//! File content inside a command: heredocs, PowerShell here-strings and patches.
//!
//! Quoting is ignored here, so a body is found however deeply its command is nested.

use super::bytes::{BLANK, ByteSet, Span, byte_at, byte_before, search, tail};

static OF_INTEREST: ByteSet = ByteSet::of(b"<@*\n");
static DELIMITER_END: ByteSet = ByteSet::of(b" \t\r\n;&|()<>");

const PATCH_OPENERS: [&[u8]; 3] = [b"*** Begin Patch", b"*** Add File: ", b"*** Update File: "];
const PATCH_CLOSER: &[u8] = b"\n*** End Patch";

pub struct Body {
    pub content: Span,
    /// Past the delimiter that closes a heredoc, which is no command. Else the end of `content`.
    pub end: usize,
}

pub fn bodies(text: &[u8]) -> Vec<Body> {
    let mut bodies = Vec::new();
    // The heredocs opened on this line: each one's delimiter, and whether tabs may precede it.
    let mut heredocs: Vec<(Vec<u8>, bool)> = Vec::new();

    let mut at = OF_INTEREST.seek(text, 0);
    while at < text.len() {
        let mut take_until = |start: usize, closer: Option<usize>| {
            let end = closer.unwrap_or(text.len());
            let is_heredoc = closer.is_some() && text[at] == b'\n';
            let past = if is_heredoc { search(text, end + 1, b"\n") } else { Some(end) };
            bodies.push(Body { content: start.min(end)..end, end: past.unwrap_or(text.len()) });
            end
        };
        at = match text[at..] {
            [b'<', b'<', next, ..]
                if !matches!(next, b'<' | b'0'..=b'9') && byte_before(text, at) != b'<' =>
            {
                let start = BLANK.skip(text, at + 2 + usize::from(next == b'-'));
                let end = DELIMITER_END.seek(text, start);
                let mut delimiter = text[start..end].to_vec();
                delimiter.retain(|byte| !b"'\"\\".contains(byte));
                heredocs.extend((!delimiter.is_empty()).then_some((delimiter, next == b'-')));
                end
            }
            [b'\n', ..] if !heredocs.is_empty() => {
                let closer = heredocs.drain(..).try_fold(at, |from, (delimiter, tabs)| {
                    closing_line(text, from + 1, &delimiter, tabs)
                });
                take_until(at + 1, closer)
            }
            [b'@', quote @ (b'\'' | b'"'), b'\r' | b'\n', ..] if byte_before(text, at) != b'$' => {
                take_until(at + 3, search(text, at, &[b'\n', quote, b'@']))
            }
            [b'*', ..] if opens_patch(&text[at..]) => {
                take_until(at, search(text, at, PATCH_CLOSER).map(|at| at + PATCH_CLOSER.len()))
            }
            _ => at + 1,
        };
        at = OF_INTEREST.seek(text, at);
    }
    bodies
}

/// The newline before the first line that starts at or after `from` and is just `delimiter`.
fn closing_line(text: &[u8], from: usize, delimiter: &[u8], tabs: bool) -> Option<usize> {
    let mut start = from;
    for line in tail(text, from).split(|&byte| byte == b'\n') {
        let indent = line.iter().take_while(|&&byte| tabs && byte == b'\t').count();
        if matches!(line[indent..].strip_prefix(delimiter), Some(b"" | b"\r")) {
            return Some(start - 1);
        }
        start += line.len() + 1;
    }
    None
}

/// An opener that its quote follows at once is a search pattern.
fn opens_patch(text: &[u8]) -> bool {
    let opens =
        |opener| text.strip_prefix(opener).is_some_and(|rest| !b"'\"|".contains(&byte_at(rest, 0)));
    PATCH_OPENERS.into_iter().any(opens)
}
