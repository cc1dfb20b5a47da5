//! `learn`, and the games that it and `exact` take.

use crate::arrays::from_numpy;
use crate::function::Function;
use crate::keywords::Keywords;
use heatbath::files::Request;
use heatbath::files::game::Source;
use heatbath::game::learn;
use pyo3::prelude::*;

/// Takes out the keyword that holds the game: `file`, `text`, `description` or `payoffs`.
pub fn source(keywords: &Keywords) -> PyResult<Source> {
    if let Some(path) = keywords.take_as("file")? {
        return Ok(Source::File(path));
    }
    if let Some(text) = keywords.take_as("text")? {
        return Ok(Source::Text(text));
    }
    if let Some(description) = keywords.take_described("description", "the game")? {
        return Ok(Source::Graphical(description));
    }
    let arrays: Vec<Bound<PyAny>> = keywords.take_as("payoffs")?.unwrap_or_default();
    let payoffs = arrays.iter().map(from_numpy).collect::<PyResult<_>>()?;
    Ok(Source::Payoffs(payoffs))
}

impl Function for learn::Job {
    fn request(keywords: &Keywords) -> PyResult<Request<Self>> {
        Ok(Request::new(source(keywords)?, keywords.read()?))
    }
}
