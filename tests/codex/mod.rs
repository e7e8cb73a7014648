//! What each release of Codex and of its SDKs writes.

mod recordings;
mod usage;
mod writers;

/// Returns the preview of a command in a recording's `truth.json`. The recorded commands hold text
/// only in single quotes and after `echo`, and a preview hides that text.
fn preview_of(command: &serde_json::Value) -> String {
    let quoted = command["command"].as_str().unwrap().split('\'').step_by(2);
    let command = quoted.collect::<Vec<_>>().join("[redacted]");
    let mut words: Vec<String> = command.split(' ').map(String::from).collect();
    for index in 1..words.len() {
        if words[index - 1] == "echo" {
            let end = if words[index].ends_with(';') { ";" } else { "" };
            words[index] = format!("[redacted]{end}");
        }
    }
    words.join(" ")
}
