//! A whole lattice job: defaults, the run, and its files.

pub(crate) mod files;
pub(crate) mod part;
pub(crate) mod sampler;

use crate::error::require;
use crate::files::output::{Movie, Trace};
use crate::lattice::averages::caveat::ErrorBars;
use crate::lattice::averages::correlation::{self, Correlations, Profiles};
use crate::lattice::averages::observables::Observables;
use crate::lattice::averages::{Summary, Temperature};
use crate::lattice::ensemble::burn_in::BurnIn;
use crate::lattice::ensemble::{Ensemble, TRACE_HEADER};
use crate::lattice::job::files::Files;
use crate::lattice::job::part::Part;
use crate::lattice::job::sampler::{BURN_IN_SHARE, Recording, Sampler, Snapshots};
use crate::lattice::model::Model;
use crate::lattice::state::gains_from_gpu;
use crate::lattice::state::measurement::Measurement;
use crate::lattice::state::snapshot::View;
use crate::lattice::state::start::Start;
use crate::run::{Plan, check_ladder, drive};
use crate::{Control, Device, Engine, Error, Result, RunOptions, Schedule, Stop, TemperingRates};
use serde::Serialize;
use std::path::PathBuf;

/// The default run takes one core at most about this long.
const DEFAULT_SECONDS: f64 = 1.5;
/// Default chains where they can stick, which then shows as disagreement.
const RUGGED_CHAINS: u32 = 8;
/// A movie has about this many frames by default.
const FRAMES: u64 = 200;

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
    /// Sweeps between measurements: 1 by default, or 8 with overlaps or a ladder.
    pub measure_every: Option<u64>,
    /// Rising temperatures above the wanted one, for parallel tempering.
    pub ladder: Vec<f64>,
    /// A .png picture of the first chain's last state.
    pub snapshot: Option<PathBuf>,
    /// Also a picture after every so many sweeps, with the count in its name.
    pub snapshot_every: Option<u64>,
    /// A .gif or animated .png of the first chain.
    pub movie: Option<PathBuf>,
    /// Sweeps between its frames; by default it has about 200.
    pub movie_every: Option<u64>,
    /// A .csv of the correlation function.
    pub correlation: Option<PathBuf>,
    /// A .csv of the size of domains over time.
    pub domains: Option<PathBuf>,
    /// Whether [`Report::correlations`] is wanted even without those files.
    pub correlates: bool,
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
    /// Whether [`Report::spins`] is wanted.
    pub keep_spins: bool,
    /// Whether [`Report::part`] is wanted.
    pub is_part: bool,
}

/// Every setting that bears on the result. Run with no time limit, they give the same bits.
#[derive(Clone, Debug, Serialize)]
#[expect(
    missing_docs,
    reason = "each is the resolved value of the option of the same name"
)]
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
    pub ladder: Vec<f64>,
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
    /// If they were asked for.
    #[serde(flatten)]
    pub correlations: Option<Correlations>,
    /// How the ladder worked, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tempering: Option<TemperingRates>,
    /// The last state of the chain with the lowest energy.
    pub lowest: Measurement,
    /// Of the sweeps and their measurements, without set-up and the final files.
    pub updates_per_ns: f64,
    /// See [`Lattice::state_hash`](crate::lattice::Lattice::state_hash).
    pub state_hash: Option<String>,
    /// What [`join_parts`](crate::lattice::join_parts) takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// The last spins in the order chain, z, y, x, unless there are more than 2^30.
    #[serde(skip)]
    pub spins: Vec<i8>,
}

impl Job {
    /// One chain with default settings and no files.
    pub fn new(model: Model) -> Self {
        Self {
            model,
            run: RunOptions::default(),
            start: Start::Auto,
            burn_in: None,
            measure_every: None,
            ladder: Vec::new(),
            movie: None,
            movie_every: None,
            correlation: None,
            domains: None,
            correlates: false,
            snapshot: None,
            snapshot_every: None,
            view: View::default(),
            output: None,
            trace: None,
            plot: None,
            hash: false,
            keep_spins: false,
            is_part: false,
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.model.validate()?;
        self.run.validate()?;
        self.view.validate(self.model.size)?;
        for (every, option) in [
            (self.measure_every, "measure"),
            (self.snapshot_every, "snapshot"),
            (self.movie_every, "movie"),
        ] {
            require!(every != Some(0), "--{option}-every must be at least 1");
        }
        require!(
            self.snapshot.is_some() || self.snapshot_every.is_none(),
            "--snapshot-every needs --snapshot"
        );
        Ok(())
    }

    fn plan(&self, spins: f64, control: &Control) -> Result<Plan> {
        let unknown = || {
            Error::Invalid(
                "this model has no known critical temperature; give --temperature".into(),
            )
        };
        let critical =
            || Schedule::constant(self.model.critical_temperature().ok_or_else(unknown)?);
        let schedule = self.run.schedule.clone().map_or_else(critical, Ok)?;
        check_ladder(schedule.as_constant().unwrap_or(0.0), &self.ladder)?;
        // Even at the critical point, a lattice of side L forgets its state in about L² sweeps.
        let side = self.model.size.sides().max().unwrap_or(1) as f64;
        let affordable = DEFAULT_SECONDS / (spins * self.model.update_seconds());
        let default = (400.0 * side * side)
            .max(50_000.0)
            .min(affordable)
            .max(100.0) as u64;
        let default = self
            .run
            .time_limit
            .is_none()
            .then(|| default.saturating_add(self.burn_in.unwrap_or(0)));
        let sweeps = self.run.sweeps.or(schedule.own_sweeps()).or(default);
        if let Some((burn_in, sweeps)) = self.burn_in.zip(sweeps) {
            require!(
                burn_in < sweeps,
                "--burn-in {burn_in} leaves nothing of {sweeps} sweeps, which include it"
            );
        }
        let deadline = self.run.deadline(control, self.closing_seconds(spins));
        Ok(Plan {
            phase: "sweeping",
            schedule,
            sweeps,
            deadline,
            from: Default::default(),
        })
    }

    /// Unpacking and writing the last state, which a time limit must leave room for.
    fn closing_seconds(&self, spins: f64) -> f64 {
        let passes = [
            self.hash,
            self.keep_spins,
            self.output.is_some(),
            self.snapshot.is_some(),
            self.correlation.is_some(),
        ];
        let frame = self.view.frame(self.model.size);
        let pixels = if self.movie.is_some() {
            FRAMES as usize * frame.width * frame.height
        } else {
            0
        };
        1e-9 * spins * passes.map(f64::from).iter().sum::<f64>()
            + 6e-9 * pixels as f64
            + 0.03 * f64::from(self.plot.is_some())
    }

    /// About what the run would take one core.
    fn core_seconds(&self, plan: &Plan, spins: f64) -> f64 {
        let by_sweeps = plan.sweeps.map_or(f64::INFINITY, |sweeps| {
            sweeps as f64 * spins * self.model.update_seconds()
        });
        by_sweeps.min(
            self.run
                .time_limit
                .map_or(f64::INFINITY, |seconds| 3.0 * seconds),
        )
    }

    fn sampler<'a>(
        &'a self,
        mut ensemble: Ensemble,
        plan: &Plan,
        files: &'a Files,
        engine: &Engine,
    ) -> Result<Sampler<'a>> {
        let untimed = plan
            .sweeps
            .filter(|_| plan.deadline.is_none())
            .map(|all| (all as f64 * BURN_IN_SHARE) as u64);
        let default_burn_in = if plan.schedule.as_constant().is_some() {
            untimed.map_or(BurnIn::Undecided, BurnIn::Sweeps)
        } else {
            BurnIn::All
        };
        ensemble.burn_in = self.burn_in.map_or(default_burn_in, BurnIn::from);
        ensemble.measure_every = self.measure_every.unwrap_or(ensemble.measure_every);
        let traces = files.trace.is_some() || files.plot.is_some();
        ensemble.trace = traces
            .then(|| Trace::new(files.trace.as_ref(), TRACE_HEADER))
            .transpose()?;

        let sweeps = self.core_seconds(plan, ensemble.spins())
            / (ensemble.spins() * self.model.update_seconds());
        let movie_every = self
            .movie_every
            .unwrap_or((sweeps.round() as u64 / FRAMES).max(1));
        let movie = files
            .movie
            .as_ref()
            .map(|file| Movie::new(file, self.view.frame(self.model.size)))
            .transpose()?;
        let digits = plan.sweeps.map_or(9, |sweeps| sweeps.to_string().len());
        Ok(Sampler {
            view: &self.view,
            snapshots: files
                .snapshot
                .as_ref()
                .zip(self.snapshot_every)
                .map(|(file, every)| Snapshots {
                    destination: file,
                    every,
                    digits,
                }),
            recording: movie.map(|movie| Recording {
                movie,
                every: movie_every,
            }),
            profiles: (self.correlates || files.correlation.is_some())
                .then(|| Profiles::new(ensemble.rungs[0].chains.len())),
            domains: files
                .domains
                .as_ref()
                .map(|file| Trace::new(Some(file), ["sweep", "domain_size"]))
                .transpose()?,
            target: self.run.target,
            temperature: plan.schedule.first_temperature(),
            level: engine.simd.level,
            ensemble,
        })
    }
}

/// Runs a job and writes its files. An interrupted job delivers its results so far.
pub fn run(job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    engine.install(|| run_here(job, engine, control))
}

fn run_here(job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    job.validate()?;
    let files = Files::check(job, control)?;
    let default_chains = if job.model.disorder.is_rugged() {
        RUGGED_CHAINS
    } else {
        1
    };
    let chains = job
        .run
        .chains
        .or(job.model.disorder.replicas)
        .unwrap_or(default_chains);
    let all_chains = chains as usize * (1 + job.ladder.len());
    let spins = job.model.size.spins() as f64 * all_chains as f64;
    let mut plan = job.plan(spins, control)?;
    let gpu = engine.gpu_for(gains_from_gpu(
        &job.model,
        all_chains,
        job.core_seconds(&plan, spins),
    ));
    let identity = (
        "lattice",
        job.model.identity(),
        &job.start,
        job.burn_in,
        job.measure_every,
        &job.ladder,
    );
    let seed = control.begin(&job.run, gpu.as_deref(), &identity)?.seed;

    let (model, ladder) = (
        job.model.seeded(seed),
        [&[plan.schedule.first_temperature()], job.ladder.as_slice()].concat(),
    );
    let ensemble = Ensemble::new(
        &model,
        job.run.chain_range(chains)?,
        &ladder,
        seed,
        engine,
        gpu.as_ref(),
    )?;
    let mut sampler = job.sampler(ensemble, &plan, &files, engine)?;
    match control.restore()? {
        Some(saved) => plan.from = sampler.restore(saved)?,
        None => sampler
            .ensemble
            .restart(&job.start, &ladder)
            .and_then(|()| sampler.record_frame())?,
    }
    let outcome = drive(&mut sampler, &plan, engine, control)?;

    sampler.ensemble.ensure_averages()?;
    let is_constant = plan.schedule.as_constant().is_some();
    let temperature = Temperature {
        last: sampler.temperature,
        is_constant,
    };
    let Summary {
        observables,
        caveat,
    } = sampler.ensemble.averages[0].summarise(&model, temperature);
    let correlations = correlations(&mut sampler, ErrorBars::unless(caveat))?;
    let Ensemble {
        rungs,
        tempering,
        burn_in,
        measure_every,
        averages,
        ..
    } = &mut sampler.ensemble;
    let part = || Part {
        averages: averages[0].clone(),
        chains: rungs[0].chains.clone(),
        temperature: sampler.temperature,
        is_constant,
    };
    let (part, keeps_spins) = (
        job.is_part.then(|| part().text()),
        job.keep_spins && spins <= f64::from(1 << 30),
    );
    let report = Report {
        device: rungs[0].device().clone(),
        warnings: caveat.iter().map(|caveat| caveat.warning()).collect(),
        settings: Settings {
            model,
            start: job.start.clone(),
            seed,
            chains,
            first_chain: job.run.first_chain,
            schedule: outcome.schedule,
            sweeps: outcome.sweeps,
            burn_in: (outcome.sweeps - 1).min(burn_in.sweeps()),
            measure_every: *measure_every,
            ladder: job.ladder.clone(),
            target: job.run.target,
        },
        stop: outcome.stop,
        sweeps_done: outcome.done,
        observables,
        correlations,
        tempering: tempering.as_ref().map(|tempering| tempering.rates()),
        lowest: rungs[0]
            .measure()?
            .into_iter()
            .min_by(|a, b| a.energy.total_cmp(&b.energy))
            .unwrap_or_default(),
        updates_per_ns: spins * outcome.done as f64 / (1e9 * outcome.seconds),
        state_hash: job.hash.then(|| rungs[0].state_hash()).transpose()?,
        part,
        spins: if keeps_spins {
            rungs[0].spins()?
        } else {
            Vec::new()
        },
    };
    files.write(&report, sampler)?;
    Ok(report)
}

/// Where none were averaged, the last state's stand in.
fn correlations(sampler: &mut Sampler, error_bars: ErrorBars) -> Result<Option<Correlations>> {
    let Some(mut series) = sampler.profiles.take() else {
        return Ok(None);
    };
    let last = sampler.measure_profiles()?;
    if series.samples() == 0 {
        series.push(last.iter().copied());
    }
    Ok(Some(correlation::summarise(
        sampler.ensemble.model(),
        &series,
        &last,
        error_bars,
    )))
}
