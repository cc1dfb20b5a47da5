//! `heatbath._native`: the commands and the two steppable objects, with arrays as bytes.

use heatbath::cli::{self, Failure, Numbers};
use heatbath::lattice::{self, View};
use heatbath::quadratic::{self, Domain, Restrictions};
use heatbath::{Control, Error, Rule, Scan, Schedule};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};
use std::ffi::OsString;
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const SIGNAL_CHECKS: Duration = Duration::from_millis(30);

fn raised(failure: impl Into<Failure>) -> PyErr {
    let failure = failure.into();
    let message = failure.to_string();
    match failure {
        _ if failure.is_unknown_option() => PyTypeError::new_err(message),
        Failure::Job(Error::Memory(_)) => PyMemoryError::new_err(message),
        Failure::Job(Error::Write { .. }) => PyOSError::new_err(message),
        Failure::Job(error) if !error.is_bad_input() => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// Runs a job without the GIL. Only this thread can hear Ctrl-C, so the job has another.
fn interruptibly<T: Send, E: Into<Failure> + Send>(
    py: Python,
    job: impl FnOnce(&Control) -> Result<T, E> + Send,
) -> PyResult<T> {
    let (control, (sender, receiver)) = (&Control::new(), channel());
    py.detach(move || {
        std::thread::scope(|scope| {
            scope.spawn(move || sender.send(job(control)).is_ok());
            loop {
                match receiver.recv_timeout(SIGNAL_CHECKS) {
                    Ok(outcome) => return outcome.map_err(raised),
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(PyRuntimeError::new_err("the job panicked"));
                    }
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| control.interrupt())?,
                }
            }
        })
    })
}

fn bytes<'py, T: bytemuck::Pod>(py: Python<'py>, numbers: &[T]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(numbers))
}

/// The text of `--schedule`, or the bytes of a temperature for each sweep.
#[derive(FromPyObject)]
enum Temperatures<'py> {
    Listed(Bound<'py, PyBytes>),
    Text(String),
}

impl Temperatures<'_> {
    fn schedule(&self) -> PyResult<Schedule> {
        match self {
            Self::Listed(bytes) => Schedule::list(&bytemuck::pod_collect_to_vec(bytes.as_bytes())),
            Self::Text(text) => text.parse(),
        }
        .map_err(raised)
    }
}

#[pyclass(frozen)]
struct Model(quadratic::Model);

#[pymethods]
impl Model {
    /// Terms are the bytes of two arrays of u32 and one of f64.
    #[new]
    fn new(
        kind: &str,
        variables: usize,
        offset: f64,
        terms: [Bound<PyBytes>; 3],
        clamps: Vec<(usize, bool)>,
        groups: [Vec<Vec<usize>>; 2],
    ) -> PyResult<Self> {
        let [rows, columns] = [0, 1].map(|part| {
            terms[part]
                .as_bytes()
                .as_chunks()
                .0
                .iter()
                .map(|&index| u32::from_ne_bytes(index) as usize)
        });
        let weights = terms[2]
            .as_bytes()
            .as_chunks()
            .0
            .iter()
            .map(|&weight| f64::from_ne_bytes(weight));
        let (terms, ids) = (
            rows.zip(columns)
                .zip(weights)
                .map(|((i, j), weight)| (i, j, weight)),
            (0..variables as i64).collect(),
        );
        let mut model = match kind {
            "maxcut" => quadratic::Model::max_cut(ids, terms),
            _ => quadratic::Model::new(
                if kind == "ising" {
                    Domain::Spin
                } else {
                    Domain::Binary
                },
                ids,
                offset,
                terms,
            ),
        }
        .map_err(raised)?;
        let [one_hot, permutations] = groups;
        model.restrictions = Restrictions {
            clamps,
            one_hot,
            permutations,
        };
        Ok(Self(model))
    }

    /// As its text, and its first and last temperatures.
    fn usual_schedule(&self, py: Python) -> PyResult<(String, Vec<f64>)> {
        let schedule = py
            .detach(|| quadratic::Sampler::usual_schedule(&self.0))
            .map_err(raised)?;
        Ok((schedule.to_string(), schedule.temperatures(2).collect()))
    }
}

#[pyclass]
struct Chains(quadratic::Sampler);

#[pymethods]
impl Chains {
    #[new]
    fn new(
        model: &Model,
        chains: [u32; 2],
        seed: u64,
        is_gibbs: bool,
        is_random: bool,
        hardware: Vec<OsString>,
    ) -> PyResult<Self> {
        let moves = (
            if is_gibbs {
                Rule::Gibbs
            } else {
                Rule::Metropolis
            },
            if is_random {
                Scan::Random
            } else {
                Scan::Systematic
            },
        );
        quadratic::Sampler::new(
            &model.0,
            chains[0]..chains[1],
            seed,
            moves,
            &cli::engine(hardware).map_err(raised)?,
        )
        .map(Self)
        .map_err(raised)
    }

    fn set_model(&mut self, model: &Model) -> PyResult<()> {
        self.0.set_model(&model.0).map_err(raised)
    }

    fn set_states(&mut self, states: &[u8]) -> PyResult<()> {
        self.0
            .set_states(bytemuck::cast_slice(states))
            .map_err(raised)
    }

    fn run(
        &mut self,
        py: Python,
        temperatures: Option<Temperatures>,
        sweeps: Option<u64>,
        time_limit: Option<f64>,
    ) -> PyResult<()> {
        let course = temperatures
            .map(|given| given.schedule())
            .transpose()?
            .map(|schedule| (schedule, sweeps));
        interruptibly(py, |control| {
            self.0.run(course, time_limit, control).map(drop)
        })
    }

    fn states<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        bytes(py, self.0.states())
    }

    fn values<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        bytes(py, &py.detach(|| self.0.values()))
    }

    fn device(&self) -> &str {
        &self.0.device().name
    }
}

/// The lock only tells Python that threads may share it. Every method borrows it exclusively.
#[pyclass]
struct Lattice(Mutex<lattice::Lattice>);

impl Lattice {
    fn inner(&mut self) -> &mut lattice::Lattice {
        self.0
            .get_mut()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

#[pymethods]
impl Lattice {
    #[new]
    fn new(
        py: Python,
        arguments: Vec<OsString>,
        chains: [u32; 2],
        seed: u64,
        temperature: f64,
    ) -> PyResult<Self> {
        interruptibly(py, |_| {
            let (mut lattice, start) = cli::stepped_lattice(arguments, chains[0]..chains[1], seed)?;
            lattice.restart(&start, temperature)?;
            Ok::<_, Failure>(Self(lattice.into()))
        })
    }

    /// The sides as in an array of spins, and the critical temperature.
    fn describe(&mut self) -> (Vec<usize>, Option<f64>) {
        let model = self.inner().model();
        (
            model
                .size
                .depth
                .into_iter()
                .chain([model.size.height, model.size.width])
                .collect(),
            model.critical_temperature(),
        )
    }

    fn sweep(
        &mut self,
        py: Python,
        temperatures: Temperatures,
        sweeps: Option<u64>,
    ) -> PyResult<()> {
        let (schedule, lattice) = (temperatures.schedule()?, self.inner());
        interruptibly(py, |control| {
            lattice.run(
                &schedule,
                sweeps.or(schedule.own_sweeps()).unwrap_or(1),
                control,
            )
        })
    }

    /// For each chain: energy, magnetisation and staggered magnetisation.
    fn measure<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        let lattice = self.inner();
        let chains = py.detach(|| lattice.measure()).map_err(raised)?;
        Ok(bytes(
            py,
            &Vec::from_iter(chains.iter().map(|chain| {
                [
                    chain.energy,
                    chain.magnetization,
                    chain.staggered_magnetization,
                ]
            })),
        ))
    }

    fn spins<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        let lattice = self.inner();
        Ok(bytes(
            py,
            &py.detach(move || lattice.spins()).map_err(raised)?,
        ))
    }

    fn set_spins(&mut self, spins: &[u8]) -> PyResult<()> {
        self.inner()
            .set_spins(bytemuck::cast_slice(spins))
            .map_err(raised)
    }

    fn picture(&mut self, scale: usize) -> PyResult<Vec<u8>> {
        self.inner()
            .picture(&View {
                scale: Some(scale),
                ..Default::default()
            })
            .map_err(raised)
    }
}

type Array<'py> = (
    &'static str,
    Vec<usize>,
    &'static str,
    Bound<'py, PyByteArray>,
);

/// A command's JSON, its summary, and any array as its name, shape, type and bytes.
#[pyfunction]
fn call<'py>(
    py: Python<'py>,
    arguments: Vec<OsString>,
    model: Option<&Model>,
) -> PyResult<(String, String, Option<Array<'py>>)> {
    let model = model.map(|model| &model.0);
    let answer = interruptibly(py, |control| cli::call(arguments, model.cloned(), control))?;
    let array = answer.array.map(|(name, shape, numbers)| match numbers {
        Numbers::Bytes(numbers) => (name, shape, "int8", bytes(py, &numbers)),
        Numbers::Reals(numbers) => (name, shape, "float64", bytes(py, &numbers)),
    });
    Ok((answer.json, answer.summary, array))
}

#[pyfunction]
fn help(command: &str) -> Option<String> {
    cli::help(command)
}

#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Chains, Lattice, Model, call, help, main};
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
