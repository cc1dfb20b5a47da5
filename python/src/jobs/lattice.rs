//! `lattice`, and the arrays that it, `scan` and `Lattice` take.

use crate::arrays::into_numpy;
use crate::errors::{OrRaise, exception};
use crate::function::{Function, States, schedule_or_temperature};
use crate::keywords::Keywords;
use heatbath::files::Request;
use heatbath::files::lattice::Source;
use heatbath::lattice::{Disorder, Job, Model, Report, Results, Start, Values, ground};
use heatbath::{Array, Error};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// The keywords of `lattice` that mean nothing in a search for ground states.
const SAMPLING_OPTIONS: [&str; 3] = ["ladder", "burn_in", "measure_every"];

/// Takes out `bonds` and `fields` if they are arrays, and reads the rest of the model's keywords.
pub fn source(keywords: &Keywords) -> PyResult<Source> {
    let bonds = take_values(keywords, "bonds")?;
    let fields = take_values(keywords, "fields")?;
    let mut source: Source = keywords.read()?;
    source.bonds = bonds.or(source.bonds);
    source.fields = fields.or(source.fields);
    Ok(source)
}

pub fn source_options() -> serde_json::Value {
    serde_json::json!(Source::default())
}

fn take_values(keywords: &Keywords, name: &str) -> PyResult<Option<Values>> {
    let Some(array) = keywords.take_array(name)? else {
        return Ok(None);
    };
    let values = Values::given(array.shape().to_vec(), array.into_values());
    values
        .map(Some)
        .map_err(|error| blame(name, error))
        .or_raise()
}

/// Takes out `start` if it is an array.
pub fn take_start(keywords: &Keywords) -> PyResult<Option<Start>> {
    let Some(spins) = keywords.take_array::<i8>("start")? else {
        return Ok(None);
    };
    let start = Start::given(spins.shape().to_vec(), spins.values());
    start
        .map(Some)
        .map_err(|error| blame("start", error))
        .or_raise()
}

/// Names the keyword of an array that cannot be used.
fn blame(name: &str, error: Error) -> Error {
    match error {
        Error::Invalid(cause) => Error::unusable(name, cause),
        other => other,
    }
}

/// Puts a start that was given as an array into `settings`. One from a file keeps its path.
pub fn show_start(start: &Start, settings: &Bound<PyDict>) -> PyResult<()> {
    if let Start::Given(input) = start
        && let (None, Some(spins)) = (input.name(), input.value())
    {
        settings.set_item(
            "start",
            into_numpy(settings.py(), spins.to_array().or_raise()?)?,
        )?;
    }
    Ok(())
}

/// Which arrays of bonds and fields are put into settings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    /// Those that were given as arrays. Those from files keep their paths.
    Unnamed,
    All,
}

pub fn show_disorder(disorder: &Disorder, settings: &Bound<PyDict>, shown: Shown) -> PyResult<()> {
    for (name, values) in [("bonds", &disorder.bonds), ("fields", &disorder.fields)] {
        if let Some(array) = shown_array(values.as_ref(), shown) {
            settings.set_item(name, into_numpy(settings.py(), array.clone())?)?;
        }
    }
    Ok(())
}

fn shown_array(values: Option<&Values>, shown: Shown) -> Option<&Array<f64>> {
    match values? {
        Values::Given(input) if input.name().is_some() && shown == Shown::Unnamed => None,
        values => values.array(),
    }
}

impl Function for Job {
    fn request(keywords: &Keywords) -> PyResult<Request<Self>> {
        if keywords.has("plans")? {
            return Err(exception(Error::needs("plans", "ground_state")));
        }
        let start = take_start(keywords)?;
        let source = source(keywords)?;
        let mut job: Self = keywords.read()?;
        job.start = start.unwrap_or(job.start);
        job.schedule = schedule_or_temperature(job.schedule, keywords)?;
        Ok(Request::new(source, job))
    }

    fn source_options() -> serde_json::Value {
        source_options()
    }

    fn states(results: &mut Results) -> Option<States<'_>> {
        Some(States {
            name: "spins",
            array: &mut results.states,
        })
    }

    fn show_job_arrays(&self, settings: &Bound<PyDict>) -> PyResult<()> {
        show_start(&self.start, settings)
    }

    fn show_model_arrays(model: &Model, settings: &Bound<PyDict>) -> PyResult<()> {
        show_disorder(&model.disorder, settings, Shown::Unnamed)
    }

    fn restore_model_arrays(parts: &mut [Report], keywords: &Keywords) -> PyResult<()> {
        let bonds = take_values(keywords, "bonds")?;
        let fields = take_values(keywords, "fields")?;
        for part in parts {
            let disorder = &mut part.model_settings.disorder;
            disorder.bonds = bonds.clone().or(disorder.bonds.take());
            disorder.fields = fields.clone().or(disorder.fields.take());
        }
        Ok(())
    }
}

impl Function for ground::Job {
    fn request(keywords: &Keywords) -> PyResult<Request<Self>> {
        for option in SAMPLING_OPTIONS {
            if keywords.has(option)? {
                let reason = "a search takes no averages";
                return Err(exception(Error::conflict(option, "ground_state", reason)));
            }
        }
        let start = match take_start(keywords)? {
            Some(start) => start,
            None => keywords
                .take_described("start", "`start`")?
                .unwrap_or_default(),
        };
        let source = source(keywords)?;
        let mut job: Self = keywords.read()?;
        job.schedule = schedule_or_temperature(job.schedule, keywords)?;
        let mut request = Request::new(source, job);
        request.refuse_unused_options(&start);
        Ok(request)
    }

    fn source_options() -> serde_json::Value {
        source_options()
    }

    fn states(results: &mut ground::Results) -> Option<States<'_>> {
        Some(States {
            name: "spins",
            array: &mut results.states,
        })
    }

    fn show_model_arrays(model: &Model, settings: &Bound<PyDict>) -> PyResult<()> {
        show_disorder(&model.disorder, settings, Shown::Unnamed)
    }
}
