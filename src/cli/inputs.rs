//! The inputs that the operands name, and reading one of them with its diagnostics.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read};
use std::iter;
use std::path::{Path, PathBuf};

use super::args::Options;
use super::console::{Console, Severity};
use crate::account::{Completer, Finding, Settings, Warning};
use crate::input;
use crate::platform;
use crate::sessions::Sessions;
use crate::snapshot::Given;
use crate::trace::{Contents, Trace};

const EXPECTED: &str = "expected a Codex SDK Turn, `codex exec --json` events or a rollout file";

pub enum Input {
    Stdin,
    File(PathBuf),
    UnreadableFolder(PathBuf, io::Error),
    FolderWithoutRollouts(PathBuf),
}

/// Receives what is found in an input.
pub trait Listener {
    fn finding(&mut self, finding: Finding, console: &mut dyn Console);

    /// The next read may block.
    fn before_read(&mut self, _console: &mut dyn Console) {}
}

/// In order. Folders are listed only as they are reached.
pub fn named_by(options: &Options) -> impl Iterator<Item = Input> + Send {
    let named = options.operands.iter().map(Path::new).flat_map(
        |path| -> Box<dyn Iterator<Item = Input> + Send> {
            if path.as_os_str() == "-" {
                return Box::new(iter::once(Input::Stdin));
            }
            if !path.is_dir() {
                return Box::new(iter::once(Input::File(path.into())));
            }
            let mut rollouts = input::rollouts_below(path).peekable();
            let empty =
                rollouts.peek().is_none().then(|| Input::FolderWithoutRollouts(path.into()));
            let rollouts = rollouts.map(|found| {
                found.map_or_else(|(path, error)| Input::UnreadableFolder(path, error), Input::File)
            });
            Box::new(rollouts.chain(empty))
        },
    );
    named.chain(options.operands.is_empty().then_some(Input::Stdin))
}

impl Input {
    /// The path as given.
    pub fn file(&self) -> Option<Given> {
        match self {
            Input::Stdin => None,
            Input::File(path)
            | Input::UnreadableFolder(path, _)
            | Input::FolderWithoutRollouts(path) => Some(Given::path(path)),
        }
    }

    /// Its name in a diagnostic.
    pub fn name(&self) -> String {
        self.file().map_or("<stdin>".into(), |file| file.0)
    }
}

/// What the reading of every input shares.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub options: &'a Options,
    pub settings: &'a Settings,
}

impl Reading<'_> {
    /// Reads `input` to its end, and reports whatever is wrong with it. True if it held records.
    pub fn read(
        self,
        input: Input,
        stdin: &mut dyn Read,
        listener: &mut dyn Listener,
        console: &mut dyn Console,
    ) -> bool {
        let name = input.name();
        let result = match input {
            Input::Stdin => {
                platform::widen_stdin();
                self.read_from(stdin, &name, listener, console)
            }
            Input::File(path) => File::open(path)
                .and_then(|mut file| self.read_from(&mut file, &name, listener, console)),
            Input::UnreadableFolder(_, error) => Err(error),
            Input::FolderWithoutRollouts(_) => {
                console.complain(
                    Severity::Warning,
                    format_args!("{name}: no rollout-*.jsonl file in this folder"),
                );
                Ok(Contents::Nothing)
            }
        };
        match &result {
            _ if console.is_closed() => {}
            Err(error) => console.complain(Severity::Error, format_args!("{name}: {error}")),
            Ok(Contents::NothingRecognised) => {
                console.complain(
                    Severity::Error,
                    format_args!("{name}: nothing recognised; {EXPECTED}"),
                );
            }
            Ok(_) => {}
        }
        result.is_ok_and(|contents| contents == Contents::Records)
    }

    fn read_from(
        self,
        source: &mut dyn Read,
        name: &str,
        listener: &mut dyn Listener,
        console: &mut dyn Console,
    ) -> io::Result<Contents> {
        let audience = RefCell::new(Audience { listener, console });
        let text = input::decode(Announced { source, audience: &audience })?;
        let complete = self.options.sessions.as_deref().map(|folder| -> Completer {
            let mut sessions = Sessions::new(folder, self.settings);
            Box::new(move |call| sessions.complete(call))
        });
        let result = Trace::new(text, self.settings, complete).finish(&mut |finding| {
            let Audience { listener, console } = &mut *audience.borrow_mut();
            match finding {
                _ if console.is_closed() => {}
                Finding::Warning { line, warning } => {
                    let fails = self.options.strict
                        && matches!(warning, Warning::Damaged(_) | Warning::Refused(_));
                    let severity = if fails { Severity::Failure } else { Severity::Warning };
                    console.complain(severity, format_args!("{name}:{line}: {warning}"));
                }
                finding => listener.finding(finding, *console),
            }
        });
        let Audience { listener, console } = audience.into_inner();
        listener.before_read(console);
        result
    }
}

struct Audience<'a> {
    listener: &'a mut dyn Listener,
    console: &'a mut dyn Console,
}

/// Tells the audience of each read, and stops once there is no one to print for.
struct Announced<'a, 'b> {
    source: &'a mut dyn Read,
    audience: &'a RefCell<Audience<'b>>,
}

impl Read for Announced<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Audience { listener, console } = &mut *self.audience.borrow_mut();
        listener.before_read(*console);
        if console.is_closed() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        self.source.read(buffer).inspect(|&bytes| console.note_read(bytes as u64))
    }
}
