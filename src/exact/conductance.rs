//! Finds or bounds a chain's conductance: over all cuts of its states in two, the least ratio of
//! the flow across the cut to the share of its lighter side.
//!
//! The flows here are symmetric: between two states, the mean of the flows each way.

use super::stage::{complete, progress};
use crate::Result;
use crate::run::{Session, Status, Task, Work};
use nalgebra::DMatrix;

/// With more states than this, the cuts are too many to try.
const MAX_SEARCHED_STATES: usize = 24;
/// One step tries all ways to place this many states.
const STATES_PER_STEP: usize = 20;

const LEFT: usize = 0;
const RIGHT: usize = 1;

#[derive(Clone, Copy)]
pub(super) enum Conductance {
    Exact(f64),
    Between { lower: f64, upper: f64 },
}

impl Conductance {
    /// Searches all cuts of a small chain. A larger one is bounded by the gap and the slowest mode of its lazy chain.
    pub fn find(
        flows: DMatrix<f64>,
        shares: Vec<f64>,
        lazy_gap: f64,
        slowest_mode: &[f64],
        session: &Session,
    ) -> Result<Self> {
        if (2..=MAX_SEARCHED_STATES).contains(&shares.len()) {
            let mut search = CutSearch::new(flows, shares);
            complete(&mut search, session)?;
            return Ok(Self::Exact(search.least_ratio));
        }
        // The mode belongs to a matrix that was scaled by the roots of the shares.
        let heights: Vec<f64> = slowest_mode
            .iter()
            .zip(&shares)
            .map(|(mode, share)| mode / share.sqrt())
            .collect();
        Ok(Self::Between {
            lower: lazy_gap,
            upper: best_level_cut(&flows, &shares, &heights),
        })
    }

    pub fn exact(self) -> Option<f64> {
        match self {
            Self::Exact(conductance) => Some(conductance),
            Self::Between { .. } => None,
        }
    }

    /// The lower bound, and then the upper.
    pub fn bounds(self) -> [f64; 2] {
        match self {
            Self::Exact(conductance) => [conductance; 2],
            Self::Between { lower, upper } => [lower, upper],
        }
    }
}

fn cut_ratio(flow: f64, left_share: f64, right_share: f64) -> f64 {
    if left_share == 0.0 || right_share == 0.0 {
        f64::INFINITY
    } else {
        flow / left_share.min(right_share)
    }
}

/// A cut of the first few states.
#[derive(Clone, Copy)]
struct PartialCut {
    /// The number of states that have a side.
    placed: usize,
    /// Bit k is the side of state k: [`LEFT`] or [`RIGHT`].
    sides: u32,
    /// The flow across the cut among those states.
    flow: f64,
    left_share: f64,
    right_share: f64,
}

/// A search through all cuts, in progress.
struct CutSearch {
    flows: DMatrix<f64>,
    shares: Vec<f64>,
    /// Every cut extends one of these, and a step tries the extensions of one.
    beginnings: Vec<PartialCut>,
    beginnings_done: usize,
    least_ratio: f64,
}

impl Task for CutSearch {
    fn step(&mut self) -> Result<Status> {
        let Some(beginning) = self.beginnings.get(self.beginnings_done) else {
            return Ok(Status::Done);
        };
        self.least_ratio = self.least_ratio.min(self.least_extension(beginning));
        self.beginnings_done += 1;
        Ok(Status::Working)
    }

    fn work(&self) -> Option<Work> {
        let extensions = 1 << (self.shares.len() - self.beginnings[0].placed);
        let done = extensions * self.beginnings_done;
        Some(progress(
            "cutting",
            "cuts",
            done,
            extensions * self.beginnings.len(),
        ))
    }
}

impl CutSearch {
    fn new(flows: DMatrix<f64>, shares: Vec<f64>) -> Self {
        // A cut is the same with its sides exchanged, so state 0 can stay on the left.
        let first = PartialCut {
            placed: 1,
            sides: 0,
            flow: 0.0,
            left_share: shares[0],
            right_share: 0.0,
        };
        let mut search = Self {
            flows,
            shares,
            beginnings: vec![first],
            beginnings_done: 0,
            least_ratio: f64::INFINITY,
        };
        while search.shares.len() - search.beginnings[0].placed > STATES_PER_STEP {
            search.beginnings = search
                .beginnings
                .iter()
                .flat_map(|cut| search.place_next(cut))
                .collect();
        }
        search
    }

    /// The least ratio of the whole cuts that extend this one.
    fn least_extension(&self, cut: &PartialCut) -> f64 {
        if cut.placed == self.shares.len() {
            return cut_ratio(cut.flow, cut.left_share, cut.right_share);
        }
        let [left, right] = self.place_next(cut);
        self.least_extension(&left)
            .min(self.least_extension(&right))
    }

    /// The cut with its next state on the left, and with it on the right.
    #[inline(always)]
    fn place_next(&self, cut: &PartialCut) -> [PartialCut; 2] {
        let state = cut.placed;
        let share = self.shares[state];
        let mut flow_to = [0.0; 2];
        for earlier in 0..state {
            let side = (cut.sides >> earlier & 1) as usize;
            flow_to[side] += self.flows[(earlier, state)];
        }
        let left = PartialCut {
            placed: state + 1,
            flow: cut.flow + flow_to[RIGHT],
            left_share: cut.left_share + share,
            ..*cut
        };
        let right = PartialCut {
            placed: state + 1,
            sides: cut.sides | 1 << state,
            flow: cut.flow + flow_to[LEFT],
            right_share: cut.right_share + share,
            ..*cut
        };
        [left, right]
    }
}

/// An upper bound on the conductance: the best of the cuts that part the states at some height.
fn best_level_cut(flows: &DMatrix<f64>, shares: &[f64], heights: &[f64]) -> f64 {
    let mut order: Vec<usize> = (0..shares.len()).collect();
    order.sort_by(|&a, &b| heights[a].total_cmp(&heights[b]));

    // The flow into each state from those below the cut.
    let mut inflows = vec![0.0; shares.len()];
    let mut least_ratio = f64::INFINITY;
    for cut in 1..order.len() {
        for (inflow, flow) in inflows.iter_mut().zip(&flows.column(order[cut - 1])) {
            *inflow += flow;
        }
        let (below, above) = order.split_at(cut);
        let flow = sum_over(above, &inflows);
        let ratio = cut_ratio(flow, sum_over(below, shares), sum_over(above, shares));
        least_ratio = least_ratio.min(ratio);
    }
    least_ratio
}

fn sum_over(states: &[usize], values: &[f64]) -> f64 {
    states.iter().map(|&state| values[state]).sum()
}
