//! The course of a run: adaptation on the CPU, then as many chains as are wanted, on either backend.

use super::burn_in::Verdict;
use super::collector::{Collector, Measured};
use super::draws::Draws;
use super::fault::Fault;
use super::ladder::{EXCHANGE_INTERVAL, Ladder};
use super::options::Job;
use super::part::Part;
use super::results::Results;
use super::state::{
    MEASUREMENTS_PER_CHECK, Phase, Sampling, Snapshot, State, adapting_sweeps, burn_in_after,
};
use super::{format1, marginal};
use crate::density::model::Model;
use crate::density::moves::{FixedMove, Goal, Moves, Proposals, Recipe};
use crate::density::runner::{Runner, fixed_request, repays_gpu};
use crate::formula::Shader;
use crate::gpu::Gpu;
use crate::run::{Batch, Chains, Cursor, DeviceClass, Flow, Launch, Session};
use crate::{Device, Result, Rule, Saved, Warning, memory};
use std::ops::Range;
use std::sync::Arc;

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
    session: &'a Session<'a>,
    runner: Runner<'a>,
    /// The GPU that the sampling phase may use.
    gpu: Option<Arc<Gpu>>,
    /// This is present once the chains have moved to the GPU.
    shader: Option<Shader>,
    launch: Launch,
    /// What an untempered sweep costs one chain, in additions.
    sweep_cost: f64,
    state: State,
}

/// What a run came to.
pub(super) struct Sampled {
    pub device: Device,
    pub warning: Option<Warning>,
    pub settings: Job,
    /// It lacks the states, which are made of the draws.
    pub results: Results,
    pub draws: Draws,
}

impl<'a> Sampler<'a> {
    /// Starts a fresh run, or restores the one that is being resumed. The cursor says how far it has come.
    pub fn new(model: &'a Model, job: &'a Job, session: &'a Session<'a>) -> Result<(Self, Cursor)> {
        let recipe = Recipe {
            rule: job.rule_for(model),
            scan: job.scan,
            goal: Goal::Sample,
        };
        let moves = Moves::new(model, recipe)?;
        let gpu = session.engine.gpu_for(repays_gpu(&job.run));
        let launch = session.begin(&job.run, gpu.as_deref(), || format1::digest(job, model))?;
        let runner = Runner::new(moves, session.engine, launch.seed, job.run.first_chain);

        let kept_numbers = u128::from(job.samples.unwrap_or(0)) * model.variables.len() as u128;
        memory::ensure_fits(BYTES_PER_KEPT_NUMBER * kept_numbers, "the draws")?;
        let Snapshot { cursor, state } = match session.saved_state() {
            Some(saved) if saved.format() == 1 => format1::snapshot(saved)?,
            Some(saved) => saved.decode()?,
            None => Snapshot {
                cursor: Cursor::default(),
                state: State::new(model, &runner)?,
            },
        };

        let mut sampler = Self {
            model,
            job,
            session,
            sweep_cost: runner.moves.sweep_cost(),
            runner,
            gpu,
            shader: None,
            launch,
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
        self.state
            .expect_fit(self.job, self.model, &self.runner.moves, done)?;
        if matches!(self.state.phase, Phase::Sampling(_)) {
            self.move_to_gpu()?;
        }
        if done == 0 && self.adaptation_end() == Some(0) {
            self.begin_sampling(0)?;
        }
        Ok(())
    }

    /// The sweep count at which adaptation ends, if the burn-in is given.
    fn adaptation_end(&self) -> Option<u64> {
        self.job.given_burn_in().map(adapting_sweeps)
    }

    /// Whether the job's defaults are those for a hardware GPU.
    fn is_for_hardware(&self) -> bool {
        self.launch.device_class() == DeviceClass::Hardware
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
        self.runner = Runner::new(moves, engine, self.launch.seed, self.job.run.first_chain);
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
        let tempers = self.job.ladder.tempers();
        let is_tempering_due =
            can_temper && tempers == Some(true) && !self.state.phase.is_searching();
        let is_tempering_advised =
            can_temper && tempers.is_none() && verdict == Verdict::MixesSlowly;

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
            Some(limit) => self.session.control.seconds() > MAX_ADAPTATION_SHARE * limit,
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
        let burn_in = self.job.given_burn_in().unwrap_or(burn_in_after(done));
        if let Some(sweeps) = self.job.run.sweeps
            && sweeps > burn_in
        {
            thin = thin.min(sweeps - burn_in);
        }

        self.state.population.adaptation_rate = 0.0;
        self.state.population.pool_steps(&self.runner.moves);
        self.move_to_gpu()?;
        let chains = self.sampling_chains();
        self.resize(chains)?;

        let samples = self.job.samples_for(self.model);
        self.state.phase = Phase::Sampling(Sampling {
            burn_in,
            thin,
            collector: Collector::new(self.model.variables.len(), chains, samples),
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
        } else if self.shader.is_some() && self.is_for_hardware() {
            (GPU_CHAINS / population.rungs.len()).next_power_of_two()
        } else {
            population.chains_per_rung().min(MAX_CPU_CHAINS)
        }
    }

    fn resize(&mut self, chains_per_rung: usize) -> Result<()> {
        let population = &mut self.state.population;
        let slots = chains_per_rung * population.rungs.len() * self.runner.moves.slot_count();
        memory::ensure_fits(BYTES_PER_SLOT * slots as u128, "the chains")?;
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
        let is_complete = measurements >= collector.needed_measurements()
            && work >= RANKING_COST * self.job.kept_numbers(self.model);

        let budget = if self.is_for_hardware() {
            GPU_BUDGET_FACTOR * WORK_BUDGET
        } else {
            WORK_BUDGET
        };
        let is_spent =
            self.job.samples.is_none() && measurements >= MEASUREMENTS_PER_CHECK && work > budget;
        is_complete || is_spent
    }

    /// Brings a run that may have been cut short after `done` sweeps to where a run with its reported
    /// settings ends. Returns the sweeps that it has then made.
    fn conclude(&mut self, done: u64) -> Result<u64> {
        match &mut self.state.phase {
            Phase::Adapting(_) => {
                self.gpu = None;
                // The adaptation would have gone on, so the burn-in must leave it a sweep more.
                self.begin_sampling(done + 1)?;
                Ok(done)
            }
            Phase::Sampling(sampling)
                if done > sampling.burn_in && sampling.collector.measurements() == 0 =>
            {
                // A run that outlasts its burn-in makes a draw in its last sweep, if it has made none before.
                sampling.thin = done + 1 - sampling.burn_in;
                self.sweep(done..done + 1)?;
                self.exchange_if_due(done + 1);
                Ok(done + 1)
            }
            Phase::Sampling(_) => Ok(done),
        }
    }

    /// Summarises a run that has ended after `done` sweeps. One that ended within its burn-in shows
    /// where its chains are.
    pub fn finish(mut self, done: u64) -> Result<Sampled> {
        let done = self.conclude(done)?;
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
        let known_fault = Fault::in_population(&self.runner, shader, population)?;
        let analysis = sampling
            .collector
            .analyse(self.model, known_fault, measured);
        let fault = analysis.worst_fault;
        let mut part = None;
        if self.session.wants().part {
            part = Some(Part(analysis.evidence(self.model)?));
        }

        let (mut summaries, draws) = sampling.collector.reported(analysis);
        let rule = self.runner.moves.recipe.rule;
        if rule == Rule::Gibbs {
            marginal::add_densities(self.model, draws.view(), &mut summaries, self.runner.engine);
        }

        let mut settings = self.job.clone();
        settings.run = self.job.run.resolved(self.launch.seed);
        settings.run.chains = Some(sampling.chains as u32);
        settings.run.sweeps = Some(done);
        settings.rule = Some(rule);
        settings.burn_in = Some(sampling.burn_in);
        settings.thin = Some(sampling.thin);
        settings.samples = Some(self.job.samples_for(self.model));

        let results = Results {
            variables: self
                .model
                .names()
                .map(String::from)
                .zip(summaries)
                .collect(),
            tempering: self.state.ladder.map(|ladder| ladder.tempering.rates()),
            part,
            states: None,
            draw_sweeps: draws.sweeps.clone(),
        };
        Ok(Sampled {
            device: self.runner.device(shader),
            warning: fault.map(|fault| fault.warning(&self.model.variables[fault.variable].name)),
            settings,
            results,
            draws,
        })
    }

    /// Makes the sweeps with these numbers, and the measurements that fall among them.
    fn sweep(&mut self, sweeps: Range<u64>) -> Result<()> {
        let proposals = if self.state.phase.is_searching() {
            Proposals::RandomWalks
        } else {
            Proposals::All
        };
        let actions = self.runner.moves.sweep(proposals);

        let mut requests = Vec::new();
        let mut measured_at = Vec::new();
        for sweep in sweeps.clone() {
            self.runner.push_sweep(&mut requests, &actions, sweep, 1.0);
            if let Phase::Sampling(sampling) = &self.state.phase
                && sampling.measures_at(sweep + 1)
            {
                requests.push(fixed_request(FixedMove::Measure));
                measured_at.push(sweep + 1);
            }
        }

        let population = &mut self.state.population;
        let shader = self.shader.as_ref();
        let records = self.runner.run_sweeps(shader, population, requests)?;
        let chain_sweeps = population.state.chains() as u64 * (sweeps.end - sweeps.start);
        self.state.work += (self.sweep_cost + HOST_COST) * chain_sweeps as f64;
        if let Phase::Sampling(sampling) = &mut self.state.phase {
            sampling.collector.add(&records, &measured_at);
        }
        Ok(())
    }

    fn exchange_if_due(&mut self, done: u64) {
        if let Some(ladder) = &mut self.state.ladder
            && done.is_multiple_of(EXCHANGE_INTERVAL)
        {
            ladder.exchange(&mut self.state.population);
        }
    }
}

impl Chains for Sampler<'_> {
    fn unit(&self) -> &'static str {
        "updates"
    }

    fn work_per_sweep(&self) -> f64 {
        self.updates_per_sweep() as f64
    }

    fn batch_limit(&self) -> u64 {
        let thin = match &self.state.phase {
            Phase::Adapting(_) => 1,
            Phase::Sampling(sampling) => sampling.thin,
        };
        let records = if self.is_for_hardware() {
            GPU_RECORDS_FACTOR * RECORDS_PER_BATCH
        } else {
            RECORDS_PER_BATCH
        };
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
        self.sweep(batch.first..batch.first + batch.temperatures.len() as u64)
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        self.exchange_if_due(done);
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

    fn save(&mut self, cursor: Cursor) -> Result<Option<Saved>> {
        let state = &self.state;
        Saved::new(&Snapshot { cursor, state }).map(Some)
    }
}
