//! The chains of one round, which are measured and may select among themselves as they cool.

use super::problem::Problem;
use super::state::{State, Underway};
use crate::quadratic::kernel::{MAX_BATCH_SWEEPS, Replicas};
use crate::run::{
    Batch, Chains, Cursor, Deadline, Flow, Outcome, Plan, Session, Tracer, thinning_pause,
};
use crate::{Result, Saved};

pub(super) const TRACE_COLUMNS: [&str; 6] = [
    "seconds",
    "round",
    "sweep",
    "temperature",
    "best_value",
    "mean_value",
];
#[cfg(feature = "files")]
pub(crate) const BEST_VALUE_COLUMN: usize = 4;
#[cfg(feature = "files")]
pub(crate) const MEAN_VALUE_COLUMN: usize = 5;

/// The temperatures of the sweeps that end a round.
const QUENCH: [f64; 3] = [0.0; 3];
/// A measurement costs about one sweep, so at least this many lie between two.
const MIN_SWEEPS_PER_MEASUREMENT: u64 = 8;
/// A round that selects keeps this many chains of each pack, whenever it has cooled by this factor.
const SELECTION_SURVIVORS: usize = 24;
const SELECTION_COOLING: f64 = 1.1;

pub(super) struct Annealer<'a, 's> {
    pub session: &'a Session<'s>,
    pub problem: &'a Problem<'s>,
    pub tracer: Tracer<'s>,
    pub state: &'a mut State<'s>,
    pub underway: &'a mut Underway,
    pub replicas: &'a mut Replicas<'s>,
    /// The temperature of the latest sweep.
    pub temperature: f64,
}

/// How a round's chains ended.
pub(super) struct Annealed {
    pub outcome: Outcome,
    /// Each chain's last energy, in the graph's units.
    pub energies: Vec<i64>,
}

impl Annealer<'_, '_> {
    /// Follows the round's schedule, and then quenches the chains, also if they were stopped early.
    pub fn run(mut self, deadline: Option<Deadline>) -> Result<Annealed> {
        let annealing = &self.underway.round.annealing;
        let plan = Plan {
            phase: "annealing",
            schedule: annealing.schedule.clone(),
            sweeps: (!self.underway.fills_time).then_some(annealing.sweeps),
            deadline,
            from: self.underway.cursor.clone(),
        };
        let outcome = self.session.sweep(&mut self, &plan)?;
        self.sweep(&QUENCH)?;
        let energies = self.measure(outcome.done + QUENCH.len() as u64)?;
        Ok(Annealed { outcome, energies })
    }

    fn sweep(&mut self, temperatures: &[f64]) -> Result<()> {
        if let Some(&last) = temperatures.last() {
            self.temperature = last;
        }
        self.replicas.sweep(temperatures, 1)
    }

    /// Returns the chains' energies, and shows them to the incumbent and the trace.
    fn measure(&mut self, sweeps_done: u64) -> Result<Vec<i64>> {
        let energies = self.state.incumbent.measure(self.replicas)?;
        if self.tracer.is_wanted() {
            let values = energies.iter().map(|&energy| self.problem.value(energy));
            self.tracer.push(&[
                self.session.control.seconds(),
                f64::from(self.state.round_number()),
                sweeps_done as f64,
                self.temperature,
                self.problem.value(self.state.incumbent.energy),
                values.sum::<f64>() / energies.len() as f64,
            ])?;
        }
        Ok(energies)
    }

    fn select_if_due(&mut self) -> Result<()> {
        if let Some(selected_at) = &mut self.underway.selected_at
            && self.temperature * SELECTION_COOLING < *selected_at
        {
            *selected_at = self.temperature;
            self.replicas.select(SELECTION_SURVIVORS)?;
        }
        Ok(())
    }
}

impl Chains for Annealer<'_, '_> {
    fn unit(&self) -> &'static str {
        "updates"
    }

    fn work_per_sweep(&self) -> f64 {
        self.replicas.updates_per_sweep()
    }

    fn batch_limit(&self) -> u64 {
        MAX_BATCH_SWEEPS
    }

    fn next_pause(&self, done: u64) -> u64 {
        thinning_pause(done, MIN_SWEEPS_PER_MEASUREMENT)
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.sweep(batch.temperatures)
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        self.measure(done)?;
        self.select_if_due()?;
        Ok(if self.problem.is_at_target(&self.state.incumbent) {
            Flow::TargetReached
        } else {
            Flow::Continue
        })
    }

    fn save(&mut self, cursor: Cursor) -> Result<Option<Saved>> {
        let underway = Underway {
            round: self.underway.round.clone(),
            cursor,
            replicas: Some(self.replicas.save()?),
            ..*self.underway
        };
        self.state.save(Some(underway)).map(Some)
    }
}
