//! Chains that are kept from call to call, while the model's weights may change.

use super::cooling::freezing_schedule;
use super::kernel::{Graph, MAX_BATCH_SWEEPS, Replicas, Simulator};
use super::model::Model;
use super::qubo::Qubo;
use super::restrictions::Resolved;
use crate::error::require;
use crate::run::{
    Batch, Chains, Cursor, Launch, MAX_SWEEPS, Plan, Session, expect_fit, frame, unframe,
};
use crate::{
    Control, Device, Engine, Error, Result, Rule, RunOptions, Scan, Schedule, Stop, memory,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::Range;

const DEFAULT_CHAINS: u32 = 128;
/// Reading the states back takes this long, and the caller may then want their values, which takes
/// this long for each chain and term.
const CLOSING_SECONDS: f64 = 1e-3;
const CLOSING_SECONDS_PER_TERM: f64 = 2e-9;
/// Less work than this is not worth handing to another thread.
const MIN_VARIABLES_PER_TASK: usize = 50_000;
const MIN_COUPLINGS_PER_TASK: usize = 20_000;

/// Which chains a [`Sampler`] keeps, and how they move.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SamplerOptions {
    /// Drawn from the system when left out.
    pub seed: Option<u64>,
    /// The number of independent chains; 128 by default.
    pub chains: Option<u32>,
    /// The number of the first chain. A chain's path does not depend on which others run.
    pub first_chain: u32,
    /// Gibbs by default.
    pub rule: Option<Rule>,
    /// The order of updates.
    pub scan: Scan,
}

/// The sweeps that one call of [`Sampler::run`] makes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Course {
    /// The temperatures. With none, no sweep is made, and chains that have no states draw their start.
    pub schedule: Option<Schedule>,
    /// The number of sweeps, which a list of temperatures need not be given.
    pub sweeps: Option<u64>,
    /// Wall time in seconds, to which the schedule is fitted.
    pub time_limit: Option<f64>,
}

/// Independent chains of a model, as training a Boltzmann machine needs them. New weights compile no shader.
///
/// ```
/// use heatbath::quadratic::{Domain, Model, Sampler, SamplerOptions};
/// use heatbath::{Engine, EngineOptions};
///
/// let with_field = |field| Model::new(Domain::Spin, vec![0], 0.0, [(0, 0, field)]);
/// let mut options = SamplerOptions::default();
/// options.chains = Some(3);
/// let engine = Engine::new(EngineOptions::default())?;
/// let mut sampler = Sampler::new(&with_field(1.0)?, &options, &engine)?;
/// sampler.sweep(&[0.0])?;
/// assert_eq!(sampler.states(), [-1; 3]);
/// sampler.set_model(&with_field(-1.0)?)?;
/// sampler.sweep(&[0.0])?;
/// assert_eq!(sampler.states(), [1; 3]);
/// # Ok::<(), heatbath::Error>(())
/// ```
#[derive(Clone)]
pub struct Sampler {
    model: Model,
    seed: u64,
    chains: Range<u32>,
    rule: Rule,
    scan: Scan,
    engine: Engine,
    device: Device,
    /// The values by chain and variable. It is empty until the random start has been drawn.
    states: Vec<i8>,
    /// The sweeps made so far, which address the next sweep's random numbers.
    sweeps: u64,
}

/// All that a sampler has besides its model and its engine.
#[derive(Serialize, Deserialize)]
struct SavedSampler {
    options: SamplerOptions,
    #[serde(with = "crate::bytes")]
    states: Vec<i8>,
    sweeps: u64,
}

impl Sampler {
    /// Chains that start at random.
    pub fn new(model: &Model, options: &SamplerOptions, engine: &Engine) -> Result<Self> {
        let run = RunOptions {
            seed: options.seed,
            chains: options.chains,
            first_chain: options.first_chain,
            ..RunOptions::default()
        };
        run.validate()?;
        let chains = run.chain_range(options.chains.unwrap_or(DEFAULT_CHAINS))?;
        let rule = options.rule.unwrap_or(Rule::Gibbs).require_local()?;
        model.check_restrictions()?;
        let bytes_per_chain = model.ids.len() + size_of::<f64>();
        memory::ensure_fits(chains.len() as u128 * bytes_per_chain as u128, "the chains")?;
        Ok(Self {
            model: model.clone(),
            seed: run.seed_or_drawn(),
            chains,
            rule,
            scan: options.scan,
            engine: engine.clone(),
            device: engine.cpu(),
            states: Vec::new(),
            sweeps: 0,
        })
    }

    /// The options and the chains, without the model. [`from_bytes`](Self::from_bytes) goes on from
    /// them with the same bits, on any engine.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        frame(&SavedSampler {
            options: self.options(),
            states: self.states.clone(),
            sweeps: self.sweeps,
        })
    }

    /// Takes up what [`to_bytes`](Self::to_bytes) gave, and refuses it if it is damaged or does not fit
    /// the model.
    pub fn from_bytes(bytes: &[u8], model: &Model, engine: &Engine) -> Result<Self> {
        let saved: SavedSampler = unframe(bytes)?.value;
        expect_fit(saved.sweeps <= MAX_SWEEPS)?;
        let mut sampler = Self::new(model, &saved.options, engine)?;
        if !saved.states.is_empty() {
            expect_fit(saved.states.len() == sampler.chains.len() * model.ids.len())?;
            sampler.set_states(&saved.states)?;
        }
        sampler.sweeps = saved.sweeps;
        Ok(sampler)
    }

    /// A schedule for one cooling: that of `solve`, taken on until even the weakest variable has frozen.
    pub fn default_schedule(model: &Model) -> Result<Schedule> {
        let restrictions = model.resolve_restrictions()?;
        freezing_schedule(&Qubo::of(model, &restrictions), &restrictions)
    }

    /// The options that it was made with, with their defaults resolved.
    pub fn options(&self) -> SamplerOptions {
        SamplerOptions {
            seed: Some(self.seed),
            chains: Some(self.chains.len() as u32),
            first_chain: self.chains.start,
            rule: Some(self.rule),
            scan: self.scan,
        }
    }

    /// The model that the next sweeps will follow.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Takes other weights or clamps, for the same variables and groups.
    pub fn set_model(&mut self, model: &Model) -> Result<()> {
        model.check_restrictions()?;
        let groups = model.restrictions.groups();
        require!(
            model.ids == self.model.ids
                && model.domain == self.model.domain
                && groups == self.model.restrictions.groups(),
            "the new model must have the same variables, values and groups"
        );
        require!(
            groups.is_empty() || model.restrictions.clamps == self.model.restrictions.clamps,
            "with groups, the clamps cannot change"
        );
        self.model = model.clone();
        Ok(())
    }

    /// Takes one state for all chains, or one for each. Clamps overrule them.
    pub fn set_states(&mut self, states: &[i8]) -> Result<()> {
        let variables = self.model.ids.len();
        let all_values = variables * self.chains.len();
        require!(
            states.len() == variables || states.len() == all_values,
            "give {variables} values, or as many for each chain"
        );
        let off = self.model.domain.value(false);
        require!(
            states.iter().all(|&value| value == off || value == 1),
            "this model's variables are {off} or 1"
        );
        self.check_groups(states)?;
        self.states = states.iter().copied().cycle().take(all_values).collect();
        Ok(())
    }

    /// Moves keep groups feasible but cannot make them so, and a clamp that overruled a state could
    /// break one.
    fn check_groups(&self, states: &[i8]) -> Result<()> {
        let restrictions = &self.model.restrictions;
        let groups = restrictions.groups();
        if groups.is_empty() {
            return Ok(());
        }
        for state in states.chunks(self.model.ids.len()) {
            let is_on = |variable: usize| state[variable] == 1;
            let keeps_groups = groups
                .iter()
                .all(|group| group.iter().filter(|&&member| is_on(member)).count() == 1);
            let mut clamps = restrictions.clamps.iter();
            require!(
                keeps_groups && clamps.all(|clamp| is_on(clamp.variable) == clamp.is_on),
                "a state breaks a group, or a clamp beside groups"
            );
        }
        Ok(())
    }

    /// Makes one sweep at each temperature. With none, it only draws the start.
    pub fn sweep(&mut self, temperatures: &[f64]) -> Result<()> {
        let mut course = Course::default();
        if !temperatures.is_empty() {
            course.schedule = Some(Schedule::list(temperatures)?);
        }
        self.run(&course, &Control::new()).map(drop)
    }

    /// Follows a course. If that is interrupted, the chains keep the sweeps that they have made.
    pub fn run(&mut self, course: &Course, control: &Control) -> Result<Stop> {
        let engine = self.engine.clone();
        let session = Session::plain(&engine, control);
        let plan = self.plan(course, &session)?;
        engine.install(|| self.follow(plan, &session))
    }

    /// Returns none for a course that has no sweeps.
    fn plan(&self, course: &Course, session: &Session) -> Result<Option<Plan>> {
        let run = RunOptions {
            sweeps: course.sweeps,
            time_limit: course.time_limit,
            ..RunOptions::default()
        };
        run.validate()?;
        let Some(schedule) = course.schedule.clone() else {
            return match course.sweeps {
                Some(_) => Err(Error::needs("sweeps", "schedule")),
                None => Ok(None),
            };
        };
        if course.sweeps.or(schedule.own_sweeps()).is_none() && course.time_limit.is_none() {
            let reason = "the schedule has no length, and there is no time limit";
            return Err(Error::missing("sweeps", reason));
        }
        let terms = self.model.ids.len() + self.model.couplings.len();
        let closing_seconds =
            CLOSING_SECONDS + CLOSING_SECONDS_PER_TERM * (self.chains.len() * terms) as f64;
        Ok(Some(Plan {
            phase: "sweeping",
            schedule,
            sweeps: course.sweeps,
            deadline: session.deadline(&run, closing_seconds),
            from: Cursor::default(),
        }))
    }

    fn follow(&mut self, plan: Option<Plan>, session: &Session) -> Result<Stop> {
        let restrictions = self.model.resolve_restrictions()?;
        let simulator = self.simulator(&restrictions, plan.as_ref(), session.engine)?;
        let graph = &simulator.graph;
        let mut replicas = simulator.start(self.chains.clone(), 0)?;
        self.load_states(&mut replicas, graph)?;

        let mut stop = Stop::Done;
        if let Some(plan) = plan {
            let mut chains = Unmeasured {
                replicas: &mut replicas,
            };
            stop = session.sweep(&mut chains, &plan)?.stop;
        }
        self.store_states(&replicas, graph, &restrictions)?;
        Ok(stop)
    }

    fn simulator<'a>(
        &self,
        restrictions: &Resolved,
        plan: Option<&Plan>,
        engine: &'a Engine,
    ) -> Result<Simulator<'a>> {
        // Chains at one temperature sample a distribution, which sets how finely weights are rounded.
        let sampled_temperature = plan
            .and_then(|plan| plan.schedule.as_constant())
            .filter(|&temperature| temperature > 0.0);
        let qubo = Qubo::of(&self.model, restrictions);
        let graph = Graph::new(&qubo, restrictions, sampled_temperature);
        let gpu = engine.gpu_for(graph.gains_from_gpu(Some(self.chains.len() as u32)));
        let launch = Launch {
            seed: self.seed,
            adapter: None,
        };
        Simulator::new(graph, engine, gpu, launch, self.rule, self.scan)
    }

    /// Puts the kept chains in place of the replicas' random start, if they have begun.
    fn load_states(&self, replicas: &mut Replicas, graph: &Graph) -> Result<()> {
        replicas.sweeps = self.sweeps;
        if self.states.is_empty() {
            return Ok(());
        }
        let variables = self.model.ids.len();
        replicas.set_states(|chain| {
            let state = &self.states[chain * variables..][..variables];
            let indices = graph.model_indices.iter();
            Some(indices.map(move |&index| state[index as usize] == 1))
        })
    }

    /// Keeps the replicas' states, with the values of the held variables among them.
    fn store_states(
        &mut self,
        replicas: &Replicas,
        graph: &Graph,
        restrictions: &Resolved,
    ) -> Result<()> {
        let domain = self.model.domain;
        let found = replicas.states(0..self.chains.len())?;
        let held: Vec<i8> = restrictions
            .held_on()
            .map(|is_on| domain.value(is_on))
            .collect();
        let chunk = held.len().max(1);
        self.states = held.repeat(self.chains.len());
        self.states
            .par_chunks_mut(chunk)
            .with_min_len(1 + MIN_VARIABLES_PER_TASK / chunk)
            .enumerate()
            .for_each(|(chain, state)| {
                for (&index, is_on) in graph.model_indices.iter().zip(found.of(chain)) {
                    state[index as usize] = domain.value(is_on);
                }
            });
        self.sweeps = replicas.sweeps;
        self.device = replicas.device.clone();
        Ok(())
    }

    /// The values by chain and variable. There are none until the chains have run or been set.
    pub fn states(&self) -> &[i8] {
        &self.states
    }

    /// Each chain's objective, recomputed from the model. It is NaN while there are no states.
    pub fn values(&self) -> Vec<f64> {
        let min_chains = 1 + MIN_COUPLINGS_PER_TASK / (1 + self.model.couplings.len());
        self.engine.install(|| {
            (0..self.chains.len())
                .into_par_iter()
                .with_min_len(min_chains)
                .map(|chain| self.value_of(chain))
                .collect()
        })
    }

    fn value_of(&self, chain: usize) -> f64 {
        let variables = self.model.ids.len();
        match self.states.get(chain * variables..(chain + 1) * variables) {
            Some(state) => self.model.value(state),
            None => f64::NAN,
        }
    }

    /// What the last sweeps ran on.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

/// Chains that are swept with no pause to measure them.
struct Unmeasured<'a, 's> {
    replicas: &'a mut Replicas<'s>,
}

impl Chains for Unmeasured<'_, '_> {
    fn unit(&self) -> &'static str {
        "updates"
    }

    fn work_per_sweep(&self) -> f64 {
        self.replicas.updates_per_sweep()
    }

    fn batch_limit(&self) -> u64 {
        MAX_BATCH_SWEEPS
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.replicas.sweep(batch.temperatures, 1)
    }
}
