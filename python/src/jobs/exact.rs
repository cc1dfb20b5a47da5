//! `exact`, whose subject is a model, a chain or a game.

use super::{game, quadratic};
use crate::function::Function;
use crate::keywords::Keywords;
use heatbath::exact::{Job, Report};
use heatbath::files::Request;
use heatbath::files::exact::Source;
use pyo3::prelude::*;

fn source(keywords: &Keywords) -> PyResult<Source> {
    if let Some(matrix) = keywords.take_array("chain")? {
        return Ok(Source::Chain(matrix));
    }
    if let Some(path) = keywords.take_as("chain")? {
        return Ok(Source::ChainFile(path));
    }
    if keywords.take_switch("is_game")? {
        return game::source(keywords).map(Source::Game);
    }
    quadratic::source(keywords).map(Source::Any)
}

impl Function for Job {
    fn request(keywords: &Keywords) -> PyResult<Request<Self>> {
        Ok(Request::new(source(keywords)?, keywords.read()?))
    }

    fn source_options() -> serde_json::Value {
        quadratic::source_options()
    }

    fn labelled_summary(report: &Report, label: &dyn Fn(usize) -> String) -> String {
        report.labelled_summary(label)
    }
}
