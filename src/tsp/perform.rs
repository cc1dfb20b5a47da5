//! A whole tour job: from an instance, through the search, to the results.

use super::anneal::{Environment, MAX_CHAIN_NODES};
use super::format1;
use super::instance::{Ends, Instance};
use super::options::Job;
use super::reduction::Reduction;
use super::results::Results;
use super::search::state::SavedSearch;
use super::search::{Found, Search, Setup, TRACE_COLUMNS};
use super::summary::summary;
use crate::run::{DeviceClass, Findings, Session, SharedObserver};
use crate::{
    Error, NoEvent, Remedy, Report, Result, RunOptions, Stop, Warning, WarningKind, memory,
};

/// Memory for each city, of the search on a large instance at its peak.
const BYTES_PER_CITY: u128 = 400;
/// The time that the report takes, for any instance and for each city.
const CLOSING_SECONDS: f64 = 0.002;
const CLOSING_SECONDS_PER_CITY: f64 = 4e-7;

/// Annealing repays the opening of a GPU from these sizes on.
const GPU_MIN_CHAINS: usize = 256;
const GPU_MIN_CITIES: usize = 100;
const GPU_MIN_PROPOSALS: f64 = 1e9;
const GPU_MIN_SECONDS: f64 = 2.0;
/// By default a GPU anneals this many whole tours, or else pieces of this many cities.
const GPU_CHAINS: u32 = 4096;
const GPU_PIECE_CITIES: usize = 1024;

impl crate::Job for Job {
    const NAME: &'static str = "tsp";

    type Model = Instance;
    type ModelSettings = ();
    type Results = Results;
    type Event<'a> = NoEvent;

    fn run_options(&self) -> Option<&RunOptions> {
        Some(&self.run)
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        Some(&mut self.run)
    }

    fn summary(report: &Report<Self>) -> String {
        summary(report)
    }

    fn perform(
        &self,
        instance: &Instance,
        session: &Session,
        _observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        self.validate()?;
        let ends = self.ends(instance)?;
        let start = self.start_order(instance)?;
        let evaluated = self.evaluated_order(instance)?;

        let gains = evaluated.is_none() && gains_from_gpu(self, instance.cities());
        let gpu = session.engine.gpu_for(gains);
        let launch = session.begin(&self.run, gpu.as_deref(), || {
            format1::digest(self, instance, ends, start.as_deref())
        })?;
        let mut run = Run {
            job: self,
            instance,
            ends,
            session,
            environment: Environment {
                engine: session.engine,
                gpu,
                seed: launch.seed,
            },
            warnings: instance.warnings.clone(),
        };
        let found = match evaluated {
            Some(order) => run.evaluate(order)?,
            None => run.search(start, launch.device_class())?,
        };
        Ok(run.findings(found))
    }
}

/// One run of a job on an instance.
struct Run<'a> {
    job: &'a Job,
    instance: &'a Instance,
    ends: Ends,
    session: &'a Session<'a>,
    environment: Environment<'a>,
    warnings: Vec<Warning>,
}

impl Run<'_> {
    fn evaluate(&mut self, order: Vec<usize>) -> Result<Found> {
        self.session.start_trace(&TRACE_COLUMNS)?;
        if !self.instance.obeys(&order, self.ends) {
            let text = "this tour lacks a fixed edge or end";
            self.warnings.push(Warning::new(WarningKind::Input, text));
        }
        Ok(Found {
            order,
            steps: Vec::new(),
            device: self.session.engine.cpu(),
            stop: Stop::Done,
            proposals_per_second: 0.0,
        })
    }

    fn search(&mut self, start: Option<Vec<usize>>, device_class: DeviceClass) -> Result<Found> {
        if let Some(start) = &start
            && !self.instance.obeys(start, self.ends)
        {
            let reason = "this tour lacks a fixed edge or end";
            return Err(Error::unusable("start", reason));
        }
        let cities = self.instance.cities();
        memory::ensure_fits(BYTES_PER_CITY * cities as u128, "the search")?;
        let reduction = Reduction::new(self.instance, self.ends, self.session.control)?;
        self.warn_of(&reduction);

        let closing_seconds = CLOSING_SECONDS + CLOSING_SECONDS_PER_CITY * cities as f64;
        let search = Search::new(Setup {
            job: self.job,
            instance: self.instance,
            reduction: &reduction,
            start: start.as_deref(),
            session: self.session,
            environment: &self.environment,
            device_class,
            deadline: self.session.deadline(&self.job.run, closing_seconds),
            saved: self.saved_search()?,
        })?;
        let mut found = search.run()?;
        if let Some(start) = start
            && self.is_better(&start, &found.order)
        {
            found.order = start;
        }
        Ok(found)
    }

    fn warn_of(&mut self, reduction: &Reduction) {
        if reduction.ignores_rounding {
            let text = "the file's rule rounds distances to whole numbers, which is too coarse for its \
                coordinates: the tour is short by true distances, but its length means little; a plain \
                table of x and y is not rounded";
            self.warnings
                .push(Warning::new(WarningKind::Rounding, text));
        }
        if self.job.run.chains.is_some() && reduction.problem.nodes > MAX_CHAIN_NODES {
            let text = format!(
                "the number of chains has no effect beyond {MAX_CHAIN_NODES} cities, where one tour is \
                annealed in pieces"
            );
            let warning = Warning::new(WarningKind::NoEffect, text);
            self.warnings
                .push(warning.with_remedy(Remedy::Omit("chains")));
        }
    }

    fn saved_search(&self) -> Result<Option<SavedSearch>> {
        let Some(saved) = self.session.saved_state() else {
            return Ok(None);
        };
        let search = if saved.format() == 1 {
            format1::decode(saved, self.job, self.session.control.seconds())?
        } else {
            saved.decode()?
        };
        Ok(Some(search))
    }

    /// Whether the user's start is to be kept. The search rounds costs and joins duplicates, either
    /// of which can hide a start's last digit.
    fn is_better(&self, start: &[usize], found: &[usize]) -> bool {
        let begins_right = self.ends.from.is_none_or(|from| start[0] == from);
        begins_right && self.length(start) < self.length(found)
    }

    fn length(&self, order: &[usize]) -> f64 {
        self.instance.length(order, self.ends.open)
    }

    fn findings(self, found: Found) -> Findings<Job> {
        let results = Results {
            name: self.instance.name.clone(),
            input: self.instance.description.clone(),
            length: self.length(&found.order),
            proposals_per_second: found.proposals_per_second,
            tour: self.instance.ids_along(&found.order),
            order: found.order,
        };
        let seed = self.environment.seed;
        Findings {
            device: found.device,
            stop: found.stop,
            warnings: self.warnings,
            settings: self.job.resolved(seed, self.ends, found.steps),
            model_settings: (),
            results,
        }
    }
}

/// Whether the annealing is long and wide enough to repay opening a GPU.
fn gains_from_gpu(job: &Job, cities: usize) -> bool {
    let run = &job.run;
    let is_wide = if cities > MAX_CHAIN_NODES {
        cities / GPU_PIECE_CITIES >= GPU_MIN_CHAINS
    } else {
        run.chains.unwrap_or(GPU_CHAINS) as usize >= GPU_MIN_CHAINS
    };
    let chains = f64::from(run.chains.unwrap_or(GPU_CHAINS));
    let proposals = |sweeps: u64| sweeps as f64 * cities as f64 * chains;
    let is_long = cities >= GPU_MIN_CITIES
        && run
            .sweeps
            .is_none_or(|sweeps| proposals(sweeps) >= GPU_MIN_PROPOSALS)
        && run
            .time_limit
            .is_none_or(|seconds| seconds >= GPU_MIN_SECONDS);
    // In the default search, the host's merging leaves a GPU little to gain.
    let is_mostly_annealing = job.no_merge || run.chains.is_some();
    is_wide && is_long && is_mostly_annealing
}
