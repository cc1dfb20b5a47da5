//! `solve` and `sample`, and the quadratic models that they and `exact` take.

use crate::arrays::from_numpy;
use crate::errors::{OrRaise, exception};
use crate::function::{Function, States, schedule_or_temperature};
use crate::keywords::Keywords;
use heatbath::files::quadratic::{Clamps, Constraints, Objective, ReadOptions, Source};
use heatbath::files::{Paths, Request};
use heatbath::quadratic::{self, Sampler, Terms, sample, solve};
use heatbath::{Error, Saved};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A model in memory, whose variables are known by their places. Runs share its terms.
#[pyclass(frozen, module = "heatbath._native")]
pub struct Model(pub quadratic::Model);

#[pymethods]
impl Model {
    /// `places` has the row and the column of each weight. Without it, `weights` is a whole matrix.
    #[new]
    fn new(
        meaning: &Bound<PyAny>,
        variables: usize,
        offset: f64,
        weights: &Bound<PyAny>,
        places: Option<(Bound<PyAny>, Bound<PyAny>)>,
        restrictions: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let mut terms = Terms::new(depythonize(meaning)?, variables);
        terms.offset = offset;
        match places {
            Some((rows, columns)) => {
                terms.rows = from_numpy(&rows)?.into_values();
                terms.columns = from_numpy(&columns)?.into_values();
                terms.weights = from_numpy(weights)?.into_values();
            }
            None => add_nonzero_entries(&mut terms, &weights.extract()?),
        }
        let mut model = terms.model().or_raise()?;
        if let Some(restrictions) = restrictions {
            model.restrictions = depythonize(restrictions)?;
        }
        Ok(Self(model))
    }

    /// The text of the schedule for one cooling, and its first and last temperatures.
    fn default_schedule(&self, py: Python) -> PyResult<(String, Vec<f64>)> {
        let schedule = py
            .detach(|| Sampler::default_schedule(&self.0))
            .or_raise()?;
        Ok((schedule.to_string(), schedule.temperatures(2).collect()))
    }

    /// The model as a checkpoint would hold it.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let saved = Saved::new(&Objective::Model(self.0.clone())).or_raise()?;
        Ok(pythonize(py, &saved)?)
    }

    #[staticmethod]
    fn from_bytes(bytes: &Bound<PyAny>) -> PyResult<Self> {
        let saved: Saved = depythonize(bytes)?;
        let objective = saved.decode().or_raise()?;
        let model = Source::new(objective).read(&mut Paths::default());
        model.map(Self).or_raise()
    }
}

fn add_nonzero_entries(terms: &mut Terms, matrix: &PyReadonlyArray2<f64>) {
    for ((row, column), &weight) in matrix.as_array().indexed_iter() {
        if weight != 0.0 {
            terms.rows.push(row as u32);
            terms.columns.push(column as u32);
            terms.weights.push(weight);
        }
    }
}

/// The plain keywords that describe a model.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SourceOptions {
    #[serde(flatten)]
    read: ReadOptions,
    maximize: Option<bool>,
    minimize: bool,
    constraints: Option<PathBuf>,
}

impl SourceOptions {
    fn maximize(&self) -> heatbath::Result<Option<bool>> {
        match (self.maximize, self.minimize) {
            (Some(true), true) => Err(Error::conflict(
                "maximize",
                "minimize",
                "they are opposites",
            )),
            (_, true) => Ok(Some(false)),
            (maximize, false) => Ok(maximize),
        }
    }
}

/// A file's variables to hold, by their ids.
#[derive(Deserialize)]
struct ClampValues {
    ids: Vec<i64>,
    values: Vec<f64>,
}

/// Groups of a file's variables, by their ids.
#[derive(Deserialize)]
struct Groups {
    one_hot: Vec<Vec<i64>>,
    permutations: Vec<Vec<i64>>,
}

/// Takes out the keywords that hold the model, which is a `file` or a `model`, and its restrictions.
pub fn source(keywords: &Keywords) -> PyResult<Source> {
    let model: Option<Bound<Model>> = keywords.take_as("model")?;
    let path: Option<PathBuf> = keywords.take_as("file")?;
    let clamp = clamps(keywords)?;
    let groups: Option<Groups> = keywords.take_described("groups", "a group of ids")?;
    let options: SourceOptions = keywords.read()?;
    let maximize = options.maximize().or_raise()?;

    let mut source = Source::new(match model {
        Some(model) => Objective::Model(model.get().0.clone()),
        None => Objective::File {
            path: path.unwrap_or_default(),
            options: options.read,
        },
    });
    source.maximize = maximize;
    source.clamp = clamp;
    source.constraints = constraints(options.constraints, groups)?;
    Ok(source)
}

fn clamps(keywords: &Keywords) -> PyResult<Option<Clamps>> {
    if let Some(ClampValues { ids, values }) = keywords.take_described("clamp_values", "`clamp`")? {
        return Ok(Some(Clamps::Values { ids, values }));
    }
    Ok(keywords.take_as("clamp_file")?.map(Clamps::File))
}

fn constraints(file: Option<PathBuf>, groups: Option<Groups>) -> PyResult<Option<Constraints>> {
    let Some(groups) = groups else {
        return Ok(file.map(Constraints::File));
    };
    if file.is_some() {
        let reason = "a file's groups are given in one way or the other";
        return Err(exception(Error::conflict("constraints", "one_hot", reason)));
    }
    Ok(Some(Constraints::Groups {
        one_hot: groups.one_hot,
        permutations: groups.permutations,
    }))
}

pub fn source_options() -> serde_json::Value {
    serde_json::json!(SourceOptions::default())
}

impl Function for solve::Job {
    fn request(keywords: &Keywords) -> PyResult<Request<Self>> {
        let source = source(keywords)?;
        let mut job: Self = keywords.read()?;
        job.schedule = schedule_or_temperature(job.schedule, keywords)?;
        Ok(Request::new(source, job))
    }

    fn source_options() -> serde_json::Value {
        source_options()
    }

    fn labelled_summary(report: &solve::Report, label: &dyn Fn(usize) -> String) -> String {
        report.labelled_summary(label)
    }
}

impl Function for sample::Job {
    const GATHERS_STATES: bool = true;

    fn request(keywords: &Keywords) -> PyResult<Request<Self>> {
        Ok(Request::new(source(keywords)?, keywords.read()?))
    }

    fn source_options() -> serde_json::Value {
        source_options()
    }

    fn states(results: &mut sample::Results) -> Option<States<'_>> {
        Some(States {
            name: "samples",
            array: &mut results.states,
        })
    }

    fn labelled_summary(report: &sample::Report, label: &dyn Fn(usize) -> String) -> String {
        report.labelled_summary(label)
    }
}
