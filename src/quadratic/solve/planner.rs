//! Default temperatures, and the length and width of each round.
//!
//! Nobody knows in advance how slowly a model must be cooled, so rounds start short and double.
//! That costs at most a few times what the right length would have.

use super::round::Round;
use crate::quadratic::kernel::{LANES, Simulator};
use crate::quadratic::qubo::Qubo;
use crate::quadratic::restrictions::Resolved;
use crate::{Annealing, Result, RunOptions, Schedule};
use std::time::Instant;

/// The default schedule's ends, in units of the variables' strengths.
const HOT: f64 = 0.8;
const COLD: f64 = 0.1;
/// Strengths that differ by more than this call for equal time in each decade.
const ONE_SCALE: f64 = 8.0;
/// Even one variable that is on must be able to give way to another.
const LEAST_CROWDING: f64 = 0.25;

const FIRST_SWEEPS: u64 = 40;
/// Chains on a GPU, and the most on the CPU.
const GPU_CHAINS: u32 = 8192;
const MOST_CHAINS: u32 = 1024;
pub(super) const SMALL_VARIABLES: usize = 500;
const MOST_VARIED_CHAINS: u32 = 8192;
/// Chains double once a round has this many sweeps for each variable and 32 chains.
const SWEEPS_TO_WIDEN: f64 = 0.5;
/// With no time limit, the search ends before its work would pass this many edges read: a few
/// seconds on one core. A GPU is given a hundred times as much, and a software adapter a hundredth.
const WORK: f64 = 2e11;
/// It ends sooner once the best value has stood through this many doublings, and this many have found it independently.
const STANDING_ROUNDS: usize = 4;
const ENOUGH_HITS: u64 = 12;

/// Temperatures from where the stronger variables freeze to where the weaker ones have. Quantiles
/// set both, so no one hub or tiny weight can.
pub(in crate::quadratic) fn default_schedule(
    qubo: &Qubo,
    restrictions: &Resolved,
) -> Result<Schedule> {
    let crowding = if restrictions.has_groups() {
        1.0
    } else {
        crowding(qubo)
    };
    // A group's variable also competes with its row through its linear term.
    let own = |variable: usize| {
        if restrictions.is_grouped(variable) {
            qubo.linear[variable].abs()
        } else {
            0.0
        }
    };
    let mut strengths: Vec<f64> = qubo
        .free_variables()
        .map(|variable| crowding * qubo.strength(variable) + own(variable))
        .filter(|&strength| strength > 0.0)
        .collect();
    if strengths.is_empty() {
        return Schedule::constant(0.0);
    }
    let mut quantile = |share: f64| {
        let rank = (share * (strengths.len() - 1) as f64) as usize;
        *strengths.select_nth_unstable_by(rank, f64::total_cmp).1
    };
    let (weakest, weak, strong, strongest) = (
        quantile(0.05),
        quantile(0.25),
        quantile(0.75),
        quantile(0.95),
    );
    if strongest > ONE_SCALE * weakest || restrictions.has_groups() {
        return Schedule::geometric(HOT * strongest, COLD * weakest);
    }
    Schedule::linear(HOT * strong, COLD * weak)
}

/// How much of the couplings' strength is felt. Where they mostly repel, as in packing problems, few
/// variables are on, and those that stay off disturb nobody.
fn crowding(qubo: &Qubo) -> f64 {
    let (sum, sizes) = qubo.couplings().fold((0.0, 0.0), |(sum, sizes), weight| {
        (sum + weight, sizes + weight.abs())
    });
    if 2.0 * sum <= sizes {
        return 1.0;
    }
    // The share of variables on at which the mean field vanishes.
    let share = (-qubo.linear_terms().sum::<f64>() / sum).clamp(0.0, 1.0);
    (2.0 * (share * (1.0 - share)).sqrt()).max(LEAST_CROWDING)
}

/// What a round came to.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Done {
    pub round: Round,
    pub seconds: f64,
    pub energy: i64,
    /// Whether piecing its chains together gained much.
    pub has_clusters: bool,
}

pub(super) struct Planner<'a> {
    pub simulator: &'a Simulator<'a>,
    pub options: &'a RunOptions,
    pub schedule: Schedule,
    pub deadline: Option<Instant>,
}

impl Planner<'_> {
    /// The next round, and whether it is to be stretched over the time left.
    pub fn next(&self, done: &[Done], hits: u64) -> Option<(Round, bool)> {
        let fixed_sweeps = self.options.sweeps.or(self.schedule.own_sweeps());
        let is_hardware = self.simulator.origin.is_hardware();
        let round = |chains: u32, sweeps: u64| Round {
            chains: self
                .options
                .chains
                .unwrap_or(if is_hardware { GPU_CHAINS } else { chains }),
            annealing: Annealing {
                sweeps,
                schedule: self.schedule.clone(),
            },
            // Selection helps random graphs, but spends the variety that lattices are pieced together from.
            selects: fixed_sweeps.is_none()
                && done.first().is_some_and(|first| !first.has_clusters),
        };
        let Some(last) = done.last() else {
            return Some((
                fixed_sweeps.map_or(round(LANES as u32, FIRST_SWEEPS), |sweeps| {
                    round(4 * LANES as u32, sweeps)
                }),
                false,
            ));
        };
        let (chains, sweeps) = (last.round.chains, last.round.annealing.sweeps);
        let variables = self.simulator.graph.variables();
        // A small model that is pieced together gains from many chains, more than from slow ones.
        let wants_variety =
            variables <= SMALL_VARIABLES && done.iter().any(|done| done.has_clusters);
        let (enough_sweeps, most_chains) = match wants_variety {
            true => (variables as f64, MOST_VARIED_CHAINS),
            false => (
                SWEEPS_TO_WIDEN * variables as f64 * f64::from(chains) / LANES as f64,
                MOST_CHAINS,
            ),
        };
        let is_long = sweeps as f64 >= enough_sweeps;
        // A second word of chains puts a second core to work, as soon as a round is long enough to share.
        let is_lonely = chains == LANES as u32 && sweeps >= 16 * FIRST_SWEEPS;
        let widens = (is_long || is_lonely)
            && chains < most_chains
            && self.options.chains.is_none()
            && !is_hardware;
        let next = match fixed_sweeps {
            Some(sweeps) => round(chains, sweeps),
            None if widens => round(2 * chains, sweeps),
            None => round(chains, 2 * sweeps),
        };

        if let Some(deadline) = self.deadline {
            let rounds_left = deadline
                .saturating_duration_since(Instant::now())
                .as_secs_f64()
                / last.seconds;
            // One long round beats several shorter ones, so the last takes all the time left.
            let fills = fixed_sweeps.is_none() && rounds_left < 14.0;
            return (rounds_left >= if fills { 0.5 } else { 1.0 }).then_some((next, fills));
        }
        let work = |round: &Round| {
            self.simulator.graph.sweep_cost()
                * f64::from(round.chains)
                * round.annealing.sweeps as f64
        };
        let allowed = WORK * self.simulator.origin.pick(1.0, 100.0, 0.01);
        let is_spent = done.iter().map(|done| work(&done.round)).sum::<f64>() + work(&next)
            > allowed
            && done.len() > 3;
        let standing = done
            .iter()
            .filter(|done| done.energy == last.energy)
            .count();
        let is_settled =
            standing > STANDING_ROUNDS && hits >= ENOUGH_HITS && self.options.target.is_none();
        (fixed_sweeps.is_none() && !is_spent && !is_settled).then_some((next, false))
    }
}
