//! The shortest tour of a problem too small for the annealer's moves, found by trying every order.

use crate::tsp::problem::Problem;

/// The most nodes for which every order is tried. Nine have 40,320 orders.
pub(in crate::tsp) const MAX_NODES: usize = 9;

/// Returns `any_tour` unless another is strictly shorter.
pub(in crate::tsp) fn shortest_tour(problem: &Problem, any_tour: Vec<u32>) -> Vec<u32> {
    let mut best = Best {
        cost: problem.tour_cost(&any_tour),
        order: any_tour,
    };
    let mut order: Vec<u32> = (0..problem.nodes as u32).collect();
    // A tour is a ring, so its first node can stay where it is.
    try_all_orders(problem, &mut order, 1, &mut best);
    best.order
}

struct Best {
    cost: i64,
    order: Vec<u32>,
}

/// Tries every order that keeps the first `settled` nodes in place.
fn try_all_orders(problem: &Problem, order: &mut [u32], settled: usize, best: &mut Best) {
    if settled == order.len() {
        let cost = problem.tour_cost(order);
        if cost < best.cost && problem.is_feasible(order) {
            best.cost = cost;
            best.order = order.to_vec();
        }
        return;
    }
    for position in settled..order.len() {
        order.swap(settled, position);
        try_all_orders(problem, order, settled + 1, best);
        order.swap(settled, position);
    }
}
