//! All integration tests, in one binary so that they link once.

mod checkpoints;
mod command;
mod density;
mod exact;
mod faults;
mod games;
mod ground;
mod lattice;
#[cfg(unix)]
mod lost_work;
mod quadratic;
mod sample;
mod scan;
mod schedules;
mod settings;
mod shaders;
mod support;
mod tsp;
