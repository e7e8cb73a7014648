//! Parses Codex's command line, to learn which settings and prompt a wrapped run will use.

use std::ffi::OsString;
use std::path::PathBuf;

use lexopt::prelude::*;

use crate::model::Name;
use crate::model::event::AgentSettings;

/// Codex's flags that take a value which ctxtrace does not need, and so must skip. If a flag is
/// missing from this list, its value is mistaken for a prompt, and the prompt's size usually has to
/// come from the rollout instead.
const LONG_WITH_VALUE: [&str; 18] = [
    "add-dir",
    "ask-for-approval",
    "base",
    "color",
    "commit",
    "cyber-access-program",
    "disable",
    "enable",
    "env",
    "image",
    "local-provider",
    "output-last-message",
    "profile",
    "remote",
    "remote-auth-token-env",
    "sandbox",
    "thread-source",
    "title",
];
const SHORT_WITH_VALUE: &str = "aiops";

#[derive(Default)]
pub struct CodexFlags {
    /// The model, effort and tier, as far as the arguments set them.
    pub settings: AgentSettings,
    pub workspace: Option<PathBuf>,
    pub schema: Option<PathBuf>,
    pub prompt: Prompt,
    pub has_json: bool,
    pub is_app_server: bool,
}

impl CodexFlags {
    /// Parses the arguments of a Codex command. They may be preceded by a launcher's own arguments,
    /// as in `npx @openai/codex exec`.
    pub fn among(arguments: &[OsString]) -> CodexFlags {
        let mut flags = CodexFlags::default();
        let mut resumes_last = false;
        let mut operands = Vec::new();
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Ok(Some(argument)) = parser.next() {
            match argument {
                Short('C') | Long("cd") => flags.workspace = parser.value().ok().map(PathBuf::from),
                Long("output-schema") => flags.schema = parser.value().ok().map(PathBuf::from),
                Long("json" | "experimental-json") => flags.has_json = true,
                Short('m') | Long("model") => {
                    flags.settings.model =
                        parser.value().ok().map(|it| Name::new(it.as_encoded_bytes()))
                }
                Short('c') | Long("config") => {
                    flags.note_config(&parser.value().unwrap_or_default().to_string_lossy())
                }
                Long("last") => resumes_last = true,
                Long(name) if LONG_WITH_VALUE.contains(&name) => _ = parser.value(),
                Short(name) if SHORT_WITH_VALUE.contains(name) => _ = parser.value(),
                Long(_) | Short(_) => _ = parser.optional_value(),
                Value(operand) => operands.push(operand),
            }
        }
        // Skip the launcher's words: in `pnpm exec codex exec`, only the second `exec` is Codex's.
        let launcher = operands.iter().position(|word| word == "codex").map_or(0, |at| at + 1);
        let mut words = operands[launcher..].iter();
        let subcommand = words.find(|&word| word == "exec" || word == "e" || word == "app-server");
        flags.is_app_server = subcommand.is_some_and(|word| word == "app-server");
        flags.prompt = match subcommand {
            _ if flags.is_app_server => Prompt::Elsewhere,
            Some(_) => Prompt::of_exec(words.as_slice(), resumes_last),
            None => Prompt::ProbablyStdin,
        };
        flags
    }

    /// Applies one `-c KEY=VALUE` option, whose value is TOML or a bare word. A model given with
    /// `--model` takes precedence over `-c model=...`.
    fn note_config(&mut self, assignment: &str) {
        let Some((key, value)) = assignment.split_once('=') else { return };
        let value = Some(Name::new(value.trim().trim_matches(['"', '\'']).as_bytes()));
        match key.trim() {
            "model" if self.settings.model.is_none() => self.settings.model = value,
            "model_reasoning_effort" => self.settings.effort = value,
            "service_tier" => self.settings.service_tier = value,
            _ => {}
        }
    }
}

/// Where Codex takes its prompt from.
#[derive(Clone, Copy, Default)]
pub enum Prompt {
    Stdin,
    /// The prompt is an argument of this many bytes. Stdin is ignored.
    Argument(u64),
    /// The prompt is an argument of this many bytes. If stdin is not empty, Codex appends it with
    /// some added text, so the final size cannot be worked out from the argument.
    ArgumentAndStdin(u64),
    /// The command is not `codex exec`, but may be a script that runs it and passes stdin on.
    ProbablyStdin,
    /// The prompt is neither an argument nor plain stdin: Codex writes it itself (as for a review),
    /// or receives it inside a message (as the app server does).
    #[default]
    Elsewhere,
}

impl Prompt {
    /// Works out where `codex exec` gets its prompt, from the operands that follow `exec`.
    /// `resumes_last` is set by `--last`, with which `resume` takes no thread id.
    fn of_exec(operands: &[OsString], resumes_last: bool) -> Prompt {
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

    /// Returns the prompt's size, given the size of stdin and the size that the rollout records.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_app_server_is_known_by_its_subcommand() {
        let cases = [
            ("app-server --listen stdio://", true),
            ("--config a=b app-server", true),
            ("exec codex app-server", true),
            ("exec --json app-server", false),
            ("--cd app-server exec", false),
        ];
        for (line, expected) in cases {
            let arguments: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(CodexFlags::among(&arguments).is_app_server, expected, "{line}");
        }
    }
}
