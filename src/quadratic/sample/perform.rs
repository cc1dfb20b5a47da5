//! A whole job: a brief search, the trials, the samples, and log Z.

use super::collector::{Collector, SavedCollector, Spacing, TRACE_COLUMNS};
use super::diagnosis::{Diagnosis, SPACING_MARGIN, log_z_warning};
use super::options::Job;
use super::partition::{self, LogZ, Partition, Paths};
use super::results::Results;
use super::speed::{Speed, TimeBudget};
use super::trial::{BRIEF_TRIAL_WORK, Cut, Mixing, Trials, shortest_trial_seconds};
use super::walkers::Walkers;
use super::{format1, summary};
use crate::quadratic::kernel::{Graph, Simulator};
use crate::quadratic::qubo::Qubo;
use crate::quadratic::{Model, ModelSettings, solve};
use crate::run::{
    Cursor, Deadline, DeviceClass, Ending, Findings, Launch, MAX_SWEEPS, Plan, Session,
    SharedObserver, expect_fit,
};
use crate::stats::ErrorBars;
use crate::stats::MIN_TERMS;
use crate::{
    Error, Job as _, Ladder, NoEvent, Remedy, Report, Result, RunOptions, Schedule, Stop, Warning,
    WarningKind, memory,
};

/// The edges that the trials may read with no time limit: some tens of seconds on one core.
const TRIAL_WORK: f64 = 2e12;
/// A software adapter is given a hundredth of that.
const SOFTWARE_TRIAL_WORK: f64 = TRIAL_WORK * 0.01;
/// A trial that reads no more edges is well within every default bound, on every device.
const CHEAP_TRIAL_WORK: f64 = SOFTWARE_TRIAL_WORK.min(BRIEF_TRIAL_WORK) / 2.0;
/// The trials may read this many times as many edges as log Z.
const TRIAL_TO_LOG_Z_WORK: f64 = 5.0;

/// The trials may take this part of a time limit.
const TRIAL_TIME_SHARE: f64 = 0.4;
/// The samples may take this part of the time that is then left, and log Z has the rest.
const SAMPLING_TIME_SHARE: f64 = 0.9;
/// With no trial to go by, the burn-in takes this part of the time that is left.
const BLIND_BURN_IN_SHARE: f64 = 0.4;
/// Walkers are halved until starting them and measuring them once takes at most this part of it.
const FIRST_MEASUREMENT_SHARE: f64 = 0.25;
/// The seconds that it takes to make the report, and those that each variable adds.
const CLOSING_SECONDS: f64 = 0.01;
const CLOSING_SECONDS_PER_VARIABLE: f64 = 1e-6;

const DEFAULT_PLAIN_WALKERS: u32 = 128;
/// A real GPU needs this many to fill it.
const DEFAULT_PLAIN_WALKERS_ON_HARDWARE: u32 = 8192;
const DEFAULT_TEMPERED_WALKERS: u32 = 64;

/// The size of the brief search for a good state.
const SEARCH_CHAINS: u32 = 32;
const SEARCH_SWEEPS: u64 = 100;
/// With its preparation, and the piecing together of its chains, it takes as long as so many sweeps.
const SEARCH_COST_IN_SWEEPS: f64 = 300.0;

impl crate::Job for Job {
    const NAME: &'static str = "sample";

    type Model = Model;
    type ModelSettings = ModelSettings;
    type Results = Results;
    type Event<'a> = NoEvent;

    fn run_options(&self) -> Option<&RunOptions> {
        Some(&self.run)
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        Some(&mut self.run)
    }

    fn summary(report: &Report<Job>) -> String {
        summary::summary(report, |index| report.variables[index].to_string())
    }

    fn perform(
        &self,
        model: &Model,
        session: &Session,
        _observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        Sampling::new(self, model, session)?.run()
    }
}

/// What the phases of one job share.
struct Sampling<'a> {
    job: &'a Job,
    model: &'a Model,
    session: &'a Session<'a>,
    simulator: Simulator<'a>,
    launch: Launch,
    temperature: f64,
    /// Above this temperature the model is close to uniform.
    hottest: f64,
    /// A state of the whole model, with the held variables at their values.
    template: Vec<i8>,
    /// Only a timed job has one.
    budget: Option<TimeBudget<'a>>,
}

/// The best state that a brief search found.
struct BestState {
    /// Whether each of the graph's variables is on.
    variables: Vec<bool>,
    energy: f64,
    stop: Stop,
}

impl<'a> Sampling<'a> {
    fn new(job: &'a Job, model: &'a Model, session: &'a Session<'a>) -> Result<Self> {
        let temperature = job.validate()?;
        let variables = model.ids.len();
        if session.wants().states {
            memory::ensure_fits(u128::from(job.samples()) * variables as u128, "the samples")?;
        }
        let restrictions = model.resolve_restrictions()?;
        let qubo = Qubo::of(model, &restrictions);
        let graph = Graph::new(&qubo, &restrictions, Some(temperature));
        let hottest = melting_temperature(&qubo);
        drop(qubo);

        let engine = session.engine;
        let gpu = engine.gpu_for(graph.gains_from_gpu(job.run.chains));
        let launch = session.begin(&job.run, gpu.as_deref(), || format1::digest(job, model))?;
        let held_value = |held: &Option<bool>| model.domain.value(*held == Some(true));
        let closing_seconds = CLOSING_SECONDS + CLOSING_SECONDS_PER_VARIABLE * variables as f64;
        let simulator = Simulator::new(graph, engine, gpu, launch, job.rule(), job.scan)?;
        let budget = match session.deadline(&job.run, closing_seconds) {
            Some(deadline) => Some(TimeBudget {
                deadline,
                speed: Speed::measure(&simulator, temperature, session.control)?,
                control: session.control,
            }),
            None => None,
        };
        Ok(Self {
            job,
            model,
            session,
            simulator,
            launch,
            temperature,
            hottest,
            template: restrictions.held.iter().map(held_value).collect(),
            budget,
        })
    }

    fn run(&self) -> Result<Findings<Job>> {
        let saved = self.saved_state()?;
        let best = if self.has_use_for_search(saved.as_ref()) {
            Some(self.search_briefly()?)
        } else {
            None
        };
        let mut trials = self.trials(best.as_ref());
        let mut mixing = match &saved {
            Some(saved) => saved.mixing.clone(),
            None => trials.run(&self.job.ladder)?,
        };
        let was_interrupted = trials.cut == Some(Cut::Interrupted)
            || best
                .as_ref()
                .is_some_and(|best| best.stop == Stop::Interrupted);

        let walkers = self.walker_count(&mixing, saved.as_ref());
        if mixing.is_skipped && saved.is_none() {
            mixing.burn_in = self.blind_burn_in(walkers as usize * mixing.ladder.len());
        }
        let mut collector = self.collector(&mixing, walkers)?;
        collector.may_be_saved = !was_interrupted;
        let mut stop = self.draw(&mut collector, saved)?;
        if was_interrupted {
            stop = Stop::Interrupted;
        }

        let mut log_z = (!self.job.no_log_z).then_some(LogZ::UNKNOWN);
        if log_z.is_some() && stop == Stop::Done && self.has_time_for_path() {
            let mut partition = self.partition(&collector);
            if self.session.run(&mut partition, self.deadline())? == Ending::Interrupted {
                stop = Stop::Interrupted;
            }
            log_z = Some(partition.found);
        }
        self.findings(collector, log_z, best.as_ref(), stop)
    }

    fn deadline(&self) -> Option<Deadline> {
        self.budget.map(|budget| budget.deadline)
    }

    /// The best state serves only a trial, and the check of log Z after one that mixed.
    fn has_use_for_search(&self, saved: Option<&SavedCollector>) -> bool {
        if let Some(saved) = saved {
            return saved.mixing.is_reached;
        }
        let has_time = self.budget.is_none_or(|budget| {
            let search = SEARCH_COST_IN_SWEEPS * budget.speed.sweep_seconds(SEARCH_CHAINS as usize);
            budget.allows(search + shortest_trial_seconds(&[self.temperature], &budget.speed))
        });
        has_time && self.job.trial_sweeps != Some(0)
    }

    /// A deadline ends a path for log Z only after its first step.
    fn has_time_for_path(&self) -> bool {
        let chains = partition::CHAINS as usize;
        self.budget
            .is_none_or(|budget| budget.allows(budget.speed.first_step_seconds(chains)))
    }

    fn search_briefly(&self) -> Result<BestState> {
        let mut search = solve::Job::default();
        search.run.seed = Some(self.launch.seed);
        search.run.chains = Some(SEARCH_CHAINS);
        search.run.sweeps = Some(SEARCH_SWEEPS);
        let found = search.run(self.model, &self.session.nested_context())?;

        let model_indices = &self.simulator.graph.model_indices;
        let is_on = |&index: &u32| found.assignment[index as usize] == 1;
        Ok(BestState {
            variables: model_indices.iter().map(is_on).collect(),
            energy: self.model.signed(found.value),
            stop: found.stop,
        })
    }

    fn saved_state(&self) -> Result<Option<SavedCollector>> {
        let Some(state) = self.session.saved_state() else {
            return Ok(None);
        };
        let saved: SavedCollector = state.decode()?;
        expect_fit(saved.mixing.is_sound(self.temperature))?;
        Ok(Some(saved))
    }

    /// The edges that the trials may read, unless their sweeps are given.
    fn default_work(&self) -> f64 {
        match self.launch.device_class() {
            _ if self.budget.is_some() => f64::INFINITY,
            DeviceClass::Software => SOFTWARE_TRIAL_WORK,
            DeviceClass::Cpu | DeviceClass::Hardware => TRIAL_WORK,
        }
    }

    fn trials<'b>(&'b self, best: Option<&'b BestState>) -> Trials<'b> {
        let control = self.session.control;
        Trials {
            simulator: &self.simulator,
            session: self.session,
            temperature: self.temperature,
            hottest: self.hottest,
            best_state: best.map(|best| best.variables.as_slice()),
            budget: self.budget,
            deadline: control.share_of(self.deadline(), TRIAL_TIME_SHARE),
            work_left: match self.job.trial_sweeps {
                Some(_) => f64::INFINITY,
                None => self.default_work(),
            },
            max_sweeps: self.job.trial_sweeps,
            useful_sweeps: useful_trial_sweeps(self.job),
            given_run: self.job.trial_run,
            cut: None,
        }
    }

    fn default_walkers(&self, mixing: &Mixing) -> u32 {
        match self.launch.device_class() {
            _ if mixing.is_tempered() => DEFAULT_TEMPERED_WALKERS,
            DeviceClass::Hardware => DEFAULT_PLAIN_WALKERS_ON_HARDWARE,
            DeviceClass::Cpu | DeviceClass::Software => DEFAULT_PLAIN_WALKERS,
        }
    }

    /// The walkers that are given, or else as many of the default as there is time to measure.
    fn walker_count(&self, mixing: &Mixing, saved: Option<&SavedCollector>) -> u32 {
        if let Some(chains) = self.job.run.chains {
            return chains;
        }
        let mut count = self.default_walkers(mixing);
        if let Some(saved) = saved {
            return saved.walkers.unwrap_or(count).clamp(1, count);
        }
        let Some(budget) = self.budget else {
            return count;
        };
        let seconds = FIRST_MEASUREMENT_SHARE * budget.seconds_left();
        let rungs = mixing.ladder.len();
        while count as usize > MIN_TERMS {
            let needed = budget.speed.first_step_seconds(count as usize * rungs)
                + budget.speed.measurement_seconds(count as usize, rungs);
            // Fewer walkers need more measurements, which the given sweeps may not hold.
            let measurements = self.job.samples().div_ceil(u64::from(count / 2));
            if needed <= seconds || spacing(self.job, mixing, measurements).is_err() {
                break;
            }
            count /= 2;
        }
        count
    }

    /// The burn-in of so many chains in a job that had no time for a trial.
    fn blind_burn_in(&self, chains: usize) -> u64 {
        // Given sweeps are spread over the samples.
        let Some(budget) = self.budget.filter(|_| self.job.run.sweeps.is_none()) else {
            return 0;
        };
        let seconds = BLIND_BURN_IN_SHARE * budget.seconds_left();
        ((seconds / budget.speed.sweep_seconds(chains)) as u64).min(MAX_SWEEPS / 2)
    }

    /// The samples' share of the time, less what their last measurement takes.
    fn sampling_budget(&self, walkers: &Walkers) -> Option<TimeBudget<'a>> {
        let mut budget = self.budget?;
        let rungs = walkers.tempering.ladder.len();
        budget.deadline = budget
            .control
            .share_of(self.deadline(), SAMPLING_TIME_SHARE)?;
        budget.deadline.seconds -= budget.speed.measurement_seconds(walkers.count(), rungs);
        Some(budget)
    }

    fn collector<'b>(&'b self, mixing: &'b Mixing, count: u32) -> Result<Collector<'b>> {
        let run = &self.job.run;
        let wanted = self.job.samples();
        let spacing = spacing(self.job, mixing, wanted.div_ceil(count.into()))?;
        let walkers = Walkers::new(&self.simulator, &mixing.ladder, run.first_chain, count, 0)?;
        Ok(Collector {
            measurements: walkers.empty_measurements()?,
            budget: self.sampling_budget(&walkers),
            walkers,
            mixing,
            spacing,
            domain: self.model.domain,
            template: self.template.clone(),
            samples: self.session.wants().states.then(Vec::new),
            wanted,
            drawn: 0,
            rates: None,
            tracer: self.session.start_trace(&TRACE_COLUMNS)?,
            may_be_saved: true,
        })
    }

    /// Draws the samples that time allows, and at least one measurement's.
    fn draw(&self, collector: &mut Collector, saved: Option<SavedCollector>) -> Result<Stop> {
        let from = match saved {
            Some(saved) => collector.restore(saved)?,
            None => Cursor::default(),
        };
        if collector.is_complete() {
            return Ok(Stop::Done);
        }
        let plan = Plan {
            phase: "sampling",
            schedule: Schedule::constant(self.temperature)?,
            sweeps: Some(collector.sweeps()),
            deadline: collector.budget.map(|budget| budget.deadline),
            from,
        };
        let outcome = self.session.sweep(collector, &plan)?;
        if collector.drawn == 0 {
            collector.measure_early()?;
        }
        Ok(match outcome.stop {
            Stop::Interrupted => Stop::Interrupted,
            Stop::Done | Stop::Target => Stop::Done,
        })
    }

    fn partition<'b>(&'b self, collector: &'b Collector<'b>) -> Partition<'b> {
        let paths = match self.job.log_z_sweeps {
            Some(sweeps) => Paths::One(sweeps),
            None => Paths::Lengthening {
                work_left: self.default_work() / TRIAL_TO_LOG_Z_WORK,
            },
        };
        let simulator = &self.simulator;
        Partition::new(simulator, collector, self.temperature, self.hottest, paths)
    }

    fn findings(
        &self,
        collector: Collector,
        path: Option<LogZ>,
        best: Option<&BestState>,
        stop: Stop,
    ) -> Result<Findings<Job>> {
        let graph = &self.simulator.graph;
        let diagnosis = Diagnosis {
            mixing: collector.mixing,
            spacing: collector.spacing,
            rounding: graph.rounding_warning(),
            trial_bound: trial_bound(self.job, collector.mixing),
        };
        let floor = best.map_or(f64::NEG_INFINITY, |best| -best.energy / self.temperature);
        let log_z = path.map(|path| diagnosis.judge_log_z(path.estimate, floor));

        let mut warnings = diagnosis.warnings();
        if !collector.is_complete() {
            let text = "the run ended before all samples were drawn";
            warnings.push(Warning::new(WarningKind::Incomplete, text));
        }
        warnings.extend(log_z_warning(log_z));

        let error_bars = ErrorBars::only_if(diagnosis.is_at_equilibrium());
        Ok(Findings {
            device: collector.walkers.replicas.device.clone(),
            stop,
            warnings,
            settings: self.settings(&collector, path),
            model_settings: self.model.settings(),
            results: Results {
                input: self.model.description(),
                bits: graph.width as u32,
                energy: collector.energy().with_error_bars(error_bars),
                log_z,
                tempering: collector.tempering_rates(),
                variables: self.model.ids().to_vec(),
                marginals: collector.marginals(error_bars),
                states: collector.into_states()?,
            },
        })
    }

    /// The job that repeats this run: its last trial, its samples, and its last path for log Z.
    fn settings(&self, collector: &Collector, path: Option<LogZ>) -> Job {
        let job = self.job;
        let mixing = collector.mixing;
        // A trial that ends by itself is left unbounded, so that the settings suit other seeds too.
        let ends_by_itself =
            mixing.is_reached && mixing.cost(&collector.walkers) <= CHEAP_TRIAL_WORK;
        Job {
            run: RunOptions {
                chains: Some(collector.walkers.count() as u32),
                sweeps: None,
                ..job.run.resolved(self.launch.seed)
            },
            temperature: Some(self.temperature),
            schedule: None,
            samples: Some(collector.drawn),
            burn_in: Some(collector.spacing.burn_in),
            thin: Some(collector.spacing.thin),
            ladder: Ladder::above(mixing.ladder[1..].into()),
            rule: Some(job.rule()),
            scan: job.scan,
            no_log_z: job.no_log_z,
            log_z_sweeps: path.map(|path| path.sweeps),
            trial_sweeps: (!ends_by_itself).then_some(mixing.trial_sweeps()),
            trial_run: Some(job.trial_run.unwrap_or(mixing.default_run(&job.ladder))),
        }
    }
}

/// The burn-in and thinning of a run with so many measurements: those that are given, or that fit
/// the given sweeps, or that the trial advises.
fn spacing(job: &Job, mixing: &Mixing, measurements: u64) -> Result<Spacing> {
    let spacing = match job.run.sweeps {
        None => Spacing {
            burn_in: job.burn_in.unwrap_or(mixing.burn_in),
            thin: job.thin.unwrap_or(mixing.thin),
        },
        Some(sweeps) => {
            let burn_in = job.burn_in.unwrap_or(mixing.burn_in.min(sweeps / 2));
            let thin = sweeps.saturating_sub(burn_in) / measurements;
            Spacing { burn_in, thin }
        }
    };
    if spacing.thin == 0 {
        let reason = format!(
            "too few are left after the burn-in for {measurements} samples from each chain"
        );
        return Err(Error::unusable("sweeps", reason));
    }
    if spacing.sweeps_for(measurements) > MAX_SWEEPS {
        let error = Error::unusable("samples", "they would take more than 2^53 sweeps");
        return Err(error
            .with_remedy(Remedy::Change("burn_in"))
            .with_remedy(Remedy::Change("thin")));
    }
    Ok(spacing)
}

/// If the job fixes when its first sample is taken, the longest trial whose verdict could give the
/// averages errors. A bound that the job gives takes its place.
fn useful_trial_sweeps(job: &Job) -> Option<u64> {
    if job.trial_sweeps.is_some() {
        return None;
    }
    let first_sample = match job.run.sweeps {
        Some(sweeps) => sweeps,
        None => job.burn_in?.saturating_add(job.thin?),
    };
    Some(first_sample.saturating_mul(SPACING_MARGIN))
}

/// The option that bounded the trial, or would give it longer.
fn trial_bound(job: &Job, mixing: &Mixing) -> &'static str {
    let made = mixing.trial_sweeps();
    // A further round would have doubled the trial's length.
    let had_no_more_use = useful_trial_sweeps(job).is_some_and(|useful| 2 * made > useful);
    if job.trial_sweeps == Some(made) {
        "trial_sweeps"
    } else if !had_no_more_use {
        "time_limit"
    } else if job.run.sweeps.is_some() {
        "sweeps"
    } else {
        "burn_in"
    }
}

/// A temperature at which no variable is held by its neighbours or its bias.
fn melting_temperature(qubo: &Qubo) -> f64 {
    let mut strongest: f64 = 0.0;
    for variable in qubo.free_variables() {
        let entries = qubo.row(variable).iter();
        let couplings: f64 = entries.map(|entry| entry.weight.abs()).sum();
        let pull = qubo.linear[variable].abs().max(couplings / 2.0);
        strongest = strongest.max(pull);
    }
    strongest
}
