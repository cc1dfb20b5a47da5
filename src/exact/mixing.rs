//! Finds how fast a chain forgets its start: its spectral gaps, conductance and mixing times.

use super::chain::{Chain, TOO_RARE};
use super::classes::closed_classes;
use super::computation::{Computation, Status};
use super::conductance::{CutSearch, MAX_SEARCHED_STATES, best_level_cut};
use super::equilibrium::Equilibrium;
use super::powers::{Distance, GapSearch, Powers, TimeSearch};
use super::trees::StationarySolver;
use crate::error::require;
use crate::{Engine, Error, Result};
use nalgebra::DMatrix;
use serde::Serialize;

/// Smaller distances from the stationary distribution are lost in rounding.
const MIN_EPSILON: f64 = 1e-12;
/// Smaller stationary shares are too close to underflow to be divided by.
const MIN_SHARE: f64 = 1e-290;
/// The error that a computed spectral gap may have.
const GAP_TOLERANCE: f64 = 1e-13;

/// How fast a chain mixes. Times count the chain's steps.
#[derive(Clone, Debug, Serialize)]
pub struct Mixing {
    /// Each state's share in the long run.
    pub stationary: Vec<f64>,
    /// Whether the flow between any two states is the same both ways.
    pub detailed_balance: bool,
    /// 1 less the second greatest eigenvalue. Without detailed balance, it is the absolute gap.
    pub spectral_gap: f64,
    /// 1 less the second greatest modulus of an eigenvalue.
    pub absolute_spectral_gap: f64,
    /// The first n at which |P(X_n = s) - p(s)| is at most epsilon for every start and state.
    /// None if there is none up to 2^46.
    pub mixing_time: Option<u64>,
    /// The first n at which the total variation distance is at most epsilon for every start.
    pub total_variation_time: Option<u64>,
    /// The conductance Phi, where there are at most 24 states.
    pub conductance: Option<f64>,
    /// Cheeger's lower bound on Phi, and the best cut along the slowest mode. Where Phi is known,
    /// both are Phi.
    pub conductance_bounds: [f64; 2],
    /// (2 / Phi²)(ln(1 / p_min) + ln(1 / epsilon)), with Phi's lower bound. It holds with
    /// detailed balance, where the chain is lazy or its negative eigenvalues are as harmless.
    /// Otherwise None.
    pub mixing_bound: Option<f64>,
}

impl Chain {
    /// Analyses how fast the chain comes within `epsilon` of its stationary distribution. It
    /// refuses a chain that has more than one.
    pub fn mixing(&self, epsilon: f64, engine: &Engine) -> Result<Mixing> {
        let mut analysis = MixingAnalysis::new(self, epsilon)?;
        engine.install(|| analysis.complete())
    }
}

/// The stages of the analysis, in their order.
enum Stage {
    Stationary(StationarySolver),
    Gaps {
        /// The search for the gap of the lazy chain with symmetric flows.
        lazy: GapSearch,
        absolute: GapSearch,
    },
    /// The search for the exact conductance, which only a small chain goes through.
    Conductance(CutSearch),
    Powers(Powers),
    Times {
        powers: Powers,
        pointwise: TimeSearch,
        total_variation: TimeSearch,
    },
}

/// An analysis in progress. Most steps are one product of matrices, or two side by side. Each stage
/// fills in the fields that later ones read.
pub(crate) struct MixingAnalysis<'a> {
    epsilon: f64,
    stage: Stage,
    equilibrium: Equilibrium<'a>,
    /// The symmetric flows within the closed class.
    flows: DMatrix<f64>,
    lazy_gap: f64,
    absolute_gap: f64,
    conductance: Conductance,
}

#[derive(Clone, Copy)]
enum Conductance {
    Exact(f64),
    Between { lower: f64, upper: f64 },
}

impl Conductance {
    fn exact(self) -> Option<f64> {
        match self {
            Self::Exact(conductance) => Some(conductance),
            Self::Between { .. } => None,
        }
    }

    fn bounds(self) -> [f64; 2] {
        match self {
            Self::Exact(conductance) => [conductance; 2],
            Self::Between { lower, upper } => [lower, upper],
        }
    }
}

impl Computation for MixingAnalysis<'_> {
    type Output = Mixing;

    fn step(&mut self) -> Result<Status<Mixing>> {
        match &mut self.stage {
            Stage::Stationary(solver) => {
                solver.step();
                if solver.is_done() {
                    let shares = solver.shares();
                    self.begin_gaps(shares)?;
                }
            }
            Stage::Gaps { lazy, absolute } => {
                rayon::join(|| lazy.step(), || absolute.step());
                if lazy.is_done() && absolute.is_done() {
                    self.lazy_gap = lazy.gap();
                    self.absolute_gap = absolute.gap();
                    let slowest_mode = lazy.greatest_mode();
                    self.begin_conductance(&slowest_mode);
                }
            }
            Stage::Conductance(search) => {
                search.step();
                if search.is_done() {
                    self.conductance = Conductance::Exact(search.least_ratio());
                    self.begin_powers();
                }
            }
            Stage::Powers(powers) => {
                // Without a gap no power comes close.
                if self.absolute_gap > 0.0 && powers.needs_more() {
                    powers.square();
                } else {
                    let powers = std::mem::take(powers);
                    self.begin_times(powers);
                }
            }
            Stage::Times {
                powers,
                pointwise,
                total_variation,
            } => {
                rayon::join(|| pointwise.step(powers), || total_variation.step(powers));
                if pointwise.is_done() && total_variation.is_done() {
                    let mixing_time = pointwise.time();
                    let total_variation_time = total_variation.time();
                    return Ok(Status::Done(self.result(mixing_time, total_variation_time)));
                }
            }
        }
        Ok(Status::Unfinished {
            fraction: self.fraction(),
        })
    }
}

impl<'a> MixingAnalysis<'a> {
    pub fn new(chain: &'a Chain, epsilon: f64) -> Result<Self> {
        require!(
            (MIN_EPSILON..1.0).contains(&epsilon),
            "--epsilon must lie between {MIN_EPSILON:e} and 1"
        );
        let matrix = &chain.matrix;
        let class = only_closed_class(matrix)?;
        let solver = StationarySolver::new(matrix.nrows(), &class, |from, to| matrix[(from, to)]);
        Ok(Self {
            epsilon,
            stage: Stage::Stationary(solver),
            equilibrium: Equilibrium {
                matrix,
                class,
                shares: Vec::new(),
            },
            flows: DMatrix::default(),
            lazy_gap: 0.0,
            absolute_gap: 0.0,
            conductance: Conductance::Between {
                lower: 0.0,
                upper: 1.0,
            },
        })
    }

    /// The five stages count equally.
    fn fraction(&self) -> f64 {
        let stages_done = match &self.stage {
            Stage::Stationary(solver) => solver.fraction(),
            Stage::Gaps { lazy, absolute } => 1.0 + lazy.fraction().min(absolute.fraction()),
            Stage::Conductance(search) => 2.0 + search.fraction(),
            Stage::Powers(powers) => 3.0 + powers.fraction(),
            Stage::Times {
                pointwise,
                total_variation,
                ..
            } => 4.0 + pointwise.fraction().min(total_variation.fraction()),
        };
        stages_done / 5.0
    }

    fn begin_gaps(&mut self, shares: Option<Vec<f64>>) -> Result<()> {
        let class = &self.equilibrium.class;
        self.equilibrium.shares = shares
            .filter(|shares| class.iter().all(|&state| shares[state] > MIN_SHARE))
            .ok_or_else(|| Error::Invalid(TOO_RARE.into()))?;
        self.flows = self.equilibrium.symmetric_flows();
        self.stage = Stage::Gaps {
            lazy: GapSearch::new(self.equilibrium.lazy_modes(&self.flows)),
            absolute: GapSearch::new(self.equilibrium.modes()),
        };
        Ok(())
    }

    /// Searches all cuts of a small chain, and bounds the conductance of a larger one.
    fn begin_conductance(&mut self, slowest_mode: &[f64]) {
        let flows = std::mem::take(&mut self.flows);
        let shares = self.equilibrium.class_shares();
        if (2..=MAX_SEARCHED_STATES).contains(&shares.len()) {
            self.stage = Stage::Conductance(CutSearch::new(flows, shares));
            return;
        }
        // The mode belongs to a matrix that was scaled by the roots of the shares.
        let heights: Vec<f64> = slowest_mode
            .iter()
            .zip(&shares)
            .map(|(mode, share)| mode / share.sqrt())
            .collect();
        self.conductance = Conductance::Between {
            lower: self.lazy_gap,
            upper: best_level_cut(&flows, &shares, &heights),
        };
        self.begin_powers();
    }

    fn begin_powers(&mut self) {
        let matrix = self.equilibrium.matrix.clone();
        self.stage = Stage::Powers(Powers::new(matrix, self.equilibrium.limit(), self.epsilon));
    }

    fn begin_times(&mut self, powers: Powers) {
        let (pointwise, total_variation) = rayon::join(
            || TimeSearch::new(&powers, Distance::Pointwise),
            || TimeSearch::new(&powers, Distance::TotalVariation),
        );
        self.stage = Stage::Times {
            powers,
            pointwise,
            total_variation,
        };
    }

    fn result(&self, mixing_time: Option<u64>, total_variation_time: Option<u64>) -> Mixing {
        let equilibrium = &self.equilibrium;
        let detailed_balance = equilibrium.has_detailed_balance();
        // With detailed balance the flows were symmetric already, and laziness halved the gap.
        let has_real_gap =
            detailed_balance && equilibrium.is_irreducible() && equilibrium.shares.len() > 1;
        Mixing {
            stationary: equilibrium.shares.clone(),
            detailed_balance,
            spectral_gap: if has_real_gap {
                2.0 * self.lazy_gap
            } else {
                self.absolute_gap
            },
            absolute_spectral_gap: self.absolute_gap,
            mixing_time,
            total_variation_time,
            conductance: self.conductance.exact(),
            conductance_bounds: self.conductance.bounds(),
            mixing_bound: if detailed_balance {
                self.conductance_bound()
            } else {
                None
            },
        }
    }

    /// Jerrum and Sinclair's bound on the mixing time of a chain with detailed balance. It holds
    /// where the absolute gap is as wide as the gap that Cheeger's inequality promises.
    fn conductance_bound(&self) -> Option<f64> {
        let [least_conductance, _] = self.conductance.bounds();
        let least_gap = least_conductance.powi(2) / 2.0;
        let least_share = self.equilibrium.shares.iter().copied().fold(1.0, f64::min);
        let holds =
            least_share > 0.0 && least_gap > 0.0 && self.absolute_gap + GAP_TOLERANCE >= least_gap;
        holds.then(|| -(libm::log(least_share) + libm::log(self.epsilon)) / least_gap)
    }
}

fn only_closed_class(matrix: &DMatrix<f64>) -> Result<Vec<usize>> {
    let mut classes = closed_classes(matrix.nrows(), |from, to| matrix[(from, to)] > 0.0);
    if let [first, second, ..] = &classes[..] {
        return Err(Error::Invalid(format!(
            "the chain has no one stationary distribution: states {} and {}, counted from 0, never reach each other",
            first[0], second[0]
        )));
    }
    Ok(classes.remove(0))
}
