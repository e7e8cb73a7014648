//! The same trace in another shape, and its lines without what the shape may change.

use serde_json::Value;

pub const VIEWS: [&str; 4] = ["call", "request", "item", "thread"];

/// The lines with these keys removed, at every depth.
pub fn without(keys: &[&str], mut lines: Vec<Value>) -> Vec<Value> {
    fn remove(keys: &[&str], value: &mut Value) {
        match value {
            Value::Object(members) => {
                members.retain(|key, _| !keys.contains(&key.as_str()));
                members.values_mut().for_each(|member| remove(keys, member));
            }
            Value::Array(elements) => elements.iter_mut().for_each(|each| remove(keys, each)),
            _ => {}
        }
    }
    lines.iter_mut().for_each(|line| remove(keys, line));
    lines
}

/// For each byte of some JSON, whether a cut just ahead of it falls inside a string.
pub fn inside_strings(json: &str) -> Vec<bool> {
    let (mut inside, mut escaped) = (false, false);
    let step = |byte| {
        let was_inside = inside;
        inside ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        was_inside
    };
    json.bytes().map(step).collect()
}

/// Compact JSON with each member and element on a line of its own, and its keys in the same order.
pub fn pretty(json: &str, indent: &str) -> String {
    let (inside, mut depth, mut text) = (inside_strings(json), 0, String::new());
    for (offset, character) in json.char_indices() {
        let new_line = |depth| format!("\n{}", indent.repeat(depth));
        match character {
            _ if inside[offset] => text.push(character),
            '{' | '[' | ',' => {
                depth += usize::from(character != ',');
                text += &format!("{character}{}", new_line(depth));
            }
            '}' | ']' => {
                depth -= 1;
                text += &format!("{}{character}", new_line(depth));
            }
            ':' => text += ": ",
            _ => text.push(character),
        }
    }
    text
}
