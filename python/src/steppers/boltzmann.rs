//! The chains of a quadratic model.

use crate::arrays::from_numpy;
use crate::engines::{interruptibly, kept_engine};
use crate::errors::OrRaise;
use crate::jobs::quadratic::Model;
use crate::keywords::Keywords;
use heatbath::Engine;
use heatbath::quadratic::{Course, Sampler};
use numpy::PyArray1;
use pyo3::prelude::*;

#[pyclass(module = "heatbath._native")]
pub struct Boltzmann {
    sampler: Sampler,
    engine: Engine,
}

#[pymethods]
impl Boltzmann {
    #[new]
    fn new(model: &Model, keywords: Keywords) -> PyResult<Self> {
        let engine = kept_engine(&keywords)?;
        let sampler = Sampler::new(&model.0, &keywords.read()?, &engine).or_raise()?;
        Ok(Self { sampler, engine })
    }

    /// The options and the chains, without the model.
    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.sampler.to_bytes().or_raise()
    }

    /// The keywords choose the engine.
    #[staticmethod]
    fn from_bytes(bytes: &[u8], model: &Model, keywords: Keywords) -> PyResult<Self> {
        let engine = kept_engine(&keywords)?;
        let sampler = Sampler::from_bytes(bytes, &model.0, &engine).or_raise()?;
        Ok(Self { sampler, engine })
    }

    fn chains(&self) -> Option<u32> {
        self.sampler.options().chains
    }

    fn set_model(&mut self, model: &Model) -> PyResult<()> {
        self.sampler.set_model(&model.0).or_raise()
    }

    fn set_states(&mut self, states: &Bound<PyAny>) -> PyResult<()> {
        let states = from_numpy(states)?;
        self.sampler.set_states(states.values()).or_raise()
    }

    /// Follows the course that the keywords describe.
    fn run(&mut self, keywords: Keywords) -> PyResult<()> {
        let course: Course = keywords.read()?;
        interruptibly(keywords.py(), &self.engine, |context| {
            self.sampler.run(&course, &context.control).map(drop)
        })
    }

    /// The values by chain and variable.
    fn states<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i8>>> {
        self.draw_start(py)?;
        Ok(PyArray1::from_slice(py, self.sampler.states()))
    }

    fn values<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        self.draw_start(py)?;
        Ok(PyArray1::from_vec(py, py.detach(|| self.sampler.values())))
    }

    fn device(&self) -> &str {
        &self.sampler.device().name
    }
}

impl Boltzmann {
    /// Gives random states to chains that have neither run nor been set.
    fn draw_start(&mut self, py: Python) -> PyResult<()> {
        if self.sampler.states().is_empty() {
            py.detach(|| self.sampler.sweep(&[])).or_raise()?;
        }
        Ok(())
    }
}
