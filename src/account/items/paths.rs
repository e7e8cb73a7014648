//! Gives a file or a folder one name, however the trace spelled it.

use crate::redact::{self, Printable};
use crate::shell::bytes::search;

/// Returns the name of the project in a working folder.
///
/// A Windows drive ignores letter case, and Codex's clients spell one folder in several ways. So a
/// folder on a drive is written in lower case, after a capital drive letter: `C:/src/kiln`. The
/// name depends on nothing but the folder, so equal names can be summed in any order.
pub fn project(folder: &[u8]) -> Printable {
    if is_address(folder) {
        return redact::path(folder);
    }
    let folder = resolve([folder]);
    // The name is redacted before its case is changed, because the redactor recognises some secrets
    // by their capital letters.
    let shown = redact::path(&folder);
    if !ignores_case(&folder) {
        return shown;
    }
    let mut name = shown.as_str().to_lowercase();
    if has_drive(name.as_bytes()) {
        name[..1].make_ascii_uppercase();
    }
    Printable::trusted(&name)
}

/// Resolves each of `paths` against the one before, and returns the redacted result, relative to
/// `project` if it is inside that folder. Returns `None` if any of the paths is an address such as
/// a URL, because resolving would mangle it, and the redactor could then miss a secret in it.
pub fn in_project<const N: usize>(project: &[u8], paths: [&[u8]; N]) -> Option<Printable> {
    if paths.into_iter().any(is_address) {
        return None;
    }
    let project = resolve([project]);
    let full = resolve(paths);
    // The trace does not say which folder `~` stands for. So a path that starts with `~` is
    // compared with a project whose home folder is also written as `~`.
    let project = match (full.first(), str::from_utf8(&project)) {
        (Some(b'~'), Ok(project)) => redact::tilde(project).as_bytes().to_vec(),
        _ => project,
    };
    let is_same = |start: &[u8]| {
        start == project || (ignores_case(&project) && start.eq_ignore_ascii_case(&project))
    };
    Some(match full.split_at_checked(project.len()) {
        Some((start, [b'/', inside @ ..])) if !start.is_empty() && is_same(start) => {
            redact::path(inside)
        }
        _ => redact::path(&full),
    })
}

/// Resolves each path against the one before, without looking at any file. Backslashes become
/// slashes.
fn resolve<const N: usize>(paths: [&[u8]; N]) -> Vec<u8> {
    let is_separator = |byte: &u8| matches!(byte, b'/' | b'\\');
    let mut full = Vec::with_capacity(paths.iter().map(|path| path.len() + 1).sum());
    for path in paths {
        let path = path.strip_prefix(br"\\?\").unwrap_or(path);
        let is_rooted = path.first().is_some_and(is_separator);
        if is_rooted || has_drive(path) || path.starts_with(b"~") {
            full.clear();
            if is_rooted {
                full.push(b'/');
            }
        }
        for name in path.split(is_separator).filter(|name| !matches!(*name, b"" | b".")) {
            let last = full.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
            if name == b".." && !matches!(&full[last..], b"" | b".." | b"~") {
                full.truncate(if last > 1 { last - 1 } else { last });
            } else {
                if last < full.len() {
                    full.push(b'/');
                }
                full.extend_from_slice(name);
            }
        }
    }
    full
}

fn is_address(path: &[u8]) -> bool {
    let scheme = path.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    (scheme > 1 && path.get(scheme) == Some(&b':'))
        || (search(path, 0, b"://").is_some() && !has_drive(path))
}

fn has_drive(path: &[u8]) -> bool {
    matches!(path, [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// Returns whether a resolved path is on a Windows drive, which WSL mounts as `/mnt/d`.
fn ignores_case(path: &[u8]) -> bool {
    has_drive(path)
        || matches!(path.strip_prefix(b"/mnt/"), Some([b'a'..=b'z'] | [b'a'..=b'z', b'/', ..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letter_case_counts_except_on_a_windows_drive() {
        for (folder, expected) in [
            (r"c:\Src\Kiln", "C:/src/kiln"),
            (r"\\?\C:\SRC\kiln\", "C:/src/kiln"),
            (r"c:\users\Ann\Ölmühle", "~/ölmühle"),
            ("/mnt/d/Src/Kiln", "/mnt/d/src/kiln"),
            ("/mnt/data/Kiln", "/mnt/data/Kiln"),
            ("/home/ann/Kiln", "~/Kiln"),
        ] {
            assert_eq!(project(folder.as_bytes()).as_str(), expected);
        }
    }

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
            ("/mnt/d/Shop", "", "/mnt/d/shop/A.py", "A.py"),
            ("", "", "../a.py", "../a.py"),
            ("", "", "/etc/hosts", "/etc/hosts"),
        ] {
            let name = in_project(project.as_bytes(), [project, folder, path].map(str::as_bytes));
            assert_eq!(name.unwrap().as_str(), expected);
        }
    }
}
