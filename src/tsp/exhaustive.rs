//! The shortest tour of a problem too small for the annealer's moves.

use super::problem::Problem;

pub(super) const MAX_NODES: usize = 9;

pub(super) fn shortest_tour(problem: &Problem, any_tour: Vec<u32>) -> Vec<u32> {
    let mut best = (problem.tour_cost(&any_tour), any_tour);
    permute(
        problem,
        &mut (0..problem.nodes as u32).collect::<Vec<_>>(),
        1,
        &mut best,
    );
    best.1
}

/// Tries every order of the nodes from place `settled` on.
fn permute(problem: &Problem, order: &mut [u32], settled: usize, best: &mut (i64, Vec<u32>)) {
    if settled == order.len() && problem.tour_cost(order) < best.0 && problem.admits(order) {
        *best = (problem.tour_cost(order), order.into());
    }
    for place in settled..order.len() {
        order.swap(settled, place);
        permute(problem, order, settled + 1, best);
        order.swap(settled, place);
    }
}
