//! Standing in for Codex under an SDK that takes a program's path, and no arguments for it.

use std::env;
use std::ffi::OsString;

/// Holds the arguments of `run` as a JSON array. It is kept from the command, or a `ctxtrace` that
/// the agent ran would start another Codex.
pub const VARIABLE: &str = "CTXTRACE_RUN";

/// What goes before the process's own arguments: nothing, unless [`VARIABLE`] is set.
pub fn leading_arguments() -> Result<Vec<OsString>, String> {
    let Some(json) = env::var_os(VARIABLE).filter(|json| !json.is_empty()) else {
        return Ok(Vec::new());
    };
    let arguments: Vec<String> = serde_json::from_slice(json.as_encoded_bytes())
        .map_err(|_| format!("{VARIABLE} takes a JSON array of strings"))?;
    Ok(["run".into()].into_iter().chain(arguments).map(OsString::from).collect())
}
