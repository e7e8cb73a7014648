//! Measuring a call's prompt, schema and workspace.

use std::cmp::Reverse;
use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

use super::text;
use crate::bounded::Top;
use crate::json::Scanner;
use crate::model::{File, Folder, Workspace};
use crate::redact::Printable;

pub fn prompt_bytes(path: &Path) -> io::Result<u64> {
    let mut file = fs::File::open(path)?;
    match file.metadata()? {
        metadata if metadata.is_file() => Ok(metadata.len()),
        _ => io::copy(&mut file, &mut io::sink()),
    }
}

/// Returns the schema's length as compact JSON.
pub fn schema_bytes(path: &Path) -> io::Result<u64> {
    let mut json = Scanner::new(text::decode(fs::File::open(path)?)?);
    let size = json.sized(Scanner::skip).and_then(|((), bytes)| json.expect_end().map(|()| bytes));
    json.close()?;
    size.map_err(|_| io::Error::other("the schema is not one JSON value"))
}

/// Measures the `input` and `prompt` folders under `root`. Only sizes are read; no file is opened.
pub fn workspace(root: &Path, top: usize) -> Workspace {
    Workspace { input: folder(&root.join("input"), top), prompt: folder(&root.join("prompt"), top) }
}

/// Counts the files and bytes under `root`, and lists the `top` largest files. A file that vanishes
/// or cannot be examined is left out.
fn folder(root: &Path, top: usize) -> Option<Folder> {
    fs::read_dir(root).ok()?;
    let mut folder = Folder::default();
    let mut largest = Top::new(top);
    for entry in WalkDir::new(root).into_iter().flatten() {
        // A link to a file counts, and a linked folder is not entered.
        if let Some(file) = fs::metadata(entry.path()).ok().filter(fs::Metadata::is_file) {
            let path = Printable::trusted(&entry.path().strip_prefix(root).ok()?.to_string_lossy());
            folder.files += 1;
            folder.bytes = folder.bytes.saturating_add(file.len());
            largest.offer((Reverse(file.len()), path.clone()), || File { path, bytes: file.len() });
        }
    }
    Some(Folder { largest: largest.drain().collect(), ..folder })
}
