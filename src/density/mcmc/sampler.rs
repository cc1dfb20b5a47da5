//! The course of a run: adaptation on the CPU, then as many chains as are wanted, on either backend.

use super::burn_in::Verdict;
use super::collector::{Collector, Measured};
use super::fault::Fault;
use super::job::{Job, Report, Settings};
use super::ladder::{EXCHANGE_INTERVAL, Ladder};
use super::marginal;
use super::state::{MEASUREMENTS_PER_CHECK, Phase, Sampling, State};
use crate::density::model::Model;
use crate::density::moves::{FixedMove, Goal, Moves, Proposals, Recipe};
use crate::density::runner::{Runner, fixed_step, repays_gpu};
use crate::formula::Shader;
use crate::gpu::Gpu;
use crate::run::{Batch, Chains, Cursor, Flow, Origin};
use crate::{Control, Engine, Result, Rule, Stop, memory};
use std::sync::Arc;

/// The draws that are kept by default, unless they would hold more numbers than the second limit.
const DEFAULT_SAMPLES: u64 = 102_400;
const MAX_DEFAULT_NUMBERS: u64 = 25_600_000;

/// The additions that each phase may take if nothing else bounds it. They are some seconds of a core.
const WORK_BUDGET: f64 = 2e11;
/// A hardware GPU may sample for this many times the budget.
const GPU_BUDGET_FACTOR: f64 = 100.0;
/// Ranking one kept number takes as long as this many additions.
const RANKING_COST: f64 = 2500.0;
/// What the host spends on a chain in a sweep, in additions.
const HOST_COST: f64 = 100.0;
/// Adaptation ends once it has had this share of a time limit.
const MAX_ADAPTATION_SHARE: f64 = 0.55;

/// The chains on each rung while a ladder is tuned, and by default afterwards.
const TEMPERED_CHAINS: usize = 128;
/// By default, the CPU samples with at most this many of the chains that adapted.
const MAX_CPU_CHAINS: usize = 256;
/// By default, a hardware GPU samples with about this many chains on all rungs together.
const GPU_CHAINS: usize = 32_768;
/// The error of the log density that a GPU may make. It moves no probability by more than that share.
const GPU_TOLERANCE: f64 = 0.003;

/// The numbers that one batch may record. A hardware GPU may record several times as many.
const RECORDS_PER_BATCH: usize = 1 << 20;
const GPU_RECORDS_FACTOR: usize = 16;
/// The memory that is asked for each kept number and for each slot of each chain, with their copies.
const BYTES_PER_KEPT_NUMBER: u128 = 32;
const BYTES_PER_SLOT: u128 = 64;

pub(super) struct Sampler<'a> {
    model: &'a Model,
    job: &'a Job,
    control: &'a Control,
    runner: Runner<'a>,
    /// The GPU that the sampling phase may use.
    gpu: Option<Arc<Gpu>>,
    /// This is present once the chains have moved to the GPU.
    shader: Option<Shader>,
    origin: Origin,
    /// What an untempered sweep costs one chain, in additions.
    sweep_cost: f64,
    state: State,
}

impl<'a> Sampler<'a> {
    /// Starts a fresh run, or restores the one that is being resumed. The cursor says how far it has come.
    pub fn new(
        model: &'a Model,
        job: &'a Job,
        recipe: Recipe,
        engine: &'a Engine,
        control: &'a Control,
    ) -> Result<(Self, Cursor)> {
        let moves = Moves::new(model, recipe)?;
        let gpu = engine.gpu_for(repays_gpu(&job.run));

        // A checkpoint resumes only a job with the same identity.
        let choices = (
            recipe.rule,
            job.scan,
            job.burn_in,
            job.thin,
            job.samples,
            job.tempering,
        );
        let identity = ("mcmc", model.digest, choices);
        let origin = control.begin(&job.run, gpu.as_deref(), &identity)?;
        let runner = Runner::new(moves, engine, origin.seed, job.run.first_chain);

        let kept_numbers = u128::from(job.samples.unwrap_or(0)) * model.variables.len() as u128;
        memory::reserve(BYTES_PER_KEPT_NUMBER * kept_numbers, "the draws")?;
        let (cursor, state) = match control.restore()? {
            Some(saved) => saved,
            None => (Cursor::default(), State::new(model, &runner)?),
        };

        let mut sampler = Self {
            model,
            job,
            control,
            sweep_cost: runner.moves.sweep_cost(),
            runner,
            gpu,
            shader: None,
            origin,
            state,
        };
        sampler.prepare(cursor.done)?;
        Ok((sampler, cursor))
    }

    /// Sets up the moves and the backend that the state calls for after `done` sweeps.
    fn prepare(&mut self, done: u64) -> Result<()> {
        if self.state.ladder.is_some() {
            self.use_tempered_moves()?;
        }
        self.state.expect_fit(&self.runner.moves)?;
        if matches!(self.state.phase, Phase::Sampling(_)) {
            self.move_to_gpu()?;
        }
        if done == 0 && self.adaptation_end() == Some(0) {
            self.begin_sampling(0)?;
        }
        Ok(())
    }

    /// The number of draws to keep, of all chains together.
    pub fn samples(&self) -> u64 {
        let default = DEFAULT_SAMPLES.min(MAX_DEFAULT_NUMBERS / self.model.variables.len() as u64);
        self.job.samples.unwrap_or(default)
    }

    /// The length of the burn-in, if the job sets it or its own length.
    fn given_burn_in(&self) -> Option<u64> {
        let half_of_run = self.job.run.sweeps.map(|sweeps| sweeps / 2);
        self.job.burn_in.or(half_of_run)
    }

    /// The sweep count at which adaptation ends, if the burn-in is given. Its last fifth has the final moves.
    fn adaptation_end(&self) -> Option<u64> {
        self.given_burn_in()
            .map(|burn_in| (4 * burn_in).div_ceil(5))
    }

    /// The variables that one sweep of all chains updates.
    fn updates_per_sweep(&self) -> usize {
        self.state.population.state.chains() * self.model.variables.len()
    }

    fn use_tempered_moves(&mut self) -> Result<()> {
        let recipe = Recipe {
            goal: Goal::SampleTempered,
            ..self.runner.moves.recipe
        };
        let moves = Moves::new(self.model, recipe)?;
        let engine = self.runner.engine;
        self.runner = Runner::new(moves, engine, self.origin.seed, self.job.run.first_chain);
        Ok(())
    }

    fn move_to_gpu(&mut self) -> Result<()> {
        if let Some(gpu) = &self.gpu {
            let population = &self.state.population;
            self.shader = self.runner.try_shader(gpu, population, GPU_TOLERANCE)?;
        }
        Ok(())
    }

    /// Takes the burn-in's next step at a pause, which may start the tempering or the sampling.
    fn adapt(&mut self, done: u64) -> Result<()> {
        let verdict = self.measure_burn_in(done)?;
        let can_temper = self.can_begin_tempering();
        let is_tempering_due =
            can_temper && self.job.tempering == Some(true) && !self.state.phase.is_searching();
        let is_tempering_advised =
            can_temper && self.job.tempering.is_none() && verdict == Verdict::MixesSlowly;

        let is_finished = match self.adaptation_end() {
            Some(end) => done >= end,
            None => {
                (verdict == Verdict::Done && !is_tempering_due) || self.is_burn_in_spent(verdict)
            }
        };
        if is_finished {
            self.begin_sampling(done)?;
        } else if is_tempering_due || is_tempering_advised {
            self.begin_tempering(done)?;
        }
        Ok(())
    }

    /// Lets the burn-in measure the chains, if that is due.
    fn measure_burn_in(&mut self, done: u64) -> Result<Verdict> {
        let burn_in = match &mut self.state.phase {
            Phase::Adapting(burn_in) if burn_in.next_measurement == done => burn_in,
            _ => return Ok(Verdict::MidStage),
        };
        let population = &mut self.state.population;
        let verdict = burn_in.measure(&self.runner.moves, population, self.state.ladder.as_mut());

        // No amount of tuning mends chains that have run off or are undefined.
        let is_between_tuning_stages = verdict != Verdict::MidStage && !burn_in.is_searching();
        if is_between_tuning_stages
            && Fault::in_population(&self.runner, None, population)?.is_some()
        {
            return Ok(Verdict::Done);
        }
        Ok(verdict)
    }

    /// Whether a burn-in of no given length has used up its time or, at the end of a stage, its work.
    fn is_burn_in_spent(&self, verdict: Verdict) -> bool {
        match self.job.run.time_limit {
            Some(limit) => self.control.seconds() > MAX_ADAPTATION_SHARE * limit,
            None => verdict != Verdict::MidStage && self.state.work > WORK_BUDGET,
        }
    }

    fn can_begin_tempering(&self) -> bool {
        let uses_conditionals =
            self.runner.moves.recipe.rule == Rule::Gibbs && self.model.has_conditionals();
        self.state.ladder.is_none() && !uses_conditionals
    }

    fn begin_tempering(&mut self, done: u64) -> Result<()> {
        if let Phase::Adapting(burn_in) = &mut self.state.phase {
            burn_in.begin_tempering(done);
        }
        self.use_tempered_moves()?;
        let population = &mut self.state.population;
        let ladder = Ladder::build(&self.runner, population, TEMPERED_CHAINS, done)?;
        self.state.ladder = Some(ladder);
        Ok(())
    }

    /// Fixes the proposals and the number of chains, unless sampling has begun already.
    fn begin_sampling(&mut self, done: u64) -> Result<()> {
        let Phase::Adapting(adaptation) = &self.state.phase else {
            return Ok(());
        };
        let mut thin = self.job.thin.unwrap_or(adaptation.interval);
        // An extra quarter makes the last fifth of the burn-in free of adaptation.
        let burn_in = self.given_burn_in().unwrap_or(done + done / 4);
        if let Some(sweeps) = self.job.run.sweeps {
            thin = thin.min(sweeps - burn_in);
        }

        self.state.population.adaptation_rate = 0.0;
        self.state.population.pool_steps(&self.runner.moves);
        self.move_to_gpu()?;
        let chains = self.sampling_chains();
        self.resize(chains)?;

        self.state.phase = Phase::Sampling(Sampling {
            burn_in,
            thin,
            collector: Collector::new(self.model.variables.len(), chains, self.samples()),
            chains,
        });
        self.state.work = 0.0;
        Ok(())
    }

    /// The number of chains on each rung that the sampling phase is to have.
    fn sampling_chains(&self) -> usize {
        let population = &self.state.population;
        if let Some(chains) = self.job.run.chains {
            chains as usize
        } else if self.shader.is_some() && self.origin.is_hardware() {
            (GPU_CHAINS / population.rungs.len()).next_power_of_two()
        } else {
            population.chains_per_rung().min(MAX_CPU_CHAINS)
        }
    }

    fn resize(&mut self, chains_per_rung: usize) -> Result<()> {
        let population = &mut self.state.population;
        let slots = chains_per_rung * population.rungs.len() * self.runner.moves.slot_count();
        memory::reserve(BYTES_PER_SLOT * slots as u128, "the chains")?;
        population.resize(chains_per_rung);
        if let Some(ladder) = &mut self.state.ladder {
            ladder.restart(population);
        }
        Ok(())
    }

    /// Whether a run that has neither a length nor a time limit may end.
    fn has_sampled_enough(&self, collector: &Collector) -> bool {
        let measurements = collector.measurements();
        let work = self.state.work;

        // The sampling is given at least the time that its diagnosis will take.
        let kept_numbers = self.samples() * self.model.variables.len() as u64;
        let is_complete = measurements >= collector.needed_measurements()
            && work >= RANKING_COST * kept_numbers as f64;

        let budget = WORK_BUDGET * self.origin.pick(1.0, GPU_BUDGET_FACTOR, 1.0);
        let is_spent =
            self.job.samples.is_none() && measurements >= MEASUREMENTS_PER_CHECK && work > budget;
        is_complete || is_spent
    }

    /// Summarises a run that has ended after `done` sweeps. One that ended before its first draw shows
    /// where its chains are.
    pub fn report(mut self, done: u64) -> Result<Report> {
        if matches!(self.state.phase, Phase::Adapting(_)) {
            self.gpu = None;
            self.begin_sampling(done)?;
        }
        let samples = self.samples();
        let Phase::Sampling(sampling) = &mut self.state.phase else {
            unreachable!("the sampling has begun")
        };
        let population = &mut self.state.population;
        let shader = self.shader.as_ref();

        let mut measured = Measured::AfterBurnIn;
        if sampling.collector.measurements() == 0 {
            let records = self.runner.apply(shader, population, FixedMove::Measure)?;
            sampling.collector.add(&records, &[done]);
            measured = Measured::AtEarlyEnd;
        }
        let fault = Fault::in_population(&self.runner, shader, population)?;
        let mut results = sampling.collector.finish(self.model, fault, measured);

        let Recipe { rule, scan, .. } = self.runner.moves.recipe;
        if rule == Rule::Gibbs {
            let engine = self.runner.engine;
            marginal::add_densities(self.model, &results.draws, &mut results.summaries, engine);
        }

        let settings = Settings {
            seed: self.origin.seed,
            chains: sampling.chains as u32,
            first_chain: self.job.run.first_chain,
            rule,
            scan,
            sweeps: done,
            burn_in: sampling.burn_in,
            thin: sampling.thin,
            samples,
            tempering: self.job.tempering,
        };
        let names = self.model.names().map(String::from);
        Ok(Report {
            device: self.runner.device(shader),
            warnings: results.warning.into_iter().collect(),
            settings,
            stop: Stop::Done,
            variables: names.zip(results.summaries).collect(),
            tempering: self.state.ladder.map(|ladder| ladder.tempering.rates()),
            draws: results.draws,
        })
    }
}

impl Chains for Sampler<'_> {
    fn work(&self) -> (&'static str, f64) {
        ("updates", self.updates_per_sweep() as f64)
    }

    fn batch_limit(&self) -> u64 {
        let thin = match &self.state.phase {
            Phase::Adapting(_) => 1,
            Phase::Sampling(sampling) => sampling.thin,
        };
        let records = RECORDS_PER_BATCH * self.origin.pick(1, GPU_RECORDS_FACTOR, 1);
        let measurements = (records / self.updates_per_sweep()).max(1);
        (thin * measurements as u64).min(self.runner.max_sweeps_per_batch())
    }

    fn next_pause(&self, done: u64) -> u64 {
        let mut pause = match &self.state.phase {
            Phase::Adapting(burn_in) => match self.adaptation_end() {
                Some(end) => burn_in.next_measurement.min(end),
                None => burn_in.next_measurement,
            },
            Phase::Sampling(sampling) => sampling.next_check(),
        };
        if self.state.ladder.is_some() {
            let next_exchange = (done + 1).next_multiple_of(EXCHANGE_INTERVAL);
            pause = pause.min(next_exchange);
        }
        pause
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        let proposals = if self.state.phase.is_searching() {
            Proposals::RandomWalks
        } else {
            Proposals::All
        };
        let actions = self.runner.moves.sweep(proposals);
        let sweeps = batch.temperatures.len();

        let mut steps = Vec::new();
        let mut measured_at = Vec::new();
        for sweep in batch.first..batch.first + sweeps as u64 {
            self.runner.push_sweep(&mut steps, &actions, sweep, 1.0);
            if let Phase::Sampling(sampling) = &self.state.phase
                && sampling.measures_at(sweep + 1)
            {
                steps.push(fixed_step(FixedMove::Measure));
                measured_at.push(sweep + 1);
            }
        }

        let population = &mut self.state.population;
        let shader = self.shader.as_ref();
        let records = self.runner.run_sweeps(shader, population, steps)?;
        let chain_sweeps = population.state.chains() * sweeps;
        self.state.work += (self.sweep_cost + HOST_COST) * chain_sweeps as f64;
        if let Phase::Sampling(sampling) = &mut self.state.phase {
            sampling.collector.add(&records, &measured_at);
        }
        Ok(())
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        if let Some(ladder) = &mut self.state.ladder
            && done.is_multiple_of(EXCHANGE_INTERVAL)
        {
            ladder.exchange(&mut self.state.population);
        }
        if matches!(self.state.phase, Phase::Adapting(_)) {
            self.adapt(done)?;
        }

        let is_open_ended = self.job.run.sweeps.is_none() && self.job.run.time_limit.is_none();
        if let Phase::Sampling(sampling) = &self.state.phase
            && is_open_ended
            && self.has_sampled_enough(&sampling.collector)
        {
            return Ok(Flow::TargetReached);
        }
        Ok(Flow::Continue)
    }

    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()> {
        control.save(&(cursor, &self.state))
    }
}
