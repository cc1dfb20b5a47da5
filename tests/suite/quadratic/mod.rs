//! Quadratic models and their search.

mod files;
mod solve;
