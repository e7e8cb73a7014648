//! Where Codex takes its prompt from, and so how large that is.

use std::ffi::OsString;

#[derive(Clone, Copy)]
pub enum Prompt {
    Stdin,
    /// An argument of so many bytes. Stdin is ignored.
    Argument(u64),
    /// An argument of so many bytes. Codex appends stdin, if there is any, in words of its own.
    ArgumentAndStdin(u64),
    /// The command is not `codex exec`, though it may start that.
    ProbablyStdin,
    /// Codex writes it, or is sent it among other things.
    Elsewhere,
}

impl Prompt {
    /// `operands` are those after `exec`. With `--last`, `resume` takes no thread id.
    pub(super) fn of_exec(operands: &[OsString], resumes_last: bool) -> Prompt {
        let (subcommand, rest) = match operands {
            [first, rest @ ..] => (first.to_str(), rest),
            [] => return Prompt::Stdin,
        };
        match (subcommand, rest) {
            (Some("-" | "resume"), []) => Prompt::Stdin,
            (Some("resume"), [_thread]) if !resumes_last => Prompt::Stdin,
            (Some("review"), []) | (Some("fork"), [] | [_]) => Prompt::Elsewhere,
            (Some("resume" | "fork" | "review"), [.., prompt]) if prompt == "-" => Prompt::Stdin,
            (Some("resume" | "fork" | "review"), [.., prompt]) => {
                Prompt::Argument(prompt.len() as u64)
            }
            (Some(prompt), []) => Prompt::ArgumentAndStdin(prompt.len() as u64),
            _ => Prompt::Elsewhere,
        }
    }

    pub fn may_be_on_stdin(self) -> bool {
        !matches!(self, Prompt::Argument(_) | Prompt::Elsewhere)
    }

    /// Its size, given that of stdin and that in Codex's own record of the call.
    pub fn bytes(self, stdin: Option<u64>, recorded: Option<u64>) -> Option<u64> {
        let piped = stdin.filter(|&bytes| bytes > 0);
        match self {
            Prompt::Stdin => piped.or(recorded),
            Prompt::ProbablyStdin => recorded.or(piped),
            Prompt::Argument(bytes) => recorded.or(Some(bytes)),
            Prompt::ArgumentAndStdin(bytes) => recorded.or((stdin == Some(0)).then_some(bytes)),
            Prompt::Elsewhere => recorded,
        }
    }
}
