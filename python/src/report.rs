//! A job's report as Python gets it: its fields at once, and its summary and JSON when they are asked for.

use crate::arrays::into_numpy;
use crate::errors::{KEYWORDS, OrRaise};
use crate::function::Function;
use heatbath::{Job, Trace, WarningKind};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;
use std::any::Any;

/// A report of any job, or a listing of devices.
pub trait AnyReport: Any + Send + Sync {
    /// The name of the job or command that made it.
    fn job(&self) -> &'static str;
    /// `label` names a quadratic model's variable of each index.
    fn summary(&self, label: &dyn Fn(usize) -> String) -> String;
    fn json(&self) -> serde_json::Result<String>;

    /// Why an output is missing, if one is.
    fn unwritten(&self) -> Option<&str> {
        None
    }

    /// A job's results as `Debug` shows them, with the fields that the JSON leaves out.
    fn debug_results(&self) -> String {
        String::new()
    }
}

impl<J: Function> AnyReport for heatbath::Report<J> {
    fn job(&self) -> &'static str {
        J::NAME
    }

    fn summary(&self, label: &dyn Fn(usize) -> String) -> String {
        J::labelled_summary(self, label)
    }

    fn json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&self.document(KEYWORDS))
    }

    fn unwritten(&self) -> Option<&str> {
        let mut warnings = self.warnings.iter();
        let failure = warnings.find(|warning| warning.kind == WarningKind::NotWritten)?;
        Some(&failure.text)
    }

    fn debug_results(&self) -> String {
        format!("{:?}", self.results)
    }
}

/// The library's own report, which a result keeps.
#[pyclass(frozen, module = "heatbath._native")]
pub struct Report(Box<dyn AnyReport>);

impl Report {
    pub fn new(report: impl AnyReport) -> Self {
        Self(Box::new(report))
    }

    /// A copy of the report, if it is one of this job.
    pub fn of_job<J: Job>(&self) -> Option<heatbath::Report<J>> {
        let report: &dyn Any = &*self.0;
        report.downcast_ref().cloned()
    }
}

#[pymethods]
impl Report {
    #[getter]
    pub fn job(&self) -> &'static str {
        self.0.job()
    }

    fn unwritten(&self) -> Option<&str> {
        self.0.unwritten()
    }

    /// `variables` is the result's field of that name, if it has one.
    fn summary(&self, variables: &Bound<PyAny>) -> String {
        let label = |index: usize| match variables.get_item(index) {
            Ok(label) => label.to_string(),
            Err(_) => index.to_string(),
        };
        self.0.summary(&label)
    }

    fn json(&self) -> PyResult<String> {
        let json = self.0.json();
        json.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))
    }

    /// Tests hold the classes of results to this.
    fn debug_results(&self) -> String {
        self.0.debug_results()
    }
}

/// What a call returns to Python, as a pair.
#[derive(IntoPyObject)]
pub struct Answer<'py>(pub Report, pub Bound<'py, PyDict>);

impl<'py> Answer<'py> {
    /// The fields are those of the JSON, with the states and any trace as arrays.
    pub fn of_job<J: Function>(
        py: Python<'py>,
        mut report: heatbath::Report<J>,
        trace: Option<Trace>,
    ) -> PyResult<Self> {
        let fields = pythonize(py, &report.document(KEYWORDS))?.cast_into::<PyDict>()?;
        if let Some(settings) = fields.get_item("settings")? {
            report.settings.show_job_arrays(settings.cast()?)?;
            J::show_model_arrays(&report.model_settings, settings.cast()?)?;
        }
        if let Some(states) = J::states(&mut report.results)
            && let Some(array) = states.array.take(py)?
        {
            fields.set_item(states.name, array)?;
        }
        J::move_other_arrays(&mut report.results, &fields)?;
        if let Some(trace) = trace {
            fields.set_item("trace", trace_columns(py, trace)?)?;
        }
        Ok(Self(Report::new(report), fields))
    }
}

/// Each column is a view of one array of all the rows.
fn trace_columns(py: Python<'_>, trace: Trace) -> PyResult<Bound<'_, PyDict>> {
    let names = trace.columns().to_vec();
    let by_column = into_numpy(py, trace.into_array().or_raise()?)?.getattr("T")?;
    let columns = PyDict::new(py);
    for (index, name) in names.iter().enumerate() {
        columns.set_item(name, by_column.get_item(index)?)?;
    }
    Ok(columns)
}
