//! The commands that a page suggests. Each can be pasted into a POSIX shell as it stands.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::model::{Key, time};
use crate::redact::is_harmful;

/// The parts of a `ctxtrace report` command that decide what it reads and selects.
pub struct Command {
    /// The command's PATH or task arguments. This is `None` if stdin was read, since a suggested
    /// command could not read that again.
    pub operands: Option<Vec<OsString>>,
    pub flags: Vec<(&'static str, Option<OsString>)>,
    /// The user's home folder, which is written as `~` so that a page does not name the user.
    pub home: Option<PathBuf>,
}

impl Command {
    /// Returns this command with `conditions` added, or `None` if it cannot be written safely. The
    /// user's own conditions on the same keys are dropped, because two values for one key would
    /// widen the selection instead of narrowing it.
    pub fn narrowed(&self, conditions: &[(&Key, Option<&str>)]) -> Option<String> {
        let operands = self.operands.as_ref()?;
        let mut words = vec!["ctxtrace report".to_owned()];
        for operand in operands {
            let lead = if operand.as_encoded_bytes().starts_with(b"-") { "./" } else { "" };
            words.push(format!("{lead}{}", self.argument(operand)?));
        }
        for (flag, value) in &self.flags {
            let key =
                value.as_ref().and_then(|value| Key::parse(value.to_str()?.split_once('=')?.0));
            if *flag != "where" || conditions.iter().all(|(new, _)| key.as_ref() != Some(new)) {
                words.push(format!("--{flag}"));
                if let Some(value) = value {
                    words.push(self.argument(value)?);
                }
            }
        }
        for (key, value) in conditions {
            let value = value.unwrap_or("null");
            // Give a task's id as an operand when the Codex home is read. The report then opens
            // only that task's files, whereas `--where` would read them all.
            if **key == Key::Task
                && operands.is_empty()
                && time::of_uuid(value.as_bytes()).is_some()
            {
                words.push(quoted(value)?);
            } else {
                words.push(format!("--where {}", quoted(&format!("{}={value}", key.name()))?));
            }
        }
        Some(words.join(" "))
    }

    pub fn selecting(&self, key: &Key, value: &str) -> Option<String> {
        self.narrowed(&[(key, Some(value))])
    }

    /// Returns a `sed` command that prints one line of a rollout. Returns `None` if the file is
    /// compressed, or if its name may have been redacted or shortened in a stored line.
    pub fn record(&self, file: &str, line: u64) -> Option<String> {
        let is_readable = file.ends_with(".jsonl") && !file.contains(['[', '…', '~']);
        Some(format!("sed -n {line}p <{}", self.argument(file.as_ref()).filter(|_| is_readable)?))
    }

    fn argument(&self, argument: &OsStr) -> Option<String> {
        let text = argument.to_str()?;
        let below_home = || text.strip_prefix(self.home.as_ref()?.to_str()?)?.strip_prefix('/');
        match below_home() {
            Some(rest) => Some(format!("~/{}", quoted(rest)?)),
            None => quoted(text),
        }
    }
}

/// Quotes a word for the shell, if it needs quoting. Returns `None` if the word has a character
/// that is unsafe to print.
fn quoted(word: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:=,+@".contains(c);
    if word.starts_with(|c| c != '=') && word.chars().all(is_plain) {
        return Some(word.into());
    }
    (!word.contains(is_harmful)).then(|| format!("'{}'", word.replace('\'', r"'\''")))
}
