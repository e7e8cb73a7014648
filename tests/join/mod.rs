//! SDK calls and stored lines, joined with their rollouts.

mod delegated;
mod sessions;
