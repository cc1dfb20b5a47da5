//! The least flow out of a set of states, for its weight, over the sets of weight at most a half.

use nalgebra::DMatrix;

/// With more states, the sets are too many.
pub(super) const MAX_ENUMERATED: usize = 24;

fn ratio(flow: f64, weights: [f64; 2]) -> f64 {
    if weights.contains(&0.0) {
        f64::INFINITY
    } else {
        flow / weights[0].min(weights[1])
    }
}

/// `flows` is symmetric: between two states, the mean of the flows each way.
pub(super) fn exact(flows: &DMatrix<f64>, shares: &[f64]) -> f64 {
    fn least(
        flows: &DMatrix<f64>,
        shares: &[f64],
        (next, sides): (usize, u32),
        flow: f64,
        weights: [f64; 2],
    ) -> f64 {
        let Some(share) = shares.get(next) else {
            return ratio(flow, weights);
        };
        let mut to_side = [0.0; 2];
        (0..next)
            .for_each(|earlier| to_side[(sides >> earlier & 1) as usize] += flows[(earlier, next)]);
        let stays = least(
            flows,
            shares,
            (next + 1, sides),
            flow + to_side[1],
            [weights[0] + share, weights[1]],
        );
        stays.min(least(
            flows,
            shares,
            (next + 1, sides | 1 << next),
            flow + to_side[0],
            [weights[0], weights[1] + share],
        ))
    }
    least(flows, shares, (1, 0), 0.0, [shares[0], 0.0])
}

/// An upper bound: the best of the sets on which `heights` lies below some level.
pub(super) fn of_levels(flows: &DMatrix<f64>, shares: &[f64], heights: &[f64]) -> f64 {
    let mut order = Vec::from_iter(0..shares.len());
    order.sort_by(|&a, &b| heights[a].total_cmp(&heights[b]));
    let mut inflows = vec![0.0; shares.len()];
    let of_cut = |cut: usize| {
        inflows
            .iter_mut()
            .zip(&flows.column(order[cut - 1]))
            .for_each(|(inflow, flow)| *inflow += flow);
        let sum = |states: &[usize], of: &[f64]| states.iter().map(|&state| of[state]).sum::<f64>();
        ratio(
            sum(&order[cut..], &inflows),
            [sum(&order[..cut], shares), sum(&order[cut..], shares)],
        )
    };
    (1..order.len()).map(of_cut).fold(f64::INFINITY, f64::min)
}
