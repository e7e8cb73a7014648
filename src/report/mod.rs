//! Sums laid out for a person. Nothing here does I/O or any accounting.
//!
//! Each page is first a [`Document`], which `text` then sets in 100 columns.

mod advice;
mod columns;
mod context;
mod diff;
mod document;
mod figures;
mod groups;
mod lists;
mod names;
mod now;
mod overview;
mod spending;
mod text;
mod view;

pub use diff::diff;
pub use document::Document;
pub use groups::groups;
pub use now::{MAY_BE_LATE, now};
pub use view::{Occasion, View};

use document::Block;

/// The report's blocks, in order. One that the input cannot fill is left out.
const SECTIONS: [fn(&View) -> Option<Block>; 11] = [
    overview::totals,
    advice::changes,
    spending::origins,
    spending::files,
    lists::largest_items,
    spending::splits,
    spending::tasks,
    lists::costliest_items,
    context::growth,
    lists::costliest_calls,
    lists::troubles,
];

pub fn report(view: &View) -> Document {
    let blocks = match view.survey.highlights.calls {
        0 => vec![Block::Facts(vec![("".into(), "No calls so far.".into())])],
        _ => SECTIONS.iter().filter_map(|section| section(view)).collect(),
    };
    Document { title: view.occasion.title.clone(), blocks }
}
