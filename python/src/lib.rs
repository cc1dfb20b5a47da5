//! `heatbath._native`: the library's jobs and kept chains, for the Python package beside this crate.
//!
//! A call's keywords fill the library's structs by their fields' names (`keywords`), a request runs on a kept engine
//! without the GIL (`call`, `engines`), and the report's fields go back as Python's values (`report`). Only sources
//! and arrays need code for each family (`jobs`).

mod arrays;
mod call;
mod diagnostics;
mod engines;
mod errors;
mod function;
mod jobs;
mod keywords;
mod parts;
mod report;
mod steppers;

use pyo3::prelude::*;
use std::ffi::OsString;

/// Runs the `heatbath` command, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| heatbath::cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        diagnostics::{bench, devices},
        jobs::{merge, options, quadratic::Model, resume, run, split},
        main,
        report::Report,
        steppers::{Boltzmann, Lattice},
    };
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        // SAFETY: an import holds the GIL, so this is as safe as Python's own `os.environ`.
        unsafe { heatbath::gpu::quieten_drivers() };
        Ok(())
    }
}
