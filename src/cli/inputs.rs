//! The inputs that the operands name.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::input::{Listing, TRACE_FILE};
use crate::redact::Printable;
use crate::trace;

pub enum Input {
    Stdin,
    File(PathBuf),
    Unreadable(PathBuf, io::Error),
    EmptyFolder(PathBuf),
}

/// In order. No operand is stdin. `by_thread` keeps a reverted thread's files together.
pub fn named_by(operands: &[impl AsRef<Path>], by_thread: bool) -> Vec<Input> {
    let named = operands.iter().map(AsRef::as_ref).flat_map(|path| match path {
        _ if path.as_os_str() == "-" => vec![Input::Stdin],
        _ if path.is_dir() => below(&[path.into()], by_thread),
        _ => vec![Input::File(path.into())],
    });
    named.chain(operands.is_empty().then_some(Input::Stdin)).collect()
}

/// The rollouts below some folders, or else the wrapper's traces.
pub fn below(folders: &[PathBuf], by_thread: bool) -> Vec<Input> {
    let mut listing = Listing::of(folders);
    if by_thread {
        listing.keep_threads_together();
    }
    let Listing { rollouts, mut trace_files, unreadable } = listing;
    let is_own = |file: &PathBuf| folders.iter().any(|folder| folder.join(TRACE_FILE) == *file);
    if trace_files.iter().any(is_own) {
        trace_files.retain(is_own);
    }
    let files = if rollouts.is_empty() { trace_files } else { rollouts };
    let unreadable = unreadable.into_iter().map(|(path, error)| Input::Unreadable(path, error));
    let mut inputs: Vec<_> = unreadable.chain(files.into_iter().map(Input::File)).collect();
    inputs.extend(folders.first().filter(|_| inputs.is_empty()).cloned().map(Input::EmptyFolder));
    inputs
}

impl Input {
    /// The path as given.
    pub fn file(&self) -> Option<Printable> {
        match self {
            Input::Stdin => None,
            Input::File(path) | Input::Unreadable(path, _) | Input::EmptyFolder(path) => {
                Some(trace::name_of(path))
            }
        }
    }

    /// Its name in a diagnostic.
    pub fn name(&self) -> String {
        self.file().map_or("<stdin>".into(), |file| file.to_string())
    }

    /// `None` for a pipe, whose lines must show as they come.
    pub fn size(&self) -> Option<u64> {
        let metadata = match self {
            Input::Stdin => fs::metadata("/dev/stdin").ok()?,
            Input::File(path) if path.exists() => path.metadata().ok()?,
            _ => return Some(0),
        };
        metadata.is_file().then_some(metadata.len())
    }
}
