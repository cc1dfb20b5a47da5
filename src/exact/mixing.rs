//! Finds how fast a chain forgets its start: its spectral gaps, conductance and mixing times.

use super::chain::{Chain, TOO_RARE};
use super::classes::closed_classes;
use super::conductance::Conductance;
use super::equilibrium::Equilibrium;
use super::powers::{GapSearch, Gaps, mixing_times};
use super::stage::{complete, unwatched};
use super::trees::stationary_shares;
use crate::error::require_option;
use crate::run::Session;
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
#[non_exhaustive]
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
        unwatched(engine, |session| analyse_mixing(self, epsilon, session))
    }
}

pub(super) fn analyse_mixing(chain: &Chain, epsilon: f64, session: &Session) -> Result<Mixing> {
    require_option!(
        (MIN_EPSILON..1.0).contains(&epsilon),
        "epsilon",
        "between {MIN_EPSILON:e} and 1"
    );
    let equilibrium = find_equilibrium(&chain.matrix, session)?;
    let flows = equilibrium.symmetric_flows();

    let mut gaps = Gaps {
        lazy: GapSearch::new(equilibrium.lazy_modes(&flows)),
        absolute: GapSearch::new(equilibrium.modes()),
    };
    complete(&mut gaps, session)?;
    let lazy_gap = gaps.lazy.gap();
    let absolute_gap = gaps.absolute.gap();

    let slowest_mode = gaps.lazy.greatest_mode();
    let class_shares = equilibrium.class_shares();
    let conductance = Conductance::find(flows, class_shares, lazy_gap, &slowest_mode, session)?;
    let matrix = chain.matrix.clone();
    let times = mixing_times(matrix, equilibrium.limit(), epsilon, absolute_gap, session)?;

    let detailed_balance = equilibrium.has_detailed_balance();
    // With detailed balance the flows were symmetric already, and laziness halved the gap.
    let has_real_gap =
        detailed_balance && equilibrium.is_irreducible() && equilibrium.shares.len() > 1;
    let mut mixing = Mixing {
        stationary: equilibrium.shares,
        detailed_balance,
        spectral_gap: if has_real_gap {
            2.0 * lazy_gap
        } else {
            absolute_gap
        },
        absolute_spectral_gap: absolute_gap,
        mixing_time: times.pointwise,
        total_variation_time: times.total_variation,
        conductance: conductance.exact(),
        conductance_bounds: conductance.bounds(),
        mixing_bound: None,
    };
    mixing.mixing_bound = conductance_bound(&mixing, epsilon);
    Ok(mixing)
}

fn find_equilibrium<'a>(matrix: &'a DMatrix<f64>, session: &Session) -> Result<Equilibrium<'a>> {
    let class = only_closed_class(matrix)?;
    let chance = |from, to| matrix[(from, to)];
    let shares = stationary_shares(matrix.nrows(), &class, chance, session)?
        .filter(|shares| class.iter().all(|&state| shares[state] > MIN_SHARE))
        .ok_or_else(|| Error::Invalid(TOO_RARE.into()))?;
    Ok(Equilibrium {
        matrix,
        class,
        shares,
    })
}

/// Jerrum and Sinclair's bound on the mixing time of a chain with detailed balance. It holds
/// where the absolute gap is as wide as the gap that Cheeger's inequality promises.
fn conductance_bound(mixing: &Mixing, epsilon: f64) -> Option<f64> {
    let [least_conductance, _] = mixing.conductance_bounds;
    let least_gap = least_conductance.powi(2) / 2.0;
    let least_share = mixing.stationary.iter().copied().fold(1.0, f64::min);
    let holds = mixing.detailed_balance
        && least_share > 0.0
        && least_gap > 0.0
        && mixing.absolute_spectral_gap + GAP_TOLERANCE >= least_gap;
    holds.then(|| -(libm::log(least_share) + libm::log(epsilon)) / least_gap)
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
