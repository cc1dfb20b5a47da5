//! Finds spectral gaps and mixing times by squaring matrices, with one product to a step, or two side by side.

use super::chain::normalise_rows;
use super::stage::{complete, progress};
use crate::Result;
use crate::run::{Session, Status, Task, Work};
use nalgebra::DMatrix;

/// Times beyond 2 to this power are not looked for, and gaps below its inverse are lost in rounding.
const MAX_DOUBLINGS: i32 = 46;
/// The search for a gap squares a few times more, so that the least gap still shows.
const MAX_GAP_SQUARINGS: i32 = MAX_DOUBLINGS + 9;
/// Smaller entries are dropped before their products turn subnormal, and slow.
const NEGLIGIBLE_ENTRY: f64 = 1e-150;
/// A matrix of smaller norm is zero but for rounding.
const NEGLIGIBLE_NORM: f64 = 1e-15;
/// A normalised power has converged when squaring changes no entry by this much.
const CONVERGED_CHANGE: f64 = 1e-13;

fn product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    (a * b).map(|entry| {
        if entry.abs() < NEGLIGIBLE_ENTRY {
            0.0
        } else {
            entry
        }
    })
}

/// The stage that searches for two gaps side by side.
pub(super) struct Gaps {
    /// The gap of the lazy chain with symmetric flows.
    pub lazy: GapSearch,
    pub absolute: GapSearch,
}

impl Task for Gaps {
    fn step(&mut self) -> Result<Status> {
        if self.lazy.is_done && self.absolute.is_done {
            return Ok(Status::Done);
        }
        rayon::join(|| self.lazy.step(), || self.absolute.step());
        Ok(Status::Working)
    }

    fn work(&self) -> Option<Work> {
        let done = self.lazy.squarings.max(self.absolute.squarings) as usize;
        Some(progress(
            "gaps",
            "squarings",
            done,
            MAX_GAP_SQUARINGS as usize,
        ))
    }
}

/// Finds 1 less the spectral radius of a matrix, by Gelfand's formula: the radius is the limit of
/// the n-th root of the norm of the n-th power.
pub(super) struct GapSearch {
    /// The latest power, divided by the norms of those before it.
    power: DMatrix<f64>,
    squarings: i32,
    log_radius: f64,
    is_done: bool,
}

impl GapSearch {
    pub fn new(matrix: DMatrix<f64>) -> Self {
        Self {
            power: matrix,
            squarings: 0,
            log_radius: 0.0,
            is_done: false,
        }
    }

    /// Squares the power, unless the search is done.
    fn step(&mut self) {
        if self.is_done {
            return;
        }
        let norm = self.power.norm();
        if norm < NEGLIGIBLE_NORM {
            self.power.fill(0.0);
            self.log_radius = f64::NEG_INFINITY;
            self.is_done = true;
            return;
        }
        let term = libm::log(norm) / 2f64.powi(self.squarings);
        self.log_radius += term;

        let normalised = &self.power / norm;
        let square = product(&normalised, &normalised);
        let has_converged = (&square - &self.power).amax() < CONVERGED_CHANGE;
        if has_converged {
            // Each later term would be half the one before, so together they equal this one.
            self.log_radius += term;
        }
        self.power = square;
        self.squarings += 1;
        self.is_done = has_converged || self.squarings == MAX_GAP_SQUARINGS;
    }

    pub fn gap(&self) -> f64 {
        let gap = -libm::expm1(self.log_radius);
        if gap < 0.5f64.powi(MAX_DOUBLINGS) {
            0.0
        } else {
            gap
        }
    }

    /// A vector along the mode of greatest modulus: the longest column of the last power.
    pub fn greatest_mode(&self) -> Vec<f64> {
        let longest = self
            .power
            .column_iter()
            .max_by(|a, b| a.norm().total_cmp(&b.norm()));
        longest.map_or(Vec::new(), |column| column.iter().copied().collect())
    }
}

/// The first times at which a chain has mixed, by each [`Distance`]. Each is none if it lies beyond all powers.
pub(super) struct MixingTimes {
    pub pointwise: Option<u64>,
    pub total_variation: Option<u64>,
}

/// Finds when the powers of `matrix` come within `epsilon` of `limit`, whose every row is the stationary distribution.
pub(super) fn mixing_times(
    matrix: DMatrix<f64>,
    limit: DMatrix<f64>,
    epsilon: f64,
    absolute_gap: f64,
    session: &Session,
) -> Result<MixingTimes> {
    let mut powers = Powers {
        squares: Vec::new(),
        limit,
        epsilon,
        pointwise_doublings: None,
        total_variation_doublings: None,
    };
    powers.push(matrix);
    // Without a gap no higher power comes close.
    if absolute_gap > 0.0 {
        complete(&mut powers, session)?;
    }

    let mut searches = TimeSearches {
        powers: &powers,
        pointwise: TimeSearch::new(&powers, Distance::Pointwise),
        total_variation: TimeSearch::new(&powers, Distance::TotalVariation),
    };
    complete(&mut searches, session)?;
    Ok(MixingTimes {
        pointwise: searches.pointwise.time,
        total_variation: searches.total_variation.time,
    })
}

/// How to measure a power's distance from the limit. Both take the worst starting state.
#[derive(Clone, Copy)]
enum Distance {
    /// The greatest difference in the chance of one state.
    Pointwise,
    TotalVariation,
}

/// The powers of a transition matrix whose exponents are powers of two. As a stage, it squares until one has mixed.
struct Powers {
    /// Element k is the matrix to the power 2^k.
    squares: Vec<DMatrix<f64>>,
    /// The matrix whose every row is the stationary distribution.
    limit: DMatrix<f64>,
    /// A power within this distance of the limit has mixed.
    epsilon: f64,
    /// The index of the first square that has mixed, by each distance.
    pointwise_doublings: Option<usize>,
    total_variation_doublings: Option<usize>,
}

impl Task for Powers {
    fn step(&mut self) -> Result<Status> {
        // Total variation is the stricter distance.
        if self.total_variation_doublings.is_some() || self.doublings() == MAX_DOUBLINGS as usize {
            return Ok(Status::Done);
        }
        let highest = &self.squares[self.doublings()];
        // The rows are normalised so that rounding errors do not double.
        self.push(normalise_rows(product(highest, highest)));
        Ok(Status::Working)
    }

    fn work(&self) -> Option<Work> {
        Some(progress(
            "powers",
            "squarings",
            self.doublings(),
            MAX_DOUBLINGS as usize,
        ))
    }
}

impl Powers {
    /// The index of the highest square.
    fn doublings(&self) -> usize {
        self.squares.len() - 1
    }

    fn push(&mut self, square: DMatrix<f64>) {
        let index = self.squares.len();
        if self.pointwise_doublings.is_none() && self.has_mixed(&square, Distance::Pointwise) {
            self.pointwise_doublings = Some(index);
        }
        if self.has_mixed(&square, Distance::TotalVariation) {
            self.total_variation_doublings = Some(index);
        }
        self.squares.push(square);
    }

    fn has_mixed(&self, power: &DMatrix<f64>, distance: Distance) -> bool {
        let difference = power - &self.limit;
        let distance = match distance {
            Distance::Pointwise => difference.amax(),
            Distance::TotalVariation => difference.abs().column_sum().max() / 2.0,
        };
        distance <= self.epsilon
    }
}

/// The stage that searches for both times side by side.
struct TimeSearches<'a> {
    powers: &'a Powers,
    pointwise: TimeSearch,
    total_variation: TimeSearch,
}

impl TimeSearches<'_> {
    fn undecided_bits(&self) -> usize {
        self.pointwise
            .undecided_bits
            .max(self.total_variation.undecided_bits)
    }
}

impl Task for TimeSearches<'_> {
    fn step(&mut self) -> Result<Status> {
        if self.undecided_bits() == 0 {
            return Ok(Status::Done);
        }
        rayon::join(
            || self.pointwise.step(self.powers),
            || self.total_variation.step(self.powers),
        );
        Ok(Status::Working)
    }

    fn work(&self) -> Option<Work> {
        let bits = self.powers.doublings();
        Some(progress(
            "bisecting",
            "bits",
            bits - self.undecided_bits(),
            bits,
        ))
    }
}

/// Finds the first time at which a chain has mixed. Once it has, it stays so; hence the last time
/// before that can be decided bit by bit, from the highest.
struct TimeSearch {
    distance: Distance,
    /// The highest power that is known not to have mixed, or the identity.
    unmixed: DMatrix<f64>,
    /// One more than that power's exponent. It is 0 if the identity has mixed, and None if no
    /// power has.
    time: Option<u64>,
    undecided_bits: usize,
}

impl TimeSearch {
    fn new(powers: &Powers, distance: Distance) -> Self {
        let size = powers.limit.nrows();
        let mut search = Self {
            distance,
            unmixed: DMatrix::identity(size, size),
            time: None,
            undecided_bits: 0,
        };
        let doublings = match distance {
            Distance::Pointwise => powers.pointwise_doublings,
            Distance::TotalVariation => powers.total_variation_doublings,
        };
        if powers.has_mixed(&search.unmixed, distance) {
            search.time = Some(0);
        } else if let Some(doublings) = doublings {
            search.time = Some(1);
            search.undecided_bits = doublings;
        }
        search
    }

    /// Decides the next bit, if one is left.
    fn step(&mut self, powers: &Powers) {
        let Some(bit) = self.undecided_bits.checked_sub(1) else {
            return;
        };
        self.undecided_bits = bit;
        let later = product(&self.unmixed, &powers.squares[bit]);
        if !powers.has_mixed(&later, self.distance) {
            self.unmixed = later;
            self.time = self.time.map(|time| time + (1 << bit));
        }
    }
}
