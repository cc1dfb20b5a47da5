//! Exact answers against closed forms, plain sums and the theory.

mod chains;
mod command;
mod interruption;
mod learning;
mod models;
mod sums;
mod wells;
