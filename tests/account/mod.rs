//! Calls, their items, and where their tokens came from.

mod attribution;
mod calls;
mod origins;
mod projects;
mod shapes;
mod snapshots;
