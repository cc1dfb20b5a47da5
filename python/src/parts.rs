//! Splits a job of any kind, and merges the reports of its parts.

use crate::engines::{interruptibly, kept_engine};
use crate::errors::{OrRaise, exception};
use crate::function::Function;
use crate::keywords::Keywords;
use crate::report::{Answer, Report};
use heatbath::Error;
use heatbath::files::{Paths, ReadPart, read_document};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;
use serde_json::Value;
use std::path::PathBuf;

/// A part as Python has it, with these attributes.
#[derive(FromPyObject)]
pub enum GivenPart<'py> {
    /// A result that was made in this process, with its fields.
    Report {
        report: Bound<'py, Report>,
        fields: Bound<'py, PyDict>,
    },
    /// A result that came from another process, with its fields.
    Json {
        json: String,
        fields: Bound<'py, PyDict>,
    },
    /// What a command printed.
    File { file: PathBuf },
}

/// A part of a job whose kind is yet to be found.
pub struct Part<'py> {
    contents: Contents<'py>,
    /// The result's fields, among which are its states.
    fields: Option<Bound<'py, PyDict>>,
}

enum Contents<'py> {
    Report(Bound<'py, Report>),
    Document(Value),
}

impl<'py> GivenPart<'py> {
    pub fn read(self) -> PyResult<Part<'py>> {
        Ok(match self {
            Self::Report { report, fields } => Part {
                contents: Contents::Report(report),
                fields: Some(fields),
            },
            Self::Json { json, fields } => {
                let damaged = |cause| Error::Invalid(format!("a part is damaged: {cause}"));
                let document = serde_json::from_str(&json).map_err(damaged).or_raise()?;
                Part {
                    contents: Contents::Document(document),
                    fields: Some(fields),
                }
            }
            Self::File { file } => Part {
                contents: Contents::Document(read_document(&file).or_raise()?),
                fields: None,
            },
        })
    }
}

impl Part<'_> {
    /// The name of the job that made it or, in JSON, of the command.
    pub fn job(&self) -> &str {
        match &self.contents {
            Contents::Report(report) => report.get().job(),
            Contents::Document(document) => heatbath::files::command_of(document),
        }
    }

    /// Its report, with the states put back that went to NumPy.
    fn into_report<J: Function + ReadPart>(self) -> PyResult<heatbath::Report<J>> {
        let mut report = match self.contents {
            Contents::Report(report) => report.get().of_job().ok_or_else(|| {
                exception(Error::Invalid("the parts are of different commands".into()))
            })?,
            Contents::Document(document) => J::from_document(document).or_raise()?,
        };
        if let Some(fields) = self.fields
            && let Some(states) = J::states(&mut report.results)
            && let Some(array) = fields.get_item(states.name)?
        {
            states.array.fill(&array)?;
        }
        Ok(report)
    }
}

pub fn merge<'py, J: Function + ReadPart>(
    parts: Vec<Part<'py>>,
    keywords: &Keywords<'py>,
) -> PyResult<Answer<'py>> {
    let mut reports = Vec::new();
    for part in parts {
        reports.push(part.into_report::<J>()?);
    }
    J::restore_model_arrays(&mut reports, keywords)?;
    let py = keywords.py();
    let whole = interruptibly(py, &kept_engine(keywords)?, |_| {
        J::read_inputs(&mut reports, &mut Paths::default())?;
        J::merge(reports)
    })?;
    Answer::of_job(py, whole, None)
}

/// The settings of a job and of its parts, as a pair.
#[derive(IntoPyObject)]
pub struct Division<'py>(Bound<'py, PyDict>, Vec<Bound<'py, PyDict>>);

pub fn split<'py, J: Function + ReadPart>(
    keywords: &Keywords<'py>,
    count: usize,
) -> PyResult<Division<'py>> {
    let py = keywords.py();
    let request = J::request(keywords)?;
    let source = request.source;
    let mut job = request.job;
    let jobs = py.detach(|| {
        let model = job.read(source, &mut Paths::default())?;
        job.split(&model, count)
    });
    let mut parts = Vec::new();
    for part in jobs.or_raise()? {
        parts.push(settings(py, &part)?);
    }
    Ok(Division(settings(py, &job)?, parts))
}

fn settings<'py, J: Function>(py: Python<'py>, job: &J) -> PyResult<Bound<'py, PyDict>> {
    let settings = pythonize(py, job)?.cast_into::<PyDict>()?;
    job.show_job_arrays(&settings)?;
    Ok(settings)
}
