//! Measuring a call's prompt, schema and workspace.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{File, Folder, Given, Workspace};
use crate::input;
use crate::json::Scanner;

pub fn prompt_bytes(path: &Path) -> io::Result<u64> {
    let mut file = fs::File::open(path)?;
    match file.metadata()? {
        metadata if metadata.is_file() => Ok(metadata.len()),
        _ => io::copy(&mut file, &mut io::sink()),
    }
}

/// The schema's length as compact JSON.
pub fn schema_bytes(path: &Path) -> io::Result<u64> {
    let mut json = Scanner::new(input::decode(fs::File::open(path)?)?);
    let size = json.sized(Scanner::skip).and_then(|((), bytes)| json.expect_end().map(|()| bytes));
    json.close()?;
    size.map_err(|_| io::Error::other("the schema is not one JSON value"))
}

impl Workspace {
    /// Looks at sizes only, and opens no file.
    pub fn measure(root: &Path, top: usize) -> Workspace {
        Workspace {
            input: Folder::measure(&root.join("input"), top),
            prompt: Folder::measure(&root.join("prompt"), top),
        }
    }
}

impl Folder {
    /// Whatever vanishes or cannot be read on the way is left out.
    fn measure(root: &Path, top: usize) -> Option<Folder> {
        fs::read_dir(root).ok()?;
        let mut folder = Folder::default();
        let mut unvisited = vec![PathBuf::new()];
        while let Some(relative) = unvisited.pop() {
            for entry in fs::read_dir(root.join(&relative)).into_iter().flatten().flatten() {
                let path = relative.join(entry.file_name());
                // `file_type` does not follow links and `metadata` does: no loop is ever entered.
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    unvisited.push(path);
                } else if let Some(file) =
                    fs::metadata(entry.path()).ok().filter(fs::Metadata::is_file)
                {
                    folder.add(File { path: Given::path(&path), bytes: file.len() }, top);
                }
            }
        }
        Some(folder)
    }

    fn add(&mut self, file: File, top: usize) {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(file.bytes);
        let rank = (Reverse(file.bytes), &file.path);
        let place =
            self.largest.partition_point(|other| (Reverse(other.bytes), &other.path) < rank);
        self.largest.insert(place, file);
        self.largest.truncate(top);
    }
}
