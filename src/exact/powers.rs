//! Finds spectral gaps and mixing times by squaring matrices, with one product to a step.

use super::chain::normalise_rows;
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
    pub fn step(&mut self) {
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

    pub fn is_done(&self) -> bool {
        self.is_done
    }

    pub fn fraction(&self) -> f64 {
        if self.is_done {
            return 1.0;
        }
        f64::from(self.squarings) / f64::from(MAX_GAP_SQUARINGS)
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

/// How to measure a power's distance from the limit. Both take the worst starting state.
#[derive(Clone, Copy)]
pub(super) enum Distance {
    /// The greatest difference in the chance of one state.
    Pointwise,
    TotalVariation,
}

/// The powers of a transition matrix whose exponents are powers of two.
#[derive(Default)]
pub(super) struct Powers {
    /// Element k is the matrix to the power 2^k.
    squares: Vec<DMatrix<f64>>,
    /// The matrix whose every row is the stationary distribution.
    limit: DMatrix<f64>,
    /// A power within this distance of the limit has mixed.
    epsilon: f64,
}

impl Powers {
    pub fn new(matrix: DMatrix<f64>, limit: DMatrix<f64>, epsilon: f64) -> Self {
        Self {
            squares: vec![matrix],
            limit,
            epsilon,
        }
    }

    fn highest(&self) -> &DMatrix<f64> {
        &self.squares[self.squares.len() - 1]
    }

    /// Whether a higher power is both allowed and needed. Total variation is the stricter distance.
    pub fn needs_more(&self) -> bool {
        self.squares.len() <= MAX_DOUBLINGS as usize
            && !self.has_mixed(self.highest(), Distance::TotalVariation)
    }

    /// Adds the next power. Its rows are normalised so that rounding errors do not double.
    pub fn square(&mut self) {
        let square = normalise_rows(product(self.highest(), self.highest()));
        self.squares.push(square);
    }

    /// The fraction of the most powers that can be needed.
    pub fn fraction(&self) -> f64 {
        self.squares.len() as f64 / f64::from(MAX_DOUBLINGS + 1)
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

/// Finds the first time at which a chain has mixed. Once it has, it stays so; hence the last time
/// before that can be decided bit by bit, from the highest.
pub(super) struct TimeSearch {
    distance: Distance,
    /// The highest power that is known not to have mixed, or the identity.
    unmixed: DMatrix<f64>,
    /// One more than that power's exponent. It is 0 if the identity has mixed, and None if no
    /// power has.
    time: Option<u64>,
    bit_count: usize,
    undecided_bits: usize,
}

impl TimeSearch {
    pub fn new(powers: &Powers, distance: Distance) -> Self {
        let size = powers.limit.nrows();
        let mut search = Self {
            distance,
            unmixed: DMatrix::identity(size, size),
            time: None,
            bit_count: 0,
            undecided_bits: 0,
        };
        let has_mixed = |power| powers.has_mixed(power, distance);
        if has_mixed(&search.unmixed) {
            search.time = Some(0);
        } else if let Some(doublings) = powers.squares.iter().position(has_mixed) {
            search.time = Some(1);
            search.bit_count = doublings;
            search.undecided_bits = doublings;
        }
        search
    }

    /// Decides the next bit, unless the search is done.
    pub fn step(&mut self, powers: &Powers) {
        if self.is_done() {
            return;
        }
        self.undecided_bits -= 1;
        let bit = self.undecided_bits;
        let later = product(&self.unmixed, &powers.squares[bit]);
        if !powers.has_mixed(&later, self.distance) {
            self.unmixed = later;
            self.time = self.time.map(|time| time + (1 << bit));
        }
    }

    pub fn is_done(&self) -> bool {
        self.undecided_bits == 0
    }

    pub fn fraction(&self) -> f64 {
        1.0 - self.undecided_bits as f64 / self.bit_count.max(1) as f64
    }

    /// The mixing time, once the search is done.
    pub fn time(&self) -> Option<u64> {
        self.time
    }
}
