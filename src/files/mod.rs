//! Jobs whose inputs and results are files. The model families know nothing of these.
//!
//! A [`Request`] names a model's source, a job and its outputs. It reads the inputs, checks every output before any
//! work, runs the job, writes the results, and lets a checkpoint carry all that to a later process.

pub mod density;
pub mod exact;
pub mod game;
pub mod lattice;
pub mod quadratic;
pub mod tsp;

mod checkpoint;
mod error;
pub(crate) mod input;
mod keeper;
pub(crate) mod output;
mod parts;
mod paths;
mod request;
mod schedule;

pub use parts::{ReadPart, command_of, merge_documents, read_document};
pub use paths::{OutputPaths, Outputs, Paths};
pub use request::{Changes, Delivery, Request, Saving, WithFiles};
