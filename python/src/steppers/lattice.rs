//! The chains of a lattice.

use crate::arrays::{from_numpy, into_numpy};
use crate::engines::{interruptibly, kept_engine};
use crate::errors::OrRaise;
use crate::jobs::lattice::{Shown, show_disorder, source, take_start};
use crate::keywords::Keywords;
use heatbath::files::Paths;
use heatbath::files::lattice::{Sides, Source, View};
use heatbath::lattice::{self, Start};
use heatbath::{Engine, Error, Rule, Schedule};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;
use serde::Deserialize;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// The keywords of a lattice besides those of its model and its engine.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    rule: Rule,
    start: Start,
    /// The temperature that an automatic start is to suit.
    temperature: Option<f64>,
    seed: u64,
    chains: u32,
    first_chain: u32,
}

impl Options {
    fn chain_range(&self) -> heatbath::Result<Range<u32>> {
        match self.first_chain.checked_add(self.chains) {
            _ if self.chains == 0 => Err(Error::must_be("chains", "at least 1")),
            Some(end) => Ok(self.first_chain..end),
            None => Err(Error::unusable("first_chain", "it is too great")),
        }
    }
}

/// The keywords of a call that sweeps.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Course {
    /// With none, no sweep is made.
    schedule: Option<Schedule>,
    sweeps: Option<u64>,
}

#[pyclass(module = "heatbath._native")]
pub struct Lattice {
    /// The lock only tells Python that threads may share it. Every method borrows it exclusively.
    lattice: Mutex<lattice::Lattice>,
    engine: Engine,
}

impl Lattice {
    fn lattice(&mut self) -> &mut lattice::Lattice {
        self.lattice
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

fn started(
    source: &Source,
    mut options: Options,
    engine: &Engine,
) -> heatbath::Result<lattice::Lattice> {
    let mut paths = Paths::default();
    paths.load_start(&mut options.start)?;
    let model = source.model(Sides::One(Source::DEFAULT_SIDE), &mut paths)?;
    let chains = options.chain_range()?;
    let mut lattice = lattice::Lattice::new(&model, options.rule, chains, options.seed, engine)?;
    lattice.restart(&options.start, options.temperature.unwrap_or(f64::INFINITY))?;
    Ok(lattice)
}

#[pymethods]
impl Lattice {
    #[new]
    fn new(keywords: Keywords) -> PyResult<Self> {
        let given_start = take_start(&keywords)?;
        let source = source(&keywords)?;
        let mut options: Options = keywords.read()?;
        options.start = given_start.unwrap_or(options.start);
        let engine = kept_engine(&keywords)?;
        let lattice = interruptibly(keywords.py(), &engine, |context| {
            started(&source, options, &context.engine)
        })?;
        Ok(Self {
            lattice: Mutex::new(lattice),
            engine,
        })
    }

    /// The keywords that make the same model, with arrays in place of any files.
    fn model_keywords<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let model = self.lattice().model();
        let keywords = pythonize(py, model)?.cast_into::<PyDict>()?;
        show_disorder(&model.disorder, &keywords, Shown::All)?;
        Ok(keywords)
    }

    fn shape(&mut self) -> Vec<usize> {
        self.lattice().shape()
    }

    fn critical_temperature(&mut self) -> Option<f64> {
        self.lattice().model().critical_temperature()
    }

    /// The count of sweeps so far, which addresses the random numbers.
    fn sweeps(&mut self) -> u64 {
        self.lattice().sweeps()
    }

    fn set_sweeps(&mut self, sweeps: u64) -> PyResult<()> {
        self.lattice().set_sweeps(sweeps).or_raise()
    }

    /// Follows the course that the keywords describe.
    fn run(&mut self, keywords: Keywords) -> PyResult<()> {
        let Course { schedule, sweeps } = keywords.read()?;
        let Some(schedule) = schedule else {
            return Ok(());
        };
        let sweeps = sweeps.or(schedule.own_sweeps()).unwrap_or(1);
        let engine = self.engine.clone();
        let lattice = self.lattice();
        interruptibly(keywords.py(), &engine, move |context| {
            lattice.run(&schedule, sweeps, &context.control).map(drop)
        })
    }

    /// Each chain's energy per spin.
    fn energies(&mut self, py: Python) -> PyResult<Vec<f64>> {
        let lattice = self.lattice();
        let chains = py.detach(|| lattice.measure()).or_raise()?;
        Ok(chains.iter().map(|chain| chain.energy).collect())
    }

    /// Each chain's mean spin.
    fn magnetizations(&mut self, py: Python) -> PyResult<Vec<f64>> {
        let lattice = self.lattice();
        let chains = py.detach(|| lattice.measure()).or_raise()?;
        Ok(chains.iter().map(|chain| chain.magnetization).collect())
    }

    fn spins<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let lattice = self.lattice();
        into_numpy(py, py.detach(move || lattice.states()).or_raise()?)
    }

    fn set_spins(&mut self, spins: &Bound<PyAny>) -> PyResult<()> {
        let spins = from_numpy(spins)?;
        self.lattice().set_spins(spins.values()).or_raise()
    }

    /// A PNG picture of the first chain, with `scale` sites along the side of a pixel.
    fn picture(&mut self, scale: usize) -> PyResult<Vec<u8>> {
        let mut view = View::default();
        view.scale = Some(scale);
        self.lattice().picture(&view).or_raise()
    }
}
