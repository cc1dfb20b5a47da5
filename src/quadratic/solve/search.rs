//! The search as a task, each step of which is one round.

use super::annealer::{Annealed, Annealer};
use super::planner::{Planner, SMALL_VARIABLES};
use super::problem::Problem;
use super::round::Round;
use super::state::{FinishedRound, SavedSearch, State, Underway};
use super::{exhaustive, format1};
use crate::quadratic::kernel::{LANES, Replicas, Simulator};
use crate::run::{Session, Status, Task, Tracer, expect_fit};
use crate::{Annealing, Device, Result, Saved, Stop};

/// Taking clusters from one chain costs about as much as this many sweeps of a pack.
const SWEEPS_PER_RECOMBINATION: u64 = 40;
/// Clusters are taken from at least this many chains of a round.
const LEAST_PATIENCE: usize = 4;

pub(super) struct Search<'a> {
    pub state: State<'a>,
    /// What the latest round ran on.
    pub device: Device,
    session: &'a Session<'a>,
    problem: &'a Problem<'a>,
    simulator: &'a Simulator<'a>,
    planner: Planner<'a>,
    tracer: Tracer<'a>,
    /// The round in which a checkpoint was saved, until the first step takes it up.
    resumed: Option<Underway>,
    /// Whether no state is better than the incumbent.
    is_proved: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        session: &'a Session<'a>,
        problem: &'a Problem<'a>,
        simulator: &'a Simulator<'a>,
        planner: Planner<'a>,
        tracer: Tracer<'a>,
    ) -> Self {
        Self {
            state: State::new(problem.graph, problem.residues),
            device: simulator.device(),
            session,
            problem,
            simulator,
            planner,
            tracer,
            resumed: None,
            is_proved: false,
        }
    }

    /// Takes up a saved search, and refuses one that this job could not have saved.
    pub fn restore(&mut self, saved: &Saved) -> Result<()> {
        let saved: SavedSearch = match saved.format() {
            1 => format1::decode_search(saved, self.planner.job)?,
            _ => saved.decode()?,
        };
        self.resumed = self.state.restore(saved)?;

        let finished = &self.state.finished;
        expect_fit(finished.is_empty() || self.state.incumbent.exists())?;
        for (index, done) in finished.iter().enumerate() {
            expect_fit(self.planner.allows(index, &done.round) && done.seconds >= 0.0)?;
        }
        if let Some(underway) = &self.resumed {
            expect_fit(self.planner.allows(finished.len(), &underway.round))?;
            expect_fit(!underway.fills_time || self.planner.deadline.is_some())?;
        }
        Ok(())
    }

    /// The finished rounds, with all that is needed to repeat them.
    pub fn plan(&self) -> Vec<Round> {
        let finished = self.state.finished.iter();
        finished
            .map(|FinishedRound { round, .. }| Round {
                exhaustive: self.is_exhaustive(round),
                ..round.clone()
            })
            .collect()
    }

    /// Whether every state is tried after a round, or none if the graph leaves no choice.
    fn is_exhaustive(&self, round: &Round) -> Option<bool> {
        if !exhaustive::applies_to(self.problem.graph) {
            return None;
        }
        // Whoever says how to anneal wants to see what that annealing finds.
        let job = self.planner.job;
        let by_default = job.run.sweeps.is_none() && job.schedule.is_none();
        Some(round.exhaustive.unwrap_or(by_default))
    }

    /// Runs a round to its end, and records it as it was really run.
    fn run_round(&mut self, mut underway: Underway) -> Result<Stop> {
        let started = self.session.control.seconds() - underway.cursor.seconds;
        let mut replicas = self.start_replicas(&mut underway)?;
        let annealer = Annealer {
            session: self.session,
            problem: self.problem,
            tracer: self.tracer,
            state: &mut self.state,
            underway: &mut underway,
            replicas: &mut replicas,
            temperature: 0.0,
        };
        let Annealed { outcome, energies } = annealer.run(self.planner.deadline)?;

        let mut round = underway.round;
        let has_clusters = self.recombine(&replicas, &energies, outcome.done)?;
        self.state.incumbent.review(&replicas, &energies)?;
        self.try_to_prove(&round);
        self.count_hits(&round, &energies);

        self.state.effort.updates += replicas.updates_per_sweep() * outcome.done as f64;
        self.state.effort.seconds += outcome.seconds;
        round.annealing = Annealing::new(outcome.sweeps, outcome.schedule);
        self.state.finished.push(FinishedRound {
            round,
            seconds: self.session.control.seconds() - started,
            energy: self.state.incumbent.energy,
            has_clusters,
        });
        Ok(outcome.stop)
    }

    fn start_replicas(&mut self, underway: &mut Underway) -> Result<Replicas<'a>> {
        let chains = self.planner.job.run.chain_range(underway.round.chains)?;
        let mut replicas = self.simulator.start(chains, self.state.round_number())?;
        if let Some(saved) = underway.replicas.take() {
            replicas.restore(&saved)?;
        }
        self.device = replicas.device.clone();
        Ok(replicas)
    }

    /// Takes clusters from the chains, for about as long as they annealed. Returns whether that gained much.
    fn recombine(&mut self, replicas: &Replicas, energies: &[i64], sweeps: u64) -> Result<bool> {
        let chains = replicas.chains();
        // In a small model, going through every chain is too quick to matter once rounds have grown.
        let is_small = self.problem.graph.variables() <= SMALL_VARIABLES && chains > LANES;
        let patience = if is_small {
            chains
        } else {
            let pack_sweeps = sweeps.saturating_mul(chains.div_ceil(LANES) as u64);
            (pack_sweeps / SWEEPS_PER_RECOMBINATION) as usize + LEAST_PATIENCE
        };
        let problem = self.problem;
        let incumbent = &mut self.state.incumbent;
        incumbent.recombine(replicas, energies, patience, |best| {
            !problem.seems_at_target(best)
        })
    }

    fn try_to_prove(&mut self, round: &Round) {
        if self.problem.graph.variables() == 0 {
            self.is_proved = true;
        } else if self.is_exhaustive(round) == Some(true) {
            let level = self.session.engine.simd.level;
            self.state.incumbent.search_exhaustively(level);
            self.is_proved = true;
        }
    }

    fn count_hits(&mut self, round: &Round, energies: &[i64]) {
        // The chains of a pack that selects may all be copies of one.
        let family_size = if round.selects { LANES } else { 1 };
        self.state.incumbent.count_hits(energies, family_size);
    }
}

impl Task for Search<'_> {
    fn step(&mut self) -> Result<Status> {
        let resumed = self.resumed.take();
        let control = self.session.control;
        let Some(underway) = resumed.or_else(|| self.planner.next(&self.state, control)) else {
            return Ok(Status::Done);
        };
        let fills_time = underway.fills_time;
        let stop = self.run_round(underway)?;
        Ok(if self.problem.is_at_target(&self.state.incumbent) {
            Status::TargetReached
        } else if stop == Stop::Interrupted {
            Status::Interrupted
        } else if fills_time || self.is_proved {
            Status::Done
        } else {
            Status::Working
        })
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        self.state.save(None).map(Some)
    }
}
