//! Runs a model's moves on a population: in f64 on the CPU, or in f32 on a GPU that is exact enough.

use super::moves::{AuditColumn, FixedMove, Moves};
use super::order::sorted;
use super::population::Population;
use crate::formula::{Grid, Interpreter, MoveRequest, Pass, Shader};
use crate::gpu::Gpu;
use crate::random::{self, HostRng, Purpose};
use crate::stats::quantile;
use crate::{Device, Engine, Error, Result, RunOptions, Scan};
use rand::RngExt;
use std::sync::Arc;

/// A job repays the opening of a GPU if it has a time limit of this many seconds, or this many chains.
const GPU_SECONDS: f64 = 5.0;
const GPU_CHAINS: u32 = 8192;
/// A batch's sweeps times a chain's slots stay about within this, which keeps its list of requests short.
const SLOT_SWEEPS_PER_BATCH: u64 = 1 << 16;
/// The central 99% of normal errors span about this many standard deviations.
const DEVIATIONS_IN_99_PERCENT: f64 = 5.0;
/// An error this large comes from overflow and not from rounding.
const OVERFLOW_ERROR: f64 = 1e20;

/// The host's independent streams of random numbers. Their values are part of each number's address.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    /// Orders the moves of a random scan.
    ScanOrder = 0,
    /// Places the chains at their starts.
    Starts = 1,
    /// Serves what happens between sweeps, such as resampling and the building of a ladder.
    BetweenSweeps = 2,
}

/// A model's moves, ready to run. A method that takes a shader runs on the CPU if it is given none.
pub(super) struct Runner<'a> {
    pub moves: Moves,
    pub engine: &'a Engine,
    interpreter: Interpreter,
    seed: u64,
    first_chain: u32,
}

/// Whether a job is long enough for `auto` to try a GPU.
pub(super) fn repays_gpu(options: &RunOptions) -> bool {
    options.time_limit.is_some_and(|limit| limit >= GPU_SECONDS)
        || options.chains.is_some_and(|chains| chains >= GPU_CHAINS)
}

/// One fixed move, as an item in a list of moves to run.
pub(super) fn fixed_request(action: FixedMove) -> MoveRequest {
    MoveRequest::fixed(action as usize)
}

impl<'a> Runner<'a> {
    pub fn new(moves: Moves, engine: &'a Engine, seed: u64, first_chain: u32) -> Self {
        let interpreter =
            Interpreter::new(&moves.program, moves.slot_count(), moves.parameter_count);
        Self {
            moves,
            engine,
            interpreter,
            seed,
            first_chain,
        }
    }

    /// The device that runs the moves, for a report.
    pub fn device(&self, shader: Option<&Shader>) -> Device {
        self.engine.device(shader.map(|shader| &*shader.gpu))
    }

    pub fn max_sweeps_per_batch(&self) -> u64 {
        1 + SLOT_SWEEPS_PER_BATCH / self.moves.slot_count() as u64
    }

    /// The host's random numbers for one purpose at one sweep.
    pub fn rng(&self, sweep: u64, stream: Stream) -> HostRng {
        let key = random::key(self.seed, sweep);
        let address = [self.first_chain, stream as u32, 0];
        random::host_rng(key, address, Purpose::FormulaRun)
    }

    /// Appends one sweep to a list of requests: each of the `actions` in order or, under a random scan, as
    /// many drawn with replacement.
    pub fn push_sweep(
        &self,
        requests: &mut Vec<MoveRequest>,
        actions: &[usize],
        sweep: u64,
        temperature: f64,
    ) {
        let key = random::key(self.seed, sweep);
        let is_random = self.moves.recipe.scan == Scan::Random;
        let mut order_rng = is_random.then(|| self.rng(sweep, Stream::ScanOrder));
        let count = actions.len() as u32;
        for place in 0..count {
            let choice = match &mut order_rng {
                Some(rng) => rng.random_range(0..count),
                None => place,
            };
            requests.push(MoveRequest {
                action: actions[choice as usize],
                key,
                place,
                temperature,
            });
        }
    }

    /// Runs a list of requests and returns what they record. The chains' energies are right afterwards.
    pub fn run_sweeps(
        &self,
        shader: Option<&Shader>,
        population: &mut Population,
        mut requests: Vec<MoveRequest>,
    ) -> Result<Grid> {
        if shader.is_some() {
            // An energy that the CPU left would be compared with ones that are rounded otherwise.
            requests.insert(0, fixed_request(FixedMove::RefreshEnergy));
        }
        if !self.moves.tracks_energy {
            requests.push(fixed_request(FixedMove::RefreshEnergy));
        }
        self.run(shader, population, &requests)
    }

    /// Runs one fixed move and returns what it records.
    pub fn apply(
        &self,
        shader: Option<&Shader>,
        population: &mut Population,
        action: FixedMove,
    ) -> Result<Grid> {
        self.run(shader, population, &[fixed_request(action)])
    }

    /// Computes every chain's energy anew on the CPU.
    pub fn refresh_energies(&self, population: &mut Population) -> Result<()> {
        self.apply(None, population, FixedMove::RefreshEnergy)?;
        Ok(())
    }

    /// The variables' values in one chain, computed on the CPU.
    pub fn values(&self, population: &mut Population, chain: usize) -> Result<Vec<f64>> {
        let records = self.apply(None, population, FixedMove::Measure)?;
        Ok(records.row(chain)[..self.moves.variable_count()].into())
    }

    fn run(
        &self,
        shader: Option<&Shader>,
        population: &mut Population,
        requests: &[MoveRequest],
    ) -> Result<Grid> {
        let program = &self.moves.program;
        let pass = Pass {
            requests,
            parameters: &population.parameters(),
            first_chain: self.first_chain,
        };
        let state = &mut population.state;
        match shader {
            Some(shader) => shader.run(program, &pass, state),
            None => Ok(self
                .interpreter
                .run(program, &pass, state, self.engine.simd)),
        }
    }

    /// Compiles the moves for a GPU, if its energies at these chains scatter about the CPU's by at most
    /// `tolerance`. Under `auto`, a GPU that cannot run the model gives `None`, and otherwise an error.
    pub fn try_shader(
        &self,
        gpu: &Arc<Gpu>,
        population: &Population,
        tolerance: f64,
    ) -> Result<Option<Shader>> {
        let attempt = self.audited_shader(gpu, population, tolerance);
        self.engine.unless_refused(attempt)
    }

    fn audited_shader(
        &self,
        gpu: &Arc<Gpu>,
        population: &Population,
        tolerance: f64,
    ) -> Result<Shader> {
        let shader = Shader::new(&self.moves.program, gpu.clone())?;
        // A run on the GPU may round the chains' slots, so the audit works on a copy.
        let mut copy = population.clone();
        let exact = self.apply(None, &mut copy, FixedMove::Audit)?;
        let rounded = self.apply(Some(&shader), &mut copy, FixedMove::Audit)?;

        for column in [AuditColumn::Energy, AuditColumn::ConditionalLogDensity] {
            let scatter = error_scatter(&exact, &rounded, column, population.chains_per_rung());
            if scatter > tolerance {
                let cause = if scatter < OVERFLOW_ERROR {
                    format!(
                        "its 32-bit numbers put the formula off by {scatter:.1e}, where {tolerance:.1e} is allowed"
                    )
                } else {
                    "the formula leaves the range of its 32-bit numbers".into()
                };
                return Err(Error::Invalid(cause));
            }
        }
        Ok(shader)
    }
}

/// A robust standard deviation of the rounding errors in the first `chains` rows of a column. An error
/// that all chains share does not count, since it cancels in every acceptance test.
fn error_scatter(exact: &Grid, rounded: &Grid, column: AuditColumn, chains: usize) -> f64 {
    let column = column as usize;
    let errors = exact
        .column(column)
        .zip(rounded.column(column))
        .take(chains)
        .filter(|(exact, _)| exact.is_finite())
        .map(|(exact, rounded)| rounded - exact);
    let errors = sorted(errors);
    if errors.is_empty() {
        return 0.0;
    }
    (quantile(&errors, 0.995) - quantile(&errors, 0.005)) / DEVIATIONS_IN_99_PERCENT
}
