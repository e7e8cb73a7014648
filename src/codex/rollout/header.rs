//! Decodes `session_meta`, the header of a rollout: the thread's id, parent, folder and repository.

use std::mem;

use super::Payload;
use super::decoder::decoder;
use crate::codex::excerpt;
use crate::json::{Result, Scanner, ShortText, each_member};
use crate::model::event::Header;
use crate::model::{Name, Role};

/// The first two numbers of a version.
pub type Release = (u32, u32);

#[derive(Default)]
pub struct SessionMeta {
    pub id: Option<Name>,
    pub created_at: Option<ShortText>,
    /// The Codex release that created the file. A later release may have appended to it.
    pub release: Option<Release>,
    pub role: Option<Role>,
    pub forked_from: Option<Name>,
    /// The id of the thread that spawned this subagent. `root` is the topmost thread in that chain.
    spawned_by: Option<Name>,
    root: Option<Name>,
    pub history_is_elsewhere: bool,
    /// The `ordinal` (sequence number) of a subagent's first own record. Records before it were
    /// copied from the parent.
    pub own_history_ordinal: Option<u64>,
    /// Fields that are only passed on to the accounting, by [`Self::take_header`].
    header: Header,
}

decoder! {
    SessionMeta: |meta, json| {
        b"timestamp" => meta.created_at = json.short_text()?,
        b"cli_version" => meta.header.cli_version = Name::read(json)?,
        b"originator" => meta.header.originator = Name::read(json)?,
        b"session_id" => meta.root = Name::read(json)?,
        b"forked_from_id" => meta.forked_from = Name::read(json)?,
        b"parent_thread_id" => meta.note_spawner(Name::read(json)?),
        b"source" => each_member!(json, |key| match key {
            b"subagent" | b"internal" => meta.read_role(json)?,
            _ => json.skip()?,
        }),
        b"git" => meta.read_git(json)?,
        b"history_base" => meta.history_is_elsewhere = json.size_unless_null()?.is_some(),
        b"subagent_history_start_ordinal" => meta.own_history_ordinal = json.whole()?,
        b"base_instructions" => {
            let text_bytes = json.member(b"text", Scanner::text_bytes)?;
            meta.header.base_instruction_bytes = text_bytes.unwrap_or(0)
        },
        b"dynamic_tools" => {
            meta.header.tool_definition_bytes = json.size_unless_null()?.unwrap_or(0)
        },
    }
    |_, common, _| {
        let by_link = if meta.spawned_by.is_some() { Role::Subagent } else { Role::Main };
        meta.role = meta.role.or(Some(by_link));
        meta.id = common.id.take();
        meta.release = meta.header.cli_version.as_deref().and_then(release);
        meta.header.folder = common.folder.take();
        Payload::Header(Box::new(mem::take(meta)))
    }
}

impl SessionMeta {
    /// Builds the header for a rollout of Codex 0.29 or earlier, which gives only the thread's id
    /// and creation time.
    pub fn bare(id: Option<Name>, created_at: Option<ShortText>) -> SessionMeta {
        SessionMeta { id, created_at, role: Some(Role::Main), ..SessionMeta::default() }
    }

    pub fn parent(&self) -> Option<&Name> {
        self.spawned_by.as_ref().or(self.forked_from.as_ref())
    }

    /// Takes the [`Header`] for the accounting, and leaves the fields that [`super::lineage`]
    /// needs.
    pub fn take_header(&mut self) -> Box<Header> {
        let root = self.root.as_ref().filter(|&root| Some(root) != self.id.as_ref());
        // A thread that the user forked has a parent, but counts as a separate task.
        let above = root.or(self.parent()).filter(|_| self.role != Some(Role::Main));
        Box::new(Header {
            id: self.id.clone(),
            task: above.or(self.id.as_ref()).cloned(),
            role: self.role,
            history_is_elsewhere: self.history_is_elsewhere,
            ..mem::take(&mut self.header)
        })
    }

    fn note_spawner(&mut self, thread: Option<Name>) {
        self.spawned_by = thread.or(self.spawned_by.take());
    }

    /// Reads why Codex started this thread, and sets the role from that. The value is `"review"`,
    /// `"guardian"`, `{"other": "guardian"}`, `{"thread_spawn": {...}}` or the name of another job.
    fn read_role(&mut self, json: &mut Scanner) -> Result<()> {
        let mut kind = None;
        match json.peek()? {
            b'n' => return json.skip(),
            b'"' => kind = json.short_text()?,
            _ => {
                each_member!(json, |key| match key {
                    b"other" => kind = json.short_text()?,
                    _ => self.note_spawner(json.member(b"parent_thread_id", Name::read)?),
                });
            }
        }
        self.role = Some(match kind.as_deref() {
            Some(b"review") => Role::Review,
            Some(b"guardian") => Role::ApprovalReview,
            _ => Role::Subagent,
        });
        Ok(())
    }

    fn read_git(&mut self, json: &mut Scanner) -> Result<()> {
        each_member!(json, |key| match key {
            b"branch" => self.header.branch = Name::read(json)?,
            b"repository_url" => {
                self.header.repository = excerpt::read_path(json)?.and_then(|url| repository(&url));
            }
            _ => json.skip()?,
        });
        Ok(())
    }
}

fn release(version: &[u8]) -> Option<Release> {
    let mut numbers = str::from_utf8(version).ok()?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// Normalises a Git remote's URL to `host/owner/name`, dropping any login, port and query.
fn repository(url: &[u8]) -> Option<Vec<u8>> {
    let url = str::from_utf8(url).ok()?.trim();
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    // A password may hold a slash, so everything up to the last `@` counts as the login.
    let rest = rest.rsplit('@').next()?.split(['?', '#']).next()?;
    let (host, path) = match rest.split_once(if scheme.is_empty() { ':' } else { '/' }) {
        // A one-letter host is really a Windows drive, as in `C:/repo`, so require a longer one.
        Some((host, path)) if host.len() > 1 => (host.split(':').next()?, path.trim_matches('/')),
        _ => ("", rest.trim_end_matches('/')),
    };
    // Shorten `home/NAME/` and `~NAME/` on a server to `~/`, so that the user's name is not
    // printed.
    let in_home =
        path.strip_prefix("home/").or(path.strip_prefix('~')).filter(|_| !host.is_empty());
    let in_home = in_home.and_then(|rest| Some(format!("~/{}", rest.split_once('/')?.1)));
    let path = in_home.as_deref().unwrap_or(path);
    let separator = if host.is_empty() { "" } else { "/" };
    let name = format!("{}{separator}{}", host.to_lowercase(), path.trim_end_matches(".git"));
    (!name.is_empty()).then(|| name.into_bytes())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_of_a_remote_gives_one_name() {
        for url in [
            "https://git.example.test/ann/kiln.git",
            "https://ann:pa/ss@word@Git.Example.test/ann/kiln/",
            "https://git.example.test/ann/kiln?token=opensesame",
            "ssh://git@git.example.test:2222/ann/kiln.git",
            "git@git.example.test:ann/kiln.git",
        ] {
            assert_eq!(super::repository(url.as_bytes()).unwrap(), b"git.example.test/ann/kiln");
        }
        assert_eq!(super::repository(b"/srv/git/kiln.git").unwrap(), b"/srv/git/kiln");
        for url in ["ann@host:/home/ann/kiln.git", "ssh://host/~ann/kiln", "host:~/kiln"] {
            assert_eq!(super::repository(url.as_bytes()).unwrap(), b"host/~/kiln");
        }
        assert_eq!(super::repository(b""), None);
    }
}
