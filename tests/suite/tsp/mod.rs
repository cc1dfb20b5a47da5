//! Tours.

mod bits;
pub mod common;
mod format1;
mod fuzzing;
mod optima;
mod parts;
mod public;
mod reading;
mod resuming;
mod settings;
mod timing;
mod values;
mod writing;
