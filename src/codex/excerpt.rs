//! Reads excerpts of commands and search queries. Only their first bytes are ever kept.

use crate::json::{Result, Scanner};
use crate::model::event::Action;
use crate::redact::Unredacted;

/// The most bytes kept of a command or query: enough for the widest preview, plus some following
/// text that helps the redactor to recognise secrets.
pub const MAX_EXCERPT_BYTES: usize = 4096;
/// The length of the longest path that is kept. Longer paths are dropped.
pub const MAX_PATH_BYTES: usize = 1024;

pub struct Excerpt {
    pub text: Unredacted,
    /// Whether `text` is only the start of a longer command.
    pub cut: bool,
}

/// Reads a command line, or an array of the words of a command.
pub fn read_command(json: &mut Scanner) -> Result<Option<Action>> {
    let excerpt = if json.peek()? == b'"' {
        let line = json.text(MAX_EXCERPT_BYTES)?;
        line.map(|it| Excerpt { text: Unredacted::Script(it.head.into()), cut: it.is_cut() })
    } else {
        let mut argv = Argv::default();
        let mut elements = json.array();
        while elements.next(json)? {
            if let Some(word) = json.text(MAX_EXCERPT_BYTES + 1)? {
                argv.push(word.head.to_vec());
            }
        }
        argv.into_excerpt()
    };
    Ok(excerpt.map(|Excerpt { text, cut }| Action::Command { text, cut, folder: None }))
}

/// Reads a search query. Returns the search action, and the length of the query before truncation.
pub fn read_query(json: &mut Scanner) -> Result<Option<(Action, u64)>> {
    Ok(json.text(MAX_EXCERPT_BYTES)?.map(|text| {
        let query = Unredacted::Prose(text.head.into());
        (Action::Search { query, cut: text.is_cut() }, text.bytes)
    }))
}

/// Reads a path. Returns `None` if it is too long, because a truncated path would name another
/// file.
pub fn read_path(json: &mut Scanner) -> Result<Option<Vec<u8>>> {
    Ok(json.text(MAX_PATH_BYTES)?.filter(|path| !path.is_cut()).map(|path| path.head.into()))
}

pub fn mcp_tool(server: &[u8], tool: &[u8]) -> Action {
    labelled([server, b".", tool].concat())
}

/// Returns an action whose preview and origin are both just its name.
pub fn labelled(name: Vec<u8>) -> Action {
    Action::Named { preview: Some(name.clone()), origin: name, path: None }
}

/// The words of a command, up to [`MAX_EXCERPT_BYTES`] in all.
#[derive(Default)]
pub struct Argv {
    pub words: Vec<Vec<u8>>,
    pub cut: bool,
    bytes: usize,
}

impl Argv {
    pub fn push(&mut self, mut word: Vec<u8>) {
        let room = MAX_EXCERPT_BYTES.saturating_sub(self.bytes);
        self.cut |= word.len() > room || room == 0;
        if room > 0 {
            word.truncate(room);
            self.bytes += word.len() + 1;
            self.words.push(word);
        }
    }

    pub fn into_excerpt(self) -> Option<Excerpt> {
        let Argv { words, cut, .. } = self;
        (!words.is_empty()).then_some(Excerpt { text: Unredacted::Argv(words), cut })
    }
}
