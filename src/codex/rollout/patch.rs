//! The files that a patch changes.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::lexer::unescape;
use crate::codex::excerpt::MAX_PATH_BYTES;
use crate::model::event::Action;

/// Files of one patch that are noted.
const MAX_FILES: usize = 16;

static FILE: LazyLock<Finder> = LazyLock::new(|| Finder::new(b" File: "));

/// `is_quoted`: the patch may stand in a string of JSON or JavaScript, with its escapes.
pub fn action(text: &[u8], is_quoted: bool, cut: bool) -> Action {
    let mut paths = Vec::new();
    for at in FILE.find_iter(text) {
        let verbs = [&b"*** Update"[..], b"*** Add", b"*** Delete"];
        let before = verbs.into_iter().find_map(|verb| text[..at].strip_suffix(verb));
        if before.is_some_and(|it| it.ends_with(b"\n") || (is_quoted && it.ends_with(br"\n"))) {
            let rest = &text[at + FILE.needle().len()..];
            let rest = &rest[..rest.len().min(MAX_PATH_BYTES)];
            let rest = if is_quoted { unescape(rest) } else { rest.to_vec() };
            let path = memchr::memchr(b'\n', &rest).map(|end| rest[..end].trim_ascii().to_vec());
            paths.extend(path.filter(|path| !paths.contains(path)));
        }
        if paths.len() == MAX_FILES {
            break;
        }
    }
    Action::Patch { paths, cut }
}
