//! Metropolis-Hastings, Gibbs sampling and annealing over the caller's own type of state, on the CPU's threads.
//!
//! A walk on the path 0 - 1 - 2, whose ends have one neighbour and whose middle has two:
//!
//! ```
//! use heatbath::markov::{self, Job, Metropolis, Rng};
//! use heatbath::{Control, Engine};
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
//! let engine = Engine::new(Default::default())?;
//! let report = markov::run(&kernel, |_| 0, |&at| [f64::from(at == 1)], &job, &engine, &Control::new())?;
//!
//! let [middle] = report.averages;
//! assert!((middle.mean - 1.0 / 3.0).abs() < 4.0 * middle.error.unwrap());
//! # Ok::<(), heatbath::Error>(())
//! ```

use crate::error::require;
use crate::random::{self, Purpose};
use crate::run::{Batch, Chains, Cursor, Flow, Plan, drive, thinning_pause};
use crate::stats::Series;
use crate::{Control, Engine, Error, Estimate, Result, RunOptions, Scan, Schedule, Stop, memory};
use rand::RngExt;
use rayon::prelude::*;

const USUAL_CHAINS: u32 = 64;
const USUAL_SWEEPS: u64 = 10_000;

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
    /// NaN or infinity refuses a state.
    pub energy: E,
    /// A new state, and ln q(old | new) - ln q(new | old). That is 0 for a symmetric proposal, and for one that
    /// picks a neighbour evenly, ln(the old state's neighbours / the new state's).
    pub propose: P,
}

impl<S, E: Fn(&S) -> f64 + Sync, P: Fn(&S, &mut Rng) -> (S, f64) + Sync> Kernel<S>
    for Metropolis<E, P>
{
    fn energy(&self, state: &S) -> f64 {
        (self.energy)(state)
    }

    fn sweep(&self, state: &mut S, energy: &mut f64, temperature: f64, rng: &mut Rng) {
        let (proposal, log_odds) = (self.propose)(state, rng);
        let (new, allowed) = (
            self.energy(&proposal),
            log_odds - libm::log(1.0 - rng.random::<f64>()),
        );
        let passes = if new == *energy {
            allowed >= 0.0
        } else {
            new - *energy <= temperature * allowed
        };
        if new < f64::INFINITY && (passes || energy.is_nan()) {
            (*state, *energy) = (proposal, new);
        }
    }
}

/// As many draws a sweep as the state has parts.
pub struct Gibbs<E, D> {
    /// Only tells which state was best. It may be constant.
    pub energy: E,
    /// The number of variables or blocks.
    pub parts: usize,
    /// Draws one part from its distribution given the others, at a temperature.
    pub draw: D,
    /// The order of the parts.
    pub scan: Scan,
}

impl<S, E: Fn(&S) -> f64 + Sync, D: Fn(&mut S, usize, f64, &mut Rng) + Sync> Kernel<S>
    for Gibbs<E, D>
{
    fn energy(&self, state: &S) -> f64 {
        (self.energy)(state)
    }

    fn sweep(&self, state: &mut S, energy: &mut f64, temperature: f64, rng: &mut Rng) {
        for turn in 0..self.parts {
            let part = if self.scan == Scan::Random {
                rng.random_range(0..self.parts)
            } else {
                turn
            };
            (self.draw)(state, part, temperature, rng);
        }
        *energy = self.energy(state);
    }
}

/// How long to run, and at what temperatures.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// By default 64 chains make 10,000 sweeps at a temperature of 1. A target is an energy.
    pub run: RunOptions,
    /// Sweeps left out of the averages: a fifth by default, of the sweeps or of the time.
    pub burn_in: Option<u64>,
}

/// What the chains saw.
#[derive(Clone, Debug)]
pub struct Report<S, const K: usize> {
    /// Of what was observed after each sweep. They have errors only at a constant temperature.
    pub averages: [Estimate; K],
    /// The state of least energy that any chain had after a sweep, with that energy.
    pub best: (S, f64),
    /// Each chain's last state.
    pub states: Vec<S>,
    /// With the rest of the job, these two repeat the run.
    pub seed: u64,
    /// The sweeps that were made.
    pub sweeps: u64,
    /// Why it ended.
    pub stop: Stop,
}

struct Chain<S, const K: usize> {
    now: (S, f64),
    best: (S, f64),
    rng: Rng,
    seen: Vec<[f64; K]>,
}

struct Runner<'a, S, const K: usize, M, O> {
    kernel: &'a M,
    observe: O,
    job: &'a Job,
    burn_in: Option<u64>,
    chains: Vec<Chain<S, K>>,
    series: Series<K>,
}

/// Runs chains from the states that `start` makes, and averages what `observe` sees.
pub fn run<S: Clone + Send, const K: usize>(
    kernel: &impl Kernel<S>,
    start: impl Fn(&mut Rng) -> S,
    observe: impl Fn(&S) -> [f64; K] + Send + Sync,
    job: &Job,
    engine: &Engine,
    control: &Control,
) -> Result<Report<S, K>> {
    job.run.validate()?;
    let schedule = job
        .run
        .schedule
        .clone()
        .map_or_else(|| Schedule::constant(1.0), Ok)?;
    let sweeps = job.run.sweeps.or(schedule.own_sweeps()).or(job
        .run
        .time_limit
        .is_none()
        .then_some(USUAL_SWEEPS));
    require!(
        job.burn_in
            .zip(sweeps)
            .is_none_or(|(burn_in, sweeps)| burn_in < sweeps),
        "the burn-in must be less than the sweeps"
    );
    let (seed, numbers) = (
        control.unsaved().begin(&job.run, None, &())?.seed,
        job.run
            .chain_range(job.run.chains.unwrap_or(USUAL_CHAINS))?,
    );
    memory::reserve(
        (numbers.len() * size_of::<Chain<S, K>>()) as u128,
        "the chains",
    )?;
    let chain = |number: u32| {
        let mut rng = random::host_rng(random::key(seed, 0), [number, 0, 0], Purpose::Markov);
        let state = start(&mut rng);
        let now = (state.clone(), kernel.energy(&state));
        Chain {
            best: now.clone(),
            now,
            rng,
            seen: Vec::new(),
        }
    };
    let (burn_in, series) = (
        job.burn_in.or(sweeps.map(|sweeps| sweeps / 5)),
        Series::new(numbers.len()),
    );
    let mut runner = Runner {
        kernel,
        observe,
        job,
        burn_in,
        chains: numbers.map(chain).collect(),
        series,
    };
    let plan = Plan {
        phase: "sampling",
        schedule,
        sweeps,
        deadline: job.run.deadline(control, 0.0),
        from: Cursor::default(),
    };
    let outcome = engine.install(|| drive(&mut runner, &plan, engine, control))?;

    let Runner { series, chains, .. } = runner;
    let is_steady = plan
        .schedule
        .as_constant()
        .is_some_and(|temperature| temperature > 0.0);
    let averages = std::array::from_fn(|k| {
        series.estimate(&series.plain(k), is_steady && series.doubt(k).is_none())
    });
    let best = chains
        .iter()
        .map(|chain| &chain.best)
        .fold(&chains[0].best, |a, b| {
            if b.1 < a.1 || a.1.is_nan() { b } else { a }
        })
        .clone();
    let states = chains.into_iter().map(|chain| chain.now.0).collect();
    Ok(Report {
        averages,
        best,
        states,
        seed,
        sweeps: outcome.done,
        stop: outcome.stop,
    })
}

impl<S: Clone + Send, const K: usize, M: Kernel<S>, O: Fn(&S) -> [f64; K] + Sync> Chains
    for Runner<'_, S, K, M, O>
{
    fn work(&self) -> (&'static str, f64) {
        ("sweeps", self.chains.len() as f64)
    }

    fn batch_limit(&self) -> u64 {
        1 + (1 << 18) / (self.chains.len() * K.max(1)) as u64
    }

    fn next_pause(&self, done: u64) -> u64 {
        if self.job.run.target.is_some() {
            thinning_pause(done, 8)
        } else {
            u64::MAX
        }
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        let (kernel, observe) = (self.kernel, &self.observe);
        let burn_in = self
            .burn_in
            .unwrap_or(if batch.fraction < 0.2 { u64::MAX } else { 0 });
        self.chains.par_iter_mut().for_each(
            |Chain {
                 now,
                 best,
                 rng,
                 seen,
             }| {
                seen.clear();
                for (sweep, &temperature) in (batch.first..).zip(batch.temperatures) {
                    kernel.sweep(&mut now.0, &mut now.1, temperature, rng);
                    if now.1 < best.1 || best.1.is_nan() {
                        best.clone_from(now);
                    }
                    seen.extend((sweep >= burn_in).then(|| observe(&now.0)));
                }
            },
        );
        (0..self.chains[0].seen.len()).for_each(|look| {
            self.series
                .push(self.chains.iter().map(|chain| chain.seen[look]))
        });
        Ok(())
    }

    fn pause(&mut self, _: u64) -> Result<Flow> {
        let is_reached = |target: f64| self.chains.iter().any(|chain| chain.best.1 <= target);
        Ok(if self.job.run.target.is_some_and(is_reached) {
            Flow::TargetReached
        } else {
            Flow::Continue
        })
    }

    fn save(&mut self, _: Cursor, _: &Control) -> Result<()> {
        Err(Error::Invalid(
            "the caller's own states cannot be saved in a checkpoint".into(),
        ))
    }
}
