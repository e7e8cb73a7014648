//! The inputs that the PATH arguments name, and the order in which they are read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{header, name_of, text};
use crate::codex::home::{self, FileName, Listing, TRACE_FILE};
use crate::redact::{self, Printable};

#[derive(Default)]
pub struct Input {
    pub place: Place,
    /// The PATH argument that led to this input.
    pub argument: Option<Printable>,
    /// The size in bytes. It is `None` for a pipe or a terminal.
    pub size: Option<u64>,
    /// The id of the thread, if this input is a rollout. It is filled in only for commands that
    /// sum.
    pub thread: Option<Printable>,
}

#[derive(Default)]
pub enum Place {
    #[default]
    Stdin,
    File(PathBuf),
    Unreadable(PathBuf, io::Error),
}

impl Input {
    fn stdin() -> Input {
        Input { size: size_of("/dev/stdin".as_ref()), ..Input::default() }
    }

    /// Returns the input that a PATH argument names: a file, or stdin for `-`.
    pub fn named(path: PathBuf) -> Input {
        let argument = Some(name_of(&path));
        let input = if path.as_os_str() == "-" { Input::stdin() } else { Input::file_at(path) };
        Input { argument, ..input }
    }

    /// Returns the input for a file. A missing file gets the size 0, and its error is reported
    /// later, when it is read.
    pub fn file_at(path: PathBuf) -> Input {
        let size = fs::metadata(&path).map_or(Some(0), |file| file.is_file().then_some(file.len()));
        Input { place: Place::File(path), size, ..Input::default() }
    }

    pub fn rollout_at(path: PathBuf) -> Input {
        Input { thread: thread_of(&path), ..Input::file_at(path) }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.place {
            Place::Stdin => None,
            Place::File(path) | Place::Unreadable(path, _) => Some(path),
        }
    }

    /// Returns the input's name in a diagnostic.
    pub fn name(&self) -> String {
        self.path().map_or("<stdin>".into(), |path| path.display().to_string())
    }

    /// Returns whether the input is stdin or a pipe. A writer may still be adding to such an input,
    /// so output for it must be printed without delay.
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

/// Returns the id of a rollout's thread. The id comes from the file name if Codex chose that name,
/// and otherwise from the file's header.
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
            keep_threads_together(&mut rollouts, |path| {
                let name = FileName::of(path)?;
                Some((name.thread.to_owned(), name.stem.to_owned()))
            });
        }
        rollouts
    };
    expand(arguments, arrange, warn)
}

/// Returns two lists: the inputs that are not rollouts, and the rollouts. No file appears twice.
/// The files of one thread are adjacent, and among copies of a file the longest comes first.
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
    keep_threads_together(&mut rollouts, |input| {
        let continuation = input.path().and_then(FileName::of).filter(FileName::is_continuation);
        Some((
            input.thread.clone(),
            (continuation.map(|it| it.stem.to_owned()), Reverse(input.size)),
        ))
    });
    (others, rollouts)
}

/// Turns the PATH arguments into inputs. A folder is replaced by its rollouts, in the order that
/// `arrange` gives them, or by the wrapper's trace files if it has no rollouts.
fn expand(
    arguments: &[OsString],
    arrange: impl Fn(Vec<PathBuf>) -> Vec<PathBuf>,
    warn: &mut dyn FnMut(String),
) -> Vec<Input> {
    if arguments.is_empty() {
        return vec![Input::stdin()];
    }
    let mut inputs = Vec::new();
    for path in arguments.iter().map(PathBuf::from) {
        if path.as_os_str() == "-" || !path.is_dir() {
            inputs.push(Input::named(path));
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
            let place = Place::Unreadable(path, error);
            inputs.push(Input { place, size: Some(0), ..Input::default() });
        }
        let argument = name_of(&path);
        for file in files {
            inputs.push(Input { argument: Some(argument.clone()), ..Input::file_at(file) });
        }
    }
    inputs
}

/// Returns what all the copies of a file have in common. For a rollout that is the name that Codex
/// gave it, and for any other file its real path.
fn identity(path: &Path) -> OsString {
    let name = |path: &Path| FileName::of(path).map(|name| name.stem.into());
    name(path).unwrap_or_else(|| {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        name(&real).unwrap_or_else(|| {
            if home::is_compressed(&real) { home::other_form(&real) } else { real }.into()
        })
    })
}

/// Removes duplicate rollouts. The longest copy of each is kept, at the position of the first.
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
            // Prefer a plain file to the `.zst` beside it. Codex decompresses a rollout to resume
            // it, so the plain file is the newer.
            Some(known) if path.with_extension("") == *known => {}
            Some(known) if length(&path) > length(known) => *known = path,
            Some(_) => {}
            None => kept.push(path),
        }
    }
    kept
}

/// Moves all the files of a thread to where its first one is. `thread_and_rank` returns a file's
/// thread, and what orders it among that thread's files. A file with no thread stays in its place.
fn keep_threads_together<T, K: std::hash::Hash + Eq, R: Ord>(
    files: &mut Vec<T>,
    thread_and_rank: impl Fn(&T) -> Option<(K, R)>,
) {
    let mut firsts = HashMap::new();
    let mut placed = BTreeMap::new();
    for (index, file) in files.drain(..).enumerate() {
        let (thread, rank) = thread_and_rank(&file).unzip();
        let first = thread.map_or(index, |thread| *firsts.entry(thread).or_insert(index));
        placed.insert((first, rank, index), file);
    }
    files.extend(placed.into_values());
}
