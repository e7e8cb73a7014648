//! Where Codex will look for things, going by its arguments and its environment.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub struct CodexFlags {
    pub workspace: Option<PathBuf>,
    pub schema: Option<PathBuf>,
}

impl CodexFlags {
    pub fn among(arguments: &[OsString]) -> CodexFlags {
        CodexFlags {
            workspace: last_value(arguments, &["--cd", "-C"]),
            schema: last_value(arguments, &["--output-schema"]),
        }
    }
}

pub fn default_sessions() -> Option<PathBuf> {
    let named = env::var_os("CODEX_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    Some(named.or_else(|| Some(env::home_dir()?.join(".codex")))?.join("sessions"))
}

/// Reads `NAME VALUE`, `NAME=VALUE` and, for a short name, `NAMEVALUE`.
fn last_value(arguments: &[OsString], names: &[&str]) -> Option<PathBuf> {
    let mut arguments =
        arguments.iter().map(|word| word.as_bytes()).take_while(|word| word != b"--");
    let mut value = None;
    while let Some(argument) = arguments.next() {
        for name in names {
            match argument.strip_prefix(name.as_bytes()) {
                Some([]) => value = arguments.next(),
                Some([b'=', joined @ ..]) => value = Some(joined),
                Some(joined) if !name.starts_with("--") => value = Some(joined),
                _ => {}
            }
        }
    }
    value.map(|value| OsStr::from_bytes(value).into())
}
