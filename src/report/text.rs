//! A document as plain text.

use super::columns::{clip, fit, tail, width};
use super::document::{Block, Document, Fact, Row, Table, Timeline};
use super::figures::ratio;
use crate::sum::Point;

const WIDTH: usize = 100;
const GAP: usize = 2;
/// The length of the longest bar.
const BAR_COLUMNS: usize = 14;
/// On a page with several tables, the first column of figures ends at this position if there is
/// room, so that the tables line up.
const FIRST_FIGURES: usize = 60;
const MIN_FIGURE_COLUMNS: usize = 6;
const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// A line has room for this many points of a [`Timeline`].
pub const SPARKLINE_COLUMNS: usize = WIDTH - 2;

#[derive(Default)]
struct Page(String);

impl Document {
    pub fn text(&self) -> String {
        let mut page = Page::default();
        page.line(&tail(&self.title, WIDTH));
        let tables = self.blocks.iter().filter(|it| matches!(it, Block::Table(_))).count();
        for (index, block) in self.blocks.iter().enumerate() {
            match block {
                Block::Facts(facts) => {
                    if index > 0 {
                        page.line("");
                    }
                    page.facts(facts);
                }
                Block::Table(table) => {
                    page.table(table, if tables > 1 { FIRST_FIGURES } else { 0 })
                }
                Block::Command(command) => page.command(command),
                Block::Timeline(timeline) => page.timeline(timeline),
                Block::Days(_) => {}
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

    /// Writes a suggested command. Unlike other lines it is never cut, since it must work when
    /// pasted.
    fn command(&mut self, command: &str) {
        self.0 += &format!("  → {command}\n");
    }

    /// Wraps `text`, at commas if it can. The first line starts with `lead`, and the rest are
    /// indented as far.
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
        let widest = facts.iter().map(|(label, _)| width(label)).max().unwrap_or(0).min(WIDTH / 3);
        for (label, text) in facts {
            let label = clip(label, widest);
            let padding = if widest > 0 { widest + GAP - width(&label) } else { 0 };
            self.paragraph(&(label + &" ".repeat(padding)), text);
        }
    }

    /// Writes a table, with its names on the left and its figures on the right. Names are shortened
    /// to fit the width that the figures leave.
    fn table(&mut self, table: &Table, first_figures: usize) {
        let cells = table.headings.iter().cloned().map(Some).collect();
        let head = Row { cells, stands_out: true, ..Row::default() };
        let rows: Vec<_> = [&head].into_iter().chain(&table.rows).collect();
        let columns = table.shown_columns();
        let names = columns.partition_point(|&column| column < table.name_columns);
        let rooms = rooms(&rows, &columns, names, first_figures);

        self.line("");
        for row in rows {
            let mut cells = Vec::new();
            for (index, (&column, &room)) in columns.iter().zip(&rooms).enumerate() {
                let indent = indent(row, column);
                let cell = " ".repeat(indent) + &fit(row.cell(column), room.saturating_sub(indent));
                let padding = " ".repeat(room.saturating_sub(width(&cell)));
                cells.push(if index < names { cell + &padding } else { padding + &cell });
            }
            let bar = row.bar.unwrap_or(0.0).clamp(0.0, 1.0) * BAR_COLUMNS as f64;
            cells.push("█".repeat(bar.round() as usize));
            self.line(cells.join(&" ".repeat(GAP)).trim_end());
            if let Some(note) = &row.note {
                self.line(&format!("    {note}"));
            }
        }
        for note in &table.notes {
            self.paragraph("  ", note);
        }
        if let Some(command) = &table.command {
            self.command(command);
        }
    }

    fn timeline(&mut self, Timeline { points, peak, .. }: &Timeline) {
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

fn indent(row: &Row, column: usize) -> usize {
    if column == 0 && !row.stands_out { GAP } else { 0 }
}

/// Returns the width of each of the `columns`, of which the first `names` hold names and the rest
/// figures. The last name column is widened until the first figure column ends at `first_figures`.
/// Then the widest name columns are narrowed until the table fits the page.
fn rooms(rows: &[&Row], columns: &[usize], names: usize, first_figures: usize) -> Vec<usize> {
    let mut rooms = Vec::new();
    for (index, &column) in columns.iter().enumerate() {
        let widest = rows.iter().map(|row| indent(row, column) + width(row.cell(column))).max();
        let least = if index < names { 0 } else { MIN_FIGURE_COLUMNS };
        rooms.push(widest.unwrap_or(0).clamp(least, WIDTH));
    }
    let up_to_first_figure: usize = rooms.iter().take(names + 1).map(|room| room + GAP).sum();
    rooms[names - 1] += (first_figures + GAP).saturating_sub(up_to_first_figure);
    let bar_room = if rows.iter().any(|row| row.bar.is_some()) { GAP + BAR_COLUMNS } else { 0 };
    while rooms.iter().map(|room| room + GAP).sum::<usize>() + bar_room > WIDTH + GAP
        && let Some(room) = rooms[..names].iter_mut().max().filter(|room| **room > 1)
    {
        *room -= 1;
    }
    rooms
}
