//! Lines and tables. Every line passes through [`clip`], so none is too wide or drives the terminal.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::redact::is_harmful;

pub const WIDTH: usize = 100;
pub const BELOW_WIDTH: usize = WIDTH - 4;
/// Characters kept for each column of room, since some take none.
const MAX_CHARS_PER_COLUMN: usize = 4;
const GAP: usize = 2;

#[derive(Default)]
pub struct Page(String);

pub struct Row<const N: usize> {
    pub name: String,
    /// `None` is unknown. A column with nothing known is left out.
    pub cells: [Option<String>; N],
    /// Where to look. If that is the same for all rows, it is said once.
    pub below: Option<String>,
}

impl Page {
    pub fn line(&mut self, text: &str) {
        self.0 += clip(text, WIDTH).trim_end();
        self.0.push('\n');
    }

    /// An indented second line, which has room for [`BELOW_WIDTH`] columns.
    pub fn below(&mut self, text: &str) {
        self.line(&format!("    {text}"));
    }

    /// The first line starts with `lead`, and the rest line up with it.
    pub fn paragraph(&mut self, lead: &str, text: &str) {
        self.wrap(lead, text.split_inclusive(' '));
    }

    /// A paragraph that breaks only at the commas that it puts between `entries`.
    pub fn list(&mut self, lead: &str, entries: impl IntoIterator<Item = String>) {
        let text = entries.into_iter().collect::<Vec<_>>().join(", ");
        if !text.is_empty() {
            self.wrap(lead, text.split_inclusive(", "));
        }
    }

    fn wrap<'a>(&mut self, lead: &str, pieces: impl Iterator<Item = &'a str>) {
        let mut line = lead.to_owned();
        for piece in pieces {
            if width(&line) > width(lead) && width(&line) + width(piece.trim_end()) > WIDTH {
                self.line(line.trim_end());
                line = " ".repeat(width(lead));
            }
            line += piece;
        }
        self.line(line.trim_end());
    }

    /// Names on the left, under the title, in the room that the figures on the right leave them.
    pub fn table<const N: usize>(
        &mut self,
        title: &str,
        headings: [&str; N],
        rows: impl Iterator<Item = Row<N>>,
    ) {
        let mut rows: Vec<_> =
            rows.map(|row| Row { name: format!("  {}", row.name), ..row }).collect();
        if rows.is_empty() {
            return;
        }
        let columns: Vec<_> =
            (0..N).filter(|&column| rows.iter().any(|row| row.cells[column].is_some())).collect();
        let is_shared = rows.len() > 1 && rows.iter().all(|row| row.below == rows[0].below);
        let shared = rows[0].below.clone().filter(|_| is_shared);
        let cells = headings.map(|heading| Some(heading.into()));
        rows.insert(0, Row { name: title.into(), cells, below: None });

        let mut figures = vec![String::new(); rows.len()];
        for column in columns {
            let cells = rows.iter().map(|row| row.cells[column].as_deref().unwrap_or("unknown"));
            let room = GAP + cells.clone().map(width).max().unwrap_or(0);
            figures
                .iter_mut()
                .zip(cells)
                .for_each(|(line, cell)| *line += &format!("{cell:>room$}"));
        }
        let room = WIDTH.saturating_sub(width(&figures[0]));
        let names: Vec<_> = rows.iter().map(|row| clip(&row.name, room)).collect();
        let room = names.iter().map(|name| width(name)).max().unwrap_or(0);
        for ((name, figures), row) in names.iter().zip(figures).zip(&rows) {
            self.line(&format!("{name}{}{figures}", " ".repeat(room - width(name))));
            row.below.iter().filter(|_| !is_shared).for_each(|place| self.below(place));
        }
        if let Some(place) = shared {
            self.line(&format!("  all in {}", tail(&place, WIDTH - "  all in ".len())));
        }
    }

    pub fn end_section(&mut self) {
        if !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    pub fn finish(self) -> String {
        format!("{}\n", self.0.trim_end())
    }
}

/// Terminals differ on whether a sequence of emoji is one picture, so this is the larger answer.
pub fn width(text: &str) -> usize {
    text.width().max(text.chars().filter_map(char::width).sum())
}

/// The start of `text` in at most `room` columns, made harmless.
pub fn clip(text: &str, room: usize) -> String {
    shorten(text, room, |chars, kept| chars[..kept].iter().chain(&['…']).collect())
}

/// The end of `text` in at most `room` columns, made harmless.
pub fn tail(text: &str, room: usize) -> String {
    shorten(text, room, |chars, kept| ['…'].iter().chain(&chars[chars.len() - kept..]).collect())
}

fn shorten(text: &str, room: usize, keep: impl Fn(&[char], usize) -> String) -> String {
    let chars: Vec<_> = text.chars().map(|c| if is_harmful(c) { '\u{fffd}' } else { c }).collect();
    let most = chars.len().min(room * MAX_CHARS_PER_COLUMN);
    let whole = (most == chars.len()).then(|| chars.iter().collect());
    let mut candidates = whole.into_iter().chain((0..most).rev().map(|kept| keep(&chars, kept)));
    candidates.find(|text| width(text) <= room).unwrap_or_default()
}
