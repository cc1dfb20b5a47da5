//! The length and width of each round, and when to stop.
//!
//! Nobody knows in advance how slowly a model must be cooled, so rounds start short and double.
//! That costs at most a few times what the right length would have.

use super::options::Job;
use super::round::Round;
use super::state::{FinishedRound, State, Underway};
use crate::quadratic::kernel::{Graph, LANES};
use crate::run::{Deadline, DeviceClass};
use crate::{Annealing, Control, Schedule};

/// The first round is one pack of chains, for this many sweeps.
const FIRST_CHAINS: u32 = LANES as u32;
const FIRST_SWEEPS: u64 = 40;
/// The chains of a round whose sweeps are given.
const FIXED_LENGTH_CHAINS: u32 = 4 * LANES as u32;
/// The chains of every round on a hardware GPU.
const GPU_CHAINS: u32 = 8192;
/// Elsewhere rounds widen up to this many chains, or to the second number in a small model that is
/// pieced together.
const MOST_CHAINS: u32 = 1024;
const MOST_VARIED_CHAINS: u32 = 8192;
/// A model is small if the presolve leaves at most this many variables.
pub(super) const SMALL_VARIABLES: usize = 500;
/// Chains double once a round has this many sweeps for each variable and pack.
const SWEEPS_TO_WIDEN: f64 = 0.5;
/// A round of this many sweeps is long enough to share with a second core, by a second pack.
const SWEEPS_TO_SHARE: u64 = 16 * FIRST_SWEEPS;

/// One long round beats several shorter ones. So once the time left is less than this many of the
/// latest round, which three more doublings would take, the next round takes it all.
const ROUNDS_TO_FILL: f64 = 14.0;
/// That last round is left out if it would have less than this part of the latest one's time.
const LEAST_FILLING: f64 = 0.5;

/// With no time limit, the search ends before its work would pass this many edges read: a few
/// seconds on one core. A GPU is given more, and a software adapter less.
const CPU_WORK: f64 = 2e11;
const GPU_WORK: f64 = 100.0 * CPU_WORK;
const SOFTWARE_WORK: f64 = 0.01 * CPU_WORK;
/// This many rounds are run whatever their work.
const LEAST_ROUNDS: usize = 4;
/// The search ends sooner once the best value has stood through this many doublings, and this many
/// chains have found it independently.
const STANDING_ROUNDS: usize = 4;
const ENOUGH_HITS: u64 = 12;

pub(super) struct Planner<'a> {
    pub job: &'a Job,
    pub graph: &'a Graph,
    pub device_class: DeviceClass,
    /// The schedule of every round, unless the job has a plan.
    pub schedule: Schedule,
    pub deadline: Option<Deadline>,
}

#[derive(Clone, Copy)]
struct RoundSize {
    chains: u32,
    sweeps: u64,
}

impl RoundSize {
    fn of(round: &Round) -> Self {
        Self {
            chains: round.chains,
            sweeps: round.annealing.sweeps,
        }
    }
}

impl Planner<'_> {
    /// The next round, unless the search is over.
    pub fn next(&self, state: &State, control: &Control) -> Option<Underway> {
        let finished = state.finished.as_slice();
        if let Some(plan) = &self.job.plan {
            return plan.get(finished.len()).cloned().map(Underway::new);
        }
        let Some(latest) = finished.last() else {
            return Some(Underway::new(self.round(self.first_size(), finished)));
        };
        let size = self.size_after(RoundSize::of(&latest.round), finished);
        let mut next = Underway::new(self.round(size, finished));
        let has_fixed_length = self.fixed_sweeps().is_some();

        let goes_on = match self.deadline {
            Some(deadline) => {
                let rounds_left = control.seconds_until(deadline) / latest.seconds;
                next.fills_time = !has_fixed_length && rounds_left < ROUNDS_TO_FILL;
                rounds_left >= if next.fills_time { LEAST_FILLING } else { 1.0 }
            }
            None if has_fixed_length => false,
            None => !self.is_settled(state) && !self.exceeds_work(finished, &next.round),
        };
        goes_on.then_some(next)
    }

    /// Whether a saved round could be the one after `earlier` others.
    pub fn allows(&self, earlier: usize, round: &Round) -> bool {
        let most = match &self.job.plan {
            Some(plan) => match plan.get(earlier) {
                Some(planned) => RoundSize::of(planned),
                None => return false,
            },
            None => {
                let doubled = FIRST_SWEEPS.saturating_mul(2u64.saturating_pow(earlier as u32));
                RoundSize {
                    chains: self.fixed_chains().unwrap_or(MOST_VARIED_CHAINS),
                    sweeps: self.fixed_sweeps().unwrap_or(doubled),
                }
            }
        };
        round.is_sound() && round.chains <= most.chains && round.annealing.sweeps <= most.sweeps
    }

    /// The sweeps of every round, if the job or its schedule gives them.
    fn fixed_sweeps(&self) -> Option<u64> {
        self.job.run.sweeps.or(self.schedule.own_sweeps())
    }

    /// The chains of every round, if the job or its device gives them.
    fn fixed_chains(&self) -> Option<u32> {
        match self.device_class {
            DeviceClass::Hardware => self.job.run.chains.or(Some(GPU_CHAINS)),
            DeviceClass::Cpu | DeviceClass::Software => self.job.run.chains,
        }
    }

    fn round(&self, size: RoundSize, finished: &[FinishedRound]) -> Round {
        let chains = self.fixed_chains().unwrap_or(size.chains);
        let mut round = Round::new(chains, Annealing::new(size.sweeps, self.schedule.clone()));
        // Selection helps random graphs, but spends the variety that lattices are pieced together from.
        round.selects = self.fixed_sweeps().is_none()
            && finished.first().is_some_and(|first| !first.has_clusters);
        round
    }

    fn first_size(&self) -> RoundSize {
        match self.fixed_sweeps() {
            Some(sweeps) => RoundSize {
                chains: FIXED_LENGTH_CHAINS,
                sweeps,
            },
            None => RoundSize {
                chains: FIRST_CHAINS,
                sweeps: FIRST_SWEEPS,
            },
        }
    }

    fn size_after(&self, latest: RoundSize, finished: &[FinishedRound]) -> RoundSize {
        let mut next = latest;
        match self.fixed_sweeps() {
            Some(sweeps) => next.sweeps = sweeps,
            None if self.widens(latest, finished) => next.chains *= 2,
            None => next.sweeps *= 2,
        }
        next
    }

    /// Whether the next round doubles its chains, in place of its sweeps.
    fn widens(&self, latest: RoundSize, finished: &[FinishedRound]) -> bool {
        if self.fixed_chains().is_some() {
            return false;
        }
        if latest.chains == FIRST_CHAINS && latest.sweeps >= SWEEPS_TO_SHARE {
            return true;
        }
        let variables = self.graph.variables();
        // A small model that is pieced together gains from many chains, more than from slow ones.
        let wants_variety =
            variables <= SMALL_VARIABLES && finished.iter().any(|round| round.has_clusters);
        if wants_variety {
            return latest.sweeps >= variables as u64 && latest.chains < MOST_VARIED_CHAINS;
        }
        let enough_sweeps =
            SWEEPS_TO_WIDEN * variables as f64 * f64::from(latest.chains) / LANES as f64;
        latest.sweeps as f64 >= enough_sweeps && latest.chains < MOST_CHAINS
    }

    /// Whether the best value seems final. A search for a target goes on regardless.
    fn is_settled(&self, state: &State) -> bool {
        let best = &state.incumbent;
        let finished = state.finished.iter();
        let standing = finished.filter(|round| round.energy == best.energy).count();
        standing > STANDING_ROUNDS && best.hits >= ENOUGH_HITS && self.job.target.is_none()
    }

    /// Whether the next round would take an untimed search past the work that it is allowed.
    fn exceeds_work(&self, finished: &[FinishedRound], next: &Round) -> bool {
        let allowed = match self.device_class {
            DeviceClass::Cpu => CPU_WORK,
            DeviceClass::Hardware => GPU_WORK,
            DeviceClass::Software => SOFTWARE_WORK,
        };
        let spent: f64 = finished.iter().map(|done| self.work(&done.round)).sum();
        finished.len() >= LEAST_ROUNDS && spent + self.work(next) > allowed
    }

    /// The edges that a round reads.
    fn work(&self, round: &Round) -> f64 {
        self.graph.sweep_cost() * f64::from(round.chains) * round.annealing.sweeps as f64
    }
}
