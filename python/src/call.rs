//! Runs a job of any kind, from keywords or from a checkpoint.

use crate::engines::{Hardware, interruptibly, kept_engine};
use crate::errors::OrRaise;
use crate::function::Function;
use crate::keywords::Keywords;
use crate::report::Answer;
use heatbath::Checkpoint;
use heatbath::files::{Request, Saving};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::{Value, json};
use std::path::Path;

pub fn run<'py, J: Function>(keywords: &Keywords<'py>) -> PyResult<Answer<'py>> {
    let keeps_trace = keywords.take_switch("trace")?;
    let is_part = keywords.has("first_chain")?;
    let mut request = J::request(keywords)?;
    request.outputs = keywords.read()?;
    request.saving = keywords.read()?;
    request.keep.trace = keeps_trace;
    request.keep.part = is_part;
    request.keep.states = J::keeps_states(&request.outputs);
    deliver(request, keywords)
}

/// Goes on from a checkpoint that was read from `path`.
pub fn resume<'py, J: Function>(
    path: &Path,
    checkpoint: Checkpoint,
    keywords: &Keywords<'py>,
) -> PyResult<Answer<'py>> {
    let mut request = Request::<J>::resume(path, checkpoint, keywords.read()?).or_raise()?;
    if J::GATHERS_STATES && !request.keep.states {
        // The checkpoint may lack the states so far, which format 1 does not tell. It is then refused before any work.
        let mut with_states = request.clone();
        with_states.keep.states = true;
        return match deliver(with_states, keywords) {
            Err(error) if error.is_instance_of::<PyValueError>(keywords.py()) => {
                deliver(request, keywords)
            }
            outcome => outcome,
        };
    }
    request.keep.states = J::keeps_states(&request.outputs);
    deliver(request, keywords)
}

fn deliver<'py, J: Function>(
    mut request: Request<J>,
    keywords: &Keywords<'py>,
) -> PyResult<Answer<'py>> {
    request.keep.state_hash = true;
    let py = keywords.py();
    let engine = kept_engine(keywords)?;
    let delivery = interruptibly(py, &engine, |context| request.run(context))?;
    Answer::of_job(py, delivery.report, delivery.trace)
}

/// The structs that a job's keywords fill, with their defaults.
pub fn options<J: Function>() -> Value {
    json!({
        "source": J::source_options(),
        "job": J::default(),
        "outputs": J::Outputs::default(),
        "saving": Saving::default(),
        "hardware": Hardware::default(),
    })
}
