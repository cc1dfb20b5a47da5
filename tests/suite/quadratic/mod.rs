//! Quadratic models and their search.

pub mod models;

mod bits;
mod checkpoints;
mod files;
mod format1;
mod fuzz;
mod optima;
mod parts;
mod planner;
mod sampler;
mod settings;
mod sources;
