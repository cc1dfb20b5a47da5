//! Equilibrium averages over sizes and temperatures, to a precision, and the critical temperature.
//!
//! ```
//! use heatbath::lattice::{Model, scan};
//! use heatbath::{Control, Engine, EngineOptions};
//!
//! let mut job = scan::Job::new(Model::new("8".parse()?));
//! (job.sizes, job.precision, job.run.seed) = (vec!["8".parse()?, "16".parse()?], Some(0.1), Some(1));
//! let report = scan::run(&job, &Engine::new(EngineOptions::default())?, &Control::new())?;
//!
//! let critical = report.critical_temperature.unwrap();
//! assert!((critical.mean - 2.2692).abs() < 3.0 * critical.error.unwrap());
//! # Ok::<(), heatbath::Error>(())
//! ```

mod critical;
mod dataset;
mod fit;
mod grid;
mod job;
mod planner;
mod scaling;
mod setup;
mod simulation;
mod tuning;
mod write;

pub use critical::critical_temperature;
pub use job::{Crossing, Job, Point, Report, Settings};

use crate::error::require;
use crate::files::output::{Destination, Outputs};
use crate::lattice::model::Model;
use crate::lattice::model::size::Size;
use crate::lattice::model::values::Values;
use crate::run::{Plan, drive};
use crate::{Control, Engine, Result, Schedule, Stop};
use dataset::Dataset;
use planner::Planner;
use rayon::prelude::*;
use setup::Setup;
use simulation::Simulation;

const DEFAULT_PRECISION: f64 = 0.01;
pub(crate) const NO_CROSSING: &str = "the Binder cumulants were not seen to cross; that takes temperatures on both sides of a transition, and enough time";
const MAX_POINTS: usize = 10_000;

impl Job {
    fn sizes(&self) -> Result<Vec<Size>> {
        let (disorder, is_flat) = (&self.model.disorder, self.model.size.depth.is_none());
        let sides: &[usize] = match (is_flat, disorder.is_present()) {
            (true, false) => &[16, 32, 64],
            (true, true) => &[8, 12, 16],
            (false, false) => &[8, 12, 20],
            (false, true) => &[4, 6, 8],
        };
        let of_side = |&side: &usize| Size {
            width: side,
            height: side,
            depth: (!is_flat).then_some(side),
        };
        let is_given = [&disorder.bonds, &disorder.fields]
            .iter()
            .any(|values| matches!(values, Some(Values::Given(_))));
        let mut sizes = match self.sizes.as_slice() {
            [] if is_given || self.dataset.is_some() => vec![self.model.size],
            [] => sides.iter().map(of_side).collect(),
            given => given.to_vec(),
        };
        sizes.iter().try_for_each(|&size| {
            Model {
                size,
                ..self.model.clone()
            }
            .validate()
        })?;
        require!(
            sizes.iter().all(|size| size.depth.is_none() == is_flat),
            "--sizes mixes two and three dimensions"
        );
        sizes.sort_by_key(|size| (size.spins(), size.width, size.height));
        sizes.dedup();
        require!(
            self.dataset.is_none() || sizes.len() == 1,
            "--dataset takes one size"
        );
        Ok(sizes)
    }

    fn temperatures(&self) -> Result<Vec<f64>> {
        let mut temperatures = self.temperatures.clone();
        if temperatures.is_empty() {
            let strength = self.model.coupling.abs()
                * self
                    .model
                    .disorder
                    .bonds
                    .as_ref()
                    .map_or(1.0, Values::typical);
            let middle = Some(self.model.ordering_temperature())
                .filter(|&middle| middle > 0.0)
                .unwrap_or(1.3 * strength);
            require!(
                middle > 0.0,
                "with --coupling 0 there is no usual temperature; give --temperatures"
            );
            let step = libm::exp10(libm::log10(middle).floor() - 2.0);
            temperatures = (12..=28)
                .map(|part| (f64::from(part) * middle / 20.0 / step).round() / step.recip())
                .collect();
        }
        require!(
            temperatures
                .iter()
                .all(|&temperature| temperature > 0.0 && temperature.is_finite()),
            "--temperatures must be above 0"
        );
        temperatures.sort_by(f64::total_cmp);
        temperatures.dedup();
        Ok(temperatures)
    }

    fn validate(&self) -> Result<()> {
        self.run.validate()?;
        require!(
            self.run.schedule.is_none() && self.run.target.is_none(),
            "a scan takes neither a schedule nor a target"
        );
        let is_bounded = self.turns.is_some() || self.run.time_limit.is_some();
        require!(
            self.precision
                .is_none_or(|precision| precision > 0.0 || (precision == 0.0 && is_bounded)),
            "--precision must be above 0"
        );
        require!(
            self.turns != Some(0) && self.measure_every != Some(0),
            "--turns and --measure-every must be at least 1"
        );
        require!(
            (1..=1 << 32).contains(&self.samples),
            "--samples must be between 1 and 2^32"
        );
        require!(
            self.burn_in
                .is_none_or(|burn_in| self.run.sweeps.is_some_and(|sweeps| burn_in < sweeps)),
            "--burn-in needs more --sweeps than itself; without them a scan finds its own"
        );
        Ok(())
    }
}

/// Runs a scan and writes its files. An interrupted scan delivers its results so far.
pub fn run(job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    engine.install(|| run_here(job, engine, control))
}

fn run_here(job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    job.validate()?;
    let (files, dataset) = (
        Outputs::check([&job.output, &None, &job.plot], &["csv"])?,
        Destination::check(&job.dataset, "--dataset", &["npz", "npy"])?,
    );
    let labels = dataset
        .as_ref()
        .filter(|file| file.format == "npy")
        .map(|file| file.numbered("temperatures"));
    let inputs = [job.model.disorder.paths().as_slice(), &[job.start.path()]].concat();
    control.keep_apart(&inputs, &[&files.output, &files.plot, &dataset, &labels])?;
    let setup = set_up(job, engine, control)?;

    let (mut planner, from) = Planner::new(&setup, control)?;
    // A data set is given half the time.
    let closing = 0.05
        + job
            .run
            .time_limit
            .filter(|_| dataset.is_some())
            .map_or(0.0, |limit| limit / 2.0)
        + 0.1 * f64::from(job.plot.is_some());
    let plan = Plan {
        phase: "scanning",
        schedule: Schedule::constant(1.0)?,
        sweeps: job.turns,
        deadline: job.run.deadline(control, closing),
        from,
    };
    let outcome = drive(&mut planner, &plan, engine, control)?;
    planner
        .simulations
        .par_iter_mut()
        .filter(|simulation| simulation.is_busy())
        .try_for_each(Simulation::review)?;

    let mut report = report(&setup, &planner, outcome.done);
    files
        .output
        .iter()
        .try_for_each(|file| write::table(&report, file))?;
    files
        .plot
        .iter()
        .try_for_each(|file| write::figure(&report, file))?;
    if let Some(file) = &dataset {
        Dataset {
            simulations: &mut planner.simulations,
            samples: job.samples,
            seed: setup.origin.seed,
            control,
        }
        .write(file)?;
        report.warnings.extend(
            control
                .is_interrupted()
                .then(|| "the data set was not finished, and is not written".into()),
        );
    }
    report.warnings.extend(job.run.overrun(control));
    report.stop = if control.is_interrupted() {
        Stop::Interrupted
    } else {
        Stop::Done
    };
    Ok(report)
}

fn set_up<'a>(job: &'a Job, engine: &'a Engine, control: &Control) -> Result<Setup<'a>> {
    let (sizes, temperatures) = (job.sizes()?, job.temperatures()?);
    require!(
        sizes.len() * temperatures.len() <= MAX_POINTS,
        "a scan has at most {MAX_POINTS} points"
    );
    // A scan as precise as the default is over before a GPU would gain much.
    let is_long = job.run.time_limit.is_some_and(|limit| limit > 10.0)
        || job
            .precision
            .is_some_and(|precision| precision < DEFAULT_PRECISION);
    let gpu = engine.gpu_for(is_long || sizes[sizes.len() - 1].spins() >= 1 << 16);
    let choices = (
        job.chooses_rule,
        job.precision,
        job.burn_in,
        job.measure_every,
        job.tempering,
        job.refines,
        job.turns,
    );
    let origin = control.begin(
        &job.run,
        gpu.as_deref(),
        &(
            "scan",
            job.model.identity(),
            &sizes,
            &temperatures,
            &job.start,
            choices,
        ),
    )?;
    let mut model = job.model.seeded(origin.seed);
    model.disorder.replicas = model
        .disorder
        .replicas
        .or(model.disorder.is_drawn().then_some(2));
    let default_precision = match (&job.dataset, job.run.time_limit) {
        (Some(_), _) => 10.0 * DEFAULT_PRECISION,
        (None, Some(_)) => 0.0,
        (None, None) => DEFAULT_PRECISION,
    };
    let uses_tempering =
        job.tempering.unwrap_or(model.disorder.is_rugged()) && temperatures.len() > 1;
    Ok(Setup {
        job,
        engine,
        gpu,
        origin,
        model,
        sizes,
        temperatures,
        precision: job.precision.unwrap_or(default_precision),
        uses_tempering,
    })
}

fn report(setup: &Setup, planner: &Planner, turns: u64) -> Report {
    let (job, model, critical) = (setup.job, &setup.model, planner.critical());
    let mut points: Vec<Point> = planner
        .simulations
        .iter()
        .flat_map(Simulation::points)
        .collect();
    let place = |point: &Point| setup.sizes.iter().position(|&size| size == point.shape);
    points.sort_by(|a, b| {
        place(a)
            .cmp(&place(b))
            .then(a.temperature.total_cmp(&b.temperature))
    });

    let unsettled = points
        .iter()
        .filter(|point| point.observables.energy.error.is_none())
        .count();
    let rough = planner
        .simulations
        .iter()
        .filter(|simulation| simulation.growth_needed(setup.precision) > 1.0)
        .count();
    let warnings = [
        (
            unsettled > 0,
            format!(
                "{unsettled} of {} points were not seen to reach equilibrium, or hardly ever changed, and have no errors",
                points.len()
            ),
        ),
        (
            rough > 0
                && job.precision.is_some_and(|precision| precision > 0.0)
                && job.run.sweeps.is_none(),
            format!(
                "some points fall short of the precision {}; allow more time or samples",
                setup.precision
            ),
        ),
        (
            points
                .iter()
                .any(|point| point.swap_rate.is_some_and(|rate| rate < 0.05)),
            "some temperatures are too far apart to trade states often".into(),
        ),
        (setup.can_cross() && critical.is_none(), NO_CROSSING.into()),
    ];
    Report {
        device: planner.simulations[0].ensemble.rungs[0].device().clone(),
        warnings: warnings
            .into_iter()
            .filter(|warning| warning.0)
            .map(|warning| warning.1)
            .collect(),
        settings: Settings {
            sizes: setup.sizes.clone(),
            temperatures: setup.temperatures.clone(),
            geometry: model.geometry,
            coupling: model.coupling,
            field: model.field,
            boundary: model.boundary,
            rule: (!job.chooses_rule).then_some(model.rule),
            disorder: model.disorder.clone(),
            start: job.start.clone(),
            seed: setup.origin.seed,
            chains: job.run.chains,
            first_chain: job.run.first_chain,
            sweeps: job.run.sweeps,
            burn_in: job.burn_in,
            measure_every: job.measure_every,
            tempering: setup.uses_tempering,
            refine: job.refines,
            precision: setup.precision,
            turns,
        },
        stop: Stop::Done,
        critical_temperature: critical.as_ref().map(|critical| critical.temperature),
        crossings: critical
            .map(|critical| critical.crossings)
            .unwrap_or_default(),
        points,
    }
}
