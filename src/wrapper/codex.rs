//! What Codex will do, going by its arguments.

use std::ffi::OsString;
use std::path::PathBuf;

use lexopt::prelude::*;

use super::Prompt;

/// Codex's other flags that take a value. The value of one that is missing here is taken for a
/// prompt, which leaves the prompt's size to the rollout.
const LONG_WITH_VALUE: [&str; 20] = [
    "add-dir",
    "ask-for-approval",
    "base",
    "color",
    "commit",
    "config",
    "cyber-access-program",
    "disable",
    "enable",
    "env",
    "image",
    "local-provider",
    "model",
    "output-last-message",
    "profile",
    "remote",
    "remote-auth-token-env",
    "sandbox",
    "thread-source",
    "title",
];
const SHORT_WITH_VALUE: &str = "acimops";

pub struct CodexFlags {
    pub workspace: Option<PathBuf>,
    pub schema: Option<PathBuf>,
    pub prompt: Prompt,
    pub has_json: bool,
    pub is_app_server: bool,
}

impl CodexFlags {
    /// A launcher's own arguments may come first, as in `npx @openai/codex exec`.
    pub fn among(arguments: &[OsString]) -> CodexFlags {
        let (mut workspace, mut schema) = (None, None);
        let (mut has_json, mut resumes_last) = (false, false);
        let mut operands = Vec::new();
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Ok(Some(argument)) = parser.next() {
            match argument {
                Short('C') | Long("cd") => workspace = parser.value().ok().map(PathBuf::from),
                Long("output-schema") => schema = parser.value().ok().map(PathBuf::from),
                Long("json" | "experimental-json") => has_json = true,
                Long("last") => resumes_last = true,
                Long(name) if LONG_WITH_VALUE.contains(&name) => _ = parser.value(),
                Short(name) if SHORT_WITH_VALUE.contains(name) => _ = parser.value(),
                Long(_) | Short(_) => _ = parser.optional_value(),
                Value(operand) => operands.push(operand),
            }
        }
        // In `pnpm exec codex exec`, Codex's subcommand is the one after its name.
        let launcher = operands.iter().position(|word| word == "codex").map_or(0, |at| at + 1);
        let mut words = operands[launcher..].iter();
        let subcommand = words.find(|&word| word == "exec" || word == "e" || word == "app-server");
        let is_app_server = subcommand.is_some_and(|word| word == "app-server");
        let prompt = match subcommand {
            _ if is_app_server => Prompt::Elsewhere,
            Some(_) => Prompt::of_exec(words.as_slice(), resumes_last),
            None => Prompt::ProbablyStdin,
        };
        CodexFlags { workspace, schema, prompt, has_json, is_app_server }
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
