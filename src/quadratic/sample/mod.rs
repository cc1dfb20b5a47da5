//! Draws from a model's Boltzmann distribution, with marginals and log Z. It never anneals in place of sampling.

mod collector;
mod job;
mod partition;
mod pilot;
mod walkers;

pub use job::{Job, Ladder, Report, Settings};

use super::kernel::{Graph, LOST_WEIGHTS_WARNING, Simulator};
use super::qubo::Qubo;
use super::{Model, solve};
use crate::error::require;
use crate::files::output::{Figure, Outputs, Panel, Trace, write_npy_header};
use crate::run::{MAX_SWEEPS, Plan, check_ladder, drive, share_of};
use crate::{Control, Engine, Estimate, Result, RunOptions, Schedule, Stop, memory};
use collector::{Collector, Saved};
use partition::Partition;
use pilot::{Mixing, Pilot};

use walkers::{Measurements, Walkers};

/// Edges that the trial runs may read with no time limit, some tens of seconds on one core.
/// log Z gets a fifth as many, and a software adapter a hundredth.
const PILOT_WORK: f64 = 2e12;
/// Default walkers: plain on the CPU and on a GPU, and tempered.
const WALKERS: (u32, u32, u32) = (128, 8192, 64);

impl Job {
    /// Returns the temperature too.
    fn validate(&self, model: &Model, control: &Control) -> Result<(Outputs, f64)> {
        self.run.validate()?;
        let temperature = self
            .run
            .schedule
            .as_ref()
            .map_or(Some(1.0), Schedule::as_constant)
            .unwrap_or(0.0);
        require!(
            (1e-100..=1e100).contains(&temperature),
            "sampling needs one temperature above 0; `solve` anneals"
        );
        require!(self.run.target.is_none(), "--target is for `solve`");
        require!(
            self.samples > 0 && self.thin != Some(0),
            "--samples and --thin must be at least 1"
        );
        require!(
            self.thin.is_none() || self.run.sweeps.is_none(),
            "--thin and --sweeps each set the other; give one"
        );
        if let Ladder::Given(above) = &self.ladder {
            check_ladder(temperature, above)?;
        }
        let files = Outputs::check([&self.output, &self.trace, &self.plot], &["npy", "csv"])?;
        control.keep_apart(&model.inputs(&self.run), &files.all())?;
        if self.keep_states || self.output.is_some() {
            memory::reserve(
                u128::from(self.samples) * model.ids.len() as u128,
                "the samples",
            )?;
        }
        Ok((files, temperature))
    }

    /// The burn-in, the thinning and the run's length, for this many looks at the walkers.
    fn lengths(&self, mixing: &Mixing, looks: u64) -> Result<(u64, u64, u64)> {
        let burn_in = self.burn_in.unwrap_or(
            mixing
                .burn_in
                .min(self.run.sweeps.map_or(u64::MAX, |sweeps| sweeps / 2)),
        );
        let thin = self
            .thin
            .or(self
                .run
                .sweeps
                .map(|sweeps| sweeps.saturating_sub(burn_in) / looks))
            .unwrap_or(mixing.thin);
        require!(
            thin > 0,
            "--sweeps leaves too few after the burn-in for {looks} samples from each chain"
        );
        let sweeps = looks.saturating_mul(thin).saturating_add(burn_in);
        require!(
            sweeps <= MAX_SWEEPS,
            "the samples would take more than 2^53 sweeps"
        );
        Ok((burn_in, thin, sweeps))
    }
}

/// Runs a job and writes its files. An interrupted job delivers the samples so far.
pub fn run(model: &Model, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    engine.install(|| run_here(model, job, engine, control))
}

fn run_here(model: &Model, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    let (files, temperature) = job.validate(model, control)?;
    let restrictions = model.restrictions.resolve(&model.ids)?;
    let qubo = Qubo::of(model, &restrictions);
    let (graph, hottest) = (
        Graph::new(&qubo, &restrictions, Some(temperature)),
        melting_temperature(&qubo),
    );
    drop(qubo);
    let gpu = engine.gpu_for(graph.gains_from_gpu(job.run.chains));
    let given = if let Ladder::Given(above) = &job.ladder {
        Some(above)
    } else {
        None
    };
    let identity = (
        "sample",
        model.identity(),
        job.rule,
        job.scan,
        job.samples,
        job.burn_in,
        job.thin,
        given,
    );
    let origin = control.begin(&job.run, gpu.as_deref(), &identity)?;
    let simulator = Simulator::new(graph, engine, gpu, origin, job.rule, job.scan);

    let deadline = job
        .run
        .deadline(control, 0.01 + 1e-6 * model.ids.len() as f64);
    let share = |part: f64| share_of(deadline, part);
    let work = if deadline.is_some() {
        f64::INFINITY
    } else {
        PILOT_WORK * origin.pick(1.0, 1.0, 0.01)
    };
    let (best_state, least_energy) = best_state(
        model,
        &simulator.graph,
        origin.seed,
        engine,
        &control.unsaved(),
    )?;
    let mut pilot = Pilot {
        simulator: &simulator,
        control,
        best_state: &best_state,
        deadline: share(0.4),
        work,
        runs: 0,
    };
    let saved: Option<Saved> = control.restore()?;
    let mixing = match (&saved, given) {
        (Some(saved), _) => saved.mixing.clone(),
        (None, None) => pilot.choose(temperature, hottest)?,
        (None, Some(above)) => pilot.time([&[temperature], above.as_slice()].concat(), u64::MAX)?,
    };

    let is_tempered = mixing.ladder.len() > 1;
    let chains = job.run.chains.unwrap_or(if is_tempered {
        WALKERS.2
    } else {
        origin.pick(WALKERS.0, WALKERS.1, WALKERS.0)
    });
    let (burn_in, thin, sweeps) = job.lengths(&mixing, job.samples.div_ceil(chains.into()))?;
    let mut collector = Collector {
        graph: &simulator.graph,
        mixing: &mixing,
        walkers: Walkers::new(&simulator, &mixing.ladder, job.run.first_chain, chains, 0)?,
        burn_in,
        thin,
        seen: Measurements::new(simulator.graph.variables(), chains as usize)?,
        domain: model.domain,
        template: restrictions
            .held
            .iter()
            .map(|held| model.domain.value(*held == Some(true)))
            .collect(),
        samples: (job.keep_states || files.output.is_some()).then(Vec::new),
        wanted: job.samples,
        drawn: 0,
        trace: Trace::new(files.trace.as_ref(), ["sweep", "mean_energy"])?,
    };
    let plan = Plan {
        phase: "sampling",
        schedule: Schedule::constant(temperature)?,
        sweeps: Some(sweeps),
        deadline: share(0.9),
        from: saved
            .map(|saved| collector.restore(saved))
            .transpose()?
            .unwrap_or_default(),
    };
    // What trial runs found when they were cut short must not be kept.
    let keeper = if control.is_interrupted() {
        control.unsaved()
    } else {
        control.clone()
    };
    drive(&mut collector, &plan, engine, &keeper)?;
    let partition = Partition {
        simulator: &simulator,
        control,
        deadline,
        temperature,
        hottest,
    };
    let mut log_z = job.log_z.then(|| partition.log_z(work / 5.0)).transpose()?;
    // The best state's own weight is a floor, and chains that do not mix can miss as much on the way down.
    let is_sound = mixing.is_reached && !simulator.graph.loses_weights;
    if let Some(Estimate { mean, error }) = &mut log_z {
        let floor = -least_energy / temperature;
        *error =
            error.filter(|error| is_sound && *mean + 5.0 * error >= floor - 1e-9 * floor.abs());
    }

    let trusts = is_sound && 2 * (burn_in + thin) >= mixing.burn_in;
    let warnings = [
        (
            !mixing.is_reached,
            "the chains were not seen to mix, so the samples may not follow the distribution; give a longer --time-limit",
        ),
        (simulator.graph.loses_weights, LOST_WEIGHTS_WARNING),
        (
            is_sound && !trusts,
            "the burn-in is shorter than the chains need, so the samples may not follow the distribution",
        ),
        (
            mixing.is_reached && 2 * thin < mixing.thin,
            "a chain's consecutive samples are correlated",
        ),
        (
            collector.drawn < job.samples,
            "the run ended before all samples were drawn",
        ),
        (
            log_z.is_some_and(|log_z| log_z.error.is_none()),
            "log Z has not converged, and is likely too low",
        ),
    ];
    let Job {
        rule,
        scan,
        run: RunOptions { first_chain, .. },
        ..
    } = *job;
    let (samples, ladder, maximize) = (collector.drawn, mixing.ladder[1..].into(), model.maximize);
    let report = Report {
        device: collector.walkers.replicas.device.clone(),
        warnings: warnings
            .iter()
            .filter(|warning| warning.0)
            .map(|warning| warning.1.into())
            .collect(),
        settings: Settings {
            seed: origin.seed,
            chains,
            first_chain,
            maximize,
            temperature,
            samples,
            burn_in,
            thin,
            ladder,
            rule,
            scan,
        },
        stop: if control.is_interrupted() {
            Stop::Interrupted
        } else {
            Stop::Done
        },
        input: model.description(),
        bits: simulator.graph.width as u32,
        energy: collector.energy(trusts),
        log_z,
        tempering: is_tempered.then(|| collector.walkers.tempering.rates()),
        variables: model.ids.clone(),
        marginals: marginals(&collector, trusts),
        states: collector.samples.unwrap_or_default(),
    };
    collector.trace.finish()?;
    write(&files, &report)?;
    Ok(report)
}

/// The free variables of the best state that a brief search finds, and its energy.
fn best_state(
    model: &Model,
    graph: &Graph,
    seed: u64,
    engine: &Engine,
    control: &Control,
) -> Result<(Vec<bool>, f64)> {
    let run = RunOptions {
        seed: Some(seed),
        chains: Some(32),
        sweeps: Some(100),
        ..Default::default()
    };
    let found = solve::run(
        model,
        &solve::Job {
            run,
            ..Default::default()
        },
        engine,
        control,
    )?;
    Ok((
        graph
            .model_indices
            .iter()
            .map(|&index| found.assignment[index as usize] == 1)
            .collect(),
        model.signed(found.value),
    ))
}

/// A temperature at which no variable is held by its neighbours or its bias: the top of a ladder.
fn melting_temperature(qubo: &Qubo) -> f64 {
    let pull = |variable: usize| {
        qubo.linear[variable].abs().max(
            qubo.row(variable)
                .iter()
                .map(|entry| entry.weight.abs())
                .sum::<f64>()
                / 2.0,
        )
    };
    qubo.free_variables().map(pull).fold(0.0, f64::max)
}

fn marginals(collector: &Collector, trusts: bool) -> Vec<Estimate> {
    let mut marginals: Vec<_> = collector
        .template
        .iter()
        .map(|&value| Estimate {
            mean: value.into(),
            error: Some(0.0),
        })
        .collect();
    let (off, tally) = (
        f64::from(collector.domain.value(false)),
        &collector.seen.variables,
    );
    // A value that was never seen may still have a chance of about one in so many.
    let least_error = 1.0 / tally.samples();
    for (variable, &index) in collector.graph.model_indices.iter().enumerate() {
        let Estimate { mean, error } = tally.estimate(variable, trusts);
        marginals[index as usize] = Estimate {
            mean,
            error: error.map(|error| error.max(least_error)),
        }
        .scaled(1.0 - off, off);
    }
    marginals
}

fn write(files: &Outputs, report: &Report) -> Result<()> {
    if let Some(file) = &files.output {
        file.write(|out| {
            if file.format == "npy" {
                write_npy_header::<i8>(
                    out,
                    &[report.settings.samples, report.variables.len() as u64],
                )?;
                return out.write_all(bytemuck::cast_slice(&report.states));
            }
            let mut writer = csv::Writer::from_writer(out);
            writer.serialize(&report.variables)?;
            report
                .states
                .chunks(report.variables.len().max(1))
                .try_for_each(|state| writer.serialize(state))?;
            writer.flush()
        })?;
    }
    let points = report
        .variables
        .iter()
        .zip(&report.marginals)
        .map(|(&id, marginal)| (id as f64, marginal.mean));
    let panel = Panel::line(
        "variable",
        "mean value",
        points.filter(|point| point.1.is_finite()).collect(),
    );
    let figure = Figure {
        title: format!("Marginals at T = {}", report.settings.temperature),
        size: (1000, 500),
        columns: 1,
        panels: vec![panel],
    };
    files.plot.iter().try_for_each(|file| figure.write(file))
}
