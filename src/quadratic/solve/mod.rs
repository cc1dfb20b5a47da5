//! The best state of a model, by rounds of annealing that grow until more seems useless.

mod exhaustive;
mod incumbent;
mod planner;
mod presolve;
mod round;
mod search;

pub use round::Round;

use super::Model;
use super::kernel::{Graph, LOST_WEIGHTS_WARNING, Simulator};
use super::qubo::Qubo;
use crate::error::require;
use crate::files::output::{Figure, Outputs, Panel, Trace, write_npy};
use crate::{Control, Device, Engine, Result, Rule, RunOptions, Scan, Stop};
use incumbent::Incumbent;
use planner::Planner;
pub(super) use planner::default_schedule;
use presolve::Presolve;
use search::{Search, TRACE_HEADER, Underway};
use serde::Serialize;
use std::path::PathBuf;
use std::time::Instant;

/// How to search, and which files to write.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Seed, time limit and target. With `sweeps` there is one round, or as many as a time limit allows.
    pub run: RunOptions,
    /// Metropolis by default, which anneals faster.
    pub rule: Option<Rule>,
    /// The order of updates.
    pub scan: Scan,
    /// The rounds to run, as an earlier report's [`Settings::plan`] gives them.
    pub plan: Option<Vec<Round>>,
    /// The best state, as .csv with ids or as .npy.
    pub output: Option<PathBuf>,
    /// A .csv of the best and mean value over time.
    pub trace: Option<PathBuf>,
    /// An .svg or .png of the trace.
    pub plot: Option<PathBuf>,
}

/// Every setting that bears on the result. Run with no time limit, they give the same state.
#[derive(Clone, Debug, Serialize)]
#[expect(
    missing_docs,
    reason = "each is the resolved value of the option of the same name"
)]
pub struct Settings {
    pub seed: u64,
    pub first_chain: u32,
    pub maximize: bool,
    pub rule: Rule,
    pub scan: Scan,
    pub target: Option<f64>,
    /// The rounds as they were really run.
    pub plan: Vec<Round>,
}

/// What a search found.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What annealed.
    #[serde(flatten)]
    pub device: Device,
    /// What the reader of the result should know.
    pub warnings: Vec<String>,
    /// How to repeat it.
    pub settings: Settings,
    /// Why it ended.
    pub stop: Stop,
    /// The format and objective that were used.
    pub input: String,
    /// The objective at `assignment`, recomputed from the model.
    pub value: f64,
    /// Chains that ended at this value. Copies of one another, and a state pieced together, count as one.
    pub hits: u64,
    /// The bits in which the kernels summed local fields.
    pub bits: u32,
    /// From the model in memory to the result.
    pub search_seconds: f64,
    /// Of the annealing.
    pub updates_per_ns: f64,
    /// The variables' ids.
    pub variables: Vec<i64>,
    /// The best state seen, in that order.
    pub assignment: Vec<i8>,
}

impl Job {
    fn validate(&self, model: &Model, control: &Control) -> Result<Outputs> {
        self.run.validate()?;
        require!(
            self.plan.is_none() || self.run.time_limit.is_none(),
            "--plan repeats a search exactly, which --time-limit would not allow"
        );
        let is_sound = |round: &Round| round.chains > 0 && round.annealing.is_sound();
        require!(
            self.plan
                .iter()
                .all(|plan| !plan.is_empty() && plan.iter().all(is_sound)),
            "a plan needs rounds, each with chains and sweeps"
        );
        let files = Outputs::check([&self.output, &self.trace, &self.plot], &["csv", "npy"])?;
        control.keep_apart(&model.inputs(&self.run), &files.all())?;
        Ok(files)
    }
}

/// Runs a job and writes its files. An interrupted job delivers the best state so far.
pub fn run(model: &Model, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    engine.install(|| run_here(model, job, engine, control))
}

fn run_here(model: &Model, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    let (files, started) = (job.validate(model, control)?, Instant::now());
    let rule = job.rule.unwrap_or(Rule::Metropolis);
    let restrictions = model.restrictions.resolve(&model.ids)?;
    let (presolve, qubo) = Presolve::new(Qubo::of(model, &restrictions), &restrictions);
    let schedule = job
        .run
        .schedule
        .clone()
        .map_or_else(|| default_schedule(&qubo, &restrictions), Ok)?;
    let graph = Graph::new(&qubo, &restrictions, None);
    drop(qubo);
    let gpu = engine.gpu_for(graph.gains_from_gpu(job.run.chains));
    let origin = control.begin(
        &job.run,
        gpu.as_deref(),
        &("solve", model.identity(), rule, job.scan, &job.plan),
    )?;
    let simulator = Simulator::new(graph, engine, gpu, origin, rule, job.scan);

    // Taking clusters from the last round's chains, and the report, come after the annealing.
    let closing = 0.002
        + 5e-8 * simulator.graph.sweep_cost()
        + 2e-7 * model.ids.len() as f64
        + if files.plot.is_some() { 0.03 } else { 0.0 };
    let planner = Planner {
        simulator: &simulator,
        options: &job.run,
        schedule,
        deadline: job.run.deadline(control, closing),
    };
    let mut search = Search {
        model,
        restrictions: &restrictions,
        presolve: &presolve,
        simulator: &simulator,
        options: &job.run,
        control,
        incumbent: Incumbent::new(&simulator.graph),
        trace: Trace::new(files.trace.as_ref(), TRACE_HEADER)?,
        device: simulator.device(),
        swept: (0.0, 0.0),
        done: Vec::new(),
        is_proved: false,
    };
    let stop = take_rounds(&mut search, &planner, job.plan.as_deref())?;

    let assignment = search.assignment();
    let report = Report {
        device: search.device,
        warnings: job
            .run
            .overrun(control)
            .into_iter()
            .chain(
                simulator
                    .graph
                    .loses_weights
                    .then(|| LOST_WEIGHTS_WARNING.into()),
            )
            .collect(),
        settings: Settings {
            seed: origin.seed,
            first_chain: job.run.first_chain,
            maximize: model.maximize,
            rule,
            scan: job.scan,
            target: job.run.target,
            plan: search.done.into_iter().map(|done| done.round).collect(),
        },
        stop,
        input: model.description(),
        value: model.value(&assignment),
        hits: search.incumbent.hits.max(1),
        bits: simulator.graph.width as u32,
        search_seconds: started.elapsed().as_secs_f64(),
        updates_per_ns: search.swept.0 / (1e9 * search.swept.1),
        variables: model.ids.clone(),
        assignment,
    };
    write(&files, &report, search.trace)?;
    Ok(report)
}

fn take_rounds(search: &mut Search, planner: &Planner, plan: Option<&[Round]>) -> Result<Stop> {
    let next = |search: &Search| {
        let (round, fills) = match plan {
            Some(plan) => (plan.get(search.done.len())?.clone(), false),
            None => planner.next(&search.done, search.incumbent.hits)?,
        };
        Some(Underway::new(round, fills))
    };
    let mut resumed = search.restore()?;
    while let Some(underway) = resumed.take().or_else(|| next(search)) {
        let (fills, stop) = (underway.fills, search.anneal(underway, planner.deadline)?);
        if search.is_at_target() {
            return Ok(Stop::Target);
        }
        let is_last = fills || search.is_proved;
        let is_interrupted = search.control.is_interrupted();
        if stop == Stop::Done && !is_last && search.control.is_save_due() {
            search.save(None)?;
        }
        if is_interrupted || is_last {
            return Ok(if is_interrupted {
                Stop::Interrupted
            } else {
                Stop::Done
            });
        }
    }
    Ok(Stop::Done)
}

fn write(files: &Outputs, report: &Report, trace: Trace<6>) -> Result<()> {
    if let Some(file) = &files.output {
        file.write(|out| {
            if file.format == "npy" {
                return write_npy(out, &[report.assignment.len()], &report.assignment);
            }
            writeln!(out, "variable,value")?;
            report
                .variables
                .iter()
                .zip(&report.assignment)
                .try_for_each(|(id, value)| writeln!(out, "{id},{value}"))
        })?;
    }
    let panels = [(4, "best value"), (5, "mean value")]
        .map(|(column, name)| Panel::line("seconds", name, trace.line(column)))
        .into();
    trace.finish()?;
    files.plot.iter().try_for_each(|file| {
        Figure {
            title: report.input.clone(),
            size: (1000, 640),
            columns: 1,
            panels: Vec::clone(&panels),
        }
        .write(file)
    })
}
