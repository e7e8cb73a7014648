//! A document as plain text.

use super::columns::{clip, fit, tail, width};
use super::document::{Block, Document, Fact, List, Row, Table, Timeline};
use super::figures::ratio;
use crate::sum::Point;

const WIDTH: usize = 100;
const GAP: usize = 2;
/// The length of the longest bar.
const BAR_COLUMNS: usize = 14;
/// Where a page has several tables, their first figures end in this column if they can.
const FIRST_FIGURES: usize = 60;
const MIN_FIGURE_COLUMNS: usize = 6;
const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// As many points of a [`Timeline`] as a line has room for.
pub const SPARKLINE_COLUMNS: usize = WIDTH - 2;

#[derive(Default)]
struct Page(String);

impl Document {
    pub fn text(&self) -> String {
        let mut page = Page::default();
        page.line(&tail(&self.title, WIDTH));
        let tables = self.blocks.iter().filter(|it| matches!(it, Block::Table(_))).count();
        for (index, block) in self.blocks.iter().enumerate() {
            if !matches!((index, block), (0, Block::Facts(_)) | (_, Block::Parts(..))) {
                page.line("");
            }
            match block {
                Block::Facts(facts) => page.facts(facts),
                Block::Lists(lists) => page.lists(lists),
                Block::Table(table) => {
                    page.table(table, if tables > 1 { FIRST_FIGURES } else { 0 })
                }
                Block::Timeline(timeline) => page.timeline(timeline),
                Block::Parts(..) => {}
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

    /// The first line starts with `lead`, and the rest line up with it. Lines end at commas if
    /// they can.
    fn paragraph(&mut self, lead: &str, text: &str) {
        let mut line = lead.to_owned();
        let pieces = text.split_inclusive(", ").flat_map(|phrase| {
            let is_long = width(lead) + width(phrase) > WIDTH;
            phrase.split_inclusive(move |c| is_long && c == ' ')
        });
        for piece in pieces {
            if width(&line) > width(lead) && width(&line) + width(piece.trim_end()) > WIDTH {
                self.line(line.trim_end());
                line = " ".repeat(width(lead));
            }
            line += piece;
        }
        self.line(line.trim_end());
    }

    fn facts(&mut self, facts: &[Fact]) {
        let leads = leads(facts.iter().map(|fact| fact.0));
        leads.zip(facts).for_each(|(lead, (_, text))| self.paragraph(&lead, text));
    }

    /// Each in one line.
    fn lists(&mut self, lists: &[List]) {
        for (lead, list) in leads(lists.iter().map(|list| &*list.label)).zip(lists) {
            let with = |shown| format!("{lead}{}", list.text(shown));
            let fitting = (2..WIDTH / 4).rev().map(with).find(|line| width(line) <= WIDTH);
            self.line(&fitting.unwrap_or_else(|| with(1)));
        }
    }

    /// Names on the left, in the room that the figures on the right leave them.
    fn table(&mut self, table: &Table, first_figures: usize) {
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
        rooms[names..].iter_mut().for_each(|room| *room = MIN_FIGURE_COLUMNS.max(*room));
        if let [name, figure, ..] = &mut rooms[..] {
            *name = first_figures.saturating_sub(GAP + *figure).max(*name);
        }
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
                let (indent, text) = cell.split_at(cell.len() - cell.trim_start_matches(' ').len());
                let cell = indent.to_owned() + &fit(text, room.saturating_sub(indent.len()));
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

    fn timeline(&mut self, Timeline { facts, points, peak, .. }: &Timeline) {
        let mut facts = facts.clone();
        if let Some((_, text)) =
            facts.last_mut().filter(|_| points.iter().any(|it| it.is_compacted))
        {
            *text += " (^)";
        }
        self.facts(&facts);
        let top = LEVELS.len() - 1;
        let level = |point: &Point| {
            let size = ratio(point.held.total(), *peak).unwrap_or(0.0);
            LEVELS[((size * top as f64).round() as usize).min(top)]
        };
        let mark = |point: &Point| if point.is_compacted { '^' } else { ' ' };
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
fn leads<'a>(labels: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    let labels: Vec<_> = labels.map(|label| clip(label, WIDTH / 3)).collect();
    let room = labels.iter().map(|label| width(label)).max().unwrap_or(0);
    let room = if room > 0 { room + GAP } else { 0 };
    labels.into_iter().map(move |label| format!("{label}{}", " ".repeat(room - width(&label))))
}
