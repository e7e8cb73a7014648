//! Finding the rollouts below a folder.

use std::path::{Path, PathBuf};
use std::{fs, io, iter};

/// Every `rollout-*.jsonl` and `rollout-*.jsonl.zst`, in path order, and each folder that cannot be
/// listed. No file is opened, and no linked folder is entered.
pub fn rollouts_below(
    root: &Path,
) -> impl Iterator<Item = Result<PathBuf, (PathBuf, io::Error)>> + use<> {
    // The next to visit is last. True marks a folder.
    let mut unvisited = vec![(root.to_owned(), true)];
    iter::from_fn(move || {
        loop {
            let (path, is_folder) = unvisited.pop()?;
            if !is_folder {
                return Some(Ok(path));
            }
            match list(&path) {
                Ok(entries) => unvisited.extend(entries.into_iter().rev()),
                Err(error) => return Some(Err((path, error))),
            }
        }
    })
}

fn list(folder: &Path) -> io::Result<Vec<(PathBuf, bool)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        let name = name.as_encoded_bytes();
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        // Codex expands a compressed rollout to resume it, so the plain one is the newer.
        let is_rollout = name.starts_with(b"rollout-")
            && (name.ends_with(b".jsonl")
                || (name.ends_with(b".jsonl.zst") && !path.with_extension("").is_file()));
        // Opening a named pipe would wait for ever.
        let is_special = || fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file());
        if is_folder || (is_rollout && !is_special()) {
            entries.push((path, is_folder));
        }
    }
    entries.sort();
    Ok(entries)
}
