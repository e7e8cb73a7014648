//! Sums laid out for a person. Nothing here does I/O or any accounting.
//!
//! Each page is first a [`Document`], which `text` sets in 100 columns and `html` for a browser.

mod advice;
mod columns;
mod context;
mod diff;
mod document;
mod figures;
mod groups;
mod html;
mod lists;
mod names;
mod now;
mod overview;
mod pictures;
mod spending;
mod text;
mod view;

pub use diff::diff;
pub use document::Document;
pub use groups::groups;
pub use now::{MAY_BE_LATE, now};
pub use view::Occasion;

use crate::sum::Survey;
use document::Block;
use view::View;

const MAX_LINES: usize = 60;

/// The report's blocks, in order. One that the input cannot fill is left out.
const SECTIONS: [fn(&View) -> Option<Block>; 12] = [
    overview::totals,
    advice::changes,
    spending::parts,
    spending::origins,
    spending::files,
    lists::largest_items,
    lists::costliest_items,
    spending::splits,
    |view| lists::costliest_calls(view).or_else(|| spending::tasks(view)),
    context::growth,
    lists::troubles,
    overview::caveats,
];

/// If it `must_fit`, its lists lose rows until the text has at most [`MAX_LINES`].
pub fn report(survey: &Survey, occasion: &Occasion, must_fit: bool) -> Document {
    if survey.highlights.calls == 0 {
        return nothing(occasion);
    }
    let mut view = View { survey, occasion, rows: occasion.top };
    loop {
        let blocks = SECTIONS.iter().filter_map(|section| section(&view)).collect();
        let document = Document { title: overview::title(&view), blocks };
        if !must_fit || view.rows == 0 || document.text().lines().count() <= MAX_LINES {
            return document;
        }
        view.rows -= 1;
    }
}

fn nothing(occasion: &Occasion) -> Document {
    let text = match occasion.is_selective {
        true => "No request is selected by --since, --until and --where.",
        false => "No calls so far.",
    };
    let blocks = vec![Block::Facts(vec![("", text.into())])];
    Document { title: occasion.title.clone(), blocks }
}
