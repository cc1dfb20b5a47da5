//! `devices` and `bench`, which run no job.

use crate::engines::{Hardware, interruptibly};
use crate::errors::{KEYWORDS, OrRaise, exception};
use crate::keywords::Keywords;
use crate::report::{Answer, AnyReport, Report};
use heatbath::Error;
use heatbath::diagnostics::{self, BENCH_SECONDS, Listed, Listing};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    check: bool,
    seconds: Option<f64>,
}

impl<R> AnyReport for Listing<R>
where
    R: Listed<Settings: Send + Sync> + Send + Sync + 'static,
{
    fn job(&self) -> &'static str {
        R::COMMAND
    }

    fn summary(&self, _label: &dyn Fn(usize) -> String) -> String {
        self.to_string()
    }

    fn json(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }
}

fn answer<R: Listed>(py: Python<'_>, listing: Listing<R>) -> PyResult<Answer<'_>>
where
    Listing<R>: AnyReport,
{
    let fields = pythonize(py, &listing)?.cast_into::<PyDict>()?;
    let warnings = listing.warnings.iter();
    let spelt: Vec<String> = warnings.map(|warning| warning.spell(KEYWORDS)).collect();
    fields.set_item("warnings", spelt)?;
    Ok(Answer(Report::new(listing), fields))
}

/// Lists the adapters, or checks one.
#[pyfunction]
pub fn devices(keywords: Keywords<'_>) -> PyResult<Answer<'_>> {
    let py = keywords.py();
    let options: Options = keywords.read()?;
    let gpu = keywords.read::<Hardware>()?.options().or_raise()?.gpu;
    if !options.check {
        if gpu.adapter.is_some() {
            return Err(exception(Error::needs("adapter", "check")));
        }
        return answer(py, py.detach(diagnostics::devices));
    }
    let listing = py.detach(|| diagnostics::check(&gpu)).or_raise()?;
    if !listing.results.passed {
        let name = &listing.device.name;
        return Err(PyRuntimeError::new_err(format!(
            "{name} gives wrong results; give `backend=\"cpu\"` or another `adapter`\n{listing}"
        )));
    }
    answer(py, listing)
}

/// Measures every kernel.
#[pyfunction]
pub fn bench(keywords: Keywords<'_>) -> PyResult<Answer<'_>> {
    let py = keywords.py();
    let options: Options = keywords.read()?;
    let seconds = options.seconds.unwrap_or(BENCH_SECONDS);
    let measured = keywords.read::<Hardware>()?.options().or_raise()?;
    // It makes engines of its own. The kept one only lends it a thread, so that this one can listen for signals.
    let engine = Hardware::default().kept_engine(py)?;
    let listing = interruptibly(py, &engine, |context| {
        diagnostics::bench(&measured, seconds, &context.control)
    })?;
    answer(py, listing)
}
