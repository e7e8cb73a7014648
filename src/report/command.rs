//! The commands that a page suggests. Each can be pasted into a POSIX shell as it stands.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::model::{Key, time};
use crate::redact::is_harmful;

/// The parts of a `ctxtrace report` command that decide what it reads and selects.
pub struct Command {
    /// It is `None` if stdin was read, which no command can read again.
    pub operands: Option<Vec<OsString>>,
    pub flags: Vec<(&'static str, Option<OsString>)>,
    /// The user's home folder, which is written as `~` so that a page does not name the user.
    pub home: Option<PathBuf>,
}

impl Command {
    /// Returns the command that reports on only the tokens that have these values, or `None` if it
    /// cannot be written. It drops the user's own conditions on the same keys, because several
    /// values of one key would be alternatives.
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
            // In the Codex home, a task's id finds its files without reading all the others.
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

    /// Returns the command that prints one record of a rollout, unless the file is compressed or a
    /// stored line has hidden a part of its name.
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

/// Returns `None` for a word with a character that a page must not print.
fn quoted(word: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:=,+@".contains(c);
    if word.starts_with(|c| c != '=') && word.chars().all(is_plain) {
        return Some(word.into());
    }
    (!word.contains(is_harmful)).then(|| format!("'{}'", word.replace('\'', r"'\''")))
}
