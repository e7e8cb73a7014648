//! Summaries merged across inputs. They arrive in the inputs' order, whatever `--jobs` is.

mod bill;
mod diff;
mod family;
mod groups;
mod highlights;
mod itemise;
mod latest;
mod savings;
mod selection;
mod survey;
mod threads;
mod timeline;

pub use bill::{Bill, Detail, Totals};
pub use diff::compare;
pub use groups::Table;
pub use highlights::{CallEntry, Listed, ToolEntry};
pub use latest::Latest;
pub use savings::Savings;
pub use selection::Selection;
pub use survey::{Survey, Surveyor, split, total};
pub use threads::Threads;
pub use timeline::Point;
