//! What ctxtrace takes from its surroundings, other than its arguments and streams.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use crate::platform;

/// The facts that a run takes from its process. The default value has no Codex home, so a run with
/// it reads only what its arguments name.
#[derive(Clone, Default)]
pub struct Environment {
    /// The folder in which Codex keeps its sessions.
    pub codex_home: Option<PathBuf>,
    /// The thread that ran this command, if Codex ran it.
    pub codex_thread_id: Option<String>,
    pub stdin_is_terminal: bool,
    /// Stdin is `/dev/null`, as it is under cron and in CI.
    pub stdin_is_null: bool,
    /// Whether, after an error, ctxtrace may look at the process's stdin to see if Codex ran it as
    /// a hook.
    pub may_peek_at_stdin: bool,
}

impl Environment {
    /// Reads the current process's environment. The Codex home is `CODEX_HOME`, or else `.codex` in
    /// the user's home folder.
    pub fn of_process() -> Environment {
        let named_home = env::var_os("CODEX_HOME").filter(|home| !home.is_empty());
        let usual_home = || Some(env::home_dir()?.join(".codex"));
        Environment {
            codex_home: named_home.map(PathBuf::from).or_else(usual_home),
            codex_thread_id: env::var("CODEX_THREAD_ID").ok().filter(|id| !id.is_empty()),
            stdin_is_terminal: io::stdin().is_terminal(),
            stdin_is_null: platform::stdin_is_null(),
            may_peek_at_stdin: !io::stdin().is_terminal(),
        }
    }
}
