//! A whole tour job: from an instance to a report and its files.

use super::anneal::{Environment, MAX_CHAIN_NODES};
use super::construction::exhaustive;
use super::construction::greedy::greedy_tour;
use super::instance::{Ends, Id, Instance};
use super::planner::Planner;
use super::progress::{Deadlines, Stage, Underway};
use super::record::{Record, TRACE_HEADER};
use super::reduction::Reduction;
use super::search::Search;
use super::step::Step;
use super::write::{Route, TOUR_FORMATS};
use crate::error::require;
use crate::files::output::{Outputs, Trace};
use crate::random::{self, Purpose};
use crate::run::Origin;
use crate::text::excerpt;
use crate::{Control, Device, Engine, Error, Result, RunOptions, Schedule, Stop, memory};
use serde::Serialize;
use std::path::PathBuf;

/// Memory for each city, of the search on a large instance at its peak.
const BYTES_PER_CITY: u128 = 400;

/// What to look for, and which files to write.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Seed, time limit and target. Chains, sweeps and schedule follow from the instance if left out.
    pub run: RunOptions,
    /// Anneal, and merge nothing.
    pub no_merge: bool,
    /// Find a path that does not return to its start.
    pub open: bool,
    /// The first city.
    pub from: Option<Id>,
    /// The last city, which makes the path open unless it is also the first.
    pub to: Option<Id>,
    /// A file with a tour to start from. The result is never longer.
    pub start: Option<PathBuf>,
    /// A file with a tour to measure, in place of a search.
    pub evaluate: Option<PathBuf>,
    /// The steps to take, as an earlier report's [`Settings::plan`] gives them.
    pub plan: Option<Vec<Step>>,
    /// The tour as .tour, .csv or .geojson.
    pub output: Option<PathBuf>,
    /// A .csv of the best and mean length over time.
    pub trace: Option<PathBuf>,
    /// An .svg or .png of the tour.
    pub plot: Option<PathBuf>,
}

/// Every setting that bears on the result. Run with no time limit, they give the same tour.
#[derive(Clone, Debug, Serialize)]
#[expect(
    missing_docs,
    reason = "each is the resolved value of the option of the same name"
)]
pub struct Settings {
    pub seed: u64,
    pub first_chain: u32,
    pub no_merge: bool,
    pub open: bool,
    pub from: Option<Id>,
    pub to: Option<Id>,
    pub start: Option<PathBuf>,
    pub target: Option<f64>,
    /// These three are given where nothing was merged, and repeat the search without the plan.
    pub chains: Option<u32>,
    pub sweeps: Option<u64>,
    pub schedule: Option<Schedule>,
    /// The steps as they were really run.
    pub plan: Vec<Step>,
}

/// What a job found.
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
    /// The instance's name.
    pub name: String,
    /// How the input was understood.
    pub input: String,
    /// Recomputed from the tour, by the instance's own rule.
    pub length: f64,
    /// Proposals that the chains consumed, per second of annealing. Speculation does not count.
    pub proposals_per_second: f64,
    /// The cities' ids in visiting order.
    pub tour: Vec<Id>,
    /// The cities' indices in visiting order.
    #[serde(skip)]
    pub order: Vec<usize>,
}

/// What the search leaves for the report.
struct Found {
    order: Vec<usize>,
    plan: Vec<Step>,
    device: Device,
    stop: Stop,
    proposals_per_second: f64,
}

impl Job {
    fn validate(&self, instance: &Instance, control: &Control) -> Result<Outputs> {
        self.run.validate()?;
        let RunOptions {
            chains,
            sweeps,
            ref schedule,
            time_limit,
            ..
        } = self.run;
        require!(
            self.plan.is_none() || time_limit.is_none(),
            "--plan repeats a search exactly, which --time-limit would not allow"
        );
        require!(
            self.evaluate.is_none()
                || (self.start.is_none()
                    && self.trace.is_none()
                    && chains.is_none()
                    && sweeps.is_none()),
            "--evaluate searches nothing: leave out --start, --trace, --chains and --sweeps"
        );
        let inputs = [&instance.path, &self.start, &self.evaluate].map(Option::as_deref);
        let inputs = [
            inputs.as_slice(),
            &[schedule.as_ref().and_then(Schedule::path)],
        ]
        .concat();
        let files = Outputs::check([&self.output, &self.trace, &self.plot], TOUR_FORMATS)?;
        control.keep_apart(&inputs, &files.all())?;
        instance.check_outputs(files.output.as_ref(), files.plot.as_ref())?;
        Ok(files)
    }

    fn ends(&self, instance: &Instance) -> Result<Ends> {
        let city = |id: &Id| {
            // TSPLIB files may pad their numbers with zeros.
            let as_number = id.to_string().parse().ok().map(Id::Number);
            let find = |id: &Id| instance.ids.iter().position(|other| other == id);
            let unknown =
                || Error::Invalid(format!("there is no city {}", excerpt(&id.to_string())));
            find(id)
                .or_else(|| find(as_number.as_ref()?))
                .ok_or_else(unknown)
        };
        let (from, to) = (
            self.from.as_ref().map(city).transpose()?,
            self.to.as_ref().map(city).transpose()?,
        );
        let returns = from.is_some() && from == to;
        require!(
            !(returns && self.open && instance.cities() > 1),
            "an open path cannot end where it starts"
        );
        Ok(Ends {
            open: self.open || (to.is_some() && !returns),
            from,
            to,
        })
    }

    /// Whether the annealing is long and wide enough to repay opening a GPU. Where tours are
    /// merged, the host's share of the work leaves it little to gain.
    fn gains_from_gpu(&self, nodes: usize) -> bool {
        let width = if nodes > MAX_CHAIN_NODES {
            nodes / 1024
        } else {
            self.run.chains.map_or(usize::MAX, |chains| chains as usize)
        };
        let proposals = self.run.sweeps.map_or(f64::INFINITY, |sweeps| {
            sweeps as f64 * nodes as f64 * f64::from(self.run.chains.unwrap_or(4096))
        });
        let is_long = proposals >= 1e9
            && nodes >= 100
            && self.run.time_limit.is_none_or(|seconds| seconds >= 2.0);
        width >= 256 && is_long && (self.no_merge || self.run.chains.is_some())
    }

    /// The time that the report and files will take, which a time limit must leave room for.
    fn closing_seconds(&self, cities: usize) -> f64 {
        let per_city = 4e-7
            + if self.output.is_some() { 5e-7 } else { 0.0 }
            + if self.plot.is_some() { 1e-6 } else { 0.0 };
        0.002 + per_city * cities as f64 + if self.plot.is_some() { 0.1 } else { 0.0 }
    }
}

/// Runs a job and writes its files. An interrupted job delivers the best tour so far.
pub fn run(instance: &Instance, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    engine.install(|| run_here(instance, job, engine, control))
}

fn run_here(instance: &Instance, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    let (files, ends) = (job.validate(instance, control)?, job.ends(instance)?);
    let start = job
        .start
        .as_deref()
        .map(|path| instance.read_tour(path))
        .transpose()?;
    let gpu = engine.gpu_for(job.evaluate.is_none() && job.gains_from_gpu(instance.cities()));
    let settings = (job.no_merge, ends.open, ends.from, ends.to, &job.plan);
    let origin = control.begin(
        &job.run,
        gpu.as_deref(),
        &(
            "tsp",
            &instance.distances,
            &instance.fixed,
            &start,
            settings,
        ),
    )?;
    let mut warnings = instance.warnings.clone();
    let Found {
        order,
        plan,
        device,
        stop,
        proposals_per_second,
    } = match &job.evaluate {
        Some(path) => {
            let order = instance.read_tour(path)?;
            warnings.extend(
                (!instance.obeys(&order, ends))
                    .then(|| "this tour lacks a fixed edge or end".into()),
            );
            Found {
                order,
                plan: Vec::new(),
                device: engine.cpu(),
                stop: Stop::Done,
                proposals_per_second: 0.0,
            }
        }
        None => {
            require!(
                start
                    .as_ref()
                    .is_none_or(|start| instance.obeys(start, ends)),
                "the tour of --start lacks a fixed edge or end"
            );
            memory::reserve(BYTES_PER_CITY * instance.cities() as u128, "the search")?;
            let reduction = Reduction::new(instance, ends)?;
            warnings.extend(reduction.ignores_rounding.then(|| ROUNDING_WARNING.into()));
            if job.run.chains.is_some() && reduction.problem.nodes > MAX_CHAIN_NODES {
                warnings.push(format!(
                    "--chains has no effect beyond {MAX_CHAIN_NODES} cities, where one tour is annealed in pieces"
                ));
            }
            let environment = Environment {
                engine,
                gpu,
                seed: origin.seed,
            };
            let trace = Trace::new(files.trace.as_ref(), TRACE_HEADER)?;
            let nodes = start.as_ref().map(|start| reduction.nodes(start));
            let found = search(
                (instance, &reduction),
                job,
                (&environment, origin, control),
                nodes,
                trace,
            )?;
            // The search rounds costs and joins twins, either of which can hide a start's last digit.
            let is_shorter = |start: &Vec<usize>| {
                instance.length(start, ends.open) < instance.length(&found.order, ends.open)
            };
            let begins_right = |start: &Vec<usize>| ends.from.is_none_or(|from| start[0] == from);
            Found {
                order: start
                    .filter(is_shorter)
                    .filter(begins_right)
                    .unwrap_or(found.order),
                ..found
            }
        }
    };

    let route = Route {
        instance,
        order: &order,
        open: ends.open,
        length: instance.length(&order, ends.open),
    };
    files.output.iter().try_for_each(|file| route.write(file))?;
    files.plot.iter().try_for_each(|file| route.draw(file))?;
    warnings.extend(job.run.overrun(control));
    Ok(Report {
        device,
        warnings,
        settings: Settings::new(job, origin.seed, ends.open, plan),
        stop,
        name: instance.name.clone(),
        input: instance.description.clone(),
        length: route.length,
        proposals_per_second,
        tour: order
            .iter()
            .map(|&city| instance.ids[city].clone())
            .collect(),
        order,
    })
}

const ROUNDING_WARNING: &str = "the file's rule rounds distances to whole numbers, which is too coarse for its coordinates: \
    the tour is short by true distances, but its length means little; a plain table of x and y is not rounded";

fn search(
    (instance, reduction): (&Instance, &Reduction),
    job: &Job,
    (environment, origin, control): (&Environment, Origin, &Control),
    start: Option<Vec<u32>>,
    trace: Trace<7>,
) -> Result<Found> {
    let problem = &reduction.problem;
    let greedy = || {
        greedy_tour(
            problem,
            0.0,
            &mut random::host_rng(random::key(0, 0), [0; 3], Purpose::TourStart),
        )
    };
    let is_tiny = problem.nodes <= exhaustive::MAX_NODES;
    let first = start.clone().unwrap_or_else(greedy);
    let first = if is_tiny {
        exhaustive::shortest_tour(problem, first)
    } else {
        first
    };
    let record = Record::new(
        (instance, reduction),
        control,
        job.run.target,
        trace,
        &first,
    );
    let first_chain = job.run.first_chain;
    let mut search = Search {
        problem,
        environment,
        control,
        record,
        first_chain,
        start,
        space: Default::default(),
        device: None,
    };

    let deadline = job
        .run
        .deadline(control, job.closing_seconds(instance.cities()));
    let planner = Planner {
        problem,
        options: &job.run,
        merge: !job.no_merge,
        origin,
        deadline,
    };
    job.plan
        .iter()
        .flatten()
        .try_for_each(|step| step.validate(problem))?;
    if let Some((underway, stage)) = search.record.restore()? {
        search.take(underway, stage)?;
    }
    // A step that an interruption may have cut short is not saved as done.
    while !is_tiny && search.stop() == Stop::Done && search.goes_on(Stage::default)? {
        let Record { ref done, cost, .. } = search.record;
        let next = match &job.plan {
            Some(plan) => plan
                .get(done.len())
                .map(|step| (step.clone(), Deadlines::default())),
            None => planner.next(done, cost)?,
        };
        let Some((step, deadlines)) = next else { break };
        search.take(
            Underway {
                step,
                deadlines,
                started: control.seconds(),
                cost_before: cost,
            },
            Stage::Start,
        )?;
    }

    let (stop, (proposals, seconds)) = (search.stop(), search.record.annealed);
    search.record.trace.finish()?;
    Ok(Found {
        order: reduction.cities(&search.record.order),
        plan: search
            .record
            .done
            .into_iter()
            .map(|done| done.step)
            .collect(),
        device: search.device.unwrap_or_else(|| environment.device()),
        stop,
        proposals_per_second: if seconds > 0.0 {
            proposals / seconds
        } else {
            0.0
        },
    })
}

impl Settings {
    fn new(job: &Job, seed: u64, open: bool, plan: Vec<Step>) -> Self {
        let (chains, annealing) = match plan.as_slice() {
            _ if !job.no_merge => (None, None),
            [
                Step::Round {
                    chains, annealing, ..
                },
            ] => (Some(*chains), Some(annealing)),
            [Step::Pieces { annealing, .. }] => (None, Some(annealing)),
            _ => (None, None),
        };
        Self {
            seed,
            first_chain: job.run.first_chain,
            no_merge: job.no_merge,
            open,
            from: job.from.clone(),
            to: job.to.clone(),
            start: job.start.clone(),
            target: job.run.target,
            chains,
            sweeps: annealing.map(|annealing| annealing.sweeps),
            schedule: annealing.map(|annealing| annealing.schedule.clone()),
            plan,
        }
    }
}
