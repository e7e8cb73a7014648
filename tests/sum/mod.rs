//! Sums over all the inputs.

mod diff;
mod groups;
mod same_bill;
mod savings;
mod windows;
