//! A page, before it has a width or a font.

use crate::model::{Category, Tokens};
use crate::sum::Point;

pub struct Document {
    pub title: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Facts(Vec<Fact>),
    Lists(Vec<List>),
    Table(Table),
    /// A title, and a picture that text does without.
    Parts(String, Vec<Part>),
    Timeline(Timeline),
}

/// A label, which may be empty, and a sentence.
pub type Fact = (&'static str, String);

/// A layout shows as many entries as it has room for.
pub struct List {
    pub label: String,
    pub entries: Vec<String>,
    /// How many there are beyond `entries`.
    pub unlisted: u64,
}

pub struct Part {
    pub name: String,
    pub amount: String,
    /// Of the whole bill.
    pub share: f64,
    /// Its parts take its colour.
    pub category: Option<Category>,
    pub parts: Vec<Part>,
}

/// How one context grew.
pub struct Timeline {
    /// The last is about the points.
    pub facts: Vec<Fact>,
    pub points: Vec<Point>,
    pub peak: Tokens,
    /// What the points stand for: `17 requests`.
    pub extent: String,
}

pub struct Table {
    /// The first is the table's title.
    pub headings: Vec<String>,
    /// So many columns hold names, and the rest figures.
    pub name_columns: usize,
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Row {
    /// `None` is unknown. A column with nothing known is left out.
    pub cells: Vec<Option<String>>,
    /// From 0 to 1.
    pub bar: Option<f64>,
    /// A second line, which may run under the figures.
    pub note: Option<String>,
    /// It heads or sums the others.
    pub stands_out: bool,
}

impl Block {
    pub fn facts(facts: Vec<Fact>) -> Option<Block> {
        (!facts.is_empty()).then_some(Block::Facts(facts))
    }

    /// Of those that have entries.
    pub fn lists(lists: impl IntoIterator<Item = List>) -> Option<Block> {
        let lists: Vec<_> = lists.into_iter().filter(|list| !list.entries.is_empty()).collect();
        (!lists.is_empty()).then_some(Block::Lists(lists))
    }
}

impl List {
    pub fn new(label: &str, entries: Vec<String>) -> List {
        List { label: label.into(), entries, unlisted: 0 }
    }

    /// At most so many entries, and a count of the rest.
    pub fn text(&self, most: usize) -> String {
        let (shown, rest) = self.entries.split_at(most.min(self.entries.len()));
        match rest.len() as u64 + self.unlisted {
            0 => shown.join(", "),
            rest => format!("{}, and {rest} more", shown.join(", ")),
        }
    }
}

impl Table {
    pub fn new<'a>(
        headings: impl IntoIterator<Item = &'a str>,
        rows: impl IntoIterator<Item = Row>,
    ) -> Table {
        let headings = headings.into_iter().map(String::from).collect();
        Table { headings, name_columns: 1, rows: rows.into_iter().collect(), notes: Vec::new() }
    }

    pub fn noting(mut self, note: Option<String>) -> Table {
        self.notes.extend(note);
        self
    }

    /// `None` if it has no rows.
    pub fn into_block(self) -> Option<Block> {
        (!self.rows.is_empty()).then_some(Block::Table(self))
    }

    /// Those in which some cell says something.
    pub fn shown_columns(&self) -> Vec<usize> {
        let is_known = |row: &Row, column: usize| {
            row.cells.get(column).is_some_and(|cell| cell.iter().any(|it| !it.is_empty()))
        };
        (0..self.headings.len())
            .filter(|&column| column == 0 || self.rows.iter().any(|row| is_known(row, column)))
            .collect()
    }
}

impl Row {
    pub fn new(name: impl Into<String>, figures: impl IntoIterator<Item = Option<String>>) -> Row {
        Row { cells: [Some(name.into())].into_iter().chain(figures).collect(), ..Row::default() }
    }

    /// A row may end early, and the rest is then blank.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.as_deref().unwrap_or("unknown"))
    }
}
