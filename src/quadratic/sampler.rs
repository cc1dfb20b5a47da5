//! Chains that are kept from call to call, while the model's weights may change.

use super::kernel::{Graph, Replicas, Simulator};
use super::qubo::Qubo;
use super::solve::default_schedule;
use super::{Model, Restrictions};
use crate::error::require;
use crate::run::{Batch, Chains, Cursor, Flow, Origin, Plan, drive};
use crate::{
    Control, Device, Engine, Error, Result, Rule, RunOptions, Scan, Schedule, Stop, memory,
};
use rayon::prelude::*;
use std::ops::Range;

/// Independent chains of a model, as training a Boltzmann machine needs them. New weights compile no shader.
///
/// ```
/// use heatbath::quadratic::{Domain, Model, Sampler};
/// let with_field = |field| Model::new(Domain::Spin, vec![0], 0.0, [(0, 0, field)]);
/// let mut sampler = Sampler::new(&with_field(1.0)?, 0..3, 7, Default::default(), &heatbath::Engine::new(Default::default())?)?;
/// sampler.sweep(&[0.0])?;
/// assert_eq!(sampler.states(), [-1; 3]);
/// sampler.set_model(&with_field(-1.0)?)?;
/// sampler.sweep(&[0.0])?;
/// assert_eq!(sampler.states(), [1; 3]);
/// # Ok::<(), heatbath::Error>(())
/// ```
pub struct Sampler {
    model: Model,
    chains: Range<u32>,
    seed: u64,
    moves: (Rule, Scan),
    engine: Engine,
    device: Device,
    /// By chain and variable. Empty until the random start has been drawn.
    states: Vec<i8>,
    sweeps: u64,
}

struct Sweeper<'a>(Replicas<'a>, f64);

impl Sampler {
    /// The chains with these numbers, which start at random.
    pub fn new(
        model: &Model,
        chains: Range<u32>,
        seed: u64,
        moves: (Rule, Scan),
        engine: &Engine,
    ) -> Result<Self> {
        RunOptions {
            first_chain: chains.start,
            chains: Some(chains.len() as u32),
            ..Default::default()
        }
        .validate()?;
        model.check_restrictions()?;
        memory::reserve(
            chains.len() as u128 * (model.ids.len() as u128 + 8),
            "the chains",
        )?;
        let (model, device) = (model.clone(), engine.cpu());
        Ok(Self {
            model,
            chains,
            seed,
            moves,
            engine: engine.clone(),
            device,
            states: Vec::new(),
            sweeps: 0,
        })
    }

    /// A schedule for one cooling: that of `solve`, taken on until even the weakest variable has frozen.
    pub fn usual_schedule(model: &Model) -> Result<Schedule> {
        /// A variable is still loose at the end if its strength is below this many temperatures.
        const LOOSE: f64 = 2.5;
        const FURTHEST: f64 = 1e-4;
        let restrictions = model.restrictions.resolve(&model.ids)?;
        let qubo = Qubo::of(model, &restrictions);
        let (schedule, least) = (
            default_schedule(&qubo, &restrictions)?,
            |least: f64, size: f64| if size > 0.0 { least.min(size) } else { least },
        );
        let [hot, cold] = [0, 1].map(|end| schedule.temperatures(2).nth(end).unwrap_or(0.0));
        if qubo
            .free_variables()
            .map(|variable| qubo.strength(variable))
            .fold(f64::INFINITY, least)
            >= LOOSE * cold
        {
            return Ok(schedule);
        }
        let weakest = qubo
            .couplings()
            .map(|weight| weight.abs() / 4.0)
            .fold(f64::INFINITY, least);
        Schedule::geometric(hot, (weakest / LOOSE).max(FURTHEST * cold))
    }

    /// Other weights or clamps, for the same variables and groups.
    pub fn set_model(&mut self, model: &Model) -> Result<()> {
        let frame = |of: &Model| (of.ids.clone(), of.domain, of.restrictions.groups());
        require!(
            frame(model) == frame(&self.model),
            "the new model must have the same variables, values and groups"
        );
        let has_groups = !model.restrictions.groups().is_empty();
        require!(
            !has_groups || model.restrictions.clamps == self.model.restrictions.clamps,
            "with groups, the clamps cannot change"
        );
        model.check_restrictions()?;
        self.model.clone_from(model);
        Ok(())
    }

    /// One state for all chains, or one for each. Clamps overrule them.
    pub fn set_states(&mut self, states: &[i8]) -> Result<()> {
        let (variables, off) = (self.model.ids.len(), self.model.domain.value(false));
        require!(
            [variables, variables * self.chains.len()].contains(&states.len()),
            "give {variables} values, or as many for each chain"
        );
        require!(
            states.iter().all(|value| [off, 1].contains(value)),
            "this model's variables are {off} or 1"
        );
        let (Restrictions { clamps, .. }, groups) =
            (&self.model.restrictions, self.model.restrictions.groups());
        let is_feasible = |state: &[i8]| {
            groups.iter().all(|group| {
                group
                    .iter()
                    .filter(|&&variable| state[variable] == 1)
                    .count()
                    == 1
            }) && (groups.is_empty()
                || clamps
                    .iter()
                    .all(|&(variable, is_on)| (state[variable] == 1) == is_on))
        };
        require!(
            states.chunks(variables.max(1)).all(is_feasible),
            "a state breaks a group, or a clamp beside groups"
        );
        self.states = states
            .iter()
            .copied()
            .cycle()
            .take(variables * self.chains.len())
            .collect();
        Ok(())
    }

    /// Makes one sweep at each temperature. With none, it only draws the start.
    pub fn sweep(&mut self, temperatures: &[f64]) -> Result<()> {
        let schedule = (!temperatures.is_empty())
            .then(|| Schedule::list(temperatures))
            .transpose()?;
        self.run(
            schedule.map(|schedule| (schedule, None)),
            None,
            &Control::new(),
        )
        .map(drop)
    }

    /// Follows a schedule, if there is one, for so many sweeps or for a time in seconds.
    pub fn run(
        &mut self,
        course: Option<(Schedule, Option<u64>)>,
        time_limit: Option<f64>,
        control: &Control,
    ) -> Result<Stop> {
        let options = RunOptions {
            sweeps: course.as_ref().and_then(|course| course.1),
            time_limit,
            ..Default::default()
        };
        options.validate()?;
        let is_endless = |(schedule, sweeps): &(Schedule, Option<u64>)| {
            sweeps.or(schedule.own_sweeps()).is_none() && time_limit.is_none()
        };
        require!(
            !course.as_ref().is_some_and(is_endless),
            "give a number of sweeps or a time limit"
        );
        let closing = 1e-3
            + 2e-9
                * (self.chains.len() * (self.model.ids.len() + self.model.couplings.len())) as f64;
        let deadline = options.deadline(control, closing);
        let plan = course.map(|(schedule, sweeps)| Plan {
            phase: "sweeping",
            schedule,
            sweeps,
            deadline,
            from: Cursor::default(),
        });
        self.engine.clone().install(|| self.run_here(plan, control))
    }

    fn run_here(&mut self, plan: Option<Plan>, control: &Control) -> Result<Stop> {
        let (model, variables) = (&self.model, self.model.ids.len());
        let restrictions = model.restrictions.resolve(&model.ids)?;
        let exact_at = plan
            .as_ref()
            .and_then(|plan| plan.schedule.as_constant())
            .filter(|&temperature| temperature > 0.0);
        let graph = Graph::new(&Qubo::of(model, &restrictions), &restrictions, exact_at);
        let gpu = self
            .engine
            .gpu_for(graph.gains_from_gpu(Some(self.chains.len() as u32)));
        let (rule, scan) = self.moves;
        let simulator = Simulator::new(
            graph,
            &self.engine,
            gpu,
            Origin {
                seed: self.seed,
                adapter: None,
            },
            rule,
            scan,
        );
        let (mut replicas, model_indices) = (
            simulator.start(self.chains.clone(), 0)?,
            &simulator.graph.model_indices,
        );
        if !self.states.is_empty() {
            let states = &self.states;
            replicas.set_states(|chain| {
                Some(
                    model_indices
                        .iter()
                        .map(move |&index| states[chain * variables + index as usize] == 1),
                )
            })?;
        }
        replicas.sweeps = self.sweeps;
        let mut sweeper = Sweeper(replicas, (model_indices.len() * self.chains.len()) as f64);
        let stop = plan.map_or(Ok(Stop::Done), |plan| {
            drive(&mut sweeper, &plan, &self.engine, control).map(|outcome| outcome.stop)
        })?;

        let (replicas, held) = (
            sweeper.0,
            Vec::from_iter(
                restrictions
                    .held
                    .iter()
                    .map(|held| model.domain.value(*held == Some(true))),
            ),
        );
        let found = replicas.states(0..self.chains.len())?;
        self.states = held.repeat(self.chains.len());
        self.states
            .par_chunks_mut(variables.max(1))
            .with_min_len(1 + 50_000 / variables.max(1))
            .enumerate()
            .for_each(|(chain, state)| {
                model_indices
                    .iter()
                    .zip(found.of(chain))
                    .for_each(|(&index, is_on)| state[index as usize] = model.domain.value(is_on));
            });
        (self.sweeps, self.device) = (replicas.sweeps, replicas.device);
        Ok(stop)
    }

    /// By chain and variable, after the first sweep.
    pub fn states(&self) -> &[i8] {
        &self.states
    }

    /// Each chain's objective, recomputed from the model.
    pub fn values(&self) -> Vec<f64> {
        let variables = self.model.ids.len();
        let value = |chain: usize| {
            self.states
                .get(chain * variables..(chain + 1) * variables)
                .map_or(f64::NAN, |state| self.model.value(state))
        };
        let least = 1 + 20_000 / (1 + self.model.couplings.len());
        self.engine.install(|| {
            (0..self.chains.len())
                .into_par_iter()
                .with_min_len(least)
                .map(value)
                .collect()
        })
    }

    /// What the last sweeps ran on.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl Chains for Sweeper<'_> {
    fn work(&self) -> (&'static str, f64) {
        ("updates", self.1)
    }

    fn batch_limit(&self) -> u64 {
        1 << 16
    }

    fn next_pause(&self, _: u64) -> u64 {
        u64::MAX
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.0.sweep(batch.temperatures, 1)
    }

    fn pause(&mut self, _: u64) -> Result<Flow> {
        Ok(Flow::Continue)
    }

    fn save(&mut self, _: Cursor, _: &Control) -> Result<()> {
        Err(Error::Invalid(
            "a sampler saves no checkpoint; keep its states".into(),
        ))
    }
}
