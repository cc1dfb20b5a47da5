//! The jobs by their names. Each family's file says how its sources and arrays are taken from Python.

mod density;
mod exact;
mod game;
pub mod lattice;
pub mod quadratic;
mod scan;
mod tsp;

use crate::call;
use crate::errors::{OrRaise, exception};
use crate::function::Function;
use crate::keywords::Keywords;
use crate::parts::{self, Division, GivenPart, Part};
use crate::report::Answer;
use heatbath::files::ReadPart;
use heatbath::{Checkpoint, Error};
use pyo3::prelude::*;
use pythonize::pythonize;
use std::path::{Path, PathBuf};

const JOBS: &[Entry] = &[
    Entry::splittable::<heatbath::lattice::Job>(),
    Entry::whole::<heatbath::lattice::ground::Job>(),
    Entry::splittable::<heatbath::lattice::scan::Job>(),
    Entry::splittable::<heatbath::tsp::Job>(),
    Entry::splittable::<heatbath::quadratic::solve::Job>(),
    Entry::splittable::<heatbath::quadratic::sample::Job>(),
    Entry::splittable::<heatbath::density::mcmc::Job>(),
    Entry::splittable::<heatbath::density::minimize::Job>(),
    Entry::splittable::<heatbath::game::learn::Job>(),
    Entry::whole::<heatbath::exact::Job>(),
];

/// The generic functions, made for one kind of job.
struct Entry {
    name: &'static str,
    run: for<'py> fn(&Keywords<'py>) -> PyResult<Answer<'py>>,
    resume: for<'py> fn(&Path, Checkpoint, &Keywords<'py>) -> PyResult<Answer<'py>>,
    options: fn() -> serde_json::Value,
    splitting: Option<Splitting>,
}

struct Splitting {
    split: for<'py> fn(&Keywords<'py>, usize) -> PyResult<Division<'py>>,
    merge: for<'py> fn(Vec<Part<'py>>, &Keywords<'py>) -> PyResult<Answer<'py>>,
}

impl Entry {
    const fn whole<J: Function>() -> Self {
        Self {
            name: J::NAME,
            run: call::run::<J>,
            resume: call::resume::<J>,
            options: call::options::<J>,
            splitting: None,
        }
    }

    const fn splittable<J: Function + ReadPart>() -> Self {
        Self {
            splitting: Some(Splitting {
                split: parts::split::<J>,
                merge: parts::merge::<J>,
            }),
            ..Self::whole::<J>()
        }
    }
}

fn entry(job: &str) -> heatbath::Result<&'static Entry> {
    let found = JOBS.iter().find(|entry| entry.name == job);
    found.ok_or_else(|| Error::Invalid(format!("there is no job called '{job}'")))
}

fn splitting(job: &str) -> PyResult<&'static Splitting> {
    let found = entry(job).ok().and_then(|entry| entry.splitting.as_ref());
    let refusal = || Error::Invalid(format!("results of '{job}' cannot be combined"));
    found.ok_or_else(refusal).or_raise()
}

/// Runs a job.
#[pyfunction]
pub fn run<'py>(job: &str, keywords: Keywords<'py>) -> PyResult<Answer<'py>> {
    (entry(job).or_raise()?.run)(&keywords)
}

/// Goes on from a checkpoint of any format.
#[pyfunction]
pub fn resume(file: PathBuf, keywords: Keywords<'_>) -> PyResult<Answer<'_>> {
    let read = keywords.py().detach(|| Checkpoint::read(&file));
    let mut checkpoint = read.or_raise()?;
    heatbath::cli::upgrade_checkpoint(&mut checkpoint).or_raise()?;
    let Ok(entry) = entry(checkpoint.job()) else {
        let cause = "is not of a job that can be resumed".into();
        return Err(exception(Error::Checkpoint(cause)));
    };
    (entry.resume)(&file, checkpoint, &keywords)
}

/// Cuts a job into at most `count` parts.
#[pyfunction]
pub fn split<'py>(job: &str, keywords: Keywords<'py>, count: usize) -> PyResult<Division<'py>> {
    (splitting(job)?.split)(&keywords, count)
}

/// Makes one result from those of a job's parts.
#[pyfunction]
pub fn merge<'py>(given: Vec<GivenPart<'py>>, keywords: Keywords<'py>) -> PyResult<Answer<'py>> {
    let parts: Vec<Part> = given
        .into_iter()
        .map(GivenPart::read)
        .collect::<PyResult<_>>()?;
    let Some(first) = parts.first() else {
        return Err(exception(Error::Invalid("there are no parts".into())));
    };
    (splitting(first.job())?.merge)(parts, &keywords)
}

/// The structs that a job's keywords fill, with their defaults. Tests hold the signatures to them.
#[pyfunction]
pub fn options<'py>(py: Python<'py>, job: &str) -> PyResult<Bound<'py, PyAny>> {
    let options = (entry(job).or_raise()?.options)();
    Ok(pythonize(py, &options)?)
}
