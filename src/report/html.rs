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
/// Of a list, which here may take several lines.
const MAX_ENTRIES: usize = 12;
/// On a phone, longer names go above their figures.
const MAX_NAME_COLUMNS: usize = 24;

impl Document {
    pub fn html(&self) -> String {
        // The pictures go side by side, where the first of them is.
        let is_picture = |block: &&Block| matches!(block, Block::Parts(..) | Block::Timeline(_));
        let first = self.blocks.iter().position(|block| is_picture(&block));
        let (before, after) = self.blocks.split_at(first.unwrap_or(self.blocks.len()));
        let blocks = before.iter().chain(after.iter().filter(is_picture));
        let body: String =
            blocks.chain(after.iter().filter(|block| !is_picture(block))).map(section).collect();
        let title = escape(&self.title);
        format!("{HEAD}<title>ctxtrace: {title}</title>\n<h1>{title}</h1>\n{body}</html>\n")
    }
}

fn section(block: &Block) -> String {
    let (class, content) = match block {
        Block::Facts(all) => ("facts", facts(all)),
        Block::Lists(lists) => {
            let lists: Vec<_> = lists.iter().map(|it| (&*it.label, it.text(MAX_ENTRIES))).collect();
            ("facts", facts(&lists))
        }
        Block::Table(it) => ("table", table(it)),
        Block::Parts(title, parts) => ("picture", pictures::parts(title, parts)),
        Block::Timeline(it) => ("picture", pictures::timeline(it) + &facts(&it.facts)),
    };
    format!("<section class=\"{class}\">\n{content}</section>\n")
}

fn facts(facts: &[(&str, String)]) -> String {
    let fact = |(label, text): &(&str, String)| {
        format!("<dt>{}</dt><dd>{}</dd>\n", escape(label), escape(text))
    };
    format!("<dl>\n{}</dl>\n", facts.iter().map(fact).collect::<String>())
}

fn table(table: &Table) -> String {
    let columns = table.shown_columns();
    let cell = |tag: &str, column: usize, text: &str, more: &str| {
        let class = if column < table.name_columns { " class=\"name\"" } else { "" };
        format!("<{tag}{class}>{}{more}</{tag}>", escape(text))
    };
    let row = |row: &Row| {
        let note = row.note.iter().map(|note| format!("<small>{}</small>", escape(note)));
        let bar =
            row.bar.map(|bar| format!("<i style=\"width:{:.1}%\"></i>", bar.max(0.0) * 100.0));
        let below: String = note.chain(bar).collect();
        let cells = columns
            .iter()
            .map(|&it| cell("td", it, row.cell(it), if it == 0 { &below } else { "" }));
        let class = if row.stands_out { " class=\"sum\"" } else { "" };
        format!("<tr{class}>{}</tr>\n", cells.collect::<String>())
    };
    let head: String = columns.iter().map(|&it| cell("th", it, &table.headings[it], "")).collect();
    let rows: String = table.rows.iter().map(row).collect();
    let notes: String = table.notes.iter().map(|it| format!("<p>{}</p>\n", escape(it))).collect();
    let is_long = |row: &Row| table.name_columns == 1 && width(row.cell(0)) > MAX_NAME_COLUMNS;
    let class = if table.rows.iter().any(is_long) { " class=\"long\"" } else { "" };
    format!("<table{class}>\n<tr>{head}</tr>\n{rows}</table>\n{notes}")
}
