//! A document as GitHub's Markdown.
//!
//! Backslash escapes do not stop GitHub from turning addresses, mentions and issue numbers into
//! links. Any text that might be taken for markup therefore goes in a code span, which GitHub shows
//! literally.

use super::columns::harmless;
use super::document::{Block, Document, Row, Table};

impl Document {
    pub fn markdown(&self) -> String {
        let mut parts = vec![format!("### {}\n", prose(&self.title))];
        for block in &self.blocks {
            match block {
                Block::Facts(facts) => {
                    let fact = |(label, text): &(String, String)| match label.as_str() {
                        "" => format!("- {}\n", prose(text)),
                        _ => format!("- {}: {}\n", prose(label), prose(text)),
                    };
                    parts.push(facts.iter().map(fact).collect());
                }
                Block::Table(it) => {
                    parts.push(table(it));
                    parts.extend(it.notes.iter().map(|note| prose(note) + "\n"));
                    parts.extend(it.command.iter().map(|command| format!("    {command}\n")));
                }
                Block::Command(command) => parts.push(code(command) + "\n"),
                Block::Days(_) | Block::Timeline(_) => {}
            }
        }
        parts.join("\n")
    }
}

fn table(table: &Table) -> String {
    let columns = table.shown_columns();
    let line = |cell: &dyn Fn(usize) -> String| {
        let cells: Vec<_> =
            columns.iter().map(|&column| cell(column).replace('|', r"\|")).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    let cell = |row: &Row, column: usize| {
        let text = row.cell(column);
        let text = if text.split(' ').all(is_plain) { prose(text) } else { code(text) };
        match &row.note {
            Some(note) if column == 0 => format!("{text}<br>{}", prose(note)),
            _ if row.stands_out && !text.is_empty() => format!("**{text}**"),
            _ => text,
        }
    };
    let mut text = line(&|column| prose(&table.headings[column]));
    text += &line(&|column| if column < table.name_columns { "---" } else { "--:" }.into());
    for row in &table.rows {
        text += &line(&|column| cell(row, column));
    }
    text
}

/// Returns whether GitHub will show a word as plain text, once its `$` and `<` are escaped.
fn is_plain(word: &str) -> bool {
    let word = word.strip_suffix(':').filter(|rest| !rest.contains(':')).unwrap_or(word);
    // A colon after letters can start a link, and two colons can make an emoji. Allow a single
    // colon (or `<` or `>`) only in a word with no letters, such as a time of day.
    let marks = if word.contains(char::is_alphabetic) || word.matches(':').count() > 1 {
        ""
    } else {
        ":<>"
    };
    !word.to_lowercase().contains("www.")
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "$%()+,-./;='\"?≥…".contains(c) || marks.contains(c))
}

fn prose(text: &str) -> String {
    let word = |word: &str| {
        if is_plain(word) { word.replace('$', r"\$").replace('<', r"\<") } else { code(word) }
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// Wraps `text` in a code span, whose fence is longer than any run of backticks in the text.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let space = if longest > 0 { " " } else { "" };
    format!("{fence}{space}{}{space}{fence}", harmless(text))
}
