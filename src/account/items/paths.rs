//! One name for a file, however a command spelled it.

use crate::redact::{self, Printable};

/// A working folder as it is shown.
pub fn project(folder: &[u8]) -> Printable {
    if is_address(folder) { redact::path(folder) } else { redact::path(&resolve([folder])) }
}

/// Where `paths` lead, relative to `project` if that lies inside. `None` if one is an address,
/// which is no file, and whose secrets the redactor knows only as they were written.
pub fn in_project<const N: usize>(project: &[u8], paths: [&[u8]; N]) -> Option<Printable> {
    if paths.into_iter().any(is_address) {
        return None;
    }
    let (project, full) = (resolve([project]), resolve(paths));
    // The shell would have expanded `~`, and the trace does not say to what.
    let project = match (full.first(), str::from_utf8(&project)) {
        (Some(b'~'), Ok(project)) => redact::tilde(project).as_bytes().to_vec(),
        _ => project,
    };
    let is_same = |start: &[u8]| {
        start == project || (has_drive(&project) && start.eq_ignore_ascii_case(&project))
    };
    Some(match full.split_at_checked(project.len()) {
        Some((start, [b'/', inside @ ..])) if !start.is_empty() && is_same(start) => {
            redact::path(inside)
        }
        _ => redact::path(&full),
    })
}

/// Follows each path from the one before, by its words alone. Backslashes become slashes.
fn resolve<const N: usize>(paths: [&[u8]; N]) -> Vec<u8> {
    let is_separator = |byte: &u8| matches!(byte, b'/' | b'\\');
    let mut full = Vec::with_capacity(paths.iter().map(|path| path.len() + 1).sum());
    for path in paths {
        let path = path.strip_prefix(br"\\?\").unwrap_or(path);
        let is_rooted = path.first().is_some_and(is_separator);
        if is_rooted || has_drive(path) || path.starts_with(b"~") {
            full.clear();
            full.extend(is_rooted.then_some(b'/'));
        }
        for name in path.split(is_separator).filter(|name| !matches!(*name, b"" | b".")) {
            let last = memchr::memrchr(b'/', &full).map_or(0, |slash| slash + 1);
            if name == b".." && !matches!(&full[last..], b"" | b".." | b"~") {
                full.truncate(if last > 1 { last - 1 } else { last });
            } else {
                full.extend((last < full.len()).then_some(b'/'));
                full.extend_from_slice(name);
            }
        }
    }
    full
}

fn is_address(path: &[u8]) -> bool {
    let scheme = path.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    (scheme > 1 && path.get(scheme) == Some(&b':'))
        || path.windows(3).any(|it| it == b"://" && !has_drive(path))
}

fn has_drive(path: &[u8]) -> bool {
    matches!(path, [letter, b':', ..] if letter.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_file_gives_one_name() {
        for (project, folder, path, expected) in [
            ("/srv/shop", "", "./src/a.py", "src/a.py"),
            ("/srv/shop/", "src", "../src//a.py", "src/a.py"),
            ("/srv/shop", "/tmp", "/srv/shop/src/a.py", "src/a.py"),
            ("/srv/shop", "", "../shopping/a.py", "/srv/shopping/a.py"),
            ("/srv", "", "../a.py", "/a.py"),
            ("/home/kim/shop", "", "../notes.md", "~/notes.md"),
            (r"C:\work\shop", r"c:\work\shop\src", r".\a.py", "src/a.py"),
            ("", "", "../a.py", "../a.py"),
            ("", "", "/etc/hosts", "/etc/hosts"),
        ] {
            let name = in_project(project.as_bytes(), [project, folder, path].map(str::as_bytes));
            assert_eq!(name.unwrap().as_str(), expected);
        }
    }
}
