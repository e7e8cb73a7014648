//! Summaries merged across inputs. They arrive in the inputs' order, whatever `--jobs` is.

mod bill;
mod diff;
mod family;
mod groups;
mod highlights;
mod itemise;
mod live;
mod savings;
mod selection;
mod survey;
mod threads;
mod timeline;
mod totals;

pub use bill::Bill;
pub use diff::compare;
pub use groups::GroupTable;
pub use highlights::{CallEntry, Listed, ToolEntry};
pub use live::LiveThread;
pub use savings::Savings;
pub use selection::Selection;
pub use survey::{Survey, SurveyBuilder, split, total};
pub use threads::Threads;
pub use timeline::Point;
pub use totals::{Detail, Totals};
