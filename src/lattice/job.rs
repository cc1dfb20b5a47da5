//! A whole lattice job: defaults, the run, and its files.

use super::observables::Averages;
use super::sampler::{BURN_IN_SHARE, Sampler, SnapshotSeries, TRACE_HEADER};
use super::{Lattice, Measurement, Model, Observables, Start, View, snapshot};
use crate::error::require;
use crate::output::{Destination, Figure, PLOT_FORMATS, Panel, Trace, keep_apart};
use crate::run::{Chains, Plan, drive};
use crate::{Control, Device, Engine, Result, RunOptions, Schedule, Stop};
use serde::Serialize;
use std::path::PathBuf;

/// The default run makes at most this many updates, a second or two on one core.
const DEFAULT_UPDATES: f64 = 5e10;
/// Updates a second that a timed run is taken to make, to judge whether it gains from a GPU.
const TYPICAL_RATE: f64 = 1e11;

/// What to run, and which files to write.
#[derive(Clone, Debug)]
pub struct Job {
    /// The lattice and its rule.
    pub model: Model,
    /// Seed, chains, length and temperature, which is the critical one by default.
    pub run: RunOptions,
    /// The first state.
    pub start: Start,
    /// Sweeps left out of the averages: by default a fifth of the run, or, where the temperature
    /// changes, all but the last state.
    pub burn_in: Option<u64>,
    /// Sweeps between measurements.
    pub measure_every: u64,
    /// A .png picture of the first chain's last state.
    pub snapshot: Option<PathBuf>,
    /// Also a picture after every so many sweeps, with the count in its name.
    pub snapshot_every: Option<u64>,
    /// What the pictures show.
    pub view: View,
    /// A .npy array of all last states.
    pub output: Option<PathBuf>,
    /// A .csv of every measurement, averaged over the chains.
    pub trace: Option<PathBuf>,
    /// An .svg or .png of the trace.
    pub plot: Option<PathBuf>,
    /// Whether to fetch the last states for [`Report::state_hash`].
    pub hash: bool,
}

/// Every setting that bears on the result. Run with no time limit, they give the same bits.
#[derive(Clone, Debug, Serialize)]
#[expect(missing_docs, reason = "each is the resolved value of the option of the same name")]
pub struct Settings {
    #[serde(flatten)]
    pub model: Model,
    pub start: Start,
    pub seed: u64,
    pub chains: u32,
    pub first_chain: u32,
    pub schedule: Schedule,
    pub sweeps: u64,
    pub burn_in: u64,
    pub measure_every: u64,
    pub target: Option<f64>,
}

/// What a job found.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What it ran on.
    #[serde(flatten)]
    pub device: Device,
    /// What the reader of the numbers should know.
    pub warnings: Vec<String>,
    /// How to repeat it.
    pub settings: Settings,
    /// Why it ended.
    pub stop: Stop,
    /// The sweeps that were run.
    pub sweeps_done: u64,
    /// The averages.
    #[serde(flatten)]
    pub observables: Observables,
    /// The last state of the chain with the lowest energy.
    pub lowest: Measurement,
    /// Of the sweeps and their measurements, without set-up and the final files.
    pub updates_per_ns: f64,
    /// See [`Lattice::state_hash`].
    pub state_hash: Option<String>,
}

struct Files {
    snapshot: Option<Destination>,
    output: Option<Destination>,
    trace: Option<Destination>,
    plot: Option<Destination>,
}

impl Job {
    /// One chain with default settings and no files.
    pub fn new(model: Model) -> Self {
        Self {
            model,
            run: RunOptions::default(),
            start: Start::Auto,
            burn_in: None,
            measure_every: 1,
            snapshot: None,
            snapshot_every: None,
            view: View::default(),
            output: None,
            trace: None,
            plot: None,
            hash: false,
        }
    }

    fn validate(&self) -> Result<Files> {
        self.model.validate()?;
        self.run.validate()?;
        self.view.validate(self.model.size)?;
        require!(self.measure_every > 0, "--measure-every must be at least 1");
        require!(self.snapshot_every != Some(0), "--snapshot-every must be at least 1");
        require!(self.snapshot.is_some() || self.snapshot_every.is_none(), "--snapshot-every needs --snapshot");
        let files = Files {
            snapshot: Destination::check(&self.snapshot, "--snapshot", &["png"])?,
            output: Destination::check(&self.output, "--output", &["npy"])?,
            trace: Destination::check(&self.trace, "--trace", &["csv"])?,
            plot: Destination::check(&self.plot, "--plot", PLOT_FORMATS)?,
        };
        let inputs = [self.start.path(), self.run.schedule.as_ref().and_then(Schedule::path)];
        keep_apart(&inputs, &[&files.snapshot, &files.output, &files.trace, &files.plot])?;
        Ok(files)
    }

    fn plan(&self, spins: f64, control: &Control) -> Result<Plan> {
        let critical = || {
            require!(
                self.model.coupling != 0.0,
                "with --coupling 0 there is no critical temperature; give --temperature"
            );
            Schedule::constant(self.model.critical_temperature())
        };
        let schedule = self.run.schedule.clone().map_or_else(critical, Ok)?;
        // Even at the critical point, a lattice of side L forgets its state in about L² sweeps.
        let side = self.model.size.sides().max().unwrap_or(1) as f64;
        let default = (400.0 * side * side).max(50_000.0).min(DEFAULT_UPDATES / spins).max(100.0) as u64;
        let default = self.run.time_limit.is_none().then(|| default.saturating_add(self.burn_in.unwrap_or(0)));
        let sweeps = self.run.sweeps.or(schedule.own_sweeps()).or(default);
        if let Some((burn_in, sweeps)) = self.burn_in.zip(sweeps) {
            require!(burn_in < sweeps, "--burn-in {burn_in} leaves nothing of {sweeps} sweeps, which include it");
        }
        // Unpacking and writing the last state, which a time limit must leave room for.
        let passes = usize::from(self.hash) + usize::from(self.output.is_some()) + usize::from(self.snapshot.is_some());
        let closing = 1e-9 * spins * passes as f64 + if self.plot.is_some() { 0.03 } else { 0.0 };
        let deadline = self.run.deadline(control, closing);
        Ok(Plan { phase: "sweeping", schedule, sweeps, deadline })
    }
}

/// Runs a job and writes its files. An interrupted job delivers its results so far.
pub fn run(job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    engine.install(|| run_here(job, engine, control))
}

fn run_here(job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    let files = job.validate()?;
    let (seed, chains) = (job.run.resolve_seed(), job.run.chains.unwrap_or(1));
    let spins = job.model.size.spins() as f64 * f64::from(chains);
    let plan = job.plan(spins, control)?;
    let is_constant = plan.schedule.as_constant().is_some();
    let updates = plan.sweeps.map_or(f64::INFINITY, |sweeps| sweeps as f64 * spins);
    let updates = updates.min(job.run.time_limit.map_or(f64::INFINITY, |seconds| seconds * TYPICAL_RATE));
    let mut lattice = Lattice::for_run(&job.model, job.run.chain_range(chains)?, seed, engine, updates)?;
    lattice.restart(&job.start, plan.schedule.first_temperature())?;

    let untimed_burn_in =
        plan.sweeps.filter(|_| plan.deadline.is_none()).map(|all| (all as f64 * BURN_IN_SHARE) as u64);
    let traces = files.trace.is_some() || files.plot.is_some();
    let mut sampler = Sampler {
        lattice,
        averages: Averages::new(&job.model, chains as usize),
        burn_in: job.burn_in.or(if is_constant { untimed_burn_in } else { Some(u64::MAX) }),
        measure_every: job.measure_every,
        trace: traces.then(|| Trace::new(files.trace.as_ref(), TRACE_HEADER)).transpose()?,
        series: files.snapshot.as_ref().zip(job.snapshot_every).map(|(destination, every)| {
            let digits = plan.sweeps.map_or(9, |sweeps| sweeps.to_string().len());
            SnapshotSeries { destination, view: &job.view, every, digits }
        }),
        target: job.run.target,
        temperature: plan.schedule.first_temperature(),
        awaited: Default::default(),
    };
    let outcome = drive(&mut sampler, &plan, engine, control)?;

    let last = sampler.lattice.measure()?;
    if sampler.averages.samples() == 0 {
        sampler.averages.push(&last);
    }
    let (observables, doubt) = sampler.averages.finish(sampler.temperature, is_constant);
    let report = Report {
        device: sampler.lattice.device().clone(),
        warnings: doubt.iter().map(|doubt| format!("these are not equilibrium values: {doubt}")).collect(),
        settings: Settings {
            model: job.model,
            start: job.start.clone(),
            seed,
            chains,
            first_chain: job.run.first_chain,
            schedule: outcome.schedule,
            sweeps: outcome.sweeps,
            burn_in: sampler.burn_in.unwrap_or(u64::MAX).min(outcome.sweeps - 1),
            measure_every: job.measure_every,
            target: job.run.target,
        },
        stop: outcome.stop,
        sweeps_done: outcome.done,
        observables,
        lowest: last.into_iter().min_by(|a, b| a.energy.total_cmp(&b.energy)).unwrap_or_default(),
        updates_per_ns: sampler.work().1 * outcome.done as f64 / (1e9 * outcome.seconds),
        state_hash: job.hash.then(|| sampler.lattice.state_hash()).transpose()?,
    };
    files.write(job, sampler)?;
    Ok(report)
}

impl Files {
    fn write(&self, job: &Job, sampler: Sampler) -> Result<()> {
        self.output.iter().try_for_each(|file| snapshot::write_npy(&sampler.lattice, file))?;
        self.snapshot.iter().try_for_each(|file| job.view.write(&sampler.lattice, file))?;
        let Some(trace) = sampler.trace else { return Ok(()) };
        let panel = |(column, name)| Panel::line("sweep", name, trace.line(column));
        let panels = [(1, "temperature"), (2, "energy per spin"), (4, "|magnetisation| per spin")].map(panel).into();
        let figure = Figure { title: format!("{} Ising lattice", job.model.size), size: (1000, 840), panels };
        trace.finish()?;
        self.plot.iter().try_for_each(|file| figure.write(file))
    }
}
