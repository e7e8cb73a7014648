//! The content of a page, before it is rendered as text, Markdown or HTML.

use crate::model::Tokens;
use crate::sum::Point;

pub struct Document {
    pub title: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Facts(Vec<Fact>),
    Table(Table),
    /// A suggested command that shows more detail on the preceding block.
    Command(String),
    /// The spending of each day, which only the HTML page draws.
    Days(Vec<Day>),
    Timeline(Timeline),
}

/// One labelled line of a page: the label, which may be empty, and its text.
pub type Fact = (String, String);

pub struct Day {
    pub date: jiff::civil::Date,
    pub amount: String,
    /// The day's share of the whole bill.
    pub share: f64,
}

/// How one context grew.
pub struct Timeline {
    pub points: Vec<Point>,
    pub peak: Tokens,
    /// A phrase that says what the points stand for, such as `17 requests`.
    pub extent: String,
}

#[derive(Default)]
pub struct Table {
    /// The first heading is the table's title.
    pub headings: Vec<String>,
    /// The number of columns on the left that hold names. The rest hold figures.
    pub name_columns: usize,
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
    /// A suggested command that shows more detail on one of the rows.
    pub command: Option<String>,
}

#[derive(Default)]
pub struct Row {
    /// The cells, in which `None` is an unknown value. A column with no known value is not shown.
    pub cells: Vec<Option<String>>,
    /// The length of the row's bar, from 0 to 1.
    pub bar: Option<f64>,
    /// A second line under the row, which may be as wide as the whole table.
    pub note: Option<String>,
    /// Whether the row is emphasised, as a heading or a total is.
    pub stands_out: bool,
    /// What the row shows when it is opened, on the HTML page.
    pub details: Vec<Block>,
}

impl Document {
    /// Creates a document from those of `blocks` that are not empty.
    pub fn new(title: String, blocks: impl IntoIterator<Item = Block>) -> Document {
        Document { title, blocks: blocks.into_iter().filter(|block| !block.is_empty()).collect() }
    }
}

impl Block {
    /// Returns a block of the facts that are known.
    pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Block {
        let known = facts.into_iter().filter_map(|(label, text)| Some((label.into(), text?)));
        Block::Facts(known.collect())
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Block::Facts(facts) => facts.is_empty(),
            Block::Table(table) => table.rows.is_empty(),
            Block::Days(days) => days.len() < 2,
            Block::Command(_) | Block::Timeline(_) => false,
        }
    }
}

impl From<Table> for Block {
    fn from(table: Table) -> Block {
        Block::Table(table)
    }
}

impl Table {
    pub fn new<'a>(
        headings: impl IntoIterator<Item = &'a str>,
        rows: impl IntoIterator<Item = Row>,
    ) -> Table {
        let headings = headings.into_iter().map(String::from).collect();
        Table { headings, name_columns: 1, rows: rows.into_iter().collect(), ..Table::default() }
    }

    pub fn note_if(mut self, applies: bool, note: impl Into<String>) -> Table {
        self.notes.extend(applies.then(|| note.into()));
        self
    }

    /// Returns the indexes of the columns to show: the first, and any other with some text in it.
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
    pub fn new(name: impl Into<String>, cells: impl IntoIterator<Item = Option<String>>) -> Row {
        Row { cells: [Some(name.into())].into_iter().chain(cells).collect(), ..Row::default() }
    }

    /// Returns the text to show in a column: `unknown` for a `None` cell, and nothing if the row
    /// ends before that column.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.as_deref().unwrap_or("unknown"))
    }
}
