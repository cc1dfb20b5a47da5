//! What a job needs to be a Python function.

use crate::arrays::{from_numpy, into_numpy};
use crate::errors::OrRaise;
use crate::keywords::Keywords;
use heatbath::files::{Request, WithFiles};
use heatbath::{Array, Report, Schedule};
use numpy::Element;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Deserialize;

/// A job that Python can call. Its plain options and results need no code: they go by their fields' names.
pub trait Function: WithFiles<Results: Sync, ModelSettings: Sync> {
    /// Whether its states are gathered in the course of the run, so that a resumed run cannot make up for earlier ones.
    const GATHERS_STATES: bool = false;

    /// The model's source and the job, from the keywords. It takes out all that are not plain values.
    fn request(keywords: &Keywords) -> PyResult<Request<Self>>;

    /// The plain options of the model's source, with their defaults. Tests hold the signatures to them.
    fn source_options() -> serde_json::Value {
        serde_json::json!({})
    }

    /// The field of the results that holds the states, if they have one.
    fn states(_results: &mut Self::Results) -> Option<States<'_>> {
        None
    }

    /// Whether a run that writes these files is to return its states too.
    fn keeps_states(_outputs: &Self::Outputs) -> bool {
        true
    }

    /// Moves into `fields` any arrays besides the states that the JSON lacks.
    fn move_other_arrays(_results: &mut Self::Results, _fields: &Bound<PyDict>) -> PyResult<()> {
        Ok(())
    }

    /// Puts into `settings` the job's arrays, which they would otherwise only name.
    fn show_job_arrays(&self, _settings: &Bound<PyDict>) -> PyResult<()> {
        Ok(())
    }

    /// Does the same for the model's arrays.
    fn show_model_arrays(_model: &Self::ModelSettings, _settings: &Bound<PyDict>) -> PyResult<()> {
        Ok(())
    }

    /// Takes the model's arrays from the keywords, for parts whose JSON only names them.
    fn restore_model_arrays(_parts: &mut [Report<Self>], _keywords: &Keywords) -> PyResult<()> {
        Ok(())
    }

    /// The summary, in which `label` names a quadratic model's variable of each index.
    fn labelled_summary(report: &Report<Self>, _label: &dyn Fn(usize) -> String) -> String {
        report.to_string()
    }
}

/// The keywords by which annealing jobs take a constant temperature.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Constant {
    temperature: Option<f64>,
}

/// The schedule that a job was given, or else the constant one that the keyword `temperature` stands for.
pub fn schedule_or_temperature(
    schedule: Option<Schedule>,
    keywords: &Keywords,
) -> PyResult<Option<Schedule>> {
    let Constant { temperature } = keywords.read()?;
    Schedule::from_options(temperature, schedule).or_raise()
}

/// The place of the large array among a job's results, and its name in Python.
pub struct States<'a> {
    pub name: &'static str,
    pub array: &'a mut dyn ArraySlot,
}

/// An array of any type of element, or its absence.
pub trait ArraySlot {
    /// Moves the array to NumPy.
    fn take<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>>;

    /// Copies an array from NumPy.
    fn fill(&mut self, array: &Bound<PyAny>) -> PyResult<()>;
}

impl<T: Element + Copy> ArraySlot for Option<Array<T>> {
    fn take<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        Option::take(self)
            .map(|array| into_numpy(py, array))
            .transpose()
    }

    fn fill(&mut self, array: &Bound<PyAny>) -> PyResult<()> {
        *self = Some(from_numpy(array)?);
        Ok(())
    }
}
