//! The least value of a cost, by population annealing and a polish in f64.

mod annealer;
mod round;

use super::model::Model;
use super::moves::{Goal, Moves, Recipe};
use super::population::MAX_CHAINS;
use super::runner::{Runner, repays_gpu};
use crate::error::require;
use crate::files::output::{Figure, Outputs, Panel, Trace, write_npy};
use crate::run::{Plan, drive};
use crate::{Control, Device, Engine, Result, Rule, RunOptions, Scan, Schedule, Stop};
use annealer::{Annealer, Minimum, Setup, TRACE_HEADER};
use indexmap::IndexMap;
use serde::Serialize;
use std::path::PathBuf;

/// The length of a run along a schedule that nothing else bounds.
const USUAL_SWEEPS: u64 = 4000;

/// How to search, and which files to write.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// With no schedule, rounds of growing size each cool at the pace that their costs allow.
    pub run: RunOptions,
    /// Metropolis, the default, moves all variables together; Gibbs moves each, or each block, alone.
    pub rule: Option<Rule>,
    /// The order of the moves in a sweep.
    pub scan: Scan,
    /// The best point, as .csv with names or as .npy.
    pub output: Option<PathBuf>,
    /// A .csv of the best and median cost over time.
    pub trace: Option<PathBuf>,
    /// An .svg or .png of the trace.
    pub plot: Option<PathBuf>,
}

/// Every setting that bears on the result. On the CPU, they repeat it exactly.
#[derive(Clone, Debug, Serialize)]
#[expect(
    missing_docs,
    reason = "each is the resolved value of the option of the same name"
)]
pub struct Settings {
    pub seed: u64,
    pub chains: Option<u32>,
    pub first_chain: u32,
    pub rule: Rule,
    pub scan: Scan,
    pub sweeps: u64,
    pub schedule: Option<Schedule>,
    pub target: Option<f64>,
}

/// What a search found. It is not proved least.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What annealed. The polish is always on the CPU.
    #[serde(flatten)]
    pub device: Device,
    /// What the reader of the result should know.
    pub warnings: Vec<String>,
    /// How to repeat it.
    pub settings: Settings,
    /// Why it ended.
    pub stop: Stop,
    /// The cost at `point`, in f64.
    pub value: f64,
    /// By name, in the model's order.
    pub point: IndexMap<String, f64>,
    /// Rounds from fresh starts.
    pub rounds: u32,
    /// Those that ended at this value.
    pub hits: u32,
}

/// Runs a job and writes its files. An interrupted job delivers the best point so far.
pub fn run(model: &Model, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    engine.install(|| run_here(model, job, engine, control))
}

fn run_here(model: &Model, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    let (options, rule) = (
        &job.run,
        job.rule.unwrap_or(if model.blocks.is_empty() {
            Rule::Metropolis
        } else {
            Rule::Gibbs
        }),
    );
    options.validate()?;
    require!(
        model.is_cost,
        "this model has no cost; `mcmc` samples a density"
    );
    require!(
        options
            .chains
            .is_none_or(|chains| chains as usize <= MAX_CHAINS),
        "--chains is at most {MAX_CHAINS}"
    );
    let files = Outputs::check([&job.output, &job.trace, &job.plot], &["csv", "npy"])?;
    control.keep_apart(
        &[
            model.inputs(),
            vec![options.schedule.as_ref().and_then(Schedule::path)],
        ]
        .concat(),
        &files.all(),
    )?;
    let moves = Moves::new(
        model,
        Recipe {
            rule,
            scan: job.scan,
            goal: Goal::Minimize,
        },
    )?;
    let gpu = engine.gpu_for(repays_gpu(options));
    let origin = control.begin(
        options,
        gpu.as_deref(),
        &("minimize", model.digest, rule, job.scan),
    )?;
    let runner = Runner::new(moves, engine, origin.seed, options.first_chain);
    let trace = Trace::new(files.trace.as_ref(), TRACE_HEADER)?;
    let setup = Setup {
        model,
        options,
        control,
        origin,
    };
    let (mut annealer, from) = Annealer::new(setup, runner, gpu, trace)?;

    let has_no_end = options.time_limit.is_none()
        && options
            .schedule
            .as_ref()
            .is_some_and(|schedule| schedule.own_sweeps().is_none());
    let closing = annealer.polish_seconds() + 0.03 * f64::from(files.plot.is_some());
    let plan = Plan {
        phase: "annealing",
        schedule: options
            .schedule
            .clone()
            .map_or_else(|| Schedule::constant(1.0), Ok)?,
        sweeps: options.sweeps.or(has_no_end.then_some(USUAL_SWEEPS)),
        deadline: options.deadline(
            control,
            options
                .time_limit
                .map_or(0.0, |limit| closing.min(limit / 2.0)),
        ),
        from,
    };
    let outcome = drive(&mut annealer, &plan, engine, control)?;
    let Minimum {
        cost: value,
        values: point,
    } = annealer.finish(outcome.done)?;

    let warnings = match (annealer.finished_rounds(), annealer.hits()) {
        _ if annealer.runs_off() || point.iter().any(|value| value.abs() > 1e30) => {
            Some("the cost seems to fall without bound; give the variables bounds".into())
        }
        (rounds @ 4.., 1) => Some(format!(
            "only one of {rounds} rounds reached this cost, so there may be lower ones"
        )),
        _ => None,
    };
    let is_scheduled = options.schedule.is_some();
    let report = Report {
        device: annealer.device(),
        warnings: warnings
            .into_iter()
            .chain(options.overrun(control))
            .collect(),
        settings: Settings {
            seed: origin.seed,
            chains: options.chains,
            first_chain: options.first_chain,
            rule,
            scan: job.scan,
            sweeps: if is_scheduled {
                outcome.sweeps
            } else {
                outcome.done
            },
            schedule: is_scheduled.then_some(outcome.schedule),
            target: options.target,
        },
        stop: match outcome.stop {
            Stop::Interrupted => Stop::Interrupted,
            _ if options.target.is_some_and(|target| value <= target) => Stop::Target,
            _ => Stop::Done,
        },
        value,
        point: model.names().map(String::from).zip(point).collect(),
        rounds: annealer.finished_rounds(),
        hits: annealer.hits(),
    };
    write(&files, &report, annealer.trace)?;
    Ok(report)
}

fn write(files: &Outputs, report: &Report, trace: Trace<5>) -> Result<()> {
    if let Some(file) = &files.output {
        file.write(|out| {
            if file.format == "npy" {
                return write_npy(
                    out,
                    &[report.point.len()],
                    &Vec::from_iter(report.point.values().copied()),
                );
            }
            writeln!(out, "variable,value")?;
            report
                .point
                .iter()
                .try_for_each(|(name, value)| writeln!(out, "{name},{value:?}"))
        })?;
    }
    let above = |column: usize| {
        trace
            .line(column)
            .into_iter()
            .map(|(sweep, cost)| (sweep, (cost - report.value).log10()))
            .collect()
    };
    let panels = [(3, "log10(best - least)"), (4, "log10(median - least)")]
        .map(|(column, name)| Panel::line("sweep", name, above(column)));
    trace.finish()?;
    let figure = Figure {
        title: format!("Least cost: {:?}", report.value),
        size: (1000, 640),
        columns: 1,
        panels: panels.into(),
    };
    files.plot.iter().try_for_each(|file| figure.write(file))
}
