//! How fast a chain forgets its start, from powers of its matrix.

use super::chain::{Chain, TOO_RARE, rescaled};
use super::conductance::{self, MAX_ENUMERATED};
use super::trees::{closed_classes, stationary};
use crate::error::require;
use crate::{Engine, Error, Result};
use nalgebra::DMatrix;
use serde::Serialize;

/// Times beyond 2 to this power are not looked for, and gaps below its inverse are lost in rounding.
const DOUBLINGS: i32 = 46;
/// Smaller numbers are dropped before their products turn subnormal, and slow.
const NEGLIGIBLE: f64 = 1e-150;

/// Times count the chain's steps.
#[derive(Clone, Debug, Serialize)]
pub struct Mixing {
    /// Each state's share in the long run.
    pub stationary: Vec<f64>,
    /// Whether the flow between any two states is the same both ways.
    pub detailed_balance: bool,
    /// 1 less the second greatest eigenvalue; without detailed balance, the same as the next.
    pub spectral_gap: f64,
    /// 1 less the second greatest modulus of an eigenvalue.
    pub absolute_spectral_gap: f64,
    /// The first n at which |P(X_n = s) - p(s)| is at most epsilon for every start and state. None if never, or beyond 2^46.
    pub mixing_time: Option<u64>,
    /// The same for the total variation.
    pub total_variation_time: Option<u64>,
    /// Phi, where there are at most 24 states.
    pub conductance: Option<f64>,
    /// Cheeger's lower bound on Phi, and the best cut along the slowest mode; or Phi twice.
    pub conductance_bounds: [f64; 2],
    /// (2 / Phi²)(ln(1 / p_min) + ln(1 / epsilon)), with Phi's lower bound. It holds with detailed balance, where the
    /// chain is lazy or its negative eigenvalues are as harmless. Otherwise None.
    pub mixing_bound: Option<f64>,
}

impl Chain {
    /// Refuses a chain with more than one stationary distribution.
    pub fn mixing(&self, epsilon: f64, engine: &Engine) -> Result<Mixing> {
        require!(
            (1e-12..1.0).contains(&epsilon),
            "--epsilon must lie between 1e-12 and 1"
        );
        engine.install(|| self.analyse(epsilon))
    }

    fn analyse(&self, epsilon: f64) -> Result<Mixing> {
        let (matrix, size) = (&self.0, self.0.nrows());
        let classes = closed_classes(size, |from, to| matrix[(from, to)] > 0.0);
        let [class] = &classes[..] else {
            let (a, b) = (classes[0][0], classes[1][0]);
            return Err(Error::Invalid(format!(
                "the chain has no one stationary distribution: states {a} and {b}, counted from 0, never reach each other"
            )));
        };
        let shares = stationary(size, class, |from, to| matrix[(from, to)])
            .filter(|shares| class.iter().all(|&state| shares[state] > 1e-290));
        let shares = shares.ok_or_else(|| Error::Invalid(TOO_RARE.into()))?;
        let flow = |from: usize, to: usize| shares[from] * matrix[(from, to)];
        let is_balanced = |a: usize, b: usize| {
            (flow(a, b) - flow(b, a)).abs() <= 1e-9 * flow(a, b).max(flow(b, a)) + 1e-300
        };
        let detailed_balance = (0..size).all(|a| (0..a).all(|b| is_balanced(a, b)));

        // With its flows made symmetric the chain has the same conductance, and real eigenvalues.
        let (count, weights) = (
            class.len(),
            Vec::from_iter(class.iter().map(|&state| shares[state])),
        );
        let flows = DMatrix::from_fn(count, count, |a, b| {
            flow(class[a], class[b]).midpoint(flow(class[b], class[a]))
        });
        let roots = Vec::from_iter(weights.iter().map(|weight| weight.sqrt()));
        let lazy_modes = DMatrix::from_fn(count, count, |a, b| {
            (flows[(a, b)] / roots[a] / roots[b]).midpoint(f64::from(a == b)) - roots[a] * roots[b]
        });
        let limit = DMatrix::from_fn(size, size, |_, to| shares[to]);
        // Scaled so, no power grows before it shrinks, as those of a drifting chain would.
        let scaled = || {
            DMatrix::from_fn(count, count, |a, b| {
                flow(class[a], class[b]) / roots[a] / roots[b] - roots[a] * roots[b]
            })
        };
        let modes = if count == size {
            scaled()
        } else {
            matrix - &limit
        };
        let ((lazy_gap, slowest), (absolute_spectral_gap, _)) =
            rayon::join(|| gap(lazy_modes), || gap(modes));
        let heights = Vec::from_iter(slowest.iter().zip(&roots).map(|(mode, root)| mode / root));
        let conductance = (2..=MAX_ENUMERATED)
            .contains(&count)
            .then(|| conductance::exact(&flows, &weights));
        let conductance_bounds = conductance.map_or_else(
            || [lazy_gap, conductance::of_levels(&flows, &weights, &heights)],
            |exact| [exact; 2],
        );

        let (mut powers, least_gap) = (vec![matrix.clone()], conductance_bounds[0].powi(2) / 2.0);
        let pointwise = |power: &DMatrix<f64>| (power - &limit).amax() <= epsilon;
        let in_total =
            |power: &DMatrix<f64>| (power - &limit).abs().column_sum().max() / 2.0 <= epsilon;
        while powers.len() <= DOUBLINGS as usize
            && !in_total(&powers[powers.len() - 1])
            && absolute_spectral_gap > 0.0
        {
            powers.push(rescaled(product(
                &powers[powers.len() - 1],
                &powers[powers.len() - 1],
            )));
        }
        let (mixing_time, total_variation_time) = rayon::join(
            || first_time(&powers, pointwise),
            || first_time(&powers, in_total),
        );
        let rarest = shares.iter().copied().fold(1.0, f64::min);
        let is_bounded = detailed_balance
            && rarest > 0.0
            && least_gap > 0.0
            && absolute_spectral_gap + 1e-13 >= least_gap;
        Ok(Mixing {
            stationary: shares,
            detailed_balance,
            spectral_gap: if detailed_balance && count == size && size > 1 {
                2.0 * lazy_gap
            } else {
                absolute_spectral_gap
            },
            absolute_spectral_gap,
            mixing_time,
            total_variation_time,
            conductance,
            conductance_bounds,
            mixing_bound: is_bounded.then(|| -(libm::log(rarest) + libm::log(epsilon)) / least_gap),
        })
    }
}

fn product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    (a * b).map(|entry| if entry.abs() < NEGLIGIBLE { 0.0 } else { entry })
}

/// 1 less the spectral radius, by Gelfand's formula, and a vector along the greatest mode.
fn gap(mut matrix: DMatrix<f64>) -> (f64, Vec<f64>) {
    let mut log_radius = 0.0;
    for doubling in 0..=DOUBLINGS + 8 {
        let (norm, before) = (matrix.norm(), matrix.clone());
        if norm < 1e-15 {
            return (1.0, vec![0.0; matrix.nrows()]);
        }
        log_radius += libm::log(norm) / 2f64.powi(doubling);
        matrix = product(&(&before / norm), &(&before / norm));
        // Once only the greatest modes are left, each later doubling adds half as much.
        if (&matrix - &before).amax() < 1e-13 {
            log_radius += libm::log(norm) / 2f64.powi(doubling);
            break;
        }
    }
    let longest = matrix
        .column_iter()
        .max_by(|a, b| a.norm().total_cmp(&b.norm()));
    let gap = -libm::expm1(log_radius);
    (
        if gap < 0.5f64.powi(DOUBLINGS) {
            0.0
        } else {
            gap
        },
        longest.map_or(Vec::new(), |column| column.iter().copied().collect()),
    )
}

/// The least power that is close, given the powers of two. Closeness, once reached, lasts.
fn first_time(powers: &[DMatrix<f64>], is_close: impl Fn(&DMatrix<f64>) -> bool) -> Option<u64> {
    let (mut reached, mut steps) = (DMatrix::identity(powers[0].nrows(), powers[0].nrows()), 0);
    if is_close(&reached) {
        return Some(0);
    }
    for (doubling, power) in powers[..powers.iter().position(&is_close)?]
        .iter()
        .enumerate()
        .rev()
    {
        let further = product(&reached, power);
        if !is_close(&further) {
            (reached, steps) = (further, steps + (1 << doubling));
        }
    }
    Some(steps + 1)
}
