//! `mcmc` and `minimize`, whose models are formulas with data.

use crate::arrays::GivenColumn;
use crate::function::{Function, States, schedule_or_temperature};
use crate::keywords::Keywords;
use heatbath::density::{Column, Data, mcmc, minimize};
use heatbath::files::Request;
use heatbath::files::density::{DataSource, ModelSource, Source};
use pyo3::prelude::*;

impl Function for mcmc::Job {
    fn request(keywords: &Keywords) -> PyResult<Request<Self>> {
        Ok(Request::new(source(keywords)?, keywords.read()?))
    }

    fn states(results: &mut mcmc::Results) -> Option<States<'_>> {
        Some(States {
            name: "draws",
            array: &mut results.states,
        })
    }
}

impl Function for minimize::Job {
    fn request(keywords: &Keywords) -> PyResult<Request<Self>> {
        let source = source(keywords)?;
        let mut job: Self = keywords.read()?;
        job.schedule = schedule_or_temperature(job.schedule, keywords)?;
        Ok(Request::new(source, job))
    }
}

fn source(keywords: &Keywords) -> PyResult<Source> {
    Ok(Source::new(take_model(keywords)?, take_data(keywords)?))
}

/// Takes out the keyword that holds the model: `description`, `text` or `file`.
fn take_model(keywords: &Keywords) -> PyResult<ModelSource> {
    if let Some(description) = keywords.take_described("description", "the model")? {
        return Ok(ModelSource::Description(description));
    }
    if let Some(text) = keywords.take_as("text")? {
        return Ok(ModelSource::Text(text));
    }
    let path = keywords.take_as("file")?.unwrap_or_default();
    Ok(ModelSource::File(path))
}

/// Takes out `data`, which is a file's path or a table.
fn take_data(keywords: &Keywords) -> PyResult<Option<DataSource>> {
    if let Some(path) = keywords.take_text("data")? {
        return Ok(Some(DataSource::File(path.into())));
    }
    let Some(table) = keywords.take_as::<Vec<(String, GivenColumn)>>("data")? else {
        return Ok(None);
    };
    let mut data = Data::default();
    for (heading, given) in table {
        data.push(heading, column(given));
    }
    Ok(Some(DataSource::Columns(data)))
}

fn column(given: GivenColumn) -> Column {
    match given {
        GivenColumn::Numbers(numbers) => Column::Numbers(numbers.as_array().to_vec()),
        GivenColumn::Integers(integers) => {
            let integers = integers.as_array();
            Column::Numbers(integers.iter().map(|&integer| integer as f64).collect())
        }
        GivenColumn::Text(texts) => Column::Text(texts),
    }
}
