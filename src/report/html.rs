//! A document as one HTML file, which runs no script and fetches nothing.

use super::columns::{escape, width};
use super::document::{Block, Document, Row, Table};
use super::pictures;

const HEAD: &str = concat!(
    r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
"#,
    include_str!("page.css"),
    "</style>\n"
);
/// On a phone, names that are longer than this go above their figures.
const MAX_NAME_COLUMNS: usize = 24;

impl Document {
    pub fn html(&self) -> String {
        let title = escape(&self.title);
        let body = sections(&self.blocks);
        format!("{HEAD}<title>ctxtrace: {title}</title>\n<h1>{title}</h1>\n{body}</html>\n")
    }
}

fn sections(blocks: &[Block]) -> String {
    let mut html = String::new();
    for block in blocks.iter().filter(|block| !block.is_empty()) {
        let content = match block {
            Block::Facts(facts) => {
                let facts =
                    facts.iter().map(|(label, text)| element("dt", label) + &element("dd", text));
                format!("<dl>\n{}</dl>\n", facts.collect::<String>())
            }
            Block::Table(it) => table(it),
            Block::Command(command) => element("code", command),
            Block::Days(days) => pictures::days(days),
            Block::Timeline(it) => pictures::timeline(it),
        };
        html += &format!("<section>\n{content}</section>\n");
    }
    html
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", escape(text))
}

fn table(table: &Table) -> String {
    let columns = table.shown_columns();
    let cell = |tag: &str, column: usize, text: &str, below: &str| {
        let class = if column < table.name_columns { " class=\"name\"" } else { "" };
        format!("<{tag}{class}>{}{below}</{tag}>", escape(text))
    };
    let is_long = |row: &Row| columns.len() > 5 || width(row.cell(0)) > MAX_NAME_COLUMNS;
    let class = if table.rows.iter().any(is_long) { " class=\"long\"" } else { "" };
    let head: String = columns.iter().map(|&it| cell("th", it, &table.headings[it], "")).collect();
    let mut html = format!("<table{class}>\n<tr>{head}</tr>\n");
    for row in &table.rows {
        let mut below = row.note.as_ref().map(|note| element("small", note)).unwrap_or_default();
        if let Some(bar) = row.bar {
            below += &format!("<i style=\"width:{:.1}%\"></i>", bar.clamp(0.0, 1.0) * 100.0);
        }
        let cells = columns
            .iter()
            .map(|&it| cell("td", it, row.cell(it), if it == 0 { &below } else { "" }));
        let class = if row.stands_out { " class=\"sum\"" } else { "" };
        let line = format!("<tr{class}>{}</tr>\n", cells.collect::<String>());
        // The style sheet lays the summary over the row, so that a click on the row opens it.
        html += &match &row.details[..] {
            [] => line,
            details => format!(
                "<tbody class=\"opens\">{line}<tr><td colspan=\"{}\"><details>\
                 <summary aria-label=\"Calls and items\"></summary>\n{}</details></td></tr></tbody>\n",
                columns.len(),
                sections(details)
            ),
        };
    }
    html += "</table>\n";
    html.extend(table.notes.iter().map(|note| element("p", note)));
    html.extend(table.command.iter().map(|command| element("code", command)));
    html
}
