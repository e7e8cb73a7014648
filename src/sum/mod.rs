//! Adds up the summaries of all the inputs. Summaries arrive in the order of the inputs, whatever
//! `--jobs` is, and `join/` has made sure that each token arrives only once.

mod bill;
mod diff;
mod groups;
mod highlights;
mod live;
mod rankings;
mod savings;
mod selection;
mod survey;
mod threads;
mod timeline;
mod windows;

pub use bill::{Bill, Totals};
pub use diff::{can_compare, compare};
pub use groups::{GroupTable, Groups};
pub use highlights::Unanswered;
pub use live::LiveThread;
pub use rankings::{CallEntry, ItemEntry};
pub use savings::Savings;
pub use selection::{Condition, Selection, written};
pub use survey::{Survey, SurveyBuilder, TASK_DETAILS, total};
pub use threads::Threads;
pub use timeline::Point;
pub use windows::Windows;
