//! The inputs that the PATH arguments name, and the order in which they are read.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{header, name_of, text};
use crate::codex::home::{self, FileName, Listing, TRACE_FILE};
use crate::redact::{self, Printable};

pub struct Input {
    pub place: Place,
    /// The PATH argument that led to this input.
    pub argument: Option<Printable>,
    /// The size in bytes. It is `None` for a pipe or a terminal.
    pub size: Option<u64>,
    /// The thread, if this is a rollout. It is looked up only for a sum.
    pub thread: Option<Printable>,
}

pub enum Place {
    Stdin,
    File(PathBuf),
    Unreadable(PathBuf, io::Error),
}

impl Input {
    pub fn stdin() -> Input {
        Input {
            place: Place::Stdin,
            argument: None,
            size: size_of("/dev/stdin".as_ref()),
            thread: None,
        }
    }

    /// A file that does not exist has the size 0, and gives its error when it is read.
    pub fn file_at(path: PathBuf, argument: Option<Printable>) -> Input {
        let size = fs::metadata(&path).map_or(Some(0), |file| file.is_file().then_some(file.len()));
        Input { place: Place::File(path), argument, size, thread: None }
    }

    pub fn rollout_at(path: PathBuf) -> Input {
        Input { thread: thread_of(&path), ..Input::file_at(path, None) }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.place {
            Place::Stdin => None,
            Place::File(path) | Place::Unreadable(path, _) => Some(path),
        }
    }

    pub fn file(&self) -> Option<Printable> {
        self.path().map(name_of)
    }

    /// Returns the input's name in a diagnostic.
    pub fn name(&self) -> String {
        self.path().map_or("<stdin>".into(), |path| path.display().to_string())
    }

    /// Returns whether a writer may still be adding to it, so that its lines must show as they come.
    pub fn is_live(&self) -> bool {
        self.size.is_none() || self.path().is_none()
    }

    pub(super) fn shares_thread(&self, other: &Input) -> bool {
        self.thread.is_some() && self.thread == other.thread
    }
}

fn size_of(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.len())
}

/// Returns the thread of a rollout. Its header is read only if its name is not one that Codex chose.
pub fn thread_of(path: &Path) -> Option<Printable> {
    match FileName::of(path) {
        Some(name) => Some(redact::name(name.thread.as_bytes())),
        None => Some(header(path)?.id?.redacted()),
    }
}

/// Returns the inputs in the order given. Within one folder, only the longest copy of a rollout is
/// read. With `by_thread`, the files of one thread in a folder follow one another.
pub fn inputs_for_filter(
    arguments: &[OsString],
    by_thread: bool,
    warn: &mut dyn FnMut(String),
) -> Vec<Input> {
    let arrange = |rollouts| {
        let mut rollouts = without_copies(rollouts);
        if by_thread {
            let stem = |path: &PathBuf| FileName::of(path).map(|name| name.stem.to_owned());
            keep_threads_together(
                &mut rollouts,
                |path| FileName::of(path).map(|it| it.thread.to_owned()),
                stem,
            );
        }
        rollouts
    };
    expand(arguments, arrange, warn)
}

/// Returns first the inputs that are not rollouts, and then the rollouts. No file is there twice.
/// A thread's files follow one another, and of its copies the longest comes first.
pub fn inputs_for_sum(
    arguments: &[OsString],
    warn: &mut dyn FnMut(String),
) -> (Vec<Input>, Vec<Input>) {
    let mut inputs = expand(arguments, |rollouts| rollouts, warn);
    let mut seen = HashSet::new();
    inputs.retain_mut(|input| match &input.place {
        Place::File(path) if input.size.is_some() => {
            input.thread = thread_of(path);
            seen.insert((identity(path), input.size))
        }
        _ => true,
    });
    let (mut rollouts, others): (Vec<_>, Vec<_>) =
        inputs.into_iter().partition(|it| it.thread.is_some());
    let order = |input: &Input| {
        let name = input.path().and_then(FileName::of);
        (name.filter(FileName::is_continuation).map(|it| it.stem.to_owned()), Reverse(input.size))
    };
    keep_threads_together(&mut rollouts, |input| input.thread.clone(), order);
    (others, rollouts)
}

/// Replaces each folder by its rollouts, or by the wrapper's traces if it has no rollouts.
fn expand(
    arguments: &[OsString],
    arrange: impl Fn(Vec<PathBuf>) -> Vec<PathBuf>,
    warn: &mut dyn FnMut(String),
) -> Vec<Input> {
    let mut inputs = Vec::from_iter(arguments.is_empty().then(Input::stdin));
    for path in arguments.iter().map(PathBuf::from) {
        let argument = Some(name_of(&path));
        if path.as_os_str() == "-" {
            inputs.push(Input { argument, ..Input::stdin() });
            continue;
        } else if !path.is_dir() {
            inputs.push(Input::file_at(path, argument));
            continue;
        }
        let mut listing = Listing::of(std::slice::from_ref(&path));
        let own_trace = path.join(TRACE_FILE);
        if listing.trace_files.contains(&own_trace) {
            listing.trace_files = vec![own_trace];
        }
        let files = if listing.rollouts.is_empty() {
            listing.trace_files
        } else {
            arrange(listing.rollouts)
        };
        for packed in &listing.packed {
            warn(format!(
                "{}: skipped, since only zstd is read; unpack it first",
                packed.display()
            ));
        }
        if files.is_empty() && listing.unreadable.is_empty() {
            warn(format!("{}: no rollout-*.jsonl file in this folder", path.display()));
        }
        for (path, error) in listing.unreadable {
            inputs.push(Input {
                place: Place::Unreadable(path, error),
                argument: None,
                size: Some(0),
                thread: None,
            });
        }
        inputs.extend(files.into_iter().map(|file| Input::file_at(file, argument.clone())));
    }
    inputs
}

/// The names that Codex gives are unique. Any other file is known by where it really is.
fn identity(path: &Path) -> OsString {
    let name = |path: &Path| FileName::of(path).map(|name| name.stem.into());
    name(path).unwrap_or_else(|| {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        name(&real).unwrap_or_else(|| {
            if home::is_compressed(&real) { home::other_form(&real) } else { real }.into()
        })
    })
}

/// Keeps the longest copy of each rollout, in the place of the first.
pub fn without_copies(rollouts: Vec<PathBuf>) -> Vec<PathBuf> {
    let length = |path: &Path| match home::is_compressed(path) {
        true => io::copy(&mut text::decode(text::open(path).ok()?).ok()?, &mut io::sink()).ok(),
        false => size_of(path),
    };
    let mut places = HashMap::new();
    let mut kept: Vec<PathBuf> = Vec::new();
    for path in rollouts {
        let place = *places.entry(identity(&path)).or_insert(kept.len());
        match kept.get_mut(place) {
            // Codex expands a rollout to resume it, so the plain file beside a `.zst` is the later.
            Some(known) if path.with_extension("") == *known => {}
            Some(known) if length(&path) > length(known) => *known = path,
            Some(_) => {}
            None => kept.push(path),
        }
    }
    kept
}

/// Moves all the files of a thread to where its first one is, and sorts them there by `order`.
fn keep_threads_together<T, K: std::hash::Hash + Eq, O: Ord>(
    files: &mut Vec<T>,
    thread: impl Fn(&T) -> Option<K>,
    order: impl Fn(&T) -> O,
) {
    let mut firsts = HashMap::new();
    let mut placed = Vec::new();
    for (index, file) in files.drain(..).enumerate() {
        let place = thread(&file).map_or(index, |thread| *firsts.entry(thread).or_insert(index));
        placed.push((place, file));
    }
    placed.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| order(&a.1).cmp(&order(&b.1))));
    files.extend(placed.into_iter().map(|(_, file)| file));
}
