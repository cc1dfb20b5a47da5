//! One run of a lattice job: its plan, its chains, their sweeps, and what those come to.

use crate::lattice::averages::{Summary, Temperature};
use crate::lattice::ensemble::Ensemble;
use crate::lattice::ensemble::burn_in::BurnIn;
use crate::lattice::ensemble::footprint::Footprint;
use crate::lattice::job::advice::Run;
use crate::lattice::job::format1;
use crate::lattice::job::options::Job;
use crate::lattice::job::part::Part;
use crate::lattice::job::results::{Event, Results};
use crate::lattice::job::sampler::{BURN_IN_SHARE, Sampler};
use crate::lattice::job::summary::summary;
use crate::lattice::model::Model;
use crate::lattice::state::measurement::lowest;
use crate::lattice::state::{gains_from_gpu, state_hash};
use crate::run::{Cursor, Findings, Flow, Outcome, Plan, Session, SharedObserver};
use crate::stats::ErrorBars;
use crate::{Ladder, Report, Result, RunOptions, Stop, Wants, memory};

/// About the seconds that unpacking the last state takes, for each spin and each result made of it.
pub(crate) const UNPACKING_SECONDS: f64 = 1e-9;
/// A timed run is taken to do this many seconds of one core's work in each second.
const ASSUMED_CORES: f64 = 3.0;
/// A GPU is taken to sweep as fast as this many cores.
const CORES_PER_GPU: f64 = 50.0;
/// More spins than this, at a byte each, are not kept in the results.
const MAX_KEPT_SPINS: f64 = (1u64 << 30) as f64;

/// The length of a run, and the work in it.
struct Sizing {
    plan: Plan,
    /// The chains at all temperatures of the ladder.
    all_chains: usize,
    /// About what one sweep of them all takes one core.
    sweep_seconds: f64,
    /// About what the whole run would take one core.
    core_seconds: f64,
}

impl crate::Job for Job {
    const NAME: &'static str = "lattice";

    type Model = Model;
    type ModelSettings = Model;
    type Results = Results;
    type Event<'a> = Event<'a>;

    fn run_options(&self) -> Option<&RunOptions> {
        Some(&self.run)
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        Some(&mut self.run)
    }

    fn summary(report: &Report<Self>) -> String {
        summary(report)
    }

    fn resolved_model(seeded: &Model) -> Option<Model> {
        Some(seeded.without_names())
    }

    fn perform(
        &self,
        model: &Model,
        session: &Session,
        observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        self.validate(model)?;
        let chains = self.run.chain_range(self.chain_count(model))?;
        let Sizing {
            mut plan,
            all_chains,
            sweep_seconds,
            core_seconds,
        } = size_up(self, model)?;
        let engine = session.engine;
        let gpu = engine.gpu_for(gains_from_gpu(model, all_chains, core_seconds));
        let gpu = gpu.as_ref();
        let footprint = Footprint {
            model,
            rule: self.rule(),
            chains: chains.clone(),
            rungs: 1 + self.hotter_rungs().len(),
            measurements: plan.sweeps,
            is_on_host: gpu.is_none(),
        };
        check_memory(&footprint, session.wants())?;
        let launch = session.begin(&self.run, gpu.map(AsRef::as_ref), || {
            format1::digest(self, model)
        })?;
        let cores = match gpu {
            Some(_) => CORES_PER_GPU,
            None => engine.threads() as f64,
        };
        observer.observe(planned(self, plan.sweeps, sweep_seconds / cores))?;
        let spins = model.size.spins() as f64 * all_chains as f64;
        plan.deadline = session.deadline(&self.run, closing_seconds(spins, session.wants()));

        let seed = launch.seed;
        let model = model.seeded(seed);
        let first_temperature = plan.schedule.first_temperature();
        let ladder = [&[first_temperature], self.hotter_rungs()].concat();
        let mut ensemble = Ensemble::new(&model, self.rule(), chains, &ladder, seed, engine, gpu)?;
        ensemble.burn_in = first_burn_in(self, &plan);
        ensemble.measure_every = self.measure_every.unwrap_or(ensemble.measure_every);
        let mut sampler =
            Sampler::new(ensemble, first_temperature, self.target, session, observer)?;
        if let Some(saved) = session.saved_state() {
            plan.from = sampler.restore(saved)?;
        } else {
            sampler.ensemble.restart(&self.start, &ladder)?;
            observer.observe(Event::Started(sampler.ensemble.coldest()))?;
        }

        let mut outcome = session.sweep(&mut sampler, &plan)?;
        make_repeatable(&mut sampler, &mut outcome)?;
        observer.observe(Event::Finished(sampler.ensemble.coldest()))?;
        conclude(self, sampler, outcome, session.wants())
    }
}

fn size_up(job: &Job, model: &Model) -> Result<Sizing> {
    let all_chains = job.chain_count(model) as usize * (1 + job.hotter_rungs().len());
    let spins = model.size.spins() as f64 * all_chains as f64;
    let sweep_seconds = spins * model.update_seconds(job.rule());
    let schedule = job.resolve_schedule(model)?;
    let sweeps = job.resolve_sweeps(model, sweep_seconds)?;

    let mut core_seconds = sweeps.map_or(f64::INFINITY, |sweeps| sweeps as f64 * sweep_seconds);
    if let Some(limit) = job.run.time_limit {
        core_seconds = core_seconds.min(ASSUMED_CORES * limit);
    }
    let plan = Plan {
        phase: "sweeping",
        schedule,
        sweeps,
        // The deadline depends on what the observer makes of the plan.
        deadline: None,
        from: Cursor::default(),
    };
    Ok(Sizing {
        plan,
        all_chains,
        sweep_seconds,
        core_seconds,
    })
}

fn check_memory(footprint: &Footprint, wants: Wants) -> Result<()> {
    let mut bytes = footprint.bytes();
    if wants.part {
        bytes += footprint.part_bytes();
    }
    memory::ensure_fits(bytes, "the lattice")
}

/// The event that announces a run, whose sweeps are expected to take `sweep_seconds` of wall time each.
fn planned(job: &Job, sweeps: Option<u64>, sweep_seconds: f64) -> Event<'static> {
    let limit = job.run.time_limit.unwrap_or(f64::INFINITY);
    let sweeps_that_fit = (limit / sweep_seconds).ceil() as u64;
    Event::Planned {
        sweeps,
        expected_sweeps: sweeps_that_fit.min(sweeps.unwrap_or(u64::MAX)),
        sweep_seconds,
    }
}

/// The time for the results that are made of the last state, which a time limit must leave.
fn closing_seconds(spins: f64, wants: Wants) -> f64 {
    let results = [wants.state_hash, wants.states, wants.correlations];
    let passes = results.into_iter().filter(|&is_wanted| is_wanted).count();
    UNPACKING_SECONDS * spins * passes as f64
}

/// The burn-in with which a run begins.
fn first_burn_in(job: &Job, plan: &Plan) -> BurnIn {
    if let Some(sweeps) = job.burn_in {
        return BurnIn::Sweeps(sweeps);
    }
    if plan.schedule.as_constant().is_none() {
        return BurnIn::All;
    }
    match (plan.sweeps, plan.deadline) {
        (Some(sweeps), None) => BurnIn::Sweeps((sweeps as f64 * BURN_IN_SHARE) as u64),
        _ => BurnIn::Undecided,
    }
}

/// Lengthens by one sweep a run on a ladder that its time limit has cut off within the burn-in.
///
/// Such a run would report its last state, which follows an exchange. But settings must leave a
/// sweep after the burn-in, and a repeated run would measure that sweep before the exchange.
fn make_repeatable(sampler: &mut Sampler, outcome: &mut Outcome) -> Result<()> {
    let ensemble = &mut sampler.ensemble;
    let ends_in_burn_in = !ensemble.burn_in.is_over(outcome.sweeps);
    if ensemble.tempering.is_none() || !ends_in_burn_in || outcome.stop == Stop::Interrupted {
        return Ok(());
    }
    ensemble.burn_in = BurnIn::Sweeps(outcome.done);
    outcome.sweeps += 1;
    // A repeated run stops at the same target, and never makes the sweep.
    if outcome.stop != Stop::Target {
        outcome.done += 1;
        if sampler.sweep_once()? == Flow::TargetReached {
            outcome.stop = Stop::Target;
        }
    }
    Ok(())
}

fn conclude(
    job: &Job,
    mut sampler: Sampler,
    outcome: Outcome,
    wants: Wants,
) -> Result<Findings<Job>> {
    sampler.ensemble.ensure_averages()?;
    let temperature = Temperature {
        last: sampler.temperature,
        is_constant: outcome.schedule.as_constant().is_some(),
    };
    let Summary {
        observables,
        caveat,
    } = sampler.ensemble.averages[0].summarise(sampler.ensemble.model(), temperature);
    let correlations = sampler.take_correlations(ErrorBars::unless(caveat))?;

    let mut ensemble = sampler.ensemble;
    let mut results = Results {
        sweeps_done: outcome.done,
        observables,
        correlations,
        domain_sizes: sampler.domain_sizes,
        tempering: ensemble.tempering.as_ref().map(|ladder| ladder.rates()),
        lowest: lowest(ensemble.rungs[0].measure()?),
        updates_per_ns: ensemble.spins() * outcome.done as f64 / (1e9 * outcome.seconds),
        state_hash: None,
        part: None,
        states: None,
    };
    add_last_state(&mut results, &ensemble, wants)?;
    if wants.part {
        results.part = Some(Part::of(&ensemble, temperature).to_text()?);
    }

    let stop = outcome.stop;
    let is_whole = job.given_sweeps() == Some(outcome.done);
    let settings = settings(job, &ensemble, outcome);
    let run = Run {
        settings: &settings,
        model: ensemble.model(),
        averages: &ensemble.averages[0],
        temperature,
        ran_out_of_time: job.run.time_limit.is_some() && !is_whole,
    };
    // Whoever follows the growth of domains is watching a quench.
    let warning = caveat
        .filter(|_| !wants.domains)
        .and_then(|caveat| run.warning(caveat));
    Ok(Findings {
        device: ensemble.coldest().device().clone(),
        stop,
        warnings: warning.into_iter().collect(),
        settings,
        model_settings: ensemble.model().clone(),
        results,
    })
}

/// Adds the last spins and their hash, as far as they are wanted. They are unpacked only once.
fn add_last_state(results: &mut Results, ensemble: &Ensemble, wants: Wants) -> Result<()> {
    let lattice = ensemble.coldest();
    let spins = ensemble.spins() / ensemble.rungs.len() as f64;
    if wants.states && spins <= MAX_KEPT_SPINS {
        results.states = Some(lattice.states()?);
    }
    if wants.state_hash {
        results.state_hash = Some(match &results.states {
            Some(states) => state_hash(states.values()),
            None => lattice.state_hash()?,
        });
    }
    Ok(())
}

/// The job that repeats the run.
fn settings(job: &Job, ensemble: &Ensemble, outcome: Outcome) -> Job {
    let lattice = ensemble.coldest();
    Job {
        rule: Some(lattice.rule),
        start: job.start.clone(),
        run: RunOptions {
            chains: Some(lattice.chains.len() as u32),
            sweeps: Some(outcome.sweeps),
            ..job.run.resolved(lattice.seed)
        },
        schedule: Some(outcome.schedule),
        burn_in: Some(ensemble.burn_in.sweeps().min(outcome.sweeps - 1)),
        measure_every: Some(ensemble.measure_every),
        ladder: Ladder::above(job.hotter_rungs().into()),
        target: job.target,
    }
}
