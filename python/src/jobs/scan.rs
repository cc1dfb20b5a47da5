//! `scan`, with its sizes and its data set.

use super::lattice::{Shown, show_disorder, show_start, source, source_options, take_start};
use crate::errors::OrRaise;
use crate::function::{Function, States};
use crate::keywords::Keywords;
use heatbath::files::Request;
use heatbath::files::lattice::Sides;
use heatbath::files::lattice::scan::{DEFAULT_SAMPLES, Outputs};
use heatbath::lattice::scan::{Job, Results};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

impl Function for Job {
    fn request(keywords: &Keywords) -> PyResult<Request<Self>> {
        let start = take_start(keywords)?;
        let sizes: Option<Vec<Sides>> = keywords.take_described("sizes", "`sizes`")?;
        let source = source(keywords)?;
        let mut job: Self = keywords.read()?;
        job.start = start.unwrap_or(job.start);
        for sides in sizes.unwrap_or_default() {
            job.sizes.push(source.geometry.size(sides).or_raise()?);
        }
        if keywords.has("dataset")? {
            job.samples.get_or_insert(DEFAULT_SAMPLES);
        }
        Ok(Request::new(source, job))
    }

    fn source_options() -> serde_json::Value {
        source_options()
    }

    fn states(results: &mut Results) -> Option<States<'_>> {
        Some(States {
            name: "configurations",
            array: &mut results.states,
        })
    }

    /// A data set that goes to a file may be too large for the memory.
    fn keeps_states(outputs: &Outputs) -> bool {
        outputs.dataset.is_none()
    }

    fn move_other_arrays(results: &mut Results, fields: &Bound<PyDict>) -> PyResult<()> {
        if let Some(temperatures) = results.state_temperatures.take() {
            fields.set_item(
                "temperatures",
                PyArray1::from_vec(fields.py(), temperatures),
            )?;
        }
        Ok(())
    }

    fn show_job_arrays(&self, settings: &Bound<PyDict>) -> PyResult<()> {
        show_start(&self.start, settings)
    }

    fn show_model_arrays(model: &Self::ModelSettings, settings: &Bound<PyDict>) -> PyResult<()> {
        show_disorder(&model.disorder, settings, Shown::Unnamed)
    }
}
