//! All integration tests, in one binary so that they link once.

mod checkpoints;
mod command;
mod density;
mod exact;
mod faults;
mod fuzz;
mod games;
mod lattice_bits;
mod lattice_disorder;
mod lattice_files;
mod lattice_oracle;
mod lattice_physics;
mod lattice_scan;
mod quadratic_files;
mod quadratic_sample;
mod quadratic_solve;
mod schedules;
mod shaders;
mod support;
mod tsp_bits;
mod tsp_files;
mod tsp_public;
mod tsp_search;
