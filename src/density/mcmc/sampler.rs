//! The course of a run: burn-in on the CPU, then as many chains as are wanted, on either backend.

use super::burn_in::{BurnIn, Verdict};
use super::draws::Collector;
use super::fault::Fault;
use super::ladder::Ladder;
use super::{Job, Report, Settings, has_conditionals, marginal};
use crate::density::Model;
use crate::density::moves::{Aim, LOOK, Moves, REFRESH, Recipe};
use crate::density::swarm::{Mover, Swarm};
use crate::formula::Turn;
use crate::gpu::Gpu;
use crate::run::{Batch, Chains, Cursor, Flow, Origin, expect_fit};
use crate::{Control, Engine, Result, Rule, Stop, memory};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const USUAL_SAMPLES: u64 = 102_400;
/// Fewer are kept where there would be more numbers than this.
const USUAL_NUMBERS: u64 = 25_600_000;
/// Additions that a burn-in may take unless its length is given, and that the sampling may: some seconds of a core each.
const WORK: f64 = 2e11;
/// Additions that take as long as ranking one number. The sampling is given at least the time of its diagnosis.
const RANKING: f64 = 2500.0;
/// What the host spends on a chain in a sweep.
const HOST_COST: f64 = 100.0;
/// A burn-in ends once it has had this part of a time limit.
const LONGEST_BURN_IN: f64 = 0.55;
/// On each rung while the ladder is built, and by default.
const TEMPERED_CHAINS: usize = 128;
const GPU_CHAINS: usize = 32_768;
/// The error of the log density that a GPU may make. It moves no probability by more than that share.
const ROUNDING: f64 = 0.003;
/// Numbers recorded in one batch.
const BATCH_RECORDS: usize = 1 << 20;

#[derive(Clone, Serialize, Deserialize)]
enum Phase {
    Adapting(BurnIn),
    /// Draws begin after `burn_in`. Until then copies of one chain drift apart, under the final moves.
    Sampling {
        burn_in: u64,
        thin: u64,
        collector: Collector,
        chains: usize,
    },
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    swarm: Swarm,
    ladder: Option<Ladder>,
    phase: Phase,
    /// In additions.
    work: f64,
}

pub(super) struct Sampler<'a> {
    model: &'a Model,
    job: &'a Job,
    control: &'a Control,
    mover: Mover<'a>,
    gpu: Option<Arc<Gpu>>,
    origin: Origin,
    sweep_cost: f64,
    state: State,
}

impl<'a> Sampler<'a> {
    /// A fresh run, or the one that is being resumed.
    pub fn new(
        model: &'a Model,
        job: &'a Job,
        recipe: Recipe,
        engine: &'a Engine,
        control: &'a Control,
    ) -> Result<(Self, Cursor)> {
        let moves = Moves::new(model, recipe)?;
        let sweep_cost = moves.sweep_cost();
        let is_long = job.run.time_limit.is_some_and(|limit| limit >= 5.0)
            || job.run.chains.is_some_and(|chains| chains >= 8192);
        let gpu = engine.gpu_for(is_long);
        let choices = (
            recipe.rule,
            job.scan,
            job.burn_in,
            job.thin,
            job.samples,
            job.tempering,
        );
        let origin = control.begin(&job.run, gpu.as_deref(), &("mcmc", model.digest, choices))?;
        let mover = Mover::new(moves, engine, origin.seed, job.run.first_chain);
        memory::reserve(
            32 * u128::from(job.samples.unwrap_or(0)) * model.variables.len() as u128,
            "the draws",
        )?;
        let (cursor, state) = match control.restore()? {
            Some(saved) => saved,
            None => {
                // More chains find more modes, where they are cheap.
                let chains = [(3e3, 1024), (1e5, 256)]
                    .into_iter()
                    .find(|limit| sweep_cost < limit.0)
                    .map_or(128, |limit| limit.1);
                let mut swarm = mover.scatter(model, chains, 0)?;
                let phase = Phase::Adapting(BurnIn::new(&mut swarm));
                (
                    Cursor::default(),
                    State {
                        swarm,
                        ladder: None,
                        phase,
                        work: 0.0,
                    },
                )
            }
        };
        let mut sampler = Self {
            model,
            job,
            control,
            mover,
            gpu,
            origin,
            sweep_cost,
            state,
        };
        if sampler.state.ladder.is_some() {
            sampler.temper_moves()?;
        }
        let State {
            swarm,
            ladder,
            phase,
            ..
        } = &sampler.state;
        swarm.expect_fit(&sampler.mover.moves)?;
        expect_fit(ladder.as_ref().is_none_or(|ladder| ladder.fits(swarm)))?;
        match phase {
            Phase::Adapting(burn_in) => expect_fit(burn_in.fits(swarm, &sampler.mover.moves))?,
            Phase::Sampling {
                thin,
                collector,
                chains,
                ..
            } => {
                expect_fit(
                    *thin > 0 && *chains <= swarm.chains() && collector.fits(model.variables.len()),
                )?;
                sampler.move_to_gpu()?;
            }
        }
        if sampler.adaptation_end() == Some(0) && cursor.done == 0 {
            sampler.begin_sampling(0)?;
        }
        Ok((sampler, cursor))
    }

    pub fn samples(&self) -> u64 {
        self.job
            .samples
            .unwrap_or(USUAL_SAMPLES.min(USUAL_NUMBERS / self.model.variables.len() as u64))
    }

    fn given_burn_in(&self) -> Option<u64> {
        self.job
            .burn_in
            .or(self.job.run.sweeps.map(|sweeps| sweeps / 2))
    }

    /// The last fifth of a burn-in has the final moves.
    fn adaptation_end(&self) -> Option<u64> {
        self.given_burn_in()
            .map(|burn_in| (4 * burn_in).div_ceil(5))
    }

    fn temper_moves(&mut self) -> Result<()> {
        let moves = Moves::new(
            self.model,
            Recipe {
                aim: Aim::SampleTempered,
                ..self.mover.moves.recipe
            },
        )?;
        self.mover = Mover::new(
            moves,
            self.mover.engine,
            self.origin.seed,
            self.job.run.first_chain,
        );
        Ok(())
    }

    fn move_to_gpu(&mut self) -> Result<()> {
        let (Some(gpu), engine) = (&self.gpu, self.mover.engine) else {
            return Ok(());
        };
        self.mover.shader =
            engine.unless_refused(self.mover.audited_shader(gpu, &self.state.swarm, ROUNDING))?;
        Ok(())
    }

    fn begin_sampling(&mut self, done: u64) -> Result<()> {
        let Phase::Adapting(BurnIn { gap, .. }) = self.state.phase else {
            return Ok(());
        };
        self.state.swarm.adaptation = 0.0;
        self.state.swarm.pool_steps(&self.mover.moves);
        self.move_to_gpu()?;
        let (samples, burn_in) = (
            self.samples(),
            self.given_burn_in().unwrap_or(done + done / 4),
        );
        let State {
            swarm,
            ladder,
            phase,
            work,
        } = &mut self.state;
        let fills_gpu = self.mover.shader.is_some() && self.origin.is_hardware();
        let usual = if fills_gpu {
            (GPU_CHAINS / swarm.rungs.len()).next_power_of_two()
        } else {
            swarm.chains().min(256)
        };
        let chains = self.job.run.chains.map_or(usual, |chains| chains as usize);
        memory::reserve(
            64 * (chains * swarm.rungs.len() * self.mover.moves.slots()) as u128,
            "the chains",
        )?;
        swarm.resize(chains);
        ladder.iter_mut().for_each(|ladder| ladder.restart(swarm));
        let most = self
            .job
            .run
            .sweeps
            .map_or(u64::MAX, |sweeps| sweeps - burn_in);
        let (thin, collector) = (
            self.job.thin.unwrap_or(gap).min(most),
            Collector::new(self.model.variables.len(), chains, samples),
        );
        (*phase, *work) = (
            Phase::Sampling {
                burn_in,
                thin,
                collector,
                chains,
            },
            0.0,
        );
        Ok(())
    }

    fn adapt(&mut self, done: u64) -> Result<()> {
        let (
            given_end,
            State {
                swarm,
                ladder,
                phase,
                work,
            },
        ) = (self.adaptation_end(), &mut self.state);
        let Phase::Adapting(burn_in) = phase else {
            return Ok(());
        };
        let can_temper = ladder.is_none()
            && (self.mover.moves.recipe.rule == Rule::Metropolis || !has_conditionals(self.model));
        let mut verdict = Verdict::MidStage;
        if done == burn_in.next_look {
            verdict = burn_in.look(
                &self.mover.moves,
                swarm,
                ladder.as_mut(),
                can_temper && self.job.tempering.is_none(),
            );
        }
        if verdict != Verdict::MidStage
            && !burn_in.is_searching()
            && Fault::of(&self.mover, swarm)?.is_some()
        {
            verdict = Verdict::Done;
        }
        let is_late = self
            .job
            .run
            .time_limit
            .is_some_and(|limit| self.control.seconds() > LONGEST_BURN_IN * limit);
        let is_spent =
            verdict != Verdict::MidStage && *work > WORK && self.job.run.time_limit.is_none();
        let is_ordered = can_temper && self.job.tempering == Some(true) && !burn_in.is_searching();
        if given_end.map_or(
            (verdict == Verdict::Done && !is_ordered) || is_late || is_spent,
            |end| done >= end,
        ) {
            return self.begin_sampling(done);
        }
        if verdict == Verdict::NeedsTempering || is_ordered {
            burn_in.begin_tempering(done);
            self.temper_moves()?;
            self.state.ladder = Some(Ladder::raise(
                &self.mover,
                &mut self.state.swarm,
                TEMPERED_CHAINS,
                done,
            )?);
        }
        Ok(())
    }

    pub fn report(mut self, done: u64) -> Result<Report> {
        // A run that ended early shows where its chains are.
        self.gpu
            .take_if(|_| matches!(self.state.phase, Phase::Adapting(_)));
        self.begin_sampling(done)?;
        let (
            samples,
            Self {
                model,
                job,
                mover,
                origin,
                state:
                    State {
                        mut swarm,
                        ladder,
                        phase,
                        ..
                    },
                ..
            },
        ) = (self.samples(), self);
        let Phase::Sampling {
            burn_in,
            thin,
            mut collector,
            chains,
        } = phase
        else {
            unreachable!("the sampling has begun")
        };
        let is_burnt_in = collector.looks() > 0;
        if !is_burnt_in {
            collector.take(&mover.apply(&mut swarm, LOOK)?, &[done]);
        }
        let (draws, mut summaries, warning) =
            collector.finish(model, Fault::of(&mover, &mut swarm)?, is_burnt_in);
        let Recipe { rule, scan, .. } = mover.moves.recipe;
        if rule == Rule::Gibbs {
            marginal::add_densities(model, &draws, &mut summaries, mover.engine);
        }
        let (seed, chains, first_chain, tempering) = (
            origin.seed,
            chains as u32,
            job.run.first_chain,
            job.tempering,
        );
        Ok(Report {
            device: mover
                .engine
                .device(mover.shader.as_ref().map(|shader| &*shader.gpu)),
            warnings: Vec::from_iter(warning),
            settings: Settings {
                seed,
                chains,
                first_chain,
                rule,
                scan,
                sweeps: done,
                burn_in,
                thin,
                samples,
                tempering,
            },
            stop: Stop::Done,
            variables: model.names().map(String::from).zip(summaries).collect(),
            tempering: ladder.map(|ladder| ladder.tempering.rates()),
            draws,
        })
    }
}

impl Chains for Sampler<'_> {
    fn work(&self) -> (&'static str, f64) {
        (
            "updates",
            (self.state.swarm.state.chains() * self.model.variables.len()) as f64,
        )
    }

    fn batch_limit(&self) -> u64 {
        let thin = if let Phase::Sampling { thin, .. } = self.state.phase {
            thin
        } else {
            1
        };
        let looks = (BATCH_RECORDS * self.origin.pick(1, 16, 1) / self.work().1 as usize).max(1);
        (thin * looks as u64).min(1 + (1 << 16) / self.mover.moves.slots() as u64)
    }

    fn next_pause(&self, done: u64) -> u64 {
        let own = match &self.state.phase {
            Phase::Adapting(burn_in) => burn_in
                .next_look
                .min(self.adaptation_end().unwrap_or(u64::MAX)),
            Phase::Sampling {
                burn_in,
                thin,
                collector,
                ..
            } => {
                let looks = (collector.looks() / 100 + 1) * 100;
                burn_in
                    + thin
                        * if collector.looks() < collector.enough_looks() {
                            looks.min(collector.enough_looks())
                        } else {
                            looks
                        }
            }
        };
        self.state.ladder.as_ref().map_or(own, |_| {
            own.min((done + 1).next_multiple_of(Ladder::EXCHANGE_EVERY))
        })
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        let (
            State {
                swarm, phase, work, ..
            },
            moves,
        ) = (&mut self.state, &self.mover.moves);
        let actions =
            moves.sweep(!matches!(phase, Phase::Adapting(burn_in) if burn_in.is_searching()));
        let (mut turns, mut looks) = (Vec::new(), Vec::new());
        for sweep in batch.first..batch.first + batch.temperatures.len() as u64 {
            turns.extend(self.mover.turns(&actions, sweep, 1.0));
            if matches!(*phase, Phase::Sampling { burn_in, thin, .. } if sweep >= burn_in && (sweep + 1 - burn_in) % thin == 0)
            {
                turns.push(Turn::fixed(LOOK));
                looks.push(sweep + 1);
            }
        }
        // On a GPU, the energy that the CPU left would be compared with ones that are rounded otherwise.
        turns.splice(
            ..0,
            self.mover.shader.is_some().then_some(Turn::fixed(REFRESH)),
        );
        turns.extend((!moves.tracks_energy).then_some(Turn::fixed(REFRESH)));
        let records = self.mover.run(swarm, &turns)?;
        *work += (self.sweep_cost + HOST_COST)
            * (swarm.state.chains() * batch.temperatures.len()) as f64;
        if let Phase::Sampling { collector, .. } = phase {
            collector.take(&records, &looks);
        }
        Ok(())
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        if let Some(ladder) = self
            .state
            .ladder
            .as_mut()
            .filter(|_| done.is_multiple_of(Ladder::EXCHANGE_EVERY))
        {
            ladder.exchange(&mut self.state.swarm);
        }
        self.adapt(done)?;
        let Phase::Sampling { collector, .. } = &self.state.phase else {
            return Ok(Flow::Continue);
        };
        let is_spent = self.job.samples.is_none()
            && collector.looks() >= 100
            && self.state.work > WORK * self.origin.pick(1.0, 100.0, 1.0);
        let is_open = self.job.run.sweeps.is_none() && self.job.run.time_limit.is_none();
        let ranking = RANKING * (self.samples() * self.model.variables.len() as u64) as f64;
        let is_enough = collector.looks() >= collector.enough_looks() && self.state.work >= ranking;
        Ok(if is_open && (is_enough || is_spent) {
            Flow::TargetReached
        } else {
            Flow::Continue
        })
    }

    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()> {
        control.save(&(cursor, &self.state))
    }
}
