//! One round of annealing, as the run loop sees it.

use super::incumbent::Incumbent;
use super::planner::{Done, SMALL_VARIABLES};
use super::presolve::Presolve;
use super::round::Round;
use crate::files::output::{SavedTrace, Trace};
use crate::quadratic::Model;
use crate::quadratic::kernel::{LANES, Replicas, SavedReplicas, Simulator};
use crate::quadratic::restrictions::Resolved;
use crate::run::{Batch, Chains, Cursor, Flow, Plan, drive, expect_fit, thinning_pause};
use crate::{Annealing, Control, Device, Result, RunOptions, Stop};
use serde::{Deserialize, Serialize};
use std::time::Instant;

pub(super) const TRACE_HEADER: [&str; 6] = [
    "seconds",
    "round",
    "sweep",
    "temperature",
    "best_value",
    "mean_value",
];
/// Sweeps at T = 0 that end a round.
const QUENCH: [f64; 3] = [0.0; 3];
/// Taking clusters from one chain costs about as much as this many sweeps of 32.
const SWEEPS_PER_ABSORPTION: u64 = 40;
const LEAST_PATIENCE: usize = 4;
/// A round that selects keeps this many of each 32 chains, whenever it has cooled by this factor.
const SELECTION_KEEPS: usize = 24;
const SELECTION_COOLING: f64 = 1.1;

pub(super) struct Search<'a> {
    pub model: &'a Model,
    pub restrictions: &'a Resolved,
    pub presolve: &'a Presolve,
    pub simulator: &'a Simulator<'a>,
    pub options: &'a RunOptions,
    pub control: &'a Control,
    pub incumbent: Incumbent<'a>,
    pub trace: Trace<6>,
    pub device: Device,
    /// Updates made, and the seconds that they took.
    pub swept: (f64, f64),
    pub done: Vec<Done>,
    /// Whether no state is better than the incumbent.
    pub is_proved: bool,
}

/// A round, and how far it has come.
#[derive(Serialize, Deserialize)]
pub(super) struct Underway {
    round: Round,
    /// Whether it is to be stretched over the time left.
    pub fills: bool,
    cursor: Cursor,
    replicas: Option<SavedReplicas>,
    /// The temperature at the latest selection, if the round selects.
    selected_at: Option<f64>,
}

impl Underway {
    pub fn new(round: Round, fills: bool) -> Self {
        Self {
            selected_at: round.selects.then_some(f64::INFINITY),
            round,
            fills,
            cursor: Cursor::default(),
            replicas: None,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    done: Vec<Done>,
    underway: Option<Underway>,
    /// The incumbent's state, energy and hits.
    best: (Vec<bool>, i64, u64),
    swept: (f64, f64),
    trace: SavedTrace,
}

struct Annealer<'a, 's> {
    search: &'a mut Search<'s>,
    replicas: Replicas<'s>,
    underway: Underway,
    temperature: f64,
}

impl Search<'_> {
    pub fn save(&mut self, underway: Option<Underway>) -> Result<()> {
        let best = (
            self.incumbent.state.clone(),
            self.incumbent.energy,
            self.incumbent.hits,
        );
        self.control.save(&Saved {
            done: self.done.clone(),
            underway,
            best,
            swept: self.swept,
            trace: self.trace.save()?,
        })
    }

    /// Takes up a saved search, if there is one, and returns the round that it was in.
    pub fn restore(&mut self) -> Result<Option<Underway>> {
        let Some(Saved {
            done,
            underway,
            best,
            swept,
            trace,
        }) = self.control.restore()?
        else {
            return Ok(None);
        };
        expect_fit(best.0.len() == self.simulator.graph.variables() || best.1 == i64::MAX)?;
        (
            self.incumbent.state,
            self.incumbent.energy,
            self.incumbent.hits,
        ) = best;
        (self.done, self.swept) = (done, swept);
        self.trace.restore(trace)?;
        Ok(underway)
    }

    /// Runs a round to its end, and notes it as it was really run.
    pub fn anneal(&mut self, mut underway: Underway, deadline: Option<Instant>) -> Result<Stop> {
        let (simulator, control, mut round, started) = (
            self.simulator,
            self.control,
            underway.round.clone(),
            Instant::now(),
        );
        let mut replicas = simulator.start(
            self.options.chain_range(round.chains)?,
            self.done.len() as u32 + 1,
        )?;
        underway
            .replicas
            .take()
            .iter()
            .try_for_each(|saved| replicas.restore(saved))?;
        self.device = replicas.device.clone();
        let (sweeps, from) = (
            (!underway.fills).then_some(round.annealing.sweeps),
            underway.cursor.clone(),
        );
        let plan = Plan {
            phase: "annealing",
            schedule: round.annealing.schedule.clone(),
            sweeps,
            deadline,
            from,
        };
        let mut annealer = Annealer {
            search: self,
            replicas,
            underway,
            temperature: 0.0,
        };
        let outcome = drive(&mut annealer, &plan, simulator.engine(), control)?;
        annealer.replicas.sweep(&QUENCH, 1)?;
        annealer.temperature = 0.0;
        let energies = annealer.look(outcome.done + QUENCH.len() as u64)?;
        let (work, replicas) = (annealer.work().1, annealer.replicas);

        let patience = (outcome.done * u64::from(round.chains.div_ceil(LANES as u32))
            / SWEEPS_PER_ABSORPTION) as usize
            + LEAST_PATIENCE;
        // In a small model, going through every chain is too quick to matter once rounds have grown.
        let is_small =
            simulator.graph.variables() <= SMALL_VARIABLES && round.chains > LANES as u32;
        let target = self.options.target.map(|target| self.model.signed(target));
        let has_clusters = self.incumbent.recombine(
            &replicas,
            &energies,
            if is_small { energies.len() } else { patience },
            |best| target.is_none_or(|target| simulator.graph.energy(best.energy) > target),
        )?;
        let is_free = self.options.sweeps.is_none() && self.options.schedule.is_none();
        self.is_proved = simulator.graph.variables() == 0
            || (is_free
                && self
                    .incumbent
                    .search_exhaustively(simulator.engine().simd.level));
        // Chains that select among themselves may all be copies of one.
        let families = energies.chunks(if round.selects { LANES } else { 1 });
        self.incumbent.hits += families
            .filter(|family| family.contains(&self.incumbent.energy))
            .count() as u64;
        self.swept = (
            self.swept.0 + work * outcome.done as f64,
            self.swept.1 + outcome.seconds,
        );
        round.annealing = Annealing {
            sweeps: outcome.sweeps,
            schedule: outcome.schedule,
        };
        let seconds = plan.from.seconds + started.elapsed().as_secs_f64();
        self.done.push(Done {
            round,
            has_clusters,
            seconds,
            energy: self.incumbent.energy,
        });
        Ok(outcome.stop)
    }

    /// The best state, for all the model's variables.
    pub fn assignment(&self) -> Vec<i8> {
        let mut are_on: Vec<bool> = self
            .restrictions
            .held
            .iter()
            .map(|held| *held == Some(true))
            .collect();
        self.simulator
            .graph
            .model_indices
            .iter()
            .zip(&self.incumbent.state)
            .for_each(|(&index, &is_on)| are_on[index as usize] = is_on);
        self.presolve.restore(&mut are_on);
        are_on
            .into_iter()
            .map(|is_on| self.model.domain.value(is_on))
            .collect()
    }

    /// The kernels' energy is rounded, so the model itself has the last word.
    pub fn is_at_target(&self) -> bool {
        let (graph, model) = (&self.simulator.graph, self.model);
        let Some(target) = self.options.target.map(|target| model.signed(target)) else {
            return false;
        };
        let is_near =
            graph.energy(self.incumbent.energy) <= target + 1e-6 * (target - graph.offset).abs();
        is_near && model.signed(model.value(&self.assignment())) <= target
    }
}

impl Annealer<'_, '_> {
    fn look(&mut self, sweep: u64) -> Result<Vec<i64>> {
        let search = &mut *self.search;
        let energies = search.incumbent.measure(&mut self.replicas)?;
        let value = |energy: i64| search.model.signed(search.simulator.graph.energy(energy));
        let mean =
            energies.iter().map(|&energy| value(energy)).sum::<f64>() / energies.len() as f64;
        let best = value(search.incumbent.energy);
        search.trace.push([
            search.control.seconds(),
            (search.done.len() + 1) as f64,
            sweep as f64,
            self.temperature,
            best,
            mean,
        ])?;
        Ok(energies)
    }
}

impl Chains for Annealer<'_, '_> {
    fn work(&self) -> (&'static str, f64) {
        (
            "updates",
            (self.search.simulator.graph.variables() * self.replicas.chains()) as f64,
        )
    }

    fn batch_limit(&self) -> u64 {
        1 << 16
    }

    fn next_pause(&self, done: u64) -> u64 {
        thinning_pause(done, 8)
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.temperature = batch.temperatures[batch.temperatures.len() - 1];
        self.replicas.sweep(batch.temperatures, 1)
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        self.look(done)?;
        if self
            .underway
            .selected_at
            .is_some_and(|before| self.temperature * SELECTION_COOLING < before)
        {
            self.underway.selected_at = Some(self.temperature);
            self.replicas.select(SELECTION_KEEPS)?;
        }
        Ok(if self.search.is_at_target() {
            Flow::TargetReached
        } else {
            Flow::Continue
        })
    }

    fn save(&mut self, cursor: Cursor, _: &Control) -> Result<()> {
        let (round, replicas) = (self.underway.round.clone(), Some(self.replicas.save()?));
        self.search.save(Some(Underway {
            round,
            cursor,
            replicas,
            ..self.underway
        }))
    }
}
