//! A document as plain text.

use super::columns::{clip, tail, width};
use super::document::{Block, Document, Row, Table};

const WIDTH: usize = 100;
const GAP: usize = 2;
/// The length of a bar for the whole.
const BAR_COLUMNS: usize = 24;
const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// As many points of a [`Block::Growth`] as a line has room for.
pub const SPARKLINE_COLUMNS: usize = WIDTH - 2;

#[derive(Default)]
struct Page(String);

impl Document {
    pub fn text(&self) -> String {
        let mut page = Page::default();
        page.line(&tail(&self.title, WIDTH));
        for (index, block) in self.blocks.iter().enumerate() {
            if index > 0 || matches!(block, Block::Table(_)) {
                page.line("");
            }
            match block {
                Block::Facts(facts) => page.facts(facts),
                Block::Lists(lists) => page.lists(lists),
                Block::Table(table) => page.table(table),
                Block::Growth(facts, points) => {
                    page.facts(facts);
                    page.sparkline(points);
                }
            }
        }
        page.0
    }
}

impl Page {
    fn line(&mut self, text: &str) {
        self.0 += clip(text, WIDTH).trim_end();
        self.0.push('\n');
    }

    /// The first line starts with `lead`, and the rest line up with it.
    fn paragraph(&mut self, lead: &str, text: &str) {
        let mut line = lead.to_owned();
        for word in text.split_inclusive(' ') {
            if width(&line) > width(lead) && width(&line) + width(word.trim_end()) > WIDTH {
                self.line(line.trim_end());
                line = " ".repeat(width(lead));
            }
            line += word;
        }
        self.line(line.trim_end());
    }

    fn facts(&mut self, facts: &[(String, String)]) {
        leads(facts).zip(facts).for_each(|(lead, (_, text))| self.paragraph(&lead, text));
    }

    fn lists(&mut self, lists: &[(String, Vec<String>)]) {
        for (lead, (_, entries)) in leads(lists).zip(lists) {
            let with = |shown: usize| match entries.len() - shown {
                0 => format!("{lead}{}", entries.join(", ")),
                rest => format!("{lead}{}, and {rest} more", entries[..shown].join(", ")),
            };
            let most = entries.len().min(WIDTH / 4);
            let fitting = (2..=most).rev().find(|&shown| width(&with(shown)) <= WIDTH);
            self.line(&with(fitting.unwrap_or(most.min(1))));
        }
    }

    /// Names on the left, in the room that the figures on the right leave them.
    fn table(&mut self, table: &Table) {
        let columns = table.shown_columns();
        let indented = |row: &Row, column| {
            let indent =
                if column == 0 && table.name_columns == 1 && !row.stands_out { "  " } else { "" };
            format!("{indent}{}", row.cell(column))
        };
        let mut lines: Vec<Vec<String>> =
            vec![columns.iter().map(|&it| table.headings[it].clone()).collect()];
        lines.extend(
            table.rows.iter().map(|row| columns.iter().map(|&it| indented(row, it)).collect()),
        );

        let widest = |index: usize| {
            lines.iter().map(|line| width(&line[index])).max().unwrap_or(0).min(WIDTH)
        };
        let mut rooms: Vec<_> = (0..columns.len()).map(widest).collect();
        let names = columns.partition_point(|&column| column < table.name_columns);
        let bar_room =
            if table.rows.iter().any(|row| row.bar.is_some()) { GAP + BAR_COLUMNS } else { 0 };
        while rooms.iter().map(|room| room + GAP).sum::<usize>() + bar_room > WIDTH + GAP
            && let Some(room) = rooms[..names].iter_mut().max().filter(|room| **room > 1)
        {
            *room -= 1;
        }
        let rows = [None].into_iter().chain(table.rows.iter().map(Some));
        for (cells, row) in lines.iter().zip(rows) {
            let set = |(index, (cell, &room)): (usize, (&String, &usize))| {
                let cell = fit(cell, room);
                let padding = " ".repeat(room.saturating_sub(width(&cell)));
                if index < names { cell + &padding } else { padding + &cell }
            };
            let bar =
                row.and_then(|row| row.bar).unwrap_or(0.0).clamp(0.0, 1.0) * BAR_COLUMNS as f64;
            let cells = cells
                .iter()
                .zip(&rooms)
                .enumerate()
                .map(set)
                .chain(["█".repeat(bar.round() as usize)]);
            self.line(cells.collect::<Vec<_>>().join(&" ".repeat(GAP)).trim_end());
            row.iter().flat_map(|row| &row.note).for_each(|note| self.line(&format!("    {note}")));
        }
        table.notes.iter().for_each(|note| self.paragraph("  ", note));
    }

    fn sparkline(&mut self, points: &[(f64, bool)]) {
        let top = LEVELS.len() - 1;
        let level =
            |&(size, _): &(f64, bool)| LEVELS[((size * top as f64).round() as usize).min(top)];
        let mark = |&(_, is_compacted): &(f64, bool)| if is_compacted { '^' } else { ' ' };
        for line in
            [points.iter().map(level).collect::<String>(), points.iter().map(mark).collect()]
        {
            if points.len() > 1 && !line.trim().is_empty() {
                self.line(&format!("  {line}"));
            }
        }
    }
}

/// The labels, padded to one width.
fn leads<T>(labelled: &[(String, T)]) -> impl Iterator<Item = String> {
    let label = |(label, _): &(String, T)| clip(label, WIDTH / 3);
    let room = labelled.iter().map(|it| width(&label(it))).max().unwrap_or(0);
    let room = if room > 0 { room + GAP } else { 0 };
    labelled
        .iter()
        .map(label)
        .map(move |label| format!("{label}{}", " ".repeat(room - width(&label))))
}

/// A path loses its start, and any other text its end.
fn fit(cell: &str, room: usize) -> String {
    let text = cell.trim_start();
    let indent = &cell[..cell.len() - text.len()];
    let is_path = text.contains('/') && !text.contains(' ');
    if is_path {
        indent.to_owned() + &tail(text, room.saturating_sub(indent.len()))
    } else {
        clip(cell, room)
    }
}
