//! Metropolis-Hastings, Gibbs sampling and annealing over the caller's own type of state, on the CPU's threads.
//!
//! A walk on the path 0 - 1 - 2, whose ends have one neighbour and whose middle has two:
//!
//! ```
//! use heatbath::Context;
//! use heatbath::markov::{self, Job, Metropolis, Rng};
//! use rand::RngExt;
//!
//! let kernel = Metropolis {
//!     energy: |_: &u8| 0.0,
//!     propose: |&at: &u8, rng: &mut Rng| match at {
//!         1 => (2 * rng.random_range(0..2), 2f64.ln()),
//!         _ => (1, 0.5f64.ln()),
//!     },
//! };
//! let mut job = Job::default();
//! job.run.seed = Some(1);
//! let report = markov::run(&kernel, |_| 0, |&at| [f64::from(at == 1)], &job, &Context::auto()?)?;
//!
//! let [middle] = report.averages;
//! assert!((middle.mean - 1.0 / 3.0).abs() < 4.0 * middle.error.unwrap());
//! # Ok::<(), heatbath::Error>(())
//! ```

use crate::error::require_option;
use crate::random::{self, Purpose};
use crate::run::{Batch, Chains, Cursor, Flow, Plan, Session, thinning_pause, validate_target};
use crate::stats::{ErrorBars, Series, index_of_best};
use crate::{Context, Estimate, Result, RunOptions, Scan, Schedule, Stop, memory};
use rand::RngExt;
use rayon::prelude::*;

const DEFAULT_CHAINS: u32 = 64;
const DEFAULT_SWEEPS: u64 = 10_000;
/// By default one part in so many of a run, by its sweeps or else by its time, is burn-in.
const BURN_IN_DIVISOR: u64 = 5;
/// A batch's observations wait in memory until it ends, so a batch makes about this many at most.
const BATCH_OBSERVATIONS: usize = 1 << 18;
/// The fewest sweeps between tests of the target, each of which makes the threads wait for each other.
const LEAST_TARGET_INTERVAL: u64 = 8;

/// A chain's own generator, which implements `rand`'s traits.
pub type Rng = rand_xoshiro::Xoshiro128PlusPlus;

/// A move that leaves exp(-energy / temperature) as it is.
pub trait Kernel<S>: Sync {
    /// Minus the log density, or the cost.
    fn energy(&self, state: &S) -> f64;

    /// One sweep, which keeps `energy` up to date.
    fn sweep(&self, state: &mut S, energy: &mut f64, temperature: f64, rng: &mut Rng);
}

/// One proposal a sweep.
pub struct Metropolis<E, P> {
    /// Gives a state's energy. NaN or infinity refuses the state.
    pub energy: E,
    /// Gives a new state, and ln q(old | new) - ln q(new | old). That is 0 for a symmetric proposal, and for one that
    /// picks a neighbour evenly, ln(the old state's neighbours / the new state's).
    pub propose: P,
}

impl<S, E, P> Kernel<S> for Metropolis<E, P>
where
    E: Fn(&S) -> f64 + Sync,
    P: Fn(&S, &mut Rng) -> (S, f64) + Sync,
{
    fn energy(&self, state: &S) -> f64 {
        (self.energy)(state)
    }

    fn sweep(&self, state: &mut S, energy: &mut f64, temperature: f64, rng: &mut Rng) {
        let (proposal, log_odds) = (self.propose)(state, rng);
        let proposed_energy = self.energy(&proposal);
        // The rise in energy that is accepted, in units of the temperature.
        let allowed = log_odds - libm::log(1.0 - rng.random::<f64>());
        // A tie is decided without the temperature, so that the proposal's odds count at T = 0 too.
        let passes = if proposed_energy == *energy {
            allowed >= 0.0
        } else {
            proposed_energy - *energy <= temperature * allowed
        };
        if proposed_energy < f64::INFINITY && (passes || energy.is_nan()) {
            *state = proposal;
            *energy = proposed_energy;
        }
    }
}

/// As many draws a sweep as the state has parts.
pub struct Gibbs<E, D> {
    /// Gives a state's energy, which only tells which state was best. It may be constant.
    pub energy: E,
    /// The number of variables or blocks.
    pub parts: usize,
    /// Draws one part from its distribution given the others, at a temperature.
    pub draw: D,
    /// The order of the parts.
    pub scan: Scan,
}

impl<S, E, D> Kernel<S> for Gibbs<E, D>
where
    E: Fn(&S) -> f64 + Sync,
    D: Fn(&mut S, usize, f64, &mut Rng) + Sync,
{
    fn energy(&self, state: &S) -> f64 {
        (self.energy)(state)
    }

    fn sweep(&self, state: &mut S, energy: &mut f64, temperature: f64, rng: &mut Rng) {
        for next in 0..self.parts {
            let part = match self.scan {
                Scan::Systematic => next,
                Scan::Random => rng.random_range(0..self.parts),
            };
            (self.draw)(state, part, temperature, rng);
        }
        *energy = self.energy(state);
    }
}

/// How long to run, and at what temperatures.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Job {
    /// By default 64 chains make 10,000 sweeps.
    pub run: RunOptions,
    /// The temperature of each sweep, which is 1 by default.
    pub schedule: Option<Schedule>,
    /// Stop once a chain's energy is this low.
    pub target: Option<f64>,
    /// Sweeps left out of the averages: a fifth by default, of the sweeps or of the time.
    pub burn_in: Option<u64>,
}

/// A state with its energy.
#[derive(Clone, Debug)]
pub struct Scored<S> {
    /// The state.
    pub state: S,
    /// What the kernel's `energy` gives for it.
    pub energy: f64,
}

impl<S> Scored<S> {
    /// Any state beats one whose energy is NaN.
    fn beats(&self, other: &Self) -> bool {
        self.energy < other.energy || other.energy.is_nan()
    }
}

/// What the chains saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report<S, const K: usize> {
    /// The averages of what was observed after each sweep. They have errors only at a constant temperature.
    pub averages: [Estimate; K],
    /// The state of least energy that any chain had after a sweep.
    pub best: Scored<S>,
    /// Each chain's last state.
    pub states: Vec<S>,
    /// The seed that was given or drawn.
    pub seed: u64,
    /// The sweeps that were made.
    pub sweeps: u64,
    /// Why it ended.
    pub stop: Stop,
}

struct Chain<S, const K: usize> {
    current: Scored<S>,
    best: Scored<S>,
    rng: Rng,
    /// What was observed in the last batch.
    observations: Vec<[f64; K]>,
}

struct Runner<'a, S, const K: usize, M, O> {
    kernel: &'a M,
    observe: O,
    target: Option<f64>,
    /// It is absent where the burn-in is a share of the time.
    burn_in: Option<u64>,
    chains: Vec<Chain<S, K>>,
    series: Series<K>,
}

/// Runs chains from the states that `start` makes, and averages what `observe` sees. They cannot be saved.
pub fn run<S: Clone + Send, const K: usize>(
    kernel: &impl Kernel<S>,
    start: impl Fn(&mut Rng) -> S,
    observe: impl Fn(&S) -> [f64; K] + Send + Sync,
    job: &Job,
    context: &Context,
) -> Result<Report<S, K>> {
    let session = Session::plain(&context.engine, &context.control);
    let plan = job.plan(&session)?;
    let seed = job.run.seed_or_drawn();
    let numbers = job
        .run
        .chain_range(job.run.chains.unwrap_or(DEFAULT_CHAINS))?;
    memory::ensure_fits(
        (numbers.len() * size_of::<Chain<S, K>>()) as u128,
        "the chains",
    )?;

    let mut chains = Vec::with_capacity(numbers.len());
    for number in numbers {
        let mut rng = random::host_rng(random::key(seed, 0), [number, 0, 0], Purpose::Markov);
        let state = start(&mut rng);
        let current = Scored {
            energy: kernel.energy(&state),
            state,
        };
        chains.push(Chain {
            best: current.clone(),
            current,
            rng,
            observations: Vec::new(),
        });
    }
    let mut runner = Runner {
        kernel,
        observe,
        target: job.target,
        burn_in: job
            .burn_in
            .or(plan.sweeps.map(|sweeps| sweeps / BURN_IN_DIVISOR)),
        series: Series::new(chains.len()),
        chains,
    };
    let outcome = context
        .engine
        .install(|| session.sweep(&mut runner, &plan))?;

    let Runner { series, chains, .. } = runner;
    let is_steady = plan
        .schedule
        .as_constant()
        .is_some_and(|temperature| temperature > 0.0);
    let average = |quantity| {
        let error_bars = ErrorBars::only_if(is_steady && series.diagnose(quantity).is_none());
        series.estimate(&series.plain(quantity), error_bars)
    };
    let best_chain = index_of_best(&chains, |chain, other| chain.best.beats(&other.best));
    let best = &chains[best_chain].best;
    Ok(Report {
        averages: std::array::from_fn(average),
        best: best.clone(),
        states: chains
            .into_iter()
            .map(|chain| chain.current.state)
            .collect(),
        seed,
        sweeps: outcome.done,
        stop: outcome.stop,
    })
}

impl Job {
    fn plan(&self, session: &Session) -> Result<Plan> {
        self.run.validate()?;
        validate_target(self.target)?;
        let schedule = match &self.schedule {
            Some(schedule) => schedule.clone(),
            None => Schedule::constant(1.0)?,
        };
        let default_sweeps = self.run.time_limit.is_none().then_some(DEFAULT_SWEEPS);
        let sweeps = self.run.sweeps.or(schedule.own_sweeps()).or(default_sweeps);
        if let Some(burn_in) = self.burn_in
            && let Some(sweeps) = sweeps
        {
            require_option!(
                burn_in < sweeps,
                "burn_in",
                "less than the run's {sweeps} sweeps"
            );
        }
        Ok(Plan {
            phase: "sampling",
            schedule,
            sweeps,
            deadline: session.deadline(&self.run, 0.0),
            from: Cursor::default(),
        })
    }
}

impl<S, const K: usize, M, O> Chains for Runner<'_, S, K, M, O>
where
    S: Clone + Send,
    M: Kernel<S>,
    O: Fn(&S) -> [f64; K] + Sync,
{
    fn unit(&self) -> &'static str {
        "sweeps"
    }

    fn work_per_sweep(&self) -> f64 {
        self.chains.len() as f64
    }

    fn batch_limit(&self) -> u64 {
        1 + (BATCH_OBSERVATIONS / (self.chains.len() * K.max(1))) as u64
    }

    fn next_pause(&self, done: u64) -> u64 {
        match self.target {
            Some(_) => thinning_pause(done, LEAST_TARGET_INTERVAL),
            None => u64::MAX,
        }
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        let is_past_burn_in = |sweep: u64| match self.burn_in {
            Some(burn_in) => sweep >= burn_in,
            None => batch.fraction >= 1.0 / BURN_IN_DIVISOR as f64,
        };
        self.chains.par_iter_mut().for_each(|chain| {
            chain.observations.clear();
            for (sweep, &temperature) in (batch.first..).zip(batch.temperatures) {
                let current = &mut chain.current;
                self.kernel.sweep(
                    &mut current.state,
                    &mut current.energy,
                    temperature,
                    &mut chain.rng,
                );
                if current.beats(&chain.best) {
                    chain.best.state.clone_from(&current.state);
                    chain.best.energy = current.energy;
                }
                if is_past_burn_in(sweep) {
                    chain.observations.push((self.observe)(&current.state));
                }
            }
        });
        for index in 0..self.chains[0].observations.len() {
            self.series
                .push(self.chains.iter().map(|chain| chain.observations[index]));
        }
        Ok(())
    }

    fn pause(&mut self, _done: u64) -> Result<Flow> {
        let is_reached = |target: f64| self.chains.iter().any(|chain| chain.best.energy <= target);
        if self.target.is_some_and(is_reached) {
            return Ok(Flow::TargetReached);
        }
        Ok(Flow::Continue)
    }
}
