//! `tsp`, whose cities are a file, an array or a table.

use crate::arrays::GivenColumn;
use crate::function::{Function, schedule_or_temperature};
use crate::keywords::Keywords;
use heatbath::Input;
use heatbath::files::Request;
use heatbath::files::tsp::{Cells, Column, ReadOptions, Source};
use heatbath::tsp::{Id, Job};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;

impl Function for Job {
    fn request(keywords: &Keywords) -> PyResult<Request<Self>> {
        let start = take_tour(keywords, "start")?;
        let evaluate = take_tour(keywords, "evaluate")?;
        let source = source(keywords)?;
        let mut job: Self = keywords.read()?;
        job.schedule = schedule_or_temperature(job.schedule, keywords)?;
        job.start = start;
        job.evaluate = evaluate;
        Ok(Request::new(source, job))
    }

    fn source_options() -> serde_json::Value {
        serde_json::json!(ReadOptions::default())
    }

    fn show_job_arrays(&self, settings: &Bound<PyDict>) -> PyResult<()> {
        for (name, tour) in [("start", &self.start), ("evaluate", &self.evaluate)] {
            if let Some(tour) = tour
                && tour.name().is_none()
            {
                settings.set_item(name, pythonize(settings.py(), &tour.value())?)?;
            }
        }
        Ok(())
    }
}

/// Takes out the keyword that holds the cities: `array`, `table` or `file`.
fn source(keywords: &Keywords) -> PyResult<Source> {
    if let Some(array) = keywords.take_array("array")? {
        let options = keywords.read()?;
        return Ok(Source::Array { array, options });
    }
    if let Some(table) = keywords.take_as::<Vec<(String, GivenColumn)>>("table")? {
        let mut columns = Vec::new();
        for (heading, column) in table {
            columns.push(Column::new(heading, cells(column)));
        }
        let options = keywords.read()?;
        return Ok(Source::Table { columns, options });
    }
    Ok(Source::File {
        path: keywords.take_as("file")?.unwrap_or_default(),
        options: keywords.read()?,
    })
}

fn cells(column: GivenColumn) -> Cells {
    match column {
        GivenColumn::Numbers(numbers) => Cells::Numbers(numbers.as_array().to_vec()),
        GivenColumn::Integers(integers) => Cells::Integers(integers.as_array().to_vec()),
        GivenColumn::Text(texts) => Cells::Text(texts),
    }
}

/// Takes out a tour, which is a file's path or the cities' ids.
fn take_tour(keywords: &Keywords, name: &str) -> PyResult<Option<Input<Vec<Id>>>> {
    if let Some(path) = keywords.take_text(name)? {
        return Ok(Some(Input::named(path)));
    }
    let ids: Option<Vec<Id>> = keywords.take_described(name, &format!("`{name}`"))?;
    Ok(ids.map(|ids| Input::new(ids.into_iter().map(as_a_table_has_it).collect())))
}

/// NumPy makes text of all ids if one is text, and a table's reader makes numbers of those that spell one.
fn as_a_table_has_it(id: Id) -> Id {
    match id {
        Id::Name(text) => Id::from(text.as_str()),
        number => number,
    }
}
