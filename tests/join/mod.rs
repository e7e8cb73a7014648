//! SDK calls and stored lines, joined with their rollouts.

mod delegated;
mod home;
mod once;
mod sessions;
