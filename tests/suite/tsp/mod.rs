//! Tours.

mod bits;
mod files;
mod public;
mod search;
