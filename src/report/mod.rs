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
mod hook;
mod html;
mod lists;
mod material;
mod names;
mod now;
mod overview;
mod pictures;
mod quota;
mod spending;
mod text;

pub use diff::diff;
pub use document::Document;
pub use groups::groups;
pub use hook::after_call;
pub use material::PageOptions;
pub use now::{MAY_BE_LATE, now};

use crate::model::Gap;
use crate::sum::{Survey, Totals};
use document::Block;
use material::Material;

const MAX_LINES: usize = 60;

/// The report's blocks, in order. One that the input cannot fill is left out.
const SECTIONS: [fn(&Material) -> Option<Block>; 12] = [
    overview::totals,
    advice::changes,
    spending::parts,
    spending::origins,
    spending::files,
    lists::largest_items,
    lists::costliest_items,
    spending::splits,
    |material| lists::costliest_calls(material).or_else(|| spending::tasks(material)),
    context::growth,
    lists::troubles,
    overview::caveats,
];

/// If it `must_fit`, its lists lose rows until the text has at most [`MAX_LINES`].
pub fn report(survey: &Survey, page: &PageOptions, must_fit: bool) -> Document {
    if survey.highlights.calls == 0 {
        return nothing(&survey.totals, page);
    }
    let mut material = Material { survey, page, rows: page.top };
    loop {
        let blocks = SECTIONS.iter().filter_map(|section| section(&material)).collect();
        let document = Document { title: overview::title(&material), blocks };
        if !must_fit || material.rows == 0 || document.text().lines().count() <= MAX_LINES {
            return document;
        }
        material.rows -= 1;
    }
}

fn nothing(totals: &Totals, page: &PageOptions) -> Document {
    let text = match page.is_selective {
        _ if totals.gaps.has(Gap::NoTime) => {
            "No request is selected: --since and --until leave out the calls that have no time."
        }
        true => "No request is selected by --since, --until and --where.",
        false => "No calls so far.",
    };
    let blocks = vec![Block::Facts(vec![("", text.into())])];
    Document { title: page.title.clone(), blocks }
}
