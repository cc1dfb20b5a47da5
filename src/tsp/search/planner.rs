//! Chooses each step of a search from the instance, the backend, and what earlier steps came to.
//!
//! Merging finds shorter tours the more it has, and its time grows in step. So rounds grow, and
//! each round's time tells how large the next may be. Only a time limit makes the clock count.

use super::annealing::{BRIEF_SWEEPS, brief_sweeps, default_schedule, typical_edge};
use super::state::{Deadlines, Done};
use crate::run::{Deadline, DeviceClass};
use crate::tsp::anneal::MAX_CHAIN_NODES;
use crate::tsp::options::Job;
use crate::tsp::problem::{Costs, Problem};
use crate::tsp::step::{MIN_PART_NODES, Step};
use crate::{Annealing, Control, Result, Schedule};

/// The size of an annealing whose tours are not merged.
#[derive(Clone, Copy)]
struct Unmerged {
    chains: u32,
    /// The proposals of all chains together, which set the sweeps within their bounds.
    proposals: f64,
    max_sweeps: u64,
}

const UNMERGED_MIN_SWEEPS: u64 = 1_000;
const UNMERGED_ON_CPU: Unmerged = Unmerged {
    chains: 16,
    proposals: 4e8,
    max_sweeps: 20_000,
};
const UNMERGED_ON_GPU: Unmerged = Unmerged {
    chains: 4096,
    proposals: 4e10,
    max_sweeps: 20_000,
};
/// A software adapter proves results, and is given little to do.
const UNMERGED_ON_SOFTWARE: Unmerged = Unmerged {
    chains: 16,
    proposals: 3e7,
    max_sweeps: 2_000,
};
/// On a GPU a round anneals at least this many chains for this long, and merges the shortest.
const GPU_ROUND_CHAINS: u32 = 2048;
const GPU_ROUND_SWEEPS: u64 = 1_000;

/// The tours that are merged in the first round.
const FIRST_POPULATION: u32 = 24;
/// The factor by which the population grows from round to round.
const GROWTH: u32 = 4;
/// Windows do better than a round of fewer whole tours than this.
const LEAST_WHOLE_POPULATION: u32 = 150;
/// The most tours that are merged, with a time limit and without.
const TIMED_POPULATION: u32 = 1536;
const UNTIMED_POPULATION: u32 = 384;
/// The population that fits grows as this power of the time, since larger ones also take a few more
/// generations.
const POPULATION_EXPONENT: f64 = 0.97;
/// A round on the CPU takes about as long as so many sweeps of each chain, and more for each node.
const ROUND_SWEEPS_PER_CHAIN: f64 = 250.0;
const ROUND_SWEEPS_PER_CHAIN_NODE: f64 = 0.13;
/// After pieces on a GPU, whose speed tells nothing of merging, a round needs this much time.
const GPU_ROUND_SECONDS: f64 = 10.0;

/// Without a time limit, a step that gains less than this part of the length is the last.
const SMALL_GAIN: f64 = 1e-4;
/// In a tour this many times as long as one of typical edges, the gain is held against the latter.
const HUGE_TOUR_RATIO: f64 = 16.0;
/// With a time limit, the search ends early if this many rounds of the most tours find one length unaided.
const AGREEING_ROUNDS: usize = 3;
/// The part of the time left that a round is planned to take.
const ROUND_SHARE: f64 = 0.85;
/// The part of the time left after which a round's annealing is hurried to an end.
const ANNEALING_SHARE: f64 = 0.7;

/// Up to this size, two rounds that find one length unaided leave little doubt.
const TINY_NODES: usize = 200;
/// Up to these sizes the first step merges whole tours, with a time limit and without.
const TIMED_WHOLE_NODES: usize = 2_500;
const UNTIMED_WHOLE_NODES: usize = 6_500;

#[derive(Clone, Copy)]
struct PieceSize {
    cities: usize,
    /// The sweeps between two cuts.
    cut_every: u64,
}

const PIECES_ON_CPU: PieceSize = PieceSize {
    cities: 8192,
    cut_every: 256,
};
/// A GPU needs many pieces, and cuts cost it more.
const PIECES_ON_GPU: PieceSize = PieceSize {
    cities: 1024,
    cut_every: 4096,
};
/// Even a short tour is cut into this many pieces, for several threads.
const MIN_PIECES: usize = 8;

#[derive(Clone, Copy)]
struct WindowSize {
    cities: usize,
    chains: u32,
}

const FIRST_WINDOWS: WindowSize = WindowSize {
    cities: 500,
    chains: 10,
};
const LARGEST_WINDOWS: WindowSize = WindowSize {
    cities: 8_000,
    chains: 256,
};
/// A pass of [grown](WindowSize::grown) windows takes about this many times as long.
const GROWN_WINDOWS_SLOWDOWN: f64 = 2.0;
/// Without a time limit, no pass of windows exceeds this many nodes times chains, weighted by
/// window size. That is about a minute on two cores.
const UNTIMED_WINDOW_WORK: f64 = 5e7;

impl WindowSize {
    /// Twice the cities, and half as many chains again.
    fn grown(self) -> Self {
        Self {
            cities: (2 * self.cities).min(LARGEST_WINDOWS.cities),
            chains: (3 * self.chains / 2).min(LARGEST_WINDOWS.chains),
        }
    }

    /// A pass over the whole map.
    fn step(self) -> Step {
        Step::Windows {
            cities: self.cities,
            chains: self.chains,
            count: usize::MAX,
        }
    }
}

pub(super) struct Planner<'a> {
    pub problem: &'a Problem,
    pub job: &'a Job,
    pub device_class: DeviceClass,
    pub control: &'a Control,
    pub deadline: Option<Deadline>,
}

impl Planner<'_> {
    /// The step to take after those `done`, which have left a best tour of this cost.
    pub fn next(&self, done: &[Done], cost: i64) -> Result<Option<Step>> {
        let Some(last) = done.last() else {
            return self.first().map(Some);
        };
        if self.job.no_merge || !last.is_whole || self.seconds_left() <= 0.0 {
            return Ok(None);
        }
        match last.step {
            Step::Round { merged, .. } if self.is_timed() => {
                self.after_timed_round(done, merged, cost)
            }
            Step::Round { merged, .. } => self.after_untimed_round(last, merged, cost),
            Step::Pieces { ref annealing, .. } => {
                let sweep_seconds = last.seconds / annealing.sweeps as f64;
                self.after_pieces(sweep_seconds).map(Some)
            }
            Step::Windows { cities, chains, .. } => {
                let size = self.after_windows(last, WindowSize { cities, chains }, cost);
                Ok(size.map(WindowSize::step))
            }
        }
    }

    /// When a step that begins now, after those `done`, must end.
    pub fn deadlines(&self, done: &[Done], step: &Step) -> Deadlines {
        let is_first = done.is_empty();
        let only_anneals = self.job.no_merge || matches!(step, Step::Pieces { .. });
        let share = if is_first && only_anneals {
            1.0
        } else {
            ANNEALING_SHARE
        };
        Deadlines {
            annealing: self.control.share_of(self.deadline, share),
            fills: self.job.no_merge && self.is_timed() && self.given_sweeps().is_none(),
            step: self.deadline,
        }
    }

    /// Whether the planner ever gives a step so many chains. A damaged checkpoint may have any number.
    pub fn could_choose(&self, step: &Step) -> bool {
        match *step {
            Step::Round { chains, merged, .. } => {
                let max_chains = self.job.run.chains.unwrap_or(UNMERGED_ON_GPU.chains);
                chains <= max_chains && merged <= TIMED_POPULATION
            }
            Step::Pieces { .. } => true,
            Step::Windows { chains, .. } => chains <= LARGEST_WINDOWS.chains,
        }
    }

    /// Whether the planner ever gives a step so many sweeps.
    pub fn could_anneal(&self, step: &Step) -> bool {
        let max_sweeps = self.given_sweeps().unwrap_or(self.unmerged().max_sweeps);
        step.annealing()
            .is_none_or(|annealing| annealing.sweeps <= max_sweeps)
    }

    fn first(&self) -> Result<Step> {
        let given_chains = self.job.run.chains;
        if self.job.no_merge {
            if !self.starts_with_whole_tours() {
                return self.pieces(self.unmerged_sweeps(1));
            }
            let chains = given_chains.unwrap_or(self.unmerged().chains);
            return Ok(Step::Round {
                chains,
                annealing: self.annealing(self.unmerged_sweeps(chains))?,
                merged: 0,
                generations: 0,
            });
        }
        if !self.starts_with_whole_tours() {
            return self.pieces(BRIEF_SWEEPS);
        }
        self.round(given_chains.map_or(FIRST_POPULATION, |chains| chains.min(UNTIMED_POPULATION)))
    }

    fn starts_with_whole_tours(&self) -> bool {
        let max_nodes = if self.job.no_merge || self.job.run.chains.is_some() {
            MAX_CHAIN_NODES
        } else if self.is_timed() {
            TIMED_WHOLE_NODES
        } else {
            UNTIMED_WHOLE_NODES
        };
        let can_be_cut = !self.problem.points.is_empty();
        !can_be_cut || self.problem.nodes <= max_nodes
    }

    fn unmerged(&self) -> Unmerged {
        match self.device_class {
            DeviceClass::Cpu => UNMERGED_ON_CPU,
            DeviceClass::Hardware => UNMERGED_ON_GPU,
            DeviceClass::Software => UNMERGED_ON_SOFTWARE,
        }
    }

    fn unmerged_sweeps(&self, chains: u32) -> u64 {
        let size = self.unmerged();
        let proposals_per_sweep = f64::from(chains) * self.problem.nodes as f64;
        let sweeps = (size.proposals / proposals_per_sweep) as u64;
        sweeps.clamp(UNMERGED_MIN_SWEEPS, size.max_sweeps)
    }

    fn after_untimed_round(&self, last: &Done, merged: u32, cost: i64) -> Result<Option<Step>> {
        // Annealing cannot rearrange huge edges, so small rounds may agree on the wrong ones.
        let is_easy =
            self.problem.nodes <= TINY_NODES && !matches!(self.problem.costs, Costs::Wide(_));
        let is_confirmed = is_easy && last.own_cost == last.cost_before;
        let is_exhausted = merged >= UNTIMED_POPULATION && self.gained_little(last, cost);
        if self.job.run.chains.is_some() || is_confirmed || is_exhausted {
            return Ok(None);
        }
        let population = (GROWTH * merged).min(UNTIMED_POPULATION);
        self.round(population).map(Some)
    }

    fn after_timed_round(&self, done: &[Done], merged: u32, cost: i64) -> Result<Option<Step>> {
        let agrees = |done: &&Done| match done.step {
            Step::Round { merged, .. } => merged >= TIMED_POPULATION && done.own_cost == cost,
            _ => false,
        };
        if done.iter().filter(agrees).count() >= AGREEING_ROUNDS {
            return Ok(None);
        }
        let last_seconds = done[done.len() - 1].seconds;
        let time_ratio = ROUND_SHARE * self.seconds_left() / last_seconds;
        let affordable = f64::from(merged) * time_ratio.powf(POPULATION_EXPONENT);
        if self.job.run.chains.is_some() {
            return if affordable >= f64::from(merged) {
                self.round(merged).map(Some)
            } else {
                Ok(None)
            };
        }

        // One large round beats two of middling size, so the last takes all the time.
        let is_last = affordable < f64::from(GROWTH * GROWTH * merged);
        let population = if is_last {
            affordable as u32
        } else {
            GROWTH * merged
        };
        if population >= FIRST_POPULATION {
            return self.round(population.min(TIMED_POPULATION)).map(Some);
        }
        let has_windows =
            !self.problem.points.is_empty() && self.problem.nodes > FIRST_WINDOWS.cities;
        Ok(has_windows.then(|| FIRST_WINDOWS.step()))
    }

    /// Windows gain faster at first, but a large enough round on the whole tour ends shorter.
    fn after_pieces(&self, sweep_seconds: f64) -> Result<Step> {
        let nodes = self.problem.nodes;
        let affords_round = if self.device_class == DeviceClass::Hardware {
            nodes <= UNTIMED_WHOLE_NODES && self.seconds_left() >= GPU_ROUND_SECONDS
        } else {
            let chain_sweeps = ROUND_SWEEPS_PER_CHAIN + ROUND_SWEEPS_PER_CHAIN_NODE * nodes as f64;
            let affordable = self.seconds_left() / (sweep_seconds * chain_sweeps);
            affordable >= f64::from(LEAST_WHOLE_POPULATION)
        };
        if self.is_timed() && affords_round && nodes <= MAX_CHAIN_NODES {
            self.round(FIRST_POPULATION)
        } else {
            Ok(FIRST_WINDOWS.step())
        }
    }

    fn after_windows(&self, last: &Done, size: WindowSize, cost: i64) -> Option<WindowSize> {
        let grown = size.grown();
        if self.is_timed() {
            let affords_growth = self.seconds_left() > GROWN_WINDOWS_SLOWDOWN * last.seconds;
            return Some(if affords_growth { grown } else { size });
        }
        let weight = (grown.cities / FIRST_WINDOWS.cities) as f64;
        let work = self.problem.nodes as f64 * f64::from(grown.chains) * weight;
        (work <= UNTIMED_WINDOW_WORK && !self.gained_little(last, cost)).then_some(grown)
    }

    /// Whether a step that left a best tour of this cost was hardly worth taking.
    fn gained_little(&self, step: &Done, cost: i64) -> bool {
        let gain = step.cost_before.saturating_sub(cost) as f64;
        if gain > SMALL_GAIN * cost as f64 {
            return false;
        }
        // Beside a few huge edges that every tour needs, any gain would seem small.
        let problem = self.problem;
        let ordinary_cost = problem.nodes as f64 * typical_edge(problem) * problem.unit;
        cost as f64 <= HUGE_TOUR_RATIO * ordinary_cost || gain <= SMALL_GAIN * ordinary_cost
    }

    fn round(&self, merged: u32) -> Result<Step> {
        let mut chains = merged;
        let mut sweeps = brief_sweeps(self.problem);
        if self.device_class == DeviceClass::Hardware {
            chains = merged.max(GPU_ROUND_CHAINS);
            sweeps = GPU_ROUND_SWEEPS;
        }
        Ok(Step::Round {
            chains: self.job.run.chains.unwrap_or(chains),
            annealing: self.annealing(sweeps)?,
            merged,
            generations: u64::MAX,
        })
    }

    fn pieces(&self, sweeps: u64) -> Result<Step> {
        let size = match self.device_class {
            DeviceClass::Hardware => PIECES_ON_GPU,
            DeviceClass::Cpu | DeviceClass::Software => PIECES_ON_CPU,
        };
        let cities = size.cities.min(self.problem.nodes / MIN_PIECES);
        Ok(Step::Pieces {
            cities: cities.max(MIN_PART_NODES),
            cut_every: size.cut_every,
            annealing: self.annealing(sweeps)?,
        })
    }

    /// The user's length and schedule, or else these sweeps and the default schedule.
    fn annealing(&self, default_sweeps: u64) -> Result<Annealing> {
        let schedule = match &self.job.schedule {
            Some(schedule) => schedule.clone(),
            None => default_schedule(self.problem)?,
        };
        let sweeps = self.given_sweeps().unwrap_or(default_sweeps);
        Ok(Annealing::new(sweeps, schedule))
    }

    /// The sweeps that the user gave, or that the user's schedule brings with it.
    fn given_sweeps(&self) -> Option<u64> {
        let of_schedule = self.job.schedule.as_ref().and_then(Schedule::own_sweeps);
        self.job.run.sweeps.or(of_schedule)
    }

    fn is_timed(&self) -> bool {
        self.deadline.is_some()
    }

    fn seconds_left(&self) -> f64 {
        match self.deadline {
            Some(deadline) => self.control.seconds_until(deadline),
            None => f64::INFINITY,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tsp::instance::{Ends, Instance};
    use crate::tsp::reduction::Reduction;

    /// The first step on a hardware GPU, which the integration tests cannot count on having.
    fn first_step_on_hardware(cities: u32, no_merge: bool) -> Step {
        let place = |city: u32| [city % 100, city / 100].map(f64::from);
        let grid: Vec<[f64; 2]> = (0..cities).map(place).collect();
        let instance = Instance::from_points(&grid).unwrap();
        let reduction = Reduction::new(&instance, Ends::default(), &Control::new()).unwrap();
        let planner = Planner {
            problem: &reduction.problem,
            job: &Job {
                no_merge,
                ..Job::default()
            },
            device_class: DeviceClass::Hardware,
            control: &Control::new(),
            deadline: None,
        };
        let step = planner.first().unwrap();
        assert!(planner.could_choose(&step) && planner.could_anneal(&step));
        step
    }

    #[test]
    fn a_gpu_is_given_many_chains_or_many_pieces() {
        let merged = first_step_on_hardware(1000, false);
        assert!(matches!(
            merged,
            Step::Round {
                chains: 2048,
                merged: 24,
                ..
            }
        ));
        assert_eq!(merged.annealing().unwrap().sweeps, 1000);

        let unmerged = first_step_on_hardware(1000, true);
        assert!(matches!(
            unmerged,
            Step::Round {
                chains: 4096,
                merged: 0,
                ..
            }
        ));
        assert_eq!(unmerged.annealing().unwrap().sweeps, 9765);

        let large = first_step_on_hardware(9000, false);
        assert!(matches!(
            large,
            Step::Pieces {
                cities: 1024,
                cut_every: 4096,
                ..
            }
        ));
    }
}
