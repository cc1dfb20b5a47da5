//! What all annealing of tours shares: the default schedule, and the run along a schedule.

use super::state::{Deadlines, Throughput};
use crate::run::{Chains, Cursor, Plan, Session};
use crate::tsp::problem::Problem;
use crate::{Annealing, Result, Schedule, Stop};

/// The default schedule's ends, in units of [`typical_edge`].
const HOT: f64 = 0.35;
const COLD: f64 = 0.03;
/// Chains that are to be merged need variety more than polish.
pub(super) const BRIEF_SWEEPS: u64 = 200;
/// A directed problem has two nodes a city, and its every move is a long one.
const BRIEF_DIRECTED_SWEEPS: u64 = BRIEF_SWEEPS / 3;
/// The typical edge is taken from each node's nearest candidates, without the longest edge in fifty.
const NEAREST_CANDIDATES: usize = 4;
const EDGES_PER_OUTLIER: usize = 50;
/// An edge this many times the median is left out too, however many there are.
const HUGE_EDGE_RATIO: i64 = 1 << 12;

/// What an annealing came to.
pub(super) struct Annealed {
    /// The sweeps and schedule that repeat it.
    pub as_run: Annealing,
    pub throughput: Throughput,
    pub stop: Stop,
}

/// Anneals the chains from where the cursor stands, and leaves them measured.
pub(super) fn anneal(
    session: &Session,
    chains: &mut dyn Chains,
    annealing: &Annealing,
    deadlines: Deadlines,
    from: Cursor,
) -> Result<Annealed> {
    let plan = Plan {
        phase: "annealing",
        schedule: annealing.schedule.clone(),
        sweeps: (!deadlines.fills).then_some(annealing.sweeps),
        deadline: deadlines.annealing,
        from,
    };
    let outcome = session.sweep(chains, &plan)?;
    let ended_on_a_pause = chains.next_pause(outcome.done.saturating_sub(1)) == outcome.done;
    if !ended_on_a_pause {
        chains.pause(outcome.done)?;
    }
    Ok(Annealed {
        as_run: Annealing::new(outcome.sweeps, outcome.schedule),
        throughput: Throughput {
            proposals: chains.work_per_sweep() * outcome.done as f64,
            seconds: outcome.seconds,
        },
        stop: outcome.stop,
    })
}

/// The sweeps of chains that are to be merged.
pub(super) fn brief_sweeps(problem: &Problem) -> u64 {
    if problem.is_directed() {
        BRIEF_DIRECTED_SWEEPS
    } else {
        BRIEF_SWEEPS
    }
}

pub(super) fn default_schedule(problem: &Problem) -> Result<Schedule> {
    let edge = typical_edge(problem);
    Schedule::geometric(HOT * edge, COLD * edge)
}

/// The mean distance to a node's nearest, which is a little more than a good tour's mean edge. Zeros
/// and the longest are left out, so that neither duplicates nor outliers can spoil it.
pub(super) fn typical_edge(problem: &Problem) -> f64 {
    let mut costs: Vec<i64> = problem
        .candidates
        .iter()
        .flat_map(|list| &list[..NEAREST_CANDIDATES])
        .map(|candidate| candidate.cost)
        .filter(|&cost| cost > 0)
        .collect();
    if costs.is_empty() {
        return 1.0 / problem.unit;
    }
    let mut kept = costs.len() - costs.len() / EDGES_PER_OUTLIER;
    let middle = costs.len() / 2;
    let (_, median, _) = costs.select_nth_unstable(middle);
    let huge = median.saturating_mul(HUGE_EDGE_RATIO);
    kept = kept.min(costs.iter().filter(|&&cost| cost <= huge).count());
    costs.select_nth_unstable(kept - 1);
    let total: i128 = costs[..kept].iter().map(|&cost| i128::from(cost)).sum();
    total as f64 / (kept as f64 * problem.unit)
}
