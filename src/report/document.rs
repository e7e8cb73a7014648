//! A page, before it has a width or a font.

pub struct Document {
    pub title: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    /// Each a label, which may be empty, and a sentence.
    Facts(Vec<(String, String)>),
    /// Each a label, and entries of which as many are shown as fit in a line.
    Lists(Vec<(String, Vec<String>)>),
    Table(Table),
    /// Sentences about a context, and its size at each point with whether it was just compacted.
    Growth(Vec<(String, String)>, Vec<(f64, bool)>),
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
    /// A second line.
    pub note: Option<String>,
    /// It heads or sums the others.
    pub stands_out: bool,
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

    /// Those in which some cell is known.
    pub fn shown_columns(&self) -> Vec<usize> {
        let is_known = |row: &Row, column| matches!(row.cells.get(column), Some(Some(_)));
        (0..self.headings.len())
            .filter(|&column| self.rows.iter().any(|row| is_known(row, column)))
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
